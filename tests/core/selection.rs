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

#[test]
fn a_name_after_a_file_picks_that_case_and_its_variants() {
    let config = "engine.sh.run = 'sh {source}'\n[suite.main]\nsections = '*.txt'\nvariants = ['x', 'y']";
    let project = Project::new(config, "-- all.txt --\n=== a\n:\n=== ab\n:\n-- more.txt --\n=== a\n:\n");
    for (filter, expected) in [("./all.txt#a", "all.txt#a#x all.txt#a#y"), ("./all.txt#a#y", "all.txt#a#y")] {
        assert_eq!(project.run(&format!("list {filter}")).output.replace(" [sh]\n", " ").trim(), expected);
    }
}

#[test]
fn a_path_reads_nothing_outside_it_and_can_come_through_a_link() {
    let project = project();
    project.write("tests/sub/c.stdot", "");
    project.run("list").exits(2);
    project.run("list more/d.sh").exits(0);
    let link = project.dir.path().join("link");
    std::os::unix::fs::symlink(&project.root, &link).unwrap();
    project.run(&format!("list {}/more/d.sh", link.display())).exits(0).says("more/d.sh [sh]");
}

#[test]
fn a_tag_is_a_slip_only_where_all_cases_lack_it() {
    let config = |keys: &str| {
        format!(
            "{SH}rule = [{{ when = 'tags == slwo', skip = true }}]\nfields.tags = {{ file = '{{stem}}.tags'{keys} }}"
        )
    };
    let project = Project::new(&config(""), "-- tests/a.sh --\n-- tests/a.tags --\nslow\n-- tests/b.sh --\n");
    project.run("").exits(2).says("did you mean `slow`?");
    for part in ["b.sh", "--exclude a.sh", "--shard 1/2", "-t slow", "tests/b.sh -t '!slow'"] {
        project.run(part).exits(0);
    }
    project.run("tests/b.sh -t slow").exits(2).says("no selected case has the tag");
    project.run("-t '!fast'").exits(2).says("has the tag `fast`");
    project.write("crosscheck.toml", config(", values = ['slow', 'slwo']"));
    project.run("").exits(0);
}
