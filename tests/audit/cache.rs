//! Results that must not be reused.

use crate::support::{Project, wait_until};

#[test]
#[cfg(target_os = "linux")]
fn a_directory_that_changes_under_a_step_is_not_taken_for_what_it_listed() {
    // The step waits in its own scratch directory, since a look outside would be an input too.
    let config = "[engine.sh]\nrun = \"sh {source} {root}\"\n[suite.main]\nfiles = \"tests/*.sh\"";
    let files = r#"
-- lib/a --
-- tests/a.sh --
names=$(ls "$1/lib")
echo "$names"
[ "$names" = a ] || exit 0
: > listed
while [ ! -e go ]; do sleep 0.02; done
-- tests/a.stdout --
a
"#;
    let project = Project::new(config, files);
    let scratch = project.dir.path().join("scratch");
    let waiting = || {
        let runs = std::fs::read_dir(&scratch).into_iter().flatten().flatten();
        let privates = runs.flat_map(|run| std::fs::read_dir(run.path()).into_iter().flatten().flatten());
        privates.map(|private| private.path().join("work")).find(|work| work.join("listed").exists())
    };
    // Only a directory that has been at rest is read late.
    std::thread::sleep(std::time::Duration::from_millis(50));
    std::thread::scope(|threads| {
        threads.spawn(|| project.run(&format!("--scratch-dir {}", scratch.display())).has("a=pass").status);
        wait_until("the step has listed it", || waiting().is_some());
        project.write("lib/b", "");
        wait_until("it can go on", || {
            waiting().is_some_and(|work| std::fs::write(work.join("go"), "").is_ok())
        });
    });
    project.run("").has("a=fail");
}
