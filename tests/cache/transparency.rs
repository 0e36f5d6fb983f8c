//! Tracing never changes what a program sees.

use crate::support::{BINARY, Project, SH};

#[test]
fn file_tests_stay_right_under_a_stream_of_signals() {
    let program = "
        i=0 wrong=0
        while [ $i -lt 30000 ]; do
          [ $((i % 50)) = 0 ] && { : & }
          [ -f $0 ] || wrong=$((wrong + 1))
          i=$((i + 1))
        done
        wait; echo $wrong";
    Project::new(SH, &format!("-- tests/a.sh --\n{program}\n-- tests/a.stdout --\n0\n")).run("").exits(0);
}

#[test]
fn an_interrupted_call_is_never_seen() {
    let project =
        Project::new("[engine.it]\nrun = '{root}/prog'\n[suite.main]\nfiles = '*.my'\n", "-- a.my --\n");
    let source = "
        #include <signal.h>
        #include <sys/time.h>
        #include <unistd.h>
        static void tick(int signal) {}
        int main(void) {
            sigaction(SIGALRM, &(struct sigaction){ .sa_handler = tick }, 0);
            setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, 0);
            for (int i = 0; i < 20000; i++) if (access(\"/\", F_OK)) return 1;
        }";
    project.compile("prog", "", source);
    project.run("").exits(0);
}

#[test]
fn a_program_cannot_tell_that_it_is_confined() {
    let project = Project::new(
        SH,
        "-- tests/a.sh --\ngrep -E 'Seccomp|NoNewPrivs|TracerPid' /proc/self/status; env | sort; ls /proc/self/fd\n",
    );
    project.run("bless --no-cache").exits(0);
    project.run("").exits(0);
}

#[test]
fn a_setuid_program_runs_untraced() {
    let project = Project::new(&format!("{SH}cwd = 'root'"), "-- tests/a.sh --\n./prog\n");
    project.compile("prog", "", "int main(void) {}");
    let setuid = std::os::unix::fs::PermissionsExt::from_mode(0o4755);
    std::fs::set_permissions(project.root.join("prog"), setuid).unwrap();
    project.run("").exits(0);
    project.run("").exits(0).ran("a");
    project.run("why").says("privileges of its own");
}

#[test]
fn crosscheck_runs_under_itself() {
    let inner = format!(
        "mkdir tests; echo 'echo hi' > tests/a.sh; echo hi > tests/a.stdout; printf '%s' '{SH}' > crosscheck.toml"
    );
    let project = Project::new(
        SH,
        &format!(
            "-- tests/a.sh --\n{inner}; '{BINARY}' >/dev/null && '{BINARY}' | grep -o '1 cached'\n-- tests/a.stdout --\n1 cached\n"
        ),
    );
    project.run("").exits(0);
}

/// Runs its arguments under a seccomp listener, so that they can have none of their own.
const OCCUPY: &str = "
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(int count, char **words) {
        struct sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){ 1, &allow });
        if (!fork()) execv(words[1], words + 1);
        wait(&count);
        return WEXITSTATUS(count);
    }";

#[test]
fn without_tracing_only_declared_inputs_are_cached() {
    let config = format!("{SH}cwd = 'root'\n[engine.declared]\nrun = 'sh {{source}} 1'\ninputs = ['lib']\n");
    let project = Project::new(&config, "-- lib/deep/x --\ntrue\n-- tests/a.sh --\n. lib/deep/x\n");
    project.compile("occupy", "", OCCUPY);
    let run = || {
        crate::support::Run::of(
            std::process::Command::new(project.root.join("occupy")).arg(BINARY).current_dir(&project.root),
        )
    };
    assert_eq!(run().exits(0).output.matches("reads cannot be traced").count(), 1);
    run().exits(0).says("1 cached");
    project.write("lib/deep/x", "false\n");
    run().exits(1).says("0 passed, 2 failed");
}

#[test]
#[ignore = "needs gcc's AddressSanitizer"]
fn a_leak_is_still_reported() {
    let config = "[engine.asan]\nsteps = ['gcc -fsanitize=address {source} -o prog', './prog']\nprefork = true\n[suite.main]\nfiles = '*.c'\n";
    let files = "-- clean.c --\nint main(void) {}\n-- leak.c --\nvoid *malloc(unsigned long);\nint main(void) { for (int i = 0; i < 9; i++) *(char *)malloc(9) = 1; }\n";
    Project::new(config, files).run("").has("clean=pass leak=crash").says("LeakSanitizer");
}

#[test]
#[ignore = "needs gdb"]
fn a_debugger_still_works() {
    let config = "
        [engine.gdb]
        steps = ['cc -g {source} -o prog', 'gdb -q -batch -ex \"break twice\" -ex run -ex \"print n\" prog']
        [suite.main]
        files = '*.c'
        defaults = { stdout = false, stdout_contains = ['$1 = 21'] }";
    Project::new(
        config,
        "-- a.c --\nint twice(int n) { return 2 * n; }\nint main(void) { return twice(21); }\n",
    )
    .run("")
    .exits(0);
}
