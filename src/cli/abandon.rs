//! A command that cannot start still replaces its reports, or an old green one would stand for it.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

use super::args::Cli;
use super::environment::standard_name;
use crate::diagnostic::Diagnostic;
use crate::report::{Destination, Reports};

/// `arguments` have the command first, and may be ones that clap rejects. `start` is where they were typed.
pub fn reports(arguments: &[OsString], start: &Path, problems: &[Diagnostic], interrupted: bool) {
    let cli = Cli::command();
    let command = arguments.get(1).and_then(|name| cli.find_subcommand(name));
    if !command.is_some_and(|command| command.get_arguments().any(|arg| arg.get_id() == "report")) {
        return;
    }
    let dir = start.join(values(arguments, "dir", Some("-C")).pop().unwrap_or_default());
    if std::env::set_current_dir(dir).is_ok() {
        let texts = values(arguments, "report", None);
        let destinations: Vec<_> = texts.iter().filter_map(|text| Destination::parse(text).ok()).collect();
        Reports::abandon(&destinations, problems, interrupted);
    }
}

/// What the arguments give for an option, or else its variable.
fn values(arguments: &[OsString], option: &str, short: Option<&str>) -> Vec<String> {
    let long = format!("--{option}");
    let mut words = arguments.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        let after_long = word.strip_prefix(&long).filter(|rest| rest.is_empty() || rest.starts_with('='));
        match after_long.or_else(|| word.strip_prefix(short?)) {
            Some("") => values.extend(words.next().map(String::from)),
            Some(rest) => values.push(rest.strip_prefix('=').unwrap_or(rest).to_owned()),
            None => {}
        }
    }
    if values.is_empty() {
        values.extend(std::env::var(standard_name(option)));
    }
    values
}
