//! Rules: what is skipped, and what runs differently.

use crate::support::{Project, SH};

const TWO: &str = "-- tests/a.sh --\n# asm\n-- tests/a.tags --\nslow gc\n-- tests/b.sh --\n-- skip.txt --\n# why\ntests/a.sh  # later\n";

#[test]
fn each_condition_picks_its_cases() {
    for (when, verdicts) in [
        ("tags == gc", "a=skip b=pass"),
        ("!tags", "a=pass b=skip"),
        ("source =~ \"^# asm\"", "a=skip b=pass"),
        ("case !~ \"a.sh\" || stress", "a=pass b=skip"),
        ("listed(\"skip.txt\")", "a=skip b=pass"),
        ("exists(\"tests/{stem}.tags\")", "a=skip b=pass"),
        ("exists(\"nowhere\") || (os == windows && engine == sh)", "a=pass b=pass"),
        ("has_asm", "a=skip b=pass"),
        ("absent_tool", "a=pass b=pass"),
        ("version == 0 && version && stem == a", "a=skip b=pass"),
    ] {
        let config = format!(
            "{SH}fields.tags = '{{stem}}.tags'
             rule = [{{ when = '{when}', skip = 'the reason' }}]
             [var]
             stress = false
             [probe]
             has_asm = 'grep -q asm {{source}}'
             absent_tool = 'no-such-tool'
             version = 'echo 0'"
        );
        Project::new(&config, TWO).run("").exits(0).has(verdicts);
    }
}

#[test]
fn a_probe_runs_once() {
    let config =
        format!("{SH}rule = [{{ when = '!it', skip = true }}]\n[probe]\nit.shell = 'echo x >> count'\n");
    let project = Project::new(&config, "-- tests/a.sh --\n-- tests/b.sh --\n-- tests/c.sh --\n");
    project.run("").exits(0).has("a=pass b=pass c=pass");
    assert_eq!(project.read("count"), "x\n");
}

#[test]
fn a_skip_has_a_reason_and_only_skips_prove_nothing() {
    let config = format!("{SH}fields.skip = '{{stem}}.skip'\n");
    let run = Project::new(&config, "-- tests/a.sh --\n-- tests/a.skip --\n").run("");
    run.exits(2).says("0 passed, 0 failed, 1 skipped");
    assert_eq!(run.jobs()[0]["reason"], "skipped by tests/a.skip");
}

#[test]
fn a_list_entry_that_names_no_case_is_an_error() {
    let config = format!("{SH}rule = [{{ when = 'listed(\"skip.txt\")', skip = true }}]\n");
    let project = Project::new(&config, "-- tests/a.sh --\n-- tests/b.sh --\n");
    project.run("").exits(2).says("`skip.txt` does not exist");
    project.write("skip.txt", "\u{feff}tests/a.sh\r\n\r\ntests/bb.sh");
    project.run("").exits(2).says("skip.txt:3").says("did you mean `tests/b.sh`?");
    project.write("skip.txt", "tests/a.sh shh");
    project.run("").exits(2).says("no engine `shh`");
}

#[test]
fn a_field_can_choose_the_command_or_be_it() {
    let config = format!(
        "{SH}fields.mode = '{{stem}}.mode'
         fields.command = {{ file = '{{stem}}.cmd', split = 'shell' }}
         rule = [
           {{ when = 'mode == cat', run = 'cat {{source}}' }},
           {{ when = 'command', run = '{{command}}' }},
         ]"
    );
    let files = "
-- tests/a.sh --
exit 1
-- tests/a.mode --
cat
-- tests/a.stdout --
exit 1
-- tests/b.sh --
exit 1
-- tests/b.cmd --
echo 'x  y'
-- tests/b.stdout --
x  y
";
    Project::new(&config, files).run("").exits(0).has("a=pass b=pass");
}

#[test]
fn rules_add_to_lists_replace_values_and_drop_checks() {
    let config = "
        [engine.it]
        steps = [{ run = 'false', when = 'never' }, 'sh {source} {args}']
        [var]
        never = false
        [suite.main]
        files = 'tests/*.sh'
        rule = [
          { args = ['two'], env = ['X=set'], stderr = false },
          { when = 'stem == gone', omit = true },
          { when = 'stem == known', xfail = 'not yet' },
        ]";
    let files = "
-- tests/a.sh --
echo $* $X; echo noise >&2
-- tests/a.args --
one
-- tests/a.stdout --
one two set
-- tests/a.stderr --
-- tests/gone.sh --
exit 1
-- tests/known.sh --
exit 1
";
    Project::new(config, files).run("").exits(0).has("a=pass known=xfail");
}

#[test]
fn a_field_defined_by_itself_is_an_error() {
    let config =
        format!("{SH}fields.x = {{ from = '-{{y}}' }}\nfields.y = {{ from = '-{{x}}' }}\nenv.X = '{{x}}'\n");
    Project::new(&config, "-- tests/a.sh --\n").run("").exits(2).says("in terms of itself");
}

#[test]
fn an_empty_marker_holds_and_an_empty_variable_does_not() {
    let rules = "rule = [{ when = 'marker', skip = true }, { when = 'commit', error = 'pinned' }]";
    let config = format!("var.commit = ''\n{SH}fields.marker = '{{stem}}.marker'\n{rules}");
    let project = Project::new(&config, "-- tests/a.sh --\n-- tests/b.sh --\n-- tests/b.marker --\n");
    project.run("").has("a=pass b=skip");
    project.run("--var commit=abc").has("a=error b=error");
}

#[test]
fn a_no_and_an_empty_list_do_not_hold() {
    let keys = "fields = { marker = '{stem}.marker', tags = '{stem}.tags' }\nrule = [{ when = 'marker || tags', skip = true }]";
    let files = "-- tests/a.sh --\n-- tests/a.marker --\nfalse\n-- tests/a.tags --\n-- tests/b.sh --\n-- tests/b.marker --\nnot now\n";
    Project::new(&format!("{SH}{keys}"), files).run("").has("a=pass b=skip");
}

#[test]
fn a_suite_can_run_crosscheck_itself() {
    let config = "engine.it.run = '{crosscheck} -C {dir}'\n[suite.main]\nfiles = 'tests/*/crosscheck.toml'\n\
                  defaults = { exit = 1, stdout_contains = '0 passed, 1 failed' }";
    let project = Project::new(config, "-- tests/red/tests/a.sh --\nexit 3\n");
    project.write("tests/red/crosscheck.toml", SH);
    project.run("").has("crosscheck=pass");
}
