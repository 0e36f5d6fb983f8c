//! Each kind of step and check, passing and failing.

use crate::{BASH, bash, plain, support::Project};

#[test]
fn a_pasted_session_passes_and_is_cached() {
    let project = plain("", "", "-- a.t --\nA banner.\n>>> x=6\n>>> echo $((x * 7)); echo\n42\n\n>>> \n");
    project.run("").exits(0).has("a=pass");
    #[cfg(target_os = "linux")]
    project.run("").ran("");
    project.run("lint").exits(0);
    project.write("a.t", ">>> x=5\n>>> echo $((x * 7)); echo\n42\n\n>>> \n");
    project.run("").exits(1).has("a=fail");
}

#[test]
fn a_failure_shows_its_place_its_diff_and_the_screen_as_it_was() {
    let project = plain("", "", "-- a.t --\n>>> echo one\none\n>>> echo two\n2\n>>> echo three\nthree\n");
    let run = project.run("");
    run.exits(1).says("a.t:4: stdout of `echo two` differs").says("- 2\n").says("+ two\n");
    run.says("screen after line 3:\n    >>> echo one\n    one\n    >>> echo two\n    two\n    >>>\n");
    run.never_says("three");
}

#[test]
fn output_is_exact() {
    let long = "x".repeat(200);
    let wide = format!("a{}", "語".repeat(100));
    let project = plain(
        "",
        "",
        &format!(
            r#"
-- right.t --
>>> printf 'a\tb \n\377\n'; echo {long}; echo {wide}; printf end
#! bytes a\tb\x20
#! bytes \xff
{long}
{wide}
end
#! no-newline
>>> printf '10%%\r100%%\n\033[31mred\033[0m\n'
100%
red
-- tab.t --
>>> printf 'a\tb\n'
a       b
-- space.t --
>>> echo 'a '
a
-- byte.t --
>>> printf '\376\n'
#! bytes \xff
-- newline.t --
>>> printf a
a
-- silent.t --
>>> echo surprise
"#
        ),
    );
    project.run("").has("right=pass tab=fail space=fail byte=fail newline=fail silent=fail").says(r"\xfe");
}

#[test]
fn output_outlasts_scrolling_and_clearing() {
    let numbers: String = (1..=300).map(|number| format!("{number}\n")).collect();
    let count = ">>> n=0; while [ $n -lt 300 ]; do n=$((n + 1)); echo $n; done\n";
    let clear = ">>> printf '\\033[H\\033[2Jtop\\n'\ntop\n";
    plain("", "", &format!("-- a.t --\n{clear}{count}{numbers}{clear}")).run("").has("a=pass");
}

#[test]
fn loose_checks_fail_when_they_should() {
    let checks = [
        ("lines one two", "lines one"),
        ("lines one two\n#! pattern th.*", "lines three\n#! lines one two"),
        ("contains e t", "contains four"),
        ("excludes four", "excludes two"),
        ("matches ^t.*e$", "matches ^two"),
        (r"raw \e[1mthree", r"raw \e[2m"),
        ("screen_contains three", "screen_contains four"),
        (r"prompt >>>\x20", r"prompt ...\x20"),
    ];
    let project = plain("", "", "");
    let mut verdicts = String::new();
    for (index, (good, bad)) in checks.iter().enumerate() {
        for (verdict, check) in [("pass", good), ("fail", bad)] {
            let any = if check.starts_with("prompt") { "#! any\n" } else { "" };
            let session = format!(">>> printf 'one two\\n\\033[1mthree\\033[m\\n'\n#! {check}\n{any}");
            project.write(&format!("{verdict}{index}.t"), session);
            verdicts += &format!(" {verdict}{index}={verdict}");
        }
    }
    project.run("").has(&verdicts);
}

