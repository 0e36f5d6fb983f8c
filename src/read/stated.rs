//! What readers share whose fields are stated inside a larger file.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use regex::bytes::{Captures, Regex};

use super::Context;
use crate::case::{Case, Change, Edit, Field, Slot, Value};
use crate::config::field::Split;
use crate::config::{FieldSpec, Kind};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::{paths, text};

/// The most bytes that the cases of one file may copy from each other.
const MOST_COPIED: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// Counts from 1.
    pub number: usize,
    pub start: usize,
    /// Less its line ending.
    pub text: &'a [u8],
    /// Where the next line starts.
    pub next: usize,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// A file of lines. One whose lines end in carriage returns alone would read as a single line.
pub fn read(context: &Context, file: &Arc<str>) -> Result<Vec<u8>> {
    let content = context.read(file)?;
    let is_utf16 = content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff");
    let (message, help) = match content.contains(&b'\n') {
        _ if is_utf16 => ("this file is UTF-16", "save it as UTF-8"),
        false if content.contains(&b'\r') => {
            ("its lines end in a carriage return alone", "save it with LF or CRLF")
        }
        _ => return Ok(content),
    };
    Err(Diagnostic::new(message).help(help).at(&Place::file(file.clone())))
}

/// The lines of a file, after its byte order mark.
pub fn lines(content: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let body = text::without_bom(content);
    let mut next = content.len() - body.len();
    body.lines_with_terminator().zip(1..).map(move |(whole, number)| {
        let start = next;
        next += whole.len();
        Line { number, start, text: whole.lines().next().unwrap_or_default(), next }
    })
}

/// Finds the lines of offsets that mostly ascend, without counting from the top each time.
pub struct LineCounter<'a> {
    content: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        Self { content, offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        let between = &self.content[offset.min(self.offset)..offset.max(self.offset)];
        let breaks = memchr::memchr_iter(b'\n', between).count();
        self.line = if offset < self.offset { self.line - breaks } else { self.line + breaks };
        self.offset = offset;
        self.line
    }
}

/// Whole lines, as they would read had the file been saved with line feeds.
pub fn unix_lines(text: &[u8]) -> BString {
    let mut all = Vec::with_capacity(text.len() + 1);
    for line in text.lines() {
        all.extend_from_slice(line);
        all.push(b'\n');
    }
    all.into()
}

/// Whether [`unix_lines`] would read `value` back unchanged.
pub fn check_whole_lines(value: &[u8]) -> Result<(), String> {
    if value.contains(&b'\r') {
        Err("it has a carriage return, which would be read as part of a line ending".into())
    } else if !value.is_empty() && !value.ends_with(b"\n") {
        Err("it lacks a final newline, and only whole lines can be written here".into())
    } else {
        Ok(())
    }
}

/// Puts `text` in place of `range`, with the file's own line endings.
pub fn splice(file: &Arc<str>, content: &[u8], range: Range<usize>, text: &[u8]) -> Edit {
    let is_crlf = content.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n"));
    let text = if is_crlf { text.replace("\n", "\r\n") } else { text.to_vec() };
    Edit { file: file.clone(), change: Change::Splice(range, text.into()) }
}

/// Like [`splice`], for whole lines. A file that has no final newline still has none afterwards.
pub fn splice_lines(file: &Arc<str>, content: &[u8], range: Range<usize>, text: &[u8]) -> Edit {
    let is_mid_line = |at: usize| {
        text::without_bom(content.get(..at).unwrap_or_default()).last().is_some_and(|byte| *byte != b'\n')
    };
    // An empty last line exists only through its ending.
    let has_text_last = text.lines().next_back().is_some_and(|line| !line.is_empty());
    let lead = if is_mid_line(range.start) && !text.is_empty() { &b"\n"[..] } else { b"" };
    let text = text.strip_suffix(b"\n").filter(|_| has_text_last && is_mid_line(range.end)).unwrap_or(text);
    splice(file, content, range, &[lead, text].concat())
}

/// Makes an insertion come before others at its offset, by taking in the byte before it.
pub fn ahead(mut edit: Edit, content: &[u8]) -> Edit {
    if let Change::Splice(range, text) = &mut edit.change
        && let Some(byte) = content.get(range.start.wrapping_sub(1)).filter(|_| range.start == range.end)
    {
        range.start -= 1;
        text.insert(0, *byte);
    }
    edit
}

/// A case's program, for readers that look into it.
pub struct Source {
    pub content: Vec<u8>,
    /// Its file, or the line where it starts in a larger one.
    pub start: Place,
    /// It is the whole of the file that [`source_file`] gives.
    pub is_writable: bool,
}

