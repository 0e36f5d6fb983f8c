//! JUnit, TAP and the event stream.

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, Run, SH, wait_until};
use crate::{green, mixed, ratcheted, unruly};

pub fn events(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn stdout(project: &Project, arguments: &str) -> String {
    String::from_utf8(project.command(arguments).output().unwrap().stdout).unwrap()
}

#[test]
fn junit_has_a_test_for_each_job() {
    let xml = stdout(&mixed(), "--report junit=-");
    let xml = regex::Regex::new(r#" time="\d+\.\d{3}""#).unwrap().replace_all(&xml, "");
    for part in [
        r#"<testsuites name="crosscheck" tests="5" failures="2" errors="0">"#,
        r#"<testsuite name="main" tests="5" failures="2" errors="0" skipped="1">"#,
        r#"<testcase classname="main.sh" name="tests/pass.sh"/>"#,
        r#"<testcase classname="main.sh" name="tests/known.sh"/>"#,
        r#"name="tests/crash.sh"><failure type="crash" message="crash: "#,
        r#"name="tests/skipped.sh"><skipped type="skip" message="skip: too slow">"#,
        "- the expected line\n  + the actual line",
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
}

#[test]
fn tap_has_a_point_for_each_job() {
    let tap = stdout(&mixed(), "--report tap=-");
    let points: Vec<&str> = tap.lines().filter(|line| !line.starts_with('#')).collect();
    let expected = [
        "TAP version 13",
        "1..5",
        "not ok 1 - main: tests/crash.sh [sh]",
        "not ok 2 - main: tests/fail.sh [sh]",
        "not ok 3 - main: tests/known.sh [sh] # TODO xfail: not written yet",
        "ok 4 - main: tests/pass.sh [sh]",
        "ok 5 - main: tests/skipped.sh [sh] # SKIP too slow",
    ];
    assert_eq!(points, expected);
    assert!(tap.contains("+ the actual line"), "{tap}");
}

#[test]
fn events_hold_what_the_json_report_does() {
    let project = mixed();
    project.run("-j1 --fail-fast --report events=e --report json=j").exits(1);
    let report: Value = serde_json::from_str(&project.read("j")).unwrap();
    let mut events = events(&project.read("e"));
    let (start, end) = (events.remove(0), events.pop().unwrap());
    assert_eq!(start, serde_json::json!({ "event": "start", "format": 1, "jobs": 5 }));
    assert_eq!([&end["event"], &end["conclusion"], &report["conclusion"]], ["end", "failed", "failed"]);
    events.sort_by_key(|event| event["case"].to_string());
    events
        .iter_mut()
        .for_each(|event| assert_eq!(event.as_object_mut().unwrap().remove("event").unwrap(), "job"));
    assert_eq!(&events, report["jobs"].as_array().unwrap());
}

#[test]
fn events_of_a_gate_hold_each_job_of_each_stage() {
    let stages =
        "[stage.one]\nsuites = ['main']\n[stage.two]\nsuites = ['main']\nneeds = ['one']\nenv.CODE = '1'\n";
    let project = Project::new(&format!("{SH}{stages}"), "-- tests/a.sh --\nexit ${CODE:-0}\n");
    project.run("gate --report events=e").exits(1);
    let events = events(&project.read("e"));
    assert_eq!(events[0], serde_json::json!({ "event": "start", "format": 1 }));
    assert_eq!(
        events.iter().filter_map(|event| event["verdict"].as_str()).collect::<Vec<_>>(),
        ["pass", "fail"]
    );
}

#[test]
fn events_arrive_while_the_run_goes_on() {
    let project = Project::new(&format!("{SH}cwd = 'root'\n"), "-- tests/a.sh --\n");
    project.write("tests/b.sh", "until [ -e go ]; do sleep 0.02; done");
    let mut child = project
        .command("-j2 --no-cache --report events=e")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the first job is reported", || {
        project.exists("e") && project.read("e").contains("tests/a.sh")
    });
    project.write("go", "");
    assert!(child.wait().unwrap().success());
    assert_eq!(events(&project.read("e")).len(), 4);
}

#[test]
fn output_and_names_stay_text() {
    let project = unruly();
    project.run("--report junit=x --report tap=t --report events=e --report html=h").exits(1);
    let [xml, tap, stream, html] = ["x", "t", "e", "h"].map(|file| project.read(file));
    for text in [&xml, &tap, &stream, &html] {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text}");
    }
    assert_eq!(xml.matches("</failure>").count(), 1);
    assert!(
        xml.contains(r"\x1b[31m\x00\xff\r") && !xml.contains(['\u{ffff}']) && !xml.contains("<img"),
        "{xml}"
    );
    let points: Vec<&str> = tap.lines().skip(2).filter(|line| !line.starts_with('#')).collect();
    assert_eq!(points, [r"not ok 1 - main: tests/<b>a,b:\\n\#todo.sh [sh]"]);
    assert_eq!(events(&stream).len(), 3);
    assert!(!html.contains("<img") && !html.contains("<!--") && !html.contains("<b>"));
}

#[test]
#[ignore = "needs prove"]
fn prove_agrees_with_the_exit_status() {
    for (project, status) in [(green(), 0), (ratcheted(), 0), (mixed(), 1), (unruly(), 1)] {
        project.run("--report tap=out.tap").exits(status);
        let mut prove = Command::new("prove");
        Run::of(prove.args(["--exec", "cat"]).arg(project.root.join("out.tap")))
            .exits(status)
            .never_says("Parse errors");
    }
}

/// With `JUNIT_SCHEMA` set to a copy of Jenkins's `junit-10.xsd`, this also validates against that.
#[test]
#[ignore = "needs xmllint"]
fn junit_has_only_what_jenkins_allows() {
    let allowed = [
        ("/testsuites", "name time tests failures errors"),
        ("/testsuites/testsuite", "name time tests failures errors skipped"),
        ("/testsuites/testsuite/testcase", "name time classname"),
        ("//testcase/failure | //testcase/error | //testcase/skipped", "type message"),
    ];
    let count = |(path, names): (&str, &str)| {
        format!("count(({path})[not(@*[not(contains(' {names} ', concat(' ', name(), ' ')))])])")
    };
    let query = format!("count(//*) = {}", allowed.map(count).join(" + "));
    for project in [green(), ratcheted(), mixed(), unruly(), Project::new("<&", "")] {
        project.run("--report junit=out.xml");
        let xmllint = |arguments: &[&str]| {
            Run::of(Command::new("xmllint").args(arguments).arg(project.root.join("out.xml")))
        };
        xmllint(&["--xpath", &query]).exits(0).says("true");
        if let Ok(schema) = std::env::var("JUNIT_SCHEMA") {
            xmllint(&["--noout", "--schema", &schema]).exits(0).says("validates");
        }
    }
}

#[test]
fn the_slowest_jobs_are_shown_with_their_timeout() {
    let run = Project::new(&format!("{SH}timeout = 40\n"), "-- tests/a.sh --\nsleep 0.1\n").run("");
    run.exits(0).says("Slowest").says("tests/a.sh [sh] (timeout 40 s)");
    assert_eq!(run.jobs()[0]["timeout"], 40.0);
}
