//! Inputs that are large, deep or costly. One that took quadratic time would not finish.

use crate::{generate, outcome, trial};

#[track_caller]
fn expect(status: i32, checks: &str, input: &str, message: &str) {
    let outcome = outcome(&trial(&(status, "", checks, input)));
    let stderr = String::from_utf8(outcome.stderr).unwrap();
    assert_eq!(outcome.status, status, "{stderr}");
    assert!(stderr.contains(message) && stderr.len() < 4000, "{stderr}");
}

#[test]
fn deep_nesting_is_refused() {
    let deep = "(".repeat(100_000);
    expect(2, &format!("CHECK: {{{{{deep}}}}}"), "a", "more than 64 deep");
    expect(2, &format!("CHECK: [[#{deep}]]"), "a", "more than 64 deep");
}

#[test]
fn long_flat_patterns_need_no_stack() {
    expect(0, &format!("CHECK: [[#0{}]]", "+1".repeat(50_000)), "50000", "");
    expect(0, &format!("CHECK: {}", "{{a+}}b".repeat(20_000)), &"ab".repeat(20_000), "");
}

#[test]
fn numbers_past_the_limit_fail_only_where_they_are_used() {
    let huge = "9".repeat(50);
    expect(0, "CHECK: [[#N:]]", &huge, "");
    expect(1, "CHECK: [[#N:]]\nCHECK-NOT: [[#N]]", &huge, "128-bit");
    expect(2, &format!("CHECK: [[#{huge}]]"), "1", "128-bit");
    expect(2, "CHECK: [[#%.4000000000u,1]]", "1", "0 to 255");
}

#[test]
fn ambiguous_patterns_stay_linear_on_a_long_line() {
    let line = "a".repeat(200_000);
    expect(1, "CHECK: {{.*}}a{{.*}}a{{.*}}b", &line, "was not found");
    expect(1, "CHECK: {{.*}}{{(a|aa)*}}{{[bc]}}", &line, "was not found");
    expect(0, "CHECK: {{.*}}a{{.*}}a{{.*}}b", &(line + "b"), "");
}

#[test]
fn a_search_that_moves_to_the_automaton_keeps_its_rules() {
    let input = "x=y;\n".repeat(20_000) + "ab=ab;\n<ab>";
    expect(0, "CHECK: [[X:a|ab]]{{b?}}\nCHECK: <[[X]]>", &input, "");
    expect(0, "CHECK: {{^}}[[X:[a-z]+]]=[[X]];\nCHECK-NEXT: <[[X]]>", &input, "");
    expect(0, "CHECK-NOT: {{^b|a$|[[:<:]]b}}", &input, "");
}

#[test]
fn an_empty_match_satisfies_any_count() {
    expect(0, "CHECK-COUNT-2147483647: {{b*}}", "a", "");
    expect(0, "CHECK: a[[X:b*]]\nCHECK-COUNT-2147483647: [[X]]", "a", "");
}

#[test]
fn a_hopeless_search_fails_even_under_not() {
    let checks = "CHECK-NOT: [[A:.*]][[B:.*]][[C:.*]][[D:.*]]=[[A]][[B]][[C]][[D]]!";
    expect(1, checks, &format!("{}=b!", "a".repeat(5000)), "gave up");
}

#[test]
fn nested_back_references_are_refused() {
    expect(2, "CHECK: {{(a)\\1*}}", "aa", "back-reference");
}

#[test]
fn damaged_files_never_panic() {
    for seed in 0..3000 {
        let outcome = outcome(&generate::trial(seed));
        assert_eq!(outcome.stderr.is_empty(), outcome.status == 0, "seed {seed}");
    }
}
