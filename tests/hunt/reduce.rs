use std::process::{Command, Stdio};

use crate::support::{Project, signal, wait_until};
use crate::{MISCOMPILES, engines, sorted_words};

const REDUCE: &str = "reduce tests/big.toy -o small.toy";

/// A dozen functions, two of which have the words that matter.
fn program() -> String {
    let function = |number| {
        let word = match number {
            2 => "alpha",
            9 => "omega",
            _ => "plain",
        };
        format!("fn f{number}(a, b) {{\n    let x = g(a, [b, {word}]);\n    return x + {number};\n}}\n")
    };
    (0..12).map(function).collect()
}

fn project(config: &str) -> Project {
    let project = Project::new(config, "");
    project.write("tests/big.toy", program());
    project
}

#[test]
fn engines_that_simply_disagree_need_no_more_config() {
    let project = project(&engines(MISCOMPILES));
    project.run(REDUCE).exits(0).says("wrote small.toy").says("stdout differs");
    let small = project.read("small.toy");
    assert_eq!((sorted_words(&small).as_str(), small.len() <= 12), ("alpha omega", true), "{small}");
    assert_eq!(project.read("tests/big.toy"), program());
}

#[test]
fn the_result_is_the_same_on_any_number_of_workers() {
    let project = project(&engines("grep -cw plain \"$0\" | grep -q '^[3-9]\\|..' && echo wrong"));
    let [one, many] = ["-j1", "-j5"].map(|jobs| {
        project.run(&format!("{REDUCE} {jobs}")).exits(0);
        project.read("small.toy")
    });
    assert_eq!((sorted_words(&one).as_str(), &one), ("plain plain plain", &many));
}

#[test]
fn stored_output_is_set_aside_and_inputs_stay() {
    let config = engines(&format!("[ \"$1\" = -O ] && {MISCOMPILES}"))
        .replace("''', '{source}'", "''', '{source}', '{args}'");
    let project = project(&config);
    project.write("tests/big.stdout", program());
    project.write("tests/big.args", "-O\n");
    project.write("tests/big.xfail", "known\n");
    project.run(REDUCE).exits(0).says("it ran with the case's `args`");
    assert_eq!(sorted_words(&project.read("small.toy")), "alpha omega");
}

#[test]
fn it_does_not_slip_to_another_kind_of_failure() {
    for easier in ["kill -SEGV $$", "exit 3", "echo \"thread 'main' panicked at b.rs:2:1:\" >&2"] {
        let project = project(&engines(&format!("grep -qw return \"$0\" || {easier}\n{MISCOMPILES}")));
        project.run(REDUCE).exits(0);
        assert_eq!(sorted_words(&project.read("small.toy")), "alpha omega return", "{easier}");
    }
}

#[test]
fn it_does_not_slip_to_another_crash_or_another_error() {
    let panic = |line| format!("echo \"thread 'main' ($$) panicked at lib/eval.rs:{line}:5:\" >&2; exit 101");
    let error =
        |what| format!("echo \"$0:$(wc -l <\"$0\"): error: {what} '$(head -c3 \"$0\")'\" >&2; exit 1");
    for (sought, other) in [(panic(10), panic(20)), (error("bad operand"), error("unknown name"))] {
        let project =
            project(&engines(&format!("if grep -qw alpha \"$0\"; then {sought}; else {other}; fi")));
        project.run(REDUCE).exits(0);
        assert_eq!(sorted_words(&project.read("small.toy")), "alpha", "{sought}");
    }
}

#[test]
fn it_does_not_slip_to_another_step_or_engine() {
    let config = r#"
        [engine.first]
        run = "cat {source}"
        [engine.second]
        shell = "grep -qw let {source} && cat {source}"
        [engine.native]
        steps = ["grep -qw return {source}", { shell = "! grep -qw omega {source}" }, "cat {source}"]
        [suite.toy]
        files = "tests/*.toy"
        oracle = "first"
    "#;
    let project = project(config);
    project.run(REDUCE).exits(0).says("`step 2` exited with status 1");
    assert_eq!(sorted_words(&project.read("small.toy")), "let omega return");
}

#[test]
fn a_crash_needs_only_one_engine() {
    let project = project(&(engines("grep -qw omega \"$0\" && kill -ABRT $$") + "engines = 'faulty'"));
    project.run(REDUCE).exits(0).says("SIGABRT");
    assert_eq!(sorted_words(&project.read("small.toy")), "omega");
}

#[test]
fn a_statement_is_lifted_out_of_its_blocks() {
    let config = "[engine.sh]\nrun = 'sh {source}'\n[engine.odd]\nshell = 'sed s/+/-/ {source} | sh'\n\
                  [suite.toy]\nfiles = 'tests/*.toy'";
    let project = Project::new(config, "");
    let nested = "f() {\n  for i in 1 2; do\n    if true; then\n      echo $(( (2 * (3 + 4)) * 5 ))\n    fi\n  done\n}\nf\n";
    project.write("tests/big.toy", nested);
    project.run(REDUCE).exits(0);
    let small = project.read("small.toy");
    assert!(small.starts_with("echo") && small.contains('+') && small.len() <= 14, "{small}");
}

#[test]
fn any_bytes_can_be_reduced() {
    let project = Project::new(&engines("LC_ALL=C grep -aq needle \"$0\" && echo wrong"), "");
    let deep = ["(".repeat(3000), "hay_needle_hay".into(), ")".repeat(3000)].concat();
    let odd: [&[u8]; 3] = [
        b"\xef\xbb\xbfa\r\n\t)\xff \"needle\0 '\r\n\r\n}\\",
        deep.as_bytes(),
        "é needle\u{2028}'".as_bytes(),
    ];
    for source in odd {
        project.write("tests/big.toy", source);
        project.run(REDUCE).exits(0);
        assert_eq!(project.read("small.toy").trim_end(), "needle");
    }
}

