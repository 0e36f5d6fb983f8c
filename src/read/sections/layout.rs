//! Splits a file into sections, and those into parts.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::config::{self, Node};
use crate::diagnostic::Diagnostic;

const START: &str = r"^===(?:[ \t]+(?<title>(?-u:.)*?))?[ \t]*$";
const PART: &str =
    r"^---[ \t]*(?<key>[[:alpha:]][^\s:]*)(?::?[ \t]*|(?::[ \t]*|[ \t]+)(?<value>(?-u:\S.*?))[ \t]*)$";

#[derive(Debug)]
pub struct Layout {
    starts: Vec<Arc<Regex>>,
    /// Each with its field, unless it has a group `key`.
    pub parts: Vec<(Option<String>, Arc<Regex>)>,
    /// Parts start with `--- KEY`, and `--- KEY::` holds escaped text.
    pub has_ready_parts: bool,
    ends: Vec<Arc<Regex>>,
    /// Lines that may stand where nothing reads them.
    ignored: Vec<Arc<Regex>>,
    trims_start: bool,
    trims_end: bool,
}

pub struct Section<'a> {
    pub at: usize,
    /// The first is the program, under the lines that start the section.
    pub parts: Vec<Part<'a>>,
}

pub struct Part<'a> {
    /// The header's first part has none.
    pub marker: Option<Marker<'a>>,
    /// Whole lines.
    pub body: Range<usize>,
}

pub struct Marker<'a> {
    pub regex: &'a Arc<Regex>,
    pub range: Range<usize>,
    /// With `[ENGINES]` if the line names some.
    pub key: String,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Start,
    Part,
    End,
}

impl Section<'_> {
    pub fn end(&self) -> usize {
        self.parts.last().map_or(self.at, |part| part.body.end)
    }
}

impl Layout {
    pub fn load(node: Node) -> Option<Self> {
        let parts = match node.get("parts") {
            Some(parts) if parts.is_table() => {
                // Of two regexes that match a line only one counts, so the other engine would go unchecked.
                for (_, part) in parts.entries().filter(|(key, _)| key.contains('[')) {
                    part.report_key(Diagnostic::new(
                        "name the engines with a group `(?<engine>...)` in the regex",
                    ));
                }
                parts.entries().filter_map(|(key, it)| Some((Some(key.to_owned()), lines(it)?))).collect()
            }
            Some(parts) => {
                let keyed = |part: Node| {
                    let regex = lines(part)?;
                    if !regex.capture_names().any(|name| name == Some("key")) {
                        part.error("this regex needs a group `(?<key>...)` that names the field");
                    }
                    Some((None, regex))
                };
                parts.items().filter_map(keyed).collect()
            }
            None => vec![(None, config::regex(PART).ok()?.into())],
        };
        let starts = match node.get("start") {
            Some(starts) => starts.items().filter_map(lines).collect(),
            None => vec![config::regex(START).ok()?.into()],
        };
        let trim = node.text_of("trim").unwrap_or("end");
        Some(Self {
            starts,
            parts,
            has_ready_parts: node.get("parts").is_none(),
            ends: node.items_of("end").filter_map(lines).collect(),
            ignored: node.items_of("ignore").filter_map(lines).collect(),
            trims_start: trim == "both",
            trims_end: trim != "none",
        })
    }

