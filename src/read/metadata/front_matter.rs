//! `front_matter`: YAML or TOML in a comment of the program.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{toml, yaml};
use crate::case::{Case, Edit, Slot, Value};
use crate::config::Node;
use crate::config::shape::{Key, Shape, key};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::read::stated::{self, Line, LineCounter, Source, Target};
use crate::read::{Context, Found, Reader};

/// How far tables may nest.
pub(super) const DEEPEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Yaml,
    Toml,
}

/// One value. The keys of nested tables are joined with dots.
pub(super) struct Entry {
    pub key: String,
    /// Where the key starts.
    pub at: usize,
    pub value: Value,
    /// Where a single value is written, if that is known.
    pub span: Option<Range<usize>>,
}

/// What is wrong, and where.
pub(super) type Flaw = (String, usize);

pub fn keys() -> Vec<Key> {
    let help = "Reads fields from YAML between `---` lines, or TOML between `+++` lines, in a comment.";
    vec![key("front_matter", Shape::Choice(&["yaml", "toml"]), help)]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(if suite.text_of("front_matter")? == "toml" { Format::Toml } else { Format::Yaml }))
}

impl Reader for Format {
    fn finds_cases(&self) -> bool {
        false
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let keys = Arc::new(super::own_keys(context));
        for case in &mut found.cases {
            let slot = |key| Arc::new(Setting { format: *self, key, keys: keys.clone() }) as Arc<dyn Slot>;
            let read =
                Source::of(context, case).and_then(|source| self.read_case(context, case, &source, &slot));
            found.problems.extend(read.err());
        }
    }
}

impl Format {
    fn fence(self) -> &'static str {
        if self == Self::Yaml { "---" } else { "+++" }
    }

    fn parse(self, text: &str) -> Result<Vec<Entry>, Flaw> {
        if self == Self::Yaml { yaml::entries(text) } else { toml::entries(text) }
    }

    fn read_case(
        self,
        context: &Context,
        case: &mut Case,
        source: &Source,
        slot: &dyn Fn(Option<String>) -> Arc<dyn Slot>,
    ) -> Result<()> {
        let broken = |(message, line): Flaw| Diagnostic::new(message).at(&source.place(line));
        let Some(block) = Block::find(self, &source.content).map_err(broken)? else { return Ok(()) };
        let mut counter = LineCounter::new(block.text.as_bytes());
        let mut place = |at: usize| -> Place { source.place(block.opening.number + counter.line_at(at)) };
        let entries = self.parse(&block.text).map_err(|(message, at)| {
            Diagnostic::new(format!("the front matter is not valid: {message}"))
                .at(&place(at.min(block.text.len())))
        })?;
        for Entry { key, at, value, .. } in entries {
            let place = place(at);
            let target = Target::find(context, &key).map_err(|problem| problem.at(&place))?;
            let value = match value {
                Value::Text(text) if &*target.spec.name == "args" => target.one_line(&text),
                other => Ok(other),
            };
            let slot = source.is_writable.then(|| slot(Some(key)));
            let field = target.field(value.map_err(|problem| problem.at(&place))?, place, slot);
            super::add(context, case, field)?;
        }
        if source.can_be_home(case) {
            stated::prefer_home(case, slot(None));
        }
        Ok(())
    }

    /// Text in a way that both formats read, and that cannot end the comment.
    fn quote(value: &str, closer: &str) -> String {
        let escape = |c: char| format!("\\u{:04X}", c as u32);
        let mut quoted = String::from('"');
        for c in value.chars() {
            match c {
                '\n' => quoted.push_str("\\n"),
                '"' | '\\' => quoted.extend(['\\', c]),
                '\u{2028}' | '\u{2029}' | '\u{feff}' => quoted.push_str(&escape(c)),
                _ if c.is_control() => quoted.push_str(&escape(c)),
                _ => quoted.push(c),
            }
        }
        if !closer.is_empty() {
            quoted = quoted.replace(closer, &closer.chars().map(escape).collect::<String>());
        }
        quoted + "\""
    }
}

/// The lines between the first two fences.
struct Block<'a> {
    opening: Line<'a>,
    closing: Line<'a>,
    /// What starts each line, where those are line comments.
    prefix: &'a [u8],
    /// The lines less their prefixes.
    text: String,
    /// Where each line starts in `text`, and where that is in the file.
    starts: Vec<(usize, usize)>,
}

