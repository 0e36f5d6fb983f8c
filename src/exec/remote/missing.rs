//! Finds the files that a job wanted, that the project has, and that nobody declared.
//!
//! Without this, an engine that cannot find its library would pass every case that it must reject.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::inputs::{DELIMITERS, Files, NEVER_SHIPPED, Shipment};
use super::wire::Seen;
use crate::exec::{Ending, Outcome};
use crate::{paths, text};

/// Programs make these for themselves, and do as well without.
const DISPENSABLE: [&str; 1] = ["__pycache__"];
const MOST_NAMED: usize = 3;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let phrases =
        "no such file|not found|not exist|ENOENT|(cannot|can't|could not|unable to) (open|find|read)";
    Regex::new(&format!("(?i-u){phrases}")).expect("a valid regex")
});

/// Whether the lack of a file could be why the job went as it did.
pub fn is_troubled(steps: &[Outcome]) -> bool {
    let is_troubled = |step: &Outcome| {
        !step.ending.is_success() || !step.stderr.is_empty() || COMPLAINT.is_match(&step.stdout)
    };
    steps.iter().any(is_troubled)
}

/// For a step that could not be traced: the words of its lines that speak of a missing file.
pub fn blamed_words(step: &Outcome) -> impl Iterator<Item = &[u8]> {
    let error = if let Ending::Error(message) = &step.ending { message.as_bytes() } else { &[] };
    let lines = step.stderr.lines().chain(step.stdout.lines()).chain([error]);
    let complaints = lines.filter(|line| COMPLAINT.is_match(line)).take(100);
    complaints.flat_map(|line| line.split(|byte| DELIMITERS.contains(byte))).filter(|word| !word.is_empty())
}

/// Says what to declare, if anything.
pub fn advice(seen: &Seen, engine: &str, files: &Files, shipment: &Shipment) -> Option<String> {
    let mut names = seen.absent.clone();
    names.extend(seen.listed.iter().flat_map(|dir| missed_in(dir, seen, files, shipment)));
    names.retain(|name| is_undeclared(name, files, shipment));
    names.sort();
    names.dedup();
    let quoted: Vec<String> =
        names.iter().take(MOST_NAMED).map(|name| text::visible(name.as_bytes())).collect();
    let (verb, them) = if names.len() == 1 { ("was", "it") } else { ("were", "them") };
    (!names.is_empty()).then(|| {
        format!(
            "`{}` {verb} not shipped to the worker; declare {them} in `engine.{engine}.inputs`",
            quoted.join("`, `")
        )
    })
}

fn is_undeclared(name: &str, files: &Files, shipment: &Shipment) -> bool {
    let is_ignored = |part| NEVER_SHIPPED.contains(&part) || DISPENSABLE.contains(&part);
    !name.split('/').any(is_ignored) && !shipment.has(name) && files.path(name).exists()
}

/// A program that lists a directory does not ask for what it lacks. So that counts if the directory
/// arrived empty, or if the program quotes the name, as in `no module named 'helper'`.
fn missed_in(dir: &str, seen: &Seen, files: &Files, shipment: &Shipment) -> Vec<String> {
    let is_empty = !shipment.has_below(dir);
    let stderr = seen.steps.last().map_or(&[][..], |step| &step.stderr);
    if !is_empty && !stderr.contains(&b'\'') {
        return Vec::new();
    }
    let children = std::fs::read_dir(files.path(dir)).into_iter().flatten().flatten();
    let names = children.map(|child| paths::join(dir, &child.file_name().to_string_lossy()));
    let mut names =
        names.filter(|name| is_empty || stderr.contains_str(format!("named '{}'", paths::stem(name))));
    match is_empty {
        true => names.find(|name| is_undeclared(name, files, shipment)).into_iter().collect(),
        false => names.collect(),
    }
}
