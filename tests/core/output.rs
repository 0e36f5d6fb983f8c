//! What a person reads.

use std::process::Command;

use crate::support::{Project, Run, SH};

/// Less what depends on the machine.
fn stable(run: &Run) -> String {
    let is_timing = |line: &&str| {
        line.contains("Slowest")
            || line.contains(" jobs in ")
            || line.contains(" ms  ")
            || line.contains(" s  ")
    };
    let start = run.output.rfind("FAIL tests/a.sh [bash]\n").unwrap();
    let lines: Vec<&str> = run.output[start..].lines().filter(|line| !is_timing(line)).collect();
    lines.join("\n").replace(crate::support::BINARY, "crosscheck")
}

#[test]
fn a_failure_shows_its_place_its_diff_and_who_agrees() {
    let config = "
        [engine.sh]
        run = 'sh {source} 2'
        [engine.other]
        extends = 'sh'
        [engine.bash]
        run = 'bash {source} 3'
        [suite.main]
        files = 'tests/*.sh'";
    let files = "-- tests/a.sh --\necho 1; echo $1; echo note >&2; touch made\n-- tests/a.stdout --\n1\n2\n";
    let project = Project::new(config, files);
    let expected = "\
FAIL tests/a.sh [bash]
  tests/a.stdout: stdout differs (- expected, + actual)
      1
    - 2
    + 3
  stderr:
    note
  engines sh = other (pass), bash (fail)
     step bash $ROOT/tests/a.sh 3
     kept .crosscheck/kept/main/tests/a.sh/bash
    rerun crosscheck -e bash tests/a.sh

2 passed, 1 failed, 0 skipped";
    assert_eq!(stable(project.run("").exits(1)), expected);
    assert!(project.exists(".crosscheck/kept/main/tests/a.sh/bash/made"));
    assert_eq!(project.read(".crosscheck/kept/main/tests/a.sh/bash/actual.stdout"), "1\n3\n");
}

#[test]
fn invisible_differences_are_named() {
    for (expected, printed, shown) in [
        (&b"\xff\n"[..], r"\376\n", ["- \\xff", "+ \\xfe"]),
        (b"a\r\n", r"a\n", ["- a\\r", "CRLF"]),
        (b"a\n", "a", ["(no final newline)", "final newlines"]),
        (b"a \n", r"a\n", ["- a·", "ends of lines"]),
        (b"\xef\xbb\xbfa\n", r"a\n", ["\\u{feff}", "byte-order mark"]),
        (b"a b\n", r"a\302\240b\033[2J\n", ["\\u{a0}", "\\x1b[2J"]),
    ] {
        let project = Project::new(SH, &format!("-- tests/a.sh --\nprintf '{printed}'\n"));
        project.write("tests/a.stdout", expected);
        project.run("").exits(1).says(shown[0]).says(shown[1]).never_says("\x1b");
    }
}

#[test]
fn jobs_that_fail_for_one_cause_are_shown_once() {
    let project = Project::new(SH, "");
    for number in 0..30 {
        project.write(&format!("tests/{number}.sh"), "echo \"$0: no standard library\" >&2; exit 1");
        project.write(&format!("tests/{number}.stdout"), number.to_string());
    }
    let run = project.run("");
    run.exits(1).says("and 9 more").says("0 passed, 30 failed");
    assert_eq!(run.output.matches("no standard library").count(), 1, "{}", run.output);
}

#[test]
fn printed_commands_paste_and_run_in_an_awkward_directory() {
    let config = "[engine.it]\nsteps = ['cp {source} prog', 'sh prog {args} {tmp}']\n[suite.main]\nfiles = 'tests/*.sh'\nbase = 'tests'\n";
    let files = "-- tests/it's $a.sh --\ncat; echo \"$1\"\n-- tests/it's $a.stdin --\n100%\\n\n-- tests/it's $a.args --\nx 'y' $z\n-- tests/b.sh --\n";
    let project = Project::named("a b'c$d", config, files);
    let run = project.run("-v -C . --exclude zzz");
    run.exits(1).says("1 passed, 1 failed");
    let paste = |command: &str| {
        Run::of(
            Command::new("sh")
                .args(["-c", command])
                .current_dir(&project.root)
                .env("TMPDIR", project.dir.path()),
        )
    };
    let rerun = run.output.lines().find_map(|line| line.trim().strip_prefix("rerun ")).unwrap();
    paste(rerun).exits(1).says("0 passed, 1 failed").says("by hand");
    let script = run.jobs()[1]["detail"]["script"].as_str().unwrap();
    assert_eq!(paste(script).exits(0).output, "100%\\n\nx 'y' $z\n");
}

#[test]
fn slow_jobs_and_those_near_their_timeout_are_listed() {
    Project::new(&format!("{SH}timeout = 5\n"), "-- tests/a.sh --\nsleep 2.6\n")
        .run("")
        .says("Slowest")
        .says("of 5 s  tests/a.sh");
}

#[test]
fn the_json_report_has_every_job_and_can_go_to_stdout() {
    let project = Project::new(SH, "-- tests/a.sh --\n-- tests/b.sh --\nexit 1\n");
    let output = project.command("--report json=-").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["format"]), (Some(1), &1.into()));
    let job = &report["jobs"][1];
    let fields = ["suite", "case", "engine", "verdict", "cached", "reason"].map(|name| job[name].to_string());
    assert_eq!(
        fields.join(" "),
        r#""main" "tests/b.sh" "sh" "fail" false "it exited with status 1; expected status 0""#
    );
    project.run("--report json=tests/a.sh/x").exits(2).says("cannot write the report");
}

#[test]
fn a_closed_stdout_does_not_change_the_status() {
    let project = Project::new(SH, "-- tests/a.sh --\nexit 1\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(project.command("").stdout(writer).status().unwrap().code(), Some(1));
}

#[test]
fn a_diff_tells_an_escape_from_the_byte_that_it_names() {
    let config = "[engine.sh]\nrun = 'sh {source}'\n[suite.main]\nfiles = '*.sh'\n";
    let project = Project::new(config, "-- a.sh --\nprintf '\\t\\n'\n-- a.stdout --\n\\t\n");
    project.run("").exits(1).says("- \\t  (with a real backslash)\n").says("+ \\t\n");
}

#[test]
fn messages_name_the_field_and_the_way_out() {
    let config = "[engine.sh]\nrun = 'sh {source}'\n[suite.main]\nfiles = '*.sh'\n\
        fields.lines = { file = '{stem}.lines', on = 'stderr', extract = '[0-9]+' }\n";
    let project = Project::new(config, "-- a.sh --\necho line 2 >&2\n-- a.lines --\n1\n");
    project.run("").exits(1).says("`lines` in stderr differs");
    project.write("a.fmt.stdout", "");
    project.run("").exits(2).says("list `fmt` under `other_engines`").says("`ignore`");
    project.write("crosscheck.toml", config.replace("{source}", "{source} {x:1,y:2}"));
    project.run("").exits(2).says("write `{{x:1,y:2}}`");
}
