//! A diff to show. Verdicts come from equality, never from here.

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use crate::text;

const CONTEXT: usize = 3;
const MOST_LINES: usize = 80;
const LONGEST_LINE: usize = 300;
/// Only this many lines from the first difference are compared.
const WINDOW: usize = 5000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub side: Side,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Both,
    Expected,
    Actual,
    /// Says what was left out.
    Gap,
}

pub fn lines(expected: &[u8], actual: &[u8]) -> Vec<Line> {
    let same = expected
        .lines_with_terminator()
        .zip(actual.lines_with_terminator())
        .take_while(|(a, b)| a == b)
        .count();
    let skipped = same.saturating_sub(CONTEXT);
    let [old, new] = [expected, actual]
        .map(|text| text.lines_with_terminator().skip(skipped).take(WINDOW).collect::<Vec<_>>());
    let ops = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + Duration::from_millis(100)),
    );
    let mut shown = Vec::new();
    for hunk in similar::group_diff_ops(ops, CONTEXT) {
        let first = hunk.first().map_or(0, |op| op.old_range().start) + skipped;
        shown.extend((first > 0).then(|| Line { side: Side::Gap, text: format!("line {}", first + 1) }));
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (removed, added) = (&old[removed], &new[added]);
            if tag == DiffTag::Equal {
                shown.extend(
                    removed.iter().map(|line| Line { side: Side::Both, text: render(line, None, false) }),
                );
                continue;
            }
            for (side, own, other) in [(Side::Expected, removed, added), (Side::Actual, added, removed)] {
                let line = |(at, line): (usize, &&[u8])| Line {
                    side,
                    text: render(line, other.get(at).copied(), true),
                };
                shown.extend(own.iter().enumerate().take(MOST_LINES / 2).map(line));
                let rest = own.len().saturating_sub(MOST_LINES / 2);
                shown.extend((rest > 0).then(|| Line { side: Side::Gap, text: "more such lines".into() }));
            }
        }
        if shown.len() > MOST_LINES {
            shown.truncate(MOST_LINES + CONTEXT + 3);
            shown.push(Line { side: Side::Gap, text: "the diff may go on".into() });
            break;
        }
    }
    shown
}

/// A long line is shown from just before where it parts from its counterpart.
fn render(line: &[u8], counterpart: Option<&[u8]>, is_changed: bool) -> String {
    let body = line.strip_suffix(b"\n").unwrap_or(line);
    let shared = counterpart.map_or(0, |other| body.iter().zip(other).take_while(|(a, b)| a == b).count());
    let from = if shared > LONGEST_LINE / 2 && body.len() > LONGEST_LINE { shared - 40 } else { 0 };
    let from = (from..body.len()).find(|at| from == 0 || body[*at] & 0xc0 != 0x80).unwrap_or(from);
    let mut shown =
        format!("{}{}", if from > 0 { "…" } else { "" }, text::brief(&body[from..], LONGEST_LINE));
    if is_changed {
        let kept = shown.trim_end_matches(' ').len();
        shown = format!("{}{}", &shown[..kept], "·".repeat(shown.len() - kept));
        if counterpart.is_some_and(|other| spells_out(line, other)) {
            shown.push_str("  (with a real backslash)");
        }
        if !line.ends_with(b"\n") {
            shown.push_str("  (no final newline)");
        }
    }
    shown
}

/// Whether `line` has the text of an escape, such as `\t`, where `other` has the byte, and so looks the same.
fn spells_out(line: &[u8], other: &[u8]) -> bool {
    line.len() > other.len() && line.contains(&b'\\') && text::visible(line) == text::visible(other)
}

/// Names a difference that the eye would miss.
pub fn hint(expected: &[u8], actual: &[u8]) -> Option<&'static str> {
    let trimmed = |text| ByteSlice::lines(text).map(<[u8]>::trim_end);
    let hints = [
        (text::without_bom(expected) == text::without_bom(actual), "only a byte-order mark differs"),
        (
            expected.replace("\r\n", "\n") == actual.replace("\r\n", "\n"),
            "only line endings differ: one side has CRLF",
        ),
        (
            expected.trim_end_with(|c| c == '\n') == actual.trim_end_with(|c| c == '\n'),
            "only final newlines differ",
        ),
        (trimmed(expected).eq(trimmed(actual)), "only white space at the ends of lines differs"),
        (expected.fields().eq(actual.fields()), "only white space differs"),
        (
            expected.starts_with(b"\xff\xfe") || expected.starts_with(b"\xfe\xff"),
            "the expectation is saved as UTF-16",
        ),
    ];
    hints.into_iter().find(|(holds, _)| *holds).map(|(_, hint)| hint)
}
