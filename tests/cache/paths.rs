//! Each way to look at a path, in scratch and outside it: the step is cached until that look would differ.

use std::process::Command;

use crate::support::{Project, Run, SH, command_in};

#[track_caller]
fn sh(project: &Project, script: &str) {
    Run::of(Command::new("sh").args(["-ec", script]).current_dir(&project.root)).exits(0);
}

/// How the files are made, a look at them that succeeds, and a change after which it fails.
const LOOKS: [(&str, &str, &str); 17] = [
    ("echo 1 >f", "grep -q 1 f", "echo 2 >f"),
    (":", "[ ! -e f ]", ": >f"),
    (": >f; chmod 755 f", "[ -x f ]", "chmod 644 f"),
    (": >f; chmod 644 f", "[ ! -x f ]", "chmod 755 f"),
    ("mkdir d; chmod 755 d", "[ $(stat -c %a d) = 755 ]", "chmod 700 d"),
    ("mkdir d", "[ -z \"$(ls d)\" ]", ": >d/x"),
    ("mkdir d", "[ -d d ] && [ -z \"$(ls d)\" ]", ": >d/x"),
    ("mkdir d; : >d/x", "[ -z \"$(find d -mindepth 1 -type d)\" ]", "rm d/x; mkdir d/x"),
    ("ln -s a l", "[ $(readlink l) = a ]", "ln -sfn b l"),
    ("echo 1 >f; ln -s f l", "[ -L l ] && grep -q 1 l", "echo 2 >f"),
    ("echo 1 >f; ln -s f l", "[ $(readlink l) = f ] && [ -s l ]", ": >f"),
    ("mkdir d; ln -s d l", "[ ! -L l/x ]", "ln -s a d/x"),
    ("mkdir d; ln -s d l", "stat l/ >/dev/null", "rmdir d"),
    ("mkdir d; ln -s d l", "stat l/. >/dev/null", "rmdir d"),
    (": >f", "[ ! -e f/x ]", "rm f; mkdir f; : >f/x"),
    ("ln -s l l", "[ ! -e l ]", "rm l; : >l"),
    (
        "head -c 600000 /dev/zero >f; echo 1 >>f",
        "tail -c 2 f | grep -q 1",
        "truncate -s 600000 f; echo 2 >>f",
    ),
];

#[test]
fn a_change_in_the_project_is_seen() {
    for (setup, look, change) in LOOKS {
        let project = Project::new(&format!("{SH}cwd = 'root'"), &format!("-- tests/a.sh --\n{look}\n"));
        sh(&project, setup);
        project.run("").exits(0);
        assert_eq!(project.run("").jobs()[0]["cached"], true, "{look}");
        sh(&project, change);
        assert_eq!(project.run("").status, Some(1), "{look}");
    }
}

/// The second step names `named`, which never changes, so only what it read can tell.
fn two_steps(first: &str, second: &str) -> Project {
    let config =
        "engine.it.steps = ['sh -e {root}/first', 'sh {source} named']\nsuite.main.files = 'tests/*.sh'";
    Project::new(config, &format!("-- first --\n: >named; {first}\n-- tests/a.sh --\n{second}\n"))
}

#[test]
fn a_change_in_what_an_earlier_step_left_is_seen() {
    let moved = ("mkdir d; echo 1 >d/f", "mv d e && grep -q 1 e/f", "echo 2 >d/f");
    for (setup, look, change) in LOOKS.into_iter().chain([moved]) {
        let project = two_steps(setup, look);
        project.run("").exits(0);
        project.write("first", project.read("first") + change);
        assert_eq!(project.run("").status, Some(1), "{look}");
    }
}

#[test]
fn what_scratch_leads_to_in_the_project_is_an_input() {
    let script = r##"printf '#!%s/tool\n' "$(dirname "$0")" >script; chmod +x script"##;
    let link = r#"ln -s "$(dirname "$0")" out"#;
    let late = "mv out aside; out/tool 2>/dev/null; mv aside out; out/tool";
    for (setup, look) in
        [(script, "./script"), (link, "out/tool"), (link, "[ -L out ] && out/tool"), (link, late)]
    {
        let project = two_steps(setup, look);
        project.compile("tool", "", "int main(void) { return 0; }");
        project.run("").exits(0);
        project.run("").ran("");
        project.compile("tool", "", "int main(void) { return 1; }");
        assert_eq!(project.run("").status, Some(1), "{look}");
    }
}

#[test]
fn a_step_that_leaves_the_root_holds_only_there() {
    // The root's name lies across two of the pieces in which a file is hashed.
    let straddles = |root: &str| format!("{}\n{root}/data\n", " ".repeat((1 << 18) + root.len() / 2));
    for look in ["grep -q good ../project/data", "grep -q good $(tail -n 1 pointer)", "grep -q good link"] {
        let project = Project::new(&format!("{SH}cwd = 'root'"), "-- data --\ngood\n");
        project.write("tests/a.sh", look);
        project.write("pointer", straddles(project.root.to_str().unwrap()));
        sh(&project, "ln -s \"$PWD/data\" link");
        project.run("").exits(0);
        sh(&project, "cp -R . ../copy; echo evil >data");
        assert_eq!(Run::of(&mut command_in(&project.dir.path().join("copy"), "")).status, Some(1), "{look}");
    }
}

#[test]
fn a_step_that_tracing_cannot_vouch_for_always_runs() {
    let connect = "#include <sys/socket.h>\n#include <sys/un.h>\n#include <string.h>\n\
        int main(int n, char **words) { struct sockaddr_un to = {AF_UNIX}; strcpy(to.sun_path, words[1]);\n\
        return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&to, sizeof to) != 0; }";
    for (program, cause) in [
        ("exec 3<>fifo", "it writes"),
        ("dd if=fifo iflag=nonblock status=none", "which is not a plain file"),
        ("./connect $PWD/socket", "it connects to"),
        ("cat /proc/self/cwd/crosscheck.toml >/dev/null", "it reads `/proc/self/cwd"),
        ("exec 3<.; cat /dev/fd/3/crosscheck.toml >/dev/null", "it reads `/dev/fd/3"),
        ("[ -e /sys/../etc ]", "it reads `/sys/.."),
        ("rm $(mktemp -p .)", "it writes"),
        ("./script; : >>./script", "it writes"),
        ("./relative", "cannot be followed"),
        ("sleep 30 &", "will run"),
    ] {
        let project =
            Project::new(&format!("{SH}cwd = 'root'"), "-- relative --\n#!shell\n-- script --\n#!/bin/sh\n");
        project.write("tests/a.sh", program);
        sh(&project, "mkfifo fifo; ln -s /bin/sh shell");
        let _listener = std::os::unix::net::UnixListener::bind(project.root.join("socket")).unwrap();
        if program.contains("connect") {
            project.compile("connect", "", connect);
        }
        project.run("").exits(0);
        project.run("").exits(0).ran("a");
        project.run("why").says(cause);
    }
}

#[test]
fn a_step_that_leaves_a_shared_temporary_file_always_runs() {
    let project =
        Project::new(&format!("{SH}detect.left.pattern = '.+'"), "-- tests/a.sh --\nmktemp -p /tmp >&2\n");
    for _ in 0..2 {
        project.run("").exits(0).ran("a");
        let log = project.read(".crosscheck/collected/left.log");
        std::fs::remove_file(log.split_whitespace().last().unwrap()).unwrap();
    }
}
