//! Directives, prefixes and options. `differential` holds LLVM to the same rows.

use crate::{Row, check};

pub const TABLES: &[&[Row]] = &[ORDER, NOT_AND_DAG, LABELS, SPELLING, WHITESPACE, OPTIONS];

#[test]
fn every_row_gets_its_status() {
    TABLES.iter().for_each(|rows| check(rows));
}

#[rustfmt::skip]
const ORDER: &[Row] = &[
    (0, "", "CHECK: a\nCHECK: b", "a b"),
    (1, "", "CHECK: a\nCHECK: b", "b a"),
    (0, "", "CHECK: a\nCHECK-NEXT: b", "a\nb"),
    (1, "", "CHECK: a\nCHECK-NEXT: b", "a b\nb"),
    (1, "", "CHECK: a\nCHECK-NEXT: b", "a\n\nb"),
    (0, "", "CHECK: a\nCHECK-NEXT: b", "a\rb"),
    (0, "", "CHECK: a\nCHECK-SAME: b", "a b"),
    (1, "", "CHECK: a\nCHECK-SAME: b", "a\nb"),
    (0, "", "CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb"),
    (1, "", "CHECK: a\nCHECK-EMPTY:\n", "a\n \nb"),
    (0, "", "CHECK: a\nCHECK-EMPTY:\n", "a\n"),
    (0, "", "CHECK-COUNT-3: a", "a a\na"),
    (1, "", "CHECK-COUNT-3: a", "a a"),
    (1, "", "CHECK-COUNT-2: a\nCHECK-NOT: a", "a a a"),
    (2, "", "CHECK-NEXT: a", "a"),
    (2, "", "CHECK-DAG: a\nCHECK-SAME: b", "a b"),
];

