//! What makes a job run again, and how `why` names it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{BINARY, Project, Run};

const CONFIG: &str = "
[engine.it]
run = '{root}/engine {source} {flag}'
env.MODE = 'a'
[var]
flag = 'x'
[suite.main]
files = 'tests/*.sh'
cwd = 'root'
";

const FILES: &str = "
-- engine --
#!/bin/sh
. ./$1 # 1
-- lib/real --
x=1
-- lib/other --
x=1
-- listed/a --
-- tests/a.sh --
. lib/link; [ -e lib/shadow ]; : listed/*; echo a
-- tests/a.stdout --
a
-- tests/a.stdin --
1
-- tests/b.sh --
";

/// Keeps the size and the mtime.
fn edit(project: &Project, path: &str, from: &str, to: &str) {
    let modified = fs::metadata(project.root.join(path)).unwrap().modified().unwrap();
    project.write(path, project.read(path).replace(from, to));
    File::open(project.root.join(path)).unwrap().set_modified(modified).unwrap();
}

#[test]
fn each_input_is_seen_and_named() {
    let project = Project::new(CONFIG, FILES);
    let relink = |target: &str| {
        _ = fs::remove_file(project.root.join("lib/link"));
        symlink(target, project.root.join("lib/link")).unwrap();
    };
    relink("real");
    project.run("why tests/a.sh").says("will run: it has not run before");
    project.run("").exits(0).ran("a b");
    let chmod =
        || fs::set_permissions(project.root.join("lib/other"), fs::Permissions::from_mode(0o755)).unwrap();
    let changes: [(&dyn Fn(), &str, &str); 13] = [
        (&|| edit(&project, "lib/real", "1", "2"), "a", "`lib/real` changed"),
        (&|| relink("other"), "a", "`lib/link` changed"),
        (&chmod, "a", "`lib/other` changed"),
        (&|| project.write("lib/shadow", ""), "a", "`lib/shadow` appeared"),
        (&|| project.remove("lib/shadow"), "a", "`lib/shadow` was removed"),
        (&|| project.write("listed/b", ""), "a", "the directory `listed` changed"),
        (&|| edit(&project, "tests/a.sh", "; echo", " ;echo"), "a", "`tests/a.sh` changed"),
        (&|| edit(&project, "tests/a.stdin", "1", "2"), "a", "its stdin changed"),
        (&|| project.write("tests/a.stderr", ""), "a", "an expectation changed"),
        (&|| edit(&project, "engine", "# 1", "# 2"), "a b", "`engine` changed"),
        (&|| edit(&project, "crosscheck.toml", "'x'", "'y'"), "a b", "its command changed"),
        (&|| edit(&project, "crosscheck.toml", "'a'", "'b'"), "a b", "the variable `MODE` changed"),
        (
            &|| project.write("crosscheck.toml", project.read("crosscheck.toml") + "timeout = 9"),
            "a b",
            "a limit or `prefork` changed",
        ),
    ];
    for (change, ran, cause) in changes {
        project.run("").ran("");
        change();
        project.run("why tests/a.sh").says(&format!("will run: {cause}"));
        project.run("").exits(0).ran(ran);
        project.run("why tests/a.sh").says(&format!("is cached; it last ran because {cause}"));
    }
    project.write("lib/unread", "");
    project.run("").ran("");
}

#[test]
fn a_large_file_is_seen_to_change_though_its_stamp_was_remembered() {
    let project = Project::new(CONFIG, "-- engine --\n#!/bin/sh\ngrep -q good big\n-- tests/a.sh --\n");
    project.write("big", "\n".repeat(100_000) + "good");
    std::thread::sleep(std::time::Duration::from_millis(100));
    project.run("").exits(0);
    project.run("").ran("");
    edit(&project, "big", "good", "evil");
    project.run("").exits(1);
}

#[test]
fn another_crosscheck_runs_everything_again() {
    let project = Project::new(crate::support::SH, "-- tests/a.sh --\n");
    project.run("").exits(0);
    let other = project.dir.path().join("other");
    let copy = format!("cp '{BINARY}' '{0}' && '{0}' && echo >> '{0}' && '{0}' why", other.display());
    let mut shell = std::process::Command::new("sh");
    Run::of(shell.args(["-c", &copy]).current_dir(&project.root)).says("1 cached").says("crosscheck itself");
}

#[test]
fn a_program_that_shadows_the_engine_on_the_path_is_seen() {
    let config =
        "[engine.it]\nrun = 'true'\nenv.PATH = '{root}/bin:$PATH'\n[suite.main]\nfiles = 'tests/*.my'\n";
    let project = Project::new(config, "-- tests/a.my --\n-- bin/other --\n");
    project.run("").exits(0);
    project.write("bin/true", "#!/bin/sh\nexit 1\n");
    project.run("").exits(1);
}

#[test]
fn interpreters_that_the_kernel_opens_are_inputs() {
    let project = Project::new(CONFIG, "-- tests/a.sh --\n");
    project.compile("interpreter", "-static", "int main(void) { return 0; }");
    project.write("engine", format!("#!{}/interpreter\n", project.root.display()));
    project.run("").exits(0);
    project.run("").ran("");
    project.compile("interpreter", "-static", "int main(void) { return 1; }");
    project.run("").exits(1);
}

#[test]
fn only_green_jobs_are_reused_and_a_suite_can_opt_out() {
    let files = "-- tests/bad.sh --\nexit 1\n-- tests/good.sh --\n-- tests/known.sh --\nexit 2\n-- tests/known.xfail --\n";
    let project = Project::new(crate::support::SH, files);
    project.run("");
    project.run("").ran("bad");
    project.run("why bad").says("its last run was not green");
    project.run("--no-cache").ran("bad good known");
    project.write("crosscheck.toml", format!("{}cache = false", crate::support::SH));
    project.run("").ran("bad good known");
}
