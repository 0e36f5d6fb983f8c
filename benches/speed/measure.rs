//! Projects to time, and timing them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Every runner gets this many workers.
pub const WORKERS: usize = 2;

pub struct Tree {
    pub root: PathBuf,
    _dir: tempfile::TempDir,
}

impl Tree {
    pub fn new(config: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let tree = Self { root: dir.path().canonicalize().unwrap(), _dir: dir };
        tree.write("crosscheck.toml", config);
        tree
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::write(&path, &content)
            .or_else(|_| fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, &content)))
            .unwrap();
    }

    /// `arguments` are split as a shell would. Cargo's library path would slow every start.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).args(shlex::split(arguments).unwrap());
        command.stdin(Stdio::null()).env_remove("LD_LIBRARY_PATH").env_remove("CARGO_MAKEFLAGS");
        command
    }

    pub fn crosscheck(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_crosscheck"), arguments);
        command.env("CROSSCHECK_JOBS", WORKERS.to_string());
        command
    }

    /// The seconds that a green run of crosscheck takes.
    pub fn time(&self, arguments: &str) -> f64 {
        time(&mut self.crosscheck(arguments))
    }

    /// Like [`Tree::time`], starting from an empty cache.
    pub fn time_cold(&self, arguments: &str) -> f64 {
        let state = self.root.join(".crosscheck");
        // Deleting would leave the file system busy with it during the run.
        _ = fs::rename(state, tempfile::tempdir_in(&self.root).unwrap().keep().join("old"));
        self.time(arguments)
    }

    /// How many jobs really ran, and how many there are.
    pub fn count_runs(&self) -> (usize, usize) {
        let output = self.crosscheck("--report json=-").output().unwrap();
        assert!(output.status.success());
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let jobs = report["jobs"].as_array().unwrap();
        (jobs.iter().filter(|job| job["cached"] == false).count(), jobs.len())
    }
}

/// The seconds that the command takes. It must succeed.
pub fn time(command: &mut Command) -> f64 {
    let started = Instant::now();
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let seconds = started.elapsed().as_secs_f64();
    let text = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{command:?}:\n{}",
        String::from_utf8_lossy(&text[..text.len().min(4000)])
    );
    seconds
}

/// The median of each contender over several rounds, in which they take turns.
pub fn medians<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..rounds).map(|_| contenders.map(|contender| contender())).collect();
    std::array::from_fn(|index| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[index]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

pub fn show(what: &str, seconds: f64) {
    println!("  {what:<52} {:>9.1} ms", seconds * 1000.0);
}

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

pub fn compare(what: &str, value: f64, target: Target) {
    let (is_met, goal) = match target {
        Target::AtMost(limit) => (value <= limit, format!("at most {limit}")),
        Target::AtLeast(limit) => (value >= limit, format!("at least {limit}")),
    };
    println!("  {what:<52} {value:>9.2}    {goal}: {}", if is_met { "met" } else { "MISSED" });
}
