//! Lines that look like directives and are not.

use crosscheck::filecheck::suspicious;

fn suggestions(line: &str) -> Vec<String> {
    let prefixes = ["CHECK", "AVX1", "CHECK-NEST"].map(String::from);
    suspicious(line.as_bytes(), &prefixes).into_iter().map(|f| f.suggestion).collect()
}

#[test]
fn slips_are_found() {
    for (line, meant) in [
        ("; CHECK-NXET: a", "CHECK-NEXT:"),
        ("; CHECK-NXT: a", "CHECK-NEXT:"),
        ("// CHECK-LABLE: a", "CHECK-LABEL:"),
        ("# AVX1-next: a", "AVX1-NEXT:"),
        ("; CHECK-DGA: a", "CHECK-DAG:"),
        ("; CHECK-NOT:", "CHECK-NOT:"),
        ("; CHECKNEXT: a", "CHECK-NEXT:"),
        ("; CHECK-NEST-SAMe: a", "CHECK-NEST-SAME:"),
        ("; CHECK-LABEL-DAG: a", "CHECK-LABEL:"),
        ("; CHECK-COUNT3: a", "CHECK-COUNT-3:"),
        ("; CHECK-COUNT: a", "CHECK-COUNT-N:"),
        ("; CHECK{LITERL}: a", "CHECK{LITERAL}:"),
        ("; CHECK-NEXT ret void", "CHECK-NEXT:"),
        ("; CHECK %a = add", "CHECK:"),
        ("; CHECK-EMPTY", "CHECK-EMPTY:"),
        ("; CHECK : a", "CHECK:"),
        ("; AVX1; a", "AVX1:"),
        ("; CHEKC: a", "CHECK:"),
        ("; CHCK-NOT: a", "CHECK-NOT:"),
        ("; check-next: a", "CHECK-NEXT:"),
    ] {
        assert_eq!(suggestions(line), [meant], "{line}");
    }
}

#[test]
fn ordinary_lines_are_not() {
    for line in [
        "; CHECK-NEXT: CHECK-NXT: a",
        "; CHECK-NEST: a",
        "; CHECK-COUNT-2{LITERAL}: a",
        "; COM: CHECK-NXT: a",
        "; RUN: FileCheck --check-prefix CHECK %s",
        "; AVX2-NEXT: a",
        "; CHECK-DBG: a",
        "; CHECK2: a",
        "; AVX1-SAFE: a",
        "; CHECK makes sure that the %a is gone",
        "; Check: that it folds",
        "; CHECK that it folds",
        "; CHECK-NOT lines come before the match",
        "; AVX1 has no %zmm registers",
        "  CHECK(a == b);",
        "check:",
    ] {
        assert_eq!(suggestions(line), [""; 0], "{line}");
    }
}

#[test]
fn a_finding_has_its_line_and_the_default_prefix_is_check() {
    let findings = suspicious(b"; CHECK: a\r\n; CHECK-NXT: b\r\n", &[]);
    let message = "`CHECK-NXT` has no suffix that FileCheck knows, so this line checks nothing";
    let findings: Vec<_> = findings.iter().map(|f| (f.line, f.message.as_str())).collect();
    assert_eq!(findings, [(2, message)]);
}
