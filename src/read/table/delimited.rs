//! TSV and CSV, as programs, spreadsheets and people write them.
//!
//! The scanner is our own because bless needs each cell's span, and a broken quote has to be an error.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::{Cell, Column, Content, Input, Parsed, Row, Style, same_name};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text;

const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];
/// How far down the header is sought.
const MOST_TITLE_LINES: usize = 50;
const USE_ESCAPES: &str = "give the field `decode = \"escapes\"`";

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    separator: u8,
    /// `None` reads quotes as text, and refuses cells that a spreadsheet may have quoted.
    quotes: Option<bool>,
    /// The header has spaces after its separators, so spaces around any cell mean nothing.
    padded: bool,
    /// Rows end in CR or CRLF, so a line break within a cell is LF however it is written.
    has_cr: bool,
}

struct Scanned<'a> {
    text: Cow<'a, str>,
    span: Range<usize>,
}

pub fn parse(input: &Input, separator: u8, known: &[&str]) -> Result<Parsed> {
    let has_header = input.layout.columns.is_empty();
    let (header, dialect) = if has_header {
        find_header(input, separator, known)?
    } else {
        let first = input.lines().next().unwrap_or_default();
        (input.start..input.start, Dialect::new(input, separator, separator, &first, false))
    };
    let mut scanner = Scanner { input, dialect, at: header.start };
    let names: Vec<String> = if has_header {
        scanner.record()?.iter().map(|cell| column_name(&cell.text).to_owned()).collect()
    } else {
        input.layout.columns.clone()
    };
    let line = if has_header { input.line_at(header.start) } else { 0 };
    let columns: Vec<Column> = names
        .iter()
        .filter(|name| !name.is_empty())
        .map(|name| Column { name: name.clone(), line })
        .collect();
    let mut seen = HashSet::default();
    if let Some(twin) = columns.iter().find(|column| !seen.insert(column.name.to_lowercase())) {
        return Err(input.error(format!("two columns are named `{}`", twin.name), header));
    }
    check_titles(Scanner { input, dialect, at: input.start }, header.start, columns.len())?;
    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    while scanner.at < input.content.len() {
        if columns.len() > 1 && scanner.skip_comment() {
            continue;
        }
        let record = scanner.record()?;
        let repeats_header = columns.len() > 1 && record.iter().map(|cell| cell.text.trim()).eq(&names);
        if filled(&record) > 0 && !repeats_header {
            rows.push(row(input, dialect, &names, width, record)?);
        }
    }
    Ok((columns, rows, Style::Delimited(dialect)))
}

/// The first line that names a known column, with the separator that finds the most of them.
fn find_header(input: &Input, own: u8, known: &[&str]) -> Result<(Range<usize>, Dialect)> {
    let has_text = |span: &Range<usize>| {
        input.content[span.clone()].bytes().any(|byte| byte != b' ' && !SEPARATORS.contains(&byte))
    };
    let lines = || input.lines().filter(has_text).take(MOST_TITLE_LINES);
    let score = |span: &Range<usize>, separator: u8| {
        let cells = input.content[span.clone()].split(char::from(separator));
        let names = cells.map(|cell| column_name(cell.trim().trim_matches('"')));
        names.filter(|name| known.iter().any(|known| same_name(known, name))).count()
    };
    let best = |span: Range<usize>, least: usize| {
        let choices = SEPARATORS.map(|separator| (score(&span, separator), separator == own, separator));
        let (score, _, separator) = choices.into_iter().max()?;
        (score >= least).then_some((span, separator))
    };
    let mut header = lines().find_map(|span| best(span, 1));
    // A title can be the name of a column, too.
    if header.as_ref().is_some_and(|(span, separator)| {
        input.content[span.clone()].split(char::from(*separator)).skip(1).all(str::is_empty)
    }) {
        header = lines().find_map(|span| best(span, 2)).or(header);
    }
    let (span, separator) = header.or_else(|| Some((lines().next()?, own))).ok_or_else(|| {
        Diagnostic::new("this table is empty")
            .help("its first row names its columns")
            .at(&Place::file(input.file))
    })?;
    let dialect = Dialect::new(input, own, separator, &span, true);
    Ok((span, dialect))
}

fn column_name(cell: &str) -> &str {
    cell.trim().trim_start_matches('#').trim_start()
}

fn filled(record: &[Scanned]) -> usize {
    record.iter().filter(|cell| !cell.text.trim().is_empty()).count()
}

/// What stands above the header is passed over, so it must not be a row.
fn check_titles(mut scanner: Scanner, header: usize, columns: usize) -> Result<()> {
    while scanner.at < header {
        let start = scanner.at;
        if !scanner.skip_comment() && filled(&scanner.record()?) > usize::from(columns > 1) {
            let line = scanner.input.line_at(header);
            let problem =
                scanner.input.error(format!("this row is above the header on line {line}"), start..start);
            return Err(
                problem.help("move the header to the top, or name the `columns` of a table without one")
            );
        }
    }
    Ok(())
}

