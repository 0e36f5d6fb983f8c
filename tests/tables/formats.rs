//! Each format, as it is meant to be written, as it is really saved, and broken.

use crate::support::Project;
use crate::{project, table};

/// Each table has the same rows: `a` and `b` pass, and `c` expects the wrong status.
const ALIKE: &[(&str, &str, &str)] = &[
    ("t.tsv", "", "id\tsource\tstdout\texit\na\techo 'é,\"'\té,\"\t\nb\texit 3\t\t3\nc\texit 4\t\t5\n"),
    ("t.csv", "", "id,source,stdout,exit\na,\"echo 'é,\"\"'\",\"é,\"\"\",\nb,exit 3,,3\nc,exit 4,,5\n"),
    ("t.csv", "", "id,source,stdout,exit\na,\"echo 1\necho 2\",\"1\n2\n\",\nb,exit 3,,3\nc,exit 4,,5\n"),
    ("t.csv", "", "id,source,args,stdout\na,echo $2; echo $1,x 'y z',\"y z\nx\"\nb,true,,\nc,false,,\n"),
    ("t.csv", "", "sep=;\nID;Source;Exit\na;true;\nb;exit 3;3\nc;exit 4;5\n"),
    ("t.csv", "", "Our tests,,,\n,,,\nid,source,exit,\na,true,,\n,,,\nb,exit 3,3,\nc,exit 4,5,\n,,,\n"),
    ("t.csv", "", "id, source, exit\na,  true,\nb,  \"exit 3\", 3\nc,  exit 4, 5\n"),
    ("t.csv", "columns = ['id', 'source', 'exit']", "a,true,\nb,exit 3,3\nc,exit 4,5\n"),
    (
        "t.tsv",
        "",
        "\"id\"\t\"source\"\t\"exit\"\n\"a\"\t\"true\"\t\nb\t\"exit \"\"3\"\"\"\t3\nc\texit 4\t5\n",
    ),
    (
        "t.tsv",
        "empty = '-'",
        "# Tests\n#id\tsource\texit\na\ttrue\t-\n# Statuses\nb\texit 3\t3\nc\texit 4\t5\n",
    ),
    ("t.tsv", "ignore = 'note'", "id\tsource\tnote\texit.sh\na\ttrue\tx\t\nb\texit 3\t\t3\nc\texit 4\t\t5\n"),
    ("t.tsv", "", "id\tsource\tReject\texit\na\ttrue\tFALSE\t\nb\texit 3\tTRUE\t\nc\texit 4\t\t5\n"),
    ("t.txt", "columns = ['id', 'exit', 'source']", "# Tests\na 0 true\nb  3  exit 3 # why\nc 5 exit 4\n"),
    (
        "t.json",
        "",
        r#"[{"id": "a", "source": "echo $1$X", "args": ["1 2"], "env": {"X": 3}, "stdout": "1 23\n", "exit": null},
{"id": "b", "source": "exit 3", "exit": 3},
{"id": "c", "source": "exit 4", "exit": 5}]
"#,
    ),
    (
        "t.json",
        "rows = 'all.tests'",
        r#"{"version": 1, "all": {"tests": {"a": {"source": "true"},
"b": {"source": "exit 3", "exit": 3}, "c": {"source": "exit 4", "exit": 5}}}}
"#,
    ),
    (
        "t.jsonl",
        "columns = ['id', 'source', 'exit']",
        "[\"a\", \"true\"]\n\n[\"b\", \"exit 3\", 3]\n[\"c\", \"exit 4\", 5]\n",
    ),
    (
        "t.toml",
        "",
        "[[case]]\nid = 'a'\nsource = '''\necho 1\necho 2'''\nstdout = \"\"\"\n1\n2\n\"\"\"\n\
         [[case]]\nid = 'b'\nsource = 'exit 3'\nexit = 0x3\n[[case]]\nid = 'c'\nsource = 'exit 4'\nexit = 5\n",
    ),
    (
        "t.toml",
        "",
        "a.source = 'true'\nb = { source = 'exit 3', exit = 3 }\n[c]\nsource = 'exit 4'\nexit = 5\n",
    ),
];

#[test]
fn every_format_reads_alike_however_it_was_saved() {
    for (file, options, clean) in ALIKE {
        let mut saved = vec![
            (*clean).to_owned(),
            format!("\u{feff}{}", clean.trim_end_matches('\n').replace('\n', "\r\n")),
        ];
        saved.extend(file.ends_with("sv").then(|| clean.replace('\n', "\r")));
        for content in saved {
            println!("{file}: {content:?}");
            table(file, options, &content).run("--no-cache").exits(1).has("t#a=pass t#b=pass t#c=fail");
        }
    }
}

