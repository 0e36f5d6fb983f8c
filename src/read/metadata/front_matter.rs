//! `front_matter`: YAML or TOML in a comment of the program.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::setting::Setting;
use super::{toml, yaml};
use crate::case::{Case, Slot, Value};
use crate::config::Node;
use crate::config::shape::{Key, Shape, key};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::read::lines::{self, Line, LineCounter};
use crate::read::program::Source;
use crate::read::stated::{self, Target};
use crate::read::{Context, Found, Reader};

/// How far tables may nest.
pub(super) const DEEPEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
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
        let keys = super::own_keys(context);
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

    pub fn parse(self, text: &str) -> Result<Vec<Entry>, Flaw> {
        if self == Self::Yaml { yaml::entries(text) } else { toml::entries(text) }
    }

    fn read_case(
        self,
        context: &Context,
        case: &mut Case,
        source: &Source,
        slot: &dyn Fn(Option<String>) -> Arc<dyn Slot>,
    ) -> Result<()> {
        source.check_lines(|text| Some(Block::find(self, text).ok()??.opening.number))?;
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
}

/// The lines between the first two fences.
pub(super) struct Block<'a> {
    pub opening: Line<'a>,
    pub closing: Line<'a>,
    /// What starts each line, where those are line comments.
    pub prefix: &'a [u8],
    /// What follows the closing fence, to end a block comment.
    pub closer: &'a [u8],
    /// The lines less their prefixes.
    pub text: String,
    /// Where each line starts in `text`, and where that is in the file.
    starts: Vec<(usize, usize)>,
}

impl<'a> Block<'a> {
    pub fn find(format: Format, content: &'a [u8]) -> Result<Option<Self>, Flaw> {
        let fence = format.fence();
        let mut lines = lines::of(content);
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
        let (prefix, closer) = around(closing.text, fence).unwrap_or_default();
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
        Ok(Some(Self { opening, closing, prefix, closer, text, starts }))
    }

    pub fn file_offset(&self, at: usize) -> usize {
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
