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
#[ignore = "needs gcc, clang, lld, lli-19, node, aarch64-linux-gnu-gcc and qemu-aarch64"]
fn the_manifest_example_passes_until_a_row_is_wrong() {
    let project = example("manifest");
    let has_avx512 = std::fs::read_to_string("/proc/cpuinfo").unwrap().contains("avx512f");
    project.run(&format!("lint --var run_avx512={has_avx512}")).exits(0);
    project.run(&format!("--var run_avx512={has_avx512}")).exits(0);
    // With neither the CPU nor an emulator, the target is an error until it is left out on purpose.
    edit(&project, "crosscheck.toml", "! grep -qw avx512f /proc/cpuinfo", "true");
    edit(&project, "crosscheck.toml", "sde64", "absent-emulator");
    project.run("-e avx512").exits(2).says("absent-emulator");
    project.run("-e avx512 --var run_avx512=false").exits(0);
    project.run("lint --var run_avx512=false").exits(0);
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
    project.run("").exits(0);
    assert_eq!(project.run("-s drivers expansion").exits(0).jobs().len(), 6);
    project.write("tests/process/new.sh", "");
    project.run("-s drivers").exits(2).says("`tests/process/new.sh` has no row in `tests/INVENTORY.tsv`");
}
