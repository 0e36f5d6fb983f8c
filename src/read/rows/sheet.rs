//! A table whose columns are matched to a suite's fields, and the way back for bless.

use std::sync::Arc;

use super::{BARE_KEY, Rows, USUAL_NAMES, USUAL_PATH, shown};
use crate::case::{Case, Edit, Slot, Value};
use crate::config::{Compare, FieldSpec, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::read::Context;
use crate::read::stated::{Keys, Target, holds_lines, key_of};
use crate::read::table::{Cell, Column, Content, Table, Written, same_name};

/// Past this many, the header is probably not one.
const MOST_UNKNOWN_COLUMNS: usize = 20;

#[derive(Debug)]
pub struct Sheet {
    pub table: Table,
    /// The columns that name a row's file, and the row itself.
    pub path: Option<usize>,
    pub name: Option<usize>,
    /// The column that holds a program in place.
    pub source: Option<usize>,
    /// For each column.
    uses: Vec<Option<Use>>,
    keys: Keys,
}

#[derive(Debug)]
struct Use {
    spec: FieldSpec,
    engine: Option<Arc<str>>,
    /// A blank cell does not make the case expect something else.
    can_be_blank: bool,
}

/// Everything that a column can be called.
pub fn field_names(suite: &Suite) -> Vec<&str> {
    suite.fields.iter().flat_map(|field| field.key.as_deref().into_iter().chain([&*field.name])).collect()
}

impl Sheet {
    pub fn new(table: Table, rows: &Rows, context: &Context) -> Result<Self, Vec<Diagnostic>> {
        let is_source =
            |column: &Column| find_field(context.suite, &column.name).is_some_and(|it| &*it.name == "source");
        let source = table.columns.iter().position(is_source);
        let choose = |chosen: &Option<String>, usual: &[&str]| match chosen {
            Some(name) if !table.columns.is_empty() => table.need(name).map(Some),
            _ => Ok(usual.iter().find_map(|name| table.column(name))),
        };
        let (mut path, mut name) = (choose(&rows.path, &[USUAL_PATH])?, choose(&rows.name, &USUAL_NAMES)?);
        // A bare key is a path, unless its row has a program already.
        if let Some(key) = table.column(BARE_KEY) {
            *(if source.or(path).is_some() { &mut name } else { &mut path }) = Some(key);
        }
        let (mut uses, mut problems) = (Vec::new(), Vec::new());
        for (index, column) in table.columns.iter().enumerate() {
            let is_among = |names: &[String]| names.iter().any(|name| same_name(name, &column.name));
            let is_key = [path, name].contains(&Some(index)) || is_among(&rows.unique);
            uses.push(match Use::of(&column.name, context) {
                _ if is_among(&rows.ignore) => None,
                // The file that the row names is its source.
                _ if path == Some(index) && source == path => None,
                Ok(found) => Some(found),
                Err(_) if is_key => None,
                Err(problem) => {
                    problems.push(table.locate(problem, column.line));
                    None
                }
            });
            if problems.len() == MOST_UNKNOWN_COLUMNS {
                break;
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self { table, path, name, source, uses, keys: Keys::of(context.suite, |_| true) })
    }

    /// Gives the case the fields of a row, and a place for those that it lacks.
    pub fn fill(self: &Arc<Self>, row: usize, case: &mut Case) -> Result<()> {
        let cells = &self.table.rows[row].cells;
        case.fields.reserve_exact(cells.len());
        for cell in cells {
            let Some(Use { spec, engine, .. }) = &self.uses[cell.column] else { continue };
            let target = Target { spec, engine: engine.clone() };
            let Some(value) = self.value(cell, &target)? else { continue };
            let slot = Arc::new(CellSlot { sheet: self.clone(), row, column: cell.column });
            case.fields.push(target.field(value, self.table.place(cell.line), Some(slot)));
        }
        case.home = Some(Arc::new(RowSlot { sheet: self.clone(), row, other: case.home.take() }));
        Ok(())
    }

    fn value(&self, cell: &Cell, target: &Target) -> Result<Option<Value>> {
        let is_json = target.spec.check.as_ref().is_some_and(|check| matches!(check.compare, Compare::Json));
        Ok(Some(match &cell.content {
            Content::Blank => return Ok(None),
            Content::Text(text) if self.table.has_strings() || text.ends_with('\n') => {
                Value::Text(text.as_str().into())
            }
            Content::Text(text) => target.one_line(text.as_bytes())?,
            _ if is_json => Value::Text(self.table.raw(cell).into()),
            Content::List(items) => Value::List(items.iter().map(|item| item.as_str().into()).collect()),
            Content::Map(entries) => {
                Value::List(entries.iter().map(|(name, value)| format!("{name}={value}").into()).collect())
            }
        }))
    }

    fn write(&self, row: usize, column: &str, field: &str, value: &[u8]) -> Result<Vec<Edit>, String> {
        let text =
            str::from_utf8(value).map_err(|_| "it is not UTF-8; give the field `decode = \"escapes\"`")?;
        let is_status = field == "exit" && text.trim().parse::<u8>().is_ok();
        let value = if is_status { Written::Number(text.trim()) } else { Written::Text(text) };
        Ok(vec![self.table.write(&self.table.rows[row], column, value)?])
    }
}

impl Use {
    /// A column is named like a field in any other file, though in any letter case.
    fn of(column: &str, context: &Context) -> Result<Self> {
        let suite = context.suite;
        let (name, engine) = column.split_at(column.find(['.', '[']).unwrap_or(column.len()));
        let target = match (find_field(suite, column), find_field(suite, name)) {
            (Some(spec), _) => Target { spec, engine: None },
            (None, Some(spec)) => Target::find(context, &[key_of(spec), engine].concat())?,
            (None, None) => return Err(unknown_column(column, suite)),
        };
        let Target { spec, engine } = target;
        engine.as_deref().map_or(Ok(()), |name| context.check_engine(name))?;
        let has_default = suite.defaults.iter().any(|default| default.field == spec.name);
        let is_stream = matches!(&*spec.name, "stdout" | "stderr" | "output");
        let hides_something = engine.is_some() || has_default || suite.compares_engines();
        Ok(Self { spec: spec.clone(), engine, can_be_blank: is_stream && !hides_something && !spec.required })
    }
}

fn unknown_column(column: &str, suite: &Suite) -> Diagnostic {
    let known = field_names(suite).into_iter().chain(USUAL_NAMES).chain([USUAL_PATH]);
    let mut problem = Diagnostic::new(format!("unknown column `{}`", shown(column)))
        .suggest(column, known.filter(|name| !same_name(name, column)));
    problem.help.get_or_insert_with(|| {
        "declare it under the suite's `fields`, or list it under the table's `ignore`".into()
    });
    problem
}

fn find_field<'a>(suite: &'a Suite, column: &str) -> Option<&'a FieldSpec> {
    suite
        .field_for_key(column)
        .or_else(|| suite.field_for_key(field_names(suite).into_iter().find(|name| same_name(name, column))?))
}

