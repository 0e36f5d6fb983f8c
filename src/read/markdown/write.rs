//! Writes expectations back into a page.

use std::ops::Range;

use bstr::ByteSlice;

use super::page::Block;
use crate::case::{Case, Edit, Slot};
use crate::read::{lines, stated};

/// A block that holds a field.
#[derive(Debug)]
pub struct Body {
    fences: [Range<usize>; 2],
    body: Range<usize>,
    prefix: String,
}

impl Body {
    pub fn new(block: &Block, closing: Range<usize>) -> Self {
        Self {
            fences: [block.opening.clone(), closing],
            body: block.body.clone(),
            prefix: block.prefix.clone(),
        }
    }
}

impl Slot for Body {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let splice =
            |range: &Range<usize>, text: &[u8]| lines::splice(&case.place.file, content, range.clone(), text);
        let mut edits = vec![splice(&self.body, &prefixed(&self.prefix, value)?)];
        let fence = fence_around(value, *content.get(self.fences[0].start).ok_or(stated::CHANGED)?);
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
        lines::check_unix(value)?;
        let fence = fence_around(value, b'`');
        let block = [b"\n", &fence[..], lang.as_bytes(), b"\n", value, &fence, b"\n"].concat();
        insert(self.end, &[b"\n", prefixed(&self.prefix, &block)?.trim_end()].concat())
    }
}

/// A fence that no line of `value` closes.
fn fence_around(value: &[u8], mark: u8) -> Vec<u8> {
    let run = |line: &[u8]| line.trim_start().iter().take_while(|byte| **byte == mark).count();
    vec![mark; value.lines().map(run).max().unwrap_or(0).max(2) + 1]
}

fn prefixed(prefix: &str, value: &[u8]) -> Result<Vec<u8>, String> {
    lines::check_unix(value)?;
    if !value.is_utf8() || value.contains(&0) {
        return Err("it is not text, and a page is".into());
    }
    Ok(lines::prefixed(prefix, value))
}
