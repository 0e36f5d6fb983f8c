//! The built-in fields, and the names that every template and condition knows.

use super::table;
use crate::config::{BUILT_IN, FieldSpec, Kind, field};

const FIELDS: &[(&str, &str)] = &[
    ("source", "The case's program."),
    ("stdin", "The last step's input."),
    (
        "exit",
        "How the job must end: a status, `nonzero`, `any`, `signal` or a signal's name; `|` joins several.",
    ),
    ("reject", "The engine must reject the case, at the named step or else at any."),
    ("timeout", "Seconds for each step."),
    ("xfail", "The job is known to fail; the value says why."),
    ("skip", "The job is reported as skipped; the value says why."),
    ("omit", "There is no such job."),
    ("error", "The case is invalid, and this is the message."),
    ("class", "A class under which conformance is counted."),
    ("section", "A section under which conformance is counted."),
    ("title", "What the case is about, in words."),
    ("args", "The program's arguments."),
    ("env", "Environment variables, each as `NAME=VALUE`."),
    ("tags", "Words that `--tag` and conditions select by."),
    ("engines", "The only engines that run the case."),
    ("trips", "Detectors that the job must trip."),
    ("creates", "Files that the job must leave."),
    ("never_creates", "Files that the job must not leave."),
];

const NAMES: &[(&str, &str)] = &[
    ("root", "The config's directory."),
    ("tmp", "The job's scratch directory."),
    ("home", "The job's private home directory."),
    ("cache", "A lasting directory for the engine's own caches."),
    ("stem", "The name of the case's file, less its extension."),
    ("dir", "The case's directory."),
    ("group", "The name of the directory that holds the case."),
    ("case", "The case's name."),
    ("suite", "The suite's name."),
    ("engine", "The engine's name."),
    ("os", "`linux` or `macos`."),
    ("arch", "The processor, such as `x86_64` or `aarch64`."),
    ("crosscheck", "The program that is running."),
];

pub fn markdown() -> String {
    let field = |field: FieldSpec| {
        let value = if field.split.is_some() { "list" } else { "text" };
        [format!("`{}`", field.name), value.into(), meaning(&field)]
    };
    let fields = table(["Field", "Value", "Meaning"], field::builtins().into_iter().map(field));
    let names =
        table(["Name", "Value"], BUILT_IN.iter().map(|name| [format!("`{{{name}}}`"), help(NAMES, name)]));
    let scope = "Templates and conditions know these, and also fields, variables and probes.";
    format!("## Built-in fields\n\n{fields}\n## Built-in names\n\n{scope}\n\n{names}")
}

/// Empty where it is missing, which a test reports.
fn help(entries: &[(&str, &str)], name: &str) -> String {
    entries.iter().find(|(known, _)| *known == name).map_or("", |(_, help)| help).to_owned()
}

fn meaning(field: &FieldSpec) -> String {
    let own = help(FIELDS, &field.name);
    let Some(check) = field.check.as_ref().filter(|_| own.is_empty()) else { return own };
    let subject = match check.on.name() {
        "output" => "both streams together",
        name => name,
    };
    match check.kind {
        Kind::Equals => format!("The exact bytes of {subject}."),
        Kind::Contains => format!("Texts that must appear in {subject}."),
        Kind::Excludes => format!("Texts that must not appear in {subject}."),
        Kind::Matches => format!("Regexes that must match in {subject}."),
        Kind::Forbids => format!("Regexes that must not match in {subject}."),
        _ => own,
    }
}
