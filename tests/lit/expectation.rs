//! `check = "filecheck"` in a suite that is not lit's.

use crate::support::{Project, SH};

fn project(field: &str, files: &str) -> Project {
    Project::new(&format!("{SH}[suite.main.fields.patterns]\ncheck = 'filecheck'\n{field}"), files)
}

#[test]
fn a_sidecar_holds_the_directives() {
    let files = "
-- tests/good.sh --
echo 'r1 = 5'; echo 'ret r1'
-- tests/good.check --
CHECK: [[R:r[0-9]]] = 5
CHECK-NEXT: ret [[R]]
-- tests/bad.sh --
echo 'r1 = 5'; echo 'ret r2'
-- tests/bad.check --
CHECK: [[R:r[0-9]]] = 5
CHECK-NEXT: ret [[R]]
";
    let run = project("file = '{stem}.check'", files).run("");
    run.exits(1)
        .has("good=pass bad=fail")
        .says("tests/bad.check:2: error")
        .says("stdout:2: the nearest miss");
}

#[test]
fn the_source_holds_the_directives_under_a_prefix() {
    let files = "
-- tests/good.sh --
echo add > out.ir
# IR-sh: add
# CHECK: for another tool
-- tests/bad.sh --
echo sub > out.ir
# IR-sh: add
-- tests/none.sh --
echo add > out.ir
-- tests/invalid.sh --
echo add > out.ir
# IR-sh: {{(}}
";
    let field = "from = '{source}'\nartifact = 'out.ir'\noptions = '--check-prefix=IR-{engine}";
    let strict = project(&format!("{field}'"), files);
    strict.run("").has("good=pass bad=fail none=error invalid=error").says("tests/bad.sh:2: error");
    strict.run("lint").exits(2).says("tests/invalid.sh:2").says("no directive has the prefix `IR-sh`");
    let lenient = project(&format!("{field} --allow-unused-prefixes'"), files);
    lenient.run("").has("good=pass bad=fail none=pass invalid=error");
    lenient.run("bless bad");
    assert_eq!(lenient.read("tests/bad.sh"), "echo sub > out.ir\n# IR-sh: add\n");
}

#[test]
fn lint_finds_a_misspelled_directive() {
    let project = project("from = '{source}'", "-- tests/a.sh --\necho a\n# CHECK: a\n# CHECK-NXET: b\n");
    project.run("").exits(0);
    project.run("lint").exits(2).says("tests/a.sh:3").says("did you mean `CHECK-NEXT:`?");
}

#[test]
fn a_bad_option_is_an_error() {
    let project = project("from = '{source}'\noptions = '--check-prefx=IR'", "-- tests/a.sh --\n# IR: a\n");
    project.run("").exits(2).says("try --check-prefix");
}