    /// In order. Of two that overlap, the earlier counts.
    pub fn markers<'a>(&'a self, content: &[u8]) -> Vec<Marker<'a>> {
        let body = crate::text::without_bom(content);
        let shift = |at: usize| at + content.len() - body.len();
        let source = Some("source".to_owned());
        let starts = self.starts.iter().map(|regex| (Role::Start, &source, regex));
        let ends = self.ends.iter().map(|regex| (Role::End, &None, regex));
        let parts = self.parts.iter().map(|(key, regex)| (Role::Part, key, regex));
        let patterns: Vec<_> = starts.chain(ends).chain(parts).collect();
        let mut upcoming: Vec<_> = patterns.iter().map(|(.., regex)| regex.captures(body)).collect();
        let mut markers = Vec::new();
        loop {
            let found = upcoming.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));
            let Some((index, groups)) = found.min_by_key(|(_, groups)| groups.get_match().start()) else {
                break;
            };
            let ((role, key, regex), whole) = (patterns[index], groups.get_match());
            let group = |name| groups.name(name).map(|text| text.as_bytes().to_str_lossy().into_owned());
            let mut key = key.clone().or_else(|| group("key")).unwrap_or_default();
            key.extend(group("engine").filter(|_| role == Role::Part).map(|engines| format!("[{engines}]")));
            markers.push(Marker { regex, range: shift(whole.start())..shift(whole.end()), key, role });
            // A match that lost must not hide the next one of its regex.
            let rest = next_line(body, whole.end().max(whole.start() + 1).min(body.len()));
            for ((.., regex), next) in patterns.iter().zip(&mut upcoming) {
                if next.as_ref().is_some_and(|groups| groups.get_match().start() < rest || rest == body.len())
                {
                    *next = regex.captures_at(body, rest).filter(|_| rest < body.len());
                }
            }
        }
        markers
    }

    /// The header, and the cases.
    pub fn split<'a>(&'a self, content: &[u8]) -> (Section<'a>, Vec<Section<'a>>) {
        let mut markers = self.markers(content).into_iter().peekable();
        let end = |next: Option<&Marker>| next.map_or(content.len(), |marker| marker.range.start);
        let top = content.len() - crate::text::without_bom(content).len();
        let first = Part { marker: None, body: self.trim(content, top..end(markers.peek())) };
        let (mut header, mut sections) = (Section { at: 0, parts: vec![first] }, Vec::new());
        while let Some(marker) = markers.next() {
            if marker.role == Role::Start {
                sections.push(Section { at: marker.range.start, parts: Vec::new() });
            }
            let body = self.trim(content, next_line(content, marker.range.end)..end(markers.peek()));
            sections.last_mut().unwrap_or(&mut header).parts.push(Part { marker: Some(marker), body });
        }
        (header, sections)
    }

    /// With no way to start a case, each file is one.
    pub fn is_one_case(&self) -> bool {
        self.starts.is_empty()
    }

    /// Where the first line in `range` starts that is neither blank nor to be ignored.
    pub fn first_text(&self, content: &[u8], range: Range<usize>) -> Option<usize> {
        let is_text =
            |line: &[u8]| !line.trim_ascii().is_empty() && !self.ignored.iter().any(|it| it.is_match(line));
        let mut lines = crate::read::lines::of(&content[range.clone()]);
        lines.find(|line| is_text(line.text)).map(|line| range.start + line.start)
    }

    /// The lines of `range`, less the blank ones that only set parts off from each other.
    pub fn trim(&self, content: &[u8], range: Range<usize>) -> Range<usize> {
        let lines = || content[range.clone()].lines_with_terminator();
        let is_blank = |line: &&[u8]| matches!(*line, b"\n" | b"\r\n");
        let trailing: usize =
            lines().rev().take_while(|it| self.trims_end && is_blank(it)).map(<[u8]>::len).sum();
        let leading: usize = lines().take_while(|it| self.trims_start && is_blank(it)).map(<[u8]>::len).sum();
        let end = range.end - trailing;
        if range.start + leading < end { range.start + leading..end } else { range.start..range.start }
    }
}

/// A regex that starts at a line's start, and whose `\n` is either line ending.
fn lines(node: Node) -> Option<Arc<Regex>> {
    if node.regex()?.is_match(b"") {
        node.error("this regex matches empty text");
    }
    let (mut pattern, mut is_in_class) = (String::new(), false);
    let mut chars = node.text()?.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            ('\n', _) | (_, Some('n')) => pattern.push_str(if is_in_class { r"\r\n" } else { r"(?:\r?\n)" }),
            (_, escaped) => pattern.extend([c].into_iter().chain(escaped)),
        }
        is_in_class = c == '[' || (is_in_class && c != ']');
    }
    node.accept(config::regex(&format!("^(?:{pattern})"))).map(Arc::new)
}

/// Where the text under a marker that ends at `end` starts.
pub fn next_line(content: &[u8], end: usize) -> usize {
    if content[..end].ends_with(b"\n") {
        return end;
    }
    content[end..].find_byte(b'\n').map_or(content.len(), |at| end + at + 1)
}
