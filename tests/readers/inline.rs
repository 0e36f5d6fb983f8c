//! The ready syntax.

use crate::support::Project;
use crate::{project, refuses};

const SUITE: &str = "files = 't/*.sh'\ninline = '#'";
const DIAGNOSTICS: &str = "files = 't/*.sh'\ninline = { comment = '#', diagnostics = true }";
const TWO_ENGINES: &str = "[engine.a]\nrun = 'sh {source} a'\n[engine.b]\nrun = 'sh {source} b'
[suite.main]\nfiles = 't/*.sh'\ninline = '#'";

#[test]
fn directives_fill_fields() {
    let files = r#"
-- t/all.sh --
#@ args: one "two words"
#@ stdin: typed
#@ env: WHO=me
#@ tags: quick
echo "$2" #@ stdout: two words
cat       #@ stdout: typed
echo      #@ stdout:
printf "$WHO\t" ##@ stdout:: me\t
echo "${#@} and" >&2 #@ stderr_contains: and
exit 3    #@ exit: 3
-- t/known.sh --
#@ xfail
echo 1 #@ stdout: 2
-- t/wrong.sh --
echo 1 #@ stdout: 1
echo 2 #@ stdout: 3
-- t/extra.sh --
echo 1
"#;
    let project = project(SUITE, files);
    project.run("").exits(1).has("all=pass known=xfail wrong=fail extra=fail").says("t/wrong.sh:1");
    project.run("--tag quick").exits(0).has("all=pass");
}

#[test]
fn slips_are_errors() {
    let rows = [
        ("echo\n#@ stdot: 1\n", "2", "did you mean `stdout`?"),
        ("#@ stdout 1\n", "1", "did you mean `stdout: 1`?"),
        ("#@ exit = 1\n", "1", "did you mean `exit: 1`?"),
        ("#@ stdout\n", "1", "`stdout` has no value"),
        ("#@ exit:\n", "1", "`exit` has no value"),
        ("echo 1 # stdout: 1\n", "1", "did you mean `#@ stdout:`?"),
        ("# @timeout: 1\n", "1", "did you mean `#@ timeout:`?"),
        ("#@ stdout[hs]: 1\n", "1", "did you mean `sh`?"),
        ("#@ exit: 1\n#@ exit: 2\n", "2", "stated twice"),
        ("#@ args: 'open\n", "1", "never closed"),
        ("#@ stdout:: \\q\n", "1", "not an escape"),
        ("#@\n", "1", "expected `KEY: VALUE`"),
        ("#@ error: oops\n", "1", "`~` comment"),
        ("oops #~ not found\n", "1", "inline.diagnostics"),
    ];
    refuses(SUITE, "t/a.sh", &rows);
}

#[test]
fn prose_is_not_a_directive() {
    let files = "-- t/a.sh --\n#~~~~~~\n# exit early, or skip: either will do\n# @author me\n# args: none\n";
    project("files = 't/*.sh'\ninline = { comment = '#', ignore = '# args: none' }", files).run("").exits(0);
}

#[test]
fn a_directive_can_touch_the_code_before_it() {
    let config = "[engine.it]\nrun = 'true {source}'\n[suite.main]\nfiles = '*.c'\ninline = '//'";
    let files = "-- quote.c --\nx = \"a\"//@ exit: 1\n-- brace.c --\nf() {//@ exit: 1\n-- text.c --\nf('a', '//@ exit: 1')\n";
    Project::new(config, files).run("").has("quote=fail brace=fail text=pass");
}

#[test]
fn a_program_in_utf16_has_no_directives_and_gets_none() {
    let project =
        Project::new("[engine.it]\nrun = 'true {source}'\n[suite.main]\nfiles = '*.c'\ninline = '//'", "");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    project.write("a.c", utf16("\u{feff}f();\n"));
    project.run("").exits(0);
    project.write("crosscheck.toml", project.read("crosscheck.toml").replace("'true {source}'", "'echo 1'"));
    project.run("bless").exits(0);
    assert_eq!(project.read("a.stdout"), "1\n");
    project.write("a.c", utf16("\u{feff}f();\n//@ exit: 1\n"));
    project.run("").exits(2).says("a.c:2").says("UTF-16");
}

