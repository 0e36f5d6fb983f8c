//! Remote execution: against a server in this process that can misbehave, and against a real one.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod buildbox;
mod cache;
mod casd;
mod commands;
mod faults;
mod inputs;
mod mock;
mod verdicts;

use support::{Project, SH};

const TWO: &str = "
-- tests/a.sh --
echo a
-- tests/a.stdout --
a
-- tests/b.sh --
echo b
-- tests/b.stdout --
b
";

/// Two cases that pass, on an engine that needs no question to the workers.
fn two_cases() -> Project {
    let project = Project::new(&SH.replace("sh {source}", "{root}/tool {source}"), TWO);
    project.write("tool", "#!/bin/sh\nexec sh \"$@\"\n");
    project
}
