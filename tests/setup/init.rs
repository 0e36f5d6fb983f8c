//! `init` on each layout, and then a run with what it wrote.

use crate::support::{Project, Run};

/// The tree's program is `sh` under the project's name.
fn tree(files: &str) -> Project {
    let project = Project::named("tiny", "", "");
    project.remove("crosscheck.toml");
    project.write("build/tiny", "#!/bin/sh\nexec sh \"$@\"\n");
    project.add(files);
    project
}

#[track_caller]
fn init_and_run(project: &Project) -> Run {
    project.run("init").exits(0).says("`build/tiny` is the program");
    let config = project.read("crosscheck.toml");
    assert!(config.lines().count() < 40, "{config}");
    let mut run = project.run("");
    run.output += &config;
    run
}

#[test]
fn default_sidecars_need_no_keys() {
    let project = tree("-- tests/a.t --\necho a\n-- tests/a.stdout --\na\n-- tests/deep/b.t --\nexit 1\n");
    init_and_run(&project)
        .exits(1)
        .has("a=pass b=fail")
        .says("files = \"tests/**/*.t\"")
        .never_says("fields");
}

#[test]
fn other_sidecars_are_named() {
    let files = "
-- test/a.my --
cat; echo $1 >&2; exit 3
-- test/a.my.expected --
hello
-- test/a.in --
hello
-- test/a.args --
oops
-- test/a.expected_err.txt --
oops
-- test/a.exitcode --
3
-- test/error.my --
echo actual
-- test/error.out --
expected
";
    init_and_run(&tree(files)).exits(1).has("a=pass error=fail");
}

#[test]
fn an_input_with_no_program_beside_it_is_the_program() {
    init_and_run(&tree("-- tests/a.in --\necho a\n-- tests/a.out --\na\n")).exits(0).has("a=pass");
}

#[test]
fn fixture_directories_are_found_beside_plain_files() {
    let files = "
-- tests/plain.my --
echo plain
-- tests/plain.out --
plain
-- tests/fixtures/one/input.my --
echo 1
-- tests/fixtures/one/zlib.my --
-- tests/fixtures/one/expected.txt --
1
-- tests/fixtures/group/two/two.my --
echo 2
-- tests/fixtures/group/two/expected.stdout --
3
-- tests/fixtures/bare/input.my --
echo unexpected
-- tests/fixtures/shared/notes.md --
";
    init_and_run(&tree(files)).exits(1).has("plain=pass one=pass two=fail bare=fail");
}

#[test]
fn comments_are_read_with_or_without_sidecars() {
    let files = "
-- test/a.my --
echo 1 # expect: 1
-- test/silent.my --
# expect: 2
-- test/more/b.other --
#@ stdout: b
echo b
-- test/more/c.other --
echo c
-- test/more/c.out --
c
";
    init_and_run(&tree(files)).exits(1).has("a=pass silent=fail b=pass c=pass");
}

#[test]
fn a_spec_and_a_lit_tree_each_get_an_engine() {
    let project = tree(
        "-- test/a.ll --\n; RUN: tiny -c 'echo hi' | FileCheck %s\n; CHECK: hi\n-- test/b.ll --\n; RUN: false\n",
    );
    project.write("test/lit.cfg.py", "config.suffixes = ['.ll']\nconfig.excludes = ['b.ll']\n");
    let fence = "`".repeat(32);
    project.write("docs/spec.txt", format!("# Echo\n\n{fence} example\necho a\n.\na\n{fence}\n"));
    init_and_run(&project).exits(0).has("a:lit=pass spec#1:filter=pass");
}

#[test]
fn lit_tests_need_no_config_of_their_own() {
    init_and_run(&tree("-- test/a.s --\n# RUN: true\n-- test/b.s --\n# RUN: false\n"))
        .exits(1)
        .has("a=pass b=fail");
}

#[test]
fn transcripts_of_both_styles_get_a_prompt() {
    let files = r#"
-- build/tiny --
#!/bin/sh
while printf 'tiny> '; read -r line; do echo $(($line)); done
-- docs/sum.session --
tiny> 1 + 1
2
-- tests/pasted.txt --
tiny> 2 * 3
6
tiny> 2 * 4
9
-- tests/steps/results.calc --
;; Subtraction
5 - 1
;=>4
"#;
    init_and_run(&tree(files)).exits(1).has("sum:repl=pass pasted:repl=fail results:repl2=pass");
}

