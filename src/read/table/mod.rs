//! Tables in any format, as rows of cells that remember their bytes.

mod delimited;
mod json;
mod source;
mod toml;
mod tree;

use std::ops::Range;
use std::sync::Arc;

pub use source::Source;
pub(super) use toml::scalar as toml_scalar;

use crate::case::{Change, Edit};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tsv,
    Csv,
    Json,
    JsonLines,
    Toml,
    List,
}

impl Format {
    const NAMES: &[&str] = &["tsv", "csv", "json", "jsonl", "toml", "list"];

    /// By its name in the config, or a file's extension.
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "tsv" | "tab" => Self::Tsv,
            "csv" => Self::Csv,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "toml" => Self::Toml,
            "list" | "lst" | "txt" => Self::List,
            _ => return None,
        })
    }
}

/// What a table's own text does not tell.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// `None` goes by the file's extension.
    pub format: Option<Format>,
    /// Names for cells that have only a position.
    pub columns: Vec<String>,
    /// What to call the keys of a map of rows, unless `columns` does.
    pub key_column: String,
    /// The dotted path to the rows in a JSON or TOML document.
    pub rows: Option<String>,
    /// A cell that says this is as good as blank.
    pub empty: Option<String>,
    pub quotes: Option<bool>,
}

#[derive(Debug)]
pub struct Table {
    pub file: Arc<str>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// Set if the text is a command's output: where that command is written.
    origin: Option<Place>,
    content: String,
    empty: Option<String>,
    style: Style,
}

/// How to spell a new value.
#[derive(Debug)]
enum Style {
    Delimited(delimited::Dialect),
    Json,
    Toml,
    List,
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    /// Where it first appears.
    pub line: usize,
}

#[derive(Debug)]
pub struct Row {
    pub line: usize,
    pub cells: Vec<Cell>,
    /// The offset where it starts.
    start: usize,
}

#[derive(Debug)]
pub struct Cell {
    pub column: usize,
    pub line: usize,
    pub content: Content,
    span: Range<usize>,
    /// Where its key starts, in formats that write one for each cell.
    key_start: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Blank,
    Text(String),
    List(Vec<String>),
    Map(Vec<(String, String)>),
}

type Parsed = (Vec<Column>, Vec<Row>, Style);

impl Table {
    /// `known` are the columns that the caller understands; they tell a header from a title above it.
    pub fn parse(file: &str, bytes: Vec<u8>, layout: &Layout, known: &[&str]) -> Result<Self> {
        let format = layout.format.or_else(|| Format::named(file.rsplit_once('.')?.1)).ok_or_else(|| {
            Diagnostic::new("this file's name does not tell its format")
                .help(format!("set `format` to one of {}", Format::NAMES.join(", ")))
                .at(&Place::file(file))
        })?;
        let content = decode(file, bytes)?;
        let input = Input::new(file, &content, layout);
        let (columns, mut rows, style) = match format {
            Format::Tsv => delimited::parse(&input, b'\t', known),
            Format::Csv => delimited::parse(&input, b',', known),
            Format::Json => json::parse(&input),
            Format::JsonLines => json::parse_lines(&input),
            Format::Toml => toml::parse(&input),
            Format::List => Ok(list(&input)),
        }?;
        if let Some(marker) = layout.empty.clone().map(Content::Text) {
            let cells = rows.iter_mut().flat_map(|row| &mut row.cells);
            cells.filter(|cell| cell.content == marker).for_each(|cell| cell.content = Content::Blank);
        }
        let empty = layout.empty.clone();
        Ok(Self { file: file.into(), columns, rows, origin: None, content, empty, style })
    }

    /// The index of the column with this name, however it is capitalised or spaced.
    pub fn column(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| same_name(&column.name, name)))
    }

    /// Like [`Table::column`], for a column that has to be there.
    pub fn need(&self, name: &str) -> Result<usize> {
        self.column(name).ok_or_else(|| {
            let problem = Diagnostic::new(format!("the table has no column `{name}`"))
                .suggest(name, self.columns.iter().map(|column| &column.name));
            self.locate(problem, self.columns.first().map_or(0, |column| column.line))
        })
    }

    pub fn place(&self, line: usize) -> Place {
        self.origin.clone().unwrap_or_else(|| Place::new(self.file.clone(), line))
    }

    /// Ties a problem to a line of the table; 0 is the whole of it.
    pub fn locate(&self, problem: Diagnostic, line: usize) -> Diagnostic {
        match &self.origin {
            Some(command) => in_output(problem, line, command),
            None => problem.at(&self.place(line)),
        }
    }

    /// Whether the format can spell any text exactly. In the others, a cell is lines of plain text.
    pub fn has_strings(&self) -> bool {
        matches!(self.style, Style::Json | Style::Toml)
    }

    /// The edit after which `column` of a row reads as `value`, or why there is none.
    pub fn write(&self, row: &Row, column: &str, value: Written) -> Result<Edit, String> {
        if self.origin.is_some() {
            return Err("it comes from a command".into());
        }
        if self.empty.as_deref() == Some(value.text()) && !value.text().is_empty() {
            return Err(format!("`{}` is how the table spells an empty cell", value.text()));
        }
        let cell = self.column(column).and_then(|column| row.cell(column));
        let (span, text) = match (&self.style, cell) {
            (Style::List, _) => return Err("a plain list is not written back".into()),
            (Style::Delimited(_), None) => return Err(format!("`{}` has no column `{column}`", self.file)),
            (Style::Delimited(dialect), Some(cell)) => {
                let text = Some(value.text()).filter(|text| !text.is_empty()).or(self.empty.as_deref());
                (
                    cell.span.clone(),
                    dialect.spell(text.unwrap_or_default(), &self.content[cell.span.clone()])?,
                )
            }
            (Style::Json, Some(cell)) => (cell.span.clone(), json::spell(value)),
            (Style::Json, None) => json::add(&self.content, row, column, value)?,
            (Style::Toml, Some(cell)) => toml::replace(&self.content, cell, value)?,
            (Style::Toml, None) => toml::add(&self.content, row, column, value)?,
        };
        Ok(Edit { file: self.file.clone(), change: Change::Splice(span, text.into()) })
    }

    /// The cell as it is written.
    pub fn raw(&self, cell: &Cell) -> &str {
        &self.content[cell.span.clone()]
    }
}

