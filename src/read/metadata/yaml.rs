//! YAML front matter to entries. Values keep their spelling, so `1.10` and `no` stay as written.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::MOST_KEYS;
use super::front_matter::{DEEPEST, Entry, Flaw};
use crate::case::Value;

static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)\A(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"#).expect("a valid regex"));

struct Reader<'a> {
    text: &'a str,
    parser: Parser<std::str::Chars<'a>>,
    /// Where each line starts.
    lines: Vec<usize>,
    entries: Vec<Entry>,
    tables: usize,
}

pub fn entries(text: &str) -> Result<Vec<Entry>, Flaw> {
    // The parser would take it for the end of the text.
    if let Some(at) = text.find('\0') {
        return Err(("it has a NUL byte".into(), at));
    }
    let lines = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut reader =
        Reader { text, parser: Parser::new_from_str(text), lines, entries: Vec::new(), tables: 0 };
    loop {
        match reader.next()? {
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            (Event::MappingStart(..), _) => reader.mapping("", 0)?,
            (Event::StreamEnd, _) => return Ok(reader.entries),
            (_, marker) => return Err(("expected `key: value`".into(), reader.offset(&marker))),
        }
    }
}

impl Reader<'_> {
    fn next(&mut self) -> Result<(Event, Marker), Flaw> {
        self.parser.next_token().map_err(|error| (error.info().to_owned(), self.offset(error.marker())))
    }

    /// The parser counts characters, not bytes.
    fn offset(&self, marker: &Marker) -> usize {
        let start = self.lines.get(marker.line().saturating_sub(1)).copied().unwrap_or(self.text.len());
        self.text[start..].char_indices().nth(marker.col()).map_or(self.text.len(), |(at, _)| start + at)
    }

    fn mapping(&mut self, path: &str, depth: usize) -> Result<(), Flaw> {
        loop {
            let (name, marker) = match self.next()? {
                (Event::MappingEnd, _) => return Ok(()),
                (Event::Scalar(name, ..), marker) => (name, marker),
                (_, marker) => return Err(("a key is a single value".into(), self.offset(&marker))),
            };
            let (key, at) = (format!("{path}{name}"), self.offset(&marker));
            if self.entries.len() + self.tables >= MOST_KEYS {
                return Err((format!("it has more than {MOST_KEYS} keys"), at));
            }
            let (value, span) = match self.next()?.0 {
                Event::Scalar(text, style, ..) => {
                    let span = self.span(at, marker.col(), &text, style);
                    (Value::Text(text.into()), span)
                }
                Event::SequenceStart(..) => (self.list(at)?, None),
                Event::MappingStart(..) if depth < DEEPEST => {
                    self.tables += 1;
                    self.mapping(&format!("{key}."), depth + 1)?;
                    continue;
                }
                Event::MappingStart(..) => return Err((format!("it nests more than {DEEPEST} deep"), at)),
                _ => return Err(("aliases are not read; write the value out".into(), at)),
            };
            self.entries.push(Entry { key, at, value, span });
        }
    }

    fn list(&mut self, at: usize) -> Result<Value, Flaw> {
        let mut items = Vec::new();
        loop {
            match self.next()?.0 {
                Event::SequenceEnd => return Ok(Value::List(items)),
                Event::Scalar(text, ..) => items.push(text.into()),
                _ => return Err(("a list holds only single values".into(), at)),
            }
        }
    }

    /// Where the value of the key at `key` is written. The parser does not say where values end.
    fn span(&self, key: usize, column: usize, value: &str, style: TScalarStyle) -> Option<Range<usize>> {
        let after_colon = self.text[key..].split_once(':')?.1;
        let rest = after_colon.trim_start();
        let length = match style {
            TScalarStyle::Plain => (!value.is_empty() && rest.starts_with(value)).then_some(value.len())?,
            TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => QUOTED.find(rest)?.len(),
            _ => {
                let is_inside = |line: &&str| line.trim().is_empty() || indent(line).len() > column;
                let mut lines = rest.strip_prefix(['|', '>']).map(|_| rest.split_inclusive('\n'))?;
                let whole = lines.next()?.len() + lines.take_while(is_inside).map(str::len).sum::<usize>();
                rest[..whole].trim_end().len()
            }
        };
        let start = self.text.len() - rest.len();
        Some(start..start + length)
    }
}

/// The spaces before the first line that has more than a comment.
pub fn indent(text: &str) -> &str {
    let line =
        text.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#')).unwrap_or_default();
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// The lines of a `|` block for `value`, if `old` was a block and one can hold it.
pub fn block(old: &str, value: &str) -> Option<Vec<String>> {
    let indent = indent(old.strip_prefix(['|', '>'])?.split_once('\n')?.1);
    let is_plain = |line: &str| {
        line.trim_end() == line
            && !line.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}'))
            && !line.contains("---")
    };
    let body = value.strip_suffix('\n').filter(|body| !body.is_empty() && body.trim() == *body)?;
    let fits = !indent.is_empty() && body.split('\n').all(is_plain);
    fits.then(|| body.lines().map(|line| format!("{indent}{line}")).collect())
}
