//! `--changed`: from the files that differ from a revision to the stages that they select.

use std::path::Path;

use bstr::ByteSlice;

use crate::config::Project;
use crate::diagnostic::{Diagnostic, Result};
use crate::hunt::git;
use crate::{paths, sys};

/// Also gives the reason if all stages are selected for want of a rule.
pub fn stages(project: &Project, revision: &str) -> Result<(Vec<usize>, Option<String>)> {
    let gates = &project.gates;
    let all = || 0..gates.stages.len();
    let everything = |why: String| Ok((all().collect(), Some(format!("{why}, so every stage is selected"))));
    let changed = changed_paths(&project.root, revision).map_err(|problem| {
        Diagnostic::new("git cannot tell what has changed").help(problem.help.unwrap_or(problem.message))
    })?;
    if changed.is_empty() {
        return everything(format!("nothing has changed since {revision}"));
    }
    let mut is_used = vec![false; gates.path_rules.len()];
    for path in &changed {
        match gates.path_rules.iter().position(|rule| rule.paths.covers(path)) {
            Some(rule) => is_used[rule] = true,
            None => return everything(format!("no `changed` rule matches `{path}`")),
        }
    }
    let rules = gates.path_rules.iter().zip(is_used).filter(|(_, is_used)| *is_used);
    // No rule can name an implied stage, so none can rule it out.
    let implied = all().filter(|index| gates.stages[*index].is_implied);
    Ok((rules.flat_map(|(rule, _)| rule.stages.iter().copied()).chain(implied).collect(), None))
}

/// From the root: committed, staged, edited and new files, and both names of one that moved.
fn changed_paths(root: &Path, revision: &str) -> Result<Vec<String>> {
    let top = git::output(root, &["rev-parse", "--show-toplevel"])?;
    let top = sys::path(top.strip_suffix(b"\n").unwrap_or(&top));
    let options =
        ["diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", "--end-of-options"];
    let mut names = git::output(top, &[&options[..], &[revision, "--"]].concat())?;
    names.extend(git::output(top, &["ls-files", "--others", "--exclude-standard", "-z"])?);
    let names = names.split_str("\0").filter(|name| !name.is_empty());
    Ok(names.map(|name| paths::relative(&top.join(sys::path(name)), root)).collect())
}
