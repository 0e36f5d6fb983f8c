//! What a case states, and no job would use.

use crate::support::{Project, SH};

const EMITS: &str = r#"
    [var]
    emits = false
    [engine.native]
    steps = [{ name = "emit", run = "echo right", when = "emits" }, "sh {source}"]
    [engine.interp]
    run = "sh {source}"
    [suite.main]
    files = "tests/*.sh"
    fields.code = { file = "{stem}.code", steps = "emit" }
"#;

#[test]
fn an_expectation_needs_its_step_in_some_job() {
    let project = Project::new(EMITS, "-- tests/a.sh --\n-- tests/a.code --\nwrong\n-- tests/b.sh --\n");
    let run = project.run("");
    run.exits(2).has("a:native=error a:interp=error b:native=pass b:interp=pass");
    run.says("tests/a.code").says("no job of the case has a step `emit`").says("`code = false`");
    project.run("lint").exits(2).says("no job of the case has a step `emit`");
    project.run("--var emits tests/a.sh").has("a:native=fail a:interp=pass");
    project.run("--var emits -e interp tests/a.sh").has("a=pass");
    for (rule, options, verdicts) in [
        ("{ when = '!emits', code = false }", "", "a:native=pass a:interp=pass"),
        ("{ when = 'engine == native', skip = 'slow' }", "--var emits", "a:native=skip a:interp=pass"),
        ("{ when = 'engine == native', skip = 'slow' }", "", "a:native=skip a:interp=error"),
        ("{ when = 'engine == native', omit = true }", "--var emits", "a=error"),
    ] {
        project.write("crosscheck.toml", format!("{EMITS}rule = [{rule}]"));
        project.run(&format!("tests/a.sh {options}")).has(verdicts);
    }
}

#[test]
fn another_engine_vouches_only_for_a_value_that_it_reads() {
    let project = Project::new(EMITS, "-- tests/a.sh --\n-- tests/a.interp.code --\nwrong\n");
    project.run("--var emits").has("a:native=pass a:interp=error");
    project.add("-- tests/a.native.code --\nright\n");
    project.run("--var emits").has("a:native=pass a:interp=error");
}

#[test]
fn an_engine_that_is_not_run_here_may_check_a_shared_value() {
    let config = format!("{EMITS}other_engines = ['wasm']");
    let project = Project::new(&config, "-- tests/a.sh --\n-- tests/a.code --\nx\n");
    project.run("").has("a:native=pass a:interp=pass");
    project.add("-- tests/a.interp.code --\nx\n");
    project.run("").has("a:native=pass a:interp=error");
}

#[test]
fn an_input_needs_a_step_that_takes_it() {
    let other = "[engine.full]\nrun = 'sh {source} {args}'\n[suite.other]\nfiles = 'more/*.sh'\n";
    for (file, content, keys) in [
        ("args", "x", "engines = ['sh']"),
        ("args", "x", "engines = ['full']\nrule = [{ when = 'args', run = 'sh {source}' }]"),
        ("stdin", "0", "engines = ['sh']\nrule = [{ steps = [{ run = 'sh', stdin = '{source}' }] }]"),
        (
            "env",
            "A=1",
            "engines = ['sh']\nfields.env = { file = '{stem}.env', steps = 'cc' }\n\
             rule = [{ when = 'stem == b', steps = [{ name = 'cc', run = 'true' }] }]",
        ),
    ] {
        let config = format!("{other}{SH}{keys}");
        let project = Project::new(&config, "-- tests/a.sh --\n-- more/b.sh --\n");
        project.write(&format!("tests/a.{file}"), content);
        project.run("-s main").exits(2).has("a=error").says(&format!("takes `{file}`, so it would be lost"));
        project.write(&format!("tests/a.{file}"), "");
        project.run("-s main").has("a=pass");
    }
    let files = "-- tests/a.sh --\n-- tests/a.args --\nx\n-- more/b.sh --\n";
    Project::new(&format!("{other}{SH}"), files).run("-s main").has("a:full=pass a:sh=pass");
}

#[test]
fn a_leftover_in_a_copied_fixture_does_not_meet_a_snapshot() {
    let config = r#"
        [engine.sh]
        run = "sh {source}"
        [suite.main]
        dirs = "tests/*"
        source = "test.sh"
        fields.out = { file = "expected.out", artifact = "out.txt" }
    "#;
    let files = "-- tests/a/test.sh --\n-- tests/a/out.txt --\nsame\n-- tests/a/expected.out --\nsame\n\
                 -- tests/edits/test.sh --\necho new >out.txt\n-- tests/edits/out.txt --\nold\n\
                 -- tests/edits/expected.out --\nnew\n";
    let project = Project::new(&format!("{config}copy = {{ from = '{{dir}}', to = '.' }}"), files);
    project.run("").has("a=error edits=pass").says("tests/a/out.txt").says("remove this leftover");
    project.write(
        "crosscheck.toml",
        format!("{config}copy = [{{ from = '{{dir}}', to = '.' }}, '{{dir}}/out.txt']"),
    );
    project.run("").has("a=pass edits=pass");
}