#[test]
fn echoed_input_never_satisfies_a_check() {
    let long = "x".repeat(150);
    let files = format!(
        r#"
-- short.t --
$ : needle
#! contains needle
-- wrapped.t --
$ : {long} needle
#! contains needle
-- recalled.t --
$ : needle
#! keys Up Enter
#! contains needle
-- completed.t --
$ touch aa ab
#! keys ": needle a" Tab Tab
#! contains needle
#! keys Ctrl-U
-- marker.t --
$ : error: needle
#! error needle
"#
    );
    let project = Project::new(&format!("{BASH}terminal.diagnostic = 'error: '\n"), &files);
    project.run("").has("short=fail wrapped=fail recalled=fail completed=fail marker=fail");
}

#[test]
fn a_line_that_ends_at_the_margin_keeps_its_output() {
    let step = |length: usize| format!("$ echo {0}\n{0}\n", "x".repeat(length));
    let session: String = (68..78).chain(150..156).chain([2500]).map(step).collect();
    bash(&format!("-- a.t --\n{session}")).run("").has("a=pass");
    let session = session.replace("$ ", ">>> ");
    plain("", "", &format!("-- a.t --\n{session}")).run("").has("a=pass");
}

#[test]
fn a_diagnostic_is_what_follows_the_marker() {
    let files = r#"
-- found.t --
>>> echo before; echo 'error: no such thing'
#! error no such
>>> echo fine
#! quiet
-- before.t --
>>> echo before; echo 'error: no such thing'
#! error before
-- loud.t --
>>> echo 'error: '
#! quiet
"#;
    plain("", "terminal.diagnostic = 'error: '", files).run("").has("found=pass before=fail loud=fail");
    plain("", "", files).run("").exits(2).says("before.t:2").says("terminal.diagnostic");
}

#[test]
fn the_kind_of_prompt_is_checked() {
    let files = "
-- right.t --
$ echo 'a
> b'
a
b
-- wrong.t --
$ echo 'a
$ b'
a
b
";
    bash(files).run("").has("right=pass wrong=fail").says("wrong.t:2: the kind of prompt");
}

#[test]
fn the_end_of_a_session_is_checked() {
    let files = r#"
-- stated.t --
>>> echo bye; exit 3
bye
#! exit 3
-- unstated.t --
>>> exit 3
-- early.t --
>>> exit 0
>>> true
-- prompted.t --
>>> exit 0
>>>
-- awaited.t --
>>> echo nearly; exit 0
#! await quite
-- nested.t --
>>> $0
-- signal.t --
>>> kill -SEGV $$
#! any
#! exit nonzero
-- panic.t --
>>> echo "thread 'main' panicked at x"
#! any
#! exit 0
-- tidy.t --
>>> stty -echo; printf '\033[?25l\033[?25h'; stty echo
#! restored
-- untidy.t --
>>> stty -isig; printf '\033[?25l'
#! restored
"#;
    let run = plain("", "", files).run("");
    run.has(
        "stated=pass unstated=fail early=fail prompted=fail awaited=fail nested=pass signal=crash panic=crash tidy=pass untidy=fail",
    );
    run.says("+ isig\n").says("+ hidden cursor\n");
}

#[test]
fn keys_signals_and_resizing_reach_the_program() {
    let files = r#"
-- a.t --
#! keys "echo ac" Left "b"
#! screen
#! | $ echo abc
#! keys Enter
abc
$ sh -c 'echo asleep; exec sleep 600'
#! await ^asleep\n
#! keys Ctrl-C
#! resize 10x50
#! send stty\x20size\r
10 50
"#;
    bash(files).run("").has("a=pass");
}

const ASK: &str = r#"#!/bin/bash
stty -icanon -echo
for part in $1; do printf "$part"; sleep 0.01; done
IFS= read -r -d "$2" -t "${3:-30}" reply && echo "${reply//$'\e'/^}" || echo nothing
stty icanon echo
"#;

