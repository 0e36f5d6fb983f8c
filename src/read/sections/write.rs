//! Writes expectations back into a section.

use std::ops::Range;
use std::sync::Arc;

use bstr::BString;
use foldhash::HashMap;

use super::layout::{Layout, Marker, Role, Section};
use crate::case::{Case, Edit, Slot};
use crate::read::stated::Keys;
use crate::read::{Context, escaped, lines};

/// The text under a marker.
#[derive(Debug)]
pub struct Body {
    pub layout: Arc<Layout>,
    pub range: Range<usize>,
}

impl Slot for Body {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        check(&self.layout, value)?;
        let edit = lines::splice_lines(&case.place.file, content, self.range.clone(), value);
        Ok(vec![lines::ahead(edit, content)])
    }
}

/// A part of the ready layout, with its marker.
#[derive(Debug)]
pub struct Whole {
    pub layout: Arc<Layout>,
    pub key: String,
    pub range: Range<usize>,
}

impl Slot for Whole {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let part = match check(&self.layout, value) {
            Ok(()) => [format!("--- {}\n", self.key).as_bytes(), value].concat(),
            Err(_) => escaped_part(&self.layout, &self.key, value)?,
        };
        Ok(vec![lines::splice_lines(&case.place.file, content, self.range.clone(), &part)])
    }
}

fn escaped_part(layout: &Layout, key: &str, value: &[u8]) -> Result<Vec<u8>, String> {
    let body = escaped::block(value);
    check(layout, &body)?;
    Ok([format!("--- {key}{}\n", escaped::MARK).into_bytes(), body].concat())
}

/// Whether the value can stand under a marker as it is.
fn check(layout: &Layout, value: &[u8]) -> Result<(), String> {
    // An editor may drop a carriage return, so one is written raw only where nothing else holds it.
    if layout.has_ready_parts { lines::check_unix(value) } else { lines::check_block(value) }?;
    if layout.trim(value, 0..value.len()).len() < value.len() {
        return Err("it starts or ends with a blank line; see `sections.trim`".into());
    }
    match layout.markers(value).is_empty() {
        true => Ok(()),
        false => Err("one of its lines would start a section or a part".into()),
    }
}

/// How one file starts each kind of part.
#[derive(Debug)]
pub struct Markers {
    layout: Arc<Layout>,
    /// By key.
    seen: HashMap<String, BString>,
    keys: Keys,
}

impl Markers {
    pub fn new(layout: &Arc<Layout>, context: &Context, content: &[u8], sections: &[Section]) -> Self {
        let mut seen = HashMap::default();
        for marker in sections.iter().flat_map(|section| &section.parts).flat_map(|part| &part.marker) {
            let line = &content[marker.range.clone()];
            if !seen.contains_key(&marker.key) && starts_block(marker, line) {
                seen.insert(marker.key.clone(), lines::unix(line));
            }
        }
        Self { layout: layout.clone(), seen, keys: Keys::of(context.suite, |_| true) }
    }

    /// As another section has it, or as the ready layout does, or the pattern if it is plain text.
    fn spell(&self, key: &str) -> Option<BString> {
        let literals = self.layout.parts.iter().map(|(_, regex)| {
            let pattern = regex.as_str().trim_start_matches("^(?:").strip_suffix(')').unwrap_or_default();
            pattern.trim_start_matches('^').trim_end_matches('$').replace('\\', "")
        });
        let mut guesses = [format!("--- {key}")].into_iter().chain(literals).map(|line| (line + "\n").into());
        let starts_it = |line: &BString| matches!(&self.layout.markers(line)[..], [marker] if marker.key == key && starts_block(marker, line));
        let seen =
            [key.to_owned(), key.to_uppercase()].into_iter().find_map(|key| self.seen.get(&key).cloned());
        seen.or_else(|| guesses.find(starts_it))
    }
}

/// Whether the marker's value is the text below it.
fn starts_block(marker: &Marker, line: &[u8]) -> bool {
    let groups = marker.regex.captures(line).filter(|_| marker.role == Role::Part);
    groups.is_some_and(|groups| groups.name("value").or(groups.name("json")).is_none())
}

/// A value on its marker's line, where no text at all means an empty line.
#[derive(Debug)]
pub struct Line(pub Arc<dyn Slot>);

impl Slot for Line {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        match value {
            b"" => Err("a value on its marker's line is a whole line, and cannot be empty".into()),
            _ => self.0.write(case, field, content, if value == b"\n" { b"" } else { value }),
        }
    }
}

/// A JSON string on its marker's line.
#[derive(Debug)]
pub struct Json(pub Range<usize>);

impl Slot for Json {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let text =
            serde_json::Value::from(str::from_utf8(value).map_err(|_| "JSON holds only UTF-8")?).to_string();
        Ok(vec![lines::splice(&case.place.file, content, self.0.clone(), text.as_bytes())])
    }
}

/// Adds a part at the end of a section.
#[derive(Debug)]
pub struct Home {
    pub markers: Arc<Markers>,
    pub at: usize,
    pub engine: Option<Arc<str>>,
}

impl Slot for Home {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let layout = &self.markers.layout;
        let key = self.markers.keys.get(field).unwrap_or(field);
        let key = self.engine.as_ref().map_or(key.to_owned(), |engine| format!("{key}[{engine}]"));
        let part = match check(layout, value) {
            Ok(()) => {
                let marker = self.markers.spell(&key);
                [&marker.ok_or("no other section of the file shows how to start that part")?, value].concat()
            }
            Err(_) if layout.has_ready_parts => escaped_part(layout, &key, value)?,
            Err(why) => return Err(why),
        };
        Ok(vec![lines::splice_lines(&case.place.file, content, self.at..self.at, &part)])
    }
}
