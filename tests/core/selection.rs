//! Filters, tags, shards and the order of a run.

use crate::support::{Project, SH};

fn project() -> Project {
    let config = "
        [engine.sh]
        run = 'sh {source}'
        [engine.bash]
        run = 'bash {source}'
        [suite.main]
        files = 'tests/**/*.sh'
        fields.tags = '{stem}.tags'
        [suite.more]
        files = 'more/*.sh'
        engines = ['sh']";
    let files = "-- tests/a.sh --\n-- tests/a.tags --\nslow\n-- tests/a+b.sh --\n-- tests/sub/c.sh --\n-- tests/sub/c.exit --\n0\n-- more/d.sh --\n";
    Project::new(config, files)
}

#[test]
fn selection_picks_jobs() {
    let project = project();
    for (arguments, expected) in [
        ("-e sh", "tests/a+b.sh tests/a.sh tests/sub/c.sh more/d.sh"),
        ("-e sh tests/sub", "tests/sub/c.sh"),
        ("-e sh ./tests/a+b.sh more", "tests/a+b.sh more/d.sh"),
        ("-e sh tests/sub/c.exit", "tests/sub/c.sh"),
        ("-e sh '/[ac].sh'", "tests/a.sh tests/sub/c.sh"),
        ("-e sh --exclude tests/a", "tests/sub/c.sh more/d.sh"),
        ("-s more", "more/d.sh"),
        ("-e sh -t slow", "tests/a.sh"),
        ("-e sh -s main -t '!slow'", "tests/a+b.sh tests/sub/c.sh"),
    ] {
        assert_eq!(
            project.run(&format!("list {arguments}")).exits(0).output.replace(" [sh]\n", " ").trim(),
            expected
        );
    }
}

#[test]
fn selecting_nothing_is_an_error() {
    let project = project();
    for (arguments, message) in [
        ("nothing", "selects no case"),
        ("tests/a.sh tests/aa.sh", "`tests/aa.sh` selects no case"),
        ("'('", "valid regex"),
        ("-e bsah", "did you mean `bash`?"),
        ("-s mian", "did you mean `main`?"),
        ("-t slwo", "did you mean `slow`?"),
        ("-s more -e bash", "no job is selected"),
        ("--exclude .", "no job is selected"),
        ("--shard 0/2", "I from 1 to N"),
        ("--shard 9/9", "no jobs"),
        ("--failed", "no selected job failed"),
    ] {
        project.run(arguments).exits(2).says(message);
    }
}

#[test]
fn shards_are_disjoint_and_complete_whatever_ran_before() {
    let project = project();
    project.write("tests/slow.sh", "sleep 0.05; exit 1");
    let whole = project.run("list").output;
    let mut parts = Vec::new();
    for shard in 1..=3 {
        let run = project.run(&format!("--shard {shard}/3"));
        parts.extend(
            run.jobs().iter().map(|job| {
                format!("{} [{}]", job["case"].as_str().unwrap(), job["engine"].as_str().unwrap())
            }),
        );
        assert_eq!(run.report["planned"], 9);
    }
    let mut whole: Vec<&str> = whole.lines().collect();
    parts.sort();
    whole.sort();
    assert_eq!(parts, whole);
}

#[test]
fn a_named_case_in_a_large_directory_has_all_its_sidecars() {
    let project = Project::new(
        SH,
        "-- tests/a.sh --\necho a; exit 3\n-- tests/a.sh.stdout --\na\n-- tests/a.exit --\n3\n",
    );
    (0..1000).for_each(|number| project.write(&format!("tests/{number:0200}.txt"), ""));
    project.run("tests/a.sh").exits(0).has("a=pass");
    project.run("tests/a.exit").exits(0).has("a=pass");
}

#[test]
fn what_failed_runs_first_and_can_run_alone() {
    let project =
        Project::new(SH, "-- tests/a.sh --\n-- tests/b.sh --\nsleep 0.5\n-- tests/z.sh --\nexit 1\n");
    project.run("").exits(1);
    let order = project.run("--no-cache -j1 -v").output;
    let position = |name: &str| order.find(&format!("tests/{name}.sh")).unwrap();
    assert!(position("z") < position("b") && position("b") < position("a"), "{order}");
    project.run("-j1 --fail-fast").exits(1).has("a=skip b=skip z=fail");
    project.run("--failed").exits(1).has("z=fail");
    project.write("tests/z.sh", "");
    project.run("--failed").exits(0).has("z=pass");
    project.run("--failed").exits(2);
}
