//! Every reader with every feature. A new reader is one more sample, and a new feature one more test.

mod features;
#[allow(dead_code, reason = "no fault is injected here")]
#[path = "../remote/mock/mod.rs"]
mod mock;
mod samples;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use samples::{PROGRAMS, SAMPLES, Sample};
use support::{Project, Run};

/// A sample on disk.
struct Trial {
    sample: &'static Sample,
    project: Project,
}

/// Goes on after a failure, so that one run shows the whole row of the matrix.
fn with_each_reader(check: impl Fn(&Trial)) {
    let mut failed = Vec::new();
    for sample in SAMPLES {
        eprintln!("== {}", sample.name);
        let [suite, engine] = sample.config;
        let project = Project::new(&format!("{engine}\n[suite.main]\n{suite}\n"), PROGRAMS);
        project.add(sample.files);
        if catch_unwind(AssertUnwindSafe(|| check(&Trial { sample, project }))).is_err() {
            failed.push(sample.name);
        }
    }
    assert!(failed.is_empty(), "failed with these readers: {failed:?}");
}

impl Trial {
    /// The content of each of the user's files.
    fn tree(&self) -> BTreeMap<String, String> {
        let mut walk = ignore::WalkBuilder::new(&self.project.root);
        let entries = walk.standard_filters(false).filter_entry(|it| it.file_name() != ".crosscheck").build();
        let files = entries.map(Result::unwrap).filter(|entry| entry.path().is_file());
        let names =
            files.map(|file| file.path().strip_prefix(&self.project.root).unwrap().display().to_string());
        names.map(|name| (name.clone(), self.project.read(&name))).collect()
    }

    /// In the one file that has the text.
    #[track_caller]
    fn replace(&self, old: &str, new: &str) {
        let found: Vec<_> = self.tree().into_iter().filter(|(_, content)| content.contains(old)).collect();
        let [(name, content)] = &found[..] else { panic!("`{old}` is in {found:?}") };
        self.project.write(name, content.replace(old, new));
    }

    /// They then compute nothing.
    fn break_engines(&self) {
        for program in ["lang", "repl"] {
            self.project.write(program, self.project.read(program).replace("sh\n", "sh\nexpr() { :; }\n"));
        }
    }

    /// What a report says under `key`: of the good case, and of the bad one.
    #[track_caller]
    fn pair(&self, run: &Run, key: &str) -> [String; 2] {
        assert_eq!(run.jobs().len(), 2, "{}", run.output);
        [self.sample.good, self.sample.bad].map(|case| {
            let job = run.jobs().iter().find(|job| job["case"] == case);
            let value = &job.unwrap_or_else(|| panic!("no job for {case} in {}", run.report))[key];
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        })
    }

    #[track_caller]
    fn expect(&self, run: &Run, verdicts: [&str; 2]) {
        assert_eq!(self.pair(run, "verdict"), verdicts, "{}", run.output);
    }

    #[track_caller]
    fn expect_only_the_bad_case(&self, run: &Run) {
        let cases: Vec<_> = run.exits(1).jobs().iter().map(|job| &job["case"]).collect();
        assert_eq!(cases, [self.sample.bad], "{}", run.output);
    }
}
