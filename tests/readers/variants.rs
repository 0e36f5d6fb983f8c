use crate::{project, refuses};

const SUITE: &str = "files = 't/*.sh'\ninline = '#'\nvariants = ['strict', 'sloppy']
rule = [{ when = 'variant == strict', args = ['on'] }]";

#[test]
fn each_case_runs_in_each_variant() {
    let files = "
-- t/both.sh --
echo ${1-off}
#@ stdout[strict]: on
#@ stdout[sloppy]: old
-- t/one.sh --
#@ variants: strict
test $1 = on
";
    let project = project(SUITE, files);
    project.run("").exits(1).has("both#strict=pass both#sloppy=fail one#strict=pass");
    project.run("t/both.sh#strict").exits(0).has("both#strict=pass");
    project.run("bless").exits(0);
    assert!(project.read("t/both.sh").ends_with("[strict]: on\n#@ stdout[sloppy]: off\n"));
}

#[test]
fn variants_that_disagree_are_not_blessed() {
    let project = project(SUITE, "-- t/a.sh --\necho ${1-off} #@ stdout: old\n");
    project.run("bless").exits(1).says("disagree");
    assert!(project.read("t/a.sh").ends_with("old\n"));
}

#[test]
fn unknown_variants_are_errors() {
    let rows = [
        ("#@ variants: strcit\n", "1", "did you mean `strict`?"),
        ("#@ variants: strict\n#@ exit[sloppy]: 1\n", "2", "nothing reads it"),
    ];
    refuses(SUITE, "t/a.sh", &rows);
    project(&SUITE.replace("== strict", "== strcit"), "-- t/a.sh --\n").run("").exits(2).says("`strict`?");
}
