//! The lines of a file, however it was saved, and edits that keep it that way.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::Context;
use crate::case::{Change, Edit};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text;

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

/// A file of lines.
pub fn read(context: &Context, file: &Arc<str>) -> Result<Vec<u8>> {
    let content = context.read(file)?;
    check(&content).map_err(|problem| problem.at(&Place::new(file.clone(), 1)))?;
    Ok(content)
}

/// Refuses text that [`of`] would misread.
pub fn check(content: &[u8]) -> Result<()> {
    if content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff") {
        Err(Diagnostic::new("this file is UTF-16").help("save it as UTF-8"))
    } else if !content.contains(&b'\n') && content.contains(&b'\r') {
        Err(Diagnostic::new("its lines end in a carriage return alone").help("save it with LF or CRLF"))
    } else {
        Ok(())
    }
}

/// Whether the line above `at` ends in CRLF; on the first line, whether that does.
pub fn has_crlf(content: &[u8], at: usize) -> bool {
    let above = content.get(..at).and_then(|before| before.rfind_byte(b'\n'));
    above.or_else(|| content.find_byte(b'\n')).is_some_and(|end| content[..end].ends_with(b"\r"))
}

/// The lines of a file, after its byte order mark.
pub fn of(content: &[u8]) -> impl Iterator<Item = Line<'_>> {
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
pub fn unix(text: &[u8]) -> BString {
    let mut all = Vec::with_capacity(text.len() + 1);
    for line in text.lines() {
        all.extend_from_slice(line);
        all.push(b'\n');
    }
    all.into()
}

/// The whole lines under a marker. If that ends in a line feed, their carriage returns are text.
pub fn block(content: &[u8], range: Range<usize>) -> BString {
    if has_crlf(content, range.start) {
        return unix(&content[range]);
    }
    let text = &content[range];
    let ending = if text.is_empty() || text.ends_with(b"\n") { &b""[..] } else { b"\n" };
    [text, ending].concat().into()
}

/// Whether [`block`] would read `value` back unchanged.
pub fn check_block(value: &[u8]) -> Result<(), String> {
    match value.is_empty() || value.ends_with(b"\n") {
        true => Ok(()),
        false => Err("it lacks a final newline, and only whole lines can be written here".into()),
    }
}

/// Whether [`unix`] would read `value` back unchanged.
pub fn check_unix(value: &[u8]) -> Result<(), String> {
    if value.contains(&b'\r') {
        return Err("it has a carriage return, which would be read as part of a line ending".into());
    }
    check_block(value)
}

/// Puts `prefix` before each line, as a list or a quote needs.
pub fn prefixed(prefix: &str, text: &[u8]) -> Vec<u8> {
    let line = |line: &[u8]| {
        let prefix = if line == b"\n" { prefix.trim_end() } else { prefix };
        [prefix.as_bytes(), line].concat()
    };
    text.lines_with_terminator().flat_map(line).collect()
}

/// Puts `text` in place of `range`, with the file's own line endings.
pub fn splice(file: &Arc<str>, content: &[u8], range: Range<usize>, text: &[u8]) -> Edit {
    let text = if has_crlf(content, range.start) { text.replace("\n", "\r\n") } else { text.to_vec() };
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
