//! The examples that are built on tables, on their real engines.

use std::path::Path;
use std::process::Command;

use crate::support::Project;

/// A copy that a test can break.
fn example(name: &str) -> Project {
    let project = Project::new("", "");
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name).join(".");
    assert!(Command::new("cp").arg("-R").arg(original).arg(&project.root).status().unwrap().success());
    project
}

fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let content = project.read(file);
    assert!(content.contains(from), "{content}");
    project.write(file, content.replace(from, to));
}

#[test]
#[ignore = "needs gcc, clang, lld, lli-19, node, aarch64-linux-gnu-gcc, qemu-aarch64, and AVX-512 or sde64"]
fn the_manifest_example_passes_until_a_row_is_wrong() {
    let project = example("manifest");
    project.run("lint").exits(0);
    project.run("").exits(0);
    edit(&project, "test/manifest.tsv", "invalid operands", "valid operators");
    project.run("-s portable").exits(1).says("test/manifest.tsv:4");
    edit(&project, "test/manifest.tsv", "masks.rk\tfrontend", "masks.rk\tnative");
    project.run("-s toolchains masks").exits(2).says("does not agree with its directory");
    edit(&project, "tools/wasm.mjs", "push(value)", "push(value + 1)");
    project.run("-s programs").exits(1).says("`reduction` is not proven");
}

#[test]
#[ignore = "needs dash, zsh and fish"]
fn the_shell_example_passes_until_a_driver_is_not_listed() {
    let project = example("shell");
    project.run("lint").exits(0);
    project.run("-s drivers -s records -s printed").exits(0);
    assert_eq!(project.run("-s drivers expansion").exits(0).jobs().len(), 6);
    project.write("tests/process/new.sh", "");
    project.run("-s drivers").exits(2).says("`tests/process/new.sh` has no row in `tests/INVENTORY.tsv`");
}
