use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use crate::support::{Project, signal, wait_until};

const CONFIG: &str = "build = 'sh -n compiler.sh && cp compiler.sh built.sh'
    [engine.toy]
    run = 'sh {root}/built.sh {source}'
    [suite.toy]
    files = 'tests/*.toy'";
const CASE: &str = "-- tests/new.toy --\nright\n-- tests/new.stdout --\nright\n";

const SOUND: &str = "cat \"$1\"";
const FAULTY: &str = "echo wrong";
const BROKEN: &str = "if (";

fn git(project: &Project, arguments: &str) -> Command {
    let mut git = Command::new("git");
    git.current_dir(&project.root).args(arguments.split(' '));
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    git
}

fn ask(project: &Project, arguments: &str) -> String {
    let output = git(project, arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Commits `change 1` to `change COUNT`, each with its compiler in `dir`. No commit has the config or the case.
fn history_in(dir: &str, count: usize, compiler: impl Fn(usize) -> &'static str) -> Project {
    let project = Project::new(CONFIG, CASE);
    ask(&project, "init -q -b main");
    let mut stream = String::new();
    for number in 1..=count {
        let (subject, script) = (format!("change {number}"), format!("# {number}\n{}\n", compiler(number)));
        _ = writeln!(stream, "commit refs/heads/main\ncommitter Test <test@example.com> {number} +0000");
        _ = writeln!(
            stream,
            "data {}\n{subject}\nM 644 inline {dir}compiler.sh\ndata {}\n{script}",
            subject.len(),
            script.len()
        );
    }
    let mut import = git(&project, "fast-import --quiet").stdin(Stdio::piped()).spawn().unwrap();
    import.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
    assert!(import.wait().unwrap().success());
    ask(&project, "reset -q --hard");
    project
}

fn history(count: usize, compiler: impl Fn(usize) -> &'static str) -> Project {
    history_in("", count, compiler)
}

fn faulty_from(first: usize) -> impl Fn(usize) -> &'static str {
    move |number| if number < first { SOUND } else { FAULTY }
}

fn state(project: &Project) -> [String; 5] {
    ["status --porcelain --ignored", "diff HEAD", "worktree list", "for-each-ref", "reflog"]
        .map(|it| ask(project, it))
}

fn verdict(project: &Project, back: usize) -> String {
    format!("the first bad commit is {}", ask(project, &format!("rev-parse HEAD~{back}")))
}

#[test]
fn it_finds_the_commit_among_200_with_broken_builds_and_leaves_the_checkout_alone() {
    let is_broken = |number| number % 5 == 0 || (96..=112).contains(&number);
    let project = history(201, |number| if is_broken(number) { BROKEN } else { faulty_from(138)(number) });
    project.write("compiler.sh", "work in progress");
    project
        .write(".git/hooks/post-checkout", format!("#!/bin/sh\ntouch '{}/hooked'", project.root.display()));
    let before = state(&project);
    // As inside a hook.
    let git_dir = project.root.join(".git").display().to_string();
    let run = project
        .run_with("bisect tests/new.toy --good HEAD~200", &[("GIT_DIR", &git_dir), ("GIT_WORK_TREE", ".")]);
    run.exits(0).says(&verdict(&project, 63)).says("change 138").says("(it does not build)");
    project.run("bisect tests/new.toy").exits(0).says(&verdict(&project, 63));
    assert_eq!(state(&project), before);
    assert!(!project.exists(".git/BISECT_LOG") && !project.exists(".git/worktrees"));
}

#[test]
fn another_failure_is_not_taken_for_the_one_sought() {
    let project =
        history(
            16,
            |number| if (6..=9).contains(&number) { "kill -SEGV $$" } else { faulty_from(14)(number) },
        );
    project.write("tests/new.xfail", "known\n");
    project
        .run("bisect tests/new.toy --good HEAD~15")
        .exits(0)
        .says("fails in another way")
        .says(&verdict(&project, 2));
}

#[test]
fn commits_that_hide_the_answer_are_listed() {
    let project = history(8, |number| if matches!(number, 4 | 5) { BROKEN } else { faulty_from(5)(number) });
    project.run("bisect tests/new.toy --good HEAD~7").exits(2).says("is one of 3");
}

#[test]
fn the_project_can_be_below_the_top_and_the_last_commit_can_be_the_one() {
    let project = history_in("sub/", 3, faulty_from(3));
    project.add(&CASE.replace("-- tests", "-- sub/tests"));
    project.write("sub/crosscheck.toml", CONFIG);
    project.run("-C sub bisect tests/new.toy").exits(0).says(&verdict(&project, 0));
}

#[test]
fn both_ends_are_checked() {
    let project = history(4, |number| [SOUND, FAULTY, FAULTY, BROKEN][number - 1]);
    for (arguments, message) in [
        ("", "cannot be tested: it does not build"),
        ("--bad HEAD~3", "passes at the bad commit"),
        ("--bad HEAD~1 --good HEAD~2", "does not pass at the good commit"),
        ("--bad HEAD~1 --good HEAD", "must be an ancestor"),
        ("--good v9", "`v9` is not a commit"),
        ("--bad HEAD~1 --build true", "built.sh` does not exist"),
    ] {
        project.run(&format!("bisect tests/new.toy {arguments}")).exits(2).says(message);
    }
    history(5, faulty_from(1)).run("bisect tests/new.toy").exits(2).says("passes at none");
    Project::new(CONFIG, CASE).run("bisect tests/new.toy").exits(2).says("needs a git repository");
}

#[test]
fn ctrl_c_removes_the_worktree() {
    let project = history(4, faulty_from(3));
    let mark = project.dir.path().join("building");
    let before = state(&project);
    let mut command = project.command("bisect tests/new.toy --build 'touch \"$MARK\"; sleep 600'");
    let mut child = command.env("MARK", &mark).spawn().unwrap();
    wait_until("the build runs", || mark.exists());
    assert!(signal(child.id(), "INT"));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(state(&project), before);
}
