//! Early cutoff, sharing, and what a hit restores.

use std::process::Command;

use crate::support::{Project, Run, SH, command_in};

/// Each step prints the time, so equal output means that it did not run again.
fn stamps(project: &Project) -> String {
    project.run("").exits(0);
    project.read(".crosscheck/collected/time.log")
}

const COMPILER: &str = r#"
    [engine.it]
    steps = ["sh {root}/emit {source}", "sh {root}/link prog.c", "./prog"]
    [suite.main]
    files = "tests/*.my"
    detect.time = { pattern = 'linked at .*' }
"#;

const FILES: &str = r"
-- emit --
grep -v '^#' $1 > prog.c; mkdir -p junk/deep; echo $0 $1 > junk/deep/log; ln -s prog.c link.c
-- link --
echo linked at $(date +%N) >&2; { echo '#!/bin/sh'; cat link.c; } > prog; chmod +x prog; rm prog.c
-- tests/a.my --
[ -L link.c -a ! -e prog.c ] && echo a
-- tests/a.stdout --
a
";

#[test]
fn later_steps_do_not_run_when_a_new_compiler_emits_the_same() {
    let project = Project::new(COMPILER, FILES);
    let first = stamps(&project);
    project.write("emit", project.read("emit") + "echo rebuilt > junk/deep/log\n");
    project.run("why").says("step 1: `emit` changed");
    assert_eq!(stamps(&project), first);
    project.write("tests/a.stderr", "");
    project.run("").exits(0).ran("a");
    project.write("emit", project.read("emit") + "echo >> prog.c\n");
    assert_ne!(stamps(&project), first);
}

#[test]
fn equal_steps_in_different_jobs_run_once() {
    let project = Project::new(&format!("{COMPILER}[engine.twin]\nextends = 'it'\n"), FILES);
    let log = stamps(&project);
    let times: Vec<&str> = log.lines().filter_map(|line| line.split("linked at").nth(1)).collect();
    assert!(times.len() == 2 && times[0] == times[1], "{log}");
}

#[test]
fn a_step_that_writes_elsewhere_runs_exactly_once_each_time() {
    let project = Project::new(
        &format!("{SH}cwd = 'root'"),
        "-- tests/a.sh --\necho first >> count; echo second >> count\n",
    );
    for runs in 1..=3 {
        project.run("").exits(0).ran("a");
        assert_eq!(project.read("count"), "first\nsecond\n".repeat(runs));
    }
    project.run("why").says("never cached, because it writes");
}

#[test]
fn private_temporary_files_do_not_count_as_writes() {
    let program = "mkdir -p $HOME/.cache/x; echo > $HOME/.cache/x/y; mktemp >/dev/null; f=$(mktemp /tmp/x.XXXXXX); echo > $f; rm $f; rm -f /no-such-file";
    let project = Project::new(SH, &format!("-- tests/a.sh --\n{program}\n"));
    project.run("").exits(0);
    project.run("").exits(0).ran("");
}

fn checkout(project: &Project, name: &str) -> Run {
    let copy = project.dir.path().join(name);
    assert!(Command::new("cp").arg("-R").args([&project.root, &copy]).status().unwrap().success());
    Run::of(&mut command_in(&copy, "--scratch-dir ../another-scratch"))
}

#[test]
fn a_cache_restored_in_a_fresh_checkout_hits() {
    let config = "[engine.cc]\nsteps = ['cc {source} -o prog', './prog {root}/data']\n[suite.main]\nfiles = 'tests/*.c'\n";
    let program = "int puts(const char *); int main(int n, char **words) { puts(words[1]); }";
    let project =
        Project::new(config, &format!("-- tests/a.c --\n{program}\n-- tests/a.stdout --\n$ROOT/data\n"));
    project.run("").exits(0);
    checkout(&project, "elsewhere").exits(0).says("1 cached");
}

#[test]
fn a_search_upwards_is_repeated_under_another_parent() {
    let program = "[ ! -e \"$(dirname \"$(pwd)\")/settings\" ]";
    let project = Project::new(&format!("{SH}cwd = 'root'"), &format!("-- tests/a.sh --\n{program}\n"));
    project.run("").exits(0);
    checkout(&project, "sibling").exits(0).says("1 cached");
    project.write("../other/settings", "");
    checkout(&project, "other/project").exits(1);
}

#[test]
fn a_file_that_mentions_the_root_holds_only_there() {
    let project = Project::new(SH, "-- data --\ngood\n");
    project.write("tests/a.sh", format!("grep -q good {}/data", project.root.display()));
    project.run("").exits(0);
    let copy = project.dir.path().join("copy");
    assert!(Command::new("cp").arg("-R").args([&project.root, &copy]).status().unwrap().success());
    project.write("data", "evil\n");
    Run::of(&mut command_in(&copy, "")).exits(1);
}

