//! What went wrong, as data of bounded size, and how it is shown.

use crate::text::visible;
use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memrchr};
use std::ops::Range;

/// How much of a line is shown before the place of interest, and from it on.
const BEFORE: usize = 80;
const AFTER: usize = 160;
/// How far the search for a near miss reads.
const NEAR_MISS_BYTES: usize = 1 << 20;

/// An invalid check file, or an input that does not satisfy it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The directive's line in the check text, from 1; 0 if no directive there is to blame.
    pub line: usize,
    /// One line.
    pub message: String,
    directive: Option<Box<Excerpt>>,
    places: Vec<(&'static str, Excerpt)>,
    notes: Vec<String>,
}

impl Failure {
    pub(super) fn general(message: String) -> Self {
        Self { line: 0, message, directive: None, places: Vec::new(), notes: Vec::new() }
    }

    pub(super) fn at(line: usize, message: String, directive: Excerpt) -> Self {
        Self { line, directive: Some(Box::new(directive)), ..Self::general(message) }
    }

    pub(super) fn with_place(mut self, label: &'static str, input: Excerpt) -> Self {
        self.places.push((label, input));
        self
    }

    pub(super) fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    /// The directive, where the search began and the nearest miss. Ends in a newline.
    pub fn render(&self, check_name: &str, input_name: &str) -> String {
        let [check_name, input_name] = [check_name, input_name].map(|n| visible(n.as_bytes()));
        let mut text = match &self.directive {
            Some(excerpt) => {
                format!("{check_name}:{}: error: {}\n  {}\n", self.line, self.message, excerpt.text)
            }
            None => format!("{check_name}: error: {}\n", self.message),
        };
        for note in &self.notes {
            text += &format!("  note: {note}\n");
        }
        for (label, excerpt) in &self.places {
            let marker = " ".repeat(excerpt.column) + &"^".repeat(excerpt.width.max(1));
            text += &format!("{input_name}:{}: {label}\n  {}\n  {marker}\n", excerpt.line, excerpt.text);
        }
        text
    }
}

/// The part of one line around a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Excerpt {
    line: usize,
    text: String,
    column: usize,
    width: usize,
}

impl Excerpt {
    pub fn new(text: &[u8], span: Range<usize>) -> Self {
        let (before, after) = text.split_at(span.start);
        let line = memchr_iter(b'\n', before).count() + 1;
        let before = &before[memrchr(b'\n', before).map_or(0, |at| at + 1)..];
        let after = &after[..memchr(b'\n', after).unwrap_or(after.len())];
        let dots = |cut: bool| if cut { "…" } else { "" };

        let mut text = String::from(dots(before.len() > BEFORE));
        text += &visible(&before[before.len().saturating_sub(BEFORE)..]);
        let column = text.chars().count();
        let shown = &after[..after.len().min(AFTER)];
        let width = visible(&shown[..span.len().min(shown.len())]).chars().count();
        text += &visible(shown);
        text += dots(after.len() > AFTER);
        Self { line, text, column, width }
    }
}

/// The line early in `span` that is most like a pattern's literal parts, by pairs of bytes shared.
pub(super) fn nearest_line<'a>(
    literals: impl Iterator<Item = &'a [u8]>,
    text: &[u8],
    span: Range<usize>,
) -> Option<Range<usize>> {
    let key = |pair: &[u8]| usize::from(pair[0]) << 8 | usize::from(pair[1]);
    // For each pair in the pattern, the last line that had it, plus one; 0 for other pairs.
    let mut seen = vec![0_u32; 1 << 16];
    let mut wanted = 0;
    for pair in literals.flat_map(|literal| literal.windows(2)) {
        wanted += usize::from(std::mem::replace(&mut seen[key(pair)], 1) == 0);
    }

    let (mut best, mut best_shared) = (None, 0);
    let mut start = span.start;
    let end = span.end.min(span.start + NEAR_MISS_BYTES);
    for (line, stamp) in text[start..end].split_str("\n").zip(2..) {
        let mut shared = 0;
        for pair in line.windows(2) {
            let last = &mut seen[key(pair)];
            if (1..stamp).contains(last) {
                *last = stamp;
                shared += 1;
            }
        }
        if shared > best_shared && shared * 3 >= wanted {
            let indent = line.len() - line.trim_ascii_start().len();
            (best, best_shared) = (Some(start + indent..start + line.len()), shared);
        }
        start += line.len() + 1;
    }
    best
}
