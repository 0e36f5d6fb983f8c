//! 2,000 one-line `dash` cases, under every runner.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::measure::Target::{AtLeast, AtMost};
use crate::measure::{Tree, WORKERS, compare, medians, show, time};
use crate::peers;

const CASES: usize = 2000;
const CONFIG: &str = "[suite.tiny]\nfiles = 'tests/*.sh'\n[engine.dash]\nrun = '/bin/dash {source}'\n";

/// Each case carries what every runner needs, so all run the same bytes.
fn tree(config: &str) -> Tree {
    let tree = Tree::new(config);
    for number in 0..CASES {
        let golden = format!("#g expected stdout:\n#g {number}\n");
        let lang_tester = format!("#:Run:\n#:  stdout: {number}\n");
        let lit = "# RUN: /bin/dash %s | cmp - %S/%{s:stem}.stdout\n";
        tree.write(&format!("tests/{number}.sh"), format!("echo {number}\n{golden}\n{lang_tester}{lit}"));
        tree.write(&format!("tests/{number}.stdout"), format!("{number}\n"));
    }
    tree.write("turnt.toml", "command = '/bin/dash {filename}'\noutput.stdout = '-'\n");
    let lit = "import lit.formats\nconfig.name = 'tiny'\nconfig.suffixes = ['.sh']\n";
    tree.write("lit.cfg", format!("{lit}config.test_format = lit.formats.ShTest()\n"));
    tree
}

/// Threads that spawn the engine, drain its pipes and wait, and do nothing else.
fn floor(tree: &Tree) -> f64 {
    // The standard library would copy a changed environment for every start.
    let clean: Vec<_> = std::env::vars_os().filter(|(name, _)| name == "PATH").collect();
    let (next, started) = (AtomicUsize::new(0), Instant::now());
    let work = || {
        while let number @ 0..CASES = next.fetch_add(1, Ordering::Relaxed) {
            let mut dash = std::process::Command::new("/bin/dash");
            dash.env_clear().envs(clean.clone()).arg(tree.root.join(format!("tests/{number}.sh")));
            assert!(dash.output().unwrap().status.success());
        }
    };
    std::thread::scope(|scope| (0..WORKERS).for_each(|_| _ = scope.spawn(work)));
    started.elapsed().as_secs_f64()
}

pub fn run() {
    let (tree, forked) = (tree(CONFIG), tree(&format!("{CONFIG}prefork = true\n")));
    let (goldentests, lang_tester) = (peers::goldentests(), peers::lang_tester());
    let [floor, golden, lang, plain, prefork, fill, warm] = medians(
        5,
        [
            &|| floor(&tree),
            &|| {
                time(
                    &mut tree.command(&goldentests, &format!("/bin/dash tests '#g ' -g '*.sh' -j {WORKERS}")),
                )
            },
            &|| time(&mut tree.command(&lang_tester, &format!("--test-threads {WORKERS}"))),
            &|| tree.time("--no-cache"),
            &|| forked.time("--no-cache"),
            &|| tree.time_cold(""),
            &|| tree.time(""),
        ],
    );
    let files: Vec<String> = (0..CASES).map(|number| format!("tests/{number}.sh")).collect();
    let turnt = time(tree.command(peers::python("turnt"), "--parallel").args(&files));
    let lit = time(&mut tree.command(peers::python("lit"), &format!("-j {WORKERS} tests")));
    show("spawn floor", floor);
    let rivals = [("goldentests", golden), ("lang_tester", lang), ("turnt", turnt), ("lit", lit)];
    let ours = [
        ("--no-cache", plain),
        ("--no-cache, prefork", prefork),
        ("filling the cache", fill),
        ("unchanged", warm),
    ];
    rivals.iter().for_each(|(name, seconds)| show(name, *seconds));
    ours.iter().for_each(|(name, seconds)| show(&format!("crosscheck, {name}"), *seconds));
    let best = rivals.iter().map(|(_, seconds)| *seconds).fold(f64::MAX, f64::min);
    compare("--no-cache / floor", plain / floor, AtMost(1.1));
    compare("fastest peer / prefork", best / prefork, AtLeast(2.0));
    compare("fastest peer / unchanged", best / warm, AtLeast(20.0));
    compare("filling the cache / --no-cache", fill / plain, AtMost(1.2));
}