#[test]
fn files_saved_on_windows_give_the_same_config() {
    let files =
        [("tests/a.my", "// expect: 1\n"), ("t/a.txt", ">>> 1\n1\n>>> 2\n"), ("lit-test/a.s", "RUN: true\n")];
    let [plain, windows] = [("", "\n"), ("\u{feff}", "\r\n")].map(|(mark, newline)| {
        let project = tree("");
        files
            .iter()
            .for_each(|(path, text)| project.write(path, format!("{mark}{}", text.replace('\n', newline))));
        project.run("init --print").exits(0).output.clone()
    });
    assert_eq!(plain.matches("[suite.").count(), 3, "{plain}");
    assert_eq!(plain, windows);
}

#[test]
fn odd_names_are_quoted() {
    let project = tree("");
    project.write("my \"tests\" [1] {a}/a b.my", "echo a");
    project.write("my \"tests\" [1] {a}/a b.out", "a\n");
    assert_eq!(init_and_run(&project).exits(0).jobs().len(), 1);
}

#[test]
fn files_that_no_suite_takes_are_pointed_out() {
    let project = tree("-- tests/run/a.my --\n-- tests/run/a.out --\n-- tests/other/b.my --\n");
    project.run("init").exits(0).says("in no suite: 1 `.my` file, such as tests/other/b.my");
}

#[test]
fn a_tree_of_many_projects_keeps_its_largest_suites() {
    let project = tree("");
    (0..10).for_each(|number| project.write(&format!("p{number}/tests/a.my"), "# expect: 1"));
    project.write("p9/tests/b.my", "");
    let run = project.run("init --print");
    assert_eq!(
        run.says("p9/tests/*.my").says("left out: 4 smaller suites").output.matches("[suite.").count(),
        6
    );
}

#[test]
fn build_products_are_not_tests() {
    let files =
        "-- .gitignore --\nout\n-- out/tests/a.c --\n-- out/tests/a.out --\n-- src/a.c --\n-- src/a.out --\n";
    tree(files).run("init").exits(0).says("found no expectations");
}

#[test]
fn programs_alone_are_ready_to_bless() {
    let project = tree("-- t/a.x --\necho a\n-- t/b.x --\n-- t/run.sh --\n");
    project.run("init").exits(0).says("a guess");
    project.run("bless").exits(0);
    project.run("").exits(0).has("a=pass b=pass");
}

#[test]
fn an_empty_tree_gets_an_example_that_is_not_green() {
    let project = tree("");
    project.remove("build/tiny");
    project.run("init").exits(0).says("Put your own program");
    project.run("").exits(2);
    project.write("tests/a.my", "");
    project.run("").exits(2).says("mylang");
}

#[test]
fn a_config_is_never_overwritten() {
    let project = Project::new("mine", "");
    project.run("init").exits(2).says("exists");
    project.run("init --print").exits(0).says("[suite.tests]");
    assert_eq!(project.read("crosscheck.toml"), "mine");

    project.remove("crosscheck.toml");
    std::os::unix::fs::symlink("elsewhere", project.root.join("crosscheck.toml")).unwrap();
    project.run("init").exits(2).says("exists");
    assert!(!project.exists("elsewhere"));
}

#[test]
fn the_config_goes_where_the_options_say() {
    let project = Project::new("mine", "-- sub/tests/a.my --\n-- sub/tests/a.out --\n");
    project.run("-C sub init").exits(0);
    project.run("init --config sub/other.toml").exits(0);
    assert!(project.read("sub/other.toml").contains("\"tests/*.my\""));
    assert_eq!(project.read("sub/other.toml"), project.read("sub/crosscheck.toml"));
}

#[test]
fn comments_about_errors_get_patterns_too() {
    let files = "
-- test/prints.my --
echo 1 # expect: 1
-- test/throws.my --
echo oops >&2; exit 70 # expect runtime error: oops
-- test/other.my --
echo what >&2; exit 70 # expect runtime error: oops
-- test/rejected.my --
exit 65 # expect error
# expect error line 3
-- test/accepted.my --
true # expect error
";
    init_and_run(&tree(files)).exits(1).has("prints=pass throws=pass other=fail rejected=pass accepted=fail");
}

#[test]
fn error_pages_and_snapshots_make_no_suite() {
    let files = "-- examples/site/error.html --\n-- examples/site/page.html --\n\
        -- tests/a.golden.ir --\n-- tests/a.golden.stdout --\n";
    tree(files).run("init").exits(0).says("found no expectations");
}

#[test]
fn copies_of_diagnostics_expect_a_failure() {
    let files = "-- test/a.my --\necho 1 # expect: 1\n-- test/b.my --\nexit 65 # Error at 'x': no.\n\
        -- test/c.my --\n# [line 2] Error: no.\n";
    init_and_run(&tree(files)).exits(1).has("a=pass b=pass c=fail");
}

