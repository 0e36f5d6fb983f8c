//! `crosscheck::cargo_test`. This binary tests it by starting itself again as a project's test target.

mod support;

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use support::{Project, Run};

const AS_TARGET: &str = "BE_THE_TEST_TARGET";
const CONFIG: &str = "var.shell = 'no-such-shell'\n[engine.sh]\nrun = '{shell} {source}'\n\
    [suite.main]\nfiles = 'tests/*.sh'\nfields.skip = '{stem}.skip'\n";
const FILES: &str = "-- tests/good.sh --\ntrue\n-- tests/bad.sh --\necho surprise\n\
    -- tests/later.sh --\nfalse\n-- tests/later.skip --\nnot yet\n";

fn main() -> ExitCode {
    if std::env::var_os(AS_TARGET).is_some() {
        return crosscheck::cargo_test(&[("shell", "sh")]);
    }
    let tests: [(&str, fn()); 4] = [
        ("each_job_is_a_test", each_job_is_a_test),
        ("it_speaks_nextests_protocol", it_speaks_nextests_protocol),
        ("jobs_outside_a_ratchet_are_ignored", jobs_outside_a_ratchet_are_ignored),
        ("a_run_that_proves_nothing_fails", a_run_that_proves_nothing_fails),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit_code()
}

fn target(project: &Project, arguments: &str) -> Run {
    let mut command = Command::new(std::env::current_exe().unwrap());
    Run::of(command.env(AS_TARGET, "1").current_dir(&project.root).args(arguments.split_whitespace()))
}

fn each_job_is_a_test() {
    let project = Project::new(CONFIG, FILES);
    let run = target(&project, "");
    run.exits(101).says("1 passed; 1 failed; 1 ignored").says("+ surprise");
    run.says("crosscheck --var shell=sh -e sh tests/bad.sh").never_says("\x1b");
    target(&project, "--skip bad").exits(0).says("1 passed; 0 failed; 1 ignored");
    target(&project, "--include-ignored later").exits(0).says("0 passed; 0 failed; 1 ignored");
    // Cargo gives one filter to every target.
    target(&project, "a_unit_test").exits(0).says("0 passed");
}

fn it_speaks_nextests_protocol() {
    let project = Project::new(CONFIG, FILES);
    let line = |stem| format!("main::tests/{stem}.sh::sh: test\n");
    assert_eq!(target(&project, "--list --format terse").output, ["bad", "good", "later"].map(line).concat());
    assert_eq!(target(&project, "--list --format terse --ignored").output, line("later"));
    target(&project, "--exact main::tests/good.sh::sh --nocapture").exits(0).says("1 passed");
    target(&project, "--exact main::tests/bad.sh::sh --nocapture").exits(101).says("+ surprise");
}

fn jobs_outside_a_ratchet_are_ignored() {
    let project = Project::new(&format!("{CONFIG}ratchet = 'passing'\n"), FILES);
    target(&project, "").exits(2).says("does not exist");
    project.run("ratchet --var shell=sh").exits(0);
    target(&project, "").exits(0).says("1 passed; 0 failed; 2 ignored");
    target(&project, "--ignored").exits(101).says("+ surprise");
}

fn a_run_that_proves_nothing_fails() {
    let fails = |config: &str, message| _ = target(&Project::new(config, FILES), "").exits(2).says(message);
    fails(&CONFIG.replace("'{shell} ", "'no-{shell} "), "`no-sh` is not on the PATH");
    fails(&CONFIG.replace("files", "flies"), "did you mean `files`");
    fails(&format!("{CONFIG}defaults.skip = 'all'\n"), "every job is skipped");
}
