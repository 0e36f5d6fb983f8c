//! Bless rewrites cells, and nothing else.

use fastrand::Rng;

use crate::{project, table};

const ROWS: usize = 12;
const PIECES: &[&str] = &[
    "a", "é", "😀", " ", "\n", "\n", "\r\n", "\t", ",", ";", "\"", "\"\"\"", "'", "\\", "#", "=", "{", "\0",
    "\x1b", "\x7f",
];

/// A row's id, source, and what it states of stdout and the status.
type Row = (String, String, Option<String>, Option<u8>);

struct Format {
    file: &'static str,
    /// More keys of the suite.
    config: &'static str,
    write: fn(&[Row]) -> String,
}

const ESCAPES: &str = "fields.stdout.decode = 'escapes'\nfields.stderr.decode = 'escapes'";
const FORMATS: &[Format] = &[
    Format { file: "t.tsv", config: ESCAPES, write: |rows| delimited(rows, "\t") },
    Format { file: "t.csv", config: "", write: |rows| delimited(rows, ",") },
    Format { file: "t.csv", config: ESCAPES, write: |rows| delimited(rows, "; ") },
    Format {
        file: "t.json",
        config: "",
        write: |rows| format!("[\n{}\n]\n", keyed(rows, "  {@}", ": ", ", ").join(",\n")),
    },
    Format { file: "t.jsonl", config: "", write: |rows| keyed(rows, "{@}\n", ":", ",").concat() },
    Format {
        file: "t.toml",
        config: "",
        write: |rows| keyed(rows, "[[case]]\n@\n\n", " = ", " # note\n").concat(),
    },
    Format {
        file: "t.toml",
        config: "",
        write: |rows| format!("case = [\n{}]\n", keyed(rows, "{ @ },\n", " = ", ", ").concat()),
    },
];

fn delimited(rows: &[Row], separator: &str) -> String {
    let line = |(id, source, stdout, exit): &Row| {
        let exit = exit.map(|exit| exit.to_string()).unwrap_or_default();
        [id, stdout.as_deref().unwrap_or_default(), source, &exit].join(separator) + "\n"
    };
    ["id", "stdout", "source", "exit\n"].join(separator) + &rows.iter().map(line).collect::<String>()
}

/// Each row's members, in place of the `@` of `frame`.
fn keyed(rows: &[Row], frame: &str, colon: &str, comma: &str) -> Vec<String> {
    let row = |(id, source, stdout, exit): &Row| {
        let mut members = vec![format!("\"id\"{colon}{id:?}"), format!("\"source\"{colon}{source:?}")];
        members.extend(stdout.iter().map(|stdout| format!("\"stdout\"{colon}{stdout:?}")));
        members.extend(exit.map(|exit| format!("\"exit\"{colon}{exit}")));
        frame.replace('@', &members.join(comma))
    };
    rows.iter().map(row).collect()
}

/// Every third row passes as it is. The others print random text, without the `banned` pieces.
/// A plain cell holds whole lines.
fn random_row(rng: &mut Rng, number: usize, is_plain: bool, banned: &[&str]) -> Row {
    if number.is_multiple_of(3) {
        return (format!("keep{number}"), ": same".into(), None, None);
    }
    let pieces =
        (0..rng.usize(..8)).filter_map(|_| rng.choice(PIECES)).filter(|piece| !banned.contains(piece));
    let octal: String = pieces.flat_map(|piece| piece.bytes()).map(|byte| format!("\\{byte:03o}")).collect();
    let end = if is_plain { "\\n" } else { "" };
    let source = format!("printf '{octal}{end}' && exit {}", rng.u8(..3));
    (format!("row{number}"), source, rng.bool().then(|| "stale".into()), rng.bool().then(|| rng.u8(..3)))
}

