//! The ready syntax: `//@ KEY[ENGINE]: VALUE`, and `//~ DIAGNOSTIC`.

use bstr::{BString, ByteSlice};

use super::DIAGNOSTICS;
use super::syntax::{self, KeyLookup, Mark};
use crate::config::Node;
use crate::config::template::is_name_char;
use crate::diagnostic::{Diagnostic, Result};
use crate::read::escaped;
use crate::read::lines::Line;
use crate::{escapes, text};

/// Without a bound, each marker in a row of `-` would be followed to the row's end.
const LONGEST_KEY: usize = 100;

/// A language's comment.
#[derive(Debug)]
pub struct Style {
    open: String,
    close: Option<String>,
}

impl Style {
    pub fn load(node: Node) -> Option<Self> {
        let words: Vec<String> = node.text()?.split_whitespace().map(str::to_owned).collect();
        if !matches!(words.len(), 1 | 2) {
            node.error("expected a marker such as `//`, or two such as `/* */`");
            return None;
        }
        Some(Self { open: words[0].clone(), close: words.get(1).cloned() })
    }

    /// Where comments may start, and what follows each marker. One is not a comment right after
    /// an opening quote, nor in a shell's `$#` and `${#`.
    fn comments<'a>(&'a self, line: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
        let mut quotes = Quotes::default();
        let starts = memchr::memchr_iter(self.open.as_bytes()[0], line).filter(move |at| {
            let before = &line[..*at];
            !(before.ends_with(b"$") || before.ends_with(b"${") || quotes.ends_by_opening(before))
        });
        starts.filter_map(|at| Some((at, line[at..].strip_prefix(self.open.as_bytes())?)))
    }

    /// Where the line's directive starts. A row of tildes is only a rule.
    pub fn find(&self, line: &[u8]) -> Option<usize> {
        let is_directive = |rest: &[u8]| matches!(rest, [b'@' | b'~', ..]) && !rest.starts_with(b"~~");
        self.comments(line).find(|(_, rest)| is_directive(rest)).map(|(at, _)| at)
    }

    pub fn read(&self, line: Line, last_code: Option<usize>) -> Option<Result<Mark>> {
        Some(self.read_at(line, self.find(line.text)?, last_code))
    }

    fn read_at(&self, line: Line, start: usize, last_code: Option<usize>) -> Result<Mark> {
        let (sigil, mut body) = line.text[start + self.open.len()..].split_at(1);
        let mut comment = start..line.text.len();
        if let Some(close) = &self.close {
            let unclosed = || Diagnostic::new(format!("this directive needs `{close}` on its own line"));
            let (inside, after) = body.split_once_str(close).ok_or_else(unclosed)?;
            body = inside.strip_suffix(b" ").unwrap_or(inside);
            comment.end -= after.len();
        }
        let is_alone = syntax::is_alone(line.text, &comment);
        let mark = Mark { line: line.number, comment, is_alone, ..Mark::default() };
        if sigil == b"@" { directive(body, mark) } else { diagnostic(body, last_code, mark) }
    }

    /// The directive that a comment would be if it had its `@` or `~` in the right place.
    pub fn slip(&self, line: &[u8], keys: KeyLookup) -> Option<String> {
        self.comments(line).find_map(|(_, rest)| {
            let rest = rest.trim_start();
            if rest.starts_with(b"~ ") {
                return Some(format!("{}~", self.open));
            }
            let marked = rest.strip_prefix(b"@").map(<[u8]>::trim_start);
            let (key, rest) = split_key(marked.unwrap_or(rest));
            let spec = keys(key).filter(|_| matches!(rest, [b':' | b'[', ..]))?;
            let is_telling = spec.is_expectation() || matches!(key, "xfail" | "args" | "stdin");
            (is_telling || marked.is_some()).then(|| format!("{}@ {key}:", self.open))
        })
    }

    /// The comment for one line of a value, or for what follows its last newline.
    pub fn spell(&self, key: &str, engine: Option<&str>, item: &[u8]) -> BString {
        let line = item.strip_suffix(b"\n").filter(|line| self.is_plain(line));
        let (colons, text) =
            line.map_or_else(|| (escaped::MARK, self.escape(item).into_bytes()), |line| (":", line.into()));
        self.comment(&format!("@ {key}{}{colons}", bracketed(engine)), &text)
    }

    pub fn spell_diagnostic(&self, engine: Option<&str>, text: &[u8]) -> Option<BString> {
        self.is_plain(text).then(|| self.comment(&format!("~{}", bracketed(engine)), text))
    }

    fn comment(&self, head: &str, text: &[u8]) -> BString {
        let head = format!("{}{head}", self.open);
        let parts = [head.as_bytes(), text, self.close.as_deref().unwrap_or_default().as_bytes()];
        bstr::join(" ", parts.iter().filter(|part| !part.is_empty())).into()
    }

    /// Whether the text survives in a comment, and in an editor that trims lines.
    fn is_plain(&self, text: &[u8]) -> bool {
        text.to_str().is_ok_and(|text| {
            !text.contains(|c: char| c != '\t' && (c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')))
                && !text.ends_with([' ', '\t', '\\'])
                && !self.delimiters().any(|delimiter| text.contains(delimiter))
        })
    }

    /// What would close a block comment, or nest another in it.
    fn delimiters(&self) -> impl Iterator<Item = &String> {
        self.close.iter().flat_map(|close| [close, &self.open])
    }

    fn escape(&self, text: &[u8]) -> String {
        let hide = |text: String, delimiter: &String| {
            text.replace(delimiter, &escapes::as_hex(delimiter.as_bytes()))
        };
        self.delimiters().fold(escapes::escape(text), hide)
    }
}

/// Counts the quotes of a line, as more and more of it is asked about.
#[derive(Default)]
struct Quotes {
    counted: usize,
    is_open: [bool; 3],
}

impl Quotes {
    fn ends_by_opening(&mut self, text: &[u8]) -> bool {
        let kind = |byte: &u8| b"\"'`".find_byte(*byte);
        let Some(last) = text.last().and_then(kind) else { return false };
        text[self.counted..].iter().filter_map(kind).for_each(|kind| self.is_open[kind] ^= true);
        self.counted = text.len();
        self.is_open[last]
    }
}

fn bracketed(engine: Option<&str>) -> String {
    engine.map_or_else(String::new, |engine| format!("[{engine}]"))
}

fn split_key(text: &[u8]) -> (&str, &[u8]) {
    let length = text.iter().take(LONGEST_KEY).take_while(|byte| is_name_char(char::from(**byte))).count();
    let (key, rest) = text.split_at(length);
    (key.to_str().unwrap_or_default(), rest)
}

/// Takes `[ENGINE]` from the front of `text`.
fn take_engine(text: &mut &[u8]) -> Option<std::sync::Arc<str>> {
    let (engine, rest) = text.strip_prefix(b"[")?.split_once_str("]")?;
    *text = rest;
    Some(engine.trim().to_str_lossy().into())
}

fn directive(body: &[u8], mark: Mark) -> Result<Mark> {
    let (key, mut rest) = split_key(body.trim_start());
    let engine = take_engine(&mut rest);
    let unpadded = |text: &[u8]| text.strip_prefix(b" ").unwrap_or(text).to_vec();
    let value = match rest {
        _ if key.is_empty() => {
            let found = text::brief(body.trim(), 40);
            return Err(Diagnostic::new(format!("expected `KEY: VALUE`, found `{found}`")));
        }
        [b':', b':', text @ ..] => escaped::read(&unpadded(text))?.into(),
        [b':', line @ ..] => [unpadded(line), b"\n".into()].concat(),
        _ if rest.trim().is_empty() => Vec::new(),
        _ => {
            let value = text::brief(rest.trim_start_with(|c| matches!(c, ' ' | ':' | '=')), 40);
            return Err(Diagnostic::new(format!("`{key}` lacks its colon"))
                .help(format!("did you mean `{key}{}: {value}`?", bracketed(engine.as_deref()))));
        }
    };
    Ok(Mark { key: key.into(), engine, value: value.into(), is_bare: !rest.starts_with(b":"), ..mark })
}

fn diagnostic(mut body: &[u8], last_code: Option<usize>, mark: Mark) -> Result<Mark> {
    let engine = take_engine(&mut body);
    let about = if mark.is_alone { last_code } else { Some(mark.line) };
    let line = about.ok_or_else(|| Diagnostic::new("there is no line above for this diagnostic to be on"))?;
    if body.trim().is_empty() {
        return Err(Diagnostic::new("this diagnostic has no text"));
    }
    let value = [format!("{line}: ").as_bytes(), body.trim(), b"\n"].concat().into();
    Ok(Mark { key: DIAGNOSTICS.into(), engine, value, about, ..mark })
}
