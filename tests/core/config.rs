//! The config, variables and the environment.

use crate::support::{Project, SH};

const HELLO: &str = "-- tests/a.sh --\necho hi\n-- tests/a.stdout --\nhi\n";

#[test]
fn all_errors_come_at_once_with_a_caret_and_a_suggestion() {
    let config = "[engine.sh]\nrun = 'sh {sorce}'\ntimeuot = 3\n\n[suite.main]\nfiles = 'tests/*.sh'\nengines = ['shh']\ntimeout = 'long'\n";
    let expected = "\
error: unknown name `sorce`
 --> crosscheck.toml:2:12
  |
2 | run = 'sh {sorce}'
  |            ^^^^^
  |
  = help: did you mean `source`?

error: unknown key `timeuot`
 --> crosscheck.toml:3:1
  |
3 | timeuot = 3
  | ^^^^^^^
  |
  = help: did you mean `timeout`?

error: there is no engine `shh`
 --> crosscheck.toml:7:12
  |
7 | engines = ['shh']
  |            ^^^^^
  |
  = help: did you mean `sh`?

error: expected a number, found a string
 --> crosscheck.toml:8:11
  |
8 | timeout = 'long'
  |           ^^^^^^
";
    assert_eq!(Project::new(config, HELLO).run("").exits(2).output, expected);
}

