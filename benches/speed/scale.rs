//! Large suites.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::measure::Target::AtMost;
use crate::measure::{Tree, compare, medians, show, time};

/// All in one directory, which is the hardest layout.
fn tree(cases: usize) -> Tree {
    let engine = |name| format!("[engine.{name}]\nrun = '/bin/dash {{source}} {name}'\nprefork = true\n");
    let tree =
        Tree::new(&format!("{}[suite.all]\nfiles = 'tests/*.sh'\n", ["a", "b", "c"].map(engine).concat()));
    for number in 0..cases {
        tree.write(&format!("tests/{number}.sh"), format!("echo {number}\n"));
        tree.write(&format!("tests/{number}.stdout"), format!("{number}\n"));
    }
    // Or the system would still be writing these out during the timing.
    time(&mut tree.command("sync", ""));
    tree
}

/// Seconds, and the peak of resident memory in MB.
fn run(tree: &Tree) -> (f64, f64) {
    let started = Instant::now();
    let mut child = tree.crosscheck("--report json=report.json").stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak = kilobytes.map_or(peak, |kilobytes: f64| kilobytes / 1000.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    (started.elapsed().as_secs_f64(), peak)
}

pub fn many() {
    let [small, large] = [10_000, 100_000].map(|cases| {
        let tree = tree(cases);
        let first = run(&tree);
        let mut later = [(); 5].map(|()| run(&tree));
        later.sort_by(|a, b| a.0.total_cmp(&b.0));
        let runs = [first, later[2]];
        for (what, (seconds, peak)) in ["first run", "unchanged"].iter().zip(runs) {
            show(&format!("{cases} cases on 3 engines, {what}, {peak:.0} MB"), seconds);
        }
        runs
    });
    for (index, what) in ["first run", "unchanged"].iter().enumerate() {
        compare(&format!("{what}: MB for 100,000"), large[index].1, AtMost(300.0));
        compare(&format!("{what}: time, 100,000 / 10,000"), large[index].0 / small[index].0, AtMost(11.0));
        compare(&format!("{what}: memory, 100,000 / 10,000"), large[index].1 / small[index].1, AtMost(11.0));
    }
}

pub fn single() {
    let (small, large) = (tree(100), tree(100_000));
    [&small, &large].iter().for_each(|tree| _ = tree.time("-e a"));
    for options in ["", "--no-cache"] {
        let arguments = format!("tests/42.sh -e a {options}");
        let [few, many] = medians(31, [&|| small.time(&arguments), &|| large.time(&arguments)]);
        show(&format!("one case of 100 {options}"), few);
        show(&format!("one case of 100,000 {options}"), many);
        compare("100,000 / 100", many / few, AtMost(2.0));
    }
}
