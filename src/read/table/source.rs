//! Where the config says that a table is: in files, or in a command's output.

use super::{Format, Layout, Table, in_output};
use crate::config::command::command_keys;
use crate::config::shape::{Key, Shape, key, list, texts};
use crate::config::{Command, Globs, Node};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::read::{Context, Found};

#[derive(Debug)]
pub struct Source {
    origin: Origin,
    layout: Layout,
    /// Where the config states it.
    pub place: Place,
}

#[derive(Debug)]
enum Origin {
    /// One for each pattern, since each has to match something.
    Files(Vec<(String, Globs)>),
    Command(Command),
}

impl Source {
    pub fn keys() -> Vec<Key> {
        let mut keys = vec![key("file", texts(), "Globs of the table's files.")];
        keys.extend(command_keys());
        keys.extend([
            key(
                "format",
                Shape::Choice(Format::NAMES),
                "The format, if not the one that the extension names.",
            ),
            key("columns", list(Shape::Text), "The columns' names, for a table without a header."),
            key("rows", Shape::Text, "The key that holds the rows in JSON or TOML, such as `data.tests`."),
            key("empty", Shape::Text, "What an empty cell says, such as `-`."),
            key("quotes", Shape::Flag, "Cells can be in quotes; default true for CSV and false for TSV."),
        ]);
        keys
    }

    /// `node` is the files, or a table of [`Source::keys`]. `printed` is a command's usual format.
    pub fn load(node: Node, key_column: &str, printed: Format) -> Option<Self> {
        let command = node.get("run").or(node.get("shell"));
        let origin = match (if node.is_table() { node.get("file") } else { Some(node) }, command) {
            (Some(files), None) => {
                let pattern = |item: Node| Some((item.text()?.to_owned(), Globs::load(item)));
                Origin::Files(files.items().filter_map(pattern).collect())
            }
            (None, Some(_)) => Origin::Command(Command::of(node)?),
            _ => {
                node.report_key(Diagnostic::new("a table needs either a `file` or a command to `run`"));
                return None;
            }
        };
        let layout = Layout {
            format: node.text_of("format").and_then(Format::named).or(command.map(|_| printed)),
            columns: node.texts_of("columns"),
            key_column: key_column.to_owned(),
            rows: node.text_of("rows").map(str::to_owned),
            empty: node.text_of("empty").map(str::to_owned),
            quotes: node.get("quotes").and_then(Node::flag),
        };
        Some(Self { origin, layout, place: command.unwrap_or(node).place() })
    }

    /// Every table, whichever cases are wanted.
    pub fn read(&self, context: &Context, known: &[&str]) -> Result<Vec<Table>, Vec<Diagnostic>> {
        let patterns = match &self.origin {
            Origin::Command(command) => return Ok(vec![self.run(context, command, known)?]),
            Origin::Files(patterns) => patterns,
        };
        let (mut found, mut files) = (Found::default(), Vec::new());
        for (pattern, globs) in patterns {
            // A plain name needs no listing, and the suite's `ignore` is about cases.
            let matched = match context.root().join(pattern).is_file() {
                true => vec![crate::paths::join("", pattern).into()],
                false => context.all_files(globs, &mut found),
            };
            if matched.is_empty() {
                found.problems.push(no_table(context, pattern).at(&self.place));
            }
            files.extend(matched);
        }
        files.sort();
        files.dedup();
        let mut tables = Vec::new();
        for file in files {
            match context.read(&file).and_then(|bytes| Table::parse(&file, bytes, &self.layout, known)) {
                Ok(table) => tables.push(table),
                Err(problem) => found.problems.push(problem),
            }
        }
        if found.problems.is_empty() { Ok(tables) } else { Err(found.problems) }
    }

    fn run(&self, context: &Context, command: &Command, known: &[&str]) -> Result<Table> {
        let output =
            context.commands.output(context.suite, command).map_err(|problem| problem.at(&self.place))?;
        let table =
            Table::parse(&context.suite.name, output.into(), &self.layout, known).map_err(|problem| {
                let line = problem.place.as_ref().map_or(0, |place| place.line as usize);
                in_output(problem, line, &self.place)
            })?;
        Ok(Table { origin: Some(self.place.clone()), ..table })
    }
}

fn no_table(context: &Context, pattern: &str) -> Diagnostic {
    let problem = Diagnostic::new(format!("there is no table `{pattern}`"));
    match context.project.vars.iter().any(|variable| pattern.contains(&format!("{{{}}}", variable.name))) {
        true => problem
            .help(format!("only a command has variables: try `run = \"cat {pattern}\"` with a `format`")),
        false => problem,
    }
}
