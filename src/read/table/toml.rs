//! TOML: `[[case]]` tables, or tables keyed by name or path.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::tree::{self, Kind, Member, Tree};
use super::{Cell, Input, Parsed, Row, Style, Written};
use crate::diagnostic::Result;
use crate::read::lines;

pub fn parse(input: &Input) -> Result<Parsed> {
    let top = DeTable::parse(input.content).map_err(|error| {
        input.error(format!("this is not valid TOML: {}", error.message()), error.span().unwrap_or_default())
    })?;
    tree::rows(input, grow(input, Spanned::new(0..0, DeValue::Table(top.into_inner()))), Style::Toml)
}

/// The parser limits how deep this goes.
fn grow(input: &Input, value: Spanned<DeValue>) -> Tree {
    let span = value.span();
    let written = &input.content[span.clone()];
    let kind = match value.into_inner() {
        DeValue::Array(items) => Kind::Array(items.into_iter().map(|item| grow(input, item)).collect()),
        DeValue::Table(table) => {
            let members = table.into_iter().map(|(key, value)| Member {
                key_span: key.span(),
                key: key.into_inner().into_owned(),
                value: grow(input, value),
            });
            Kind::Object(members.collect())
        }
        single => Kind::Scalar(scalar(single, written)),
    };
    Tree { span, kind }
}

/// The text of a single value: an integer in decimal, and anything else but a string as it is `written`.
pub fn scalar(value: DeValue, written: &str) -> String {
    match value {
        DeValue::String(text) => with_plain_line_ends(written).unwrap_or_else(|| text.into_owned()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or(written.to_owned(), |n| n.to_string()),
        _ => written.to_owned(),
    }
}

/// A string of several lines, as it would read had the file not been saved with CRLF.
fn with_plain_line_ends(written: &str) -> Option<String> {
    let plain = written.contains("\r\n").then(|| written.replace("\r\n", "\n"))?;
    DeValue::parse(&plain).ok()?.get_ref().as_str().map(str::to_owned)
}

/// `line_end` is given if a string may take several lines.
fn spell(value: Written, line_end: Option<&str>) -> String {
    let Written::Text(text) = value else { return value.text().to_owned() };
    let line_end = line_end.filter(|_| text.trim_end_matches('\n').contains('\n'));
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => spelled.push_str(line_end.unwrap_or("\\n")),
            '"' | '\\' | '\t' | '\r' => spelled.extend(c.escape_default()),
            _ if c.is_control() => spelled.push_str(&format!("\\u{:04X}", c as u32)),
            _ => spelled.push(c),
        }
    }
    line_end.map_or_else(|| format!("\"{spelled}\""), |end| format!("\"\"\"{end}{spelled}\"\"\""))
}

fn line_end(content: &str) -> &'static str {
    if lines::has_crlf(content.as_bytes(), 0) { "\r\n" } else { "\n" }
}

/// False for a table that has a header or dotted keys.
fn follows_equals(content: &str, cell: &Cell) -> bool {
    content[..cell.span.start].trim_end_matches([' ', '\t']).ends_with('=')
}

pub fn replace(content: &str, cell: &Cell, value: Written) -> Result<(Range<usize>, String), String> {
    if !follows_equals(content, cell) {
        return Err("it is not written as `key = value`".into());
    }
    Ok((cell.span.clone(), spell(value, Some(line_end(content)))))
}

/// A new key after the row's last.
pub fn add(content: &str, row: &Row, key: &str, value: Written) -> Result<(Range<usize>, String), String> {
    let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    let key = if is_bare { key.to_owned() } else { spell(Written::Text(key), None) };
    let last = row.cells.iter().filter(|cell| follows_equals(content, cell)).max_by_key(|cell| cell.span.end);
    if content[row.start..].starts_with('{') {
        let (span, comma) = tree::after_last_member(content, last)?;
        return Ok((span, format!("{comma}{key} = {}", spell(value, None))));
    }
    let (last, key_start) = last.and_then(|cell| Some((cell, cell.key_start?))).ok_or(tree::NO_KEYS)?;
    // The indent, and the row's own name if its keys are dotted.
    let lead = content[..key_start].rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
    if lead.contains('=') {
        return Err("its row is part of an inline table; add the key by hand".into());
    }
    let rest = content[last.span.end..].lines().next().unwrap_or_default();
    let (at, end) = (last.span.end + rest.len(), line_end(content));
    Ok((at..at, format!("{end}{lead}{key} = {}", spell(value, Some(end)))))
}
