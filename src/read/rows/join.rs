//! `join`: each row adds fields to the cases whose path gives its key.

use std::sync::Arc;

use foldhash::HashMap;

use super::sheet::Sheet;
use super::{Rows, USUAL_PATH, listed_twice, needed, shared_keys, shown, unlisted};
use crate::case::Case;
use crate::config::shape::{Key, Shape, either, key, list, table};
use crate::config::{Node, Template};
use crate::diagnostic::{Diagnostic, Result};
use crate::paths;
use crate::read::{Context, Found, Reader};

const KEY_PARTS: [&str; 5] = ["path", "dir", "name", "stem", "case"];
/// A suggestion costs a pass over all cases.
const MOST_SUGGESTIONS: usize = 10;

#[derive(Debug)]
struct Joins(Vec<Join>);

#[derive(Debug)]
struct Join {
    rows: Rows,
    /// `None` is the case's path.
    key: Option<Template>,
    complete: bool,
}

struct Entry<'a> {
    sheet: &'a Arc<Sheet>,
    row: usize,
    is_used: bool,
}

pub fn keys() -> Vec<Key> {
    let mut keys = shared_keys();
    keys.extend([
        key("key", Shape::Text, "What the `path` column says of a case, such as `{stem}`; default `{path}`."),
        key("complete", Shape::Flag, "Every case has to have a row."),
    ]);
    let one = either([Shape::Text, table(keys)]);
    vec![key("join", either([one.clone(), list(one)]), "Tables whose rows add fields to the cases.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let join = |node: Node| {
        let key = node.get("key").and_then(key_template);
        Some(Join { rows: Rows::load(node)?, key, complete: node.is_set("complete") })
    };
    Some(Box::new(Joins(suite.get("join")?.items().filter_map(join).collect())))
}

fn key_template(node: Node) -> Option<Template> {
    let template = node.accept(Template::parse(node.text()?))?;
    if let Some(name) = template.names().find(|name| !KEY_PARTS.contains(name)) {
        node.report(Diagnostic::new(format!("a key cannot use `{{{name}}}`")).suggest(name, KEY_PARTS));
    }
    Some(template)
}

impl Reader for Joins {
    fn read(&self, context: &Context, found: &mut Found) {
        self.0.iter().for_each(|join| join.read(context, found));
    }

    fn finds_cases(&self) -> bool {
        false
    }
}

impl Join {
    fn read(&self, context: &Context, found: &mut Found) {
        // A case that could not be read would make its row look stale.
        let has_all_cases = context.only.is_none() && found.problems.is_empty();
        let Some(sheets) = self.rows.read(context, found) else { return };
        let mut entries = self.index(&sheets, &mut found.problems);
        for case in &mut found.cases {
            let key = self.key_of(case);
            match entries.get_mut(&key) {
                Some(entry) => {
                    entry.is_used = true;
                    let problem = entry.sheet.fill(entry.row, case).err();
                    found
                        .problems
                        .extend(problem.map(|problem| entry.sheet.table.locate(problem, entry.line())));
                }
                None if self.complete => found.problems.push(unlisted(&key, &sheets).at(&case.place)),
                None => {}
            }
        }
        if has_all_cases {
            entries.retain(|key, entry| !entry.is_used && !self.is_ignored(context, key));
            self.report_stale(entries, found);
        }
    }

    fn index<'a>(
        &self,
        sheets: &'a [Arc<Sheet>],
        problems: &mut Vec<Diagnostic>,
    ) -> HashMap<String, Entry<'a>> {
        let mut entries = HashMap::default();
        for sheet in sheets.iter().filter(|sheet| !sheet.table.rows.is_empty()) {
            let table = &sheet.table;
            let column = sheet.path.or(sheet.name).map_or_else(|| table.need(USUAL_PATH), Ok);
            let Ok(column) = column.map_err(|problem| problems.push(problem)) else { continue };
            for (index, row) in table.rows.iter().enumerate() {
                let added = needed(table, row, column).and_then(|written| {
                    let entry = Entry { sheet, row: index, is_used: false };
                    let first = entries.insert(self.key_in_row(written)?, entry);
                    first.map_or(Ok(()), |first| Err(listed_twice(written, &first.sheet.table, first.line())))
                });
                problems.extend(added.err().map(|problem| table.locate(problem, row.line)));
            }
        }
        entries
    }

    fn key_in_row(&self, written: &str) -> Result<String> {
        if self.key.is_some() { Ok(written.replace('\\', "/")) } else { self.rows.path_of(written) }
    }

    fn key_of(&self, case: &Case) -> String {
        let Some(template) = &self.key else { return case.place.file.to_string() };
        let path = paths::below(&case.place.file, &self.rows.dir).unwrap_or(&case.place.file);
        let key = template.fill(|part| match part {
            "path" => path,
            "dir" => paths::parent(path),
            "name" => paths::name(path),
            "stem" => case.stem(),
            _ => &case.name,
        });
        // `{dir}/{stem}` has no directory at the top.
        if template.names().next() == Some("dir") { key.trim_start_matches('/').to_owned() } else { key }
    }

    fn is_ignored(&self, context: &Context, key: &str) -> bool {
        self.key.is_none() && context.ignores(key) && context.root().join(key).exists()
    }

    fn report_stale(&self, entries: HashMap<String, Entry>, found: &mut Found) {
        let mut stale: Vec<(String, Entry)> = entries.into_iter().collect();
        stale.sort_by_key(|(_, entry)| (&entry.sheet.table.file, entry.row));
        for (index, (key, entry)) in stale.into_iter().enumerate() {
            let mut problem = Diagnostic::new(format!("`{}` names no case", shown(&key)));
            if index < MOST_SUGGESTIONS {
                let known: Vec<String> = found.cases.iter().map(|case| self.key_of(case)).collect();
                let ending = format!("/{key}");
                problem = match known.iter().find_map(|known| known.strip_suffix(&ending)) {
                    Some(dir) => {
                        problem.help(format!("if the paths start in `{dir}`, set the table's `dir`"))
                    }
                    None => problem.suggest(&key, known),
                };
            }
            found.problems.push(entry.sheet.table.locate(problem, entry.line()));
        }
    }
}

impl Entry<'_> {
    fn line(&self) -> usize {
        self.sheet.table.rows[self.row].line
    }
}