#[rustfmt::skip]
const NOT_AND_DAG: &[Row] = &[
    (0, "", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x"),
    (1, "", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "a x b"),
    (1, "", "CHECK-NOT: [[X]]", "a"),
    (1, "", "CHECK-NOT: [[X]]\nCHECK: =[[X:.]]", "a =a"),
    (0, "", "CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "b a c"),
    (1, "", "CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "b c a"),
    (1, "", "CHECK-DAG: ab\nCHECK-DAG: bc", "abc"),
    (0, "--allow-deprecated-dag-overlap", "CHECK-DAG: ab\nCHECK-DAG: bc", "abc"),
    (0, "", "CHECK-DAG: a\nCHECK-DAG: a\nCHECK-DAG: a", "aaa"),
    (1, "", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "b a"),
    (1, "", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a x b"),
    (1, "--implicit-check-not=x", "CHECK: a\nCHECK: b", "a b x"),
    (0, "--implicit-check-not=x", "CHECK: a\nCHECK: x", "a x"),
    (0, "--implicit-check-not=x", "CHECK-DAG: a\nCHECK: b", "a x b"),
    (0, "--implicit-check-not=x", "nothing", "a"),
    (2, "--implicit-check-not=x --check-prefix=CHECK", "nothing", "a"),
];

#[rustfmt::skip]
const LABELS: &[Row] = &[
    (0, "", "CHECK-LABEL: f\nCHECK: a\nCHECK-LABEL: g", "f a g"),
    (1, "", "CHECK-LABEL: f\nCHECK: a\nCHECK-LABEL: g", "f g a g"),
    (2, "", "CHECK-LABEL: [[X:f]]", "f"),
    (0, "", "CHECK: [[X:a]]\nCHECK-LABEL: g\nCHECK: [[X]]", "a g a"),
    (1, "--enable-var-scope", "CHECK: [[X:a]]\nCHECK-LABEL: g\nCHECK: [[X]]", "a g a"),
    (0, "--enable-var-scope", "CHECK: [[$X:a]]\nCHECK-LABEL: g\nCHECK: [[$X]]", "a g a"),
    (1, "--enable-var-scope", "CHECK: [[#N:]]\nCHECK-LABEL: g\nCHECK: [[#N]]", "1 g 1"),
    (0, "--enable-var-scope", "CHECK-LABEL: f\nCHECK: [[#N:]]\nCHECK-LABEL: g\nCHECK: [[#N]]", "f 1 g 1"),
];

#[rustfmt::skip]
const SPELLING: &[Row] = &[
    (0, "", "CHECK: a\nXCHECK: b\nMY-CHECK: b\nCHECK-NXT: b\nCHECK b", "a"),
    (0, "", "COM: CHECK: b\nRUN: CHECK: b\nCHECK: a", "a"),
    (1, "", "COM-NEXT: CHECK: b", "a"),
    (1, "--comment-prefixes=X", "COM: CHECK: b", "a"),
    (0, "", "CHECK{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}"),
    (0, "", "CHECK: a\nCHECK-SAME{ LITERAL, LITERAL }: [[", "a[["),
    (2, "", "nothing", "a"),
    (2, "", "CHECK:\n", "a"),
    (0, "", "CHECK:", "a:"),
    (2, "", "CHECK: a\nCHECK-EMPTY: b", "a"),
    (2, "", "CHECK: a\nCHECK_NEXT: b", "a\nb"),
    (2, "", "CHECK: a\nCHECK-DAG-NOT: b", "a"),
    (2, "", "CHECK-COUNT-0: a", "a"),
    (2, "", "CHECK-COUNT-2147483648: a", "a"),
];

#[rustfmt::skip]
const WHITESPACE: &[Row] = &[
    (0, "", "CHECK: a \t b ", "a\tb"),
    (1, "", "CHECK: a b", "ab"),
    (1, "--strict-whitespace", "CHECK: a b", "a  b"),
    (0, "--strict-whitespace", "CHECK: a{{$}}\r\nCHECK-NEXT: b\r\n", "a\r\nb\r\n"),
    (0, "--match-full-lines", "CHECK: a", "  a \n"),
    (1, "--match-full-lines", "CHECK: a", "ab\n"),
    (1, "--match-full-lines", "CHECK-NOT: a", "ab\n"),
    (0, "--match-full-lines", "CHECK{LITERAL}: a", "ab\n"),
    (1, "--match-full-lines --strict-whitespace", "CHECK: a", "a\n"),
    (0, "--match-full-lines --strict-whitespace", "CHECK: a ", " a \n"),
];

#[rustfmt::skip]
const OPTIONS: &[Row] = &[
    (0, "-check-prefix A --check-prefix=B", "A: a\nB-NEXT: b\nCHECK: c", "a\nb"),
    (0, "-check-prefixes A,A-B", "A: a\nA-B: b", "a b"),
    (2, "--check-prefixes=A,B", "A: a", "a"),
    (0, "--check-prefixes=A,B --allow-unused-prefixes", "A: a", "a"),
    (2, "--check-prefixes=A,B --allow-unused-prefixes=false", "A: a", "a"),
    (2, "--check-prefixes=A,B --allow-unused-prefixes", "C: a", "a"),
    (2, "--check-prefixes=A,A", "A: a", "a"),
    (2, "--check-prefix=A,B", "A: a\nB: b", "a b"),
    (2, "--check-prefix=RUN", "RUN: a", "a"),
    (2, "", "CHECK-NOT: a", ""),
    (0, "--allow-empty", "CHECK-NOT: a", ""),
    (0, "--ignore-case", "CHECK: aB[[X:[C-D]+]]\nCHECK: [[X]]{{[^e]}}", "AbcD Cd."),
    (1, "--ignore-case", "CHECK: {{[^e]}}", "E"),
    (0, "-DX=a.b -D#N=2 -D#%x,H=N+8", "CHECK: [[X]] [[#N]] [[#H]]", "a.b 2 a"),
    (1, "-DX=a.b", "CHECK: [[X]]", "a-b"),
    (0, "-DX=a -DX=b", "CHECK: [[X]]", "a"),
    (2, "-DX", "CHECK: a", "a"),
    (2, "-D1=a", "CHECK: a", "a"),
    (1, "-D X=a", "CHECK: a", "a"),
    (0, "-v -vv --dump-input fail --dump-input-context=2 --color", "CHECK: a", "a"),
    (1, "--no-such-option", "CHECK: a", "a"),
];
