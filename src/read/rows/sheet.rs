//! A table whose columns are matched to a suite's fields, and the way back for bless.

use std::sync::Arc;

use super::{BARE_KEY, Rows, USUAL_NAMES, USUAL_PATH, shown};
use crate::case::{Case, Edit, Field, Slot, Value};
use crate::config::{Compare, FieldSpec, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::read::Context;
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
    /// The fields that have a `key`, for columns that bless adds.
    keys: Vec<(Arc<str>, String)>,
}

#[derive(Debug)]
struct Use {
    field: Arc<str>,
    engine: Option<Arc<str>>,
    /// An array or an object stands for its own text.
    is_json: bool,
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
        let keys =
            context.suite.fields.iter().filter_map(|field| Some((field.name.clone(), field.key.clone()?)));
        Ok(Self { table, path, name, source, uses, keys: keys.collect() })
    }

    /// Gives the case the fields of a row, and a place for those that it lacks.
    pub fn fill(self: &Arc<Self>, row: usize, case: &mut Case) {
        let cells = &self.table.rows[row].cells;
        case.fields.reserve_exact(cells.len());
        for cell in cells {
            let Some(found) = &self.uses[cell.column] else { continue };
            let Some(value) = self.value(cell, found) else { continue };
            case.fields.push(Field {
                engine: found.engine.clone(),
                slot: Some(Arc::new(CellSlot { sheet: self.clone(), row, column: cell.column })),
                ..Field::new(found.field.clone(), value, self.table.place(cell.line))
            });
        }
        case.home = Some(Arc::new(RowSlot { sheet: self.clone(), row, other: case.home.take() }));
    }

    fn value(&self, cell: &Cell, found: &Use) -> Option<Value> {
        Some(match &cell.content {
            Content::Blank => return None,
            Content::Text(text) => Value::Text(text.as_str().into()),
            _ if found.is_json => Value::Text(self.table.raw(cell).into()),
            Content::List(items) => Value::List(items.iter().map(|item| item.as_str().into()).collect()),
            Content::Map(entries) => {
                Value::List(entries.iter().map(|(name, value)| format!("{name}={value}").into()).collect())
            }
        })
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
    /// A column is a field's key or name, or that after `ENGINE.`.
    fn of(column: &str, context: &Context) -> Result<Self> {
        let suite = context.suite;
        if let Some(spec) = find_field(suite, column) {
            return Ok(Self::new(spec, None, suite));
        }
        let mut parts = column.match_indices('.').map(|(at, _)| (&column[..at], &column[at + 1..]));
        let Some((engine, spec)) = parts.find_map(|(engine, name)| Some((engine, find_field(suite, name)?)))
        else {
            let mut problem = Diagnostic::new(format!("unknown column `{}`", shown(column)))
                .suggest(column, field_names(suite).into_iter().chain(USUAL_NAMES).chain([USUAL_PATH]));
            problem.help.get_or_insert_with(|| {
                "declare it under the suite's `fields`, or list it under the table's `ignore`".into()
            });
            return Err(problem);
        };
        let known = context.engine_names().find(|known| same_name(known, engine));
        Ok(Self::new(spec, Some(known.ok_or_else(|| context.unknown_engine(engine))?.into()), suite))
    }

    fn new(spec: &FieldSpec, engine: Option<Arc<str>>, suite: &Suite) -> Self {
        let has_default = suite.defaults.iter().any(|default| default.field == spec.name);
        let is_stream = matches!(&*spec.name, "stdout" | "stderr" | "output");
        Self {
            field: spec.name.clone(),
            is_json: spec.check.as_ref().is_some_and(|check| matches!(check.compare, Compare::Json)),
            can_be_blank: is_stream
                && engine.is_none()
                && !(has_default || spec.required || suite.compares_engines()),
            engine,
        }
    }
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
        let can_be_blank = uses[self.column].as_ref().is_some_and(|found| found.can_be_blank);
        if value.is_empty() && table.blanks_empty_text() && !can_be_blank {
            return Err("it is empty now, and a blank cell would state nothing".into());
        }
        self.sheet.write(self.row, &table.columns[self.column].name, field, value)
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
        let is_it =
            |found: &Option<Use>| found.as_ref().is_some_and(|it| *it.field == *field && it.engine.is_none());
        match (sheet.uses.iter().position(is_it), &self.other) {
            (Some(column), _) => {
                CellSlot { sheet: sheet.clone(), row, column }.write(case, field, content, value)
            }
            (None, Some(other)) => other.write(case, field, content, value),
            (None, None) => {
                let key = sheet.keys.iter().find(|(name, _)| **name == *field).map_or(field, |(_, key)| key);
                if sheet.table.column(key).is_some() {
                    return Err(format!("the column `{key}` is not read as `{field}`"));
                }
                sheet.write(row, key, field, value)
            }
        }
    }
}
