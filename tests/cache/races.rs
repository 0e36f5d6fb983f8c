//! Files that change while a step runs.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::{Project, Run, wait_until};

/// A step waits in its own scratch directory, since a look outside would be an input too.
const CONFIG: &str = "engine.sh.run = 'sh -e {source} {root}'\nsuite.main.files = 'tests/*.sh'";
const PAUSE: &str = ": >paused; while [ ! -e go ]; do sleep 0.01; done";

/// Runs with `change` made while the job pauses.
fn run_around(project: &Project, change: impl FnOnce()) -> Run {
    let scratch = project.dir.path().join("scratch");
    let paused = || -> Option<PathBuf> {
        let runs = fs::read_dir(&scratch).into_iter().flatten().flatten();
        let privates = runs.flat_map(|run| fs::read_dir(run.path()).into_iter().flatten().flatten());
        privates.map(|private| private.path().join("work")).find(|work| work.join("paused").exists())
    };
    std::thread::scope(|threads| {
        let run = threads.spawn(|| project.run("--scratch-dir ../scratch"));
        wait_until("the job pauses", || paused().is_some());
        change();
        wait_until("the job ends", || {
            paused().inspect(|work| _ = fs::write(work.join("go"), ""));
            run.is_finished()
        });
        run.join().unwrap()
    })
}

/// A file that has been at rest is hashed only after the step, and a fresh one before.
fn at_rest(program: &str, files: &str) -> Project {
    let project = Project::new(CONFIG, files);
    project.write("tests/a.sh", program.replace("PAUSE", PAUSE));
    std::thread::sleep(Duration::from_millis(50));
    project
}

#[test]
fn what_a_step_read_is_not_taken_for_what_came_after() {
    for (look, file) in [("grep -q good $1/data", "data"), ("[ \"$(ls $1/lib)\" = a ]", "lib/b")] {
        let project = at_rest(&format!("{look}; PAUSE"), "-- data --\ngood\n-- lib/a --\n");
        run_around(&project, || project.write(file, "evil\n")).has("a=pass");
        project.run("").has("a=fail");
    }
}

#[test]
fn what_a_step_read_is_not_taken_for_what_came_before() {
    for (look, file, before) in
        [("grep -q good $1/data", "data", Some("evil\n")), ("[ -e $1/new ]", "new", None)]
    {
        let project = at_rest(&format!("{look} || true; PAUSE; {look}"), "-- data --\nevil\n");
        run_around(&project, || project.write(file, "good\n")).has("a=pass");
        before.map_or_else(|| project.remove(file), |content| project.write(file, content));
        run_around(&project, || {}).has("a=fail");
    }
}

#[test]
fn a_name_that_comes_and_goes_leaves_the_step_cached() {
    let project = at_rest("ls $1/lib >/dev/null; PAUSE", "-- lib/a --\n");
    let blink = || {
        project.write("lib/b", "");
        project.remove("lib/b");
    };
    run_around(&project, blink).has("a=pass");
    project.run("why").says("is cached");
}

#[test]
fn a_tool_behind_a_script_that_is_rebuilt_voids_the_run() {
    let project = at_rest("$1/tool; PAUSE", "-- tool --\n#!/bin/sh\n");
    let rebuild = || project.write("tool", "#!/bin/sh\n# rebuilt\n");
    run_around(&project, rebuild).exits(2).says("tool` changed during the run");
}
