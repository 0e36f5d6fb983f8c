//! `key=value` files and front matter.

use crate::{from_windows, project, refuses};

pub const FIXTURES: &str = "dirs = 't/*'\nmetadata = 'fixture.meta'
fields.source.key = 'native'
fields.stdout = { key = 'out', path = true }
fields.exit.key = 'status'";

pub const YAML: &str = "files = 't/*.sh'\nfront_matter = 'yaml'";
pub const TOML: &str = "files = 't/*.sh'\nfront_matter = 'toml'";

#[test]
fn values_can_name_files() {
    let meta = "# A comment\n\nnative=main.sh\nout = expected.stdot\nstatus=3\nargs=a=b 'c d'\nstderr=warn\n";
    let files =
        "-- t/a/main.sh --\necho \"$1|$2\"; echo warn >&2; exit 3\n-- t/a/expected.stdot --\na=b|c d\n";
    let project = project(FIXTURES, files);
    for text in [meta.to_owned(), from_windows(meta)] {
        project.write("t/a/fixture.meta", text);
        project.run("").exits(0).has("a=pass");
    }
    project.write("t/a/main.sh", "echo warn >&2");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a/fixture.meta"), from_windows(&meta.replace("=3", "=0")));
    assert_eq!(project.read("t/a/expected.stdot"), "");
}

#[test]
fn bad_lines_are_errors() {
    let rows = [
        ("\nstatsu=1\n", "2", "did you mean `status`?"),
        ("status: 1\n", "1", "expected `key=value`"),
        ("status=\n", "1", "`status` has no value"),
        ("out=absent\n", "1", "which does not exist"),
        ("status.jit=1\n", "1", "no engine `jit`"),
    ];
    refuses(FIXTURES, "t/a/fixture.meta", &rows);
}

#[test]
fn a_fixture_without_its_metadata_is_an_error() {
    let files = "-- t/a/fixture.meta --\nnative=a.sh\n-- t/a/a.sh --\n-- t/b/fixture.mta --\nnative=a.sh\n";
    project(FIXTURES, files).run("").exits(2).says("did you mean `fixture.meta`?");
}

#[test]
fn front_matter_fills_fields() {
    let suite = format!("{YAML}\nfields.phase = {{ key = 'negative.phase', values = ['1.10'] }}");
    let files = "
-- t/lines.sh --
# ------
# ---
# args: [a, b c]
# negative:
#   phase: 1.10
# stdout: |
#   b c
#
#   ---
# exit: { sh: 2 }
# ---
printf '%s\\n\\n---\\n' \"$2\"; exit 2
-- t/block.sh --
cat <<'*/' >/dev/null
/*---
stdout: \"1\\n\"
---*/
*/
echo 2
-- t/none.sh --
";
    project(&suite, files).run("").exits(1).has("lines=pass block=fail none=pass").says("t/block.sh:3");
    let files = "-- t/a.sh --\n# +++\n# args = ['x']\n# [stdout]\n# sh = \"x\\n\"\n# +++\necho $1\n";
    project(TOML, files).run("").exits(0);
}

#[test]
fn bad_front_matter_is_an_error() {
    let deep = format!("# ---\n# a: {}{}\n# ---\n", "{a: ".repeat(40), "}".repeat(40));
    let rows = [
        ("# ---\n# title: é\n# exti: 1\n# ---\n", "3", "did you mean `exit`?"),
        ("# ---\n# exit: 1\n", "1", "no closing `---`"),
        ("# ---\n# exit 1\n# ---\n", "2", "expected `key: value`"),
        ("# ---\n# exit: 1\necho\n# ---\n", "3", "or the closing"),
        ("# ---\n# args: [[a]]\n# ---\n", "2", "only single values"),
        ("# ---\n# title: &a x\n# class: *a\n# ---\n", "3", "aliases"),
        (&deep, "2", "nests more than"),
    ];
    refuses(YAML, "t/a.sh", &rows);
    refuses(TOML, "t/a.sh", &[("# +++\n#\n# exit: 1\n# +++\n", "3", "not valid")]);
}

#[test]
fn bless_follows_the_lines_that_it_moves() {
    let program = "# ---\n# title: t\n# ---\ngrep -n ^exit $0 | cut -d: -f1\nexit 1\n";
    let project = project(YAML, &format!("-- t/a.sh --\n{program}"));
    project.run("bless").exits(0).says("1 file changed");
    assert!(project.read("t/a.sh").contains(r#"# stdout: "7\n""#));
    project.run("").exits(0);
}

#[test]
fn bless_keeps_the_rest_of_front_matter() {
    let before = "# ---\n# exit:  7 # why\n# stdout: | # kept\n#     old\n#\n# title: t\n# ---\necho a; echo b; exit 1\n";
    let project = project(YAML, &format!("-- t/a.sh --\n{before}"));
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.sh"), before.replace('7', "1").replace("old", "a\n#     b"));
}

#[test]
fn bless_uses_a_sidecar_where_front_matter_has_no_room() {
    let program = "# ---\n# { title: t }\n# ---\necho 1\n";
    let project = project(YAML, &format!("-- t/a.sh --\n{program}"));
    project.run("bless").exits(0);
    assert_eq!([project.read("t/a.sh"), project.read("t/a.stdout")], [program, "1\n"]);
}
