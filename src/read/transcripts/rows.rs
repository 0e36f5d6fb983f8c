//! Sessions as a table: each row is something to enter, and a kind of check with its text.

use std::sync::Arc;

use bstr::ByteSlice;

use super::dialogue::Builder;
use super::kind::Kind;
use crate::case::{Case, Edit, Slot};
use crate::config::Node;
use crate::config::shape::{Key, Shape, either, key, map, table, texts};
use crate::diagnostic::{Diagnostic, Result};
use crate::read::table::{Content, Format, Row, Source, Table, Written, same_name, shown};
use crate::read::{Context, Found, lines};

const COLUMNS: [&str; 4] = ["scenario", "source", "kind", "text"];

#[derive(Debug)]
pub struct Rows {
    source: Source,
    /// What the table calls each of [`COLUMNS`].
    columns: [String; 4],
    /// The table's other columns.
    ignore: Vec<String>,
    kinds: Vec<(String, Vec<Kind>)>,
    /// How a row's source is entered.
    entry: Kind,
}

pub fn keys() -> [Key; 4] {
    let mut source = Source::keys();
    source.push(key("ignore", texts(), "Columns to pass over."));
    let source = either([texts(), table(source)]);
    let columns = table([
        key("scenario", Shape::Text, "The column that names a row's session; without it, a table is one."),
        key("source", Shape::Text, "The column that holds what to enter."),
        key("kind", Shape::Text, "The column that holds the kind of check; a blank cell is exact output."),
        key("text", Shape::Text, "The column that holds the check's text."),
    ]);
    [
        key("table", source, "Tables of steps, in place of `files`."),
        key("columns", columns, "What the table calls its columns."),
        key("kinds", map(texts()), "For each word in the `kind` column, the kinds that it stands for."),
        key("paste", Shape::Flag, "A row's source is pasted, not typed."),
    ]
}

impl Rows {
    pub fn load(node: Node) -> Option<Self> {
        let named = |column: &'static str| {
            node.get("columns").and_then(|names| names.text_of(column)).unwrap_or(column)
        };
        Some(Self {
            source: Source::load(node.get("table")?, named("scenario"), Format::JsonLines)?,
            columns: COLUMNS.map(|column| named(column).to_owned()),
            ignore: node.get("table")?.texts_of("ignore"),
            kinds: super::own_kinds(node, "kinds"),
            entry: if node.is_set("paste") { Kind::Paste } else { Kind::Type },
        })
    }

    pub fn read(&self, context: &Context, found: &mut Found) {
        match self.source.read(context, &self.columns.each_ref().map(String::as_str)) {
            Err(problems) => found.problems.extend(problems),
            Ok(tables) => {
                for table in tables {
                    match self.cases(context, &Arc::new(table)) {
                        Ok(cases) => found.cases.extend(cases),
                        Err(problem) => found.problems.push(problem),
                    }
                }
            }
        }
    }

    /// A session goes on until a row names another.
    fn cases(&self, context: &Context, table: &Arc<Table>) -> Result<Vec<Case>> {
        if table.rows.is_empty() {
            return Err(table.locate(Diagnostic::new("this table has no steps"), 0));
        }
        let is_known =
            |name: &str| self.columns.iter().chain(&self.ignore).any(|known| same_name(known, name));
        if let Some(column) = table.columns.iter().find(|column| !is_known(&column.name)) {
            let problem = Diagnostic::new(format!("unknown column `{}`", shown(&column.name)))
                .suggest(&column.name, &self.columns)
                .more_help("name it under `transcripts.columns`, or list it under the table's `ignore`");
            return Err(table.locate(problem, column.line));
        }
        let scenario = table.column(&self.columns[0]);
        let mut sessions: Vec<(Option<&str>, Vec<usize>)> = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            let name = scenario.and_then(|column| row.key(column));
            match sessions.last_mut() {
                Some((open, rows)) if name.is_none() || name == *open => rows.push(index),
                _ => sessions.push((name, vec![index])),
            }
        }
        let case = |(name, rows): (Option<&str>, Vec<usize>)| {
            let (file, first) = (context.name(&table.file), table.rows[rows[0]].line);
            let case = match name {
                Some(name) => Case::new(format!("{file}#{name}"), table.place(first)),
                None => Case::new(file, table.place(0)),
            };
            self.session(context, table, case, &rows)
        };
        sessions.into_iter().map(case).collect()
    }

    fn session(&self, context: &Context, table: &Arc<Table>, case: Case, rows: &[usize]) -> Result<Case> {
        let mut builder = Builder::new(context, case);
        // For each step, the rows that state its exact output.
        let mut exact_rows: Vec<Vec<usize>> = Vec::new();
        for &index in rows {
            let (row, place) = (&table.rows[index], table.place(table.rows[index].line));
            let [source, kind, text] = self.cells(table, row)?;
            let kinds =
                self.kinds_of(context, kind.trim()).map_err(|problem| table.locate(problem, row.line))?;
            if !source.is_empty() {
                builder.add(std::slice::from_ref(&self.entry), source.as_bytes(), &place)?;
            }
            // A blank cell is no output at all, not one empty line.
            if kinds != [Kind::Text] || !text.is_empty() {
                builder.add(&kinds, text.as_bytes(), &place)?;
            }
            exact_rows.resize(builder.step() + 1, Vec::new());
            if kinds == [Kind::Text] {
                exact_rows[builder.step()].push(index);
            }
        }
        builder.finish(|step| match exact_rows.get(step)?[..] {
            [row] => Some(Arc::new(TextCell { table: table.clone(), row, column: self.columns[3].clone() })),
            _ => None,
        })
    }

    /// The row's source, kind and text. Only the source's column has to be there.
    fn cells<'t>(&self, table: &Table, row: &'t Row) -> Result<[&'t str; 3]> {
        let [_, source, kind, text] = &self.columns;
        let cell =
            |column: Option<usize>| match column.and_then(|column| row.cell(column)).map(|it| &it.content) {
                None | Some(Content::Blank) => Ok(""),
                Some(Content::Text(text)) => Ok(text.as_str()),
                Some(_) => {
                    Err(table
                        .locate(Diagnostic::new("a step's cells hold text, not lists or maps"), row.line))
                }
            };
        Ok([cell(Some(table.need(source)?))?, cell(table.column(kind))?, cell(table.column(text))?])
    }

    fn kinds_of<'a>(&'a self, context: &Context<'a>, word: &str) -> Result<Vec<Kind>> {
        match self.kinds.iter().find(|(own, _)| same_name(own, word)) {
            Some((_, kinds)) => Ok(kinds.clone()),
            None if word.is_empty() => Ok(vec![Kind::Text]),
            None => Ok(vec![Kind::find(context, word, self.kinds.iter().map(|(own, _)| own.as_str()))?]),
        }
    }
}

#[derive(Debug)]
struct TextCell {
    table: Arc<Table>,
    row: usize,
    column: String,
}

impl Slot for TextCell {
    fn write(&self, _: &Case, _: &str, _: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        lines::check_unix(value)?;
        let text = value.strip_suffix(b"\n").unwrap_or(value).to_str().map_err(|_| "it is not UTF-8")?;
        if text.is_empty() && !value.is_empty() {
            return Err("a blank cell stands for no output, not for an empty line".into());
        }
        Ok(vec![self.table.write(&self.table.rows[self.row], &self.column, Written::Text(text))?])
    }
}
