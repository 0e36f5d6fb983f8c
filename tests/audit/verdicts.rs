//! Verdicts that must not be green.

use crate::support::{Project, SH};

#[test]
fn an_xfail_does_not_excuse_the_step_after_a_missing_artifact() {
    let config = r#"
        [engine.it]
        steps = [{ run = "true", creates = "prog.c" }, "cat prog.c", "true"]
        [suite.main]
        files = "tests/*.my""#;
    let project = Project::new(config, "-- tests/a.my --\n-- tests/a.xfail --\n");
    project.run("").has("a=fail").says("did not create `prog.c`");
}

#[test]
fn text_that_a_suite_rules_out_leaves_stdout_checked() {
    let config = format!("{SH}fields.never = {{ check = 'excludes' }}\ndefaults.never = 'BUG'");
    let project = Project::new(&config, "-- tests/a.sh --\necho anything\n");
    project.run("").has("a=fail").says("the case expects none");
    project.write("crosscheck.toml", config + "\ndefaults.stdout = false");
    project.run("").has("a=pass");
}

#[test]
fn a_known_failure_of_the_oracle_alone_is_reported_once_it_passes() {
    let config = format!("{SH}oracle = 'ref'\n[engine.ref]\nextends = 'sh'");
    let files = "-- tests/a.sh --\necho a\n-- tests/a.stdout --\na\n-- tests/a.ref.xfail --\n";
    Project::new(&config, files).run("").has("a:sh=pass a:ref=xpass");
}

#[test]
fn a_case_that_a_batch_passes_over_gets_no_other_answer() {
    let config = r#"
        [engine.it]
        shell = 'while read -r line; do [ "$line" = lost ] || printf "ok;"; done'
        stdin = "{source}"
        batch = { input_end = "\n", output_end = ";" }
        [suite.main]
        files = "tests/*.my"
        defaults.stdout = "ok""#;
    let project = Project::new(config, "");
    for (number, line) in ["lost", "lost", "a", "b"].iter().enumerate() {
        project.write(&format!("tests/{number}.my"), line);
    }
    project.run("").has("0=error 1=error 2=pass 3=pass");
}

#[test]
fn a_missing_script_is_no_rejection_however_its_interpreter_is_written() {
    for (command, message) in [
        ("sh -e {root}/gone.sh", "gone.sh` does not exist"),
        ("/bin/sh {root}/gone.sh", "gone.sh` does not exist"),
        ("env sh {root}/gone.sh", "gone.sh` does not exist"),
        ("sh there.sh", "must be written `{root}/there.sh`"),
        ("sh -e bin/there.sh", "must be written `{root}/bin/there.sh`"),
    ] {
        let config = SH.replace("sh {source}", &format!("{command} {{source}}"));
        let files = "-- there.sh --\n-- bin/there.sh --\n-- tests/a.sh --\n-- tests/a.exit --\nnonzero\n";
        Project::new(&config, files).run("").exits(2).says(message);
    }
    let config = SH.replace("sh {source}", "true -o {root}/out.js {source} {root}/later.js");
    Project::new(&config, "-- tests/a.sh --\n").run("").has("a=pass");
}

#[test]
fn an_oracle_that_is_compared_with_nothing_proves_nothing() {
    let config = format!("{SH}oracle = 'sh'\n[engine.mine]\nrun = 'not-installed'\noptional = true");
    let project = Project::new(&config, "-- tests/a.sh --\necho anything\n");
    project.run("").exits(2).has("a:sh=skip a:mine=skip");
    project.write("tests/a.stdout", "anything\n");
    project.run("").exits(0).has("a:sh=pass a:mine=skip");
}

#[test]
fn a_sidecar_is_read_even_if_its_name_is_like_a_backup() {
    let config = format!("{SH}fields.stderr = '{{stem}}.rej'");
    Project::new(&config, "-- tests/a.sh --\n-- tests/a.rej --\nrejected\n").run("").has("a=fail");
}