#[test]
fn block_comments_stay_closed() {
    let config = "[engine.it]\nrun = 'cat {root}/out'\n[suite.main]\nfiles = '*.c'\ninline = '/* */'";
    let project = Project::new(config, "-- a.c --\nf(); /*@ stdout: old */ g();\n-- out --\n*/\n");
    project.run("bless").exits(0);
    assert_eq!(project.read("a.c"), "f(); /*@ stdout:: \\x2A\\x2F\\n */ g();\n");
    project.run("").exits(0);
}

#[test]
fn lines_for_one_engine_join_the_others() {
    let program = "echo first #@ stdout: first\necho $1\n#@ stdout[a]: a\n#@ stdout[b]: old\n";
    let project = Project::new(TWO_ENGINES, &format!("-- t/x.sh --\n{program}"));
    project.run("").exits(1).has("x:a=pass x:b=fail");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/x.sh"), program.replace("old", "b"));

    project.write(
        "t/x.sh",
        "echo $1 #@ stdout: a\necho 2 #@ stdout[b]: 2\n".replace("echo 2", "[ $1 = a ] || echo 2"),
    );
    project.run("bless").exits(1).says("some have lines of their own");
}

#[test]
fn a_missing_extra_or_misplaced_diagnostic_fails() {
    let files = "
-- t/right.sh --
echo 'x.my:1:5: bad' >&2 #~ bad
printf 'x.my:2: %s\\n' two one >&2
#~ one
#~ two
-- t/missing.sh --
true #~ bad
-- t/extra.sh --
echo 'x.my:1: bad' >&2
-- t/misplaced.sh --
echo 'x.my:2: bad' >&2 #~ bad
true
-- t/loose.sh --
echo 'x.my:9: bad' >&2 #@ stderr_contains: bad
";
    let project = project(DIAGNOSTICS, files);
    project.run("").exits(1).has("right=pass missing=fail extra=fail misplaced=fail loose=pass");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/missing.sh"), "true\n");
    assert_eq!(project.read("t/extra.sh"), "echo 'x.my:1: bad' >&2 #~ bad\n");
    assert_eq!(project.read("t/misplaced.sh"), "echo 'x.my:2: bad' >&2\ntrue #~ bad\n");
}

#[test]
fn bless_keeps_comments_beside_their_code() {
    let files = "
-- t/a.sh --
  echo 1  #@ stdout: 1
  echo 2
  echo 3  #@ stdout: 3
  #@ stdout: gone
exit 4
-- t/cites.sh --
echo 1 #@ stdout: 1
echo 2
echo at line 3 #@ stdout: at line 3
";
    let project = project(SUITE, files);
    project.run("bless").exits(0);
    let blessed =
        "  echo 1  #@ stdout: 1\n  #@ stdout: 2\n  echo 2\n  echo 3  #@ stdout: 3\nexit 4\n#@ exit: 4\n";
    assert_eq!(project.read("t/a.sh"), blessed);
    assert_eq!(project.read("t/cites.sh").lines().nth(2), Some("echo at line 3 #@ stdout: 2"));
    project.run("").exits(0);
}

#[test]
fn fixtures_and_sections_can_have_directives() {
    let program = "echo 1 #@ stdout: 2\n";
    let fixtures =
        project("dirs = 't/*'\nsource = 'in.sh'\ninline = '#'", &format!("-- t/a/in.sh --\n{program}"));
    fixtures.run("bless").exits(0);
    assert_eq!(fixtures.read("t/a/in.sh"), "echo 1 #@ stdout: 1\n");
    let sections =
        project("sections = 'all.txt'\ninline = '#'", &format!("-- all.txt --\n=== a\ntrue\n{program}"));
    sections.run("").exits(1).says("all.txt:3");
}