impl<'a> Block<'a> {
    fn find(format: Format, content: &'a [u8]) -> Result<Option<Self>, Flaw> {
        let fence = format.fence();
        let mut lines = stated::lines(content);
        let opens = |line: Line<'a>| Some((line, around(line.text, fence).filter(|it| it.1.is_empty())?.0));
        let Some((opening, marker)) = lines.find_map(opens) else { return Ok(None) };
        let mut inside = Vec::new();
        let closing = loop {
            let line = lines
                .next()
                .ok_or((format!("this front matter has no closing `{fence}`"), opening.number))?;
            match around(line.text, fence) {
                // One that is further in belongs to a value.
                Some((before, _)) if before.len() <= marker.len() + 1 => break line,
                _ => inside.push(line),
            }
        };
        let prefix = around(closing.text, fence).unwrap_or_default().0;
        let prefix = if prefix.trim().is_empty() { &[] } else { prefix };
        let (mut text, mut starts) = (String::new(), Vec::new());
        for line in inside {
            let rest = line.text.strip_prefix(prefix).or_else(|| line.text.strip_prefix(prefix.trim_end()));
            let outside =
                || (format!("expected `{}` or the closing `{fence}`", prefix.trim().as_bstr()), line.number);
            let rest = rest.ok_or_else(outside)?;
            starts.push((text.len(), line.end() - rest.len()));
            text.push_str(rest.to_str().map_err(|_| ("the front matter is not UTF-8".into(), line.number))?);
            text.push('\n');
        }
        Ok(Some(Self { opening, closing, prefix, text, starts }))
    }

    fn file_offset(&self, at: usize) -> usize {
        let (line, start) = self.starts[self.starts.partition_point(|(line, _)| *line <= at) - 1];
        start + at - line
    }
}

/// What is on either side of a fence that has only comment markers beside it.
fn around<'a>(line: &'a [u8], fence: &str) -> Option<(&'a [u8], &'a [u8])> {
    let (before, after) = line.trim_end().rsplit_once_str(fence)?;
    let is_marker = |text: &[u8]| text.len() <= 8 && !text.iter().any(u8::is_ascii_alphanumeric);
    let is_rule = before.last() == fence.as_bytes().first();
    (is_marker(before) && is_marker(after) && !is_rule).then_some((before, after.trim()))
}

/// An entry of the front matter; with no key, the place for a new one.
#[derive(Debug)]
struct Setting {
    format: Format,
    key: Option<String>,
    keys: Arc<Vec<(Arc<str>, String)>>,
}

impl Slot for Setting {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let block = Block::find(self.format, content).ok().flatten().ok_or(stated::CHANGED)?;
        let entries = self.format.parse(&block.text).map_err(|_| stated::CHANGED)?;
        let value = value.to_str().map_err(|_| "it is not UTF-8, and front matter is")?;
        let closer = around(block.closing.text, self.format.fence()).unwrap_or_default().1.to_str_lossy();
        let prefix = block.prefix.to_str_lossy();
        let file = stated::source_file(case)?;
        let spelled = if field == "exit" { value.trim().to_owned() } else { Format::quote(value, &closer) };
        let Some(key) = &self.key else {
            let (_, key) =
                self.keys.iter().find(|(name, _)| **name == *field).ok_or("it has a file of its own")?;
            // In TOML a later line could be inside a table.
            let (at, sign) = match self.format {
                Format::Yaml => (block.closing.start, ":"),
                Format::Toml => (block.opening.next, " ="),
            };
            let indent = if self.format == Format::Yaml { yaml::indent(&block.text) } else { "" };
            let line = format!("{prefix}{indent}{key}{sign} {spelled}\n");
            return Ok(vec![stated::splice(file, content, at..at, line.as_bytes())]);
        };
        let span = entries.into_iter().find(|entry| entry.key == *key).and_then(|entry| entry.span);
        let span = span.ok_or("it is not written as one plain, quoted or block value")?;
        let is_safe = field != "exit" && (closer.is_empty() || !value.contains(&*closer));
        let as_block = yaml::block(&block.text[span.clone()], value).filter(|_| is_safe);
        let spelled = as_block.map_or(spelled, |lines| {
            let prefixed = |line: &String| format!("\n{}", format!("{prefix}{line}").trim_end());
            "|".to_owned() + &lines.iter().map(prefixed).collect::<String>()
        });
        let range = block.file_offset(span.start)..block.file_offset(span.end);
        Ok(vec![stated::splice(file, content, range, spelled.as_bytes())])
    }
}
