//! What crosscheck puts in scratch stays there, and is whole.

use std::os::unix::fs::symlink;

use crate::support::{Project, SH};

const PRELUDE: &str = r#"from = ["echo first\n", "{source}"]"#;
const FILES: &str = "-- tests/a.sh --\necho second\n-- tests/a.stdout --\nfirst\nsecond\n";

#[test]
fn a_built_source_replaces_a_link_and_not_its_target() {
    let config =
        format!("{SH}copy = {{ from = 'tests/a.sh', link = true }}\nfields.source = {{ {PRELUDE} }}");
    let project = Project::new(&config, FILES);
    project.run("").has("a=pass");
    project.write("tests/a.stdout", "other\n");
    let run = project.run("");
    let script = run.has("a=fail").jobs()[0]["detail"]["script"].as_str().unwrap();
    let mut pasted = std::process::Command::new("sh");
    pasted.args(["-c", script]).env("TMPDIR", project.dir.path());
    assert_eq!(pasted.output().unwrap().stdout, b"first\nsecond\n");
    assert_eq!(project.read("tests/a.sh"), "echo second\n");
}

#[test]
fn a_value_is_never_saved_outside_scratch() {
    for name in ["{dir}/a.sh", "linked/a.sh", "linked/new/a.sh", "../../a.sh"] {
        let copy = "copy = { from = 'tests', to = 'linked', link = true }";
        let copy = if name.starts_with("linked") { copy } else { "" };
        let config = format!("{SH}{copy}\nfields.source = {{ {PRELUDE}, save_as = '{name}' }}");
        let project = Project::new(&config, FILES);
        project.run("").exits(2).says("leads outside the scratch directory");
        assert_eq!(project.read("tests/a.sh"), "echo second\n");
        assert!(!project.exists("tests/new"));
    }
}

#[test]
fn a_copied_fixture_keeps_what_its_links_lead_to() {
    let config = r#"
        [engine.sh]
        run = "sh {source}"
        [suite.main]
        dirs = "tests/*"
        source = "input.sh"
        copy = { from = "{dir}", to = "." }"#;
    let files = "
-- shared/good.sh --
test -f data/good.sh && test -L alias && test -f alias
-- tests/a/expected.exit --
nonzero
";
    let project = Project::new(config, files);
    for (target, name) in
        [("../../shared/good.sh", "input.sh"), ("../../shared", "data"), ("input.sh", "alias")]
    {
        symlink(target, project.root.join("tests/a").join(name)).unwrap();
    }
    project.run("").has("a=fail").says("expected a nonzero status");
}

#[test]
fn a_leftover_in_a_copied_fixture_does_not_count_as_created() {
    for created in ["prog.c", "./prog.c", "{tmp}/prog.c"] {
        let config = format!(
            "[engine.it]\nsteps = [{{ run = 'true', creates = ['{created}', 'input.my'] }}]\n\
             [suite.main]\ndirs = 'tests/*'\nsource = 'input.my'\ncopy = {{ from = '{{dir}}', to = '.' }}"
        );
        let project = Project::new(&config, "-- tests/a/input.my --\nx\n-- tests/a/prog.c --\nold\n");
        project.run("").exits(2).says("tests/a/prog.c").says("must be written by the job, but is copied in");
        project.remove("tests/a/prog.c");
        project.run("").has("a=fail");
    }
}