#[test]
fn a_malformed_table_gets_its_file_line_and_cause() {
    let deep = format!("[\n{}{}]", "[".repeat(100_000), "]".repeat(100_000));
    let deep_toml = format!("\na = {}", "[".repeat(100_000));
    let broken: &[(&str, &[u8], &str)] = &[
        ("t.tsv:3", b"id\tsource\na\ttrue\nb true\n", "this row has 1 column, and the table has 2"),
        ("t.csv:2", b"id,source\na,echo 1,2\n", "this row has 3 columns, and the table has 2"),
        ("t.csv:4", b"id,source\na,\"true\ntrue\"\nb,\"true\nc,true\n", "this quote is never closed"),
        ("t.csv:2", b"id,source\na,\"echo \"x\"\"\n", "goes on after its closing quote"),
        ("t.tsv:2", b"id\tsource\na\t\"echo \"\"x\"\"\"\n", "set `quotes = true` if a spreadsheet"),
        ("t.tsv:1", b"id\tsource\tstdot\na\ttrue\t\n", "did you mean `stdout`?"),
        ("t.tsv:1", b"id\tsource\texit[zh]\na\ttrue\t\n", "has no engine `zh`"),
        ("t.tsv:1", b"id\tsource\tSource\na\ttrue\tfalse\n", "two columns are named `Source`"),
        ("t.tsv:1", b"a\tfalse\nid\tsource\nz\ttrue\n", "this row is above the header on line 2"),
        ("t.csv:2", b"id,source,\na,true,1\n", "this cell's column has no name"),
        ("t.csv:3", b"id,source\na,true\na,true\n", "`t.csv#a` is listed twice"),
        ("t.csv:2", b"id,source\n,true\n", "this row has no `id`"),
        ("t.csv:2", b"id,source\na,echo caf\xe9\n", "save it as UTF-8"),
        ("t.csv:1", b"\xff\xfei\0d\0", "UTF-16"),
        ("t.csv", b"\n", "this table is empty"),
        ("t.dat", b"id,source\n", "set `format`"),
        ("t.json:3", b"[\n{\"source\": \"true\"}\n{}]", "this is not valid JSON: expected `,` or `]`"),
        ("t.json:2", b"[{\"source\": \"true\", \"exit\": 1,\n\"exit\": 0}]", "`exit` is stated twice"),
        ("t.json:2", b"{\"a\": {\"source\": \"false\"},\n\"a\": {\"source\": \"true\"}}", "listed twice"),
        ("t.json:2", b"{\"v\": 1,\n\"tests\": [{}]}", "set `rows = \"tests\"`"),
        ("t.json:2", deep.as_bytes(), "nests at most 32 deep"),
        ("t.jsonl:2", b"{\"source\": \"true\"}\n{\"source\": \"tr", "this is not valid JSON"),
        ("t.jsonl:2", b"{\"source\": \"true\"}\n{\"source\": \"true\", \"exti\": 1}", "did you mean `exit`?"),
        ("t.toml:3", b"[[case]]\nsource = 'true'\nsource = 'false'\n", "this is not valid TOML"),
        ("t.toml:2", deep_toml.as_bytes(), "this is not valid TOML"),
    ];
    for (place, content, cause) in broken {
        table(place.split(':').next().unwrap(), "", content).run("").exits(2).says(place).says(cause);
    }
}

#[test]
fn a_missing_table_and_one_without_rows_prove_nothing() {
    project("table = ['t.tsv', 'gone.tsv']", "-- t.tsv --\nsource\ntrue\n")
        .run("")
        .exits(2)
        .says("no table `gone.tsv`");
    table("t.tsv", "", "id\tsource\n").run("").exits(2).says("has no cases");
}

#[test]
fn quotes_in_tsv_are_what_the_config_says() {
    let content = "source\tstdout\necho '\"a,b\"'\t\"a,b\"\n";
    table("t.tsv", "quotes = false", content).run("").has("t#1=pass");
    table("t.tsv", "quotes = true", content).run("").has("t#1=fail");
}

#[test]
fn an_edit_runs_only_its_row_and_a_failure_points_at_it() {
    let project = table("t.csv", "", "id,source,stdout\na,echo 1,1\nb,echo 2,2\n");
    project.run("").exits(0);
    project.write("t.csv", "id,source,stdout\na,echo 1,1\nb,echo 2,3\n");
    project.run("").has("t#a=pass t#b=fail").says("t.csv:3");
    project.run("t.csv#a").has("t#a=pass");
}

#[test]
fn columns_choose_the_checks_the_command_and_the_engines() {
    let config = r#"
        engine = { one.run = "sh {source}", two.run = "sh {source}" }
        [suite.main]
        table = "t.csv"
        fields = { kind.values = ["run", "parse", "reject"], engines.key = "on" }
        rule = [{ when = "kind == parse", run = "sh -n {source}" }, { when = "kind == reject", reject = true }]
    "#;
    let rows = "-- t.csv --\nid,kind,on,source\na,parse,one,false\nb,reject,,false\nc,run,two,false\nd,rnu,one,true\n";
    let run = Project::new(config, rows).run("");
    run.has("t#a:one=pass t#b:one=pass t#b:two=pass t#c:two=fail t#d:one=error").says("did you mean `run`?");
}

#[test]
fn json_expectations_can_be_written_in_place() {
    let rows = r#"-- t.json --
        [{"source": "echo '{\"b\":2,\"a\":[1]}'", "stdout": {"a": [1], "b": 2}}, {"source": "echo [2]", "stdout": [1]}]"#;
    project("table = 't.json'\nfields.stdout.compare = 'json'", rows).run("").has("t#1=pass t#2=fail");
}

#[test]
fn a_command_prints_cases() {
    let project = project(
        "table.run = 'sh {root}/{printer}'\n[var]\nprinter = 'print.sh'",
        r#"-- print.sh --
        echo '{"id": "a", "source": "printf 1", "stdout": "1"}'
        echo '{"id": "b", "source": "printf 1", "stdout": "2"}'
        "#,
    );
    project.run("").exits(1).has("main#a=pass main#b=fail");
    project.run("bless").says("it comes from a command");
    let good = "echo '{\"source\": \"true\"}'\n";
    project.write("print.sh", format!("{good}echo broke >&2; exit 1"));
    project.run("").exits(2).says("the command failed").says("broke").says("crosscheck.toml:4");
    project.write("print.sh", format!("{good}echo warning"));
    project.run("").exits(2).says("in line 2 of the command's output: this is not valid JSON");
    project.write("print.sh", "");
    project.run("").exits(2).says("has no cases");
}
