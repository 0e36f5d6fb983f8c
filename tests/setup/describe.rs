//! The reference, the schema, the manual page and completions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{Project, Run, command_in};

/// Run where there is no config.
fn print(arguments: &str) -> String {
    Run::of(&mut command_in(tempfile::tempdir().unwrap().path(), arguments)).exits(0).output.clone()
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The commands and the long options that `--help` shows.
fn command_line() -> (BTreeSet<String>, BTreeSet<String>) {
    let mut commands = captures(r"(?m)^  ([a-z]+)  ", &print("-h"));
    commands.remove("help");
    let helps: String = commands.iter().map(|name| print(&format!("help {name}"))).collect();
    let mut options = captures(r"(?m)^  (?:-., |    )--([a-z-]+)", &helps);
    options.remove("help");
    assert!(commands.contains("bless") && options.contains("no-cache") && options.contains("dir"));
    (commands, options)
}

#[test]
fn the_checked_in_files_are_current() {
    for (document, path) in [("reference", "docs/reference.md"), ("schema", "docs/crosscheck.schema.json")] {
        let current = print(&format!("describe {document}"));
        if std::env::var_os("BLESS").is_some() {
            fs::write(in_checkout(path), &current).unwrap();
        }
        let is_current = fs::read_to_string(in_checkout(path)).is_ok_and(|text| text == current);
        assert!(is_current, "{path} is out of date; `BLESS=1 cargo test --test setup` rewrites it");
    }
}

#[test]
fn the_reference_has_every_key() {
    fn keys(schema: &Value, found: &mut Vec<(String, String)>) {
        for (name, key) in schema["properties"].as_object().into_iter().flatten() {
            found.push((name.clone(), key["description"].as_str().unwrap().to_owned()));
            keys(key, found);
        }
        let inner =
            [&schema["items"], &schema["additionalProperties"]].into_iter().filter(|inner| inner.is_object());
        inner.chain(schema["anyOf"].as_array().into_iter().flatten()).for_each(|inner| keys(inner, found));
    }
    let mut found = Vec::new();
    keys(&serde_json::from_str(&print("describe schema")).unwrap(), &mut found);
    assert!(found.iter().any(|(name, _)| name == "tolerance"));
    let plain = |text: &str| text.replace('\\', "").replace("&lt;", "<");
    let reference = plain(&print("describe reference"));
    for (name, help) in found {
        let is_its_row = |row: &str| row.starts_with(&format!("| `{name}` |")) && row.contains(&plain(&help));
        assert!(reference.lines().any(is_its_row), "the reference lacks the key {name}");
    }
    let unexplained: Vec<&str> = reference.lines().filter(|row| row.ends_with("|  |")).collect();
    assert!(unexplained.is_empty(), "no help, in their definitions or in src/describe: {unexplained:#?}");
}

#[test]
fn the_reference_and_the_manual_have_every_command_option_and_variable() {
    let (commands, options) = command_line();
    let files = ignore::Walk::new(in_checkout("src")).flatten();
    let source: String = files.filter_map(|entry| fs::read_to_string(entry.path()).ok()).collect();
    let mut variables = captures(r#"env::var(?:_os)?\("(\w+)"\)"#, &source);
    assert!(variables.contains("CI"));
    variables
        .extend(options.iter().map(|name| format!("CROSSCHECK_{}", name.to_uppercase().replace('-', "_"))));
    let options = options.iter().map(|name| format!("--{name}"));
    let wanted: BTreeSet<String> = options.chain(commands).chain(variables).collect();
    for document in ["reference", "man"] {
        let text = print(&format!("describe {document}")).replace(r"\-", "-").replace(r"\fB", " ");
        let words = captures(r"([\w-]+)", &text);
        let missing: Vec<&String> = wanted.difference(&words).collect();
        assert!(missing.is_empty(), "`describe {document}` lacks {missing:?}");
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let project = Project::new("not a config", "");
    project.write("completions", &project.run("completions bash").exits(0).output);
    for (words, completion) in [("ble", "bless"), ("run --no-c", "--no-cache")] {
        let script = format!(
            "source completions; COMP_WORDS=(crosscheck {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _crosscheck crosscheck ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[0]}}"
        );
        let run = Run::of(Command::new("bash").args(["-c", &script]).current_dir(&project.root));
        assert_eq!(run.output.trim(), completion);
    }
}

#[test]
#[ignore = "needs groff and zsh"]
fn groff_and_zsh_accept_what_is_made_for_them() {
    let project = Project::new("", "");
    for (arguments, checker) in [("describe man", "groff -man -ww -z"), ("completions zsh", "zsh -n")] {
        project.write("made", print(arguments));
        let run =
            Run::of(Command::new("sh").args(["-c", &format!("{checker} made")]).current_dir(&project.root));
        assert_eq!(run.exits(0).output, "");
    }
}