#[test]
fn a_run_after_bless_passes_and_a_second_bless_changes_nothing() {
    for (format, seed) in FORMATS.iter().flat_map(|format| (0..4).map(move |seed| (format, seed))) {
        let (mut rng, is_windows) = (Rng::with_seed(seed), seed % 2 == 1);
        let is_plain = format.file == "t.csv" && format.config.is_empty();
        // A CSV file with CRLF has no way to say CR; the test of refusals has that.
        let banned: &[&str] = if is_windows && is_plain { &["\r\n"] } else { &[] };
        let rows: Vec<Row> = (0..ROWS).map(|number| random_row(&mut rng, number, is_plain, banned)).collect();
        let mut before = (format.write)(&rows);
        if is_windows {
            before = format!("\u{feff}{}", before.trim_end_matches('\n').replace('\n', "\r\n"));
        }
        println!("{}, seed {seed}:\n{before}", format.file);
        let quotes = if format.file == "t.tsv" { ", quotes = false" } else { "" };
        let project =
            project(&format!("table = {{ file = '{}'{quotes} }}\n{}", format.file, format.config), "");
        project.write(format.file, &before);
        project.run("bless").exits(0);
        let after = project.read(format.file);
        assert_ne!(after, before);
        assert_eq!(project.run("--no-cache").exits(0).jobs().len(), ROWS);
        project.run("bless").exits(0);
        assert_eq!(project.read(format.file), after);
        let kept =
            |text: &str| text.split_inclusive('\n').filter(|line| line.contains("same")).collect::<String>();
        assert_eq!(kept(&after), kept(&before));
    }
}

#[test]
fn bless_writes_as_the_table_is_written() {
    for (file, options, before, after) in [
        (
            "t.tsv",
            "empty = '-'",
            "\u{feff}Title\r\nsource\tstdout\texit\r\nexit 2\told\t-\r\n\r\necho 'a b'\t-\t1",
            "\u{feff}Title\r\nsource\tstdout\texit\r\nexit 2\t-\t2\r\n\r\necho 'a b'\ta b\t0",
        ),
        (
            "t.csv",
            "",
            "source;stdout\necho 1;\"x\"\necho '\"';\n",
            "source;stdout\necho 1;\"1\"\necho '\"';\"\"\"\"\n",
        ),
        (
            "t.json",
            "",
            "[\n\t{\n\t\t\"source\": \"echo 1; exit 2\"\n\t}\n]",
            "[\n\t{\n\t\t\"source\": \"echo 1; exit 2\",\n\t\t\"exit\": 2,\n\t\t\"stdout\": \"1\\n\"\n\t}\n]",
        ),
        (
            "t.toml",
            "",
            "a.source = 'echo 1' # why\n[b]\n  source = 'echo 1; echo 2'\n  env.X = '1'\n",
            "a.source = 'echo 1' # why\na.stdout = \"1\\n\"\n[b]\n  source = 'echo 1; echo 2'\n  stdout = \"\"\"\n1\n2\n\"\"\"\n  env.X = '1'\n",
        ),
    ] {
        let project = table(file, options, before);
        project.run("bless").exits(0);
        assert_eq!(project.read(file), after);
    }
}

#[test]
fn bless_refuses_what_would_not_read_back() {
    for (file, options, content, cause) in [
        ("t.tsv", "", "source\tstdout\necho 1; echo 2\t\n", "cannot hold a line break"),
        (
            "t.csv",
            "",
            "source,stdout\nprintf 1,\n",
            "lacks a final newline; give the field `decode = \"escapes\"`",
        ),
        ("t.tsv", "", "source\tstdout\nexit 1\t\n", "`t.tsv` has no column `exit`"),
        ("t.tsv", "", "source\tstdout\necho '\"a,b\"'\t\n", "set `quotes = false`"),
        ("t.tsv", "empty = '-'", "source\tstdout\necho -\t-\n", "how the table spells an empty cell"),
        ("t.csv", "", "source,stdout\r\nprintf '\\r\\n',\r\n", "a carriage return"),
        (
            "t.csv",
            "[suite.main.defaults]\nstdout = 'ok'",
            "source,stdout\ntrue,x\n",
            "a blank cell would state nothing",
        ),
        ("t.json", "", r#"[{"source": "printf '\\377'"}]"#, "it is not UTF-8"),
        ("t.json", "ignore = 'stdout'", r#"[{"source": "echo", "stdout": "x"}]"#, "is not read as `stdout`"),
    ] {
        let project = table(file, options, content);
        project.run("bless").exits(1).says(cause);
        assert_eq!(project.read(file), content);
    }
}

#[test]
fn a_joined_table_takes_its_own_columns_and_sidecars_the_rest() {
    let files = "-- a.sh --\necho 1; exit 2\n-- t.csv --\npath,status\na.sh,\n";
    let project = project("files = '*.sh'\njoin = 't.csv'\nfields.exit.key = 'status'", files);
    project.run("bless").exits(0);
    assert_eq!([project.read("t.csv"), project.read("a.stdout")], ["path,status\na.sh,2\n", "1\n"]);
    project.run("").exits(0);
}
