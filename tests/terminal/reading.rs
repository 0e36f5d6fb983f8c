//! The ways to write a session, and slips in them.

use crate::plain;
use crate::support::Project;

#[test]
fn a_slip_is_an_error_with_its_place() {
    let slips = [
        ("", "a.t", "no line here starts with the prompt"),
        ("$ echo 1\n1\n", "a.t", "no line here starts with the prompt"),
        (">>>echo 1\n1\n>>> true\n", "a.t:1", "almost starts with the prompt"),
        ("  >>> echo 1\n  1\n", "a.t:1", "almost starts with the prompt"),
        (">>> echo 1\r1\r", "a.t:1", "carriage return"),
        (">>> echo 1\n#! any\n", "a.t", "this session checks nothing"),
        (">>> true\n#! contians 1\n", "a.t:2", "did you mean `contains`?"),
        (">>> true\n#! contains\n", "a.t:2", "needs some text"),
        (">>> true\n#! lines\n", "a.t:2", "checks nothing"),
        (">>> true\n#! quiet please\n", "a.t:2", "takes no text"),
        (">>> true\n#! matches (\n", "a.t:2", "not a valid regex"),
        (">>> true\n#! await x*\n", "a.t:2", "would not wait"),
        (">>> true\n#! no-newline\n", "a.t:2", "must follow a line of output"),
        (">>> true\n#! stderr_excludes x\n", "a.t:2", "one stream"),
        (">>> true\n#! | more\n", "a.t:2", "must follow another"),
        (">>> true\n#! reply cursr none\n", "a.t:2", "did you mean `cursor`?"),
        ("#! keys Tba\n", "a.t:1", "did you mean `Tab`?"),
        ("#! keys \"open\n", "a.t:1", "never closed"),
        ("#! keys Enter \"echo\" Enter\n", "a.t:1", "ends with its first Enter"),
        ("#! send \\q\n", "a.t:1", "not an escape"),
        ("#! resize 0x80\n", "a.t:1", "not a size"),
    ];
    let project = plain("", "", "");
    for (session, place, message) in slips {
        project.write("a.t", session);
        project.run("").exits(2).says(place).says(message);
    }
}

#[test]
fn a_slip_in_the_config_is_an_error() {
    let slips = [
        ("", "needs a `prompt`", "terminal.size = '24x80'"),
        ("", "has no `prompt`", ""),
        ("", "matches empty text", "prompt = { pattern = '>*' }"),
        ("", "cannot be batched", "prompt = '> '\nbatch = true"),
        ("", "is not a query", "prompt = '> '\nterminal.replies.cel = 'none'"),
        ("", "would be lost", "prompt = '> '\nstdin = 'x'"),
        ("transcripts.paste = true", "does not go with `files`", "prompt = '> '"),
        ("transcripts.syntax.x = 'tpye'", "did you mean `type`?", "prompt = '> '"),
    ];
    for (suite, message, engine) in slips {
        let config =
            format!("[suite.main]\ntranscripts.files = '*.t'\n{suite}\n[engine.sh]\nrun = 'sh'\n{engine}\n");
        Project::new(&config, "-- a.t --\n> true\n").run("").exits(2).says(message);
    }
}

#[test]
fn a_transcript_reads_the_same_however_it_was_saved() {
    let clean = ">>> echo one\none\n>>> \n>>> echo two\ntwo\n";
    let project = plain("", "", "");
    let variants = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.trim_end().to_owned(),
        format!("A title\n\n{clean}\n \n"),
        clean.replace(" \n", "\n"),
    ];
    for (index, variant) in variants.iter().enumerate() {
        project.write(&format!("{index}.t"), variant);
    }
    project.run("").has("0=pass 1=pass 2=pass 3=pass 4=pass");
}

#[test]
fn a_transcript_can_set_the_fields_of_its_case() {
    let files = "
-- env.t --
#! env WORD=hello
>>> echo $WORD
hello
-- known.t --
#! xfail not yet
>>> echo 1
2
-- skipped.t --
#! skip
>>> sleep 600
";
    plain("", "", files).run("").has("env=pass known=xfail skipped=skip");
}

const PAGE: &str = "
-- a.md --
```console
>>> x=1
```

```sh
not a session
```

> ```
> >>> echo \"[$x]\"
> [1]
> ```
";

#[test]
fn markdown_blocks_are_sessions_apart_or_together() {
    plain("", "", PAGE).run("").has("a#1=pass a#2=fail").says("a.md:11: stdout of");
    plain("transcripts = { files = '*.md', one_session = true }", "", PAGE).run("").has("a=pass");
    plain("transcripts = { files = '*.md', lang = 'console' }", "", PAGE).run("").has("a#1=pass");
    plain("transcripts = { files = '*.md', lang = 'sh' }", "", PAGE).run("").exits(2).says("a.md:5");
}

#[test]
fn a_check_for_one_engine_leaves_the_others_their_default() {
    let other = "[engine.other]\nextends = 'plain'";
    let files =
        "-- a.t --\n>>> echo 1\n#! stdout[plain] 1\n-- b.t --\n>>> echo 1\n#! stdout_contains[other] 1\n";
    plain("", other, files).run("").has("a:plain=pass a:other=fail b:plain=fail b:other=pass");
}

#[test]
fn a_project_keeps_its_own_syntax() {
    let suite = r#"
defaults.stdout = false
transcripts.files = "*.t"
transcripts.syntax = { "" = "type", ";" = "note", ";=>" = "lines", ";/" = "pattern", ";soft" = "soft" }
"#;
    let files = "
-- right.t --
;; A comment.
echo ignored

echo noise; echo ab; echo 3
;/a.
;=>3
;soft
echo 1
;=>2
-- wrong.t --
echo 33
;=>3
;soft
echo 1
";
    let project = plain(suite, "", files);
    project.run("").has("right=pass wrong=fail").says("soft: right.t [plain]: right.t:9: stdout of `echo 1`");
    assert_eq!(project.read(".crosscheck/collected/soft.log").lines().count(), 1);
}

const TABLE: &str =
    "transcripts = { table = 'a.tsv', columns.scenario = 'id', kinds.output = ['lines', 'quiet'] }";

#[test]
fn rows_of_a_table_are_steps() {
    let rows = "-- a.tsv --
id\tsource\tkind\ttext
state\tx=1\tquiet\t
\techo $x\toutput\t1
\t\texcludes\t2
\techo exact\t\texact
\techo oops: bad\terror\tbad
fresh\techo \"[$x]\"\toutput\t[]
loud\techo 1; echo oops:\toutput\t1
silent\techo 1\t\t
";
    let run = plain(TABLE, "terminal.diagnostic = 'oops:'", rows).run("");
    run.has("a#state=pass a#fresh=pass a#loud=fail a#silent=fail").says("a.tsv:8");
}

#[test]
fn a_row_that_checks_nothing_is_an_error() {
    for (row, message) in
        [("true\toutput\t", "checks nothing"), ("true\touptut\tx", "did you mean `output`?")]
    {
        let project = plain(
            TABLE,
            "terminal.diagnostic = 'oops:'",
            &format!("-- a.tsv --\nsource\tkind\ttext\n{row}\n"),
        );
        project.run("").exits(2).says("a.tsv:2").says(message);
    }
}
