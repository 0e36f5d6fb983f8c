//! A directory for each case.

use std::collections::{BTreeMap, BTreeSet};

use super::role::{self, Spellings};
use super::tree::{self, Tree};
use super::{Engine, Suite, literal, set};
use crate::{paths, read};

const MAIN_STEMS: [&str; 5] = ["input", "main", "test", "source", "program"];
const MOST_PEERS: usize = 4;

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut groups: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for (dir, _) in tree.dirs.iter().filter(|(dir, names)| !dir.is_empty() && is_fixture(names)) {
        groups.entry(tree::area(paths::parent(dir))).or_default().push(dir);
    }
    groups.retain(|area, dirs| dirs.len() > 1 || tree::test_root(area).is_some());
    let found: Vec<(Suite, BTreeSet<String>)> =
        groups.values().filter_map(|dirs| suite(tree, dirs)).collect();
    let claim = |(suite, dirs): (Suite, BTreeSet<String>)| {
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
    // `result.txt` among many `*.txt` is a test like them.
    let is_among_peers = |name: &str| {
        let peers = names.iter().filter(|other| tree::extension(other) == tree::extension(name));
        peers.filter(|other| role::field(other).is_none()).count() > MOST_PEERS
    };
    let is_expectation = |name: &String| {
        role::field(name).is_some_and(role::is_expectation) && !is_sidecar(name) && !is_among_peers(name)
    };
    names.iter().any(is_expectation) && programs(names).next().is_some()
}

/// The files that could be the program.
fn programs(names: &BTreeSet<String>) -> impl Iterator<Item = &String> {
    let has_plain = names.iter().any(|name| role::field(name).is_none());
    names.iter().filter(move |name| role::field(name) == if has_plain { None } else { Some("stdin") })
}

/// A file's name, with a hole if it is named after its directory.
fn template(dir: &str, name: &str) -> String {
    match name.strip_prefix(paths::name(dir)) {
        Some(rest) if rest.starts_with('.') => format!("{{name}}{}", literal(rest)),
        _ => literal(name),
    }
}

/// The names of the fixtures' files, and among them those of programs.
fn spellings(tree: &Tree, dirs: &[&String]) -> (Spellings, BTreeSet<String>) {
    let mut popularity: BTreeMap<String, usize> = BTreeMap::new();
    for dir in dirs {
        programs(&tree.dirs[*dir]).for_each(|name| *popularity.entry(template(dir, name)).or_default() += 1);
    }
    let (mut spellings, mut sources) = (Spellings::default(), BTreeSet::new());
    for dir in dirs {
        let names = &tree.dirs[*dir];
        let rank = |name: &&String| {
            let is_main = MAIN_STEMS.contains(&paths::stem(name)) || paths::stem(name) == paths::name(dir);
            (is_main, popularity[&template(dir, name)])
        };
        let program = programs(names).max_by_key(rank);
        sources.extend(program.map(|name| template(dir, name)));
        for name in names {
            match role::field(name) {
                _ if Some(name) == program => spellings.add("source", template(dir, name)),
                Some(field) => spellings.add(field, literal(name)),
                None => {}
            }
        }
    }
    (spellings, sources)
}

/// The suite, and the directories that it takes. `None` if far more of them are no fixtures.
fn suite(tree: &Tree, dirs: &[&String]) -> Option<(Suite, BTreeSet<String>)> {
    let (spellings, sources) = spellings(tree, dirs);
    let home = tree::common_dir(dirs.iter().map(|dir| paths::parent(dir)));
    let (mut taken, mut others) = (BTreeSet::new(), BTreeSet::new());
    for dir in tree.dirs_in(&home).filter(|dir| **dir != home) {
        let child = paths::below(dir, &home).and_then(|rest| rest.split('/').next()).unwrap_or(dir);
        let has_program = tree.dirs[dir].iter().any(|name| sources.contains(&template(dir, name)));
        if has_program { &mut taken } else { &mut others }.insert(paths::join(&home, child));
    }
    if others.difference(&taken).count() > MOST_PEERS * taken.len() {
        return None;
    }

    let glob = tree::glob(&home, "*");
    let mut keys = vec![set("dirs", [&glob])];
    let default =
        |field: &str| read::FIXTURE_FILES.iter().find(|(known, _)| *known == field).map(|(_, name)| *name);
    keys.extend(spellings.keys(|field| default(field).unwrap_or_default().into()));
    if !others.is_subset(&taken) {
        keys.push("# No program of those names is in these.".into());
        keys.push(set("ignore", others.difference(&taken).map(|dir| globset::escape(dir))));
    }
    let found = format!("fixture directories: {glob}");
    Some((Suite { size: dirs.len(), home, found, engine: Engine::File, keys }, taken))
}
