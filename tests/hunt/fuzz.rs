use crate::support::Project;
use crate::{MISCOMPILES, engines, findings, sorted_words};

const TOKENS: &str = "[fuzz.words]\ntokens = ['alpha', 'omega', 'a', 'b', 'c', 'd']\nseparator = ' '\nlength = 8\n\
                      seed = 1\ncount = 40\n";

fn project(faulty: &str, rest: &str) -> Project {
    Project::new(&(engines(faulty) + rest), "")
}

fn found_words(project: &Project) -> Vec<String> {
    let mut words: Vec<String> =
        findings(project, "tests").iter().map(|(_, text)| sorted_words(text)).collect();
    words.sort();
    words.dedup();
    words
}

/// Every input that the fuzzer makes, in order.
fn inputs(fuzzer: &str, files: &str, arguments: &str) -> Vec<String> {
    let project = project("{ cat \"$0\"; printf '\\0'; } >>{root}/log", fuzzer);
    project.add(files);
    project.run(&format!("fuzz -j1 {arguments}")).exits(0);
    project.read("log").split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn a_disagreement_becomes_a_small_failing_case() {
    let project = project(MISCOMPILES, &format!("oracle = 'sound'\n{TOKENS}"));
    project.run("fuzz").exits(1).says("faulty: stdout differs from sound's").says("fuzz words --seed ");
    assert_eq!(found_words(&project), ["alpha omega"]);
    project.run("run").exits(1);
    project.write("crosscheck.toml", engines(":") + "oracle = 'sound'\n" + TOKENS);
    project.run("run").exits(0);
    project.run("fuzz").exits(0).says("0 findings in 40 inputs: 40 passed (from seed 1");
}

#[test]
fn a_finding_never_replaces_a_file() {
    let project = project(MISCOMPILES, TOKENS);
    project.run("fuzz").exits(1);
    findings(&project, "tests").iter().for_each(|(path, _)| project.write(path, "edited"));
    let edited = findings(&project, "tests");
    project.run("fuzz -j3").exits(1).says("left as it is");
    assert_eq!(findings(&project, "tests"), edited);
}

#[test]
fn a_suite_that_stores_output_gets_the_majoritys() {
    let config =
        engines(MISCOMPILES).replace("files = 'tests/*.toy'", "dirs = 'tests/*'\nsource = 'input.toy'");
    let project =
        Project::new(&format!("[engine.third]\nextends = 'sound'\n{config}{TOKENS}findings = 1"), "");
    project.run("fuzz").exits(1);
    let run = project.run("run");
    let case = run.jobs()[0]["case"].as_str().unwrap();
    let name = case.strip_prefix("tests/").unwrap();
    run.exits(1).has(&format!("{name}:third=pass {name}:sound=pass {name}:faulty=fail"));
    assert_eq!(project.read(&format!("{case}/expected.stdout")), project.read(&format!("{case}/input.toy")));
}

#[test]
fn findings_go_where_they_are_told() {
    let project = project(MISCOMPILES, &format!("{TOKENS}findings = 1\nsave = 'new/found'"));
    project.run("fuzz --no-reduce").exits(1).says("not fully reduced");
    project.run("fuzz --save other").exits(1);
    assert_eq!(["new/found", "other", "tests"].map(|dir| findings(&project, dir).len()), [1, 1, 0]);
}

#[test]
fn failures_are_grouped_by_cause() {
    let panic = |word, line| {
        format!(
            "grep -qw {word} \"$0\" && echo \"thread 'main' panicked at e.rs:{line}:1:\" >&2 && exit 101\n"
        )
    };
    let project = project(
        &[panic("alpha", 1), panic("omega", 2), "grep -qw d \"$0\" && echo wrong".into()].concat(),
        TOKENS,
    );
    project.run("fuzz").exits(1).says("3 findings").says("CRASH").never_says("may have other causes");
    assert_eq!(found_words(&project), ["alpha", "d", "omega"]);
}

#[test]
fn a_hang_is_a_finding_unless_the_oracle_hangs_too() {
    let fuzzer = "grace = 0\n[fuzz.one]\ntokens = ['z']\nlength = 1\ncount = 1\ntimeout = 1\n";
    let hangs = "grep -q z \"$0\" && sleep 600";
    std::thread::scope(|scope| {
        scope.spawn(|| {
            project(hangs, fuzzer).run("fuzz --no-reduce").exits(1).says("TIMEOUT tests/fuzz-").status
        });
        let slow_oracle = project(hangs, &format!("oracle = 'faulty'\n{fuzzer}"));
        slow_oracle.run("fuzz").exits(2).says("does not end on the oracle");
    });
}

#[test]
fn a_failure_that_does_not_repeat_is_red_and_is_not_saved() {
    let project = project("mkdir {root}/once 2>/dev/null && echo wrong", TOKENS);
    project.run("fuzz").exits(1).says("FLAKY not saved");
    assert_eq!(findings(&project, "tests"), []);
}

#[test]
fn invalid_inputs_are_discarded() {
    let project =
        project(MISCOMPILES, &format!("{TOKENS}valid = {{ shell = '! grep -qw omega {{source}}' }}"));
    project.run("fuzz").exits(0).says("discarded");
}

#[test]
fn a_run_that_tested_almost_nothing_is_not_green() {
    let proves_nothing = |config: String, why: &str| {
        Project::new(&config, "").run("fuzz").exits(2).says("proves nothing").says(why);
    };
    proves_nothing(engines(":") + TOKENS + "valid = 'false'", "the validity command refuses it");
    proves_nothing(
        engines(":") + TOKENS + "valid = 'grep -q \"^a b\" {source}'",
        "of 40 inputs were accepted",
    );
    let rejects = "[engine.a]\nshell = ': {source}; echo error: no >&2; exit 1'\n[engine.b]\nextends = 'a'\n[suite.toy]\nfiles = '*.toy'\n";
    proves_nothing(rejects.to_owned() + TOKENS, "a exited with status 1: error: no");
    proves_nothing(
        engines(":") + "[fuzz.same]\ngenerate = 'echo same'\ncount = 20",
        "every input was the same",
    );
    proves_nothing(engines(":") + "defaults.skip = 'not today'\n" + TOKENS, "seed 1: not today");
    let absent = engines(":").replace("run = 'cat {source}'", "run = 'no-such-engine'\noptional = true");
    proves_nothing(absent + TOKENS, "nothing to compare with");
}

#[test]
fn a_seed_gives_its_input_whatever_comes_before_it() {
    let grammar = "[fuzz.g.grammar]\nstart = ['{digit}', '({start} {start})']\ndigit = ['1', '2', '3']";
    let corpus = "-- tests/a.toy --\nf(1, x);\nif (x < 2) {\n  g(y + 3);\n}\n-- tests/b.toy --\nh(z);\n";
    let generator = "[fuzz.g]\ngenerate = { shell = 'echo \"n{seed}\"' }";
    for fuzzer in [TOKENS, grammar, generator, "[fuzz.g]\nmutate = true"] {
        let all = inputs(fuzzer, corpus, "--seed 5 --count 12");
        assert_eq!(inputs(fuzzer, corpus, "--seed 13 --count 4"), all[8..], "{fuzzer}");
        assert!(all.iter().any(|input| *input != all[0]), "{fuzzer}");
    }
}

#[test]
fn weights_and_depth_shape_a_grammar() {
    let grammar = "[fuzz.g]\ndepth = 3\n[fuzz.g.grammar]\nstart = { '[{start}]' = 1000000, '{leaf}' = 1 }\n\
                   leaf = { '{{x}}' = 1000000, rare = 1, '${y}' = 1000000 }";
    let mut all = inputs(grammar, "", "--seed 1 --count 12");
    all.sort();
    all.dedup();
    assert_eq!(all, ["[[[${y}]]]", "[[[{x}]]]"]);
}

#[test]
fn splicing_joins_what_no_one_case_has() {
    let project = project(MISCOMPILES, "agree = true\n[fuzz.m]\nmutate = true\nseed = 1\ncount = 40\n");
    project.add("-- tests/a.toy --\none(alpha);\ntwo();\n-- tests/b.toy --\nthree(omega);\n");
    project.run("run").exits(0);
    let totals =
        |output: &str| output.rsplit_once(" in 40 inputs").unwrap().1.split('(').next().map(str::to_owned);
    let first = totals(&project.run("fuzz").exits(1).output);
    assert_eq!(found_words(&project), ["alpha omega"]);
    assert_eq!(totals(&project.run("fuzz").output), first, "saved findings must not change the inputs");
}

#[test]
fn batched_engines_share_processes() {
    let engine = |name: &str, edit: &str| {
        format!(
            "[engine.{name}]\nshell = 'echo >>{{root}}/starts; sed \"{edit}\"'\nstdin = '{{source}}'\n\
             batch = {{ input_end = \"\\n\", output_end = \"\\n\" }}\n"
        )
    };
    let config =
        [engine("a", ""), engine("b", "s/alpha omega d/x/"), "[suite.toy]\nfiles = 'tests/*.toy'\n".into()]
            .concat();
    let project = Project::new(&(config + TOKENS), "");
    project.run("fuzz --count 2000").exits(1).says("1 finding in 2000 inputs");
    assert_eq!(findings(&project, "tests")[0].1, "alpha omega d");
    assert!(project.read("starts").len() < 100);
}

#[test]
fn time_and_the_first_failure_each_end_a_search() {
    project(":", TOKENS).run("fuzz --time 0").exits(2).says("only 0 of 0");
    project(MISCOMPILES, TOKENS).run("fuzz --fail-fast --count 1000000000 -j1").exits(1).says("1 failed");
}

#[test]
fn a_failing_generator_is_a_clear_error() {
    for (generator, message) in [
        ("{ shell = 'echo out of ideas >&2; exit 3' }", "given the seed 7, exited with status 3"),
        ("{ shell = 'echo partial; echo out of ideas >&2; exit 3' }", "out of ideas"),
        ("{ shell = 'echo partial; kill -SEGV $$' }", "SIGSEGV"),
        ("'no-such-generator {seed}'", "`no-such-generator` is not on the PATH"),
        ("'./generate {seed}'", "starts with `{root}/`"),
        ("'true'", "printed nothing"),
        ("'yes'", "passed the limit"),
    ] {
        let project = project(":", &format!("[fuzz.g]\ngenerate = {generator}"));
        project.run("fuzz --seed 7 -j1").exits(2).says(message).says("crosscheck.toml:8");
    }
}

#[test]
fn a_malformed_fuzzer_is_an_error_at_its_line() {
    for (keys, message, line) in [
        ("grammar.start = '{exrp}'\ngrammar.expr = 'x'", "did you mean `expr`?", 9),
        ("grammar.begin = 'x'", "`start` is missing", 9),
        ("grammar.start = ['x', '{loop}']\ngrammar.loop = '({loop})'", "`loop` never ends", 10),
        ("grammar.start = 'x'\ngrammar.spare = 'y'", "never leads to the rule `spare`", 10),
        ("grammar.start = { x = 0 }", "a whole number above 0", 9),
        ("grammar.start = []", "nothing to choose from", 9),
        ("grammar.start = 3", "expected a string", 9),
        ("tokens = []", "nothing to choose from", 9),
        ("tokens = ['x']\nmutate = true", "exactly one source", 8),
        ("count = 3", "exactly one source", 8),
        ("mutate = true\nlength = 3", "`length` goes with `tokens`", 10),
        ("mutate = true\nsuite = 'tov'", "did you mean `toy`?", 10),
        ("mutate = true\nseed = -1", "a seed is a whole number", 10),
        ("generate = 'gen {sed}'", "unknown name `sed`", 9),
    ] {
        let project = project(":", &format!("[fuzz.g]\n{keys}"));
        project.run("fuzz").exits(2).says(message).says(&format!("crosscheck.toml:{line}:"));
    }
    project(":", "").run("fuzz").exits(2).says("no fuzzer");
    project(":", TOKENS).run("fuzz wrods").exits(2).says("did you mean `words`?");
    let mutates = engines(":") + "[fuzz.g]\nmutate = true";
    Project::new(&mutates, "-- tests/empty.toy --\n").run("fuzz").exits(2).says("no source to mutate");
}

#[test]
fn a_grammar_that_explodes_is_refused() {
    let rules: String = (0..60).map(|n| format!("r{n} = '{{r{0}}}{{r{0}}}'\n", n + 1)).collect();
    let config = format!("[fuzz.g.grammar]\nstart = '{{r0}}'\n{rules}r60 = '{}'", "x".repeat(1000));
    project(":", &config).run("fuzz").exits(2).says("would pass the limit");
}

#[test]
fn a_stage_fuzzes_with_fixed_seeds_and_leaves_the_tree_alone() {
    let stage = |keys: &str| {
        let rest = format!("agree = true\n{}[stage.random]\n{keys}", TOKENS.replace("seed = 1\n", ""));
        let project = project(&format!("[ -n \"$BUG\" ] && {MISCOMPILES}"), &rest);
        project.write("tests/a.toy", "a\n");
        let run = project.run("gate random");
        assert_eq!(findings(&project, "tests"), []);
        run
    };
    stage("fuzz = 'words'").exits(0).says("40 passed (from seed 1");
    stage("fuzz = 'words'\nenv.BUG = 1").exits(1).says(".crosscheck/findings/fuzz-").says("| alpha");
    stage("fuzz = 'wrods'").exits(2).says("did you mean `words`?");
    stage("fuzz = 'words'\nrun = 'true'").exits(2).says("no other work");
}

#[test]
fn forbidden_output_is_a_finding_even_where_every_engine_rejects() {
    let rest = format!("engines = 'faulty'\nforbid = 'leak'\n{TOKENS}");
    let project = project("grep -qw omega \"$0\" && echo leak >&2; exit 1", &rest);
    project.run("fuzz").exits(1).says("trips `forbid`");
    assert_eq!(found_words(&project), ["omega"]);
}

#[test]
fn an_engine_that_never_gets_the_input_proves_nothing() {
    let config = "[engine.a]\nrun = 'cat'\n[engine.b]\nrun = 'cat'\n[suite.toy]\nfiles = '*.toy'\n[fuzz.it]\ntokens = ['a', 'b']\ncount = 5\n";
    Project::new(config, "").run("fuzz").exits(2).says("the engine `a` never gets the input");
    let fed = config.replace("'cat'", "'cat'\nstdin = '{source}'");
    Project::new(&fed, "").run("fuzz").exits(0).says("5 passed");
}
