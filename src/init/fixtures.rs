//! A directory for each case.

use std::collections::{BTreeMap, BTreeSet};

use super::role::{self, Spellings};
use super::tree::{self, Tree};
use super::{Engine, Suite, literal, set};
use crate::{paths, read, text};

const MAIN_STEMS: [&str; 5] = ["input", "main", "test", "source", "program"];

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut groups: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for (dir, _) in tree.dirs.iter().filter(|(dir, names)| !dir.is_empty() && is_fixture(names)) {
        groups.entry(tree::area(paths::parent(dir))).or_default().push(dir);
    }
    groups.retain(|area, dirs| dirs.len() > 1 || tree::test_root(area).is_some());
    let found: Vec<(Suite, Vec<String>)> = groups.values().map(|dirs| suite(tree, dirs)).collect();
    let claim = |(suite, dirs): (Suite, Vec<String>)| {
        dirs.iter().for_each(|dir| tree.take_dir(dir));
        suite
    };
    found.into_iter().map(claim).collect()
}

fn is_fixture(names: &BTreeSet<String>) -> bool {
    // `error.out` beside `error.my` is a sidecar.
    let is_sidecar = |name: &str| {
        names.iter().any(|other| paths::stem(other) == paths::stem(name) && role::field(other).is_none())
    };
    let is_expectation =
        |name: &String| role::field(name).is_some_and(role::is_expectation) && !is_sidecar(name);
    names.iter().any(is_expectation) && programs(names).next().is_some()
}

/// The files that could be the program.
fn programs(names: &BTreeSet<String>) -> impl Iterator<Item = &String> {
    let has_plain = names.iter().any(|name| role::field(name).is_none());
    names.iter().filter(move |name| role::field(name) == if has_plain { None } else { Some("stdin") })
}

/// The suite, and the directories that it takes.
fn suite(tree: &Tree, dirs: &[&String]) -> (Suite, Vec<String>) {
    let template = |dir: &str, name: &str| match name.strip_prefix(paths::name(dir)) {
        Some(rest) if rest.starts_with('.') => format!("{{name}}{}", literal(rest)),
        _ => literal(name),
    };
    let mut popularity: BTreeMap<String, usize> = BTreeMap::new();
    for dir in dirs {
        programs(&tree.dirs[*dir]).for_each(|name| *popularity.entry(template(dir, name)).or_default() += 1);
    }
    let mut spellings = Spellings::default();
    for dir in dirs {
        let names = &tree.dirs[*dir];
        let rank = |name: &&String| {
            let is_main = MAIN_STEMS.contains(&paths::stem(name)) || paths::stem(name) == paths::name(dir);
            (is_main, popularity[&template(dir, name)])
        };
        let program = programs(names).max_by_key(rank);
        for name in names {
            match role::field(name) {
                _ if Some(name) == program => spellings.add("source", template(dir, name)),
                Some(field) => spellings.add(field, literal(name)),
                None => {}
            }
        }
    }
    let home = tree::common_dir(dirs.iter().map(|dir| paths::parent(dir)));
    let child_of_home = |dir: &str| {
        paths::join(&home, paths::below(dir, &home).unwrap_or(dir).split('/').next().unwrap_or(dir))
    };
    let taken: BTreeSet<String> = dirs.iter().map(|dir| child_of_home(dir)).collect();
    let others = tree.dirs.keys().filter(|dir| **dir != home && paths::below(dir, &home).is_some());
    let others: BTreeSet<String> =
        others.map(|dir| child_of_home(dir)).filter(|dir| !taken.contains(dir)).collect();

    let glob = tree::glob(&home, "*");
    let mut keys = vec![set("dirs", [&glob])];
    let default =
        |field: &str| read::FIXTURE_FILES.iter().find(|(known, _)| *known == field).map(|(_, name)| *name);
    keys.extend(spellings.keys(|field| default(field).unwrap_or_default().into()));
    if !others.is_empty() {
        keys.push("# These hold no expectation that this suite knows.".into());
        keys.push(set("ignore", others.iter().map(|dir| globset::escape(dir))));
    }
    let found = format!("{} with a directory each: {glob}", text::count(dirs.len(), "case"));
    (Suite { home, found, engine: Engine::File, keys }, taken.into_iter().collect())
}