#[test]
fn each_slip_is_named() {
    for (addition, message) in [
        ("stdout = '{stem}.out'", "fields.stdout"),
        ("fields.stdot = '{stem}.out'", "did you mean `stdout`?"),
        ("fields.flags = '{stem}.flags'", "nothing uses or checks the field `flags`"),
        ("fields.stdout = { steps = 'biuld' }", "no step `biuld`"),
        ("defaults.exti = 1", "did you mean `exit`?"),
        ("rule = [{ when = 'engine == shh', skip = true }]", "`engine` is never `shh`"),
        ("rule = [{ when = 'os == linx', skip = true }]", "did you mean `linux`?"),
        ("rule = [{ when = 'stres', skip = true }]", "unknown name `stres`"),
        ("rule = [{ when = 'xfail &&', skip = true }]", "expected a name"),
        ("rule = [{ when = 'tags == slow', skip = true }]", "has the tag `slow`"),
        ("rule = [{ when = 'xfail' }]", "sets nothing"),
        ("normalize = [{ pattern = '(' }]", "not a valid regex"),
        ("normalize = [{ pattern = 'x', on = 'stdot' }]", "did you mean `stdout`?"),
        ("timeout = -1", "number of seconds"),
        ("cwd = 'roto'", "did you mean `root`?"),
        ("extends = 'main'", "extending itself"),
        ("oracle = 'sh'", "only agree with itself"),
        ("dirs = 'tests/*'", "more than one source of cases"),
        ("[engine.b]\nrun = 'a | b'", "`|` needs a shell"),
        ("[engine.b]\nsteps = ['a > b']", "`>` needs a shell"),
        ("[engine.b]\nrun = 'a $HOME'", "`$` needs a shell"),
        ("[engine.b]\nrun = 'a \"b'", "never closed"),
        ("[engine.b]\ntimeout = 1", "has no command"),
        ("[option_env]\nfiltre = 'MY_FILTER'", "did you mean `filter`?"),
        ("x = [", "crosscheck.toml:5"),
    ] {
        Project::new(&format!("{SH}{addition}\n"), HELLO).run("").exits(2).says(message);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let rule = format!("rule = [{{ when = '{}xfail', skip = true }}]", "!".repeat(100_000));
    Project::new(&format!("{SH}{rule}\n"), HELLO).run("").exits(2).says("nests at most");
    Project::new(&format!("{SH}x = {}\n", "[".repeat(100_000)), HELLO).run("").exits(2);
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let config = format!("\u{feff}{}", SH.trim_end().replace('\n', "\r\n"));
    Project::new(&config, HELLO).run("").exits(0).has("a=pass");
}

#[test]
fn engines_extend_each_other() {
    let config = "
        [engine.one]
        run = 'echo {level} {flags}'
        vars = { level = 1, flags = ['-a', 'b c'] }
        [engine.two]
        extends = 'one'
        vars.level = 2
        [suite.main]
        files = 'tests/*.my'";
    let files = "-- tests/a.my --\n-- tests/a.stdout --\n1 -a b c\n-- tests/a.two.stdout --\n2 -a b c\n";
    Project::new(config, files).run("").exits(0).has("a:one=pass a:two=pass");
}

#[test]
fn variables_come_from_the_command_line_then_the_environment() {
    let config = "
        [var]
        tool = { default = 'false', env = 'MY_TOOL' }
        [engine.it]
        run = '{tool} hi'
        [suite.main]
        files = 'tests/*.sh'";
    let project = Project::new(config, &format!("{HELLO}-- bin/say --\n#!/bin/sh\necho $1\n"));
    project.run("").exits(1);
    project.run("--var tool=echo").exits(0);
    project.run("--var tool=bin/say").exits(0);
    project.run_with("", &[("MY_TOOL", "echo")]).exits(0);
    project.run_with("", &[("CROSSCHECK_VAR_TOOL", "echo")]).exits(0);
    project.run_with("--var tool=false", &[("MY_TOOL", "echo")]).exits(1);
    project.run("--var tol=echo").exits(2).says("did you mean `tool`?");
}

#[test]
fn options_come_from_standard_and_chosen_variables() {
    let config = format!("{SH}[option_env]\nfilter = 'MY_FILTER'\nlist = 'MY_LIST'\n");
    let project = Project::new(&config, &format!("{HELLO}-- tests/b.sh --\nexit 1\n"));
    project.run_with("", &[("CROSSCHECK_EXCLUDE", "b")]).exits(0).has("a=pass");
    project.run_with("", &[("MY_FILTER", "a\\.sh")]).exits(0).has("a=pass");
    project.run_with("b.sh", &[("MY_FILTER", "a\\.sh")]).exits(1).has("b=fail");
    project.run_with("", &[("MY_FILTER", "")]).has("a=pass b=fail");
    project.run_with("", &[("MY_LIST", "1")]).exits(0).says("tests/b.sh [sh]");
    project.run_with("", &[("CROSSCHECK_EXCLUED", "b")]).exits(2).says("`CROSSCHECK_EXCLUDE`");
}

#[test]
fn values_are_never_split_or_seen_by_a_shell() {
    let config = r#"
        [engine.plain]
        run = ["printf", "<%s>", "{args:if=--}", "{args}", "-x{args}", "{args:each=-e}"]
        [engine.shell]
        shell = "printf '<%s>' {args:if=--} {args} | cat; printf '<%s>' \"-x{stem}\" '{stem}{{x}}'"
        [suite.main]
        files = 'tests/*.my'"#;
    let project = Project::new(config, "-- tests/$(b) c.my --\n-- tests/$(b) c.args --\na b\n\n$(false);'\n");
    project.write(
        "tests/$(b) c.plain.stdout",
        "<--><a b><$(false);'><-xa b><-x$(false);'><-e><a b><-e><$(false);'>",
    );
    project.write("tests/$(b) c.shell.stdout", "<--><a b><$(false);'><-x$(b) c><$(b) c{x}>");
    project.add("-- tests/none.my --\n");
    project.write("tests/none.plain.stdout", "<>");
    project.write("tests/none.shell.stdout", "<><-xnone><none{x}>");
    project.run("").exits(0).says("4 passed");
}

#[test]
fn the_config_is_found_from_below_and_by_option() {
    let project = Project::new(SH, HELLO);
    project.run("-C tests a.sh").exits(0).has("a=pass");
    project.run("-e sh -C .. --config project/crosscheck.toml list").exits(0).says("tests/a.sh [sh]");
    project.run("-C ..").exits(2).says("no crosscheck.toml");
}
