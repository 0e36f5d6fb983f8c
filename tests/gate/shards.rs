//! Shards, and their reports merged and compared.

use serde_json::{Value, json};

use crate::support::{Project, Run, SH, command_in};
use crate::{CASES, ran, stages};

fn with_cases(config: &str, count: usize) -> Project {
    let project = Project::new(config, "");
    (0..count).for_each(|number| project.write(&format!("tests/{number:03}.sh"), ""));
    project
}

/// Writes `1.json` and so on, and gives the statuses.
fn run_shards(project: &Project, command: &str, count: usize) -> Vec<i32> {
    let run = |index| project.run(&format!("{command} --shard {index}/{count} --report json={index}.json"));
    (1..=count).map(|index| run(index).status.unwrap()).collect()
}

fn edited(project: &Project, from: &str, to: &str, edit: impl FnOnce(&mut Value)) {
    let mut report: Value = serde_json::from_str(&project.read(from)).unwrap();
    edit(&mut report);
    project.write(to, report.to_string());
}

/// A report of `tests/NNN.sh` with these verdicts and seconds.
fn report<'a>(jobs: impl IntoIterator<Item = (&'a str, f64)>) -> String {
    let job = |(number, (verdict, seconds))| {
        json!({ "suite": "main", "case": format!("tests/{number:03}.sh"), "engine": "sh", "verdict": verdict,
            "cached": false, "reason": "", "counts": true, "seconds": seconds, "start": 0, "worker": 0 })
    };
    let jobs: Vec<Value> = jobs.into_iter().enumerate().map(job).collect();
    json!({ "format": 1, "plan": "", "planned": jobs.len(), "interrupted": false, "seconds": 0,
        "notices": [], "failures": [], "errors": [], "jobs": jobs })
    .to_string()
}

#[test]
fn merged_shards_are_the_whole_run_and_need_no_config() {
    let project = with_cases(SH, 7);
    project.write("tests/004.sh", "echo surprise");
    assert_eq!(run_shards(&project, "run", 3), [0, 1, 0]);
    let whole = project.run("run");
    project.remove("crosscheck.toml");
    let merged = project.run("merge 3.json 1.json 2.json");
    merged.exits(1).says("6 passed, 1 failed").says("+ surprise");
    let verdicts =
        |run: &Run| run.jobs().iter().map(|job| json!([job["case"], job["verdict"]])).collect::<Value>();
    assert_eq!(verdicts(&merged), verdicts(&whole));
    assert_eq!((&merged.report["plan"], &merged.report["shard"]), (&whole.report["plan"], &Value::Null));
}

#[test]
fn a_merge_that_is_not_exactly_the_run_proves_nothing() {
    let project = with_cases(SH, 4);
    run_shards(&project, "run", 2);
    project.run("merge 1.json 2.json").exits(0);
    project.run("run --shard 2/3 --report json=thirds.json");
    project.run("run --shard 2/2 --exclude 000 --report json=other.json");
    edited(&project, "2.json", "short.json", |report| _ = report["jobs"].as_array_mut().unwrap().pop());
    edited(&project, "2.json", "twice.json", |report| report["jobs"][0]["case"] = "tests/000.sh".into());
    edited(&project, "2.json", "stopped.json", |report| report["interrupted"] = true.into());
    edited(&project, "2.json", "future.json", |report| *report = json!({ "format": 2 }));
    project.write("cut.json", &project.read("2.json")[..200]);
    project.add("-- empty.json --\n-- list.json --\n[1]\n");
    project.run("run --shard 2/2 nothing --report json=broken.json").exits(2);
    let faults = [
        ("", "shard 2/2 is missing"),
        ("1.json", "shard 1/2 is in 1.json and 1.json"),
        ("2.json 2.json", "an overlap"),
        ("thirds.json", "into 2 and 3 shards"),
        ("other.json", "different plans"),
        ("short.json", "3 of the 4 jobs"),
        ("twice.json", "such as tests/000.sh [sh]"),
        ("stopped.json", "was interrupted"),
        ("future.json", "has format 2"),
        ("cut.json", "cut short"),
        ("empty.json", "is empty"),
        ("list.json", "not a JSON report"),
        ("absent.json", "cannot read absent.json"),
        ("broken.json", "selects no case"),
    ];
    for (files, message) in faults {
        project.run(&format!("merge 1.json {files} --report json=merged.json")).exits(2).says(message);
        project.run("merge merged.json").exits(2);
    }
}

#[test]
fn a_report_survives_an_editor() {
    let project = with_cases(SH, 1);
    let pretty = format!("{:#}", project.run("run").report);
    project.write("saved.json", format!("\u{feff}{}", pretty.replace('\n', "\r\n")));
    project.run("merge saved.json").exits(0).has("000=pass");
}

#[test]
fn a_shard_of_skips_is_fine_in_a_whole_that_checks_something() {
    let project = Project::new(&format!("{SH}fields.skip = '{{stem}}.skip'"), CASES);
    project.write("tests/b.skip", "later");
    assert_eq!(run_shards(&project, "run", 2), [0, 2]);
    project.run("merge 1.json 2.json").exits(0).has("a=pass b=skip");
}

