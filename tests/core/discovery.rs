//! Finding cases and their sidecars, and what nobody would read.

use crate::support::{Project, SH};

const DIRS: &str = "[engine.sh]\nrun = 'sh {source} {args}'\n[suite.main]\ndirs = 'tests/*'\nsource = ['input.sh', '{name}.sh']\n";

#[test]
fn every_default_sidecar_is_read() {
    let config = SH.replace("{source}", "{source} {args}");
    let files = "
-- tests/a.sh --
cat; echo \"$2\"; echo oops >&2; exit 3
-- tests/a.stdin --
in
-- tests/a.args --
one
two words
-- tests/a.stdout --
in
two words
-- tests/a.stderr --
oops
-- tests/a.exit --
3
-- tests/b.sh --
echo wrong
-- tests/b.xfail --
not yet
";
    Project::new(&config, files).run("").exits(0).has("a=pass b=xfail");
}

#[test]
fn settings_saved_on_windows_read_the_same() {
    let project = Project::new(
        &SH.replace("{source}", "{source} {args}"),
        "-- tests/a.sh --\necho $1$2; exit 3\n-- tests/a.stdout --\nxy\n",
    );
    project.write("tests/a.args", "\u{feff}x\r\n\r\ny");
    project.write("tests/a.exit", "\u{feff} 3\r\n");
    project.run("").exits(0);
}

#[test]
fn fixtures_in_groups_and_inside_fixtures_run() {
    let files = "
-- tests/a/input.sh --
echo a
-- tests/a/expected.stdout --
a
-- tests/a/data/input.sh --
exit 9
-- tests/a/inner/input.sh --
exit 9
-- tests/a/inner/expected.exit --
0
-- tests/group/deep/b/b.sh --
-- tests/group/README --
";
    Project::new(DIRS, files).run("").exits(1).has("a=pass inner=fail b=pass");
}

#[test]
fn a_fixture_without_a_program_is_an_error() {
    Project::new(DIRS, "-- tests/a/input.sh --\n-- tests/b/inptu.sh --\n")
        .run("")
        .exits(2)
        .says("no program")
        .says("tests/b");
    let project = Project::new(DIRS, "-- tests/a/input.sh --\n-- tests/b/expected.stdout --\n");
    project.run("").exits(2).has("a=pass b=error").says("`input.sh` or `b.sh`");
}

#[test]
fn a_file_that_nearly_is_a_sidecar_is_an_error() {
    for (name, message) in [
        ("a.stdot", "`a.stdout`"),
        ("a.STDOUT", "`a.stdout`"),
        ("A.stdout", "`a.stdout`"),
        ("a.exti", "`a.exit`"),
        ("a.xfial", "`a.xfail`"),
        ("a.stdout.txt", "`a.stdout`"),
        ("a.stdout.sh", "`a.sh.stdout`"),
        ("a.shh.stdout", "no engine `shh`"),
        ("a.sh.stdot", "`a.stdout`"),
        ("gone.stdout", "no case `gone`"),
    ] {
        let project = Project::new(&SH.replace("*.sh", "a.sh"), "-- tests/a.sh --\n");
        project.write(&format!("tests/{name}"), "");
        project.run("").exits(2).says(name).says(message);
    }
    for (name, message) in [
        ("expected.stdot", "`expected.stdout`"),
        ("expect.stdout", "`expected.stdout`"),
        ("expected.output", "expected.output"),
        ("run.arg", "`run.args`"),
        ("expected.jit.stdout", "no engine `jit`"),
    ] {
        let project = Project::new(DIRS, &format!("-- tests/a/input.sh --\n-- tests/a/{name} --\n"));
        project.run("").exits(2).says(message);
        project.run("lint").exits(2).says(message);
    }
}

#[test]
fn data_backups_and_ignored_files_raise_no_error() {
    let files = "
-- .gitignore --
*.stdot
hidden.sh
-- tests/a.sh --
-- tests/a.txt --
-- tests/a.exe --
-- tests/a.stdout~ --
-- tests/.#a.sh --
-- tests/a.stdout.orig --
-- tests/a.stdot --
-- tests/a.java.stdout --
-- tests/old.sh --
exit 1
-- tests/old.stdout --
-- tests/hidden.sh --
";
    let config = format!("{SH}ignore = 'tests/old.sh'\nother_engines = ['java']\n");
    Project::new(&config, files).run("").exits(0).has("a=pass hidden=pass");
}

