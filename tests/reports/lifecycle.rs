//! However a run ends, all its reports agree with its exit status.

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::formats::events;
use crate::support::{Project, Run, SH, command_in, signal, wait_until};
use crate::{green, mixed, ratcheted};

const ALL: &str = "--report json=r/json --report=junit=r/xml --report tap=r/tap --report html=r/html --report events=r/events";

/// Each report holds `message`, and is red unless the conclusion is green.
#[track_caller]
fn check(project: &Project, conclusion: &str, message: &str) {
    let [json, xml, tap, html, stream] =
        ["json", "xml", "tap", "html", "events"].map(|f| project.read(&format!("r/{f}")));
    for text in [&json, &xml, &tap, &html, &stream] {
        assert!(text.contains(message), "no {message:?} in {text}");
    }
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["conclusion"], conclusion);
    assert_eq!(events(&stream).pop().unwrap()["conclusion"], conclusion);
    assert!(html.contains(&format!(r#""conclusion":"{conclusion}""#)));
    let is_red = conclusion != "green";
    assert_eq!(xml.contains("<failure") || xml.contains("<error"), is_red, "{xml}");
    assert_eq!(
        tap.lines().any(|line| line.starts_with("not ok") && !line.contains(" # TODO")),
        is_red,
        "{tap}"
    );
    let points = tap.lines().filter(|line| line.starts_with("ok") || line.starts_with("not ok")).count();
    assert!(tap.contains(&format!("\n1..{points}\n")), "{tap}");
}

fn with_green_reports() -> Project {
    let project = green();
    project.run(ALL).exits(0);
    check(&project, "green", "tests/a.sh");
    project
}

/// A run that has reached a job which never ends.
fn stuck(project: &Project) -> Child {
    project.write("tests/b.sh", format!(": > '{}/started'; sleep 600", project.root.display()));
    let child =
        project.command(&format!("-j1 {ALL}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the job starts", || project.exists("started"));
    child
}

#[test]
fn one_failure_exits_1_under_each_reporter() {
    let project = mixed();
    for format in ["json", "junit", "tap", "html", "events"] {
        project.run(&format!("--report {format}=-")).exits(1).says("2 failed");
    }
    project.run(ALL).exits(1);
    check(&project, "failed", "the actual line");
}

#[test]
fn a_failure_outside_the_ratchet_is_no_failure() {
    let project = ratcheted();
    project.run(ALL).exits(0);
    check(&project, "green", "tests/b.sh");
    assert!(project.read("r/xml").contains(r#"<skipped type="fail" message="fail outside the ratchet"#));
}

#[test]
fn nothing_but_skips_is_red() {
    let project = mixed();
    project.run(&format!("{ALL} tests/skipped.sh")).exits(2);
    check(&project, "unproven", "too slow");
}

#[test]
fn an_error_of_the_whole_run_is_red() {
    let project =
        Project::new(&SH.replace("sh {source}", "{root}/tool {source}"), "-- tool --\n#!/bin/sh\nsh $1\n");
    project.write("tests/a.sh", format!("echo >> '{}/tool'", project.root.display()));
    project.run(ALL).exits(2);
    check(&project, "unproven", "changed during the run");
}

#[test]
fn a_run_that_cannot_start_replaces_green_reports() {
    let missing = SH.replace("sh {source}", "no-such-program");
    for (config, arguments, message) in [
        ("[suit.a]", "", "unknown key"),
        (&missing, "", "no-such-program"),
        (SH, "-e other", "other"),
        (SH, "--no-such-option", "bad usage"),
        (SH, "--report jnuit=x", "bad usage"),
        (SH, "--report tap=tests", "cannot write the report"),
        (SH, "--report tap=r/json --report json=r/json", "two reports"),
    ] {
        let project = with_green_reports();
        project.write("crosscheck.toml", config);
        Run::of(&mut command_in(project.dir.path(), &format!("-C project {arguments} {ALL}"))).exits(2);
        check(&project, "unproven", message);
    }
}

#[test]
fn a_report_named_by_a_variable_is_replaced_too() {
    let run = Project::new("[suit.a]", "").run("");
    assert_eq!(run.exits(2).report["conclusion"], "unproven");
}

#[test]
fn commands_that_write_no_report_leave_it_alone() {
    let project = with_green_reports();
    project.run(&format!("run --help {ALL}")).exits(0);
    project.run_with("lint -e other", &[("CROSSCHECK_REPORT", "json=r/json")]).exits(2);
    check(&project, "green", "tests/a.sh");
}

#[test]
fn an_interrupted_run_says_so() {
    let in_warmup = SH.replace("[suite", "warmup = 'sh {root}/tests/b.sh'\n[suite");
    for (config, name) in [(SH, "INT"), (SH, "TERM"), (&in_warmup, "INT")] {
        let project = with_green_reports();
        project.write("crosscheck.toml", config);
        let mut child = stuck(&project);
        signal(child.id(), name);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        check(&project, "interrupted", "interrupted");
    }
}

#[test]
fn a_killed_run_leaves_nothing_green() {
    let project = with_green_reports();
    let mut child = stuck(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    for file in ["r/json", "r/xml", "r/tap", "r/html"] {
        assert!(project.read(file).contains("the run did not finish"), "{file}");
    }
    assert!(events(&project.read("r/events")).iter().all(|event| event["event"] != "end"));
}

#[test]
fn a_pipe_gets_one_report() {
    let output = green().command("--report tap=/dev/stderr").output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "TAP version 13\n1..1\nok 1 - main: tests/a.sh [sh]\n"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for format in ["junit", "events"] {
        green()
            .run(&format!("--report {format}=/dev/full"))
            .exits(2)
            .says("cannot write the report /dev/full");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_leaves_no_other_green() {
    let project = green();
    project.run(&format!("{ALL} --report tap=/dev/full")).exits(2);
    check(&project, "unproven", "cannot write the report");
}

#[test]
fn two_spellings_of_one_file_are_refused() {
    green().run("--report json=out --report tap=./out").exits(2).says("two reports would go to");
}
