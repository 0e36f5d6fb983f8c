use crate::support::Project;
use crate::{from_windows, project, refuses};

pub const SUITE: &str = "sections = 't/*.txt'";

#[test]
fn sections_inherit_the_header_and_can_repeat_a_title() {
    let text = "greet() { echo hello $1; }\n--- args: you\n\n=== a\ngreet $1\n--- stdout\nhello you\n\n\
        === a\ngreet $1; exit 1\n--- args: me\n--- exit: 1\n--- stdout: hello me\n\
        ===\n--- source\ngreet\n--- stdout\nbye\n";
    let project = project(SUITE, "");
    for text in [from_windows(text), text.to_owned()] {
        project.write("t/all.txt", text);
        project.run("").exits(1).has("all#a=pass all#a-2=pass all#3=fail").says("t/all.txt:18");
    }
}

#[test]
fn a_projects_own_patterns_split_a_file() {
    let suite = r"sections = { files = 't/*.txt', start = '=+\n(?<title>[^\n]*)\n=+$', parts.stdout = '-{3,}$', trim = 'both', prelude = false }";
    let text = "Prose.\n====\nold one\n====\n\necho 1\n\n-----\n\n0\n\n====\nnew\n====\necho 2\n";
    let blessed = text.replace('0', "1") + "-----\n2\n";
    let project = project(suite, "");
    for save in [from_windows, str::to_owned] {
        project.write("t/a.txt", save(text));
        project.run("").exits(1).has("a#old_one=fail a#new=fail");
        project.run("bless").exits(0);
        assert_eq!(project.read("t/a.txt"), save(&blessed));
    }
}

#[test]
fn bless_overrides_the_header_and_leaves_it_alone() {
    let project = project(SUITE, "-- t/a.txt --\n--- stdout: 1\n=== a\necho 2\n=== b\necho 1\n");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.txt"), "--- stdout: 1\n=== a\necho 2\n--- stdout\n2\n=== b\necho 1\n");
}

#[test]
fn bless_escapes_what_plain_lines_cannot_hold() {
    let rows = [
        ("printf a", "", "--- stdout::\na\n"),
        (r"printf 'a\r\nb \n\n'", "--- stdout\nold\n", "--- stdout::\na\\r\\n\nb \\n\n\\n\n"),
        ("echo === x", "--- stdout\n", "--- stdout::\n\\x3D== x\\n\n"),
        ("echo a; echo b", "--- stdout: old\n", "--- stdout\na\nb\n"),
        ("echo a", "--- stdout:: a\n", "--- stdout\na\n"),
        ("printf ab", "--- stdout:: a\nb\n", "--- stdout:: a\nb\n"),
    ];
    let project = project(SUITE, "");
    for (program, old, new) in rows {
        project.write("t/a.txt", format!("=== a\n{program}\n{old}\n=== b\n"));
        project.run("bless").exits(0);
        assert_eq!(project.read("t/a.txt"), format!("=== a\n{program}\n{new}\n=== b\n"));
    }
}

#[test]
fn a_projects_own_parts_hold_any_whole_lines_that_read_back() {
    let project = project("sections = { files = 't/*.txt', parts.stdout = '---$' }", "");
    let text = "=== a\nprintf 'a\\r\\n'\n---\n";
    project.write("t/a.txt", text);
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.txt"), format!("{text}a\r\n"));
    project.run("").exits(0);
    let rows = [
        ("echo; echo", "blank line"),
        ("echo === x", "would start a section"),
        ("printf a", "final newline"),
    ];
    for (program, why) in rows {
        project.write("t/a.txt", format!("=== a\n{program}\n"));
        project.run("bless").exits(1).says(why);
    }
}

#[test]
fn slips_are_errors() {
    let rows = [
        ("=== a\n--- stdout:: \\q\n", "2", "not an escape"),
        ("=== a\n--- stdot\n", "2", "did you mean `stdout`?"),
        ("=== a\n--- exit: 1\nlost\n", "3", "nothing reads the text below"),
        ("=== a\n--- stdout\n--- stdout\n", "4", "stated twice"),
    ];
    refuses(SUITE, "t/a.txt", &rows);
    project(SUITE, "-- t/a.txt --\n== a\n").run("").exits(2).says("nothing in this file starts a case");
}

