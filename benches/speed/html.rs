//! How long Chromium takes to open the HTML report of a large run.

#[path = "../../tests/reports/browser.rs"]
mod browser;

use std::time::Instant;

use serde_json::Value;

use crate::measure::Target::AtMost;
use crate::measure::{Tree, compare, medians, show};
use browser::Browser;

const JOBS: usize = 100_000;
const ENGINES: [&str; 4] = ["a", "b", "c", "d"];

/// Copies of a real pass and a real failure, which `merge` turns into a page.
fn page(failing_one_in: usize) -> Tree {
    let tree = Tree::new("[engine.sh]\nrun = 'sh {source}'\n[suite.all]\nfiles = '*.sh'\n");
    tree.write("fail.sh", "seq 10 20");
    tree.write("fail.stdout", "10\n11\n12\nthirteen\n14\n");
    tree.write("pass.sh", "");
    let output = tree.crosscheck("--report json=-").output().unwrap();
    let mut report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let copy = |number: usize| {
        let mut job = report["jobs"][usize::from(!number.is_multiple_of(failing_one_in))].clone();
        job["case"] =
            format!("tests/language/area{}/case{}.sh", number / 1000, number / ENGINES.len()).into();
        job["engine"] = ENGINES[number % ENGINES.len()].into();
        job["start"] = (number as f64 / 1000.0).into();
        job
    };
    report["jobs"] = (0..JOBS).map(copy).collect();
    report["planned"] = JOBS.into();
    tree.write("run.json", report.to_string());
    let merged = tree.crosscheck("merge run.json --report html=report.html").output().unwrap();
    assert_eq!(merged.status.code(), Some(1));
    tree
}

pub fn run() {
    for (what, tree) in [("1% failing", page(100)), ("all failing", page(1))] {
        let file = tree.root.join("report.html");
        let open = || {
            let mut browser = Browser::start();
            let started = Instant::now();
            browser.open(&file);
            let seconds = started.elapsed().as_secs_f64();
            assert!(browser.text("#totals").starts_with("100,000 jobs"));
            assert!(browser.text("#detail").contains("thirteen"));
            seconds
        };
        let [seconds] = medians(3, [&open]);
        show(&format!("100,000 jobs, {what}, {} MB", file.metadata().unwrap().len() / 1_000_000), seconds);
        compare("seconds until it is drawn", seconds, AtMost(2.0));
    }
}
