//! lit suites, and FileCheck directives as an expectation of other suites.

#[path = "../support/mod.rs"]
mod support;

mod cache;
mod directives;
mod expectation;
mod faults;
mod lines;
mod lint;

use support::Project;

const LIT: &str = "[suite.main]\nlit = \"tests/**/*.test\"\n";

/// Tools that go wrong, in `bin`.
const TOOLS: &str = r#"
-- bin/aborts --
#!/bin/sh
echo "error: bad input" >&2
kill -s ABRT $$
-- bin/panics --
#!/bin/sh
echo "error: bad input" >&2
echo "thread 'main' panicked at lower.rs:1:1:" >&2
exit 101
-- bin/wraps --
#!/bin/bash
"$@"
exit $?
"#;

/// `config` has more keys of the suite.
fn project(config: &str, files: &str) -> Project {
    let project = Project::new(&format!("{LIT}env.PATH = \"{{root}}/bin:$PATH\"\n{config}"), TOOLS);
    project.add(files);
    project
}

/// Each row is a verdict, and a test in which ` // ` stands for a line break.
#[track_caller]
fn check(config: &str, rows: &[(&str, &str)]) {
    let project = project(config, "");
    for (index, (_, test)) in rows.iter().enumerate() {
        project.write(&format!("tests/{index:03}.test"), test.replace(" // ", "\n") + "\n");
    }
    let run = project.run("");
    assert_eq!(run.jobs().len(), rows.len());
    let differs = |((verdict, test), job): (&(&str, &str), &serde_json::Value)| {
        (job["verdict"] != *verdict)
            .then(|| format!("{test}\n  {}, not {verdict}: {}", job["verdict"], job["reason"]))
    };
    let wrong: Vec<String> = rows.iter().zip(run.jobs()).filter_map(differs).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_glob_is_all_the_config_that_a_plain_tree_needs() {
    let files = "
-- tests/good.test --
; RUN: echo hello | FileCheck %s
; RUN: echo output is not checked
; CHECK: hello
-- tests/bad.test --
; RUN: true
; RUN: echo jello | FileCheck %s
; CHECK: hello
-- tests/Inputs/data.test --
-- tests/Output/left.test --
";
    let run = Project::new(LIT, files).run("");
    run.exits(1).has("good=pass bad=fail").says("tests/bad.test:2: ").says("the nearest miss");
    assert_eq!(run.jobs()[0]["engine"], "lit");
    assert_eq!(run.jobs()[0]["reason"], "$ROOT/tests/bad.test:3: error: CHECK: `hello` was not found");
}

#[test]
#[ignore = "needs llvm-19"]
fn the_example_passes() {
    let example = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/lit");
    support::Run::of(&mut support::command_in(&example, "lint")).exits(0);
    support::Run::of(&mut support::command_in(&example, "--no-cache")).exits(0).says("23 passed");
}
