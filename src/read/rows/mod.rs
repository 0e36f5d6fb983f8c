//! `table` and `join`: rows as cases, or as more fields for another reader's cases.

pub mod cases;
pub mod join;
mod sheet;

use std::sync::Arc;

use foldhash::HashMap;

use super::table::{Format, Row, Source, Table, shown};
use super::{Context, Found};
use crate::config::Node;
use crate::config::shape::{Key, Shape, key, texts};
use crate::diagnostic::{Diagnostic, Result};
use crate::{paths, text};
use sheet::Sheet;

/// The columns that name a row unless the config picks others.
const USUAL_PATH: &str = "path";
const USUAL_NAMES: [&str; 2] = ["id", "name"];
/// The column of a map's keys or a list's entries, unless the config names one.
const BARE_KEY: &str = "(key)";

/// What `table` and `join` have in common.
#[derive(Debug)]
struct Rows {
    source: Source,
    path: Option<String>,
    name: Option<String>,
    dir: String,
    ignore: Vec<String>,
    unique: Vec<String>,
    count: Option<usize>,
}

fn shared_keys() -> Vec<Key> {
    let mut keys = Source::keys();
    keys.extend([
        key("path", Shape::Text, "The column that names each row's file; default `path`."),
        key("dir", Shape::Text, "The directory that those names start from; default the root."),
        key("ignore", texts(), "Columns to pass over."),
        key("unique", texts(), "Columns in which every row has a value of its own."),
        key("count", Shape::Number, "How many rows there have to be."),
    ]);
    keys
}

impl Rows {
    fn load(node: Node) -> Option<Self> {
        let (path, name) = (node.text_of("path"), node.text_of("name"));
        Some(Self {
            source: Source::load(node, name.or(path).unwrap_or(BARE_KEY), Format::JsonLines)?,
            path: path.map(str::to_owned),
            name: name.map(str::to_owned),
            dir: paths::join("", node.text_of("dir").unwrap_or(".")),
            ignore: node.texts_of("ignore"),
            unique: node.texts_of("unique"),
            count: node.get("count").and_then(Node::count),
        })
    }

    /// `None` if a table is so broken that its rows would only add noise.
    fn read(&self, context: &Context, found: &mut Found) -> Option<Vec<Arc<Sheet>>> {
        let mut known = sheet::field_names(context.suite);
        known.extend(self.path.iter().chain(&self.name).chain(&self.ignore).map(String::as_str));
        known.extend(USUAL_NAMES.into_iter().chain([USUAL_PATH]));
        let sheets = self.source.read(context, &known).and_then(|tables| {
            tables.into_iter().map(|table| Sheet::new(table, self, context).map(Arc::new)).collect()
        });
        let sheets: Vec<_> = sheets.map_err(|problems| found.problems.extend(problems)).ok()?;
        let rows: usize = sheets.iter().map(|sheet| sheet.table.rows.len()).sum();
        if let Some(count) = self.count.filter(|count| *count != rows) {
            let message = format!("the table has {}, and `count` says {count}", text::count(rows, "row"));
            found.problems.push(Diagnostic::new(message).at(&self.source.place));
        }
        self.unique.iter().for_each(|column| self.check_unique(&sheets, column, &mut found.problems));
        Some(sheets)
    }

    fn check_unique(&self, sheets: &[Arc<Sheet>], name: &str, problems: &mut Vec<Diagnostic>) {
        let mut seen: HashMap<String, (&Table, usize)> = HashMap::default();
        for sheet in sheets {
            let table = &sheet.table;
            let Ok(column) = table.need(name).map_err(|problem| problems.push(problem)) else { continue };
            for row in &table.rows {
                let added = needed(table, row, column).and_then(|written| {
                    // One path has many spellings.
                    let key =
                        if sheet.path == Some(column) { self.path_of(written)? } else { written.into() };
                    let first = seen.insert(key, (table, row.line));
                    first.map_or(Ok(()), |(first, line)| Err(listed_twice(written, first, line)))
                });
                problems.extend(added.err().map(|problem| table.locate(problem, row.line)));
            }
        }
    }

    /// The path from the root that a cell names.
    fn path_of(&self, written: &str) -> Result<String> {
        let path = paths::join(&self.dir, &written.replace('\\', "/"));
        let has_drive = written.get(1..3).is_some_and(|rest| rest == ":\\" || rest == ":/");
        if has_drive || path.starts_with('/') || paths::below(&path, &self.dir).is_none_or(str::is_empty) {
            let top = if self.dir.is_empty() { "the root".into() } else { format!("`{}`", self.dir) };
            return Err(Diagnostic::new(format!("`{}` is not a path within {top}", shown(written))));
        }
        Ok(path)
    }
}

/// The text in a column that every row has to fill.
fn needed<'a>(table: &Table, row: &'a Row, column: usize) -> Result<&'a str> {
    row.key(column)
        .ok_or_else(|| Diagnostic::new(format!("this row has no `{}`", table.columns[column].name)))
}

fn listed_twice(what: &str, first: &Table, line: usize) -> Diagnostic {
    Diagnostic::new(format!("`{}` is listed twice", shown(what)))
        .help(format!("the first is at {}:{line}", first.file))
}

fn unlisted(what: &str, sheets: &[Arc<Sheet>]) -> Diagnostic {
    let table = if let [only] = sheets { format!("`{}`", only.table.file) } else { "the tables".into() };
    Diagnostic::new(format!("`{}` has no row in {table}", shown(what)))
        .help("add one, or list the file under the suite's `ignore`")
}
