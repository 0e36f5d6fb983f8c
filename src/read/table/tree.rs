//! From a JSON or TOML document to rows.

use std::ops::Range;

use foldhash::HashMap;

use super::{Cell, Column, Content, Input, Parsed, Row, Style};
use crate::diagnostic::{Diagnostic, Place, Result};

pub struct Tree {
    pub span: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Null,
    Scalar(String),
    Array(Vec<Tree>),
    Object(Vec<Member>),
}

pub struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub value: Tree,
}

impl Tree {
    fn is_array_of_objects(&self) -> bool {
        let is_object = |item: &Tree| matches!(item.kind, Kind::Object(_));
        matches!(&self.kind, Kind::Array(items) if items.first().is_some_and(is_object))
    }

    /// What is nested any deeper stays as it is written.
    fn into_content(self, input: &Input) -> Content {
        let text = |tree: Tree| match tree.kind {
            Kind::Scalar(text) => text,
            _ => input.content[tree.span].to_owned(),
        };
        match self.kind {
            Kind::Null => Content::Blank,
            Kind::Scalar(text) => Content::Text(text),
            Kind::Array(items) => Content::List(items.into_iter().map(text).collect()),
            Kind::Object(members) => {
                Content::Map(members.into_iter().map(|member| (member.key, text(member.value))).collect())
            }
        }
    }
}

/// The rows of a whole document: the items of an array, or the entries of a map.
pub fn rows(input: &Input, top: Tree, style: Style) -> Result<Parsed> {
    let mut builder = Builder::new(input);
    let holder = descend(input, top)?;
    match holder.kind {
        Kind::Array(items) => items.into_iter().try_for_each(|item| builder.item(item))?,
        Kind::Object(members) => members.into_iter().try_for_each(|member| builder.entry(member))?,
        _ => return Err(input.error("expected an array or a map of rows", holder.span)),
    }
    Ok(builder.finish(style))
}

/// Follows `rows`, or else unwraps a document that is nothing but one array of rows.
fn descend(input: &Input, mut tree: Tree) -> Result<Tree> {
    let Some(path) = &input.layout.rows else {
        let Kind::Object(members) = &mut tree.kind else { return Ok(tree) };
        return match members.iter().find(|member| member.value.is_array_of_objects()) {
            None => Ok(tree),
            Some(_) if members.len() == 1 => Ok(members.remove(0).value),
            Some(Member { key, key_span, .. }) => Err(input
                .error(format!("`{key}` holds rows, and is not alone in the document"), key_span.clone())
                .help(format!("set `rows = \"{key}\"` to read just those"))),
        };
    };
    for key in path.split('.') {
        let mut members = if let Kind::Object(members) = tree.kind { members } else { Vec::new() };
        let index = members.iter().position(|member| member.key == key).ok_or_else(|| {
            Diagnostic::new(format!("there is no `{key}` to hold the rows"))
                .suggest(key, members.iter().map(|member| &member.key))
                .at(&Place::new(input.file, input.line_at(tree.span.start)))
        })?;
        if let Some(twin) = members[index + 1..].iter().find(|member| member.key == key) {
            return Err(input.error(format!("`{key}` is stated twice"), twin.key_span.clone()));
        }
        tree = members.swap_remove(index).value;
    }
    Ok(tree)
}

pub struct Builder<'a> {
    input: &'a Input<'a>,
    columns: Vec<Column>,
    /// Each column's index, and the last row that had it.
    index: HashMap<String, (usize, usize)>,
    rows: Vec<Row>,
    cells: Vec<Cell>,
}

impl<'a> Builder<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self { input, columns: Vec::new(), index: HashMap::default(), rows: Vec::new(), cells: Vec::new() }
    }

    pub fn finish(self, style: Style) -> Parsed {
        (self.columns, self.rows, style)
    }

    /// A row that is an item of an array.
    pub fn item(&mut self, tree: Tree) -> Result<()> {
        let start = tree.span.start;
        match tree.kind {
            Kind::Object(members) => self.by_name(members)?,
            Kind::Array(items) => self.by_position(items)?,
            Kind::Scalar(_) => self.by_position(vec![tree])?,
            Kind::Null => return Err(self.input.error("expected a row, found null", tree.span)),
        }
        self.end_row(start, start);
        Ok(())
    }

    /// A row whose first cell is its key in a map.
    fn entry(&mut self, Member { key, key_span, value }: Member) -> Result<()> {
        let (key_start, start) = (key_span.start, value.span.start);
        let key = Tree { span: key_span, kind: Kind::Scalar(key) };
        if let Kind::Object(members) = value.kind {
            self.by_position(vec![key])?;
            self.by_name(members)?;
        } else {
            self.by_position(vec![key, value])?;
        }
        self.end_row(key_start, start);
        Ok(())
    }

    fn end_row(&mut self, shown_at: usize, start: usize) {
        let cells = self.cells.drain(..).collect();
        self.rows.push(Row { line: self.input.line_at(shown_at), cells, start });
    }

    fn by_name(&mut self, members: Vec<Member>) -> Result<()> {
        members
            .into_iter()
            .try_for_each(|member| self.cell(&member.key, Some(member.key_span.start), member.value))
    }

    fn by_position(&mut self, items: Vec<Tree>) -> Result<()> {
        for (position, item) in items.into_iter().enumerate() {
            let name = self.input.positions().get(position).ok_or_else(|| {
                let problem = self.input.error("this value has no column", item.span.clone());
                problem.help("name the `columns`, or set `rows` to the key that holds the rows")
            })?;
            self.cell(name, None, item)?;
        }
        Ok(())
    }

    fn cell(&mut self, name: &str, key_start: Option<usize>, value: Tree) -> Result<()> {
        let (row, span) = (self.rows.len(), value.span.clone());
        let line = self.input.line_at(key_start.unwrap_or(span.start));
        let column = match self.index.get_mut(name) {
            Some((_, last)) if *last == row => {
                return Err(self.input.error(format!("`{name}` is stated twice in this row"), span));
            }
            Some((column, last)) => {
                *last = row;
                *column
            }
            None => {
                self.index.insert(name.to_owned(), (self.columns.len(), row));
                self.columns.push(Column { name: name.to_owned(), line });
                self.columns.len() - 1
            }
        };
        self.cells.push(Cell { column, line, content: value.into_content(self.input), span, key_start });
        Ok(())
    }
}

/// Where a row between braces takes one more member, and the comma and spaces that go before it.
pub fn after_last_member(content: &str, last: Option<&Cell>) -> Result<(Range<usize>, String), String> {
    let (cell, key_start) = last.and_then(|cell| Some((cell, cell.key_start?))).ok_or(NO_KEYS)?;
    let before = &content[..key_start];
    let mut space = &before[before.trim_end().len()..];
    if space.is_empty() && content[..cell.span.start].ends_with(' ') {
        space = " ";
    }
    Ok((cell.span.end..cell.span.end, format!(",{space}")))
}

pub const NO_KEYS: &str = "its row has no keys to add one to; write the first by hand";