#[derive(Debug)]
struct CellSlot {
    sheet: Arc<Sheet>,
    row: usize,
    column: usize,
}

impl Slot for CellSlot {
    fn write(&self, _: &Case, field: &str, _: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let Sheet { table, uses, .. } = &*self.sheet;
        let value = match &uses[self.column] {
            Some(found) if !table.has_strings() => as_cell(found, value)?,
            _ => value,
        };
        self.sheet.write(self.row, &table.columns[self.column].name, field, value)
    }
}

/// The text of a plain cell that reads as `value`.
fn as_cell<'a>(found: &Use, value: &'a [u8]) -> Result<&'a [u8], &'static str> {
    match value {
        [] if !found.can_be_blank => Err("it is empty now, and a blank cell would state nothing"),
        _ if !holds_lines(&found.spec) => Ok(value),
        [] | [b'\n'] | [.., b'\n', b'\n'] => Ok(value),
        [lines @ .., b'\n'] => Ok(lines),
        _ => Err("it lacks a final newline; give the field `decode = \"escapes\"`"),
    }
}

/// The home of a row's case.
#[derive(Debug)]
struct RowSlot {
    sheet: Arc<Sheet>,
    row: usize,
    /// The home that the case had, which keeps the fields that the table has no column for.
    other: Option<Arc<dyn Slot>>,
}

impl Slot for RowSlot {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let (sheet, row) = (&self.sheet, self.row);
        let is_it = |found: &Option<Use>| {
            found.as_ref().is_some_and(|it| *it.spec.name == *field && it.engine.is_none())
        };
        match (sheet.uses.iter().position(is_it), &self.other) {
            (Some(column), _) => {
                CellSlot { sheet: sheet.clone(), row, column }.write(case, field, content, value)
            }
            (None, Some(other)) => other.write(case, field, content, value),
            (None, None) => {
                let key = sheet.keys.get(field).unwrap_or(field);
                if sheet.table.column(key).is_some() {
                    return Err(format!("the column `{key}` is not read as `{field}`"));
                }
                sheet.write(row, key, field, value)
            }
        }
    }
}
