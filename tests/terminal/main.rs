//! Sessions on a terminal, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod bless;
mod checks;
mod engines;
mod limits;
mod readiness;
mod reading;

use support::Project;

/// Runs `*.t` and `*.md` on bash, which has a line editor. More keys of the engine can follow.
const BASH: &str = r#"
[suite.main]
transcripts = "*.{t,md}"
timeout = 30
[engine.bash]
run = "bash --norc --noprofile"
prompt = "$ "
continuation = "> "
env = { PS1 = "$ ", PS2 = "> ", BASH_SILENCE_DEPRECATION_WARNING = "1" }
"#;

/// A REPL in line mode, with the system's echo.
const PLAIN: &str = r#"#!/bin/sh
while printf '>>> '; IFS= read -r line; do eval "$line"; done
"#;

fn bash(files: &str) -> Project {
    Project::new(BASH, files)
}

/// `suite` and `engine` are more keys.
fn plain(suite: &str, engine: &str, files: &str) -> Project {
    let reader = if suite.contains("transcripts") || suite.contains("files") {
        ""
    } else {
        "transcripts = '*.{t,md}'"
    };
    let config = format!(
        "[suite.main]\n{reader}\n{suite}\n[engine.plain]\nrun = '{{root}}/repl'\nprompt = '>>> '\n{engine}\n"
    );
    let project = Project::new(&config, files);
    project.write("repl", PLAIN);
    project
}
