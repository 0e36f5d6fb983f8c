//! Balancing shards, and merging their reports.

use std::time::Instant;

use serde_json::Value;

use crate::measure::{Target, Tree, compare, medians, show};

const SHARDS: usize = 8;
const CONFIG: &str = "[engine.sh]\nrun = 'sh {source}'\n[suite.main]\nfiles = 'tests/*.sh'\n";

/// Every eighth case is slow, and the slowest take 100 times as long as most.
pub fn balance() {
    let tree = Tree::new(CONFIG);
    for number in 0..200_u32 {
        let seconds = if number.is_multiple_of(8) { 24.0 / f64::from(number + 24) } else { 0.01 };
        tree.write(&format!("tests/{number:03}.sh"), format!("sleep {seconds:.3} # {number}\n"));
    }
    tree.time("--no-cache --report json=times.json");
    let spread = |what: &str, options: &str| {
        let time = |index| tree.time(&format!("--no-cache -j1 --shard {index}/{SHARDS} {options}"));
        let mut times: Vec<f64> = (1..=SHARDS).map(time).collect();
        times.sort_by(f64::total_cmp);
        show(&format!("{what}: the quickest of {SHARDS} shards"), times[0]);
        show(&format!("{what}: the slowest"), times[SHARDS - 1]);
        times[SHARDS - 1] / times[0]
    };
    spread("in turns", "");
    compare("balanced: slowest / quickest", spread("balanced", "--timings times.json"), Target::AtMost(1.1));
}

pub fn merge() {
    const JOBS: usize = 100_000;
    let tree = Tree::new(CONFIG);
    tree.write("tests/a.sh", "");
    tree.time("--report json=one.json");
    let read = |file: &str| std::fs::read(tree.root.join(file)).unwrap();
    let model: Value = serde_json::from_slice(&read("one.json")).unwrap();
    let files: Vec<String> = (1..=SHARDS).map(|index| format!("{index}.json")).collect();
    for (index, file) in files.iter().enumerate() {
        let job = |number: usize| {
            let mut job = model["jobs"][0].clone();
            job["case"] = format!("tests/group-{:03}/case-{number:06}.sh", number / 500).into();
            job
        };
        let mut report = model.clone();
        report["jobs"] = (index..JOBS).step_by(SHARDS).map(job).collect();
        (report["planned"], report["shard"]) = (JOBS.into(), vec![index + 1, SHARDS].into());
        tree.write(file, report.to_string());
    }
    let parse = || {
        let started = Instant::now();
        let parsed: Vec<Value> =
            files.iter().map(|file| serde_json::from_slice(&read(file)).unwrap()).collect();
        let seconds = started.elapsed().as_secs_f64();
        assert_eq!(parsed.len(), SHARDS);
        seconds
    };
    let command = format!("merge {}", files.join(" "));
    let written = || tree.time(&format!("{command} --report json=all.json"));
    let [parse, merged, written] = medians(7, [&parse, &|| tree.time(&command), &written]);
    show("serde_json parses 100,000 jobs", parse);
    show("merge", merged);
    show("merge, and write the JSON report", written);
    compare("merge and write / parse", written / parse, Target::AtMost(2.0));
}