/// `width` leaves out the nameless columns at the end.
fn row(input: &Input, dialect: Dialect, names: &[String], width: usize, record: Vec<Scanned>) -> Result<Row> {
    let span = record[0].span.start..record[record.len() - 1].span.end;
    let (found, separator) = (record.len(), text::visible(&[dialect.separator]));
    let miscount = |help: String| {
        let message = format!("this row has {}, and the table has {width}", text::count(found, "column"));
        input.error(message, span.clone()).help(help)
    };
    if found < width {
        let has_open_quote =
            record.iter().any(|cell| cell.text.starts_with('"') && !cell.text.ends_with('"'));
        return Err(miscount(match dialect.quotes {
            None if has_open_quote => "if a spreadsheet put quotes around cells, set `quotes = true`".into(),
            _ => format!("put `{separator}` between all cells, even empty ones at the end"),
        }));
    }
    let mut cells = Vec::with_capacity(width);
    for (position, Scanned { text, span }) in record.into_iter().enumerate() {
        match names.get(position).filter(|name| !name.is_empty()) {
            None if text.trim().is_empty() => continue,
            None if position >= names.len() => {
                return Err(miscount(format!("a `{separator}` within a cell starts another")));
            }
            None => return Err(input.error("this cell's column has no name", span)),
            Some(_) if dialect.quotes.is_none() && looks_quoted(&text) => {
                return Err(input.error("these quotes may be the cell's own, or a spreadsheet's", span).help(
                    "set `quotes = true` if a spreadsheet saved the table, or `quotes = false` to keep them",
                ));
            }
            Some(_) => {}
        }
        let content = if text.is_empty() { Content::Blank } else { Content::Text(text.into_owned()) };
        cells.push(Cell {
            column: cells.len(),
            line: input.line_at(span.start),
            content,
            span,
            key_start: None,
        });
    }
    Ok(Row { line: input.line_at(span.start), cells, start: span.start })
}

/// Spreadsheets quote a cell that has a quote or a comma, even between tabs.
fn looks_quoted(text: &str) -> bool {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.is_some_and(|inner| inner.contains(['"', ',']) && !inner.replace("\"\"", "").contains('"'))
}

impl Dialect {
    /// `own` is the format's usual separator.
    fn new(input: &Input, own: u8, separator: u8, first: &Range<usize>, is_header: bool) -> Self {
        let line = &input.content[first.clone()];
        let is_quoted = own != b'\t' || separator != b'\t' || (is_header && line.starts_with('"'));
        Self {
            separator,
            quotes: input.layout.quotes.or(is_quoted.then_some(true)),
            padded: is_header && line.split(char::from(separator)).skip(1).any(|cell| cell.starts_with(' ')),
            has_cr: input.content[first.end..].starts_with('\r'),
        }
    }

    /// The cell that reads as `value`, quoted if the `old` one was.
    pub fn spell(&self, value: &str, old: &str) -> Result<String, String> {
        let needs_quotes = value.contains([char::from(self.separator), '\n', '\r'])
            || (self.padded && value.trim_matches(' ') != value);
        match self.quotes {
            Some(true) if self.has_cr && value.contains('\r') => {
                Err(format!("a carriage return would read as the table's own line end; {USE_ESCAPES}"))
            }
            // A row that starts with `#` could be taken for a comment.
            Some(true) if needs_quotes || value.contains(['"', '#']) || old.starts_with('"') => {
                Ok(format!("\"{}\"", value.replace('"', "\"\"")))
            }
            _ if needs_quotes => {
                Err(format!("a cell cannot hold a line break or a separator; {USE_ESCAPES}"))
            }
            None if looks_quoted(value) => {
                Err("its quotes could be a spreadsheet's; set `quotes = false`".into())
            }
            _ => Ok(value.to_owned()),
        }
    }
}

struct Scanner<'a> {
    input: &'a Input<'a>,
    dialect: Dialect,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.input.content[self.at..]
    }

    /// The length of the rest of this cell, if it has no quotes.
    fn plain_length(&self) -> usize {
        let rest = self.rest().as_bytes();
        memchr::memchr2(self.dialect.separator, self.input.line_end, rest).unwrap_or(rest.len())
    }

    /// A comment starts with `#` and has no separator, so a cell that starts with `#` is still a cell.
    fn skip_comment(&mut self) -> bool {
        let length = if self.rest().starts_with('#') { self.plain_length() } else { return false };
        let is_comment = self.rest().as_bytes().get(length) != Some(&self.dialect.separator);
        if is_comment {
            self.at = (self.at + length + 1).min(self.input.content.len());
        }
        is_comment
    }

    /// The cells up to the end of the row; at least one.
    fn record(&mut self) -> Result<Vec<Scanned<'a>>> {
        let mut cells = Vec::new();
        loop {
            if self.dialect.padded {
                self.at += self.rest().len() - self.rest().trim_start_matches(' ').len();
            }
            let is_quoted = self.dialect.quotes == Some(true) && self.rest().starts_with('"');
            cells.push(if is_quoted { self.quoted()? } else { self.plain() });
            let next = self.rest().bytes().next();
            self.at += usize::from(next.is_some());
            if next != Some(self.dialect.separator) {
                return Ok(cells);
            }
        }
    }

    fn plain(&mut self) -> Scanned<'a> {
        let (start, length) = (self.at, self.plain_length());
        let mut text = self.rest()[..length].trim_end_matches('\r');
        if self.dialect.padded {
            text = text.trim_end_matches(' ');
        }
        self.at += length;
        Scanned { text: text.into(), span: start..start + text.len() }
    }

    fn quoted(&mut self) -> Result<Scanned<'a>> {
        let (start, mut text) = (self.at, String::new());
        loop {
            self.at += 1;
            let unclosed = || self.input.error("this quote is never closed", start..start + 1);
            let (part, after) = self.rest().split_once('"').ok_or_else(unclosed)?;
            text.push_str(part);
            self.at += part.len() + 1;
            if !after.starts_with('"') {
                break;
            }
            text.push('"');
        }
        let span = start..self.at;
        if !self.plain().text.trim().is_empty() {
            let problem = self.input.error("this cell goes on after its closing quote", span);
            return Err(problem.help("within quotes, write a quote twice"));
        }
        if self.dialect.has_cr && text.contains('\r') {
            text = text.replace("\r\n", "\n").replace(char::from(self.input.line_end), "\n");
        }
        Ok(Scanned { text: text.into(), span })
    }
}
