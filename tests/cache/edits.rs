//! Whatever is edited, the cached verdicts are those of `--no-cache`.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Project};

const NOBODY: u32 = 65534;

/// Both engines look their case's word up in `first`, then in `second`, and pass on a 1.
const CONFIG: &str = "
    [var]
    wanted = '1'
    [engine.static]
    run = '{root}/static {source}'
    [engine.script]
    steps = ['{root}/script {source}', 'grep -q {wanted} {tmp}/found']
    [suite.main]
    files = 'tests/*.my'
    cwd = 'root'
    env = { WANTED = '{wanted}', OUT = '{tmp}/found' }";

const SCRIPT: &str = "#!/bin/sh\nread name < $1\nfor file in first/$name* second/$name; do [ -r $file ] && exec cp $file $OUT; done; exit 1\n";

const STATIC: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    int main(int count, char **words) {
        char name[9], path[99];
        if (fscanf(fopen(words[1], "r"), "%8s", name) != 1) return 2;
        for (int i = 0; i < 2; i++) {
            sprintf(path, "%s/%s", i ? "second" : "first", name);
            FILE *file = fopen(path, "r");
            if (file) return (getc(file) == *getenv("WANTED")) == FLIP;
        }
        return 1;
    }"#;

fn give_away(path: &Path) {
    if !path.is_symlink() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        fs::read_dir(path).into_iter().flatten().for_each(|entry| give_away(&entry.unwrap().path()));
    }
}

/// Each job's verdict and whether it was cached. Root ignores permissions, so it runs as nobody.
fn run(project: &Project, arguments: &[&str]) -> Vec<(String, bool)> {
    let mut command = Command::new(project.dir.path().join("crosscheck"));
    command
        .current_dir(&project.root)
        .args(arguments)
        .args(["--report", "json=-"])
        .env("PATH", "/usr/bin:/bin");
    if fs::metadata("/proc/self").unwrap().uid() == 0 {
        give_away(project.dir.path());
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let jobs = report["jobs"].as_array().unwrap();
    assert_eq!(jobs.len(), 6, "{}", String::from_utf8_lossy(&output.stderr));
    jobs.iter().map(|job| (job["verdict"].as_str().unwrap().to_owned(), job["cached"] == true)).collect()
}

fn edit(project: &Project, random: &mut fastrand::Rng) -> String {
    let mut file = || {
        format!(
            "{}/{}",
            random.choice(["first", "second"]).unwrap(),
            random.choice(["a", "b", "c", "ax"]).unwrap()
        )
    };
    let (name, other) = (file(), file());
    let (path, kind) = (project.root.join(&name), random.u8(..11));
    let modified = fs::metadata(&path).and_then(|metadata| metadata.modified());
    // Many edits are impossible in a given state, and then do nothing.
    _ = match kind {
        0..=3 => fs::write(&path, ["1", "1", "2"][random.usize(..3)])
            .and_then(|()| File::open(&path)?.set_modified(modified?)),
        4 => fs::rename(&path, project.root.join(other)),
        5 => fs::remove_file(&path),
        6 => fs::remove_file(&path).or(Ok(())).and_then(|()| symlink(format!("../{other}"), &path)),
        7 => fs::set_permissions(&path, fs::Permissions::from_mode([0, 0o644][random.usize(..2)])),
        8 => fs::write(project.root.join("tests/a.my"), ["a\n", "b\n"][random.usize(..2)]),
        9 => fs::copy(project.root.join(format!("static{}", random.u8(..2))), project.root.join("static"))
            .map(drop),
        _ => fs::write(
            project.root.join("script"),
            if random.bool() { SCRIPT.to_owned() } else { SCRIPT.replace("first", "third") },
        ),
    };
    format!("edit {kind} of {name}")
}

#[test]
fn random_edits_never_make_the_cache_wrong() {
    let files = "-- first/.keep --\n-- second/a --\n1\n-- second/b --\n1\n-- second/c --\n2\n-- tests/a.my --\na\n-- tests/b.my --\nb\n-- tests/c.my --\nc\n";
    let project = Project::new(CONFIG, files);
    project.write("script", SCRIPT);
    for (name, flip) in [("static", 0), ("static0", 0), ("static1", 1)] {
        project.compile(name, &format!("-static -DFLIP={flip}"), STATIC);
    }
    assert!(
        Command::new("cp").arg(BINARY).arg(project.dir.path().join("crosscheck")).status().unwrap().success()
    );
    let mut random = fastrand::Rng::with_seed(2);
    let (mut passes, mut failures) = (0, 0);
    for round in 0..50 {
        let what = format!("round {round}, {}", edit(&project, &mut random));
        let var = ["--var", if random.u8(..5) == 0 { "wanted=2" } else { "wanted=1" }];
        let (cached, again, truth) =
            (run(&project, &var), run(&project, &var), run(&project, &[var[0], var[1], "--no-cache"]));
        for (((first, _), (second, is_hit)), (truth, _)) in cached.iter().zip(&again).zip(&truth) {
            assert_eq!((first, second, *is_hit), (truth, truth, truth == "pass"), "{what}");
            *(if truth == "pass" { &mut passes } else { &mut failures }) += 1;
        }
    }
    assert!(passes > 50 && failures > 50, "{passes} passes, {failures} failures");
}
