//! Isolation, limits and clean-up.

use std::process::{Command, Stdio};

use crate::support::{BINARY, Project, Run, SH, signal, wait_until};

fn is_alive(project: &Project, file: &str) -> bool {
    signal(project.read(file).parse().unwrap(), "0")
}

/// A program that leaves its session, ignores polite signals, and writes its id to `pid`.
fn with_daemon(config: &str, files: &str) -> Project {
    let project = Project::new(config, files);
    let source = r#"
        #include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            signal(SIGTERM, SIG_IGN); signal(SIGHUP, SIG_IGN); signal(SIGINT, SIG_IGN);
            int child = fork();
            if (!child) {
        #ifdef __linux__
                setsid();
        #endif
                return sleep(120);
            }
            FILE *file = fopen("pid.new", "w"); fprintf(file, "%d", child); fclose(file);
            return rename("pid.new", "pid");
        }"#;
    project.compile("daemon", "", source);
    project
}

#[test]
fn a_job_sees_a_fixed_environment_and_private_directories() {
    let config = format!(
        "{SH}pass_env = ['PASSED', 'SOME_*']\nenv = {{ SET = '{{stem}}', PATH = '{{root}}/bin:$PATH' }}\n"
    );
    let program = "echo ${SECRET-unset} $PASSED $SOME_X $SET $HOME $TMPDIR $PWD; own; ls -A . ~ $TMPDIR | wc -l | tr -d ' '; touch left ~/left $TMPDIR/left ../left; umask\n";
    let project = Project::new(&config, "-- bin/own --\n#!/bin/sh\necho mine\n");
    for name in ["a", "b", "c"] {
        project.write(&format!("tests/{name}.sh"), program);
        project.write(
            &format!("tests/{name}.stdout"),
            format!("unset yes x {name} $HOME $TMPDIR $TMP\nmine\n5\n0022\n"),
        );
    }
    project.run_with("-j1", &[("SECRET", "s"), ("PASSED", "yes"), ("SOME_X", "x")]).exits(0);
}

#[test]
fn scratch_is_removed_even_where_a_job_locked_it() {
    let project = Project::new(
        SH,
        "-- tests/a.sh --\nmkdir -p d/e; chmod 0 d .\n-- tests/b.sh --\ntouch x; rm -rf ~\n-- tests/c.sh --\nls -A . >&2; cd\n-- tests/c.stderr --\n",
    );
    project.run("-j1 --scratch-dir scratch").exits(0);
    assert_eq!(std::fs::read_dir(project.root.join("scratch")).unwrap().count(), 0);
}

#[test]
fn fixtures_are_fresh_copies() {
    let config = format!("{SH}copy = ['data', {{ from = 'tool', to = 'bin/tool', link = true }}]\n");
    let program = "[ $(cat data/file) = clean ] && echo dirty > data/file && bin/tool\n";
    let project = Project::new(
        &config,
        &format!(
            "-- data/file --\nclean\n-- tool --\n#!/bin/sh\n-- tests/a.sh --\n{program}-- tests/b.sh --\n{program}"
        ),
    );
    project.run("-j1").exits(0);
    assert_eq!(project.read("data/file"), "clean\n");
}

#[test]
fn large_streams_do_not_deadlock() {
    let project =
        Project::new(SH, "-- tests/a.sh --\nhead -c 1000000 /dev/zero; head -c 1000000 /dev/zero >&2; cat\n");
    project.write("tests/a.stdin", vec![0; 1_000_000]);
    project.write("tests/a.stdout", vec![0; 2_000_000]);
    project.add("-- tests/unread.sh --\n");
    project.write("tests/unread.stdin", vec![0; 1_000_000]);
    project.run("").exits(0);
}

#[test]
fn a_sleeper_that_holds_the_pipe_is_killed_and_reported() {
    let project = with_daemon(&format!("{SH}cwd = 'root'\ntimeout = 100\n"), "-- tests/a.sh --\n./daemon\n");
    project.run("").exits(0).says("Left processes running");
    assert!(!is_alive(&project, "pid"));
}

#[test]
fn a_timeout_asks_first_and_then_kills() {
    let files = "-- tests/a.sh --\n./daemon; trap 'echo asked >&2' TERM; while :; do sleep 0.01; done\n";
    let project = with_daemon(&format!("{SH}cwd = 'root'\ntimeout = 2\ngrace = 1\n"), files);
    project.run("").exits(1).has("a=timeout").says("timed out after 2 s").says("asked");
    assert!(!is_alive(&project, "pid"));
}

#[test]
fn an_interrupted_run_is_never_green_and_leaves_nothing() {
    for name in ["INT", "TERM", "KILL"] {
        let project = with_daemon(
            &format!("{SH}cwd = 'root'\n"),
            "-- tests/a.sh --\n-- tests/b.sh --\n./daemon; sleep 120\n-- tests/c.sh --\n",
        );
        let child = project
            .command("-j1 --report json=report.json --scratch-dir scratch")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the job runs", || project.exists("pid"));
        signal(child.id(), name);
        let output = child.wait_with_output().unwrap();
        wait_until("the daemon is gone", || !is_alive(&project, "pid"));
        if name != "KILL" {
            assert_eq!(output.status.code(), Some(130));
            assert!(
                String::from_utf8_lossy(&output.stdout)
                    .ends_with("interrupted: 1 passed, 0 failed, 0 skipped\n")
            );
            let report: serde_json::Value = serde_json::from_str(&project.read("report.json")).unwrap();
            assert_eq!(
                (&report["interrupted"], &report["jobs"][2]["verdict"]),
                (&true.into(), &"error".into())
            );
        }
    }
}

