//! What readers share whose fields are stated inside a larger file.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

use super::{Context, lines};
use crate::case::{Case, Edit, Field, Slot, Value};
use crate::config::field::Split;
use crate::config::{FieldSpec, Kind, Suite};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text;

/// The most bytes that the cases of one file may copy from each other.
const MOST_COPIED: usize = 256 << 20;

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
        let Some(spec) = suite.field_for_key(name).or_else(|| suite.field_for_key(&name.to_lowercase()))
        else {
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

/// [`key_of`] each field of a suite, for bless to add one.
#[derive(Debug)]
pub struct Keys(Vec<(Arc<str>, String)>);

impl Keys {
    pub fn of(suite: &Suite, is_included: impl Fn(&FieldSpec) -> bool) -> Self {
        let included = suite.fields.iter().filter(|spec| is_included(spec));
        Self(included.map(|spec| (spec.name.clone(), key_of(spec).to_owned())).collect())
    }

    pub fn get(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| **name == *field).map(|(_, key)| key.as_str())
    }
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
    /// The field that `key` names, from one of the groups.
    pub fn field(&self, context: &Context, key: &str, group: regex::bytes::Match) -> Result<Field> {
        let target = Target::find(context, key).map_err(|problem| problem.at(&self.place))?;
        let is_line = holds_lines(target.spec);
        let is_block = is_line && group.as_bytes().ends_with(b"\n");
        let value = match is_block {
            true => Value::Text(lines::unix(group.as_bytes())),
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
        lines::check_unix(value)?;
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
            true => lines::check_unix(value).map(|()| value)?,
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
        Ok(vec![lines::splice(&self.file, content, self.group.clone(), text)])
    }
}

/// Why a slot gives up when its offsets no longer fit.
pub const CHANGED: &str = "the file changed during the run";

/// Tries one way to write a value, and then another. The first gives the reason if neither works.
#[derive(Debug)]
pub struct Either(pub Arc<dyn Slot>, pub Arc<dyn Slot>);

impl Slot for Either {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let write = |slot: &Arc<dyn Slot>| slot.write(case, field, content, value);
        write(&self.0).or_else(|why| write(&self.1).map_err(|_| why))
    }
}

/// Puts a reader's own place for a new field before the one that the case had.
pub fn prefer_home(case: &mut Case, home: Arc<dyn Slot>) {
    case.home = Some(match case.home.take() {
        Some(earlier) => Arc::new(Either(home, earlier)),
        None => home,
    });
}
