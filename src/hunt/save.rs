//! Puts findings among a suite's cases, in its own layout.

use std::path::Path;
use std::time::SystemTime;

use bstr::BString;

use super::candidate::SOURCE;
use super::lab::Jobs;
use crate::case::{Case, Change, Edit};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::exec::Ending;
use crate::read::Context;
use crate::update::rewrite::{self, Rewrite};
use crate::{judge, paths, plan};

/// What the names of saved findings start with.
pub const PREFIX: &str = "fuzz-";
/// For a suite whose layout has no room for a new case.
pub const STATE_DIR: &str = ".crosscheck/findings";

/// The case that a finding would be. `dir` is in place of the suite's own choice.
pub fn new_case(context: &Context, dir: Option<&str>, stem: &str) -> Case {
    let own = context.suite.readers.iter().find_map(|reader| reader.new_case(context, stem));
    let dir = dir.or(own.is_none().then_some(STATE_DIR));
    let mut case = own.unwrap_or_else(|| Case::new(stem, Place::file(stem)));
    if let Some(dir) = dir {
        case.place = Place::file(paths::join(dir, paths::name(&case.place.file)));
        case.name = context.name(&case.place.file);
    }
    case
}

/// The file that holds the source of a new case.
pub fn source_path(case: &Case) -> String {
    let edits =
        case.home.as_ref().filter(|_| case.is_dir).and_then(|home| home.write(case, SOURCE, b"", b"").ok());
    match edits.as_deref() {
        Some([edit, ..]) => edit.file.to_string(),
        _ if case.is_dir => paths::join(&case.place.file, SOURCE),
        _ => case.place.file.to_string(),
    }
}

/// What the engines that are not at fault did, as each field spells it.
pub fn expectations(jobs: Jobs) -> Vec<(String, BString)> {
    let Some(ran) = jobs.ran.iter().find(|ran| ran.judgement.verdict.is_green()) else { return Vec::new() };
    let (job, steps) = (&ran.job, &ran.observation.steps);
    let stream = job.expect.checks.iter().find(|check| *check.field.name == *job.scope.suite.main_stream());
    let output = stream.and_then(|check| {
        let actual = judge::actual(&job.expect, check, steps, &job.scope).ok()?;
        let spelled = plan::invert(check.field, &job.scope.replacements(check.field).ok()?, &actual)?;
        Some((check.field.name.to_string(), spelled))
    });
    let status = match steps.last().map(|last| &last.ending) {
        Some(Ending::Exit(code @ 1..)) => Some(("exit".to_owned(), format!("{code}\n").into())),
        _ => None,
    };
    output.into_iter().chain(status).collect()
}

/// Writes nothing, and gives false, if any of the case's files exists.
pub fn create(
    root: &Path,
    case: &Case,
    source: &BString,
    expectations: &[(String, BString)],
) -> Result<bool> {
    let mut edits = vec![Edit { file: source_path(case).into(), change: Change::Write(source.clone()) }];
    for (field, value) in expectations {
        edits.extend(
            case.home.iter().filter_map(|home| home.write(case, field, source, value).ok()).flatten(),
        );
    }
    let exists = |file: &str| root.join(file).symlink_metadata().is_ok();
    if exists(&case.place.file) || edits.iter().any(|edit| exists(&edit.file)) {
        return Ok(false);
    }
    rewrite::apply(root, &rewrite::combine(root, edits, SystemTime::now())?).map(|()| true)
}

/// Replaces the file at once, so that it is whole whenever the process ends.
pub fn write(file: &Path, content: &[u8]) -> Result<()> {
    let name = file.to_str().ok_or_else(|| Diagnostic::new(format!("{} is not UTF-8", file.display())))?;
    if file.exists() && !file.is_file() {
        return Err(Diagnostic::new(format!("{name} is not a regular file")));
    }
    rewrite::apply(Path::new("."), &[Rewrite { file: name.into(), old: None, new: Some(content.into()) }])
}
