//! What a command is given: words, input, directory and environment.

use crate::support::Project;

const FILES: &str = "
-- tests/g/a.sh --
program
-- tests/g/a.stdin --
input
-- tests/g/a.env --
# comment
X=1
-- tests/g/data --
content
";

/// Expects the last of `steps` to print `expected`.
#[track_caller]
fn check(steps: &str, keys: &str, expected: &str) {
    let config = format!(
        "var.word = 'a b'\nengine.it.steps = [{steps}]\n[suite.main]\nfiles = 'tests/*/*.sh'\n\
         fields.env.file = '{{stem}}.env'\n{keys}"
    );
    let project = Project::new(&config, FILES);
    project.write("tests/g/a.stdout", expected);
    project.run("").has("a=pass");
}

#[test]
fn built_in_names() {
    check("'echo {group} {suite} {engine} {case} {home}'", "", "g main it tests/g/a.sh $HOME\n");
    check("'echo {arch} {cache}'", "", &format!("{} $ROOT/.crosscheck/engines/it\n", std::env::consts::ARCH));
    check("{ run = 'echo yes' }, { run = 'echo no', when = 'dir != \"tests/g\"' }", "", "yes\n");
}

#[test]
fn a_field_is_its_content_in_text_and_its_path_in_a_word() {
    let cat = |text: &str| format!("{{ run = 'cat', stdin = '{text}{{stdin}}' }}");
    check(&cat("{source}"), "", "program\ninput\n");
    check(&cat("{source:path} {dir} {word:if=yes} "), "", "$ROOT/tests/g/a.sh $ROOT/tests/g yes input\n");
    let read = "'cat {it}'";
    check(read, "fields.it = { path = true, from = 'data' }", "content\n");
    check(read, "fields.it.path = true\ndefaults.it = 'data'", "content\n");
    check("'echo {it:path}'", "fields.it = 'data'", "$ROOT/tests/g/data\n");
    check("'echo {it:path}'", "fields.it = { file = 'data', replace = { con = 'in' } }", "data\n");
    let each = "fields.it.split = 'words'\ndefaults.it = 'data a.stdin'\nfields.source.from = [{ file = '{dir}/{it}' }, '{source}']";
    check("'cat {source}'", each, "content\ninput\nprogram\n");
    check("'cat {source}'", "fields.source.capture = 'gram'", "gram");
    check("'cat {source}'", "fields.source.replace = { pro = 'dia' }", "diagram\n");
}

#[test]
fn a_value_stays_one_word_in_any_quotes_of_a_script() {
    check(
        r#"{ shell = '''printf '[%s]' \" {word} "\" {word}" \' {word}''' }"#,
        "",
        r#"["][a b][" a b]['][a b]"#,
    );
}

#[test]
fn only_a_copied_file_is_named_by_its_copy() {
    check("'echo {source}'", "copy = '{source}'", "a.sh\n");
    check("'echo {source}'", "copy = { from = 'tests', to = 'in' }", "in/g/a.sh\n");
    check("'cat {source}'", "fields.source.from = ['{source}', 'x']\ncopy = '{source}'", "program\nx");
    check("{ shell = 'cat ~/rc' }", "copy = { from = 'tests/g/data', to = '../home/rc' }", "content\n");
}

#[test]
fn input_and_variables_go_to_the_last_step_unless_another_takes_them() {
    let steps = |first: &str| {
        format!(
            "{{ name = 'first', shell = 'cat >seen; echo $X >>seen'{first} }}, {{ shell = 'cat seen -; echo $X' }}"
        )
    };
    check(&steps(""), "", "\ninput\n1\n");
    check(&steps(", stdin = '{stdin}'"), "", "input\n\n1\n");
    check(&steps(", stdin = '{word}'"), "", "a b\ninput\n1\n");
    check(&steps(""), "fields.env.steps = 'first'", "1\ninput\n\n");
    check(&steps(""), "fields.env.steps = 'all'", "1\ninput\n1\n");
}

#[test]
fn a_step_has_a_directory_of_its_own() {
    for (cwd, expected) in [("sub", "$TMP/sub\n"), ("{tmp}/sub", "$TMP/sub\n"), ("{root}", "$ROOT\n")] {
        check(&format!("'mkdir sub', {{ run = 'pwd', cwd = '{cwd}' }}"), "", expected);
    }
}

#[test]
fn what_cannot_be_filled_in_is_an_error() {
    for (keys, file, message) in [
        ("copy = { from = 'tests', to = '../out' }", "", "outside the scratch directory"),
        ("copy = { from = 'tests', to = '/out' }", "", "outside the scratch directory"),
        ("fields.env = '{stem}.it'", "=1", "expected NAME=value"),
        ("fields.env = '{stem}.it'", "export X=1", "expected NAME=value"),
        ("fields.timeout = '{stem}.it'", "soon", "expected a number of seconds"),
        ("fields.it = '{stem}.gone'\nenv.X = '{it}'", "", "the case has no `a.gone`"),
        ("rule = [{ when = 'listed(\"tests\")', skip = true }]", "", "cannot read tests"),
    ] {
        let project = Project::new(&format!("{}{keys}", crate::support::SH), "-- tests/a.sh --\n");
        if !file.is_empty() {
            project.write("tests/a.it", file);
        }
        project.run("").exits(2).says(message);
    }
}

#[test]
fn a_rule_replaces_the_engines_of_a_default_and_adds_to_those_of_a_case() {
    let config = "engine.a.run = 'true'\nengine.b.run = 'true'\nengine.c.run = 'true'\n[suite.main]\n\
                  files = 'tests/*.my'\nfields.engines = '{stem}.engines'\ndefaults.engines = ['a']\nrule = [{ engines = ['b'] }]";
    let project = Project::new(config, "-- tests/x.my --\n-- tests/y.my --\n-- tests/y.engines --\nc\n");
    project.run("").has("x:b=pass y:b=pass y:c=pass");
    project.write("tests/y.a.stdout", "");
    project.run("").exits(2).says("the case's `engines` leave out a");
}

#[test]
fn a_batch_has_no_files_and_no_merged_output() {
    for field in ["output = '{stem}.it'", "it = { file = '{stem}.it', artifact = 'out' }"] {
        let config = format!(
            "engine.it = {{ run = 'cat', batch = true }}\n[suite.main]\nfiles = '*.my'\nfields.{field}"
        );
        Project::new(&config, "-- a.my --\n-- a.it --\n")
            .run("")
            .has("a=error")
            .says("a batch has no artifacts");
    }
}
