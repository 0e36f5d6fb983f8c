//! Bless fills in outputs, and what it writes reads back.

use crate::plain;
use crate::support::Project;

#[track_caller]
fn blesses(project: &Project, file: &str, expected: &str) {
    project.run("").exits(1);
    project.run("bless").exits(0);
    assert_eq!(project.read(file), expected);
    project.run("").exits(0);
}

#[test]
fn outputs_are_added_changed_and_removed() {
    let before = "A title\n>>> echo new\n>>> echo changed\nold\n#! contains chan\nolder\n>>> true\ngone\n>>> echo 1; exit 2";
    let after = "#! exit 2\nA title\n>>> echo new\nnew\n>>> echo changed\nchanged\n#! contains chan\n>>> true\n>>> echo 1; exit 2\n1";
    let project = plain("", "", "");
    for ending in ["\n", "\r\n"] {
        project.write("a.t", before.replace('\n', ending));
        blesses(&project, "a.t", &after.replace('\n', ending));
    }
}

#[test]
fn output_that_would_be_misread_is_spelled_out() {
    let first = r">>> printf '>>> a\n...\n#! b\n\377\n\nend'";
    let last = r">>> printf 'a\n\n'";
    let project = plain("", "", &format!("-- a.t --\n{first}\n{last}\n"));
    let spelled = "#! text >>> a\n#! text ...\n#! text #! b\n#! bytes \\xFF\n\nend\n#! no-newline";
    blesses(&project, "a.t", &format!("{first}\n{spelled}\n{last}\na\n#! text\n"));
}

#[test]
fn whatever_is_printed_reads_back() {
    let pieces = [">>> ", "...", "#! ", "|", "```", " ", "\\t", "\\n", "\\n", "\\377", "\\\\", "é", "x"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut step = || {
        let text: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        format!(">>> printf '{text}'\n")
    };
    let project = plain("", "", "");
    for number in 0..10 {
        let session: String = (0..10).map(|_| step()).collect();
        project.write(&format!("{number}.t"), &session);
        project
            .write(&format!("page{number}.md"), format!("- ```\n  {}```\n", session.replace('\n', "\n  ")));
    }
    project.run("bless").exits(0);
    project.run("").exits(0).says("20 passed");
}

#[test]
fn screens_and_statuses_are_rewritten() {
    let project =
        plain("", "", "-- a.t --\n>>> echo; echo hi\n#! screen\n#! | stale\n>>> exit 2\n#! exit 1\n");
    let after = ">>> echo; echo hi\n#! screen\n#! | >>> echo; echo hi\n#! |\n#! | hi\n#! | >>>\n>>> exit 2\n#! exit 2\n";
    blesses(&project, "a.t", after);
}

#[test]
fn own_syntax_and_tables_are_written_in_their_own_way() {
    let syntax = "transcripts = { files = '*.t', syntax = { '' = 'type', '#=> ' = 'text' } }";
    blesses(
        &plain(syntax, "", "-- a.t --\necho 1\n\necho 2\n#=> 3\n"),
        "a.t",
        "echo 1\n#=> 1\n\necho 2\n#=> 2\n",
    );
    let table = plain("transcripts.table = 'a.csv'", "", "-- a.csv --\nsource,text\necho 1; echo 2,\n");
    blesses(&table, "a.csv", "source,text\necho 1; echo 2,\"1\n2\"\n");
}

#[test]
fn a_crash_or_a_loose_check_is_not_blessed() {
    let (crash, loose) = (">>> echo 1\n>>> kill -SEGV $$\n", ">>> echo 1\n>>> echo 2\n#! contains 3\n");
    let project = plain("", "", &format!("-- crash.t --\n{crash}-- loose.t --\n{loose}"));
    project.run("bless").exits(1);
    assert_eq!((&*project.read("crash.t"), &*project.read("loose.t")), (crash, loose));
}
