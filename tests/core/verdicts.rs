//! What never counts as a pass, a rejection or a known failure.

use crate::support::{Project, SH, SLEEPERS_TIME_OUT};

/// Each program as a plain case, as one that must be rejected, and as a known failure.
fn three_ways(config: &str, program: &str) -> Project {
    let project = Project::new(config, "-- tests/reject.exit --\nnonzero\n-- tests/known.xfail --\n");
    ["plain", "reject", "known"].iter().for_each(|name| project.write(&format!("tests/{name}.sh"), program));
    project
}

#[test]
fn a_breakdown_satisfies_nothing() {
    let config = format!("{SH}{SLEEPERS_TIME_OUT}\nmax_output = 1000\ncrash = 'ICE:'\n");
    for (program, verdict) in [
        ("echo 'error: bad' >&2; kill -ABRT $$", "crash"),
        ("echo \"thread 'main' panicked at x.rs:1:1:\" >&2; exit 1", "crash"),
        ("echo '==1==ERROR: AddressSanitizer: heap-use-after-free' >&2", "crash"),
        ("echo 'x.c:1:2: runtime error: signed integer overflow' >&2", "crash"),
        ("echo 'ICE: here' >&2; exit 1", "crash"),
        ("sh -c 'kill -SEGV $$'; exit $?", "crash"),
        ("echo wrong; sleep 30", "timeout"),
        ("no-such-program-anywhere", "error"),
        ("no-such-program-anywhere 2>&1", "error"),
    ] {
        three_ways(&config, program)
            .run("")
            .has(&format!("plain={verdict} reject={verdict} known={verdict}"));
    }
    three_ways(&config, "yes")
        .run("")
        .exits(1)
        .has("plain=fail reject=fail known=fail")
        .says("limit of 1000 bytes");
}

#[test]
fn a_status_is_not_a_signal_or_a_timeout() {
    for status in [139, 124] {
        three_ways(SH, &format!("exit {status}")).run("").exits(1).has("plain=fail reject=pass known=xfail");
    }
}

#[test]
fn a_signal_inside_a_shell_step_is_a_crash() {
    let config = SH.replace("run = \"sh {source}\"", "shell = 'output=$(sh {source})'");
    three_ways(&config, "kill -SEGV $$").run("").has("plain=crash reject=crash known=crash").says("SIGSEGV");
}

#[test]
fn a_case_can_name_its_signal() {
    let files = "
-- tests/named.sh --
kill -ABRT $$
-- tests/named.exit --
SIGABRT
-- tests/other.sh --
kill -SEGV $$
-- tests/other.exit --
abrt
-- tests/number.sh --
kill -ABRT $$
-- tests/number.exit --
134
-- tests/status.sh --
exit 134
-- tests/status.exit --
SIGABRT
";
    Project::new(SH, files).run("").has("named=pass other=crash number=crash status=fail");
    Project::new(&format!("{SH}shell_status = true"), files)
        .run("")
        .has("named=pass other=crash number=pass status=fail");
}

#[test]
fn a_case_can_name_its_panic() {
    let report = "thread 'main' panicked at x.rs:1:1:\n";
    let project = Project::new(
        SH,
        &format!("-- tests/a.sh --\nprintf \"{report}\" >&2\n-- tests/a.stderr --\n{report}"),
    );
    project.run("").exits(0);
}

#[test]
fn a_bad_exit_file_is_an_error_with_its_name() {
    for content in ["nonzreo", "256", "", "-1"] {
        let project = Project::new(SH, "-- tests/a.sh --\n");
        project.write("tests/a.exit", content);
        project.run("").exits(2).has("a=error").says("tests/a.exit");
        project.run("lint").exits(2).says("tests/a.exit");
    }
}

