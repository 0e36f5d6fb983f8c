//! A project's own comments.

use crate::{project, refuses};

pub const SUITE: &str = r##"files = 't/*.sh'
other_engines = ['java']
defaults.stderr = ''
fields.stderr.compare = 'unordered'
inline.patterns = [
  { comment = "# expect: {text}", field = "stdout" },
  { comment = "# status: {text}", field = "exit" },
  { comment = "# Error{text}", field = "stderr", value = "[line {line}] Error{text}" },
  { comment = "# [line {line}] Error{text}", field = "stderr", value = "[line {line}] Error{text}" },
  { comment = "# [{engine} line {line}] Error{text}", field = "stderr", value = "[line {line}] Error{text}" },
  { regex = '#\^ (?<text>.*)', field = "stderr", value = "[line {line}] {text}", offset = -1 },
  { comment = "# nontest", field = "omit" },
]"##;

#[test]
fn patterns_fill_fields() {
    let files = "
-- t/output.sh --
echo 1 # expect: 1
echo   # expect:
exit 2 # status: 2
-- t/errors.sh --
printf '[line %s] Error: x\\n' 9 1 3 7 >&2 # Error: x
# [line 9] Error: x
true
#^ Error: x
# [sh line 7] Error: x
# [java line 8] Error: x
-- t/misplaced.sh --
echo '[line 2] Error: x' >&2 # Error: x
-- t/library.sh --
# nontest
";
    project(SUITE, files).run("").exits(1).has("output=pass errors=pass misplaced=fail");
}

#[test]
fn near_misses_are_errors() {
    let meant = "did you mean `# expect:`?";
    let rows = [
        ("true\necho # expct: 1\n", "2", meant),
        ("# expect 1\n", "1", meant),
        ("#expect: 1\n", "1", meant),
        ("# Expect : 1\n", "1", meant),
        ("# [jav line 1] Error\n", "1", "did you mean `java`?"),
    ];
    refuses(SUITE, "t/a.sh", &rows);
}

#[test]
fn bad_patterns_are_errors() {
    for (pattern, message) in [
        ("comment = '# x: {text}', field = 'stdot'", "did you mean `stdout`?"),
        ("comment = '# x: {txt}', field = 'stdout'", "does not use `{txt}`"),
        ("comment = '# x', field = 'stdout', value = '{text}'", "which the comment does not have"),
        ("field = 'stdout'", "`comment` is missing"),
    ] {
        let suite = format!("files = '*.sh'\ninline.patterns = [{{ {pattern} }}]");
        project(&suite, "-- a.sh --\n").run("").exits(2).says("crosscheck.toml:5").says(message);
    }
}

#[test]
fn bless_writes_the_projects_own_comments() {
    let code = "printf '[line %s] Error: x\\n' 2 9 >&2";
    let project = project(SUITE, &format!("-- t/a.sh --\n{code} # Error: x\ntrue\necho 1 # expect: 0\n"));
    project.run("bless").exits(0);
    assert_eq!(
        project.read("t/a.sh"),
        format!("{code}\ntrue # Error: x\necho 1 # expect: 1\n# [line 9] Error: x\n")
    );

    project.write("t/a.sh", "printf 1 # expect: 0\n");
    project.run("bless").exits(1).says("no comment of this suite can state `1`");
}

#[test]
fn bless_does_not_end_a_block_comment_early() {
    let suite = "files = '*.sh'\ninline.patterns = [{ comment = '#| out: {text} |#', field = 'stdout' }]";
    let project = project(suite, "-- a.sh --\necho 'a |# b' #| out: old |#\n");
    project.run("bless").exits(1).says("no comment of this suite can state");
}

#[test]
fn bless_keeps_a_comment_beside_its_code_when_values_repeat() {
    let program =
        |second| format!("echo no # expect: no\necho yes # expect: {second}\necho yes # expect: yes\n");
    let project = project(SUITE, &format!("-- t/a.sh --\n{}", program("no")));
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.sh"), program("yes"));
}

#[test]
fn bless_writes_each_line_of_a_set_once() {
    let code = "printf '[line %s] Error: x\\n' 1 1 >&2";
    let project = project(&SUITE.replace("unordered", "set"), &format!("-- t/a.sh --\n{code}\n"));
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.sh"), format!("{code} # Error: x\n"));
}