#[test]
fn a_gate_is_sharded_and_merged() {
    let list = stages(&["build", "a", "b: needs = 'build'", "c", "soak: manual = 'slow'"]);
    let project = Project::new(&format!("{SH}{list}[stage.test]\nsuites = 'main'\nneeds = 'build'\n"), CASES);
    assert_eq!(run_shards(&project, "gate -j1", 3), [0, 0, 0]);
    assert_eq!(ran(&project), "build a build b build c");
    let stages = "build:stage=pass a:stage=pass b:stage=pass c:stage=pass soak:stage=skip";
    project.run("merge 1.json 2.json 3.json").exits(0).has(&format!("{stages} a:sh=pass b:sh=pass"));
    project.run("merge 1.json 3.json").exits(2);

    project.write(
        "crosscheck.toml",
        project.read("crosscheck.toml").replace("echo build >> ran", "echo why; false"),
    );
    assert_eq!(run_shards(&project, "gate", 3), [1, 1, 1]);
    project.run("merge 1.json 2.json 3.json").exits(1).says("FAIL build [stage]").says("why");
    project.run("gate --shard 2/3").exits(1).says("    why");
}

#[test]
fn a_need_that_fails_in_only_one_shard_fails_the_merge() {
    let config = "[stage.build]\nshell = 'test ! -e broken'\n".to_owned()
        + &stages(&["a: needs = 'build'", "b: needs = 'build'"]);
    let project = Project::new(&config, "");
    project.run("gate --shard 1/2 --report json=1.json").exits(0);
    project.write("broken", "");
    assert_ne!(project.run("gate --shard 2/2 --report json=2.json").status, Some(0));
    project.run("merge 1.json 2.json").exits(1).says("the stage `build`");
}

#[test]
fn eight_shards_balance_skewed_timings_within_a_tenth() {
    let project = with_cases(SH, 410);
    // Every eighth case is slow, which is the worst for shards that take turns. Ten cases are new.
    let seconds = |number: usize| if number.is_multiple_of(8) { 400.0 / (number + 16) as f64 } else { 0.05 };
    project.write("times.json", report((0..400).map(|number| ("pass", seconds(number)))));
    let shard = |index: usize| -> Vec<usize> {
        let run = project.run(&format!("list --shard {index}/8 --timings times.json"));
        run.exits(0).output.lines().map(|line| line[6..9].parse().unwrap()).collect()
    };
    let shards: Vec<Vec<usize>> = (1..=8).map(shard).collect();
    let mut loads: Vec<f64> =
        shards.iter().map(|cases| cases.iter().map(|case| seconds(*case)).sum()).collect();
    loads.sort_by(f64::total_cmp);
    assert!(loads[7] <= loads[0] * 1.1, "{loads:?}");
    let mut all = shards.concat();
    all.sort_unstable();
    assert_eq!(all, (0..410).collect::<Vec<_>>());
    project.run("list --shard 1/8 --timings absent.json").exits(2).says("cannot read absent.json");
}

#[test]
fn shards_with_different_timings_do_not_merge() {
    let project = with_cases(SH, 4);
    project.write("times.json", report([("pass", 1.0), ("pass", 9.0), ("pass", 1.0), ("pass", 1.0)]));
    project.run("run --shard 2/2 --report json=2.json").exits(0);
    project.run("run --shard 1/2 --timings times.json --report json=times.json").exits(0);
    project.run("merge times.json 2.json").exits(2).says("an overlap").says("a gap");
}

#[test]
fn two_reports_are_compared() {
    let project = Project::new("", "");
    let old = [
        ("pass", 1.0),
        ("fail", 1.0),
        ("pass", 1.0),
        ("pass", 0.001),
        ("pass", 1.0),
        ("fail", 1.0),
        ("pass", 1.0),
    ];
    let new = [("crash", 1.0), ("pass", 1.0), ("pass", 2.5), ("pass", 0.01), ("skip", 0.0), ("fail", 1.0)];
    project.write("old.json", report(old));
    project.write("new.json", report(new));
    let compare =
        |files: &str| Run::of(&mut command_in(project.dir.path(), &format!("-C project compare {files}")));
    let expected = "\
Newly failing
  tests/000.sh [sh]: pass -> crash
Newly passing
  tests/001.sh [sh]: fail -> pass
No longer checked
  tests/004.sh [sh]: pass -> skip
  tests/006.sh [sh]: pass -> gone
Slower
  tests/002.sh [sh]: 1 s -> 2.5 s
1 newly failing, 1 newly passing, 2 no longer checked, 1 slower, 0 added
";
    assert_eq!(compare("old.json new.json").exits(1).output, expected);
    compare("new.json new.json").exits(0).says("0 newly failing");
    project.write("one.json", report([("pass", 1.0)]));
    compare("one.json old.json").exits(1).says("tests/001.sh [sh]: new -> fail").says("6 added");
    edited(&project, "new.json", "stopped.json", |report| report["interrupted"] = true.into());
    compare("new.json stopped.json").exits(2).says("stopped.json");
}

#[test]
fn a_merge_names_a_shard_that_never_started_and_keeps_the_variables() {
    let config = format!("var = {{ fast = false, level = 0, token = '' }}\n{}", crate::support::SH);
    let project = Project::new(&config, "-- tests/a.sh --\nexit 1\n");
    let env = [("CROSSCHECK_VAR_FAST", "1"), ("CROSSCHECK_VAR_TOKEN", "secret")];
    let rerun = " --var fast=1 --var level=2 -e sh tests/a.sh";
    project.run_with("--var level=2 --shard 1/2 --report json=1.json", &env).says(rerun).never_says("secret");
    project.run("--shard 2/2 --report json=2.json").exits(2);
    let merged = project.run("merge 1.json 2.json");
    merged.exits(2).says("2.json has no run in it: this shard has no jobs").says(rerun);
}
