//! Programs with their expectations in files beside them.

use std::collections::{BTreeMap, BTreeSet};

use super::role::{self, Spellings};
use super::tree::{self, Tree};
use super::{Engine, Suite, literal, set};
use crate::{paths, text};

#[derive(Default)]
struct Evidence {
    /// The directory of each expectation.
    dirs: Vec<String>,
    spellings: Spellings,
}

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut groups: BTreeMap<(String, String), Evidence> = BTreeMap::new();
    for (dir, names) in &tree.dirs {
        for (source, field, spelling) in pairs(names) {
            let Some(extension) = tree::extension(source) else { continue };
            let evidence = groups.entry((tree::area(dir).into(), extension.into())).or_default();
            evidence.dirs.extend(role::is_expectation(field).then(|| dir.clone()));
            evidence.spellings.add(field, spelling);
        }
    }
    // Elsewhere, one pair is more likely to be `a.c` and `a.out`.
    groups.retain(|(area, _), found| found.dirs.len() > usize::from(tree::test_root(area).is_none()));
    let suite = |((_, extension), evidence): ((String, String), Evidence)| {
        let home = tree::common_dir(evidence.dirs.iter().map(String::as_str));
        let (glob, count) = tree.take(&home, &extension);
        let mut keys = vec![set("files", [&glob])];
        keys.extend(tree.ignore_key(&home));
        keys.extend(evidence.spellings.keys(|field| format!("{{stem}}.{field}")));
        let found = format!("{} with sidecars: {glob}", text::count(count, "file"));
        Suite { home, found, engine: Engine::File, keys }
    };
    groups.into_iter().map(suite).collect()
}

/// For each sidecar among `names`: its program, its field, and its name as a template.
fn pairs(names: &BTreeSet<String>) -> Vec<(&str, &'static str, String)> {
    let own_field = |name: &str| role::field(tree::extension(name)?);
    let mut programs: BTreeMap<&str, &str> = BTreeMap::new();
    // `a.in` is the program only where there is no other.
    for wanted in [Some("stdin"), None] {
        programs.extend(
            names.iter().filter(|name| own_field(name) == wanted).map(|name| (paths::stem(name), &**name)),
        );
    }
    let pair = |name: &str, at: usize| {
        let (start, end) = (&name[..at], &name[at + 1..]);
        let whole = names.get(start).filter(|start| start.contains('.')).map(|source| (&**source, "{name}"));
        let (source, hole) = whole.or_else(|| Some((*programs.get(start)?, "{stem}")))?;
        Some((source, role::field(end).filter(|_| source != name)?, format!("{hole}.{}", literal(end))))
    };
    names.iter().filter_map(|name| name.match_indices('.').find_map(|(at, _)| pair(name, at))).collect()
}

/// For a tree with no tests yet.
pub fn example() -> Suite {
    let found =
        "Each file is a case. For a.my, a.stdout holds the expected output; `crosscheck bless` writes it.";
    Suite {
        home: "tests".into(),
        found: found.into(),
        engine: Engine::File,
        keys: vec![set("files", ["tests/**/*.my"])],
    }
}
