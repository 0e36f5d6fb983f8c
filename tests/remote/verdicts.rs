//! A job means the same on a worker as it does here.

use crate::mock::Mock;
use crate::support::{Project, SH};

pub const EVERY_VERDICT: &str = r#"
-- tests/pass.sh --
echo "$PWD $HOME $0"
-- tests/pass.stdout --
$TMP $HOME $ROOT/tests/pass.sh
-- tests/fail.sh --
echo wrong
-- tests/xfail.sh --
exit 1
-- tests/xfail.xfail --
-- tests/xpass.sh --
-- tests/xpass.xfail --
-- tests/crash.sh --
kill -s SEGV $$
-- tests/status.sh --
exit 139
-- tests/status.exit --
139
-- tests/timeout.sh --
sleep 60
-- tests/timeout.timeout --
0.2
-- tests/skip.sh --
-- tests/skip.skip --
not today
-- tests/error.sh --
-- tests/error.timeout --
soon
-- tests/stdin.sh --
cat
-- tests/stdin.stdin --
fed
-- tests/stdin.stdout --
fed
"#;
pub const SIDECARS: &str = "fields.timeout = \"{stem}.timeout\"\nfields.skip = \"{stem}.skip\"\n";
pub const VERDICTS: &str = "pass=pass fail=fail xfail=xfail xpass=xpass crash=crash status=pass timeout=timeout skip=skip error=error stdin=pass";

pub const REPL: &str = "[engine.repl]\nrun = '{root}/repl'\nprompt = '>>> '\n";
pub const SESSIONS: &str = r#"
-- repl --
#!/bin/sh
while printf '>>> '; IFS= read -r line; do eval "$line"; done
-- talks.t --
>>> [ -t 0 ] && echo terminal
terminal
>>> echo $0
$ROOT/repl
-- errs.t --
>>> echo 1
2
"#;

/// Here, then remotely: cold, from the server's cache, and without it.
#[track_caller]
fn agrees(project: &Project, verdicts: &str) {
    let mock = Mock::start();
    project.run("--no-cache").has(verdicts);
    for arguments in ["", "", "--no-cache"] {
        mock.run(project, arguments).has(verdicts);
    }
}

#[test]
fn every_verdict_is_the_local_one_wherever_the_project_is() {
    agrees(&Project::named("it's a $project", &format!("{SH}{SIDECARS}"), EVERY_VERDICT), VERDICTS);
}

#[test]
fn output_past_the_limit_fails_and_large_output_arrives_whole() {
    let project = Project::new(&format!("{SH}max_output = 1000000\n"), "-- tests/endless.sh --\nyes\n");
    project.write("tests/large.sh", "yes | head -n 300000");
    project.write("tests/large.stdout", "y\n".repeat(300_000));
    agrees(&project, "endless=fail large=pass");
}

#[test]
fn steps_share_a_scratch_directory_and_an_oracle_is_heeded() {
    let config = r#"
        [engine.direct]
        run = "sh {source}"
        [engine.staged]
        steps = [{ run = "sed s/old/new/ {source}", stdout = "prog" }, "sh prog"]
        [suite.main]
        files = "tests/*.sh"
        oracle = "direct"
    "#;
    let project = Project::new(config, "-- tests/same.sh --\necho 1\n-- tests/other.sh --\necho old\n");
    agrees(&project, "same:direct=pass same:staged=pass other:direct=pass other:staged=fail");
}

#[test]
fn fixtures_run_in_their_own_directory() {
    let config = "[engine.sh]\nrun = 'sh {source}'\n[suite.main]\ndirs = 'tests/*'\nsource = 'main.sh'\ncwd = 'case'\n";
    let files = "-- tests/one/main.sh --\ncat deep/data\n-- tests/one/deep/data --\n1\n-- tests/one/expected.stdout --\n1\n";
    agrees(&Project::new(config, files), "one=pass");
}

#[test]
fn a_batch_keeps_to_its_size() {
    let config = r#"
        [engine.it]
        run = "sh {root}/server"
        stdin = "{source}"
        batch = { size = 2, input_end = "\n", output_end = ";" }
        [suite.main]
        files = "tests/*.in"
    "#;
    let server = "-- server --\nn=0; while read -r line; do n=$((n + 1)); [ $n -le 2 ] || exit; printf \"$line;\"; done\n";
    let project = Project::new(config, server);
    for (name, expected) in [("a", "a"), ("b", "b"), ("c", "c"), ("d", "other")] {
        project.write(&format!("tests/{name}.in"), name);
        project.write(&format!("tests/{name}.stdout"), expected);
    }
    agrees(&project, "a=pass b=pass c=pass d=fail");
}

#[test]
fn a_session_is_held_on_the_workers_terminal() {
    agrees(
        &Project::new(&format!("{REPL}[suite.main]\ntranscripts = '*.t'\n"), SESSIONS),
        "talks=pass errs=fail",
    );
}

#[test]
fn run_lines_have_their_tools() {
    let files = "
-- tests/piped.test --
RUN: cat %S/data | FileCheck %s
CHECK: hello
-- tests/shell.test --
RUN: for i in 1; do cat %S/data; done | FileCheck %s
CHECK: hello
-- tests/wrong.test --
RUN: echo bye | FileCheck %s
CHECK: hello
-- tests/data --
hello
";
    agrees(&Project::new("[suite.main]\nlit = 'tests/*.test'\n", files), "piped=pass shell=pass wrong=fail");
}
