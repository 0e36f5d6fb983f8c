//! `--remote` with the commands other than `run`.

use crate::mock::Mock;
use crate::support::{Project, SH};
use crate::{TWO, two_cases};

#[test]
fn bless_and_ratchet_write_here_what_happened_there() {
    let (mock, project) = (Mock::start(), Project::new(&format!("{SH}ratchet = 'passing'\n"), TWO));
    project.write("tests/b.sh", "echo $0\n");
    mock.run(&project, "ratchet").exits(0);
    assert!(project.read("passing").contains("a.sh") && !project.read("passing").contains("b.sh"));
    mock.run(&project, "bless").exits(0);
    assert_eq!(project.read("tests/b.stdout"), "$ROOT/tests/b.sh\n");
}

#[test]
fn a_gate_builds_here_and_tests_there() {
    let (mock, project) = (Mock::start(), two_cases());
    let stages = "[stage.build]\nrun = 'cp source tool'\n[stage.test]\nsuites = 'main'\nneeds = 'build'\n";
    project.write("crosscheck.toml", project.read("crosscheck.toml") + stages);
    project.write("source", "#!/bin/sh\nsh \"$1\" # just built\n");
    mock.run(&project, "gate").exits(0);
    assert!(mock.has_seen("just built"));
    assert_eq!(mock.state().runs, 1);
}

#[test]
fn commands_that_need_the_local_cache_refuse() {
    let (mock, project) = (Mock::start(), two_cases());
    for command in ["why", "watch"] {
        mock.run(&project, command).exits(2).says("cannot take `--remote`");
    }
    assert!(mock.state().calls.is_empty());
}
