//! Finds the directives in a check file.

use super::text::{eat, is_word, take_while};
use bstr::ByteSlice;
use memchr::{memchr_iter, memchr2, memmem::Finder};
use std::cmp::Reverse;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `CHECK` is a count of 1.
    Count(u32),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
}

pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];

/// A kind and whether it is `{LITERAL}`, or why the spelling is an error.
pub type Form = Result<(Kind, bool), &'static str>;

pub struct Found {
    /// An index into the check prefixes.
    pub prefix: usize,
    pub form: Form,
    pub line: usize,
    /// From the prefix to just before the colon.
    pub name: Range<usize>,
    /// From after the colon to the end of the line.
    pub pattern: Range<usize>,
}

pub fn directives(text: &[u8], checks: &[&str], comments: &[&str]) -> Vec<Found> {
    let mut prefixes: Vec<_> =
        (checks.iter().chain(comments)).map(Finder::new).map(|finder| (finder.find(text), finder)).collect();
    let mut found = Vec::new();
    let (mut from, mut line, mut counted) = (0, 1, 0);
    loop {
        for (next, finder) in &mut prefixes {
            if next.is_some_and(|at| at < from) {
                *next = finder.find(&text[from..]).map(|at| from + at);
            }
        }
        let candidates = prefixes
            .iter()
            .enumerate()
            .filter_map(|(index, (next, finder))| Some(((*next)?, Reverse(finder.needle().len()), index)));
        let Some((start, Reverse(length), prefix)) = candidates.min() else {
            return found;
        };

        let mut rest = &text[start + length..];
        let form = if start > 0 && is_word(text[start - 1]) {
            None
        } else if prefix < checks.len() {
            suffix(&mut rest)
        } else if eat(&mut rest, ":") {
            from = line_end(text, start);
            continue;
        } else {
            None
        };
        let Some(form) = form else {
            from = start + text[start..].iter().take_while(|&&byte| is_word(byte)).count();
            continue;
        };
        let after = text.len() - rest.len();
        line += memchr_iter(b'\n', &text[counted..start]).count();
        counted = start;
        from = line_end(text, after);
        let name = start..after - usize::from(text[after - 1] == b':');
        // When the colon is the file's last byte, LLVM takes the suffix itself for the pattern.
        let after = if rest.is_empty() { start + length } else { after };
        found.push(Found { prefix, form, line, name, pattern: after..from });
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |at| from + at)
}

/// Reads from the end of a prefix to the colon. `None` if this is no directive.
pub fn suffix(rest: &mut &[u8]) -> Option<Form> {
    if eat(rest, "_") {
        return named_suffix(rest).map(|_| Err("the suffix must follow `-`, not `_`"));
    }
    if eat(rest, "-") {
        return named_suffix(rest);
    }
    modifiers(rest, Kind::Count(1))
}

fn named_suffix(rest: &mut &[u8]) -> Option<Form> {
    if eat(rest, "COUNT-") {
        let count = take_while(rest, |byte| byte.is_ascii_digit()).to_str_lossy().parse::<i32>();
        return match (count, *rest) {
            (Ok(count @ 1..), [b':' | b'{', ..]) => modifiers(rest, Kind::Count(count as u32)),
            _ => Some(Err("a count is a number from 1 to 2147483647, and then a colon")),
        };
    }
    let &(_, kind) = SUFFIXES.iter().find(|(name, _)| eat(rest, name))?;
    let combined = match kind {
        Kind::Not => ["-DAG:", "-NEXT:", "-SAME:", "-EMPTY:"].iter().any(|other| eat(rest, other)),
        Kind::Label => false,
        _ => eat(rest, "-NOT:"),
    };
    if combined {
        return Some(Err("`-NOT` cannot be combined with another suffix"));
    }
    modifiers(rest, kind)
}

fn modifiers(rest: &mut &[u8], kind: Kind) -> Option<Form> {
    if !eat(rest, "{") {
        return eat(rest, ":").then_some(Ok((kind, false)));
    }
    loop {
        *rest = rest.trim_ascii_start();
        eat(rest, "LITERAL").then_some(())?;
        *rest = rest.trim_ascii_start();
        if !eat(rest, ",") {
            return eat(rest, "}:").then_some(Ok((kind, true)));
        }
    }
}
