//! `init`: a first config, from the names and the starts of the files in a tree. Nothing is run.

mod files;
mod fixtures;
mod golden;
mod inline;
mod lit;
mod markdown;
mod role;
mod sections;
mod spec;
mod tables;
mod transcripts;
mod tree;

use std::fmt::Write as _;
use std::io::{ErrorKind, Write as _};
use std::path::Path;

use regex::Regex;

use crate::diagnostic::{Diagnostic, Result};
use crate::{paths, text};
use tree::Tree;

/// The most telling layouts come first, since each takes its files out of the tree.
const LAYOUTS: &[fn(&mut Tree) -> Vec<Suite>] = &[
    lit::find,
    spec::find,
    fixtures::find,
    transcripts::find,
    files::find,
    sections::find,
    markdown::find,
    tables::find,
];

/// A tree with more is several projects.
const MOST_SUITES: usize = 6;

pub struct Draft {
    pub config: String,
    /// What was found, and what to do next.
    pub summary: String,
}

struct Suite {
    /// About how many cases it has.
    size: usize,
    /// The directory or file that it is named after.
    home: String,
    /// Such as "12 files with sidecars".
    found: String,
    engine: Engine,
    /// Lines of TOML.
    keys: Vec<String>,
}

#[derive(PartialEq, Eq)]
enum Engine {
    /// It is given the case's file.
    File,
    /// It reads the case on stdin.
    Stdin,
    /// It runs on a terminal, and this line of TOML gives its prompt.
    Repl(String),
    Lit,
}

impl Engine {
    fn name(&self) -> &'static str {
        match self {
            Self::File => "main",
            Self::Stdin => "filter",
            Self::Repl(_) => "repl",
            Self::Lit => "lit",
        }
    }

    fn keys(&self, program: &str) -> Vec<String> {
        let run = |rest: &str| set("run", [format!("{{root}}/{}{rest}", text::quote(program.as_bytes()))]);
        match self {
            Self::File => vec![
                "# How to run one case. Add an engine for each other way: a compiler, a JIT.".into(),
                run(" {source} {args}"),
                "# For a compiler, in place of `run`:".into(),
                r#"# steps = ["{root}/build/bin/mycc {source} -o prog", "./prog {args}"]"#.into(),
            ],
            Self::Stdin => vec![run(""), set("stdin", ["{source}"])],
            Self::Repl(prompt) => vec![run(""), prompt.clone()],
            Self::Lit => vec![
                "# RUN lines find their tools here.".into(),
                set("env.PATH", [format!("{{root}}/{}:$PATH", paths::parent(program))]),
            ],
        }
    }
}

pub fn draft(root: &Path) -> Draft {
    let mut tree = Tree::survey(root);
    let mut suites: Vec<Suite> = LAYOUTS.iter().flat_map(|find| find(&mut tree)).collect();
    let mut notes: Vec<String> = [tree.notes.clone(), tree.leftovers()].concat();
    suites.sort_by_key(|suite| std::cmp::Reverse(suite.size));
    let rest = suites.split_off(suites.len().min(MOST_SUITES));
    let left_out = |next: &Suite| {
        format!("left out: {}, such as {}", text::count(rest.len(), "smaller suite"), next.found)
    };
    notes.extend(rest.first().map(left_out));
    let mut summary: Vec<String> = suites.iter().map(|suite| format!("  found {}", suite.found)).collect();
    if suites.is_empty() {
        summary.push("  found no expectations in a layout that it knows, so the suite is a guess".into());
        suites.push(files::guess(&tree));
    }
    let program = tree.program();
    let next = match &program {
        Some(program) => format!("Check that `{program}` is the program to test"),
        None => "Put your own program in the engine's command".into(),
    };
    summary.extend(notes.iter().map(|note| format!("  {note}")));
    summary.push(format!("{next}, then run `crosscheck`."));
    notes.insert(
        0,
        "`crosscheck` runs the tests, and `crosscheck describe reference` lists every key.".into(),
    );
    let program = literal(program.as_deref().unwrap_or("build/bin/mylang"));
    let config = render(&notes, &suites, &program);
    Draft { config, summary: text::visible_lines(summary.join("\n").as_bytes()) }
}

fn render(notes: &[String], suites: &[Suite], program: &str) -> String {
    let comment = |text: &String| format!("# {}\n", text::visible(text.as_bytes()));
    let mut config: String = notes.iter().map(comment).collect();
    let (mut engines, mut engine_names): (Vec<&Engine>, Vec<String>) = Default::default();
    for Suite { engine, .. } in suites {
        if !engines.contains(&engine) {
            let name = unused_name(engine.name(), &engine_names);
            _ = writeln!(config, "\n[engine.{name}]\n{}", engine.keys(program).join("\n"));
            engines.push(engine);
            engine_names.push(name);
        }
    }
    let mut names: Vec<String> = Vec::new();
    for suite in suites {
        let name = unused_name(&suite.home, &names);
        _ = writeln!(config, "\n{}[suite.{name}]", comment(&suite.found));
        if let Some(own) =
            engines.iter().position(|engine| **engine == suite.engine).filter(|_| engines.len() > 1)
        {
            _ = writeln!(config, "engines = [\"{}\"]", engine_names[own]);
        }
        _ = writeln!(config, "{}", suite.keys.join("\n"));
        names.push(name);
    }
    config
}

fn unused_name(home: &str, taken: &[String]) -> String {
    let stem = paths::stem(home).replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty()).unwrap_or("tests");
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
    names.find(|name| !taken.contains(name)).unwrap_or_default()
}

/// Never replaces a file, nor follows a link.
pub fn create(file: &Path, config: &str) -> Result<()> {
    let written = std::fs::File::create_new(file).and_then(|mut file| file.write_all(config.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Diagnostic::new(format!("{} exists, and is left as it is", file.display()))
                .help("`crosscheck init --print` shows what would be written")
        }
        _ => Diagnostic::io("write", file.display(), &error),
    })
}

/// `key = "value"`, or an array if there are several values.
fn set(key: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let values: Vec<String> = values.into_iter().map(|value| string(value.as_ref())).collect();
    match &values[..] {
        [value] => format!("{key} = {value}"),
        _ => format!("{key} = [{}]", values.join(", ")),
    }
}

/// JSON's strings are TOML's too, but for one character.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', r"\u007f")
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and valid")
}

/// Text that a template leaves as it is.
fn literal(text: &str) -> String {
    if text.contains('{') {
        regex(r"\{\w[^{}]*\}").replace_all(text, "{$0}").into_owned()
    } else {
        text.to_owned()
    }
}
