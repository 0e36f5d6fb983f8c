//! Where lit is green by accident, and limits.

use crate::{check, project};

const NEVER_GREEN: &[(&str, &str)] = &[
    ("error", "RUN: not missing-tool"),
    ("error", "RUN: not --crash missing-tool"),
    ("error", "RUN: missing-tool || true"),
    ("error", "XFAIL: * // RUN: missing-tool | FileCheck %s // CHECK: a"),
    ("error", "XFAIL: * // RUN: wraps missing-tool 2>&1 | FileCheck %s // CHECK: zebra"),
    ("error", "RUN: not wraps missing-tool"),
    ("crash", "RUN: not aborts"),
    ("crash", "RUN: not not aborts"),
    ("crash", "RUN: not aborts 2>&1 | FileCheck %s // CHECK: bad input"),
    ("crash", "RUN: not panics"),
    ("crash", "XFAIL: * // RUN: aborts | FileCheck %s // CHECK: a"),
    ("crash", "XFAIL: * // RUN: wraps aborts"),
];

#[test]
fn a_crash_or_a_missing_tool_is_never_green() {
    check("", NEVER_GREEN);
    check(
        "",
        &[
            ("crash", "RUN: aborts || true"),
            ("crash", "RUN: not wraps aborts"),
            ("crash", "RUN: not panics 2>&1 | FileCheck %s // CHECK: bad input"),
            ("crash", "RUN: not panics 2>&1 | grep bad"),
            ("crash", "RUN: not panics 2> %t"),
            ("pass", "RUN: not panics 2>&1 | FileCheck %s // CHECK: panicked at"),
            ("pass", "RUN: not sh -c 'exit 139'"),
        ],
    );
}

#[test]
fn nor_is_it_in_a_shell() {
    let in_shell = NEVER_GREEN.iter().map(|(verdict, test)| (*verdict, format!("RUN: (true) // {test}")));
    let tests: Vec<(&str, String)> = in_shell.collect();
    let mut rows: Vec<(&str, &str)> = tests.iter().map(|(verdict, test)| (*verdict, test.as_str())).collect();
    rows.extend([("crash", "RUN: ! aborts"), ("error", "RUN: ! missing-tool")]);
    check("", &rows);
}

#[test]
fn a_missing_tool_stops_only_its_own_tests() {
    let files = "-- tests/a.test --\nRUN: missing-tool\n-- tests/b.test --\nRUN: true\n";
    project("", files).run("").exits(2).has("a=error b=pass").says("`missing-tool` is not on the PATH");
    project("[engine.lit]\noptional = true", files).run("").has("a=skip b=skip");
}

#[test]
fn limits_hold_for_every_command_of_a_pipeline() {
    let files = "
-- tests/slow.test --
XFAIL: *
RUN: echo | not sleep 100 | cat
-- tests/endless.test --
XFAIL: *
RUN: yes | FileCheck %s
-- tests/large.test --
RUN: seq 100000 > %t
RUN: not FileCheck %s < %t
CHECK: zebra
-- tests/sleeper.test --
RUN: sh -c 'sleep 100 & echo a' | cat | count 1
";
    let config = "max_output = 100000\n[[suite.main.rule]]\nwhen = 'stem == slow'\ntimeout = 0.2";
    let run = project(config, files).run("");
    run.has("slow=timeout endless=fail large=fail sleeper=pass")
        .says("`sleep` timed out")
        .says("`max_output`");
}

#[test]
fn what_would_replace_the_run_lines_is_an_error() {
    for (config, why) in [
        ("engine.lit.batch = { input_end = ';', output_end = ';' }", "has a `batch`, so it cannot run lit"),
        ("engine.lit.prompt = '> '", "has a `prompt`, so it cannot run lit"),
        ("suite.main.rule = [{ run = 'false' }]", "a rule gives steps to a lit test"),
    ] {
        let config = format!("suite.main.lit = '*.t'\n{config}");
        let project = crate::support::Project::new(&config, "-- a.t --\nRUN: cat %s | count 9\n");
        project.run("").exits(2).has("a=error").says(why);
    }
}
