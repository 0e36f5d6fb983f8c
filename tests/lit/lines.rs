//! What a `RUN` line means, with and without a shell.

use std::process::Command;

use crate::support::Project;
use crate::{LIT, check, project};

/// Each row is a verdict and a test that needs no shell.
const PLAIN: &[(&str, &str)] = &[
    ("fail", "RUN: false | cat"),
    ("pass", "RUN: seq 100000 | cat | sort -n 2>&1 | cat | count 100000"),
    ("fail", "RUN: seq 3 | count 2"),
    ("pass", "RUN: false || true && true; true"),
    ("fail", "RUN: true || true && false"),
    ("pass", "RUN: not false // RUN: not not true // RUN: echo a | not grep b"),
    ("fail", "RUN: not true"),
    ("fail", "RUN: not cat < missing"),
    ("pass", "RUN: not --crash aborts 2>&1 | FileCheck %s // CHECK: bad input"),
    ("fail", "RUN: not --crash false"),
    ("pass", "RUN: env A=1 not env -u A printenv A // RUN: env A='1 2' printenv A | grep -qx '1 2'"),
    ("pass", "RUN: echo a >%t // RUN: echo b >> %t // RUN: FileCheck %s <%t // CHECK: a // CHECK-NEXT: b"),
    (
        "pass",
        "RUN: sh -c 'echo out; echo err >&2' 2>&1 >/dev/null | FileCheck %s // CHECK-NOT: out // CHECK: err",
    ),
    ("pass", "RUN: sh -c 'echo out; echo err >&2' &> %t // RUN: count 2 < %t"),
    (
        "pass",
        "RUN: echo a | not FileCheck %s 2>&1 | FileCheck %s --check-prefix=SAID // CHECK: b // SAID: not found",
    ),
    ("pass", "RUN: echo A | env FILECHECK_OPTS=--ignore-case FileCheck %s // CHECK: a"),
    (
        "pass",
        "RUN: rm -rf %t; mkdir %t && cd %t && touch here // RUN: test -f here // RUN: cd .. // RUN: test ! -f here",
    ),
    ("fail", "RUN: cd missing"),
    ("pass", "RUN: export A=1 // RUN: printenv A"),
];

#[test]
fn plain_lines_need_no_shell() {
    // No line can reach a real `bash` here.
    let tools = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/usr/bin/false", tools.path().join("bash")).unwrap();
    check(&format!("[engine.lit]\nenv.PATH = '{}:$PATH'", tools.path().display()), PLAIN);
}

#[test]
fn plain_lines_mean_the_same_with_prefork() {
    check("[engine.lit]\nprefork = true", PLAIN);
}

#[test]
fn plain_lines_mean_the_same_in_a_shell() {
    let tests: Vec<String> = PLAIN.iter().map(|(_, test)| format!("RUN: : $HOME // {test}")).collect();
    check(
        "",
        &PLAIN.iter().zip(&tests).map(|((verdict, _), test)| (*verdict, test.as_str())).collect::<Vec<_>>(),
    );
}

#[test]
fn the_rest_goes_to_bash() {
    check(
        "",
        &[
            ("pass", "RUN: A=$(echo 1) // RUN: test \"$A\" = 1"),
            ("pass", "RUN: mkdir %t && cd %t // RUN: export B=2 // RUN: touch a$B b // RUN: ls a* | count 1"),
            ("pass", "RUN: cd missing || cd %S // RUN: test -f %basename_t"),
            ("pass", "RUN: for n in {1..3}; do echo $n; done | count 3"),
            ("pass", "RUN: echo a > /dev/stdout | cat | FileCheck %s --input-file=/dev/stdin // CHECK: a"),
            ("pass", "RUN: ! false"),
            ("pass", "RUN: set +o pipefail // RUN: false | true"),
            ("fail", "RUN: (false) // RUN: true"),
            ("fail", "RUN: echo 'open"),
            ("fail", "RUN: true |"),
            ("fail", "RUN: true &&"),
        ],
    );
}

#[test]
fn a_suite_can_ask_for_lits_other_rules() {
    check(
        "pipefail = false",
        &[("pass", "RUN: yes | head -1"), ("pass", "RUN: (false) | true"), ("crash", "RUN: aborts | true")],
    );
    check(
        "external_shell = false",
        &[
            ("pass", r"RUN: echo loop(a) $HOME {a,b} # \$ | grep -qxF 'loop(a) $HOME {a,b} # $'"),
            ("pass", r#"RUN: touch 'a(1)' // RUN: echo a(*) "\$A" \$ | grep -qxF 'a(1) \$A $'"#),
        ],
    );
}

#[test]
fn odd_paths_stay_whole_in_any_quotes() {
    let config = format!("{LIT}substitutions.'%data' = '{{root}}/data'");
    let lines = "RUN: cat %s \"%s\" '%s' %data > %t\nRUN: test -s \"%t\" -a -s '%t'\nRUN: FileCheck %s < %t\nCHECK: {{^}}datum\n";
    let project = Project::named("a b'c\"$d %s", &config, "-- data --\ndatum\n");
    project.write("tests/pl ain.test", lines);
    project.write("tests/shell.test", format!("RUN: test \"$(cat %s \"%t\")\" != \"`cat %data`\"\n{lines}"));
    let run = project.run("--scratch-dir '../scr atch'");
    assert_eq!(run.exits(0).jobs().len(), 2);
}

#[test]
fn the_printed_command_runs() {
    let test = "-- tests/a.test --\nRUN: export A=1\nRUN: not env -u A printenv A 2>&1 | count 0 && printenv A >> %t && cat %t && false\n";
    let run = project("", test).run("");
    let script = run.output.split_once("by hand ").and_then(|(_, rest)| rest.split_once("\n\n")).unwrap().0;
    let dir = tempfile::tempdir().unwrap();
    let output = Command::new("bash").args(["-c", script]).env("TMPDIR", dir.path()).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"1\n"[..]), "{script}");
}

/// Whichever way a line is run, its words are those that bash would give.
#[test]
fn words_are_split_as_bash_splits_them() {
    const PIECES: [&str; 30] = [
        "a", "b", "1", " ", " ", " ", "\t", "'x y'", "\"x y\"", "''", "'\\'", "\"\\\\\"", "\"\\n\"",
        "\"\\$\"", "\"'\"", "\\ ", "\\a", "\\\"", "{", "}", ",", "..", "[", "]", "=", ":", "~", "!", "é",
        "'$A'",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let project = project("", "");
    let mut arguments =
        || (0..random.usize(1..9)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
    for index in 0..150 {
        let command = format!("printf '<%%s>' {} end", arguments());
        project.write(
            &format!("tests/{index}.test"),
            format!("RUN: {command} > %t\nRUN: ({command}) | cmp - %t\n"),
        );
    }
    project.run("--no-cache").exits(0);
}
