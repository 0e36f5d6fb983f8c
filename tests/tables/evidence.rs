//! Features, and the cases that have to exist and pass for them.

use crate::project;
use crate::support::Project;

const CASES: &str = "
-- good.sh --
true
-- known.sh --
false
-- known.xfail --
-- skipped.sh --
-- omitted.sh --
";

/// `rows` follow a first feature that is proven.
fn with(options: &str, rows: &str) -> Project {
    let rules =
        "rule = [{ when = 'stem == skipped', skip = true }, { when = 'stem == omitted', omit = true }]";
    let project = project(
        &format!("files = '*.sh'\n{rules}\n[evidence.all]\nfile = 'e.tsv'\nignore = 'note'\n{options}"),
        CASES,
    );
    project.write("e.tsv", format!("feature\tcases\tnote\nloops\tgood.sh\t\n{rows}"));
    project
}

#[test]
fn a_case_that_is_green_without_passing_proves_nothing() {
    with("", "").run("").exits(0);
    for (case, verdict) in [("known.sh", "xfail"), ("skipped.sh", "skip")] {
        let project = with("", &format!("calls\tgood.sh, {case}\t\n"));
        let failure = format!("e.tsv:3: `calls` is not proven: {case} [sh] is `{verdict}`");
        project.run("lint").exits(0);
        assert_eq!(project.run("").exits(1).says(&failure).report["failures"][0], *failure);
        project.run("good.sh").exits(0);
    }
}

#[test]
fn a_failure_that_the_ratchet_excuses_still_refutes() {
    let files = "-- a.sh --\n-- b.sh --\nfalse\n-- passing --\na.sh\n-- e.json --\n{\"calls\": {\"cases\": [\"b.sh\"]}}";
    let project = project("files = '*.sh'\nratchet = 'passing'\n[evidence]\nall = 'e.json'", files);
    project.run("").exits(1).says("`calls` is not proven: b.sh [sh] is `fail`");
}

#[test]
fn the_shard_that_has_the_case_reports_it() {
    let project = with("", "calls\tknown.sh\t\n");
    project.run("--shard 1/2").exits(0);
    project.run("--shard 2/2").exits(1).says("`calls` is not proven");
}

#[test]
fn a_skip_on_one_engine_is_made_up_for_by_another() {
    let config = "engine = { a.run = 'sh {source}', b.run = 'sh {source}' }\nevidence.all = 'e.csv'\n\
                  [suite.main]\nfiles = '*.sh'\nrule = [{ when = 'stem == x && engine == b', skip = true }]";
    let project = Project::new(config, "-- x.sh --\n-- y.sh --\n-- e.csv --\nfeature,cases\ncalls,x.sh\n");
    project.run("").exits(0);
    project.run("-e b").exits(0);
}

#[test]
fn lint_and_every_shard_check_the_table() {
    for (row, cause) in [
        ("calls\tgod.sh\t\n", "did you mean `good.sh`?"),
        ("calls\tomitted.sh\t\n", "no engine runs `omitted.sh`"),
        ("calls\t\t\n", "the feature `calls` has no evidence"),
        ("loops\tgood.sh\t\n", "the feature `loops` is listed twice"),
    ] {
        for command in ["lint", "run", "--shard 1/2"] {
            with("", row).run(command).exits(2).says(cause).says("e.tsv:3");
        }
    }
    with("cases = 'casse'", "").run("lint").exits(2).says("did you mean `cases`?");
}

#[test]
fn other_evidence_has_to_be_declared() {
    let project = with("prefix = 'case:'\nother = 'unit:'", "");
    project.write("e.tsv", "feature\tcases\nloops\tcase:good.sh unit:loops\n");
    project.run("").exits(0);
    project.write("e.tsv", "feature\tcases\nloops\tcase:good.sh csae:known.sh\n");
    project.run("").exits(2).says("`csae:known.sh` does not start with `case:`");
    project.write("e.tsv", "feature\tcases\tmore\nloops\tcase:good.sh\tcase:known.sh\n");
    project.run("").exits(2).says("unknown column `more`");
}

#[test]
fn the_features_that_a_command_reports_match_the_rows() {
    with("features.run = 'echo loops'", "").run("lint").exits(0);
    let run = with("features.run = 'echo calls'", "").run("lint");
    run.exits(2).says("`calls` has no row of evidence").says("`loops` is not among the `features`");
    with("features.run = 'true'", "").run("lint").exits(2).says("this lists no features");
}
