//! Writes a value back into front matter.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::front_matter::{Block, Entry, Format};
use super::yaml;
use crate::case::{Case, Change, Edit, Slot, Value};
use crate::read::stated::{self, Keys};
use crate::read::{lines, program};

/// An entry of the front matter; with no key, the place for a new one.
#[derive(Debug)]
pub(super) struct Setting {
    pub format: Format,
    pub key: Option<String>,
    /// The key of each field that can be added.
    pub keys: Arc<Keys>,
}

impl Slot for Setting {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let (block, entries) = self.read(content).ok_or(stated::CHANGED)?;
        let value = value.to_str().map_err(|_| "it is not UTF-8, and front matter is")?;
        let is_number = field == "exit";
        let value = if is_number { value.trim() } else { value };
        let spelled = if is_number { value.to_owned() } else { quote(value, &block.closer.to_str_lossy()) };
        let key = self.key.as_deref().or(self.keys.get(field)).ok_or("it has a file of its own")?;
        let (range, text) = match entries.into_iter().find(|entry| entry.key == key) {
            Some(Entry { span: Some(span), .. }) => replacement(&block, span, value, spelled),
            Some(_) => return Err("it is not written as one plain, quoted or block value".into()),
            None => self.addition(&block, key, &spelled),
        };
        let edit = lines::splice(program::source_file(case)?, content, range, text.as_bytes());
        match self.reads_back(content, &edit, key, value) {
            true => Ok(vec![edit]),
            false => Err("the front matter is laid out in a way that has no room for it".into()),
        }
    }
}

impl Setting {
    fn read<'a>(&self, content: &'a [u8]) -> Option<(Block<'a>, Vec<Entry>)> {
        let block = Block::find(self.format, content).ok()??;
        let entries = self.format.parse(&block.text).ok()?;
        Some((block, entries))
    }

    fn addition(&self, block: &Block, key: &str, spelled: &str) -> (Range<usize>, String) {
        let (at, indent, sign) = match self.format {
            Format::Yaml => (block.closing.start, yaml::indent(&block.text), ":"),
            // A later line could be inside a table.
            Format::Toml => (block.opening.next, "", " ="),
        };
        (at..at, format!("{}{indent}{key}{sign} {spelled}\n", block.prefix.as_bstr()))
    }

    fn reads_back(&self, content: &[u8], edit: &Edit, key: &str, value: &str) -> bool {
        let Change::Splice(range, text) = &edit.change else { return false };
        let edited = [&content[..range.start], text, &content[range.end..]].concat();
        let is_it = |entry: &Entry| entry.key == key && entry.value == Value::Text(value.into());
        self.read(&edited).is_some_and(|(_, entries)| entries.iter().any(is_it))
    }
}

/// A YAML block stays one if it can, and keeps the comment on its first line.
fn replacement(block: &Block, span: Range<usize>, value: &str, spelled: String) -> (Range<usize>, String) {
    let old = &block.text[span.clone()];
    let header = old.lines().next().filter(|line| line.starts_with(['|', '>'])).unwrap_or_default();
    let remark = header.find(' ').map_or("", |at| &header[at..]);
    let ends_comment = !block.closer.is_empty() && value.as_bytes().contains_str(block.closer);
    let prefixed = |line: &String| format!("\n{}", format!("{}{line}", block.prefix.as_bstr()).trim_end());
    let text = match yaml::block(old, value).filter(|_| !ends_comment) {
        Some(lines) => format!("|{remark}{}", lines.iter().map(prefixed).collect::<String>()),
        None => spelled + remark,
    };
    (block.file_offset(span.start)..block.file_offset(span.end), text)
}

/// A string that both formats read, and that cannot end the comment.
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
