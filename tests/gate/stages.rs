//! Running stages.

use std::process::{Command, Stdio};

use crate::support::{Project, Run, SH, signal, wait_until};
use crate::{CASES, ran, stages};

#[test]
fn commands_need_no_suite_and_run_after_their_needs_every_time() {
    let project = Project::new(&stages(&["last: needs = ['first']", "first"]), "");
    for _ in 0..2 {
        project.run("gate").exits(0).has("first=pass last=pass").says("the gate passed");
        assert_eq!(ran(&project), "first last");
    }
    project.run("lint").exits(0).says("no problems");
}

#[test]
fn a_failure_blocks_only_its_dependents_and_shows_its_tail() {
    let config = "[stage.build]\nshell = 'seq 100; printf \"\\033[1;31moops\\033[0m\\n\" >&2; exit 3'\n"
        .to_owned()
        + &stages(&["test: needs = 'build'", "pack: needs = 'test'", "docs"]);
    let project = Project::new(&config, "");
    let run = project.run("gate --report junit=out.xml --report json=../report.json");
    run.exits(1).has("build=fail test=skip pack=skip docs=pass").says("blocked: `build` failed");
    run.says("    72\n").says("    100\n    oops\n").never_says("    71\n").says("gate --stage build");
    assert_eq!(ran(&project), "docs");
    assert!(project.read(".crosscheck/stages/build/log").contains("\n1\n2\n"));
    assert!(project.read("out.xml").contains("<failure"));
    project.run("gate -j1 --fail-fast").exits(1).has("build=fail test=skip pack=skip docs=skip");
}

#[test]
fn the_rerun_command_pastes_and_runs_one_stage() {
    let config = stages(&["other"]) + "[stage.\"it's [x]\"]\nshell = 'echo odd >> ran; false'\n";
    let project = Project::named("a 'b' $c", &config, "");
    let run = project.run("gate -j1");
    assert_eq!(ran(&project), "other odd");
    let line = run.output.lines().find_map(|line| line.trim().strip_prefix("rerun ")).unwrap();
    Run::of(Command::new("sh").args(["-c", line]).current_dir(&project.root)).exits(1);
    assert_eq!(ran(&project), "odd");
}

#[test]
fn a_suite_sees_the_engine_and_the_cases_that_its_need_builds() {
    let config = "[engine.e]\nrun = '{root}/tool {source}'\n[suite.s]\nfiles = 'made/*.t'\n\
        [stage.test]\nsuites = ['s']\nneeds = ['build']\n\
        [stage.build]\nshell = 'cp tool.in tool; mkdir -p made; touch made/a.t'\n";
    let project = Project::new(config, "-- tool.in --\n#!/bin/sh\nexit 0\n");
    project.run("gate").exits(0).has("build:stage=pass a:e=pass");
    project.write("tool.in", "#!/bin/sh\nexit 1\n");
    project.run("gate").exits(1).has("build:stage=pass a:e=fail").says("red: test");
}

#[test]
fn independent_stages_run_together_but_within_the_pool() {
    let meet = |own: &str, other: &str| {
        format!(
            "[stage.{own}]\nshell = 'touch {own}; until test -e {other}; do sleep 0.01; done'\ntimeout = 60\n"
        )
    };
    Project::new(&(meet("a", "b") + &meet("b", "a")), "").run("gate -j2").exits(0);

    let alone = "mkdir \"$LOCK\"; sleep 0.05; rmdir \"$LOCK\"\n";
    let stage = |name| format!("[stage.{name}]\nrun = 'sh -e tests/a.sh'\nenv.LOCK = '{{root}}/lock'\n");
    let config =
        format!("{SH}[stage.s]\nsuites = 'main'\nenv.LOCK = '{{root}}/lock'\n{}{}", stage("x"), stage("y"));
    let files = format!("-- tests/a.sh --\nset -e; {alone}-- tests/b.sh --\nset -e; {alone}");
    Project::new(&config, &files).run("gate -j1").exits(0);
}

#[test]
fn a_command_has_the_callers_environment_less_crosschecks_own() {
    let config = "var.word = 'a b'\n[stage.env]\nshell = 'env > seen'\nenv = { OWN = '{word}', PATH = '{root}/bin:$PATH' }\n";
    let project = Project::new(config, "");
    project.run_with("gate", &[("THEIRS", "1"), ("HOME", "/somewhere"), ("CROSSCHECK_JOBS", "1")]).exits(0);
    let seen = project.read("seen");
    let path = format!("PATH={}/bin:{}", project.root.display(), std::env::var("PATH").unwrap());
    for line in ["THEIRS=1", "HOME=/somewhere", "OWN=a b", &path] {
        assert!(seen.lines().any(|own| own == line), "{line} in {seen}");
    }
    assert!(!seen.contains("CROSSCHECK_"), "{seen}");
}

