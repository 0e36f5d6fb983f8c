//! Writes expectations back into a page.

use std::ops::Range;

use bstr::ByteSlice;

use super::page::Block;
use crate::case::{Case, Edit, Slot};
use crate::read::{escaped, lines, stated};

/// A block that holds a field.
#[derive(Debug)]
pub struct Body {
    fences: [Range<usize>; 2],
    /// Where the mark of escaped text is, or would be.
    mark: Range<usize>,
    body: Range<usize>,
    prefix: String,
}

impl Body {
    pub fn new(block: &Block, closing: Range<usize>, is_escaped: bool) -> Self {
        let mark_length = if is_escaped { escaped::MARK.len() } else { 0 };
        Self {
            fences: [block.opening.clone(), closing],
            mark: block.info.start - mark_length..block.info.start,
            body: block.body.clone(),
            prefix: block.prefix.clone(),
        }
    }
}

impl Slot for Body {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let splice =
            |range: &Range<usize>, text: &[u8]| lines::splice(&case.place.file, content, range.clone(), text);
        let (mark, text) = spell(value);
        let mut edits =
            vec![splice(&self.mark, mark), splice(&self.body, &lines::prefixed(&self.prefix, &text))];
        let fence = fence_around(&text, *content.get(self.fences[0].start).ok_or(stated::CHANGED)?);
        edits.extend(self.fences.iter().filter(|old| old.len() < fence.len()).map(|old| splice(old, &fence)));
        Ok(edits)
    }
}

/// Adds an output block after a case's block, or a status to its info string.
#[derive(Debug)]
pub struct Home {
    /// Where the closing fence ends.
    pub end: usize,
    pub prefix: String,
    /// The main stream, and the language of its blocks.
    pub output: (&'static str, String),
    /// Where the info string ends, and what the status is called there.
    pub status: Option<(usize, String)>,
}

impl Slot for Home {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let insert =
            |at: usize, text: &[u8]| Ok(vec![lines::splice(&case.place.file, content, at..at, text)]);
        let lang = match (field, &self.status) {
            ("exit", Some((at, key))) => {
                return insert(*at, &[b" ", key.as_bytes(), b"=", value.trim()].concat());
            }
            _ if field == self.output.0 => &self.output.1,
            ("stderr", _) => field,
            _ => return Err("the page has no place for it".into()),
        };
        let (mark, text) = spell(value);
        let fence = fence_around(&text, b'`');
        let block = [b"\n", &fence[..], lang.as_bytes(), mark, b"\n", &text, &fence, b"\n"].concat();
        insert(self.end, &[b"\n", lines::prefixed(&self.prefix, &block).trim_end()].concat())
    }
}

/// A fence that no line of `value` closes.
fn fence_around(value: &[u8], mark: u8) -> Vec<u8> {
    let run = |line: &[u8]| line.trim_start().iter().take_while(|byte| **byte == mark).count();
    vec![mark; value.lines().map(run).max().unwrap_or(0).max(2) + 1]
}

/// What follows a block's language, and its lines. Markdown itself holds only whole lines of text.
fn spell(value: &[u8]) -> (&'static [u8], Vec<u8>) {
    match lines::check_unix(value).is_ok() && value.is_utf8() && !value.contains(&0) {
        true => (b"", value.to_vec()),
        false => (escaped::MARK.as_bytes(), escaped::block(value)),
    }
}
