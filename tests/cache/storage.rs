//! The cache's files: shared, damaged, full and pruned.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{BINARY, Project, Run};

fn project(cases: usize) -> Project {
    let config = "[engine.it]\nsteps = ['sh {source}', 'cksum out']\n[suite.main]\nfiles = 'tests/*.sh'\n";
    let project = Project::new(config, "");
    for number in 0..cases {
        project.write(
            &format!("tests/{number}.sh"),
            format!("yes {number} | head -c {} > out", 100 + number * 1000),
        );
    }
    project.run("bless --no-cache").exits(0);
    project.write("tests/wrong.sh", "echo > out");
    project
}

fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[test]
fn corruption_costs_time_and_never_a_verdict() {
    let project = project(12);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..6 {
        project.run("").exits(1).says("12 passed, 1 failed");
        for file in files(&project.root.join(".crosscheck/cache")) {
            let mut bytes = fs::read(&file).unwrap();
            let at = random.usize(..=bytes.len());
            match random.u8(..5) {
                0 => bytes.truncate(at),
                1 if at < bytes.len() => bytes[at] ^= 1 << random.u8(..8),
                2 => bytes.splice(at..at, [0xc7, 0x0c, 0x01, 0, 0xff, 0xff]).for_each(drop),
                _ => {}
            }
            fs::write(file, bytes).unwrap();
        }
    }
    (0..2).for_each(|_| _ = project.run("").exits(1));
    let why = project.run("why").output;
    assert_eq!(why.matches("is cached").count(), 12, "{why}");
}

#[test]
fn concurrent_and_killed_runs_share_it_safely() {
    let project = project(30);
    let start = || project.command("--scratch-dir ../scratch").stdout(Stdio::piped()).spawn().unwrap();
    let (mut victim, others) = (start(), [start(), start()]);
    std::thread::sleep(std::time::Duration::from_millis(100));
    victim.kill().unwrap();
    victim.wait().unwrap();
    for other in others {
        assert!(other.wait_with_output().unwrap().stdout.ends_with(b"30 passed, 1 failed, 0 skipped\n"));
    }
    project.run("").exits(1).ran("wrong");
}

#[test]
fn writes_that_fail_change_no_verdict() {
    let project = Project::new(
        crate::support::SH,
        "-- tests/a.sh --\nyes | head -c 9000 >&2\n-- tests/b.sh --\nexit 1\n",
    );
    let script = format!("trap '' XFSZ; ulimit -f 0; '{BINARY}'");
    for _ in 0..2 {
        Run::of(Command::new("sh").args(["-c", &script]).current_dir(&project.root))
            .exits(1)
            .says("1 passed, 1 failed");
    }
    project.run("").exits(1).ran("a b");
    project.run("").exits(1).ran("b");
}

#[test]
fn it_keeps_to_its_size_and_its_place() {
    let project = project(30);
    project.write("../elsewhere/precious", "x".repeat(500_000));
    for _ in 0..2 {
        project.run("--cache-dir ../elsewhere --cache-size 200K").exits(1).says("30 passed");
        let size: u64 = files(&project.dir.path().join("elsewhere"))
            .iter()
            .map(|file| file.metadata().unwrap().len())
            .sum();
        assert!((550_000..=500_000 + (200 << 10)).contains(&size), "{size}");
    }
}