#[test]
fn a_crash_dumps_no_core() {
    let project = Project::new(
        &format!("{SH}cwd = 'root'\n"),
        "-- tests/a.sh --\n[ $(ulimit -c) = 0 ] && kill -SEGV $$\n",
    );
    let script = format!("ulimit -c unlimited; exec '{BINARY}'");
    Run::of(Command::new("sh").args(["-c", &script]).current_dir(&project.root)).exits(1).says("SIGSEGV");
    assert!(!project.exists("core"));
}

#[test]
fn ignored_signals_and_open_files_are_not_inherited() {
    let project = Project::new(
        SH,
        "-- tests/a.sh --\n[ -e /dev/fd/7 ] || kill -USR1 $$\n-- tests/a.exit --\nSIGUSR1\n",
    );
    let script = format!("trap '' USR1; exec '{BINARY}' 7</dev/null");
    Run::of(Command::new("sh").args(["-c", &script]).current_dir(&project.root)).exits(0);
}

#[test]
fn a_job_control_shell_does_not_stop_a_run_on_a_terminal() {
    let project = Project::new(SH, "-- tests/a.sh --\nbash --norc -ic 'true | true' 2>/dev/null\n");
    let source = r#"
        #define _XOPEN_SOURCE 600
        #include <fcntl.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int count, char **words) {
            int master = posix_openpt(O_RDWR), status; grantpt(master); unlockpt(master);
            if (!fork()) {
                setsid();
                int slave = open(ptsname(master), O_RDWR);
                dup2(slave, 0); dup2(slave, 1); dup2(slave, 2);
                execv(words[1], words + 1);
            }
            alarm(60);
            char text[4096];
            for (int length; (length = read(master, text, sizeof text)) > 0;) write(1, text, length);
            return wait(&status) < 0 || status;
        }"#;
    project.compile("terminal", "-w", source);
    Run::of(Command::new(project.root.join("terminal")).arg(BINARY).current_dir(&project.root))
        .exits(0)
        .says("1 passed");
}

#[test]
fn copied_scripts_run_in_parallel_without_etxtbsy() {
    let config = "[engine.it]\nrun = './{source}'\n[suite.main]\nfiles = 'tests/*.sh'\ncopy = '{source}'\n";
    let project = Project::new(config, "");
    (0..300).for_each(|number| project.write(&format!("tests/{number}.sh"), "#!/bin/sh\n"));
    project.run("-j32 --no-cache").exits(0).says("300 passed");
}

#[test]
fn a_make_jobserver_limits_the_workers() {
    let config = format!("{SH}cwd = 'root'\n");
    let project = Project::new(&config, "");
    (0..6).for_each(|number| {
        project.write(&format!("tests/{number}.sh"), "mkdir lock && sleep 0.05 && rmdir lock")
    });
    let script = format!(
        "mkfifo tokens; exec 3<>tokens; MAKEFLAGS='-j2 --jobserver-auth=3,3' '{BINARY}' -j4 --no-cache"
    );
    let mut make = Command::new("sh");
    make.args(["-c", &script]).current_dir(&project.root).env_remove("CARGO_MAKEFLAGS");
    Run::of(&mut make).exits(0).says("6 passed");

    let project = Project::new(&format!("{config}timeout = 30\n"), "");
    project.write("tests/a.sh", "touch a; until [ -e b ]; do sleep 0.01; done");
    project.write("tests/b.sh", "touch b; until [ -e a ]; do sleep 0.01; done");
    let script = script.replace("; MAKEFLAGS", "; printf + >&3; MAKEFLAGS") + " && head -c1 <&3";
    let mut make = Command::new("sh");
    make.args(["-c", &script]).current_dir(&project.root).env_remove("CARGO_MAKEFLAGS");
    Run::of(&mut make).exits(0).says("0 skipped\n+");
}

#[test]
fn an_engine_has_a_lasting_directory_and_an_untimed_warm_up() {
    let config = "
        [engine.it]
        warmup = ['sh', '-c', 'sleep 2.2; echo warm >> \"$0/mark\"', '{cache}']
        run = 'cat {cache}/mark'
        timeout = 2
        [suite.main]
        files = 'tests/*.my'";
    let project = Project::new(config, "-- tests/a.my --\n-- tests/a.stdout --\nwarm\n");
    project.run("").exits(0);
    assert_eq!(project.read(".crosscheck/.gitignore"), "*\n");
}

#[test]
fn a_warm_up_can_build_the_engine() {
    let config =
        |build: &str| SH.replace("run = \"sh ", &format!("warmup.shell = '{build}'\nrun = \"{{cache}}/sh "));
    let project = Project::new(&config("exit 3"), "-- tests/a.sh --\n");
    project.run("lint").exits(0);
    project.run("").exits(2).says("the warm-up of sh failed").never_says("cannot run");
    project.write("crosscheck.toml", config("true"));
    project.run("").exits(2).says("engines/sh/sh` does not exist");
    project.write("crosscheck.toml", config("ln -sf /bin/sh {cache}/sh"));
    project.run("").exits(0).has("a=pass");
}