#[test]
fn a_manifest_names_its_programs() {
    let files = "
-- test/all/manifest.tsv --
file\ttarget\tresult\tdiagnostic
ok.my\tx86\tpass\t-
bad.my\tx86\treject\toops
vague.my\tarm\treject\toops
accepted.my\tarm\treject\t-
-- test/all/ok.my --
-- test/all/bad.my --
echo oops >&2; false
-- test/all/vague.my --
false
-- test/all/accepted.my --
-- test/data/points.csv --
x,y
1,2
";
    let run = init_and_run(&tree(files));
    run.exits(1).has("ok=pass bad=pass vague=fail accepted=fail").says("table.ignore = \"target\"");
}

#[test]
fn rows_of_any_format_can_hold_programs_or_be_keyed_by_them() {
    let files = r#"
-- tests/sums.csv --
Name,Code,Expected Output,status
one,echo 1; exit 2,1,2
two,echo 2,3,0
-- tests/more.json --
{"version": 1, "tests": [{"program": "cat", "input": "a", "output": "a"}]}
-- tests/results.json --
{"tests/p.my": {"stdout": "p\n"}}
-- tests/p.my --
echo p
"#;
    init_and_run(&tree(files)).exits(1).has("sums#one=pass sums#two=fail more#1=pass p=pass");
}

#[test]
fn a_table_of_another_suites_files_is_pointed_out() {
    let files = "-- tests/a.my --\n-- tests/a.out --\n-- tests/list.csv --\npath,tags\ntests/a.my,slow\n";
    init_and_run(&tree(files)).exits(0).has("a=pass").says("`join` adds its columns");
}

#[test]
fn pages_count_if_their_programs_show_output() {
    let files = "
-- docs/guide.md --
```sh
echo 1
```
prints
```output
1
```
```toml
a = 1
```
-- tests/a.md --
```my
echo 2
```
```text
3
```
-- spec/prose.md --
```my
false
```
The grammar is
```text
a = b
```
";
    init_and_run(&tree(files)).exits(1).has("guide#1=pass a#1=fail");
}

#[test]
fn groups_of_lines_are_cases() {
    let files = r#"
-- tests/a.test --
# A program, its input and its output.

cat; echo 2
[1,2]
[1, 2]
2

%%FAIL
false
some message

# The last one is wrong.
cat
1
2
-- tests/sums/b.txt --
echo 1
1

echo 2
2

echo 3
4
-- tests/helper.c --
int a;
int b;

int c;
int d;

int e;
int f;
"#;
    init_and_run(&tree(files)).exits(1).has("a#1=pass a#2=pass a#3=fail b#1=pass b#2=pass b#3=fail");
}

#[test]
fn titled_sections_are_cases() {
    let files = "-- tests/a.txt --\n=== one\necho 1\n--- stdout\n1\n\
        -- tests/b.corpus --\n=====\ntwo\n=====\n\necho 2\n\n---\n\n3\n";
    init_and_run(&tree(files)).exits(1).has("a#one=pass b#two=fail");
}

#[test]
fn golden_files_that_show_errors_hold_both_streams() {
    let files = "
-- tests/a.my --
echo 1
-- tests/a.my.golden --
1
-- tests/a.my.fmt.golden --
-- tests/gone.my.golden --
-- tests/throws.my --
echo 1; echo $0:1: error: no >&2; exit 1
-- tests/throws.my.golden --
1
throws.my:1: error: no
-- tests/lenient.my --
echo FATAL ERROR: no >&2
-- tests/lenient.my.golden --
FATAL ERROR: no
";
    let run = init_and_run(&tree(files));
    run.exits(1)
        .has("a=pass throws=pass lenient=fail")
        .says(r#"["tests/*.fmt.golden", "tests/gone.my.golden"]"#);
}

#[test]
fn a_test_that_is_named_like_an_expectation_makes_no_fixture() {
    let among_files: String =
        "result a b c d e".split(' ').map(|it| format!("-- tests/x/{it}.txt --\n")).collect();
    let among_dirs: String =
        "a b c d e".split(' ').map(|it| format!("-- tests/{it}/{it}1.txt --\n")).collect();
    for files in [among_files, among_dirs + "-- tests/x/exit.txt --\n-- tests/x/write.txt --\n"] {
        tree(&files).run("init").exits(0).never_says("fixture directories");
    }
}

#[test]
fn front_matter_is_read_and_its_own_keys_are_left_to_the_user() {
    let project = tree("-- tests/a.t --\n/*---\nexit: 1\nnegative:\n  phase: parse\n---*/\n");
    init_and_run(&project)
        .exits(2)
        .says("front_matter = \"yaml\"")
        .says("# fields.\"negative.phase\" = true");
}
