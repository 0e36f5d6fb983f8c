//! The examples that stand for whole harnesses, on their real engines. Each `.rows` file makes small
//! edits to its example, and says what crosscheck has to answer. `rows.rs` describes the format.

#[path = "../support/mod.rs"]
mod support;

mod rows;

use std::process::Stdio;

use rows::{check, example};
use support::{signal, wait_until};

#[test]
#[ignore = "needs CHICKEN, Guile, cmark, cmark-gfm and node"]
fn fixture_dirs() {
    check("fixture-dirs", "fixture-dirs.rows");
}

#[test]
#[ignore = "needs CHICKEN, Guile, cmark, cmark-gfm and node"]
fn fixture_dirs_as_a_whole() {
    check("fixture-dirs", "fixture-dirs-runs.rows");
}

#[test]
#[ignore = "needs CHICKEN and Guile"]
fn three_way() {
    check("three-way", "three-way.rows");
}

#[test]
#[ignore = "needs gcc, clang, lld, lli-19, node, aarch64-linux-gnu-gcc and qemu-aarch64"]
fn manifest() {
    check("manifest", "manifest.rows");
}

#[test]
#[ignore = "needs dash, zsh and fish"]
fn shell() {
    check("shell", "shell.rows");
}

#[test]
#[ignore = "needs dash"]
fn ctrl_c_ends_a_frozen_driver_and_its_stubborn_child() {
    let project = example("shell");
    let file = project.root.join("pid");
    let frozen = format!("trap '' INT TERM HUP\nsleep 600 &\necho $! >'{}'\nwait\n", file.display());
    project.write("tests/process/child.sh", frozen);
    let mut run = project.command("-s drivers -e dash child").stdout(Stdio::null()).spawn().unwrap();
    wait_until("the driver has a child", || project.exists("pid") && project.read("pid").ends_with('\n'));
    assert!(signal(run.id(), "INT"));
    assert_eq!(run.wait().unwrap().code(), Some(130));
    let child = project.read("pid").trim().parse().unwrap();
    wait_until("the child is gone", || !signal(child, "0"));
}