#[test]
fn suites_in_one_directory_do_not_take_each_others_sidecars_for_orphans() {
    let config = format!("{SH}[suite.other]\nfiles = 'tests/*.bash'\n");
    let project =
        Project::new(&config, "-- tests/a.sh --\n-- tests/b.bash --\necho b\n-- tests/b.stdout --\nb\n");
    project.run("").exits(0).has("a=pass b=pass");
    project.run("-s main").exits(0).has("a=pass");
}

#[test]
fn a_value_that_no_job_would_use_is_an_error() {
    Project::new(SH, "-- tests/a.sh --\n-- tests/a.args --\nx\n")
        .run("")
        .exits(2)
        .says("no step of this case takes `args`");
    Project::new(SH, "-- tests/a.sh --\n-- tests/a.stdout --\nx\n-- tests/a.sh.stdout --\n")
        .run("")
        .exits(2)
        .says("nothing reads it");
    let config = "[engine.sh]\nrun = 'sh'\nstdin = '{source}'\n[suite.main]\nfiles = 'tests/*.sh'\n";
    Project::new(config, "-- tests/a.sh --\n-- tests/a.stdin --\nx\n").run("").exits(2).says("would be lost");
}

#[test]
fn an_expectation_for_an_engine_that_the_case_leaves_out_is_an_error() {
    let config = format!("{SH}fields.engines = '{{stem}}.engines'\n[engine.other]\nextends = 'sh'\n");
    let project = Project::new(&config, "-- tests/a.sh --\n-- tests/a.engines --\nsh\n");
    project.run("").exits(0).has("a=pass");
    project.write("tests/a.other.stdout", "x");
    project.run("").exits(2).says("tests/a.other.stdout").says("leave out other");
}

#[test]
fn a_suite_without_cases_proves_nothing() {
    Project::new(SH, "-- tests/a.txt --\n").run("").exits(2).says("has no cases");
    Project::new(SH, "").run("").exits(2).says("`tests` does not exist");
}

#[test]
fn links_are_followed_without_looping_and_a_broken_one_is_no_rejection() {
    let project =
        Project::new(&SH.replace("*.sh", "**/*.sh"), "-- elsewhere/a.sh --\n-- tests/b.exit --\nnonzero\n");
    for (target, link) in [("../elsewhere", "tests/more"), ("..", "tests/more/up"), ("nowhere", "tests/b.sh")]
    {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    project.run("").exits(2).has("a=pass b=error");
}

#[test]
fn a_source_and_stdin_can_be_composed() {
    let config = r#"
        [engine.file]
        run = "sh {source}"
        [engine.repl]
        run = "sh"
        stdin = ["{source}", "{body}echo bye\n"]
        [suite.main]
        files = "tests/*.sh"
        fields.source = { from = [{ file = "lib.sh" }, "{source}"], replace = { "<HERE>" = "{tmp}", "<FF>" = [255] } }
        fields.body = "{stem}.body""#;
    let files = "
-- lib.sh --
say() { echo \"$1\"; }
-- tests/a.sh --
say <HERE>; printf '<FF>' | od -An -tx1 | tr -d ' '
-- tests/a.stdout --
$TMP
ff
-- tests/b.sh --
-- tests/b.body --
say body
-- tests/b.repl.stdout --
body
bye
";
    Project::new(config, files).run("").exits(0).has("a:file=pass a:repl=pass b:file=pass b:repl=pass");
}

#[test]
fn the_source_is_relative_where_it_lies_under_the_working_directory() {
    for (setting, path) in [
        ("", "$ROOT/tests/a.sh"),
        ("cwd = 'root'", "tests/a.sh"),
        ("cwd = 'case'", "a.sh"),
        ("copy = '{source}'", "a.sh"),
    ] {
        let project = Project::new(&format!("{SH}{setting}\n"), "-- tests/a.sh --\necho $0\n");
        project.write("tests/a.stdout", format!("{path}\n"));
        project.run("").exits(0);
    }
}

#[test]
fn a_base_shortens_names() {
    let project = Project::new(&format!("{SH}base = 'tests'\n"), "-- tests/a.sh --\n");
    assert_eq!(project.run("list").output, "a.sh [sh]\n");
    project.run("tests/a.sh").exits(0);
}
