//! Each kind of check, passing and failing.

use crate::support::{Project, SH};

const STEPS: &str = r#"
    [engine.build]
    steps = [
      { name = "emit", run = "sh {source} emit", stdout = "prog.txt" },
      { name = "link", run = "sh {source} link" },
      "sh {source} run",
    ]
    [suite.main]
    files = "tests/*.sh"
"#;

/// Whether `program` passes when the suite declares `field` and the case gives it `value`.
fn verdict(config: &str, field: &str, value: &str, program: &str) -> String {
    let project = Project::new(&format!("{config}\ndefaults.stdout = false\nfields.{field}\n"), "");
    project.write("tests/a.sh", program);
    project.write("tests/a.it", value);
    project.run("").jobs()[0]["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn checks_on_streams() {
    let program = "echo one; echo err >&2; echo two 2";
    for (field, good, bad) in [
        ("stdout = '{stem}.it'", "one\ntwo 2\n", "one\ntwo 2"),
        ("stderr = '{stem}.it'", "err\n", ""),
        ("output = '{stem}.it'", "one\nerr\ntwo 2\n", "one\ntwo 2\nerr\n"),
        ("stdout_contains = '{stem}.it'", "one\r\n\r\ntwo", "one\nthree"),
        ("stderr_excludes = '{stem}.it'", "one\n", "x\nerr"),
        ("output_contains = '{stem}.it'", "err\none\n", "none\n"),
        ("stdout_excludes = '{stem}.it'", "o.e\n", "two 2\n"),
        ("stdout_matches = '{stem}.it'", "^two \\d$\n", "^two$\n"),
        ("stdout_forbids = '{stem}.it'", "^ne\n", "^o.e\n"),
        ("it = { file = '{stem}.it', check = 'count' }", "2 o\n0 x\n", "1 o\n"),
        ("it = { file = '{stem}.it', extract = 'two (.)' }", "2\n", "3\n"),
        ("it = { file = '{stem}.it', compare = 'unordered' }", "two 2\none\n", "two 2\none\none\n"),
        ("it = { file = '{stem}.it', extract = '[no]', compare = 'set' }", "n\nn\no\n", "o\no\nn\nw\n"),
        ("it = { file = '{stem}.it', compare = { tolerance = 0.01 } }", "one\ntwo 2.01\n", "one\ntwo 2.1\n"),
        ("it = { file = '{stem}.it', compare = { run = 'cmp -n 3' } }", "one more", "two"),
        ("it = { file = '{stem}.it', decode = 'escapes', check = 'equals' }", "one\\ntwo\\x202\\n", "one\\n"),
    ] {
        assert_eq!(verdict(SH, field, good, program), "pass", "{field}");
        assert_eq!(verdict(SH, field, bad, program), "fail", "{field}");
    }
}

#[test]
fn json_values_compare_exactly() {
    let field = "it = { file = '{stem}.it', compare = 'json' }";
    let program =
        r#"echo '{"b": [1.50, "\u0041"], "a": 12345678901234567890123}'"#.replace("echo", "printf %s");
    for (expected, result) in [
        (r#"{"a":12345678901234567890123,"b":[15e-1,"A"]}"#, "pass"),
        (r#"{"a":12345678901234567890124,"b":[1.5,"A"]}"#, "fail"),
        (r#"{"a":12345678901234567890123,"b":["A",1.5]}"#, "fail"),
        ("{", "error"),
    ] {
        assert_eq!(verdict(SH, field, expected, &program), result, "{expected}");
    }
}

#[test]
fn json_numbers_compare_by_value_and_nesting_has_a_limit() {
    let deep = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (expected, actual, result) in [
        ("0", "-0.0e5", "pass"),
        ("0.1", "10", "fail"),
        ("1e21", "1000000000000000000000", "pass"),
        ("", "", "pass"),
        ("", "1", "fail"),
        ("1", "x", "fail"),
        (&deep(100), &deep(100), "pass"),
        (&deep(200), &deep(200), "error"),
    ] {
        let field = "it = { file = '{stem}.it', compare = 'json' }";
        assert_eq!(
            verdict(SH, field, expected, &format!("printf %s '{actual}'")),
            result,
            "{expected} {actual}"
        );
    }
}

#[test]
fn an_exit_status_has_many_spellings() {
    for (allowed, program, result) in [
        ("1|2", "exit 2", "pass"),
        ("1,2", "exit 2", "pass"),
        ("1 2", "exit 3", "fail"),
        ("any", "exit 3", "pass"),
        ("any", "kill -SEGV $$", "crash"),
        ("signal", "kill -SEGV $$", "pass"),
        ("signal", "exit 1", "fail"),
    ] {
        assert_eq!(verdict(SH, "exit = '{stem}.it'", allowed, program), result, "{allowed} {program}");
    }
}

#[test]
fn a_check_that_could_never_fail_or_never_run_is_an_error() {
    for (keys, message) in [
        ("defaults.stdout_contains = ['']", "has an empty item"),
        ("defaults.stdout_forbids = ['(']", "not a valid regex"),
        (
            "fields.it = { check = 'filecheck', options = '--input-file=x' }\ndefaults.it = 'CHECK: x'",
            "name the input",
        ),
    ] {
        Project::new(&format!("{SH}{keys}"), "-- tests/a.sh --\n").run("lint").exits(2).says(message);
    }
    let config =
        format!("{STEPS}defaults.reject = true\nfields.it = {{ file = '{{stem}}.it', steps = 'link' }}\n");
    let project = Project::new(&format!("{config}defaults.it = 'x'"), "-- tests/a.sh --\nexit 1\n");
    project.run("").has("a=pass");
    project.write("tests/a.it", "x");
    project.run("").has("a=error").says("the job ends before `it` can be checked");
}

#[test]
fn only_a_check_on_the_same_stream_and_step_lifts_the_empty_default() {
    let program = "-- tests/a.sh --\necho $1; echo $1 >&2; echo $1 >file\n";
    for (field, value, result) in [
        ("stdout_contains = '{stem}.it'", "run", "pass"),
        ("output_contains = '{stem}.it'", "run", "pass"),
        ("stdout_contains = { file = '{stem}.it', steps = 'all' }", "emit", "pass"),
        ("stdout_contains = { file = '{stem}.it', steps = 'run' }", "run", "pass"),
        ("stdout_contains = { file = '{stem}.it', steps = 'emit' }", "emit", "fail"),
        ("stdout_contains = '{stem}.it'", "", "fail"),
        ("stderr_contains = '{stem}.it'", "run", "fail"),
        ("it = { file = '{stem}.it', artifact = 'file' }", "run\n", "fail"),
    ] {
        let project = Project::new(&format!("{STEPS}fields.{field}"), program);
        project.write("tests/a.it", value);
        assert_eq!(project.run("").jobs()[0]["verdict"], result, "{field}");
    }
    let merged = format!(
        "{STEPS}fields.output = '{{stem}}.out'\nfields.it = {{ file = '{{stem}}.it', artifact = 'file' }}"
    );
    Project::new(&merged, &format!("{program}-- tests/a.it --\nrun\n")).run("").has("a=fail");
}

#[test]
fn a_rejection_is_checked_at_whichever_step_it_comes() {
    let config = format!(
        "engine.interp.run = 'sh {{source}} emit'\n{STEPS}fields.reject = '{{stem}}.reject'\n\
         fields.output = '{{stem}}.out'\ndefaults.exit = 0"
    );
    let files = "-- tests/a.sh --\necho first >&2; echo second; exit 2\n-- tests/a.out --\nfirst\nsecond\n";
    let project = Project::new(&config, files);
    for step in ["", "emit"] {
        project.write("tests/a.reject", step);
        project.run("").has("a:interp=pass a:build=pass");
    }
    project.write("crosscheck.toml", config.replace("exit = 0", "exit = 1"));
    project.run("").has("a:interp=fail a:build=fail");
    project.write("tests/a.exit", "0");
    project.run("").has("a:interp=fail a:build=fail");
}

#[test]
fn a_failure_names_what_it_is_about() {
    for (field, subject) in [
        ("it = { file = '{stem}.it', steps = 'emit' }", "stdout of `emit` differs"),
        ("it = { file = '{stem}.it', steps = ['emit', 'link'] }", "stdout differs"),
        ("it = { file = '{stem}.it', artifact = 'prog.txt' }", "`prog.txt` differs"),
        ("it = { file = '{stem}.it', compare = 'json' }", "it is not JSON"),
        ("it = { file = '{stem}.it', compare = { run = 'sh -c \"echo too far; exit 1\"' } }", "too far"),
    ] {
        let files = "-- tests/a.sh --\necho $1\n-- tests/a.it --\n1\n";
        Project::new(&format!("{STEPS}fields.{field}"), files).run("").has("a=fail").says(subject);
    }
}

#[test]
fn a_program_can_report_its_parts_as_tap() {
    for (output, result) in [
        ("1..2\nok 1 - a\nnot ok 2 - b # TODO later", "pass"),
        ("ok\nok\n1..2", "pass"),
        ("1..2\nok 1\nnot ok 2 - b", "fail"),
        ("1..2\nok 1", "fail"),
        ("ok 1", "fail"),
        ("1..0 # SKIP all", "fail"),
        ("1..1\nok 1\nBail out! no disk", "fail"),
    ] {
        assert_eq!(
            verdict(SH, "it = { file = '{stem}.it', check = 'tap' }", "", &format!("echo '{output}'")),
            result,
            "{output}"
        );
    }
}

#[test]
fn checks_on_steps_and_artifacts() {
    let program = "echo $1; echo $1-err >&2; [ $1 != link ] || echo made > out.txt";
    for (field, good, bad, failure) in [
        ("it = { file = '{stem}.it', steps = 'emit' }", "emit\n", "run\n", "fail"),
        ("it = { file = '{stem}.it', artifact = 'prog.txt', steps = 'emit' }", "emit\n", "", "fail"),
        (
            "stderr_contains = { file = '{stem}.it', steps = ['link', 'run'] }",
            "link-err\nrun-err",
            "emit-err",
            "fail",
        ),
        (
            "stderr = { file = '{stem}.it', steps = 'all' }",
            "emit-err\nlink-err\nrun-err\n",
            "run-err\n",
            "fail",
        ),
        ("creates = '{stem}.it'", "out.txt", "other.txt", "fail"),
        ("never_creates = '{stem}.it'", "other.txt", "out.txt", "fail"),
    ] {
        assert_eq!(verdict(STEPS, field, good, program), "pass", "{field}");
        assert_eq!(verdict(STEPS, field, bad, program), failure, "{field}");
    }
    assert_eq!(verdict(STEPS, "it = { file = '{stem}.it', artifact = 'absent' }", "", program), "error");
}

#[test]
fn an_artifact_from_an_earlier_run_does_not_count() {
    let config = format!("{SH}cwd = 'root'\ndefaults.creates = 'out'\n");
    let project = Project::new(&config, "-- tests/a.sh --\necho x > out\n");
    project.run("").exits(0);
    project.run("").exits(0);
    project.write("tests/a.sh", "");
    project.run("").exits(1).says("did not create `out`");
}

#[test]
fn a_rejection_must_happen_at_its_step() {
    let field = "reject = '{stem}.it'";
    for (step, failing, result) in [
        ("link", "link", "pass"),
        ("link", "emit", "fail"),
        ("link", "run", "fail"),
        ("link", "none", "fail"),
        ("", "emit", "pass"),
        ("", "none", "fail"),
        ("lnik", "link", "error"),
    ] {
        assert_eq!(verdict(STEPS, field, step, &format!("[ $1 != {failing} ]")), result, "{step} {failing}");
    }
    assert_eq!(verdict(STEPS, "exit = '{stem}.it'", "nonzero", "[ $1 != emit ]"), "fail");
}

#[test]
fn a_step_that_leaves_no_program_is_never_a_known_failure() {
    let config = "[engine.cc]\nsteps = ['true', './prog']\n[suite.main]\nfiles = 'tests/*.c'\n";
    Project::new(config, "-- tests/a.c --\n-- tests/a.xfail --\n").run("").exits(2).has("a=error");
    let config = config.replace("'true'", "{ run = 'true', creates = 'prog' }").replace("./prog", "true");
    Project::new(&config, "-- tests/a.c --\n-- tests/a.xfail --\n").run("").exits(1).has("a=fail");
}

#[test]
fn unstated_expectations_have_defaults_that_a_suite_can_change() {
    let files =
        "-- tests/loud.sh --\necho hi\n-- tests/warns.sh --\necho hi >&2\n-- tests/fails.sh --\nexit 1\n";
    Project::new(SH, files).run("").has("loud=fail warns=pass fails=fail");
    let config = format!("{SH}defaults = {{ stdout = false, stderr = '', exit = false }}\n");
    Project::new(&config, files).run("").has("loud=pass warns=fail fails=pass");
    let config = format!("{SH}defaults.stderr = ''\nfields.stderr_contains = '{{stem}}.has'\n");
    Project::new(&config, "-- tests/a.sh --\necho hi >&2\n-- tests/a.has --\nhi\n").run("").exits(0);
}

#[test]
fn normalisers_apply_in_order_and_to_their_streams() {
    let config = format!(
        "{SH}normalize = [{{ pattern = '0x[0-9a-f]+', with = 'ADDR' }}, {{ run = 'tr a-z A-Z', on = 'stderr' }}]\n"
    );
    let files = "-- tests/a.sh --\necho at 0x1f; echo at 0x2 >&2\n-- tests/a.stdout --\nat ADDR\n-- tests/a.stderr --\nAT ADDR\n";
    let project = Project::new(&config, files);
    project.run("").exits(0);
    project.write("tests/a.stdout", "AT ADDR\n");
    project.run("").exits(1);
    project.write("crosscheck.toml", format!("{SH}normalize = [{{ run = 'false' }}]\n"));
    project.run("").exits(2).says("the normaliser failed");
    project.write("crosscheck.toml", format!("{SH}normalize = [{{ shell = 'cut -c1-2 | tr a-z A-Z' }}]\n"));
    project.run("").exits(0);
}

#[test]
fn keys_of_which_one_would_be_ignored_are_refused() {
    for keys in [
        "normalize = [{ pattern = 'x', run = 'cat' }]",
        "fields.stdout.compare = { tolerance = 1, run = 'cmp' }",
        "fields.it = { on = 'stderr', artifact = 'out' }",
    ] {
        Project::new(&format!("{SH}{keys}"), "-- tests/a.sh --\n").run("lint").exits(2).says("not both");
    }
}

#[test]
fn a_normaliser_picks_its_checks_by_field_or_by_stream() {
    for (on, result) in [("it", "pass"), ("stdout", "pass"), ("stderr", "fail")] {
        let config = format!("{SH}normalize = [{{ pattern = '1', with = '2', on = '{on}' }}]");
        assert_eq!(
            verdict(&config, "it = { file = '{stem}.it', check = 'contains' }", "2", "echo 1"),
            result,
            "{on}"
        );
    }
}

#[test]
fn a_canary_is_excused_only_from_its_own_detector() {
    let config = format!(
        "{SH}fields.trips = '{{stem}}.trips'
         detect.one = {{ pattern = 'one', effect = 'fail' }}
         detect.two = {{ pattern = 'two', effect = 'fail', when = 'stem != off' }}"
    );
    let project = Project::new(&config, "");
    for (name, printed, trips) in [("both", "one two", "one"), ("off", "", "two"), ("slip", "one", "oen")] {
        project.write(&format!("tests/{name}.sh"), format!("echo {printed} >&2"));
        project.write(&format!("tests/{name}.trips"), trips);
    }
    project.run("").has("both=fail off=pass slip=error").says("did you mean `one`?");
}

#[test]
fn detectors_forbid_collect_and_have_canaries() {
    let config = format!(
        "{SH}forbid = 'warning:'
         fields.trips = '{{stem}}.trips'
         detect.ub = {{ pattern = 'runtime error:', fail_when = 'strict' }}
         [var]
         strict = false"
    );
    let files = "
-- tests/warns.sh --
echo 'warning: x' >&2
-- tests/warns.xfail --
-- tests/ub.sh --
echo 'a.c:1:1: runtime error: shift' >&2
-- tests/canary.sh --
echo 'warning: y' >&2
-- tests/canary.trips --
forbid
-- tests/mute.sh --
-- tests/mute.trips --
ub
";
    let project = Project::new(&config, files);
    project.run("").has("warns=fail ub=pass canary=pass mute=fail").says("does not trip `ub`");
    assert_eq!(
        project.read(".crosscheck/collected/ub.log"),
        "tests/ub.sh [sh]: a.c:1:1: runtime error: shift\n"
    );
    project.run("--var strict").has("warns=fail ub=fail canary=pass mute=fail");
}

#[test]
fn required_fields_allowed_values_and_rules_between_fields() {
    let config = format!(
        "{SH}fields.kind = {{ file = '{{stem}}.kind', required = true, values = ['fast', 'slow'] }}
         rule = [{{ when = 'kind == slow && !xfail', error = 'a slow case must be a known failure' }}]"
    );
    let files = "-- tests/a.sh --\n-- tests/b.sh --\n-- tests/b.kind --\nfsat\n-- tests/c.sh --\n-- tests/c.kind --\nslow\n-- tests/d.sh --\n-- tests/d.kind --\nfast\n";
    let run = Project::new(&config, files).run("");
    run.exits(2)
        .has("a=error b=error c=error d=pass")
        .says("`kind` is required")
        .says("did you mean `fast`?")
        .says("must be a known");
}
