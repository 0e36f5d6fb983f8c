//! Files with `RUN:` lines. A lit config is Python, so only its plainest settings are read.

use std::collections::BTreeSet;

use super::tree::{self, Tree};
use super::{Engine, Suite, regex, set, string};
use crate::{paths, text};

const MOST_SUBSTITUTIONS: usize = 10;

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let run_line = regex(r"(?m)^\W*RUN: *\S");
    let configs: Vec<String> = tree.files().filter(|path| is_config(paths::name(path))).collect();
    let tests: Vec<String> =
        tree.files().filter(|path| tree::test_root(paths::parent(path)).is_some()).collect();
    let areas = tests.iter().map(|path| tree::area(paths::parent(path)));
    // Sorted, so that the outermost takes what is below it.
    let homes: BTreeSet<&str> = configs.iter().map(|path| paths::parent(path)).chain(areas).collect();
    let mut suites = Vec::new();
    for home in homes {
        let own = configs.iter().filter(|path| paths::parent(path) == home);
        let config: String = own.map(|path| tree.head(path)).collect();
        let has_inner_config = configs.iter().any(|path| paths::below(path, home).is_some());
        if config.is_empty() && has_inner_config {
            continue;
        }
        let files: Vec<String> = tree.files_in(home).collect();
        let scripts: Vec<&String> = files.iter().filter(|path| run_line.is_match(&tree.head(path))).collect();
        if !scripts.is_empty() && (!config.is_empty() || 2 * scripts.len() > files.len()) {
            suites.push(suite(home, &config, &scripts));
            tree.take_dir(home);
        }
    }
    suites
}

fn is_config(name: &str) -> bool {
    name.starts_with("lit.cfg") || name.starts_with("lit.site.cfg")
}

fn suite(home: &str, config: &str, scripts: &[&String]) -> Suite {
    let mut extensions: BTreeSet<&str> =
        listed(config, "suffixes").into_iter().map(|suffix| suffix.trim_start_matches('.')).collect();
    if extensions.is_empty() {
        extensions = scripts.iter().filter_map(|path| tree::extension(path)).collect();
    }
    let glob = match extensions.into_iter().map(globset::escape).collect::<Vec<_>>().as_slice() {
        [] => tree::glob(home, "**/*"),
        [only] => tree::glob(home, &format!("**/*.{only}")),
        several => tree::glob(home, &format!("**/*.{{{}}}", several.join(","))),
    };
    let mut keys = vec![set("lit", [&glob])];
    let excluded = listed(config, "excludes").into_iter().filter(|name| *name != "Inputs");
    let excluded: Vec<String> =
        excluded.map(|name| tree::glob(home, &format!("**/{}", globset::escape(name)))).collect();
    keys.extend((!excluded.is_empty()).then(|| set("ignore", excluded)));
    keys.extend((!config.contains("test_exec_root")).then(|| set("cwd", ["case"])));
    let is_internal = regex(r"ShTest\(\s*(False|execute_external\s*=\s*False)?\s*\)").is_match(config);
    keys.extend(is_internal.then(|| "external_shell = false".to_owned()));

    let substitution = regex(r#"\(\s*r?["'](%[\w{}-]+)["']\s*,"#);
    let names: BTreeSet<&str> =
        substitution.captures_iter(config).map(|found| found.extract::<1>().1[0]).collect();
    keys.push("# What the lit config computes is stated here.".into());
    keys.push(r#"# features = ["asserts"]"#.into());
    keys.extend(
        names.iter().take(MOST_SUBSTITUTIONS).map(|name| format!(r#"# substitutions.{} = """#, string(name))),
    );
    let found = format!("{} with RUN lines: {glob}", text::count(scripts.len(), "file"));
    Suite { size: scripts.len(), home: home.into(), found, engine: Engine::Lit, keys }
}

/// The strings in `config.NAME = [...]`.
fn listed<'a>(config: &'a str, name: &str) -> Vec<&'a str> {
    let list = regex(&format!(r"(?m)^config\.{name}\s*=[^\[{{\n]*[\[{{]([^\]}}]*)")).captures(config);
    let items = list.map_or("", |found| found.extract::<1>().1[0]);
    regex(r#"["']([^"'\n]+)["']"#).captures_iter(items).map(|found| found.extract::<1>().1[0]).collect()
}
