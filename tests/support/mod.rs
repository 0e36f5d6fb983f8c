//! Small projects as data, run by the real binary.

#![allow(dead_code, reason = "each test target uses its own share")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_crosscheck");

/// A config that runs `*.sh` in `tests` with `sh`. More keys of the suite can follow it.
pub const SH: &str = "[engine.sh]\nrun = \"sh {source}\"\n[suite.main]\nfiles = \"tests/*.sh\"\n";

pub struct Project {
    /// Holds the root, and has room beside it.
    pub dir: TempDir,
    pub root: PathBuf,
}

impl Project {
    /// `files` is an archive: a line `-- PATH --` starts each file.
    pub fn new(config: &str, files: &str) -> Self {
        Self::named("project", config, files)
    }

    pub fn named(name: &str, config: &str, files: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap().join(name);
        let project = Self { dir, root };
        project.write("crosscheck.toml", config);
        project.add(files);
        project
    }

    pub fn add(&self, files: &str) {
        let mut unpacked: Vec<(&str, String)> = Vec::new();
        for line in files.trim_start().split_inclusive('\n') {
            match line.trim_end().strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
                Some(path) => unpacked.push((path, String::new())),
                None => unpacked.last_mut().expect("a `-- PATH --` line").1.push_str(line),
            }
        }
        unpacked.iter().for_each(|(path, content)| self.write(path, content));
    }

    /// A file that starts with `#!` is made executable.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// Compiles C with `cc`.
    pub fn compile(&self, output: &str, flags: &str, source: &str) {
        let file = self.dir.path().join("source.c");
        fs::write(&file, source).unwrap();
        let mut cc = Command::new("cc");
        cc.current_dir(&self.root).arg(&file).args(["-o", output]).args(flags.split_whitespace());
        assert!(cc.status().unwrap().success());
    }

    /// crosscheck in the root, with `arguments` split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        command_in(&self.root, arguments)
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.run_with(arguments, &[])
    }

    pub fn run_with(&self, arguments: &str, env: &[(&str, &str)]) -> Run {
        let report = self.dir.path().join("report.json");
        _ = fs::remove_file(&report);
        let mut command = self.command(arguments);
        command.env("CROSSCHECK_REPORT", format!("json={}", report.display())).envs(env.iter().copied());
        let mut run = Run::of(&mut command);
        run.report = serde_json::from_slice(&fs::read(report).unwrap_or_default()).unwrap_or_default();
        run
    }
}

pub fn command_in(dir: &Path, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(dir).args(shlex::split(arguments).unwrap()).stdin(Stdio::null());
    for name in
        ["CI", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "MAKEFLAGS", "CARGO_MAKEFLAGS", "CLICOLOR_FORCE"]
    {
        command.env_remove(name);
    }
    command
}

pub struct Run {
    pub status: Option<i32>,
    /// Stdout, then stderr.
    pub output: String,
    /// The JSON report, or null.
    pub report: Value,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!text.contains("panicked at src/"), "{text}");
        Self { status: output.status.code(), output: text, report: Value::Null }
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.output.contains(text), "expected {text:?} in:\n{}", self.output);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.output.contains(text), "did not expect {text:?} in:\n{}", self.output);
        self
    }

    #[track_caller]
    pub fn jobs(&self) -> &[Value] {
        self.report["jobs"].as_array().unwrap_or_else(|| panic!("no report:\n{}", self.output))
    }

    /// Expects exactly these jobs, written `NAME=VERDICT`. A name is the last part of the case's,
    /// less its extension, and then `:ENGINE` if the run has several.
    #[track_caller]
    pub fn has(&self, verdicts: &str) -> &Self {
        let expected: BTreeMap<&str, &str> =
            verdicts.split_whitespace().map(|pair| pair.rsplit_once('=').unwrap()).collect();
        let names = self.names();
        let actual = names
            .iter()
            .zip(self.jobs())
            .map(|(name, job)| (name.as_str(), job["verdict"].as_str().unwrap()));
        assert_eq!(actual.collect::<BTreeMap<_, _>>(), expected, "{}", self.output);
        self
    }

    /// Expects that exactly these jobs ran, and the rest came from the cache.
    #[track_caller]
    pub fn ran(&self, names: &str) -> &Self {
        let ran = self.names().into_iter().zip(self.jobs()).filter(|(_, job)| job["cached"] == false);
        let ran: Vec<String> = ran.map(|(name, _)| name).collect();
        assert_eq!(ran.join(" "), names, "{}", self.output);
        self
    }

    fn names(&self) -> Vec<String> {
        let jobs = self.jobs();
        let has_many = jobs.iter().any(|job| job["engine"] != jobs[0]["engine"]);
        let name = |job: &Value| {
            let case = job["case"].as_str().unwrap();
            let (path, part) = case.split_at(case.find('#').unwrap_or(case.len()));
            let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            let engine =
                if has_many { format!(":{}", job["engine"].as_str().unwrap()) } else { String::new() };
            format!("{stem}{}{engine}", part.replace(' ', "_"))
        };
        jobs.iter().map(name).collect()
    }
}

/// Polls, with a bound far above any real wait.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: u32, name: &str) -> bool {
    let script = format!("kill -s {name} {pid} 2>/dev/null");
    Command::new("sh").args(["-c", &script]).status().unwrap().success()
}

/// For a suite: a short timeout for the programs that sleep, and for no others, which could be slow under load.
pub const SLEEPERS_TIME_OUT: &str = "rule = [{ when = 'source =~ \"^(.*; )?sleep 30$\"', timeout = 0.2 }]";