#[test]
fn a_header_cannot_multiply_without_bound() {
    let project = project(SUITE, "");
    project.write("t/a.txt", "#".repeat(1 << 20) + "\n" + &"===\n".repeat(300));
    project.run("list").exits(2).says("inherit more than 256 MiB");
}

/// A program, its input and its output, with a blank line after them; or `!` and a program that fails.
const PARAGRAPHS: &str = r"fields.fails = true
rule = [{ when = 'fails', exit = 1 }]
sections.files = 't/*.txt'
sections.parts = {}
sections.start = ['(?<fails>!)\n(?<source>.+)$', '(?<source>.+)\n(?<stdin>.+)(?:\n|\z)(?<stdout>(?:.+(?:\n|\z))*)']";

#[test]
fn the_groups_of_a_start_can_hold_the_whole_case() {
    let text = "cat; echo b\na\na\nb\n\ncat\nc\nold\n\n!\nexit 1\ncat\nd\nd\n";
    let project = project(PARAGRAPHS, "");
    for save in [from_windows, str::to_owned] {
        project.write("t/a.txt", save(text));
        project.run("").exits(1).has("a#1=pass a#2=fail a#3=pass a#4=pass");
        project.run("bless").exits(0);
        assert_eq!(project.read("t/a.txt"), save(&text.replace("old", "c")));
    }
    refuses(PARAGRAPHS, "t/a.txt", &[("cat\na\na\n\nlost\n", "5", "nothing reads the text below")]);
}

const SHELLS: &str = r"[engine.a]
run = 'sh {source} a'
[engine.b]
run = 'sh {source} b'
[suite.main]
other_engines = ['c']
[suite.main.sections]
files = 't/*.txt'
start = '#### (?<title>.*)'
parts = [
  '## (?:ON (?<engine>\S+) )?(?<key>\w+)-json: (?<json>.*)',
  '## (?:ON (?<engine>\S+) )?(?<key>[A-Z]+):$',
  '## (?:ON (?<engine>\S+) )?(?<key>\S+): *(?<value>.*)',
]
end = '## END'
ignore = '# '
";

#[test]
fn parts_can_name_engines_hold_json_and_end() {
    let text = "#### blank\necho\n## stdout:\n# why\n\n\
        #### block\necho $1\n## STDOUT:\nc\n## END\n# why\n## ON a stdout: a\n## ON b/c STDOUT:\nb\n## END\n\
        #### json\nprintf '\\t'\n## ON a/b stdout-json: \"\\u0009\"\n\
        #### code\n# why\n## source: echo 1\n## stdout: 1\n";
    let project = Project::new(SHELLS, "");
    for save in [from_windows, str::to_owned] {
        project.write("t/a.txt", save(text));
        project.run("").exits(0).says("8 passed");
        project.write("t/a.txt", save(&text.replace("u0009", "n").replace("stdout:\n", "stdout: x\n")));
        project.run("").exits(1).says("4 passed, 4 failed");
        project.run("bless").exits(0);
        assert_eq!(
            project.read("t/a.txt"),
            save(&text.replace("u0009", "t").replace("stdout:\n", "stdout: \n"))
        );
    }
    for (text, message) in [
        ("#### a\n## STDOUT:\n## END\n# why\nexit 3\n", "t/a.txt:5"),
        ("#### a\n## stdot: x\n", "did you mean `stdout`?"),
        ("#### a\n## ON a/d stdout: x\n", "has no engine `d`"),
        ("#### a\n## stdout-json: x\n", "expected a JSON string"),
    ] {
        project.write("t/a.txt", text);
        project.run("").exits(2).says(message);
    }
    project.write("t/a.txt", "#### a\ntrue\n## stdout: x\n");
    project.run("bless").exits(1).says("cannot be empty");
}

#[test]
fn a_file_can_be_one_case_with_blocks_at_its_end() {
    let suite = "sections = { files = 't/*.txt', start = [], parts.stdout = '<out>$', end = '</out>$' }";
    let project = project(suite, "-- t/a.txt --\necho 1\n<out>\n0\n</out>\n");
    project.run("t/a.txt").has("a=fail").says("t/a.txt:3");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.txt"), "echo 1\n<out>\n1\n</out>\n");
    project.write(
        "crosscheck.toml",
        project.read("crosscheck.toml").replace("parts.stdout", "parts.'stdout[sh]'"),
    );
    project.run("").exits(2).says("(?<engine>...)");
}
