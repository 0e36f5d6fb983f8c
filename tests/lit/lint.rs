//! Slips that only `lint` reports.

use crate::project;

const FEATURES: &str = "features = 'asserts arm-target avx2'";

#[test]
fn a_slip_is_reported_with_its_line_and_a_suggestion() {
    let slips = [
        ("; RUNN: false", "`RUN:`"),
        ("; RNU: false", "`RUN:`"),
        ("; RUN false", "`RUN:`"),
        ("; RUN : false", "`RUN:`"),
        ("; RUN cat %s | FileCheck %s", "`RUN:`"),
        ("; Run: cat %s", "`RUN:`"),
        ("; REQUIRE: gpu", "`REQUIRES:`"),
        ("; XFIAL: *", "`XFAIL:`"),
        ("; REQUIRES: assert", "`asserts`"),
        ("; CHECK-NXET: b", "`CHECK-NEXT:`"),
        ("; IR-LABLE: b", "`IR-LABEL:`"),
        ("; RUN: echo a || FileCheck %s", "`|`"),
    ];
    for (slip, meant) in slips {
        let test = format!(
            "-- tests/a.test --\n; RUN: echo a | FileCheck %s --check-prefixes=CHECK,IR -allow-unused-prefixes\n{slip}\n; CHECK: a\n"
        );
        project(FEATURES, &test)
            .run("lint")
            .exits(2)
            .says("tests/a.test:2")
            .says(&format!("did you mean {meant}?"));
    }
}

#[test]
fn a_finding_does_not_stop_a_run() {
    project("", "-- tests/a.test --\nRUN: true\nRUNN: false\n").run("").exits(0);
}

#[test]
fn a_missing_tool_is_found_without_running() {
    let test = "-- tests/a.test --\nXFAIL: *\nRUN: echo | not missing-tool\n";
    project("", test).run("lint").exits(2).says("tests/a.test:2").says("`missing-tool` is not on the PATH");
}

#[test]
fn an_ordinary_test_has_no_findings() {
    let files = "
-- tests/a.test --
; Run: the quick version. The RUN lines below check it.
; UNSUPPORTED: arc-target, avx
; RUN: cp /bin/echo %t && %t a | FileCheck %s --check-prefix=RUNS
; RUNS: a
; RUN2: b
; FUN: c
; XUN: cat %s | FileCheck %s
; FAIL: d
run:
-- tests/b.test --
REQUIRES: gpu
RUN: gpu-tool
";
    project(FEATURES, files).run("lint").exits(0);
}
