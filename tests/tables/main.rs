//! Tables as cases, joins, inventories and evidence.

#[path = "../support/mod.rs"]
mod support;

mod bless;
mod evidence;
mod formats;
mod inventory;

use support::Project;

/// A project whose one suite runs sources with `sh`. `suite` is the rest of the config.
fn project(suite: &str, files: &str) -> Project {
    Project::new(&format!("[engine.sh]\nrun = 'sh {{source}} {{args}}'\n[suite.main]\n{suite}\n"), files)
}

/// A project whose cases are the rows of `file`. `options` are more keys of the `table`.
fn table(file: &str, options: &str, content: impl AsRef<[u8]>) -> Project {
    let project = project(&format!("[suite.main.table]\nfile = '{file}'\n{options}"), "");
    project.write(file, content);
    project
}