#[test]
fn an_artifact_that_embeds_the_scratch_path_is_never_run_elsewhere() {
    let config =
        "[engine.it]\nsteps = ['sh {root}/emit', 'sh prog {source}']\n[suite.main]\nfiles = 'tests/*.my'\n";
    let project = Project::new(
        config,
        "-- emit --\necho \"[ $PWD = \\$PWD ] && [ ${#PWD} = \\${#PWD} ] && . \\$1\" > prog\n-- tests/a.my --\n",
    );
    project.run("").exits(0);
    project.run("--scratch-dir ../other").exits(0).ran("");
    project.write("tests/a.my", "true");
    project.run("--scratch-dir ../other").exits(0).ran("a");
}

#[test]
fn copied_fixtures_and_links_out_of_scratch_are_inputs() {
    let config = format!("{SH}copy = ['data', {{ from = 'linked', link = true }}]\n");
    let project = Project::new(
        &config,
        "-- data/file --\ngood\n-- linked/file --\ngood\n-- tests/a.sh --\nmv data moved; ln -s linked again; grep -q good moved/file && grep -q good again/file\n",
    );
    for file in ["data/file", "linked/file"] {
        project.run("").exits(0);
        project.run("").ran("");
        project.write(file, "evil\n");
        project.run("").exits(1);
        project.write(file, "good\n");
    }
}

#[test]
fn a_hit_needs_its_files_only_when_a_later_step_runs() {
    let config = "engine.it.steps = ['sh {root}/emit', 'sh {source} big']\nsuite.main.files = 'tests/*.sh'";
    let project = Project::new(config, "-- emit --\nseq 9999 >big\n-- tests/a.sh --\n[ -s big ]\n");
    project.run("").exits(0);
    let mut blobs =
        std::fs::read_dir(project.root.join(".crosscheck/cache/blobs")).unwrap().map(|it| it.unwrap().path());
    let big = blobs.find(|blob| std::fs::read(blob).unwrap().ends_with(b"9999\n"));
    std::fs::remove_file(big.unwrap()).unwrap();
    project.run("").exits(0).ran("");
    project.write("tests/a.sh", "grep -q 9999 big");
    project.run("").exits(0).ran("a");
}

#[test]
fn a_program_without_a_file_is_in_scratch_for_a_step_after_a_hit() {
    let config =
        "engine.it.steps = ['cp {source} copy', 'sh {root}/last {source}']\nsuite.main.sections = 'all.txt'";
    let project = Project::new(config, "-- all.txt --\n=== a\ngood\n-- last --\n");
    project.run("").exits(0);
    project.write("last", "cmp $1 copy && grep -q good $1");
    project.run("").exits(0).ran("all#a");
    project.run("").ran("");
    project.write("all.txt", "=== a\nevil\n");
    project.run("").exits(1);
}

#[test]
fn a_restored_step_can_replace_a_file_with_a_directory() {
    let config = "engine.it.steps = ['sh {root}/one', 'sh {root}/two', 'sh {source}']\nsuite.main.files = 'tests/*.sh'";
    let files = "-- one --\n: >f; mkdir d kept; : >d/x; : >kept/x\n-- two --\nrm -r f d; mkdir f; : >d; chmod 700 kept\n";
    let project = Project::new(config, &format!("{files}-- tests/a.sh --\n"));
    project.run("").exits(0);
    project.write("tests/a.sh", "[ -d f -a -f d -a -f kept/x ] && [ $(stat -c %a kept) = 700 ]");
    project.run("").exits(0);
    // Nothing of it is left for the next job.
    project.write(
        "crosscheck.toml",
        format!("{config}\nsuite.next = {{ files = 'next/*.sh', rule = [{{ run = 'sh {{source}}' }}] }}"),
    );
    project.write("next/b.sh", "[ -z \"$(ls)\" ]");
    project.run("-j1").exits(0);
}

#[test]
fn a_restored_artifact_is_not_left_for_the_next_job() {
    let config = format!("{SH}defaults.creates = 'out'\n[suite.next]\nfiles = 'next/*.sh'\ncache = false");
    let project = Project::new(&config, "-- tests/a.sh --\necho x >out\n-- next/b.sh --\n[ ! -e out ]\n");
    project.run("-s main").exits(0);
    project.run("-j1").exits(0).ran("b");
}

#[test]
fn a_listing_above_the_root_holds_only_at_that_root() {
    let program = "! ls \"$(dirname \"$(dirname \"$PWD\")\")\" | grep -q settings";
    let project = Project::named(
        "one/in/project",
        &format!("{SH}cwd = 'root'"),
        &format!("-- tests/a.sh --\n{program}\n"),
    );
    project.run("").exits(0);
    project.write("../../../two/settings", "");
    project.write("../../../two/in/other", "");
    checkout(&project, "two/in/project").exits(1);
}
