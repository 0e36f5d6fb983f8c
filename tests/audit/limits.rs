//! Runs on a machine that is short of something.

use std::process::Command;

use crate::support::{BINARY, Project, Run, SH};

fn run_under(limit: &str, project: &Project) -> Run {
    let script = format!("ulimit {limit} && exec \"$0\"");
    Run::of(Command::new("sh").args(["-c", &script, BINARY]).current_dir(&project.root))
}

#[test]
fn a_pass_does_not_outlive_the_stack_limit_that_it_had() {
    let project = Project::new(SH, "-- tests/a.sh --\nulimit -s\n-- tests/a.stdout --\n4096\n");
    run_under("-s 4096", &project).exits(0);
    run_under("-s 3072", &project).exits(1);
}

#[test]
fn too_few_file_descriptors_are_named_as_the_cause() {
    let project = Project::new(SH, "-- tests/a.sh --\n-- tests/a.xfail --\n");
    run_under("-n 40", &project).exits(2).says("`ulimit -n` must be above");
}

#[test]
fn the_state_hides_from_git_again_after_a_full_disk() {
    let project = Project::new(SH, "-- tests/a.sh --\n-- .crosscheck/.gitignore --\n");
    project.run("").exits(0);
    assert_eq!(project.read(".crosscheck/.gitignore"), "*\n");
}

#[test]
fn many_long_ranges_in_a_list_are_refused() {
    let project = Project::new(&format!("{SH}ratchet = 'passing.txt'"), "-- tests/a.sh --\n");
    project.write("passing.txt", format!("main: {}\n", "1-900000 ".repeat(1000)));
    project.run("lint").exits(2).says("passing.txt:1").says("all together span at most");
}

#[test]
fn a_few_lines_cannot_spell_endless_work() {
    let doubled: String = (1..30).map(|n| format!("var.v{n} = '{{v{0}}}{{v{0}}}'\n", n - 1)).collect();
    let config = format!("var.v0 = 'a'\n{doubled}{SH}env.BIG = '{{v29}}'");
    Project::new(&config, "-- tests/a.sh --\n").run("lint").exits(2).says("more than 100000 others");
    let project = Project::new(&format!("{SH}ratchet = 'list'"), "-- tests/a.sh --\n");
    project.write("list", format!("{}: 1-900000\n", "a".repeat(400)));
    project.run("lint").exits(2).says("list:1").says("64 MiB");
}
