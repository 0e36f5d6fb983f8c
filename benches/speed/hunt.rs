//! What fuzzing adds to the engines' own time, and reduction beside C-Vise.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::measure::Target::{AtLeast, AtMost};
use crate::measure::{Tree, WORKERS, compare, medians, show, time};

const MARKDOWN: &str = r###"
[var]
record = ""
[engine.first]
run = "node {root}/batch.js {record}"
stdin = "{source}"
batch = true
[engine.second]
extends = "first"
run = "node {root}/batch.js"
[suite.markdown]
files = "tests/*.md"
[fuzz.documents]
seed = 1
count = 30000
length = 80
tokens = [
  "*", "**", "_", "`", "```", "[", "]", "(", ")", "![", "<", ">", "\\", "&amp;", "# ", "> ", "- ", "1. ",
  "---", "\n", "\n", "\n\n", " ", " ", "    ", "\t", "a", "word", "[a]: /b", "<div>", "\"",
]
"###;

const BATCH_JS: &str = r#"
const fs = require("fs"), commonmark = require("commonmark");
const parser = new commonmark.Parser(), renderer = new commonmark.HtmlRenderer();
const input = fs.readFileSync(0), answers = [];
if (process.argv[2]) fs.appendFileSync(process.argv[2], input);
for (let at = 0; at < input.length; ) {
  const start = input.indexOf(10, at) + 1;
  at = start + Number(input.toString("latin1", at, start));
  const html = renderer.render(parser.parse(input.toString("utf8", start, at)));
  answers.push(`0 ${Buffer.byteLength(html)} 0\n${html}`);
}
process.stdout.write(answers.join(""));
"#;

/// The engines' own time is that of the same processes on the same documents, fed from files.
pub fn fuzz() {
    let tree = Tree::new(MARKDOWN);
    tree.write("batch.js", BATCH_JS);
    time(&mut tree.command("npm", "install --prefix . commonmark@0.31.2"));
    for (file, seeds) in [("all", ""), ("first", "--count 15000"), ("second", "--count 15000 --seed 15001")] {
        let record = format!("record={}", tree.root.join(file).display());
        time(tree.crosscheck(&format!("fuzz -j1 {seeds} --var")).arg(record));
    }
    let engine =
        |file: &str| time(tree.command("node", "batch.js").stdin(File::open(tree.root.join(file)).unwrap()));
    let on_two_workers = |shares: [&[&str]; 2]| {
        let started = Instant::now();
        std::thread::scope(|scope| {
            shares
                .iter()
                .for_each(|files| _ = scope.spawn(|| files.iter().map(|file| engine(file)).sum::<f64>()));
        });
        started.elapsed().as_secs_f64()
    };
    let [halves, in_turn, at_once, fuzzing] = medians(
        5,
        [
            &|| on_two_workers([&["first", "first"], &["second", "second"]]),
            &|| on_two_workers([&["all", "all"], &[]]),
            &|| on_two_workers([&["all"], &["all"]]),
            &|| tree.time("fuzz"),
        ],
    );
    show("30,000 documents on two of commonmark.js, in halves", halves);
    show("one process for each engine, in turn", in_turn);
    show("one process for each engine, side by side", at_once);
    show("crosscheck fuzz", fuzzing);
    compare("fuzz / the engines in halves", fuzzing / halves, AtMost(1.5));
    compare("fuzz / the engines in turn", fuzzing / in_turn, AtMost(1.5));
    compare("fuzz / the engines side by side", fuzzing / at_once, AtMost(1.5));
}

/// A compiler that takes `<=` for `<`.
const PLANTED: &str = "sed 's/ <= / < /g' \"$1\" | tcc -w -I/usr/include/csmith -run -\n";

const CSMITH: &str = "
[engine.tcc]
run = 'tcc -w -I/usr/include/csmith -run {source}'
[engine.planted]
run = 'sh {root}/planted.sh {source}'
[suite.c]
files = 'tests/*.c'
oracle = 'tcc'
timeout = 1
";

const INTERESTING: &str = r#"#!/bin/sh
good=$(timeout 1 tcc -w -I/usr/include/csmith -run small.c 2>/dev/null) || exit 1
bad=$(timeout 1 sh ROOT/planted.sh small.c 2>/dev/null) || exit 1
[ "$good" != "$bad" ]
"#;

/// How long each reducer may run.
const LIMIT: Duration = Duration::from_secs(100);

/// Each side stops at 5% of the input's bytes. crosscheck then runs once more, to its end.
pub fn reduce() {
    let tree = Tree::new(CSMITH);
    tree.write("planted.sh", PLANTED);
    tree.write("test.sh", INTERESTING.replace("ROOT", tree.root.to_str().unwrap()));
    time(&mut tree.command("chmod", "+x test.sh"));
    let generate = |seed| (seed, tree.command("csmith", &format!("--seed {seed}")).output().unwrap().stdout);
    let is_fit = |(_, program): &(u32, Vec<u8>)| {
        tree.write("small.c", program);
        (1001..1300).contains(&program.iter().filter(|byte| **byte == b'\n').count())
            && tree.command("sh", "test.sh").status().unwrap().success()
    };
    for (seed, program) in (1..).map(generate).filter(is_fit).take(3) {
        tree.write("tests/large.c", &program);
        let race = |name: &str, mut command: Command| {
            tree.write("small.c", &program);
            let (wall, cpu, size) = run_until(&mut command, &tree, program.len() / 20);
            show(&format!("{name}: {size} bytes, {cpu:.1} s of CPU"), wall);
            wall
        };
        println!("  seed {seed}, {} bytes", program.len());
        let ours = race("crosscheck", tree.crosscheck("reduce tests/large.c -o small.c"));
        let theirs = race("C-Vise", tree.command("cvise", &format!("--n {WORKERS} test.sh small.c")));
        compare("C-Vise / crosscheck, to 5%", theirs / ours, AtLeast(2.0));
        let seconds = tree.time(&format!("reduce tests/large.c -o small.c --time {}", LIMIT.as_secs()));
        time(&mut tree.command("sh", "test.sh"));
        show(
            &format!("crosscheck to its end: {} bytes", fs::read(tree.root.join("small.c")).unwrap().len()),
            seconds,
        );
    }
}

/// Seconds on the clock and on the processors until `small.c` has at most `goal` bytes, and its size.
fn run_until(command: &mut Command, tree: &Tree, goal: usize) -> (f64, f64, usize) {
    let started = Instant::now();
    let mut child = command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // A reducer that rewrites the file in place leaves it empty for a moment.
    let size = || {
        fs::metadata(tree.root.join("small.c")).ok().map(|file| file.len() as usize).filter(|size| *size > 0)
    };
    while size().is_none_or(|size| size > goal) && started.elapsed() < LIMIT {
        assert!(child.try_wait().unwrap().is_none(), "{command:?} ended early");
        std::thread::sleep(Duration::from_millis(10));
    }
    let result = (started.elapsed().as_secs_f64(), cpu(&child.id().to_string()), size().unwrap_or_default());
    // C-Vise can miss a SIGINT, and its workers outlive a signal to it alone.
    time(Command::new("sh").args(["-c", &format!("kill -TERM -{}", child.id())]));
    child.wait().unwrap();
    result
}

/// The seconds that a process and all below it have used, which Linux counts in hundredths.
fn cpu(pid: &str) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit_once(") ").unwrap_or_default().1.split(' ');
    let own: f64 = fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    own / 100.0 + children.split_whitespace().map(cpu).sum::<f64>()
}
