//! Which field a file holds, going by its name.

use std::collections::BTreeMap;

use super::set;

/// The first field that has one of a name's words is the name's.
const WORDS: [(&str, &[&str]); 6] = [
    ("xfail", &["xfail"]),
    ("args", &["args", "argv"]),
    ("exit", &["exit", "exitcode", "status", "rc", "retcode", "returncode"]),
    ("stderr", &["stderr", "err", "error", "errors"]),
    ("stdin", &["stdin", "in", "input"]),
    (
        "stdout",
        &[
            "stdout", "out", "output", "expected", "expect", "exp", "ok", "good", "right", "ref", "golden",
            "result",
        ],
    ),
];
/// Words that add nothing.
const FILLERS: [&str; 7] = ["txt", "html", "json", "xml", "run", "code", "test"];

/// `name` is a fixture's file, or the end of a sidecar's name.
pub fn field(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(['.', '_', '-']).collect();
    let is_known =
        |word: &&str| FILLERS.contains(word) || WORDS.iter().any(|(_, known)| known.contains(word));
    // `input.my` is a program, and `expected.ir` may be anything.
    let is_clear = words.iter().all(is_known);
    let found = WORDS.iter().find(|(_, known)| words.iter().any(|word| known.contains(word)));
    // `error.html` is a web page, whereas `expected.html` is a renderer's output.
    let is_page = |field: &&str| *field == "stderr" && words.contains(&"html");
    found.map(|(field, _)| *field).filter(|field| is_clear && !is_page(field))
}

/// `a.golden.ir` is some expectation, though of no known field.
pub fn is_snapshot(name: &str) -> bool {
    name.split('.').skip(1).any(|word| matches!(word, "golden" | "expected"))
}

pub fn is_expectation(field: &str) -> bool {
    matches!(field, "stdout" | "stderr" | "exit")
}

/// How often each field is spelled each way.
#[derive(Default)]
pub struct Spellings(BTreeMap<&'static str, BTreeMap<String, usize>>);

impl Spellings {
    pub fn add(&mut self, field: &'static str, name: String) {
        *self.0.entry(field).or_default().entry(name).or_default() += 1;
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    /// Every name of every field.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(BTreeMap::keys)
    }

    /// Takes the files of stdout for both streams, unless their name or a file for stderr speaks against that.
    pub fn merge_streams(&mut self) -> bool {
        let is_apart = self.has("stderr") || self.names().any(|name| name.contains("stdout"));
        let Some(names) = (!is_apart).then(|| self.0.remove("stdout")).flatten() else { return false };
        self.0.insert("output", names);
        true
    }

    /// A key for each field that is not spelled only as `default` has it, the commonest name first.
    pub fn keys(&self, default: impl Fn(&str) -> String) -> Vec<String> {
        let key = |(field, counts): (&&str, &BTreeMap<String, usize>)| {
            let mut names: Vec<&String> = counts.keys().collect();
            names.sort_by_key(|name| std::cmp::Reverse(counts[*name]));
            let key = if *field == "source" { "source".into() } else { format!("fields.{field}") };
            (names != [&default(field)] || *field == "output").then(|| set(&key, names))
        };
        self.0.iter().filter_map(key).collect()
    }
}
