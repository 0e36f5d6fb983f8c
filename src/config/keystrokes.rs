//! Keys, replies and sizes, as the config and transcripts spell them.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::terminal::{Input, QUERIES, Reply, Size};
use crate::diagnostic::{Diagnostic, Result};
use crate::escapes::unescape;
use crate::text;

const PLAIN_KEYS: [(&str, &str); 9] = [
    ("Tab", "\t"),
    ("Shift-Tab", "\x1b[Z"),
    ("Space", " "),
    ("Escape", "\x1b"),
    ("Backspace", "\x7f"),
    ("Insert", "\x1b[2~"),
    ("Delete", "\x1b[3~"),
    ("PageUp", "\x1b[5~"),
    ("PageDown", "\x1b[6~"),
];
const CURSOR_KEYS: [(&str, u8); 6] =
    [("Up", b'A'), ("Down", b'B'), ("Right", b'C'), ("Left", b'D'), ("End", b'F'), ("Home", b'H')];
const SIDES: std::ops::RangeInclusive<u16> = 2..=1000;

/// Names of keys, text in double quotes, and pauses such as `50ms`.
pub fn keys(spelled: &[u8]) -> Result<Vec<Input>> {
    let inputs = words(spelled).map(input).collect::<Result<Vec<_>>>()?;
    if inputs.is_empty() { Err(Diagnostic::new("there are no keys here")) } else { Ok(inputs) }
}

/// Like [`keys`], with `answer` for the usual reply, or only `none`.
pub fn reply(query: &str, spelled: &[u8]) -> Result<Reply> {
    if !QUERIES.contains(&query) {
        let problem = Diagnostic::new(format!("`{}` is not a query", text::brief(query.as_bytes(), 60)));
        return Err(problem.suggest(query, QUERIES));
    }
    let part = |word: &[u8]| if word == b"answer" { Ok(Input::Answer) } else { input(word) };
    let parts = match spelled.trim() {
        b"" => return Err(Diagnostic::new("the reply is empty").help("write `none` for no reply")),
        b"none" => Vec::new(),
        _ => words(spelled).map(part).collect::<Result<_>>()?,
    };
    Ok(Reply { query: query.to_owned(), parts })
}

/// `ROWSxCOLUMNS`.
pub fn size(spelled: &str) -> Result<Size> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| SIDES.contains(side));
    let sides = spelled.split_once(['x', 'X']);
    sides.and_then(|(rows, columns)| Some(Size { rows: side(rows)?, columns: side(columns)? })).ok_or_else(
        || {
            Diagnostic::new(format!("`{}` is not a size", text::brief(spelled.as_bytes(), 60))).help(format!(
                "write rows and columns, from {} to {} each, such as 24x80",
                SIDES.start(),
                SIDES.end()
            ))
        },
    )
}

fn words(spelled: &[u8]) -> impl Iterator<Item = &[u8]> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|\S+"#).expect("a valid regex"));
    WORD.find_iter(spelled).map(|word| word.as_bytes())
}

fn input(word: &[u8]) -> Result<Input> {
    if let Some(quoted) = word.strip_prefix(b"\"") {
        let text = quoted.strip_suffix(b"\"").ok_or_else(|| Diagnostic::new("a quote is never closed"))?;
        return unescape(text).map(Input::Bytes);
    }
    let word = word.to_str_lossy();
    pause(&word).or_else(|| key(&word)).ok_or_else(|| {
        let names = PLAIN_KEYS.map(|(name, _)| name).into_iter().chain(CURSOR_KEYS.map(|(name, _)| name));
        let problem = Diagnostic::new(format!("`{}` is not a key", text::brief(word.as_bytes(), 60)));
        let mut problem = problem.suggest(&word, names.chain(["Enter", "Ctrl-C", "Ctrl-D", "Alt-b"]));
        problem.help.get_or_insert_with(|| "name a key, such as Tab or Ctrl-C, or put text in quotes".into());
        problem
    })
}

fn pause(word: &str) -> Option<Input> {
    let milliseconds: u32 = word.strip_suffix("ms")?.parse().ok()?;
    Some(Input::Pause(std::time::Duration::from_millis(milliseconds.into())))
}

fn key(word: &str) -> Option<Input> {
    let is_named = |name: &str| name.eq_ignore_ascii_case(word);
    if is_named("Enter") {
        return Some(Input::Enter);
    }
    if let Some((_, bytes)) = PLAIN_KEYS.iter().find(|(name, _)| is_named(name)) {
        return Some(Input::Bytes((*bytes).into()));
    }
    if let Some((_, letter)) = CURSOR_KEYS.iter().find(|(name, _)| is_named(name)) {
        return Some(Input::Cursor(*letter));
    }
    let (modifier, rest) = word.split_once(['-', '+'])?;
    let bytes = match (modifier.to_ascii_lowercase().as_str(), rest.as_bytes()) {
        ("ctrl", [letter @ (b'@'..=b'_' | b'a'..=b'z')]) => vec![letter & 0x1f],
        ("alt", [letter]) => vec![0x1b, *letter],
        _ => return None,
    };
    Some(Input::Bytes(bytes.into()))
}
