//! `table`: each row is a case.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::sheet::Sheet;
use super::{Rows, listed_twice, needed, shared_keys, shown};
use crate::case::{Case, Field, Value};
use crate::config::shape::{Key, Shape, either, key, table, texts};
use crate::config::{Globs, Node};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::paths;
use crate::read::table::Table;
use crate::read::{Context, Found, Reader};

#[derive(Debug)]
struct Cases {
    rows: Rows,
    covers: Option<Globs>,
}

pub fn keys() -> Vec<Key> {
    let mut keys = shared_keys();
    keys.extend([
        key("name", Shape::Text, "The column that names each case; default `id`, else `name`."),
        key("covers", texts(), "Globs of the files that the rows have to name: all of them, and no others."),
    ]);
    let help = "A table, in files or printed by a command, whose rows are each a case.";
    vec![key("table", either([texts(), table(keys)]), help)]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let node = suite.get("table")?;
    Some(Box::new(Cases { rows: Rows::load(node)?, covers: node.get("covers").map(Globs::load) }))
}

impl Reader for Cases {
    fn read(&self, context: &Context, found: &mut Found) {
        let Some(sheets) = self.rows.read(context, found) else { return };
        let mut seen: HashMap<Arc<str>, (&Table, usize)> = HashMap::default();
        for sheet in &sheets {
            let table = &sheet.table;
            for (index, row) in table.rows.iter().enumerate() {
                let case = self.case(context, sheet, index).and_then(|case| {
                    let first = seen.insert(case.name.clone(), (table, row.line));
                    first.map(|(first, line)| listed_twice(&case.name, first, line)).map_or(Ok(case), Err)
                });
                match case {
                    Ok(case) if sheet.path.is_some() && context.ignores(&case.place.file) => {}
                    Ok(case) => found.cases.push(case),
                    Err(problem) => found.problems.push(table.locate(problem, row.line)),
                }
            }
        }
        if let Some(covers) = &self.covers {
            self.find_orphans(context, covers, &sheets, found);
        }
    }
}

impl Cases {
    fn case(&self, context: &Context, sheet: &Arc<Sheet>, index: usize) -> Result<Case> {
        let (table, row) = (&sheet.table, &sheet.table.rows[index]);
        let name = sheet.name.map(|column| needed(table, row, column)).transpose()?;
        let has_source = || sheet.source.and_then(|column| row.text(column)).is_some();
        let path = match sheet.path {
            Some(column) if row.key(column).is_some() || !has_source() => Some(needed(table, row, column)?),
            _ => None,
        };
        let mut case = match path {
            Some(path) => self.file_case(context, table, path)?,
            None => Case::new(context.name(&table.file), table.place(row.line)),
        };
        match name {
            Some(name) => case.name = format!("{}#{name}", case.name).into(),
            None if path.is_none() => case.name = format!("{}#{}", case.name, index + 1).into(),
            None => {}
        }
        sheet.fill(index, &mut case)?;
        Ok(case)
    }

    /// The case for the file or directory that a row names.
    fn file_case(&self, context: &Context, table: &Table, written: &str) -> Result<Case> {
        let path: Arc<str> = self.rows.path_of(written)?.into();
        let metadata = context.root().join(&*path).metadata().map_err(|error| {
            if error.kind() != std::io::ErrorKind::NotFound {
                return Diagnostic::io("read", shown(&path), &error);
            }
            let (mut problem, beside) =
                (Diagnostic::new(format!("`{}` does not exist", shown(&path))), paths::parent(&table.file));
            if context.root().join(beside).join(written).exists() {
                problem = problem.help(format!("if paths start beside the table, set `dir = \"{beside}\"`"));
            }
            problem
        })?;
        if self.covers.as_ref().is_some_and(|covers| !covers.matches(&path)) {
            return Err(Diagnostic::new(format!("`{path}` is not among the files that the table `covers`")));
        }
        let mut case =
            Case { is_dir: metadata.is_dir(), ..Case::new(context.name(&path), Place::file(path)) };
        if !case.is_dir {
            case.fields.push(Field::new("source", Value::File, case.place.clone()));
        }
        Ok(case)
    }

    fn find_orphans(&self, context: &Context, covers: &Globs, sheets: &[Arc<Sheet>], found: &mut Found) {
        let mut listed: HashSet<String> = HashSet::default();
        for sheet in sheets {
            let written = sheet.table.rows.iter().filter_map(|row| row.key(sheet.path?));
            listed.extend(written.filter_map(|path| self.rows.path_of(path).ok()));
            listed.insert(sheet.table.file.to_string());
        }
        for file in context.files(covers, found).into_iter().filter(|file| !listed.contains(&**file)) {
            found.problems.push(super::unlisted(&file, sheets).at(&Place::file(file)));
        }
    }
}
