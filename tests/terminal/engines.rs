//! The pasted sessions of `examples/repl`, on the real programs.

use std::path::Path;
use std::process::Command;

use crate::support::{Project, Run};

#[test]
#[ignore = "needs python3, node, guile, zsh, fish 4 and nu"]
fn real_repls_pass_their_transcripts_at_every_line_length() {
    let project = Project::new("", "");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/repl/.");
    Run::of(Command::new("cp").arg("-R").arg(example).arg(&project.root)).exits(0);
    Run::of(Command::new("fish").arg("--version")).says("version 4");
    let steps = [
        ("python", ">>> print('TEXT')\nTEXT\n"),
        ("node", "> console.log('TEXT')\nTEXT\nundefined\n"),
        ("guile", "scheme@(guile-user)> (display \"TEXT\\n\")\nTEXT\n"),
        ("posix", "$ echo TEXT\nTEXT\n"),
        ("fish", "> echo TEXT\nTEXT\n"),
        ("nu", "> print 'TEXT'\nTEXT\n"),
    ];
    for (dir, step) in steps {
        let texts =
            (40..80).chain([1100]).map(|length| "x".repeat(length)).chain((25..40).map(|n| "語".repeat(n)));
        project.write(
            &format!("{dir}/margin.session"),
            texts.map(|text| step.replace("TEXT", &text)).collect::<String>(),
        );
    }
    project.run_with("--no-cache", &[("CI", "1")]).exits(0).says("0 skipped");
}
