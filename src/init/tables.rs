//! Tables whose rows name programs, or hold them.

use super::tree::{self, Tree};
use super::{Engine, Suite, role, set, string};
use crate::config::field;
use crate::read::table::{Layout, Table, same_name};
use crate::{paths, text};

const EXTENSIONS: [&str; 5] = ["tsv", "csv", "json", "jsonl", "ndjson"];
const LARGEST: u64 = 16 << 20;
/// Where a JSON document with more than rows may keep them.
const HOLDERS: [Option<&str>; 4] = [None, Some("tests"), Some("cases"), Some("examples")];
/// Stands for the keys of a map, which the reader takes for paths or names by itself.
const MAP_KEY: &str = "(key)";
/// How many columns, and how many of their cells, are looked at.
const MOST_COLUMNS: usize = 40;
const SAMPLE: usize = 50;
const EMPTY: &str = "-";
const PROGRAM_COLUMNS: [&str; 7] = ["source", "program", "code", "script", "expression", "expr", "input"];
const MESSAGE_COLUMNS: [&str; 3] = ["diagnostic", "message", "error"];
const NAME_COLUMNS: [&str; 2] = ["id", "name"];
const REJECTIONS: [&str; 5] = ["reject", "fail", "error", "invalid", "malformed"];

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let is_candidate = |path: &String| {
        tree::extension(path).is_some_and(|it| EXTENSIONS.contains(&it))
            && tree::test_root(paths::parent(path)).is_some()
    };
    let files: Vec<String> = tree.files().filter(is_candidate).collect();
    files.iter().filter_map(|file| suite(tree, file)).collect()
}

/// Where a table has its programs.
enum Programs {
    /// The column, and the directory that its paths start from.
    Named(usize, String),
    Held(usize),
}

fn suite(tree: &mut Tree, file: &str) -> Option<Suite> {
    let (table, holder) = parse(tree, file)?;
    let mut keys = vec![set("table.file", [globset::escape(file)])];
    keys.extend(holder.map(|holder| set("table.rows", [holder])));
    let has_marker = (0..table.columns.len()).any(|column| cells(&table, column).any(|cell| cell == EMPTY));
    let programs = find_programs(tree, &table)?;
    let (Programs::Named(own, _) | Programs::Held(own)) = programs;
    let name = &table.columns[own].name;
    let columns = Columns::sort(&table, own);
    match &programs {
        Programs::Held(_) if !columns.has_expectation() => return None,
        Programs::Held(_) => keys.extend((name != "source").then(|| set("fields.source.key", [name]))),
        Programs::Named(_, dir) => {
            let named: Vec<String> = cells(&table, own).map(|cell| paths::join(dir, cell)).collect();
            if !named.iter().any(|path| tree.has(path)) {
                tree.notes
                    .push(format!("{file} names the files of a suite; `join` adds its columns to them"));
                return None;
            }
            named.iter().for_each(|path| tree.take_file(path));
            keys.extend((name != "path" && name != MAP_KEY).then(|| set("table.path", [name])));
            keys.extend((!dir.is_empty()).then(|| set("table.dir", [dir])));
            // Beside programs that are held in cells, it may well be output.
            keys.extend(has_marker.then(|| set("table.empty", [EMPTY])));
        }
    }
    keys.extend(columns.keys());
    let found = format!("{} in a table: {file}", text::count(table.rows.len(), "row"));
    Some(Suite {
        size: table.rows.len(),
        home: paths::parent(file).into(),
        found,
        engine: Engine::File,
        keys,
    })
}

fn parse(tree: &Tree, file: &str) -> Option<(Table, Option<&'static str>)> {
    let content = tree.start_of(file, LARGEST);
    let known = [&PROGRAM_COLUMNS[..], &NAME_COLUMNS, &["path", "file"]].concat();
    HOLDERS.into_iter().find_map(|holder| {
        let layout =
            Layout { key_column: MAP_KEY.into(), rows: holder.map(str::to_owned), ..Layout::default() };
        Some((Table::parse(file, content.clone(), &layout, &known).ok()?, holder))
    })
}

fn cells(table: &Table, column: usize) -> impl Iterator<Item = &str> {
    table.rows.iter().filter_map(move |row| row.key(column))
}

