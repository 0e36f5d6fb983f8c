//! The server's action cache gives no stale pass and no failure.

#![cfg(target_os = "linux")]

use crate::mock::Mock;
use crate::support::{Project, SH};
use crate::verdicts::{REPL, SESSIONS};
use crate::{TWO, two_cases};

#[test]
fn a_repeat_runs_and_uploads_nothing_even_from_another_checkout() {
    let mock = Mock::start();
    mock.run(&two_cases(), "").exits(0).ran("a b");
    let uploads = mock.state().uploads.len();
    let other = two_cases();
    other.run_with(&format!("-j 3 {}", mock.options()), &[("PATH", "/elsewhere")]).exits(0).ran("");
    assert_eq!(mock.state().uploads.len(), uploads);
}

#[test]
fn a_change_to_a_shipped_file_runs_its_pack_again() {
    let (mock, project) = (Mock::start(), two_cases());
    mock.run(&project, "--remote-pack 1").exits(0);
    project.write("tests/a.sh", "echo z\n");
    mock.run(&project, "--remote-pack 1").has("a=fail b=pass").ran("a");
    project.write("tool", "#!/bin/sh\n");
    mock.run(&project, "--remote-pack 1").has("a=fail b=fail");
}

/// The mock's workers see this machine's files, so those beside the root play their toolchain.
fn with_toolchain(suite: &str) -> Project {
    let project = Project::new("", TWO);
    let dir = project.dir.path().display();
    project.write("crosscheck.toml", SH.replace("sh {source}", &format!("{dir}/driver {{source}}")) + suite);
    project.write("../driver", format!("#!/bin/sh\n. {dir}/library\n. \"$1\"\n"));
    project.write("../library", ": one\n");
    project
}

#[test]
fn a_change_deep_in_the_workers_toolchain_is_noticed() {
    let (mock, project) = (Mock::start(), with_toolchain(""));
    mock.run(&project, "").exits(0);
    mock.run(&project, "").ran("");
    project.write("../library", ": two\n");
    mock.run(&project, "").exits(0).ran("a b");
    mock.run(&project, "").ran("");
    project.write("../library", "exit\n");
    mock.run(&project, "").has("a=fail b=fail");
}

#[test]
fn a_failure_in_a_cached_pack_runs_again_alone() {
    let (mock, project) = (Mock::start(), two_cases());
    project.write("tests/b.sh", "echo wrong\n");
    mock.run(&project, "").has("a=pass b=fail");
    let uploads = mock.state().uploads.len();
    mock.run(&project, "").has("a=pass b=fail").ran("b");
    assert_eq!(mock.state().uploads.len(), uploads);
    mock.run(&project, "").has("a=pass b=fail").ran("b");
}

#[test]
fn a_job_whose_reads_are_unknown_always_runs() {
    let (mock, project) = (Mock::start(), two_cases());
    project.write("tests/b.sh", format!("echo b | tee -a {}/log\n", project.dir.path().display()));
    mock.run(&project, "").exits(0);
    mock.run(&project, "").exits(0).ran("b");
    assert_eq!(project.read("../log"), "b\nb\n");
}

#[test]
fn a_session_is_cached_like_any_job() {
    let (mock, project) =
        (Mock::start(), Project::new(&format!("{REPL}[suite.main]\ntranscripts = '*.t'\n"), SESSIONS));
    mock.run(&project, "").ran("errs talks");
    mock.run(&project, "").ran("errs");
}

#[test]
fn no_cache_neither_reads_nor_fills_it() {
    let (mock, project) = (Mock::start(), two_cases());
    mock.run(&project, "--no-cache").ran("a b");
    assert!(mock.state().results.is_empty() && mock.state().executions[0].skip_cache_lookup);
    mock.run(&project, "").ran("a b");
    mock.run(&project, "--no-cache").ran("a b");
    let uncached = with_toolchain("cache = false\n");
    mock.run(&uncached, "").exits(0);
    mock.run(&uncached, "").exits(0).ran("a b");
}

#[test]
fn a_cached_result_whose_output_is_gone_runs_again() {
    let (mock, project) = (Mock::start(), two_cases());
    mock.run(&project, "").exits(0);
    mock.state().blobs.clear();
    mock.run(&project, "").exits(0).ran("a b");
}

#[test]
fn a_batched_engine_does_not_keep_its_peer_out_of_the_cache() {
    let config = r#"
        [engine.plain]
        run = "cat {source}"
        [engine.batched]
        run = "cat"
        stdin = "{source}"
        batch = { input_end = ";", output_end = ";" }
        [suite.main]
        files = "*.in"
        oracle = "plain"
    "#;
    let (mock, project) = (Mock::start(), Project::new(config, "-- a.in --\none\n-- b.in --\ntwo\n"));
    mock.run(&project, "").exits(0).ran("a:plain a:batched b:plain b:batched");
    mock.run(&project, "").exits(0).ran("a:batched b:batched");
}