#[test]
fn queries_are_answered_also_when_split() {
    let files = r#"
-- a.t --
>>> ./ask '\033 [ 6n' R
^[2;1
>>> ./ask '\033[0 c' c
^[?62;22
>>> ./ask '\033[18t' t
^[8;30;90
>>> ./ask '\033]1 1;?\007' '\'
^]11;rgb:0000/0000/0000^
>>> ./ask '\033[16t' t
^[6;9;9
"#;
    let project =
        plain("copy = 'ask'", r#"terminal = { size = "30x90", replies.cell = '"\e[6;9;9t"' }"#, files);
    project.write("ask", ASK);
    project.run("").has("a=pass");
}

#[test]
fn replies_can_be_scripted() {
    let files = r#"
-- scripted.t --
>>> ./ask '\033[6n' R; ./ask '\033[6n' R; ./ask '\033[6n' R
#! reply cursor "\e[;;R"
#! reply cursor "\e[" 20ms "7;7R"
^[;;
^[7;7
^[7;7
>>> ./ask '\033[c' c
#! reply attributes "typed" answer
typed^[?62;22
-- missing.t --
>>> ./ask '\033[16t' t 1
#! reply cell none
nothing
-- unasked.t --
>>> true
#! reply cursor none
"#;
    let project = plain("copy = 'ask'", "", files);
    project.write("ask", ASK);
    project.run("").has("scripted=pass missing=pass unasked=fail").says("the list of queries");
}

#[test]
fn a_session_can_follow_other_steps() {
    let config = r#"
[engine.built]
steps = ["cp {root}/repl prog", "./prog"]
prompt = ">>> "
[suite.main]
transcripts = "*.t"
"#;
    let project = Project::new(config, "-- a.t --\n>>> echo 1\n1\n-- b.t --\n>>> echo 1\n1\n>>> echo 2\n3\n");
    project.write("repl", crate::PLAIN);
    project.run("").has("a=pass b=fail").says("b.t:4: stdout of `echo 2`");
}

#[test]
fn other_readers_have_their_stdin_typed() {
    let files = "-- a.in --\necho one\necho two\n-- a.stdout --\none\ntwo\n-- b.in --\ntest -t 0 || exit 1\nexit 4\n-- b.exit --\n4\n";
    plain("files = '*.in'", "stdin = '{source}'", files).run("").has("a=pass b=pass");
}

#[test]
fn a_session_is_kept_as_a_recording() {
    let project = plain("", "terminal.record = true", "-- a.t --\n>>> echo hi\nhi\n#! resize 10x40\n");
    project.run("").exits(0);
    let cast = project.read(".crosscheck/kept/main/a.t/plain/session.cast");
    let lines: Vec<serde_json::Value> =
        cast.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&lines[0]["version"], &lines[0]["width"], &lines[0]["height"]], [2, 80, 24]);
    let of = |code: &str| -> String {
        lines[1..].iter().filter(|event| event[1] == code).map(|event| event[2].as_str().unwrap()).collect()
    };
    assert_eq!((&*of("o"), &*of("r")), (">>> echo hi\r\nhi\r\n>>> ", "40x10"));
}

#[test]
fn a_program_that_is_killed_has_no_end_to_check() {
    let files = "
-- leaves.t --
>>> exit
#! exit 0
-- stays.t --
>>> : exit
#! exit 0
-- modes.t --
>>> true
#! restored
-- silent.t --
>>> true
";
    let run = plain("", "terminal.quit = false", files).run("");
    run.has("leaves=pass stays=error modes=error silent=pass").says("its end cannot be checked");
}

#[test]
fn engines_that_differ_in_an_early_step_are_not_shown_to_agree() {
    let engines = "env.X = 1\n[engine.other]\nextends = 'plain'\nenv.X = 2";
    let run = plain("", engines, "-- a.t --\n>>> echo $X\n3\n>>> true\n").run("");
    run.exits(1).says("engines plain (fail), other (fail)");
}