#[test]
fn a_repeated_json_key_hides_no_value() {
    let config = format!("{SH}fields.stdout.compare = 'json'");
    let project = Project::new(&config, "-- tests/a.sh --\necho '{\"a\": 0, \"b\": 1, \"a\": 2}'\n");
    for (expected, verdict) in [
        (r#"{"b": 1, "a": 2}"#, "a=fail"),
        (r#"{"b": 1, "a": 2, "a": 0}"#, "a=fail"),
        (r#"{"b": 1, "a": 0, "a": 2}"#, "a=pass"),
    ] {
        project.write("tests/a.stdout", expected);
        project.run("").has(verdict);
    }
}

#[test]
fn an_engine_that_never_gets_the_program_does_not_pass_in_silence() {
    let files = "-- tests/a.sh --\nexit 1\n-- tests/a.stdin --\ntrue\n-- tests/a.own --\nx\n";
    for (engine, keys, verdict) in [
        ("run = 'sh'", "", "a=error"),
        ("run = 'sh'\nstdin = '{source}{stdin}'", "", "a=fail"),
        ("run = 'true {stem}'", "", "a=pass"),
        ("run = 'true'", "cwd = 'case'", "a=pass"),
        ("run = 'true'", "copy = '{source}'", "a=pass"),
        ("run = 'true {own}'", "fields.own = '{stem}.own'", "a=pass"),
        ("run = 'true {own}'", "fields.own = { split = 'words' }", "a=error"),
        ("run = 'sh'", "rule = [{ when = 'exists(\"{source}.slow\")', skip = true }]", "a=error"),
        ("run = 'false'", "", "a=fail"),
    ] {
        let config = format!("[engine.sh]\n{engine}\n[suite.main]\nfiles = 'tests/*.sh'\n{keys}");
        Project::new(&config, files).run("").has(verdict);
    }
}

#[test]
fn a_file_named_after_an_expectation_is_not_passed_over() {
    for (name, line) in [("reject", "fields.reject = \"{stem}.reject\""), ("expected", "fields.stdout = ")] {
        let project =
            Project::new(SH, &format!("-- tests/a.sh --\n-- tests/a.{name} --\nx\n-- tests/a.data --\n"));
        project.run("").exits(2).says(&format!("nothing reads `a.{name}`")).says(line).never_says("a.data");
    }
}

#[test]
fn an_expectation_in_the_config_has_its_holes_filled() {
    let files = "-- tests/a.sh --\necho 'a+b {stem}'\n-- tests/a.word --\na+b\n";
    for (rule, verdict) in [
        ("stdout_excludes = ['{word}']", "a=fail"),
        ("stdout_forbids = ['^{word} ']", "a=fail"),
        (r"stdout_matches = '^\p{L}.{2} .stem'", "a=pass"),
        (r#"stdout = "{word} {{stem}}\n""#, "a=pass"),
    ] {
        let keys = "fields.word = { file = '{stem}.word', split = 'words' }\ndefaults.stdout = false\nenv.W = '{word}'";
        Project::new(&format!("{SH}{keys}\nrule = [{{ {rule} }}]"), files).run("").has(verdict);
    }
}

#[test]
fn a_suite_that_extends_another_keeps_its_nested_keys() {
    let config = "engine.sh.run = 'sh {source}'
        suite.a = { sections = { files = 'a.txt', parts.stdout = '# out$' }, defaults.stdout = false }
        suite.b = { extends = 'a', sections.parts.exit = '# status$' }";
    Project::new(config, "-- a.txt --\n=== x\necho 1\n# out\n2\n").run("-s b").has("a#x=fail");
}

#[test]
fn each_item_of_a_hole_is_an_expectation_of_its_own() {
    let files = "-- tests/a.sh --\necho a+b c\n-- tests/a.words --\nzz a+b\n-- tests/a.line --\na+b\n";
    let keys = "fields = { words = { file = '{stem}.words', split = 'words' }, line = '{stem}.line' }";
    for field in ["stdout_excludes", "stdout_forbids"] {
        for value in ["'{words}'", "['{words}']", "'{line} '", "['{line}']"] {
            let rest =
                format!("env.BOTH = '{{words}}{{line}}'\ndefaults = {{ stdout = false, {field} = {value} }}");
            let run = Project::new(&format!("{SH}{keys}\n{rest}"), files).run("");
            assert_eq!(run.jobs()[0]["verdict"], "fail", "{field} = {value}");
        }
    }
}
