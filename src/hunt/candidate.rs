//! Cases with another source. What a case stores about its own output no longer holds for them,
//! so the suite is changed to compare its engines with each other.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use crate::case::{Case, Field, OwnSteps, Value};
use crate::config::{CopySpec, FieldSpec, Setting, Suite, Template};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::plan::{Data, Scope};
use crate::{paths, sys};

pub const SOURCE: &str = "source";

/// Larger files beside a case are not searched for further imports.
const LARGEST_IMPORT: u64 = 1 << 20;

/// A ban on some output holds for any input; any other expectation is about one program.
fn is_about_one_input(field: &FieldSpec) -> bool {
    match &field.check {
        Some(check) => check.kind.wants_output(),
        None => matches!(&*field.name, "exit" | "reject" | "trips" | "creates" | "xfail"),
    }
}

/// Whether the suite builds the program around what a case writes, as with a prelude.
fn wraps_source(suite: &Suite) -> bool {
    let mut pieces = suite.field(SOURCE).into_iter().flat_map(|field| &field.from);
    pieces.any(|piece| piece.template().names().any(|name| name == SOURCE))
}

/// Makes the suite fit for any source, which engines find in scratch as `file_name`.
/// They must also agree on the fields in `more`.
pub fn generalize(suite: &mut Suite, file_name: &str, more: &[String]) {
    if suite.agree.is_empty() {
        suite.agree = vec![suite.main_stream().into(), "exit".into()];
    }
    suite.agree.extend_from_slice(more);
    let stored: Vec<_> = suite
        .fields
        .iter()
        .filter(|field| is_about_one_input(field))
        .map(|field| field.name.clone())
        .collect();
    forget(suite, &stored);
    let is_wrapped = wraps_source(suite);
    if let Some(source) = suite.fields.iter_mut().find(|field| &*field.name == SOURCE) {
        source.names_file = false;
        source.save_as.get_or_insert_with(|| Template::literal(file_name));
        if !is_wrapped {
            (source.capture, source.decode, source.replace) = (None, None, Vec::new());
        }
    }
}

/// The case with only its inputs and settings.
pub fn without_expectations(suite: &Suite, case: &Case) -> Case {
    let mut case = case.clone();
    case.fields.retain(|field| !suite.field(&field.name).is_some_and(is_about_one_input));
    case
}

pub fn with_source(case: &Case, source: BString) -> Case {
    replace_source(case, Value::Text(source), case.place.clone())
}

pub fn with_source_file(case: &Case, file: &str) -> Case {
    replace_source(case, Value::File, Place::file(file))
}

fn replace_source(case: &Case, value: Value, place: Place) -> Case {
    let mut case = case.clone();
    case.fields.retain(|field| &*field.name != SOURCE);
    case.fields.push(Field::new(SOURCE, value, place));
    case
}

fn source_field(case: &Case) -> Option<&Field> {
    case.fields.iter().find(|field| &*field.name == SOURCE)
}

/// The text that [`with_source`] replaces.
pub fn source(scope: &Scope) -> Result<BString> {
    let source = match source_field(scope.case).filter(|_| wraps_source(scope.suite)) {
        Some(Field { value: Value::File, place, .. }) => Some(scope.read(&place.file)?),
        Some(Field { value: Value::Text(text), .. }) => Some(text.clone()),
        _ => scope.content(&scope.get(SOURCE)?.data)?,
    };
    let problem = |message: String| Diagnostic::new(message).at(&scope.case.place);
    match source {
        None if matches!(scope.case.steps.as_deref(), Some(OwnSteps::Session(_))) => {
            Err(problem("a transcript has no program to reduce".into()))
        }
        None => Err(problem("this case has no `source`".into())),
        Some(text) if text.len() > super::LARGEST_INPUT => {
            Err(problem(format!("the source is over the limit of {} bytes", super::LARGEST_INPUT)))
        }
        Some(text) => Ok(text),
    }
}

/// The file that is the case's source, if it has one of its own.
pub fn source_file(scope: &Scope) -> Option<Arc<str>> {
    if let Ok(Data::Path(path)) = scope.get(SOURCE).map(|resolved| resolved.data) {
        return Some(path);
    }
    source_field(scope.case).filter(|field| field.value == Value::File).map(|field| field.place.file.clone())
}

/// The files beside `file` whose stem it mentions, or that those mention: its likely imports.
pub fn imports(root: &Path, file: &str) -> Vec<String> {
    let dir = paths::parent(file);
    let entries = std::fs::read_dir(root.join(dir)).into_iter().flatten().flatten();
    let mut others: BTreeSet<String> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    others.retain(|name| paths::stem(name) != paths::stem(file) && !name.starts_with('.'));
    let (mut found, mut pending) = (Vec::new(), vec![file.to_owned()]);
    while let Some(importer) = pending.pop() {
        let text = std::fs::read(root.join(importer)).unwrap_or_default();
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 128..);
        let words: foldhash::HashSet<&[u8]> = text.split(|byte| !is_in_name(byte)).collect();
        let (named, rest) = others
            .into_iter()
            .partition(|name| words.contains(sys::bytes(name).split_str(".").next().unwrap_or_default()));
        others = rest;
        for path in named.iter().map(|name| paths::join(dir, name)) {
            let Ok(metadata) = root.join(&path).metadata() else { continue };
            pending.extend((metadata.is_file() && metadata.len() <= LARGEST_IMPORT).then(|| path.clone()));
            found.push(path);
        }
    }
    found
}

/// Has each job find copies of these files and directories beside its source.
pub fn bring(suite: &mut Suite, paths: &[String]) {
    let copy = |path: &String| CopySpec { from: Template::literal(path), to: None, link: false };
    suite.copies.splice(0..0, paths.iter().map(copy));
}

/// The case without any mark as a known failure, be it its own or the suite's.
pub fn without_xfail(suite: &mut Suite, case: &Case) -> Case {
    forget(suite, &["xfail".into()]);
    let mut case = case.clone();
    case.fields.retain(|field| &*field.name != "xfail");
    case
}

/// The suite no longer gives these fields a value, though it may still turn them off.
fn forget(suite: &mut Suite, names: &[Arc<str>]) {
    for assignments in suite.rules.iter_mut().map(|rule| &mut rule.assignments).chain([&mut suite.defaults]) {
        assignments.retain(|it| !names.contains(&it.field) || matches!(it.value, Setting::Flag(false)));
    }
    for field in suite.fields.iter_mut().filter(|field| names.contains(&field.name)) {
        (field.from, field.required) = (Vec::new(), false);
    }
}
