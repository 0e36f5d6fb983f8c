//! A row is a paragraph: a `#` line that names a behaviour, and then actions on a fresh copy of the
//! example, which is a git repository with one commit.
//!
//! | Line | Does |
//! |---|---|
//! | `write FILE TEXT` | Makes the file hold this text. |
//! | `edit FILE OLD NEW` | Replaces text that the file has exactly once. |
//! | `sh SCRIPT` | Runs the rest of the line in the root. It has to succeed. |
//! | `run STATUS [NAME=VALUE]... ARGUMENT...` | Runs crosscheck, which has to exit with this status. |
//! | `job CASE ENGINE VERDICT [REASON]` | That run had such a job. `CASE` is the end of its name. |
//! | `jobs COUNT` | It had this many. |
//! | `says TEXT`, `lacks TEXT` | It printed the rest of the line, or did not. Runs of spaces count as one. |
//!
//! Words are split as a shell would, and those of `write` and `edit` take `\n`, `\t` and `\xHH`.
//! `ROW=TEXT cargo test ...` runs only the rows that hold this text.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use bstr::{ByteSlice, ByteVec};
use ignore::WalkBuilder;

use crate::support::{Project, Run};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// A copy of an example, without what a run in the checkout may have left there.
pub fn example(name: &str) -> Project {
    let project = Project::new("", "");
    let original = Path::new(CHECKOUT).join("examples").join(name);
    for entry in WalkBuilder::new(&original).require_git(false).build().map(Result::unwrap) {
        if entry.path().is_file() {
            let path = entry.path().strip_prefix(&original).unwrap();
            project.write(path.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    shell(&project, "git init -q --template= && git add -A && git commit -qm example");
    project
}

/// Runs every row of the file, and then names all that failed.
pub fn check(name: &str, file: &str) {
    let original = example(name);
    let text = std::fs::read_to_string(Path::new(CHECKOUT).join("tests/examples").join(file)).unwrap();
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
    let only = std::env::var("ROW").unwrap_or_default();
    let mut failures = Vec::new();
    for row in lines.split(|(_, line)| line.is_empty()) {
        let is_heading = row.iter().all(|(_, line)| line.starts_with("##"));
        if is_heading || !row.iter().any(|(_, line)| line.contains(&only)) {
            continue;
        }
        assert!(row.iter().any(|(_, line)| line.starts_with("run ")), "{file}:{}: runs nothing", row[0].0);
        let mut attempt = Attempt::on_copy_of(&original);
        let mut actions = row.iter().filter(|(_, line)| !line.starts_with('#'));
        if let Some((number, line)) =
            actions.find(|(_, line)| catch_unwind(AssertUnwindSafe(|| attempt.act(line))).is_err())
        {
            failures.push(format!("{file}:{number}: {line}\n    {}", row[0].1));
        }
    }
    assert!(failures.is_empty(), "these rows failed:\n{}", failures.join("\n"));
}

struct Attempt {
    project: Project,
    last_run: Option<Run>,
}

impl Attempt {
    fn on_copy_of(original: &Project) -> Self {
        let project = Project::new("", "");
        let copied = Command::new("cp").arg("-Rf").arg(original.root.join(".")).arg(&project.root).status();
        assert!(copied.unwrap().success());
        Self { project, last_run: None }
    }

    fn act(&mut self, line: &str) {
        let (verb, rest) = line.split_once(' ').expect("an action and its text");
        match verb {
            "sh" => shell(&self.project, rest),
            "says" => assert!(self.output().contains(rest), "{}", self.run().output),
            "lacks" => assert!(!self.output().contains(rest), "{}", self.run().output),
            _ => self.act_on_words(verb, &shlex::split(rest).expect("closed quotes")),
        }
    }

    fn act_on_words(&mut self, verb: &str, words: &[String]) {
        match (verb, words) {
            ("write", [file, text]) => self.project.write(file, Vec::unescape_bytes(text)),
            ("edit", [file, old, new]) => {
                let (content, old) = (self.project.read(file).into_bytes(), Vec::unescape_bytes(old));
                assert_eq!(content.find_iter(&old).count(), 1, "{}", content.as_bstr());
                self.project.write(file, content.replace(old, Vec::unescape_bytes(new)));
            }
            ("run", [status, words @ ..]) => {
                let env: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
                let arguments = shlex::try_join(words[env.len()..].iter().map(String::as_str)).unwrap();
                self.last_run = Some(self.project.run_with(&arguments, &env));
                self.run().exits(status.parse().unwrap());
            }
            ("job", [case, engine, verdict, reason @ ..]) => {
                self.has_job(case, engine, verdict, &reason.join(" "))
            }
            ("jobs", [count]) => {
                assert_eq!(&self.run().jobs().len().to_string(), count, "{}", self.run().output)
            }
            _ => panic!("not an action"),
        }
    }

    fn has_job(&self, case: &str, engine: &str, verdict: &str, reason: &str) {
        let is_there = self.run().jobs().iter().any(|job| {
            let text = |key: &str| job[key].as_str().unwrap_or_default();
            text("case").ends_with(case)
                && (text("engine"), text("verdict")) == (engine, verdict)
                && text("reason").contains(reason)
        });
        assert!(is_there, "no such job:\n{}", self.run().output);
    }

    fn run(&self) -> &Run {
        self.last_run.as_ref().expect("a run before this line")
    }

    fn output(&self) -> String {
        self.run().output.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

fn shell(project: &Project, script: &str) {
    let mut sh = Command::new("sh");
    sh.args(["-ec", script]).current_dir(&project.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        sh.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@localhost");
    }
    Run::of(&mut sh).exits(0);
}