#[test]
fn the_source_keeps_its_name_and_its_imports() {
    let config =
        engines("case $0 in *input.toy) grep -qw helper \"$0\" && cat \"${0%input.toy}helper.toy\";; esac")
            .replace("files = 'tests/*.toy'", "dirs = 'tests/*'\nsource = 'input.toy'");
    let project = Project::new(
        &config,
        "-- tests/one/input.toy --\nfirst\nuse helper\n-- tests/one/helper.toy --\nwrong\n",
    );
    project.run("reduce tests/one -o small.toy").exits(0);
    assert_eq!(project.read("small.toy"), "helper\n");
}

#[test]
fn a_validity_command_keeps_what_it_needs() {
    let project =
        project(&(engines(MISCOMPILES) + "[fuzz.any]\nmutate = true\nvalid = 'grep -qw let {source}'"));
    project.run(REDUCE).exits(0);
    assert_eq!(sorted_words(&project.read("small.toy")), "alpha let omega");
    project.run(&format!("{REDUCE} --valid 'grep -w return'")).exits(0);
    assert_eq!(sorted_words(&project.read("small.toy")), "alpha omega return");
    project.run(&format!("{REDUCE} --valid false")).exits(2).says("refuses the case as it is");
    project.run(&format!("{REDUCE} --valid no-such-tool")).exits(2).says("status 127");
}

#[test]
fn it_says_why_there_is_nothing_to_reduce() {
    let says = |faulty: &str, stdout: &str, why: &str| {
        let project = project(&engines(faulty));
        project.write("tests/big.stdout", stdout);
        project.run(REDUCE).exits(2).says(why).says("tests/big.toy");
        assert!(!project.exists("small.toy"));
    };
    says(":", &program(), "does not fail");
    says(":", "something else\n", "only a stored expectation");
    says("echo always", &program(), "an empty source fails in the same way");
    says("echo >>{root}/runs; [ $(($(wc -l <{root}/runs) % 2)) = 1 ] && echo wrong", &program(), "flaky");
    says("mkdir {root}/once 2>/dev/null && kill -SEGV $$", &program(), "flaky");
}

#[test]
fn output_that_is_noise_on_every_engine_is_flaky() {
    let project =
        project(&engines("echo $$ {stem}").replace("run = 'cat {source}'", "shell = 'echo $$ {stem}'"));
    project.run(REDUCE).exits(2).says("differs from run to run");
}

#[test]
fn the_original_is_never_the_output() {
    let project = project(&engines(MISCOMPILES));
    project.write("tests/big.stdout", "kept\n");
    std::os::unix::fs::symlink("tests/big.toy", project.root.join("link")).unwrap();
    for output in ["tests/big.toy", "link", "tests/big.stdout", "x --script tests/../tests/big.toy"] {
        project.run(&format!("reduce tests/big.toy -o {output}")).exits(2).says("left alone");
    }
    project.run("reduce tests/big.toy -o tests").exits(2).says("not a regular file");
    assert_eq!(
        [project.read("tests/big.toy"), project.read("tests/big.stdout")],
        [program(), "kept\n".into()]
    );
}

#[test]
fn it_takes_exactly_one_case() {
    let project = project(&engines(MISCOMPILES));
    project.write("tests/other.toy", "");
    project.run("reduce tests -o small.toy").exits(2).says("2 cases are selected");
    project.run("reduce tests/bug.toy -o small.toy").exits(2).says("did you mean `tests/big.toy`");
}

#[test]
fn ctrl_c_keeps_the_best_so_far() {
    let stalls = "[ $(wc -c <\"$0\") -lt 300 ] && [ -s \"$0\" ] && touch {root}/stalled && sleep 600";
    let project = project(&engines(&format!("{stalls}\n{MISCOMPILES}")));
    let mut child = project.command(REDUCE).stdout(Stdio::null()).spawn().unwrap();
    wait_until("a small candidate runs", || project.exists("stalled"));
    assert!(signal(child.id(), "INT"));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let small = project.read("small.toy");
    assert!(
        (300..program().len()).contains(&small.len()) && small.contains("alpha") && small.contains("omega")
    );
}

#[test]
fn the_exported_script_tests_a_file_in_any_directory() {
    let project = Project::named(
        "it's $a project",
        &engines(&format!("grep -qw crash \"$0\" && kill -SEGV $$\n{MISCOMPILES}")),
        "",
    );
    project.write("tests/big.toy", "alpha beta omega\n");
    project.run(&format!("{REDUCE} --script test.sh")).exits(0);
    for (candidate, status) in [("omega, alpha", 0), ("alpha", 1), ("alpha omega crash", 1)] {
        std::fs::write(project.dir.path().join("small.toy"), candidate).unwrap();
        let mut script = Command::new("sh");
        script.arg(project.root.join("test.sh")).current_dir(project.dir.path());
        assert_eq!(script.status().unwrap().code(), Some(status), "{candidate}");
    }
}

#[test]
fn a_lit_test_keeps_its_run_lines_while_its_text_shrinks() {
    let test = "-- tests/a.test --\n# RUN: sh %s\nx=1\nkill -SEGV $$\ny=2\n";
    let project = Project::new("[suite.lit]\nlit = 'tests/*.test'", test);
    project.run("reduce tests/a.test -o small.test").exits(0).says("SIGSEGV");
    assert_eq!(project.read("small.test"), "kill -SEGV $$\n");
}
