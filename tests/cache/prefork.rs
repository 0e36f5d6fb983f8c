//! A fork must be as good as a plain start.

use crate::support::{Project, SH, SLEEPERS_TIME_OUT};

const CONFIG: &str = "
    [engine.plain]
    run = '{root}/prog {source} {args}'
    [engine.forked]
    extends = 'plain'
    prefork = true
    [suite.main]
    files = 'tests/*.my'
    fields.env = '{stem}.env'\n";

/// A program whose library notes, as it loads, which process it is in and what `setting` holds.
fn with_library(config: &str, files: &str, constructor: &str, main: &str) -> Project {
    let project = Project::new(config, files);
    let includes = ["stdio", "stdlib", "unistd", "signal", "fcntl", "pthread"]
        .map(|name| format!("#include <{name}.h>\n"))
        .concat();
    let library = format!(
        "{includes}int first, setting; __attribute__((constructor)) void load(void) {{ first = getpid(); {constructor} }}"
    );
    project.compile(
        "libstart.so",
        "-shared -fPIC -w",
        &library.replace("ROOT", project.root.to_str().unwrap()),
    );
    let program = format!(
        "{includes}extern int first, setting; extern char **environ;\nint main(int count, char **words) {{ int forked = first != getpid(); {main} }}"
    );
    project.compile("prog", "-w -L. -lstart -Wl,-rpath,$ORIGIN", &program);
    project
}

const TWO: &str = "-- tests/a.my --\n-- tests/b.my --\n";

#[test]
fn a_job_gets_what_a_plain_start_gives_it() {
    let main = r#"
        char text[999]; sigset_t mask; struct sigaction action;
        for (int i = 0; i < count; i++) puts(words[i]);
        for (char **entry = environ; *entry; entry++) puts(*entry);
        puts(getcwd(text, sizeof text));
        for (int c; (c = getchar()) != EOF;) putchar(c);
        sigprocmask(0, 0, &mask);
        for (int i = 1; i < 32; i++) sigaction(i, 0, &action), printf("%d%d", sigismember(&mask, i), action.sa_handler != SIG_DFL);
        for (int fd = 0; fd < 99; fd++) printf("%d", fcntl(fd, F_GETFD));
        printf(" %d\n", getsid(0) == getpid());
        fprintf(stderr, "forked=%d\n", forked);
        return 3;"#;
    let files = format!("{TWO}-- tests/a.args --\nx y\n-- tests/a.stdin --\ninput\n-- tests/b.env --\nX=1\n");
    let config =
        format!("{CONFIG}oracle = 'plain'\nagree = ['stdout', 'exit']\ndetect.fork.pattern = 'forked=1'");
    let project = with_library(&config, &files, "", main);
    for options in ["--no-cache", ""] {
        project.run(options).exits(0);
        assert_eq!(project.read(".crosscheck/collected/fork.log").matches("[forked]").count(), 2);
    }
}

#[test]
fn what_the_server_read_is_an_input_of_every_job() {
    let constructor = r#"FILE *file = fopen("ROOT/setting", "r"); setting = getc(file) - '0'; fclose(file);"#;
    let project = with_library(CONFIG, &format!("{TWO}-- setting --\n0\n"), constructor, "return setting;");
    project.run("-e forked -j1").exits(0);
    project.run("-e forked").ran("");
    project.write("setting", "1");
    project.run("-e forked").has("a=fail b=fail");
}

#[test]
fn a_difference_from_a_plain_start_is_flaky_and_ends_prefork() {
    for expectation in ["", "-- tests/a.exit --\nnonzero\n", "-- tests/a.xfail --\n"] {
        let project = with_library(CONFIG, &format!("{TWO}{expectation}"), "", "return forked;");
        project.run("-e forked -j1").exits(1).has("a=flaky b=pass").says("prefork was turned off");
    }
}

#[test]
fn a_program_that_cannot_be_served_starts_plainly_with_one_notice() {
    let check = |project: &Project, reason: &str| {
        let run = project.run("-e forked --no-cache");
        assert_eq!(run.exits(0).output.matches(reason).count(), 1, "{}", run.output);
    };
    let project = Project::new(CONFIG, &format!("{TWO}-- prog --\n#!/bin/sh\n"));
    check(&project, "it is a script");
    project.compile("prog", "-static", "int main(void) {}");
    check(&project, "statically linked");
    for (constructor, reason) in [
        ("pthread_t thread; pthread_create(&thread, 0, pause, 0);", "start threads or open files"),
        ("open(\"/dev/null\", O_RDONLY);", "start threads or open files"),
        ("write(2, \"hi\", 2);", "print as they load"),
    ] {
        check(&with_library(CONFIG, TWO, constructor, "return forked;"), reason);
    }
}

#[test]
fn jobs_get_every_core_though_workers_are_pinned() {
    let cores = String::from_utf8(std::process::Command::new("nproc").output().unwrap().stdout).unwrap();
    let project = Project::new(&format!("{SH}[engine.forked]\nextends = 'sh'\nprefork = true\n"), "");
    for number in 0..cores.trim().parse().unwrap() {
        project.write(&format!("tests/{number}.sh"), "nproc");
        project.write(&format!("tests/{number}.stdout"), &cores);
    }
    project.run("--no-cache").exits(0);
}

#[test]
fn crashes_timeouts_and_leaks_are_handled_as_ever() {
    let config = &format!("{}{SLEEPERS_TIME_OUT}", SH.replace("[suite", "prefork = true\n[suite"));
    let files = "-- tests/a.sh --\nkill -SEGV $$\n-- tests/b.sh --\nsleep 30\n-- tests/c.sh --\nsleep 30 &\n-- tests/d.sh --\n";
    Project::new(config, files)
        .run("-j1")
        .has("a=crash b=timeout c=pass d=pass")
        .says("tests/c.sh [sh]: 1 killed");
}

#[test]
fn a_rejection_that_only_a_fork_makes_is_flaky() {
    let files = "-- tests/a.my --\n-- tests/a.exit --\nnonzero\n-- tests/b.my --\n-- tests/b.xfail --\n";
    for (case, main, reason) in [
        ("a", "return forked;", "pass preforked, and fail from a plain start"),
        ("a", "return 1 + forked;", "pass preforked, and pass from a plain start"),
        ("b", "return forked;", "xfail preforked, and xpass from a plain start"),
    ] {
        let project = with_library(CONFIG, files, "", main);
        project.run(&format!("-e forked tests/{case}.my")).has(&format!("{case}=flaky")).says(reason);
    }
}
