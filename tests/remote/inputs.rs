//! What is sent, what is not, and what happens when something is lacking.

use std::collections::HashSet;
use std::os::unix::fs::symlink;

use crate::mock::{BATCH_LIMIT, Mock};
use crate::support::{Project, SH};
use crate::{TWO, two_cases};

fn config(engine: &str) -> String {
    format!("[engine.it]\n{engine}\n[suite.main]\nfiles = 'tests/*.sh'\n")
}

/// It rejects a case with status 1, and ends the same way without its library.
const NEEDS_A_LIBRARY: &str = r#"
-- tool --
#!/bin/sh
cat "$(dirname "$0")/lib/prelude" "$1" > all 2>/dev/null || exit 1
sh all
-- lib/prelude --
greeting=hello
-- tests/greets.sh --
echo $greeting
-- tests/greets.stdout --
hello
-- tests/rejected.sh --
exit 1
-- tests/rejected.exit --
1
"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs tracing")]
fn an_undeclared_file_is_an_error_and_never_a_rejection() {
    let (mock, project) =
        (Mock::start(), Project::new(&config("run = '{root}/tool {source}'"), NEEDS_A_LIBRARY));
    for arguments in ["", "", "--no-cache"] {
        let run = mock.run(&project, arguments);
        run.exits(2)
            .has("greets=error rejected=error")
            .says("`lib` was not shipped")
            .says("`engine.it.inputs`");
    }
    assert!(!mock.has_seen("greeting=hello"));
    project.write("crosscheck.toml", config("run = '{root}/tool {source}'\ninputs = 'lib'"));
    mock.run(&project, "").exits(0).has("greets=pass rejected=pass");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs tracing")]
fn without_the_cache_only_jobs_in_trouble_are_traced_until_those_are_common() {
    let (mock, project) =
        (Mock::start(), Project::new(SH, "-- data --\n-- tests/0.sh --\necho warning >&2\n"));
    // It does as well without the file, which only a trace shows it to look for.
    project.write("tests/2.sh", "[ -f \"${0%/*}/../data\" ] || true\n");
    mock.run(&project, "--no-cache").exits(0).never_says("not shipped");
    project.write("tests/1.sh", "echo warning >&2\n");
    project.write("tests/3.sh", "[ -f \"${0%/*}/../data\" ]\n");
    let run = mock.run(&project, "--no-cache");
    run.has("0=pass 1=pass 2=pass 3=error").says("note: `data` was not shipped");
}

#[test]
fn a_job_that_cannot_be_traced_is_taken_at_its_word() {
    let files = "-- tests/a.sh --\necho > output; cat data/numbers\n-- data/numbers --\n";
    let project = Project::new(&format!("{SH}cwd = 'root'\n"), files);
    Mock::start().run(&project, "").has("a=error").says("`data/numbers` was not shipped");
    assert!(!project.exists("output"));
}

#[test]
fn a_file_that_is_missing_here_too_is_the_jobs_own_affair() {
    let files = "-- tests/a.sh --\ncat \"$(dirname \"$0\")/nothing\"\n-- tests/a.exit --\n1\n";
    Mock::start().run(&Project::new(SH, files), "").exits(0).never_says("shipped");
}

#[test]
fn nothing_undeclared_is_sent() {
    let engine = "run = 'sh {source} {root} {root}/private'\ninputs = 'lib'\npass_env = 'WANTED'";
    let files = "-- .env --\nsecret-1\n-- private/key --\nsecret-2\n-- lib/.git/config --\nsecret-3\n-- tests/a.sh --\necho $WANTED$OTHER\n-- tests/a.stdout --\nyes\n";
    let (mock, project) = (Mock::start(), Project::new(&config(engine), files));
    symlink("../.env", project.root.join("lib/link")).unwrap();
    let path = format!("/secret-4:{}", std::env::var("PATH").unwrap());
    let env = [("WANTED", "yes"), ("OTHER", "secret-5"), ("RUSTUP_HOME", "/secret-6"), ("PATH", &path)];
    project.run_with(&mock.options(), &env).exits(0);
    assert!(mock.has_seen("WANTED=yes") && !mock.has_seen("secret-"));
    assert!(!mock.has_seen(project.root.to_str().unwrap()));
}

#[test]
fn each_blob_goes_once_and_a_large_one_as_a_stream() {
    let (mock, project) = (Mock::start(), two_cases());
    project.write("tool", format!("#!/bin/sh\nexec sh \"$@\"\n{}", "#".repeat(25 * BATCH_LIMIT)));
    for number in 0..6 {
        project.write(&format!("tests/{number}.sh"), format!("# {number}{}", " ".repeat(BATCH_LIMIT / 3)));
    }
    mock.run(&project, "--remote-pack 4").exits(0).says("2 actions");
    assert_eq!(mock.count("Write"), 1);
    let uploads = mock.state().uploads.clone();
    assert_eq!(uploads.iter().collect::<HashSet<_>>().len(), uploads.len());
}

#[test]
fn tools_are_found_through_links_the_path_and_outside_the_root() {
    let engine = "steps = ['first', '{root}/../build/second', '{root}/current/third {source}']\nenv.PATH = '{root}/bin:$PATH'";
    let project = Project::new(&config(engine), TWO);
    project.write("bin/first", "#!/bin/sh\n");
    project.write("../build/second", "#!/bin/sh\n");
    project.write("versions/1/third", "#!/bin/sh\n[ -L \"$(dirname \"$0\")\" ] && exec sh \"$1\"\n");
    symlink("versions/1", project.root.join("current")).unwrap();
    Mock::start().run(&project, "").exits(0).has("a=pass b=pass");
}

#[test]
fn programs_are_looked_for_on_the_workers() {
    let (mock, project) = (Mock::start(), Project::new(&config("run = 'only-here {source}'"), TWO));
    project.write("../bin/only-here", "#!/bin/sh\nexec sh \"$@\"\n");
    let path = format!("{}/bin:{}", project.dir.path().display(), std::env::var("PATH").unwrap());
    project.run_with("", &[("PATH", &path)]).exits(0);
    project
        .run_with(&mock.options(), &[("PATH", &path)])
        .exits(2)
        .says("the workers have no program `only-here`");
}