fn find_programs(tree: &Tree, table: &Table) -> Option<Programs> {
    let beside = paths::parent(&table.file);
    for column in 0..table.columns.len().min(MOST_COLUMNS) {
        for dir in ["", beside, tree::area(beside)] {
            let is_file = |cell: &&str| tree.root.join(paths::join(dir, cell)).is_file();
            let sample = cells(table, column).take(SAMPLE).filter(is_file).count();
            if 2 * sample > table.rows.len().min(SAMPLE)
                && role_of(table, column).is_none_or(|it| it == "stdin")
            {
                return Some(Programs::Named(column, dir.to_owned()));
            }
        }
    }
    PROGRAM_COLUMNS.iter().find_map(|name| table.column(name)).map(Programs::Held)
}

/// The field that a column holds, going by its name.
fn role_of(table: &Table, column: usize) -> Option<&'static str> {
    let name = table.columns[column].name.replace(' ', "_");
    if MESSAGE_COLUMNS.iter().any(|known| same_name(known, &name)) {
        return Some("stderr_contains");
    }
    let is_status = || cells(table, column).all(|cell| cell == EMPTY || cell.parse::<u8>().is_ok());
    role::field(&name).filter(|field| *field != "exit" || is_status())
}

/// What the columns other than the programs' are for.
#[derive(Default)]
struct Columns<'a> {
    /// Each field, and its column.
    fields: Vec<(String, &'a str)>,
    /// A column that tells which programs are rejected, and the word for that.
    outcome: Option<(&'a str, &'a str)>,
    unknown: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    fn sort(table: &'a Table, programs: usize) -> Self {
        let mut columns = Self::default();
        let row_name = NAME_COLUMNS.iter().find_map(|name| table.column(name));
        for (index, column) in table.columns.iter().enumerate().take(MOST_COLUMNS) {
            let name = column.name.as_str();
            if index == programs || Some(index) == row_name || name == MAP_KEY {
                continue;
            }
            let rejection = cells(table, index).find(|cell| REJECTIONS.contains(cell));
            let built_in = || Some(field::builtin(&name.to_lowercase())?.name.to_string());
            let field = role_of(table, index).map(str::to_owned).or_else(built_in);
            let is_free = |field: &String| field != "source" && !columns.has(field);
            match (rejection.filter(|_| is_few_words(table, index)), field.filter(is_free)) {
                // Of several such columns, a category tends to come before the outcome.
                (Some(word), _) => {
                    columns.unknown.extend(columns.outcome.replace((name, word)).map(|old| old.0))
                }
                (None, Some(field)) => columns.fields.push((field, name)),
                (None, None) => columns.unknown.push(name),
            }
        }
        columns
    }

    fn has(&self, field: &str) -> bool {
        self.fields.iter().any(|(known, _)| known == field)
    }

    fn has_expectation(&self) -> bool {
        let is_expectation = |name: &str| field::builtin(name).is_some_and(|field| field.is_expectation());
        self.outcome.is_some() || self.fields.iter().any(|(field, _)| is_expectation(field))
    }

    fn keys(&self) -> Vec<String> {
        let renamed = self.fields.iter().filter(|(field, column)| field != column);
        let mut keys: Vec<String> =
            renamed.map(|(field, column)| set(&format!("fields.{field}.key"), [column])).collect();
        let mut rejected =
            self.has("stderr_contains").then(|| "stderr_contains".to_owned()).filter(|_| !self.has("exit"));
        if let Some((column, word)) = self.outcome {
            keys.push(set("fields.outcome.key", [column]));
            rejected = Some(format!("outcome == {word}"));
        }
        keys.extend(rejected.map(|when| format!("rule = [{{ when = {}, reject = true }}]", string(&when))));
        if !self.unknown.is_empty() {
            keys.push(
                "# Nothing checks these columns. To use one in a command or a rule, move it to `fields`."
                    .into(),
            );
            keys.push(set("table.ignore", &self.unknown));
        }
        if !self.has("stdout") {
            keys.push(
                "# No column has the output, so there must be none. `defaults.stdout = false` allows any."
                    .into(),
            );
        }
        keys
    }
}

/// False for a column of output in which a program happens to print `fail`.
fn is_few_words(table: &Table, column: usize) -> bool {
    let is_word = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let mut words: Vec<&str> = cells(table, column).collect();
    words.sort_unstable();
    words.dedup();
    words.len() <= 5 && words.into_iter().all(is_word)
}