#[test]
fn a_missing_program_stops_the_run_with_one_message() {
    for command in
        ["no-such-program {source}", "{root}/build/mylang {source}", "sh {root}/interp.sh {source}"]
    {
        let run = three_ways(&SH.replace("sh {source}", command), "exit 1").run("");
        run.exits(2).never_says("passed");
        assert_eq!(run.output.matches("error:").count(), 1, "{}", run.output);
    }
}

#[test]
fn an_optional_engine_is_skipped_except_in_ci() {
    let project = Project::new(
        &format!("{SH}[engine.jit]\nrun = 'no-such-jit {{source}}'\noptional = true\n"),
        "-- tests/a.sh --\n",
    );
    project.run("").exits(0).has("a:sh=pass a:jit=skip").says("1 passed, 0 failed, 1 skipped");
    project.run("-e jit").exits(2).says("nothing was checked");
    project.run_with("", &[("CI", "true")]).exits(2).says("no-such-jit");
}

#[test]
fn a_fixed_known_failure_is_reported_even_if_it_is_a_rejection() {
    let files = "-- tests/a.sh --\nexit 1\n-- tests/a.exit --\nnonzero\n-- tests/a.xfail --\nwas accepted\n";
    Project::new(SH, files).run("").exits(1).has("a=xpass").says("remove tests/a.xfail");
}

#[test]
fn outputs_that_differ_only_past_the_limit_fail() {
    let project = Project::new(
        &format!("{SH}max_output = 8\n"),
        "-- tests/a.sh --\necho 123456789x\n-- tests/a.stdout --\n123456789y\n",
    );
    project.run("").exits(1).has("a=fail").says("max_output");
}

#[test]
fn a_pass_on_retry_is_flaky() {
    let project = Project::new(
        &format!("{SH}cwd = 'root'\n"),
        "-- tests/a.sh --\n[ -e once ] || { touch once; exit 1; }\n-- tests/b.sh --\nexit 1\n",
    );
    project.run("--retries 2").exits(1).has("a=flaky b=fail").says("it passed on a retry");
}

#[test]
fn a_tool_that_changes_during_the_run_voids_it() {
    for options in ["", "--no-cache"] {
        let config =
            "[engine.it]\nrun = '{root}/tool {source}'\n[suite.main]\nfiles = 'tests/*.sh'\ncwd = 'root'\n";
        let files = "-- tool --\n#!/bin/sh\nexec sh $1\n-- tests/a.sh --\necho '# rebuilt' >> tool\n";
        Project::new(config, files).run(options).exits(2).says("changed during the run");
    }
}

#[test]
fn a_phase_that_accepts_what_it_must_reject_is_a_failure_that_can_be_known() {
    let config = r#"
        engine.it.steps = [{ name = "parse", run = "true" }, "false"]
        [suite.main]
        files = "tests/*.my"
        defaults.reject = "parse"
        rule = [{ when = "stem == known", xfail = "no range check yet" }]"#;
    let project = Project::new(config, "-- tests/a.my --\n-- tests/known.my --\n");
    project.run("").has("a=fail known=xfail").says("it must be rejected by `parse`, but it was accepted");
    project.write("crosscheck.toml", config.replace("\"true\"", "\"false\""));
    project.run("").has("a=pass known=xpass").says("crosscheck.toml:6 marks it as a known failure");
}

#[test]
fn a_crash_report_counts_only_with_a_crash_or_where_nobody_asked_for_it() {
    let config = format!("{SH}fields.stderr_contains = '{{stem}}.has'");
    let files = "
-- tests/asked.sh --
echo before >&2; echo \"thread 'main' panicked at a.rs\" >&2
-- tests/asked.has --
panicked at
-- tests/other.sh --
echo before >&2; echo \"thread 'main' panicked at a.rs\" >&2
-- tests/other.has --
before
-- tests/words.sh --
echo Segmentation fault >&2
";
    let run = Project::new(&config, files).run("");
    run.has("asked=pass other=crash words=pass").says("crashed: thread 'main' panicked at a.rs");
}
