//! `watch`.

use std::fs::File;

use crate::support::{Project, signal, wait_until};

#[test]
fn a_save_builds_and_reruns_what_it_affects() {
    let config = "
        build = 'cp src/engine build/engine'
        [engine.it]
        run = 'sh {root}/build/engine {source}'
        [suite.main]
        files = 'tests/*.sh'";
    let files = "-- .gitignore --\nbuild\n-- build/.keep --\n-- src/engine --\n. $1\n-- ../lib/outside --\n-- tests/b.sh --\n";
    let project = Project::new(config, files);
    project.write("tests/a.sh", format!(". {}/../lib/outside", project.root.display()));
    let log = File::create(project.dir.path().join("log")).unwrap();
    let mut child = project.command("watch").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let expect = |text: &str| {
        wait_until(text, || {
            let log = project.read("../log");
            log.contains(text) && log.ends_with("Ctrl-C ends.\n")
        });
    };
    expect("2 passed, 0 failed");
    project.write("tests/b.sh", "exit 1");
    expect("1 cached\n1 passed, 1 failed");
    project.write("../lib/outside", "exit 7");
    expect("exited with status 7");
    project.write("src/engine", "exit 8");
    expect("exited with status 8");
    project.write("crosscheck.toml", "x");
    expect("crosscheck.toml:1");
    signal(child.id(), "INT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
