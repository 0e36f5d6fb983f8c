//! Fixed points: of the self-hosting translator among the examples, and of steps that misbehave.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::support::Project;

/// The translator, with the example's own stage.
fn translator() -> Project {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/three-way/selfhost");
    let read = |name: &str| std::fs::read_to_string(example.join(name)).unwrap();
    let stage = read("README.md").split("```toml\n").nth(1).unwrap().split("```").next().unwrap().to_owned();
    let project = Project::new(&stage, "");
    ["seed.c", "translate.sx"].iter().for_each(|name| project.write(&format!("selfhost/{name}"), read(name)));
    project
}

fn edit(project: &Project, from: &str, to: &str) {
    let source = project.read("selfhost/translate.sx");
    assert_eq!(source.matches(from).count(), 1, "{from}");
    project.write("selfhost/translate.sx", source.replace(from, to));
}

fn fingerprint(content: &str) -> String {
    let hash: String = Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{} lines, SHA-256 {hash}", content.lines().count())
}

#[test]
fn an_ordinary_change_passes_and_renews_the_seed_on_request() {
    let project = translator();
    let seed = project.read("selfhost/seed.c");
    project.run("gate").exits(0).says(&fingerprint(&seed)).never_says("behind");
    edit(&project, "unexpected end of input", "the input ends too soon");
    project.run("gate").exits(0).says("is behind the source");
    assert_eq!(project.read("selfhost/seed.c"), seed);
    let run = project.run("gate --update-seed");
    let renewed = project.read("selfhost/seed.c");
    run.exits(0).says(&fingerprint(&renewed)).says("updated `selfhost/seed.c`").never_says("two steps");
    assert_eq!(renewed, seed.replace("unexpected end of input", "the input ends too soon"));
    assert!(!project.exists(".crosscheck/stages/bootstrap"));
}

#[test]
fn a_change_to_code_generation_fails_until_the_seed_is_updated_in_two_steps() {
    let project = translator();
    let seed = project.read("selfhost/seed.c");
    edit(&project, r#"(emit "while (")"#, r#"(emit "while (1 && ")"#);
    let run = project.run("gate");
    run.exits(1).says("generations 1 and 2 differ at line").says("while (1 && ").says("--update-seed");
    assert_eq!(project.read("selfhost/seed.c"), seed);
    let second = project.read(".crosscheck/stages/bootstrap/2/next.c");
    assert_ne!(project.read(".crosscheck/stages/bootstrap/1/next.c"), second);
    project.run("gate --update-seed").exits(0).says("in two steps");
    assert_eq!(project.read("selfhost/seed.c"), second);
    project.run("gate").exits(0).says(&fingerprint(&second)).never_says("behind");
}

#[test]
fn a_compiler_that_miscompiles_itself_never_becomes_the_seed() {
    let project = translator();
    let seed = project.read("selfhost/seed.c");
    edit(&project, r#"(emit "while (")"#, r#"(emit "while (0 && ")"#);
    project
        .run("gate --update-seed")
        .exits(1)
        .says("generations 2 and 3 differ")
        .says(".crosscheck/stages/bootstrap");
    assert_eq!(project.read("selfhost/seed.c"), seed);
}

/// The script gets the two generations' files as its arguments.
fn scripted(script: &str) -> Project {
    let config = "[stage.boot]\nseed = 'seed'\nrun = 'sh step {previous} {next}'\n";
    Project::new(config, &format!("-- seed --\nold\n-- step --\n{script}\n"))
}

#[test]
fn no_failed_check_touches_the_seed() {
    let count = "echo >> count; n=$(wc -l < count)";
    let faults = [
        ("true".to_owned(), 2, "generation 1: the steps wrote nothing"),
        (": > $2".to_owned(), 2, "generation 1: the steps wrote nothing"),
        (format!("{count}; test $n -gt 1 || echo new > $2"), 2, "generation 2: the steps wrote nothing"),
        ("echo new > $2; exit 1".to_owned(), 1, "generation 1: exited with status 1"),
        ("cat $1 $1 > $2".to_owned(), 1, "generations 2 and 3 differ at line 5, byte 17"),
        (format!("{count}; printf \"\\\\0\\\\37$((n + 4))\" > $2"), 1, "- fe\n    + ff"),
        // 2 equals 3, but the strict check from generation 2 fails.
        (format!("{count}; echo $((n / 2)) > $2"), 1, "generations 3 and 4 differ"),
    ];
    for (script, status, message) in faults {
        let project = scripted(&script);
        project.run("gate --update-seed").exits(status).says(message);
        assert_eq!(project.read("seed"), "old\n");
    }
}

#[test]
fn a_seed_that_is_missing_or_edited_meanwhile_is_an_error() {
    let project = scripted("echo new > $2; echo edited > seed");
    project.run("gate --update-seed").exits(2).says("changed during the check");
    assert_eq!(project.read("seed"), "edited\n");
    project.remove("seed");
    project.run("gate").exits(2).says("cannot read the seed");
    Project::new("stage.a.run = 'true'", "")
        .run("gate --update-seed")
        .exits(2)
        .says("no selected stage has a `seed`");
}

#[test]
fn a_seed_can_be_a_program_and_output_can_hold_its_path() {
    let project = Project::new(
        "[stage.boot]\nseed = 'seed'\nrun = '{previous} {next}'\n",
        "-- seed --\n#!/bin/sh\n{ head -n 2 \"$0\"; echo \"# $0 $1\"; } > \"$1\"; chmod +x \"$1\"\n",
    );
    project.run("gate --update-seed").exits(0).says("3 lines");
    project.run("gate").exits(0);
}
