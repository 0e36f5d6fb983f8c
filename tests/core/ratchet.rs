//! Ratchets and baselines.

use crate::support::{Project, SH};

fn project() -> Project {
    let files = "-- tests/t2.sh --\n-- tests/t10.sh --\n-- tests/todo.sh --\nexit 1\n";
    Project::new(&format!("{SH}ratchet = 'passing.txt'\n"), files)
}

#[test]
fn only_listed_jobs_count_and_an_empty_ratchet_proves_nothing() {
    let project = project();
    project.run("").exits(2).says("crosscheck ratchet");
    project.write("passing.txt", "# passing\n");
    project.run("").exits(2).says("is empty");
    project.run("ratchet").exits(0);
    assert_eq!(project.read("passing.txt"), "# passing\ntests/t2.sh sh\ntests/t10.sh sh\n");
    project.run("").exits(0).has("t2=pass t10=pass todo=fail").says("2 passed, 0 failed");
    project.run("todo").exits(2);
    project.write("tests/todo.sh", "");
    project.run("").exits(0).says("`crosscheck ratchet` adds them");
    project.run("ratchet --check").exits(1);
}

#[test]
fn a_regression_is_dropped_only_on_request_and_only_if_it_ran() {
    let project = project();
    project.write("passing.txt", "tests/t10.sh\r\n# keep\r\ntests/t2.sh\tsh\r\n");
    project.write("tests/t10.sh", "exit 1");
    project.run("").exits(1);
    project.run("ratchet").exits(1).says("regression");
    project.run("ratchet --accept-regressions tests/t2.sh").exits(0).says("0 files changed");
    project.run("ratchet --accept-regressions").exits(0);
    assert_eq!(project.read("passing.txt"), "# keep\r\ntests/t2.sh\tsh\r\n");
    project.remove("tests/t2.sh");
    project.run("").exits(2).says("passing.txt:2").says("names no case");
    project.run("ratchet --accept-regressions").exits(0);
    assert_eq!(project.read("passing.txt"), "# keep\r\n");
}

#[test]
fn a_baseline_allows_its_jobs_to_trip_a_detector() {
    let config = format!("{SH}detect.fallback = {{ pattern = 'fell back', baseline = 'fallback.txt' }}\n");
    let falls_back = "echo fell back >&2";
    let project = Project::new(&config, &format!("-- tests/a.sh --\n{falls_back}\n-- tests/b.sh --\n"));
    project.run("").exits(1).says("is not in fallback.txt");
    project.run("ratchet").exits(0);
    project.run("").exits(0);
    project.write("tests/b.sh", falls_back);
    project.write("tests/a.sh", "");
    project.run("").exits(1).has("a=pass b=fail").says("`tests/a.sh` no longer trips");
    project.run("ratchet").exits(1);
    assert_eq!(project.read("fallback.txt"), "");
}

#[test]
fn a_job_that_cannot_be_judged_stays_in_the_ratchet() {
    let project = project();
    project.write("passing.txt", "tests/t10.sh\ntests/t2.sh\n");
    project.write("tests/t10.exit", "soon");
    project.run("ratchet --accept-regressions").exits(2).says("not judged").never_says("regression ");
    assert_eq!(project.read("passing.txt"), "tests/t10.sh\ntests/t2.sh\n");
}

#[test]
fn a_baseline_entry_is_stale_once_every_job_that_it_excuses_has_run() {
    let config = |when: &str| {
        format!(
            "{SH}detect.slow = {{ pattern = 'slow', baseline = 'slow.txt'{when} }}\n[engine.jit]\nextends = 'sh'"
        )
    };
    let project =
        Project::new(&config(""), "-- tests/a.sh --\n-- tests/b.sh --\n-- slow.txt --\ntests/a.sh\n");
    project.run("tests/a.sh").exits(0).says("no longer trips");
    project.run("-e jit").exits(0).never_says("no longer trips");
    project.write("crosscheck.toml", config(", when = 'engine == jit'"));
    project.run("-e jit").exits(0).says("no longer trips");
    project.run("-e sh").exits(0).never_says("no longer trips");
}

#[test]
fn a_line_of_ranges_stays_one() {
    let config = "engine.a.run = 'sh {source} a'\nengine.b.run = 'sh {source} b'\n\
                  [suite.main]\nsections = 'all.txt'\nratchet = 'passing.txt'";
    let project = Project::new(config, "");
    let programs = |all: &[&str]| {
        project.write("all.txt", all.iter().map(|it| format!("===\n{it}\n")).collect::<String>())
    };
    programs(&["true", "true", "true", "false", "true", "[ $1 = a ]", "[ $1 = b ]"]);
    project.write("passing.txt", "all.txt b:\n# above\nmain:  1 2 # beside\n");
    project.run("ratchet").exits(0);
    let others = "all.txt b: 7\nall.txt#6 a\n";
    assert_eq!(project.read("passing.txt"), format!("{others}# above\nmain: 1-3 5 # beside\n"));
    programs(&["false", "[ $1 = a ]", "true", "false", "true", "[ $1 = a ]", "[ $1 = b ]"]);
    project.run("ratchet --accept-regressions").exits(0);
    assert_eq!(project.read("passing.txt"), format!("{others}main#2 a\n# above\nmain: 3 5 # beside\n"));
    project.run("").exits(0);
}
