use crate::findings;
use crate::support::Project;

/// Each finding has at most this many lines, and fails as a case of the suite.
fn assert_small_and_failing(project: &Project, most_lines: usize) {
    let found = findings(project, "tests");
    assert!(!found.is_empty());
    for (path, text) in found {
        assert!(text.lines().count() <= most_lines, "{path}:\n{text}");
        project.run(&format!("run {path}")).exits(1);
    }
}

#[test]
#[ignore = "needs dash"]
fn dash_and_bash_disagree() {
    let project = Project::new(include_str!("../../examples/fuzz/crosscheck.toml"), "");
    project.run("fuzz portable").exits(0);
    project.run("fuzz dialects --seed 1 --count 100").exits(1);
    assert_small_and_failing(&project, 3);
}

#[test]
#[ignore = "needs cmark and cmark-gfm"]
fn cmark_and_its_fork_disagree() {
    let config = r##"
        [engine.cmark]
        run = "cmark --unsafe {source}"
        prefork = true
        [engine.gfm]
        run = "cmark-gfm --unsafe {source}"
        prefork = true
        [suite.markdown]
        files = "tests/*.md"
        agree = true
        [fuzz.documents]
        tokens = ["*", "**", "_", "`", "[", "]", "(", ")", "<", ">", "\\", "# ", "- ", "1. ", "\n", " ", "\t", "a"]
        length = 40
        findings = 3
    "##;
    let project = Project::new(config, "");
    project.run("fuzz --seed 1 --count 2000").exits(1);
    assert_small_and_failing(&project, 4);
}

#[test]
#[ignore = "needs csmith, its headers and tcc"]
fn a_planted_miscompile_is_found_in_a_large_program() {
    let config = r#"
        [engine.tcc]
        run = "tcc -w -I/usr/include/csmith -run {source}"
        [engine.planted]
        shell = "sed 's/ <= / < /g' {source} | tcc -w -I/usr/include/csmith -run -"
        [suite.c]
        files = "tests/*.c"
        oracle = "tcc"
        timeout = 2
        [fuzz.csmith]
        generate = "csmith --seed {seed}"
        reduce_time = 0
    "#;
    let project = Project::new(config, "");
    project.run("fuzz --seed 3 --count 1").exits(1).says("planted: stdout differs from tcc's");
    assert_small_and_failing(&project, 50);
    assert!(findings(&project, "tests")[0].1.contains(" <= "));
}