#[test]
fn a_suite_repeats_under_a_stages_environment() {
    let config = format!(
        "{SH}env.STRESS = 'no'\n[stage.plain]\nsuites = 'main'\n[stage.gc]\nsuites = 'main'\nenv.STRESS = 'yes'\n"
    );
    let project = Project::new(&config, "-- tests/a.sh --\ntest $STRESS = no\n");
    for _ in 0..2 {
        let run = project.run("gate --report events=events --report json=../report.json");
        run.exits(1).has("a:sh=pass a:sh@gc=fail").says("gate --stage gc");
        assert_eq!(project.read("events").matches(r#""event":"job""#).count(), 2);
    }
}

#[test]
fn timeouts_end_commands_and_suites() {
    let config = format!(
        "{SH}[stage.suite]\nsuites = 'main'\ntimeout = 0.2\n\
         [stage.command]\nshell = 'sleep 600'\ntimeout = 0.2\n{}",
        stages(&["after: needs = 'suite'"])
    );
    let project = Project::new(&config, "-- tests/a.sh --\nsleep 600\n-- tests/b.sh --\nsleep 600\n");
    let run = project.run("gate");
    run.exits(1).has("command:stage=timeout after:stage=skip a:sh=timeout b:sh=timeout");
    assert_eq!(run.report["interrupted"], false);
}

#[test]
fn steps_stop_at_a_failure_a_signal_or_a_file_that_was_not_created() {
    let config = "[stage.a]\nsteps = ['false', 'touch reached']\n[stage.b]\nshell = 'kill -SEGV $$'\n\
        [stage.c]\nsteps = [{ run = 'touch out', creates = 'out' }]\n\
        [stage.d]\nsteps = [{ run = 'echo x', stdout = '{tmp}/x', creates = '{tmp}/x' }, 'grep x {tmp}/x']\n";
    let project = Project::new(config, "");
    project.run("gate").exits(1).has("a=fail b=crash c=fail d=pass").says("`out` is missing or empty");
    assert!(!project.exists("reached"));
}

#[test]
fn what_is_missing_is_an_error_unless_the_stage_is_optional_and_this_is_not_ci() {
    let kinds = [
        "run = 'no-such-tool'",
        "run = 'true'\nrequires = ['sh', 'no-such-tool']",
        "run = 'true'\nrequires = 'vendor/browser'",
        "run = 'true'\nrequires = 'never'",
        "suites = 'main'",
    ];
    for kind in kinds {
        let suite =
            if kind.contains("suites") { SH.replace("sh {", "no-such-tool {") } else { String::new() };
        let rest = stages(&["fine", "after: needs = 'web'"]);
        let config = |optional| {
            format!("probe.never = 'false'\n{suite}{rest}[stage.web]\n{kind}\noptional = {optional}\n")
        };
        Project::new(&config(false), CASES).run("gate").exits(2).has("fine=pass web=error after=skip");
        let project = Project::new(&config(true), CASES);
        project.run("gate").exits(0).has("fine=pass web=skip after=skip").says("optional, and");
        project.run_with("gate", &[("CI", "true")]).exits(2).has("fine=pass web=error after=skip");
        project.run("gate web").exits(2);
    }
}

#[test]
fn a_stage_that_does_not_apply_is_skipped_and_holds_nothing_back() {
    let config = "var.sign = false\n".to_owned() + &stages(&["sign: when = 'sign'", "test: needs = 'sign'"]);
    let project = Project::new(&config, "");
    project.run("gate").exits(0).has("sign=skip test=pass");
    project.run("gate --var sign").exits(0).has("sign=pass test=pass");
}

#[test]
fn a_stage_of_nothing_but_skips_proves_nothing() {
    let config = format!("{SH}defaults.skip = 'later'\n[stage.test]\nsuites = 'main'\n{}", stages(&["fine"]));
    let project = Project::new(&config, CASES);
    for command in ["gate", "gate --shard 1/2", "gate --shard 1/3"] {
        project.run(command).exits(2).says("test: every job was skipped");
    }
}

#[test]
fn evidence_is_checked_though_no_stage_has_every_suite() {
    let config = format!(
        "{SH}[suite.more]\nfiles = 'more/*.sh'\n[stage.a]\nsuites = 'main'\n[stage.b]\nsuites = 'more'\n\
         [evidence.all]\nfile = 'proof.tsv'\ncases = 'tests'\n"
    );
    let files = "-- more/c.sh --\n-- proof.tsv --\nfeature\ttests\nloops\ttests/a.sh more/c.sh\n";
    let project = Project::new(&config, &format!("{CASES}{files}"));
    project.run("gate").exits(0);
    project.remove("tests/a.sh");
    project.run("gate").exits(2).says("`tests/a.sh` names no case");
}

#[test]
fn a_suite_or_engine_that_no_stage_covers_still_runs() {
    Project::new(SH, CASES).run("gate").exits(0).has("a=pass b=pass").never_says("none of the stages");

    let engines = "[engine.other]\nrun = 'test ! -e {root}/ran'\n";
    let config =
        format!("{engines}{SH}[stage.test]\nsuites = 'main'\nengines = 'sh'\n{}", stages(&["build"]));
    let project = Project::new(&config, "-- tests/a.sh --\n");
    let problem = "none of the stages runs the suite `main` on other";
    project.run("gate").exits(1).has("build:stage=pass a:sh=pass a:other=fail").says(problem);
    project.run("gate build").exits(0).says(problem);
    project.run("lint").exits(2).says(problem);
}

#[test]
fn an_interrupt_kills_the_stages_and_leaves_a_red_report() {
    let hang = "echo $$ > \"$PID\".new; mv \"$PID\".new \"$PID\"; exec sleep 600";
    let config = format!(
        "{SH}[stage.suite]\nsuites = 'main'\nenv.PID = '{{root}}/job'\n\
         [stage.command]\nshell = '{hang}'\nenv.PID = 'command'\n{}",
        stages(&["after: needs = 'command'"])
    );
    let project = Project::new(&config, &format!("-- tests/a.sh --\n{hang}\n"));
    let mut gate = project.command("gate -j2 --report json=out.json").stdout(Stdio::null()).spawn().unwrap();
    wait_until("both run", || project.exists("job") && project.exists("command"));
    signal(gate.id(), "INT");
    assert_eq!(gate.wait().unwrap().code(), Some(130));
    for file in ["job", "command"] {
        assert!(!signal(project.read(file).trim().parse().unwrap(), "0"), "the {file} lives on");
    }
    let report: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
    assert_eq!((&report["interrupted"], report["jobs"].as_array().unwrap().len()), (&true.into(), 3));
    assert_eq!(ran(&project), "");
}

#[test]
fn mistakes_in_stages_are_errors_with_their_line() {
    let mistakes = [
        ("[stage.a]\nrun = 'true'\nneeds = 'biuld'\n[stage.build]\nrun = 'true'", "did you mean `build`"),
        ("[stage.a]\nrun = 'true'\nneeds = 'b'\n[stage.b]\nrun = 'true'\nneeds = 'a'", "a -> b -> a"),
        ("[stage.a]\nrun = 'true'\nneeds = 'a'", "a -> a"),
        ("[stage.a]\nsuites = 'mian'", "did you mean `main`"),
        ("[stage.a]\nsuites = 'main'\nengines = 'ssh'", "did you mean `sh`"),
        ("[stage.a]\nsuites = []", "does nothing"),
        ("[stage.a]\nsuites = 'main'\nrun = 'true'", "not both"),
        ("[stage.a]\nrun = 'make | tee'", "needs a shell"),
        ("[stage.a]\nrun = 'cat {source}'", "unknown name `source`"),
        ("[stage.a]\nrun = 'true'\nneed = 'b'", "did you mean `needs`"),
        ("[stage.a]\nrun = 'true'\nmanual = ''", "say why"),
        ("[stage.a]\nseed = 'x'\nrun = 'cp x {next}'", "must use `{previous}`"),
        ("[stage.a]\nrun = 'true'\n[gate.g]\nstages = 'b*'", "no stage `b*`"),
        ("[stage.a]\nrun = 'true'\n[gate.g]\nstages = 'a'\nos = 'linus'", "did you mean `linux`"),
        ("[stage.a]\nrun = 'true'\n[[changed]]\npaths = 'docs'", "`stages` is missing"),
    ];
    for (config, message) in mistakes {
        Project::new(&format!("{SH}{config}"), CASES)
            .run("gate")
            .exits(2)
            .says(message)
            .says("crosscheck.toml:");
    }
    Project::new("", "").run("gate").exits(2).says("no stage and no suite");
}

#[test]
fn stages_without_their_optional_oracle_are_skipped_and_never_pass() {
    let config = "
        engine.own.run = 'cat {source}'
        engine.oracle = { run = 'no-such-oracle {source}', optional = true }
        suite.main = { files = '*.in', oracle = 'oracle' }
        fuzz.it = { tokens = ['a', 'b'], count = 3 }
        stage = { cases.suites = 'main', random.fuzz = 'it', other.run = 'true' }
    ";
    let project = Project::new(config, "-- a.in --\none\n");
    project.run("gate").exits(0).says("SKIP    cases").says("SKIP    random");
    project.run_with("gate", &[("CI", "true")]).exits(2).says("ERROR   cases").says("ERROR   random");
}
