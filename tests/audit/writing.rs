//! Bless and ratchets leave alone what is not theirs to change.

use std::os::unix::fs::symlink;

use crate::support::{Project, SH};

#[test]
fn cases_that_share_an_expectation_through_a_link_must_agree() {
    let files = "-- tests/a.sh --\necho new\n-- tests/b.sh --\necho old\n-- tests/b.stdout --\nold\n";
    let project = Project::new(SH, files);
    symlink("b.stdout", project.root.join("tests/a.stdout")).unwrap();
    project.run("bless").exits(1).says("disagree");
    assert_eq!(project.read("tests/b.stdout"), "old\n");
    for program in ["echo new\n", ""] {
        project.write("tests/a.sh", program);
        project.write("tests/b.sh", program);
        project.run("bless").exits(0);
        project.run("").has("a=pass b=pass");
    }
}

#[test]
fn a_program_that_is_its_own_expectation_is_not_blessed_away() {
    let project = Project::new(&format!("{SH}fields.stdout = '{{stem}}.sh'"), "-- tests/a.sh --\ntrue\n");
    project.run("bless").exits(1).says("also the case's program");
    assert_eq!(project.read("tests/a.sh"), "true\n");
}

#[test]
fn a_ratchet_that_is_edited_during_the_run_keeps_the_edit() {
    let files = "-- tests/a.sh --\necho '# mine' >> passing.txt\n-- passing.txt --\n";
    let project = Project::new(&format!("{SH}cwd = 'root'\nratchet = 'passing.txt'"), files);
    project.run("ratchet").exits(2).says("changed during the run");
    assert_eq!(project.read("passing.txt"), "# mine\n");
}

#[test]
fn a_ratchet_gets_no_line_that_reads_back_as_another() {
    let project = Project::new(&format!("{SH}ratchet = 'passing.txt'"), "-- tests/a # b.sh --\n");
    project.run("ratchet").exits(2).says("a list cannot name");
    assert!(!project.exists("passing.txt"));
}

#[test]
fn expected_json_is_not_replaced_by_other_text() {
    let files = "-- tests/a.sh --\necho oops\n-- tests/a.stdout --\n{}\n";
    let project = Project::new(&format!("{SH}fields.stdout.compare = 'json'"), files);
    project.run("bless").exits(1).says("it is not JSON");
    assert_eq!(project.read("tests/a.stdout"), "{}\n");
}
