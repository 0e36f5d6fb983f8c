//! Regexes, variables and numbers. `differential` holds LLVM to the same rows.

use crate::{Row, check};

pub const TABLES: &[&[Row]] = &[REGEXES, LONGEST, VARIABLES, NUMBERS];

#[test]
fn every_row_gets_its_status() {
    TABLES.iter().for_each(|rows| check(rows));
}

#[rustfmt::skip]
const REGEXES: &[Row] = &[
    (0, "", "CHECK: a{{b|c}}d", "acd"),
    (1, "", "CHECK: a{{b|c}}d", "ab"),
    (1, "", "CHECK: a{{.*}}b", "a\nb"),
    (1, "", "CHECK: a{{[^x]}}b", "a\nb"),
    (0, "", "CHECK: a{{[[:space:]]+}}long", "a \n long"),
    (0, "", "CHECK: a\nCHECK-SAME: {{^}}b", "ab"),
    (0, "", "CHECK: {{\\d[\\n]}}", "d\\"),
    (0, "", "CHECK: {{[]a-]+}}!", "]-a!"),
    (0, "", "CHECK: {{[[:<:]]a[[:>:]]}}\nCHECK-SAME: !", "ba ab\na!"),
    (0, "", "CHECK: {{(a{2})}}{{{x}}", "aa{x"),
    (0, "", "CHECK: {{([ab])\\1}}", "abb"),
    (0, "", "CHECK: [[[X:a]]]", "[a]"),
    (2, "", "CHECK: {{a{2}}}", "aa"),
    (2, "", "CHECK: {{}}", "a"),
    (2, "", "CHECK: {{a|}}", "a"),
    (2, "", "CHECK: {{a*?}}", "a"),
    (2, "", "CHECK: {{(a}}", "a"),
    (2, "", "CHECK: {{a)}}", "a)"),
    (2, "", "CHECK: {{[b-a]}}", "a"),
    (2, "", "CHECK: {{(a{256})}}", "a"),
    (2, "", "CHECK: {{a", "a"),
];

#[rustfmt::skip]
const LONGEST: &[Row] = &[
    (1, "", "CHECK: {{a|ab}}\nCHECK: b", "ab"),
    (0, "", "CHECK: [[X:a|ab]]{{b?}}\nCHECK: <[[X]]>", "ab <ab>"),
    (0, "", "CHECK: [[X:a*]]{{(ab)?}}\nCHECK: <[[X]]>", "aab <a>"),
    (0, "", "CHECK: [[X:.*]],[[Y:.*]]\nCHECK: <[[X]]>", "a,b,c\n<a,b>"),
    (0, "", "CHECK: [[X:b+|a]]\nCHECK: <[[X]]>", "abbb <a>"),
];

#[rustfmt::skip]
const VARIABLES: &[Row] = &[
    (0, "", "CHECK: [[X:r[0-9]+]]\nCHECK: use [[X]]", "r12\nuse r12"),
    (1, "", "CHECK: [[X:r[0-9]+]]\nCHECK: use [[X]]", "r12\nuse r13"),
    (0, "", "CHECK: [[X:[a-z]+]]=[[X]];", "ab=ac; xab=ab;"),
    (1, "", "CHECK: [[X:[a-z]+]]=[[X]];", "ab=ac;"),
    (1, "--ignore-case", "CHECK: [[X:a]]=[[X]]", "a=A"),
    (0, "", "CHECK: [[X:a]]\nCHECK: [[X]][[X:b]][[X]]", "a abb"),
    (1, "", "CHECK: [[X]]", "a"),
    (2, "", "CHECK: [[ X]]", "a"),
    (2, "", "CHECK: [[X", "a"),
    (2, "", "CHECK: {{()()()()()()()()()}}[[X:a]][[X]]", "aa"),
    (0, "", "\nCHECK: [[@LINE]] [[@LINE+1]] [[#@LINE - 2]]", "2 3 0"),
    (2, "", "CHECK: [[@LINE + 1]]", "2"),
];

#[rustfmt::skip]
const NUMBERS: &[Row] = &[
    (0, "", "CHECK: r[[#N:]]\nCHECK: r[[#N+1]]", "r9 r10"),
    (1, "", "CHECK: r[[#N:]]\nCHECK: r[[#N+1]]", "r9 r11"),
    (0, "", "CHECK: [[#%#.4x,A:]]\nCHECK: [[#A+1]] [[#%X,A]]", "0x00ff 0x0100 FF"),
    (0, "", "CHECK: [[#%d,N:]]\nCHECK: [[#div(N,2)]] [[#mul(N,N)]]", "-7 -3 49"),
    (0, "", "CHECK: [[#min(1,2)]] [[#max(1,2)]] [[#10-(3-2)-1]] [[#0x10+010]]", "1 2 8 24"),
    (0, "", "CHECK: [[#N:]]\nCHECK: [[#M: == N+1]]\nCHECK: [[#M]]", "1 2 2"),
    (0, "", "CHECK: [[#N:]]\nCHECK: [[#N+1]]", "18446744073709551615 18446744073709551616"),
    (1, "", "CHECK: [[#%.3u,]]", "12"),
    (1, "", "CHECK: [[#0-1]]", "-1"),
    (1, "", "CHECK: [[#div(1,0)]]", "0"),
    (2, "", "CHECK: [[#N:]] [[#N]]", "1 1"),
    (2, "", "CHECK: [[#%x,A:]] [[#B:]]\nCHECK: [[#A+B]]", "1 1 2"),
    (2, "", "CHECK: [[#%x,A:]]\nCHECK: [[#A:]]", "1 1"),
    (2, "", "CHECK: [[X:a]]\nCHECK: [[#X:]]", "a 1"),
    (0, "", "CHECK: [[#0x+1]]", "1"),
    (2, "", "CHECK: [[#1+0x ]]", "1"),
    (2, "", "CHECK: [[#2*3]]", "6"),
    (2, "", "CHECK: [[#add(1)]]", "1"),
    (2, "", "CHECK: [[#%#u,1]]", "1"),
];
