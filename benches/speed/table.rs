//! Loading large tables.

use crate::measure::Target::AtMost;
use crate::measure::{Tree, compare, medians, show};

/// A format's extension, and the text before, of, between and after its rows. `@` is a row's number.
const FORMATS: [[&str; 5]; 5] = [
    ["tsv", "id\tsource\tstdout\n", "case@\tprintf @\t@", "\n", "\n"],
    ["csv", "id,source,stdout\r\n", "case@,\"echo @\",\"@\n\"", "\r\n", "\r\n"],
    ["json", "[", JSON_ROW, ",", "]"],
    ["jsonl", "", JSON_ROW, "\n", "\n"],
    ["toml", "", "[[case]]\nid = 'case@'\nsource = 'echo @'\nstdout = \"@\\n\"", "\n", "\n"],
];
const JSON_ROW: &str = r#"{"id": "case@", "source": "echo @", "stdout": "@\n"}"#;

fn tree([extension, start, row, between, end]: [&str; 5], rows: usize) -> Tree {
    let tree = Tree::new(&format!("engine.sh.run = 'sh {{source}}'\nsuite.all.table = 'cases.{extension}'"));
    let rows: Vec<String> = (0..rows).map(|number| row.replace('@', &number.to_string())).collect();
    tree.write(&format!("cases.{extension}"), [start, &rows.join(between), end].concat());
    tree
}

pub fn run() {
    for format in FORMATS {
        let (name, small, large) = (format[0], tree(format, 10_000), tree(format, 100_000));
        let [few, many] = medians(5, [&|| small.time("list"), &|| large.time("list")]);
        show(&format!("{name}: list 10,000 rows"), few);
        show(&format!("{name}: list 100,000 rows"), many);
        // Quadratic time would give 100; the margin over 10 is for the processor's caches.
        compare(&format!("{name}: 100,000 / 10,000"), many / few, AtMost(15.0));
    }
}
