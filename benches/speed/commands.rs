//! Every command on every reader, at three sizes.

use std::process::Stdio;
use std::time::Instant;

use crate::measure::{Tree, time};

/// In a layout's texts, `@` is a case's number, and `?` what it expects to be printed.
struct Layout {
    name: &'static str,
    keys: &'static str,
    /// The start of the one file that several cases add to.
    header: &'static str,
    files: &'static [(&'static str, &'static str)],
    /// The filter for one case.
    one: &'static str,
}

const fn layout(
    name: &'static str,
    keys: &'static str,
    files: &'static [(&'static str, &'static str)],
    one: &'static str,
) -> Layout {
    Layout { name, keys, header: "", files, one }
}

const PROGRAM: (&str, &str) = ("t/@.sh", "echo @\n");
const FIXTURE: (&str, &str) = ("t/@/input.sh", "echo @\n");
const EXAMPLE: &str =
    "```````````````````````````````` example\necho @\n.\n?\n````````````````````````````````\n\n";

const LAYOUTS: [Layout; 12] = [
    layout("files", "files = 't/*.sh'", &[PROGRAM, ("t/@.stdout", "?\n")], "t/@.sh"),
    layout("dirs", "dirs = 't/*'\nsource = 'input.sh'", &[FIXTURE, ("t/@/expected.stdout", "?\n")], "t/@"),
    layout("inline", "files = 't/*.sh'\ninline = '#'", &[("t/@.sh", "echo @ #\u{1} stdout: ?\n")], "t/@.sh"),
    layout(
        "metadata",
        "files = 't/*.sh'\nmetadata = '{stem}.meta'",
        &[PROGRAM, ("t/@.meta", "stdout=?\n")],
        "t/@.sh",
    ),
    layout(
        "front_matter",
        "files = 't/*.sh'\nfront_matter = 'yaml'",
        &[("t/@.sh", "# ---\n# stdout: |\n#   ?\n# ---\necho @\n")],
        "t/@.sh",
    ),
    Layout {
        header: "path\tstdout\n",
        ..layout(
            "join",
            "files = 't/*.sh'\njoin = 'all.tsv'",
            &[PROGRAM, ("all.tsv", "t/@.sh\t?\n")],
            "t/@.sh",
        )
    },
    Layout {
        header: "id\tsource\tstdout\n",
        ..layout("table", "table = 'all.tsv'", &[("all.tsv", "@\techo @\t?\n")], "all.tsv#@")
    },
    layout("spec", "spec = 'all.txt'", &[("all.txt", EXAMPLE)], "all.txt#@"),
    layout(
        "sections",
        "sections = 'all.txt'",
        &[("all.txt", "=== @\necho @\n--- stdout\n?\n\n")],
        "all.txt#@",
    ),
    layout(
        "markdown",
        "markdown = { files = 'all.md', lang = 'sh' }",
        &[("all.md", "```sh\necho @\n```\n\n```output\n?\n```\n\n")],
        "all.md#@",
    ),
    layout(
        "lit",
        "lit = 't/*.sh'",
        &[("t/@.sh", "# RUN: dash %s | FileCheck %s\n# CHECK: @\necho @\n")],
        "t/@.sh",
    ),
    layout("transcripts", "transcripts = 't/*.txt'", &[("t/@.txt", "> echo @\n?\n")], "t/@.txt"),
];

/// The column, the arguments, and whether the command meets the wrong expectations.
const COMMANDS: [(&str, &str, bool); 17] = [
    ("init", "init --print", false),
    ("list", "list", false),
    ("lint", "lint", false),
    ("first", "--report json=old.json", true),
    ("failed", "--failed", true),
    ("bless", "bless", false),
    ("next", "", false),
    ("again", "", false),
    ("one", "ONE", false),
    ("why", "why", false),
    ("reports", "--report json=new.json --report junit=r.xml --report tap=r.tap --report html=r.html", false),
    ("shard1", "--shard 1/2 --timings new.json --report json=1.json", false),
    ("shard2", "--shard 2/2 --timings new.json --report json=2.json", false),
    ("merge", "merge 1.json 2.json", false),
    ("compare", "compare old.json new.json", false),
    ("gate", "gate", false),
    ("ratchet", "--config ratchet.toml ratchet", false),
];

/// Every tenth case expects the wrong output, until it is blessed.
fn tree(layout: &Layout, cases: usize) -> Tree {
    let engine = match layout.name {
        "transcripts" => "run = 'dash -i'\nenv.PS1 = '> '\nprompt = '> '",
        "lit" => "prefork = true",
        _ => "run = 'dash {source}'\nprefork = true",
    };
    let config = format!(
        "stage.all.suites = 'all'\n[engine.sh]\n{engine}\n[suite.all]\nengines = 'sh'\n{}\n",
        layout.keys
    );
    let tree = Tree::new(&config);
    tree.write("ratchet.toml", config + "ratchet = 'passing.list'");
    for (path, content) in layout.files {
        let fill = |number: usize| {
            let expected = if number.is_multiple_of(10) { "wrong" } else { "@" };
            content.replace('?', expected).replace('@', &number.to_string()).replace('\u{1}', "@")
        };
        if path.contains('@') {
            (1..=cases).for_each(|number| tree.write(&path.replace('@', &number.to_string()), fill(number)));
        } else {
            tree.write(path, layout.header.to_owned() + &(1..=cases).map(fill).collect::<String>());
        }
    }
    time(&mut tree.command("sync", ""));
    tree
}

fn row(layout: &Layout, cases: usize) {
    let tree = tree(layout, cases);
    let has_wrong = layout.files.iter().any(|(_, content)| content.contains('?'));
    print!("  {:<13}", layout.name);
    for (name, arguments, meets_wrong) in COMMANDS {
        if name == "failed" && !has_wrong {
            print!("{:>8}", "-");
            continue;
        }
        let mut command = tree.crosscheck(&arguments.replace("ONE", &layout.one.replace('@', "5")));
        let started = Instant::now();
        let output = command.stdout(Stdio::null()).output().unwrap();
        print!("{:>8.0}", started.elapsed().as_secs_f64() * 1000.0);
        let expected = i32::from(meets_wrong && has_wrong);
        assert_eq!(
            output.status.code(),
            Some(expected),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    println!();
}

/// `SIZES` and `READERS` choose a part of the table.
pub fn run() {
    let sizes = std::env::var("SIZES").unwrap_or("10 10000 100000".into());
    let readers = std::env::var("READERS").ok();
    for cases in sizes.split(' ').map(|size| size.parse::<usize>().unwrap()) {
        let titles: String = COMMANDS.iter().map(|(name, ..)| format!("{name:>8}")).collect();
        println!("  {:<13}{titles}", format!("ms, {cases}"));
        let is_wanted = |layout: &&Layout| {
            readers.as_ref().is_none_or(|all| all.split(' ').any(|name| name == layout.name))
        };
        LAYOUTS.iter().filter(is_wanted).for_each(|layout| row(layout, cases));
    }
}