impl Source {
    /// It is empty if the case has none.
    pub fn of(context: &Context, case: &Case) -> Result<Self> {
        let field = case.fields.iter().find(|field| &*field.name == "source");
        let start = field.map_or(&case.place, |field| &field.place).clone();
        let is_named = context.suite.field("source").is_some_and(|spec| spec.names_file);
        Ok(match field.map(|field| &field.value) {
            Some(Value::File) => Self { content: context.read(&start.file)?, start, is_writable: true },
            Some(Value::Text(name)) if is_named => {
                let path = paths::join(case.dir(), &name.trim().to_str_lossy());
                let content = context.read(&path).map_err(|problem| problem.at(&start))?;
                Self { content, start: Place::file(path), is_writable: false }
            }
            Some(Value::Text(text)) => Self { content: text.to_vec(), start, is_writable: false },
            _ => Self { content: Vec::new(), start, is_writable: false },
        })
    }

    pub fn place(&self, line: usize) -> Place {
        Place::new(self.start.file.clone(), line + self.start.line.saturating_sub(1) as usize)
    }

    /// Whether bless can add a field to it, since a home is given the case's own file.
    pub fn can_be_home(&self, case: &Case) -> bool {
        self.is_writable && self.start == case.place
    }
}

pub fn source_file(case: &Case) -> Result<&Arc<str>, String> {
    let field = case.fields.iter().find(|field| &*field.name == "source");
    field.map(|field| &field.place.file).ok_or_else(|| "the case has no program".into())
}

/// Bounds the text that cases inherit, which could otherwise grow with the square of the file.
#[derive(Default)]
pub struct Copied(usize);

impl Copied {
    pub fn is_spent(&self) -> bool {
        self.0 > MOST_COPIED
    }

    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.0 += bytes;
        if !self.is_spent() {
            return Ok(());
        }
        let message = format!("the cases of this file inherit more than {} MiB in all", MOST_COPIED >> 20);
        Err(Diagnostic::new(message).help("split the file, or move the shared text to a file of its own"))
    }
}

/// The field that a reader fills, added unless the suite declares it.
pub fn declare<'a>(fields: &'a mut Vec<FieldSpec>, name: &str, split: Option<Split>) -> &'a mut FieldSpec {
    let index = fields.iter().position(|field| &*field.name == name).unwrap_or_else(|| {
        fields.push(FieldSpec { name: name.into(), ..FieldSpec::default() });
        fields.len() - 1
    });
    let field = &mut fields[index];
    field.split = field.split.take().or(split);
    field
}

/// A field as a file names it: `KEY`, or for one engine `KEY[ENGINE]` or `KEY.ENGINE`.
#[derive(Clone)]
pub struct Target<'a> {
    pub spec: &'a FieldSpec,
    pub engine: Option<Arc<str>>,
}

impl<'a> Target<'a> {
    pub fn find(context: &Context<'a>, key: &str) -> Result<Self> {
        let suite = context.suite;
        let bracketed = key.strip_suffix(']').and_then(|key| key.split_once('['));
        let dotted = key.split_once('.').filter(|(name, _)| suite.field_for_key(name).is_some());
        let (name, engine) = match bracketed.or(dotted) {
            Some((name, engine)) if suite.field_for_key(key).is_none() => (name, Some(engine.trim().into())),
            _ => (key, None),
        };
        let Some(spec) = suite.field_for_key(name) else {
            let mut problem =
                Diagnostic::new(format!("unknown field `{}`", text::brief(name.as_bytes(), 60)))
                    .suggest(name, suite.fields.iter().map(key_of));
            problem.help.get_or_insert_with(|| "declare it under the suite's `fields`".into());
            return Err(problem);
        };
        Ok(Self { spec, engine })
    }

    pub fn field(&self, value: Value, place: Place, slot: Option<Arc<dyn Slot>>) -> Field {
        Field { engine: self.engine.clone(), slot, ..Field::new(self.spec.name.clone(), value, place) }
    }

    /// The value that one line of text states.
    pub fn one_line(&self, text: &[u8]) -> Result<Value> {
        let spec = self.spec;
        if &*spec.name == "args" && spec.split == Some(Split::Lines) && !spec.path {
            let words = shlex::bytes::split(text);
            let words = words.ok_or_else(|| Diagnostic::new("a quote in `args` is never closed"))?;
            return Ok(Value::List(words.into_iter().map(Into::into).collect()));
        }
        if text.is_empty() && !holds_lines(spec) && spec.decode.is_none() {
            return Err(Diagnostic::new(format!("`{}` has no value", key_of(spec))));
        }
        let ending = if holds_lines(spec) && !text.is_empty() { &b"\n"[..] } else { b"" };
        Ok(Value::Text([text, ending].concat().into()))
    }
}

/// What files call the field.
pub fn key_of(spec: &FieldSpec) -> &str {
    spec.key.as_deref().unwrap_or(&spec.name)
}

/// Whether naming the field, with no value, switches it on.
pub fn is_flag(spec: &FieldSpec) -> bool {
    let takes_value = matches!(&*spec.name, "exit" | "timeout" | "stdin" | "source" | "name" | "with");
    let is_text = spec.check.as_ref().is_some_and(|check| check.kind != Kind::Tap);
    !takes_value && !is_text && spec.split.is_none() && !spec.path
}

