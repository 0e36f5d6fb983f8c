//! Named gates, their lint, and picking stages by name or by what changed.

use std::process::Command;

use crate::support::{Project, Run};
use crate::{ran, stages};

fn project(rest: &str) -> Project {
    let list = [
        "build",
        "test-a: needs = 'build'",
        "test-b: needs = 'build'",
        "links",
        "soak: manual = 'takes a day'",
    ];
    Project::new(&(stages(&list) + rest), "-- .gitignore --\nran\n")
}

#[track_caller]
fn runs(project: &Project, arguments: &str, expected: &str) -> Run {
    let run = project.run(&format!("gate -j1 {arguments}"));
    assert_eq!(ran(project), expected, "{}", run.output);
    run.exits(if expected.is_empty() { 2 } else { 0 });
    run
}

#[test]
fn stages_are_picked_and_left_out() {
    let project = project("[gate.tests]\nstages = 'test-*'\n[gate.rest]\nstages = ['*', '!test-*']\n");
    runs(&project, "", "build test-a test-b links").says("manual: takes a day");
    runs(&project, "tests", "build test-a test-b");
    runs(&project, "rest", "build links");
    runs(&project, "soak", "soak");
    runs(&project, "--stage links,test-b", "build test-b links");
    runs(&project, "tests --stage test-b --skip build", "test-b").has("build=skip test-b=pass");
    runs(&project, "--skip 'test-*'", "build links");
    runs(&project, "tets", "").says("did you mean `tests`");
    runs(&project, "--skip linsk", "").says("did you mean `links`");
    runs(&project, "tests --stage test-a,links", "").says("the gate `tests` has no stage `links`");
    runs(&project, "--skip '*'", "").says("no stage is selected");
    assert_eq!(project.run("gate tests --list").exits(0).output, "build\ntest-a\ntest-b\n");
    assert_eq!(ran(&project), "");
}

#[test]
fn a_failure_blocks_through_a_stage_that_is_left_out() {
    let config = "[stage.a]\nrun = 'false'\n".to_owned() + &stages(&["b: needs = 'a'", "c: needs = 'b'"]);
    Project::new(&config, "").run("gate --skip b").exits(1).has("a=fail b=skip c=skip");
}

#[test]
fn lint_proves_that_the_gates_cover_every_stage_on_each_system() {
    let lint = |rest: &str| project(rest).run("lint");
    lint("[gate.a]\nstages = 'test-*'\n[gate.b]\nstages = 'links'").exits(0);
    lint("[gate.a]\nstages = 'test-*'").exits(2).says("`links` is in no gate").never_says("`build`");
    lint("[gate.a]\nstages = '*'\n[gate.b]\nstages = []").exits(2).says("the gate `b` has no stage");
    lint("[gate.a]\nstages = '*'\n[gate.b]\nstages = ['links', '!l*']").exits(2).says("`b` has no stage");

    let parts = "[gate.all]\nstages = ['test-*', 'links']\n[gate.mac]\nstages = 'sign'\nos = 'macos'\n\
        [gate.linux]\nstages = 'links'\nos = 'linux'\n[stage.sign]\nrun = 'true'\n";
    lint(parts).exits(2).says("`sign` is in no gate on linux").never_says("on macos");
    lint(&format!("{parts}when = 'os == macos && arch != x86'")).exits(0);
    lint(&format!("{parts}when = 'os == macos || arch == x86'")).exits(2).says("in no gate on linux");
    lint(&format!("{parts}when = 'os != macos'")).exits(2).says("the gate `mac` has no stage on macos");
}

#[test]
fn a_gate_for_another_system_is_refused() {
    runs(&project("[gate.sun]\nstages = '*'\nos = 'illumos'"), "sun", "").says("is for illumos");
}

fn git(project: &Project, arguments: &str) {
    let mut git = Command::new("git");
    git.current_dir(project.dir.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
    Run::of(&mut git).exits(0);
}

#[test]
fn changed_paths_select_stages() {
    let project = project(
        "[[changed]]\npaths = 'docs/b.md'\nstages = 'test-b'\n\
         [[changed]]\npaths = ['docs', '*.md']\nstages = 'links'\n\
         [[changed]]\npaths = 'a/**'\nstages = 'test-a'\n\
         [[changed]]\npaths = 'LICENSE'\nstages = []\n",
    );
    const ALL: &str = "build test-a test-b links";
    // The project is a directory within the repository.
    project.add("-- docs/a.md --\n-- docs/b.md --\n-- a/x.c --\nint x;\n-- ../.gitignore --\nreport.json\n");
    ["init -q", "add .", "commit -qm one"].iter().for_each(|arguments| git(&project, arguments));
    runs(&project, "--changed HEAD", ALL).says("nothing has changed");

    project.write("LICENSE", "");
    runs(&project, "--changed HEAD", "").says("no stage is selected");
    project.write("docs/new é.md", "");
    runs(&project, "--changed HEAD", "links").says("no change since HEAD selects it");
    project.write("docs/b.md", "edited");
    runs(&project, "--changed HEAD", "build test-b links");
    ["add .", "commit -qm two"].iter().for_each(|arguments| git(&project, arguments));
    runs(&project, "--changed HEAD~1", "build test-b links");

    git(&project, "mv project/a/x.c project/docs/x.c");
    runs(&project, "--changed HEAD", "build test-a links");
    project.write("../README.md", "");
    runs(&project, "--changed HEAD", ALL).says("no `changed` rule matches `../README.md`");

    runs(&project, "--changed nowhere", "").says("git cannot tell");
    runs(&project, "--changed=--output=written", "").says("git cannot tell");
    runs(&project, "--changed project", "").says("git cannot tell");
}
