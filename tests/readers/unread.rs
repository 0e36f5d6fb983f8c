//! What a config or a file states, and a reader could pass over.

use crate::project;
use crate::support::Project;

#[test]
fn each_of_several_globs_has_to_match() {
    let files = "-- t/a.sh --\n-- t/a.md --\n```sh\n```\n-- t/old/b.sh --\n";
    project("files = ['t/*.sh', 't/*.bsah']", files).run("").exits(2).says("`t/*.bsah` matches nothing");
    project("markdown = ['README.md', 't/*.md']", files).run("").exits(2).says("`README.md` matches nothing");
    project("files = 't/*.{sh,bash}'", files).run("").exits(0);
    project("files = ['t/*.sh', 't/old/*.sh']", files).run("t/a.sh").exits(0).has("a=pass");
    project("files = ['t/*.sh', 't/old/*.sh']\nignore = 't/old'", files).run("").exits(0).has("a=pass");
}

#[test]
fn a_sidecar_needs_a_reader_that_has_them() {
    let files = "-- all.list --\na.sh\n-- a.sh --\n-- a.err --\noops\n-- a.meta --\nexit=1\n";
    for (key, field) in [("fields.stderr = '{stem}.err'", "stderr"), ("metadata = '{stem}.meta'", "metadata")]
    {
        let run = project(&format!("table = 'all.list'\n{key}"), files).run("");
        run.exits(2).says(&format!("nothing would read the file of `{field}`"));
    }
}

#[test]
fn a_fixture_that_lost_its_metadata_is_told_so() {
    let suite = "dirs = 't/*'\nsource = 'main.sh'\nmetadata = 'fixture.meta'";
    project(suite, "-- t/a/main.sh --\n-- t/a/expected.out --\n")
        .run("")
        .exits(2)
        .says("has no `fixture.meta`");
}

fn sessions(transcripts: &str, files: &str) -> Project {
    let engine = "[engine.sh]\nrun = 'sh'\nprompt = '> '";
    Project::new(&format!("{engine}\n[suite.main]\ntranscripts = {transcripts}"), files)
}

#[test]
fn a_table_of_steps_has_no_unknown_columns() {
    let rows = "-- a.csv --\nsource,text,exit\necho 1,1,3\n";
    sessions("{ table = 'a.csv' }", rows).run("list").exits(2).says("a.csv:1").says("unknown column `exit`");
    sessions("{ table = { file = 'a.csv', ignore = 'exit' } }", rows).run("list").exits(0);
}

#[test]
fn every_listed_block_of_a_page_is_a_session() {
    let project = sessions("{ files = 'a.md', lang = 'console', one_session = true }", "");
    for (block, message) in [
        ("```console\n$ echo 2\n2\n```\n", "no line here starts with the prompt"),
        ("    ```console\n    > echo 2\n    ```\n", "does not read this as a `console` block"),
    ] {
        project.write("a.md", format!("```console\n> echo 1\n1\n```\n\n{block}"));
        project.run("list").exits(2).says("a.md:6").says(message);
    }
}

#[test]
fn a_column_can_be_for_one_variant() {
    let suite = "table = 'a.csv'\nvariants = ['x', 'y']";
    let files = "-- a.csv --\nsource,stdout,stdout.y\necho 1,1,2\n";
    project(suite, files).run("").has("a#1#x=pass a#1#y=fail");
}

#[test]
fn a_tables_file_has_no_variables() {
    let run = project("table = '{spec}.json'\n[var]\nspec = 'a'", "-- a.json --\n[]").run("");
    run.exits(2).says("only a command has variables");
}

#[test]
fn metadata_past_its_limit_is_refused() {
    let project = project("files = '*.sh'\nmetadata = '{stem}.meta'", "-- a.sh --\n");
    project.write("a.meta", "tags=a\n".repeat(1001));
    project.run("").exits(2).says("a.meta:1001").says("more than 1000 keys");
}

#[test]
fn bare_carriage_returns_hide_no_fields() {
    for (key, fields) in
        [("inline = '#'", "#@ exit: 1\r"), ("front_matter = 'yaml'", "# ---\r# exit: 1\r# ---\r")]
    {
        let project = project(&format!("files = '*.sh'\n{key}"), "");
        project.write("a.sh", "# Only a comment.\r");
        project.run("").exits(0);
        project.write("a.sh", format!("#\r{fields}"));
        project.run("").exits(2).says("a.sh:2").says("carriage return alone");
    }
}

#[test]
fn each_spec_has_examples() {
    let files = "-- a.txt --\n``` example\n.\n```\n-- b.txt --\n``` Example\nfalse\n.\n```\n";
    project("spec = '*.txt'", files).run("").exits(2).says("b.txt").says("has no examples");
}

#[test]
fn bless_does_not_turn_a_checked_banner_into_a_title() {
    let config = "[engine.it]\nrun = '{root}/repl'\nprompt = '> '\n[suite.main]\ntranscripts = '*.t'";
    let files =
        "-- repl --\n#!/bin/sh\necho new; printf '> '; read -r line || true\n-- a.t --\n#! text old\n";
    let project = Project::new(config, files);
    project.run("bless").exits(0);
    assert_eq!(project.read("a.t"), "#! text new\n");
}

#[test]
fn yaml_does_not_end_at_a_nul() {
    let project = project("files = '*.sh'\nfront_matter = 'yaml'", "");
    project.write("a.sh", "# ---\n# title: |\n#   a\0\n# exit: 1\n# ---\n");
    project.run("").exits(2).says("a.sh:3").says("NUL");
}