/// Whether the field is a stream's text, so that a one-line value ends in a newline.
pub fn holds_lines(spec: &FieldSpec) -> bool {
    let is_text = spec.check.as_ref().is_some_and(|c| matches!(c.kind, Kind::Equals | Kind::FileCheck));
    (is_text || &*spec.name == "stdin") && !spec.path && spec.decode.is_none()
}

/// A regex's match in a file, whose groups each state a value.
pub struct Match<'a> {
    pub regex: &'a Arc<Regex>,
    pub groups: Captures<'a>,
    /// Where in the file the searched text starts.
    pub offset: usize,
    pub place: Place,
    /// Text that would end the surrounding syntax.
    pub forbidden: &'static [&'static str],
}

impl Match<'_> {
    pub fn text(&self, group: &str) -> Option<String> {
        Some(self.groups.name(group)?.as_bytes().trim().to_str_lossy().into_owned())
    }

    /// The field that `key` names, from one of the groups.
    pub fn field(&self, context: &Context, key: &str, group: regex::bytes::Match) -> Result<Field> {
        let target = Target::find(context, key).map_err(|problem| problem.at(&self.place))?;
        let is_line = holds_lines(target.spec);
        let is_block = is_line && group.as_bytes().ends_with(b"\n");
        let value = match is_block {
            true => Value::Text(unix_lines(group.as_bytes())),
            false => {
                let text = group.as_bytes().replace("\r\n", "\n");
                target.one_line(&text).map_err(|problem| problem.at(&self.place))?
            }
        };
        let shift = |range: Range<usize>| range.start + self.offset..range.end + self.offset;
        let slot = Group {
            file: self.place.file.clone(),
            regex: self.regex.clone(),
            whole: shift(self.groups.get_match().range()),
            group: shift(group.range()),
            is_line,
            is_block,
            forbidden: self.forbidden,
        };
        Ok(target.field(value, self.place.clone(), Some(Arc::new(slot))))
    }

    /// A field for each named group that matched some text, but those in `except`.
    pub fn fields(&self, context: &Context, except: &[&str]) -> Result<Vec<Field>> {
        let names = self.regex.capture_names().flatten().filter(|name| !except.contains(name));
        let groups = names.filter_map(|name| Some((name, self.groups.name(name)?)));
        groups.filter(|(_, it)| !it.is_empty()).map(|(name, it)| self.field(context, name, it)).collect()
    }
}

/// The text that [`Target::one_line`] reads as `value`.
pub fn as_one_line<'a>(field: &str, is_line: bool, value: &'a [u8]) -> Result<&'a [u8], String> {
    if is_line {
        check_whole_lines(value)?;
    }
    let ends_in_newline = (is_line || field == "exit") && value.len() > 1;
    let text = value.strip_suffix(b"\n").filter(|_| ends_in_newline).unwrap_or(value);
    if text.contains(&b'\n') || text.contains(&b'\r') || text.trim() != text {
        return Err("only one line, with no space at either end, can be written here".into());
    }
    Ok(text)
}

#[derive(Debug)]
struct Group {
    file: Arc<str>,
    regex: Arc<Regex>,
    whole: Range<usize>,
    group: Range<usize>,
    is_line: bool,
    /// It holds whole lines, with their endings.
    is_block: bool,
    forbidden: &'static [&'static str],
}

impl Slot for Group {
    fn write(&self, _: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let text = match self.is_block {
            true => check_whole_lines(value).map(|()| value)?,
            false => as_one_line(field, self.is_line, value)?,
        };
        let before = content.get(self.whole.start..self.group.start).ok_or(CHANGED)?;
        let after = content.get(self.group.end..self.whole.end).ok_or(CHANGED)?;
        let (written, wanted) = ([before, text, after].concat(), before.len()..before.len() + text.len());
        let groups = self.regex.captures(&written);
        let reads_back = groups.is_some_and(|groups| groups.iter().flatten().any(|it| it.range() == wanted));
        if !reads_back || self.forbidden.iter().any(|mark| text.contains_str(mark)) {
            return Err(format!("`{}` would not be read back from here", text::brief(text, 60)));
        }
        Ok(vec![splice(&self.file, content, self.group.clone(), text)])
    }
}

/// Why a slot gives up when its offsets no longer fit.
pub const CHANGED: &str = "the file changed during the run";

/// Tries a reader's own place for a new field, and then the one that the case had before.
#[derive(Debug)]
struct Homes(Arc<dyn Slot>, Arc<dyn Slot>);

pub fn prefer_home(case: &mut Case, home: Arc<dyn Slot>) {
    case.home = Some(match case.home.take() {
        Some(earlier) => Arc::new(Homes(home, earlier)),
        None => home,
    });
}

impl Slot for Homes {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let write = |home: &Arc<dyn Slot>| home.write(case, field, content, value);
        write(&self.0).or_else(|why| write(&self.1).map_err(|_| why))
    }
}
