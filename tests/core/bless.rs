//! Rewriting sidecars.

use crate::support::{Project, SH, SLEEPERS_TIME_OUT};

const TWO: &str = "[engine.one]\nrun = 'sh {source} 1'\n[engine.two]\nrun = 'sh {source} 2'\n[suite.main]\nfiles = 'tests/*.sh'\n";

#[test]
fn bless_shows_what_it_changes_and_then_the_run_passes() {
    let files = "-- tests/a.sh --\necho new\n-- tests/a.stdout --\nold\n-- tests/b.sh --\necho bad >&2; exit 3\n-- tests/c.sh --\necho noise >&2\n";
    let project = Project::new(TWO, files);
    project.run("bless --check").exits(1).says("would update tests/a.stdout");
    assert_eq!(project.read("tests/a.stdout"), "old\n");
    project.run("bless").exits(0).says("- old\n  + new").says("3 files changed");
    assert_eq!([project.read("tests/b.exit"), project.read("tests/b.stderr")], ["3\n", "bad\n"]);
    assert!(!project.exists("tests/c.stderr"));
    project.run("").exits(0);
    project.run("bless --check").exits(0).says("0 files");
}

#[test]
fn engines_that_disagree_are_refused_with_both_outputs() {
    for existing in ["", "-- tests/a.stdout --\nsaw 1\n"] {
        let project = Project::new(
            TWO,
            &format!("-- tests/a.sh --\necho saw $1; exit 1\n-- tests/b.sh --\necho b\n{existing}"),
        );
        project.run("bless").exits(1).says("disagree").says("saw 1").says("saw 2");
        assert_eq!(project.exists("tests/a.stdout"), !existing.is_empty());
        assert!(!project.exists("tests/a.exit"));
        assert_eq!(project.read("tests/b.stdout"), "b\n");
    }
}

#[test]
fn an_obsolete_file_goes_and_those_of_other_engines_stay() {
    let files = "-- tests/a.sh --\n[ $1 = 1 ] || echo two >&2\n-- tests/a.one.stderr --\nwarning\n-- tests/a.two.stderr --\ntwo\n";
    let project = Project::new(TWO, files);
    project.run("bless -e one").exits(0).says("removed tests/a.one.stderr");
    assert_eq!(project.read("tests/a.two.stderr"), "two\n");
}

#[test]
fn a_file_that_hides_another_value_is_emptied_and_kept() {
    let files = "-- tests/a.sh --\n[ $1 = 1 ] || echo two\n-- tests/a.one.stdout --\nold\n-- tests/a.stdout --\ntwo\n";
    let project = Project::new(TWO, files);
    project.run("bless").exits(0);
    assert_eq!(project.read("tests/a.one.stdout"), "");
    project.run("").exits(0);
}

#[test]
fn breakdowns_known_failures_and_demands_are_never_blessed() {
    for (program, extra, status) in [
        ("echo x; kill -SEGV $$", "", 1),
        ("echo x; sleep 30", "", 1),
        ("yes", "", 1),
        ("echo x; echo \"thread 'main' panicked at a\" >&2; exit 101", "", 1),
        ("echo x; no-such-program", "", 2),
        ("echo x", "-- tests/a.exit --\nnonzero\n", 1),
        ("echo x", "-- tests/a.xfail --\n", 0),
    ] {
        let files = format!("-- tests/a.sh --\n{program}\n-- tests/a.stdout --\nright\n{extra}");
        let project = Project::new(&format!("{SH}{SLEEPERS_TIME_OUT}\nmax_output = 1000\n"), &files);
        project.run("bless").exits(status).says("0 files changed");
        assert_eq!(project.read("tests/a.stdout"), "right\n");
    }
}

#[test]
fn snapshots_are_regenerated_through_links_and_replacements() {
    let config = format!(
        "{SH}fields.c = {{ file = '{{stem}}.c', artifact = 'out.c', replace = {{ '→' = \"\\t\" }} }}\n"
    );
    let project = Project::new(&config, "-- tests/a.sh --\nprintf 'a\\tb' > out.c\n-- golden --\nold\n");
    std::os::unix::fs::symlink("../golden", project.root.join("tests/a.c")).unwrap();
    project.run("bless").exits(0);
    assert_eq!(project.read("golden"), "a→b");
    project.write("tests/a.sh", "printf '→' > out.c");
    project.run("bless").exits(1).says("cannot express");
}

#[test]
fn nothing_is_written_if_one_file_cannot_be() {
    let config = format!("{SH}fields.stdout = '{{stem}}.d/out'\n");
    let project =
        Project::new(&config, "-- tests/a.sh --\necho a\n-- tests/b.sh --\necho b\n-- tests/b.d --\n");
    project.run("bless").exits(2).says("tests/b.d/out");
    assert!(!project.exists("tests/a.d/out"));
}

#[test]
fn any_output_round_trips() {
    let mut random = fastrand::Rng::with_seed(7);
    for layout in ["files = 'tests/*/in.sh'", "dirs = 'tests/*'\nsource = 'in.sh'"] {
        let project = Project::new(&SH.replace("files = \"tests/*.sh\"", layout), "");
        for _ in 0..3 {
            for case in 0..15 {
                let mut text = || {
                    (0..random.usize(..4))
                        .map(|_| format!("\\{:03o}", random.choice(b"a\n\r \0\xff").unwrap()))
                        .collect::<String>()
                };
                let program =
                    format!("printf '{}'; printf '{}' >&2; exit {}", text(), text(), random.u8(..3));
                project.write(&format!("tests/{case}/in.sh"), program);
            }
            project.run("bless").exits(0);
            project.run("").exits(0);
            project.run("bless --check").exits(0);
        }
    }
}

#[test]
fn only_plain_files_are_replaced() {
    let project = Project::new(SH, "-- tests/a.sh --\necho new\n");
    let socket = project.root.join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::os::unix::fs::symlink(&socket, project.root.join("tests/a.stdout")).unwrap();
    project.run("bless").exits(2).says("tests/a.stdout");
    assert!(!socket.is_file() && project.root.join("tests/a.stdout").is_symlink());
}
