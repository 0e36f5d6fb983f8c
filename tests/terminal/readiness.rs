//! A step ends when the program is ready, and no sooner.

use crate::support::Project;
use crate::{BASH, plain};

/// Prints its prompt as output, waits for something else in the way that its argument names, and
/// only then answers. It reads the terminal in that way too.
#[cfg(target_os = "linux")]
const LOOKALIKE: &str = r#"
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>
static char way;
static void await(int fd, int ms) {
    struct pollfd wanted = {fd, POLLIN};
    struct timeval time = {ms / 1000, ms % 1000 * 1000};
    struct epoll_event event = {EPOLLIN};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
    if (way == 'p') poll(&wanted, 1, ms);
    else if (way == 's') select(fd + 1, &set, 0, 0, &time);
    else if (way == 'e') epoll_wait(epoll, &event, 1, ms);
    else if (fd) usleep(ms * 1000);
    close(epoll);
}
static void *serve(void *unused) {
    char line[100];
    int ends[2];
    if (pipe(ends)) return 0;
    for (;;) {
        dprintf(1, ">>> ");
        await(0, 100000);
        if (read(0, line, sizeof line) <= 0) return 0;
        dprintf(1, ">>> ");
        await(ends[0], 40);
        dprintf(1, "done\n");
    }
}
int main(int count, char **words) {
    pthread_t thread;
    way = words[1][0];
    if (way != 't') return serve(0) != 0;
    pthread_create(&thread, 0, serve, 0);
    return pthread_join(thread, 0);
}
"#;

#[cfg(target_os = "linux")]
#[test]
fn output_that_ends_like_the_prompt_does_not_end_a_step() {
    let ways = ["read", "poll", "select", "epoll", "thread"];
    let engines = ways.map(|way| format!("[engine.{way}]\nrun = '{{root}}/repl {way}'\nprompt = '>>> '\n"));
    let config = format!("{}[suite.main]\ntranscripts = '*.t'\n", engines.concat());
    let project = Project::new(&config, &format!("-- a.t --\n{}", ">>> go\n#! text >>> done\n".repeat(2)));
    project.compile("repl", "-pthread", LOOKALIKE);
    let verdicts = ways.map(|way| format!("a:{way}=pass")).join(" ");
    project.run("").has(&verdicts);
    project.run("--no-cache").has(&verdicts);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_does_not_overtake_the_keys_before_it() {
    let files = r#"
-- a.t --
>>> trap 'exit 1' INT; stty -icanon; echo go; dd bs=1 count=1; sleep 0.05; trap 'exit 7' INT; read x
#! await ^go\n
#! keys "k" Ctrl-C
#! any
#! exit 7
"#;
    plain("", "", files).run("").has("a=pass");
}

#[test]
fn a_unique_prompt_needs_no_help_from_the_system() {
    let config = BASH.replace(r#"PS1 = "$ ""#, r#"PS1 = "{unique_prompt}""#);
    let files =
        "-- a.t --\n$ printf '$ '; sleep 0.05; echo done\n#! text $ done\n#! keys \"echo hi\" Enter\nhi\n";
    Project::new(&format!("{config}terminal = {{ unique = true, observe = false }}\n"), files)
        .run("")
        .has("a=pass");
}

#[test]
fn a_busy_job_in_the_background_delays_nothing() {
    let files = "-- a.t --\n$ sh -c 'while :; do :; done' &\n#! any\n$ echo hi\nhi\n";
    Project::new(BASH, files).run("").has("a=pass");
}

#[test]
fn input_that_is_not_shown_hides_no_output() {
    let files = r#"
-- secret.t --
>>> stty -echo; printf 'word? '; read word; stty echo; echo "got $word"
#! prompt word?\x20
word? swordfish
got swordfish
"#;
    plain("", "", files).run("").has("secret=pass");
    let project = plain("", "terminal = { echo = false, quit = false }", "-- a.t --\n>>> hi\n<hi>\n");
    project.write(
        "repl",
        "#!/bin/sh\nstty -icanon -echo\nwhile printf '>>> '; read line; do echo \"<$line>\"; done\n",
    );
    project.run("").has("a=pass");
}

#[test]
fn a_program_that_prints_and_exits_at_once_loses_nothing() {
    let config = "[engine.once]\nrun = 'sh {source}'\nprompt = '> '\n[suite.main]\nfiles = '*.sh'\n";
    let project = Project::new(config, "");
    for number in 0..1000 {
        project.write(
            &format!("{number}.sh"),
            format!("echo first; printf 'last {number}'; exit {}\n", number % 100),
        );
        project.write(&format!("{number}.stdout"), format!("first\nlast {number}"));
        project.write(&format!("{number}.exit"), format!("{}\n", number % 100));
    }
    project.run("--no-cache -j 8").exits(0).says("1000 passed");
}

#[test]
fn a_preforked_program_gets_its_terminal() {
    let project = Project::new(
        &format!("{BASH}prefork = true\n"),
        "-- a.t --\n$ echo 1\n1\n-- b.t --\n$ stty size\n24 80\n",
    );
    project.run("--no-cache -j 1").has("a=pass b=pass");
}