/// A value for [`Table::write`].
#[derive(Clone, Copy)]
pub enum Written<'a> {
    Text(&'a str),
    /// Digits, which need no quotes.
    Number(&'a str),
}

impl<'a> Written<'a> {
    fn text(self) -> &'a str {
        let (Self::Text(text) | Self::Number(text)) = self;
        text
    }
}

impl Row {
    pub fn cell(&self, column: usize) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.column == column)
    }

    /// The text in a column, unless the cell is blank or holds several values.
    pub fn text(&self, column: usize) -> Option<&str> {
        if let Content::Text(text) = &self.cell(column)?.content { Some(text) } else { None }
    }

    /// The text in a column that names something.
    pub fn key(&self, column: usize) -> Option<&str> {
        self.text(column).map(str::trim).filter(|key| !key.is_empty())
    }
}

/// `Expected Output`, `expected-output` and `expected_output` are one name.
pub fn same_name(a: &str, b: &str) -> bool {
    let plain = |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}

/// A cell's text, fit for a message.
pub fn shown(cell: &str) -> String {
    text::brief(cell.as_bytes(), 200)
}

fn in_output(mut problem: Diagnostic, line: usize, command: &Place) -> Diagnostic {
    let part = if line > 0 { format!("line {line} of ") } else { String::new() };
    let mut located = Diagnostic::new(format!("in {part}the command's output: {}", problem.message));
    located.help = problem.help.take();
    located.at(command)
}

fn decode(file: &str, bytes: Vec<u8>) -> Result<String> {
    let refuse = |what: &str, line| {
        Diagnostic::new(format!("this table is {what}"))
            .help("save it as UTF-8 text")
            .at(&Place::new(file, line))
    };
    // UTF-16 without a mark can be valid UTF-8.
    if bytes.iter().take(4).any(|byte| *byte == 0) {
        return Err(refuse("UTF-16, or not text", 1));
    }
    String::from_utf8(bytes).map_err(|error| {
        refuse("not UTF-8", text::line_at(error.as_bytes(), error.utf8_error().valid_up_to()))
    })
}

/// What every format's parser starts from.
struct Input<'a> {
    file: &'a str,
    content: &'a str,
    /// The offset after a byte order mark.
    start: usize,
    layout: &'a Layout,
    /// LF, or CR in a file that has no LF.
    line_end: u8,
    line_ends: Vec<usize>,
}

impl<'a> Input<'a> {
    fn new(file: &'a str, content: &'a str, layout: &'a Layout) -> Self {
        let line_end = if content.contains('\n') || !content.contains('\r') { b'\n' } else { b'\r' };
        let line_ends = memchr::memchr_iter(line_end, content.as_bytes()).collect();
        let start = content.len() - content.trim_start_matches('\u{feff}').len();
        Self { file, content, start, layout, line_end, line_ends }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    /// Each line's span, without its end.
    fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = [self.start].into_iter().chain(self.line_ends.iter().map(|end| end + 1));
        let ends = self.line_ends.iter().copied().chain([self.content.len()]);
        starts
            .zip(ends)
            .map(|(start, end)| start..start + self.content[start..end].trim_end_matches('\r').len())
    }

    fn error(&self, message: impl Into<String>, span: Range<usize>) -> Diagnostic {
        let problem = Diagnostic::new(message);
        if self.line_end == b'\n' {
            problem.within(self.file, self.content.as_bytes(), span)
        } else {
            problem.at(&Place::new(self.file, self.line_at(span.start)))
        }
    }

    /// The names of cells that have only a position.
    fn positions(&self) -> &'a [String] {
        let Layout { columns, key_column, .. } = self.layout;
        if columns.is_empty() { std::slice::from_ref(key_column) } else { columns }
    }
}

/// An entry on each line. Its words are its cells, and the last column takes the rest.
fn list(input: &Input) -> Parsed {
    let names = input.positions();
    let row = |span: Range<usize>| {
        let (_, mut rest) = text::entries(&input.content[span.clone()]).next()?;
        let line = input.line_at(span.start);
        let mut cells = Vec::new();
        while !rest.is_empty() {
            let is_last = cells.len() + 1 == names.len();
            let (word, after) =
                rest.split_once(char::is_whitespace).filter(|_| !is_last).unwrap_or((rest, ""));
            let content = Content::Text(word.to_owned());
            cells.push(Cell { column: cells.len(), line, content, span: span.clone(), key_start: None });
            rest = after.trim_start();
        }
        Some(Row { line, cells, start: span.start })
    };
    let columns = names.iter().map(|name| Column { name: name.clone(), line: 0 }).collect();
    (columns, input.lines().filter_map(row).collect(), Style::List)
}
