//! The source against the table in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

/// The first part of each `crate::` path in the module's files.
fn uses(module: &str) -> BTreeSet<String> {
    let (path, word) = (Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap(), Regex::new(r"\w+").unwrap());
    let start = root().join("src").join(module);
    let files = ignore::Walk::new(if start.is_dir() { start } else { start.with_extension("rs") });
    let texts = files.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    let all: String = texts.collect();
    let paths = path.captures_iter(&all).map(|found| found.get(1).unwrap().as_str());
    paths.flat_map(|names| word.find_iter(names)).map(|name| name.as_str().to_owned()).collect()
}

#[test]
fn each_module_is_listed_and_uses_only_what_its_row_allows() {
    let entries = fs::read_dir(root().join("src")).unwrap().map(|entry| entry.unwrap().path());
    let names = entries.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    let mut unlisted: BTreeSet<String> = names.filter(|name| name != "lib" && name != "main").collect();
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    for row in page.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<&str> = row.split('|').collect();
        for module in quoted(cells[1]) {
            assert!(unlisted.remove(module), "there is no module {module}");
            let below: Vec<String> = uses(module).intersection(&unlisted).cloned().collect();
            assert_eq!(below, quoted(cells[4]).collect::<Vec<_>>(), "what {module} uses below itself");
        }
    }
    assert_eq!(unlisted, BTreeSet::new());
}
