//! The cache sees what crosscheck itself reads and writes for a line.

#![cfg(target_os = "linux")]

use crate::project;

const FILES: &str = "
-- tests/stdin.test --
RUN: grep -q one < %S/stdin.txt
-- tests/checks.test --
RUN: echo one | FileCheck %S/checks.txt
-- tests/input.test --
RUN: FileCheck %s --input-file %S/input.txt
CHECK: one
-- tests/piped.test --
RUN: cat %S/piped.txt | cat > %t
RUN: FileCheck %s < %t
CHECK: one
-- tests/shell.test --
RUN: (echo one) | FileCheck %S/shell.txt
-- tests/absent.test --
RUN: cat < %S/absent.txt | count 0 || true
-- tests/enters.test --
RUN: cd %S/dir
-- tests/dir/file --
";

#[test]
fn a_change_to_any_file_of_a_line_runs_it_again() {
    for config in ["", "[engine.lit]\nprefork = true"] {
        let project = project(config, FILES);
        let names = ["stdin", "checks", "input", "piped", "shell"];
        names.iter().for_each(|name| project.write(&format!("tests/{name}.txt"), "CHECK: one\n"));
        project.run("").exits(0);
        project.run("").exits(0).ran("");
        for name in names {
            project.write(&format!("tests/{name}.txt"), "CHECK: two\n");
            project.run(name).has(&format!("{name}=fail"));
        }
        project.write("tests/absent.txt", "");
        project.run("absent").exits(0).ran("absent");
        std::fs::remove_dir_all(project.root.join("tests/dir")).unwrap();
        project.run("enters").has("enters=fail");
    }
}

#[test]
fn a_line_that_writes_outside_scratch_runs_once_every_time() {
    let project = project("", "-- tests/a.test --\nRUN: echo ran >> %S/log\n");
    project.run("").exits(0);
    project.run("").exits(0).ran("a");
    assert_eq!(project.read("tests/log"), "ran\nran\n");
}
