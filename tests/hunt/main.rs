//! `fuzz`, `reduce` and `bisect`, on toy engines with planted faults and on real ones.

mod bisect;
mod fuzz;
mod real;
mod reduce;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use support::Project;

/// A language whose programs print themselves, and an engine that does what `faulty` says first.
/// More keys of the suite can follow.
fn engines(faulty: &str) -> String {
    format!(
        "[engine.sound]\nrun = 'cat {{source}}'\n\
         [engine.faulty]\nrun = ['sh', '-c', '''{faulty}\ncat \"$0\"''', '{{source}}']\n\
         [suite.toy]\nfiles = 'tests/*.toy'\n"
    )
}

/// The engine prints too much for a program with both words.
const MISCOMPILES: &str = "grep -qw alpha \"$0\" && grep -qw omega \"$0\" && echo wrong";

/// The names and contents of the findings in `dir`, by content.
fn findings(project: &Project, dir: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(project.root.join(dir)).into_iter().flatten().map(Result::unwrap);
    let names = entries.map(|entry| entry.file_name().into_string().unwrap());
    let names = names.filter(|name| name.starts_with("fuzz-") && Path::new(name).extension().is_some());
    let mut found: Vec<(String, String)> =
        names.map(|name| format!("{dir}/{name}")).map(|path| (path.clone(), project.read(&path))).collect();
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found
}

fn sorted_words(text: &str) -> String {
    let mut words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words.join(" ")
}
