//! Programs with their expectations in files beside them, or in their comments.

use std::collections::{BTreeMap, BTreeSet};

use super::inline::{Comments, Scanner};
use super::role::{self, Spellings};
use super::tree::{self, Tree};
use super::{Engine, Suite, literal, set};
use crate::{paths, text};

/// For the files of one area and extension.
#[derive(Default)]
struct Evidence {
    /// The directory of each expectation in a sidecar.
    with_sidecars: Vec<String>,
    /// The directory of each file with an expectation in a comment.
    with_comments: Vec<String>,
    files: usize,
    spellings: Spellings,
    comments: Comments,
}

pub fn find(tree: &mut Tree) -> Vec<Suite> {
    let mut suites = Vec::new();
    for ((area, extension), mut evidence) in gather(tree) {
        let is_in_tests = tree::test_root(&area).is_some();
        // Elsewhere, one pair is more likely to be `a.c` and `a.out`.
        let has_sidecars = evidence.with_sidecars.len() > usize::from(!is_in_tests);
        // Where few files say `// output: ...`, it is only prose.
        let has_comments =
            evidence.comments.are_directives() || 4 * evidence.with_comments.len() > evidence.files;
        let layout = match (has_sidecars, has_comments) {
            (true, true) => "sidecars and expectations in comments",
            (true, false) => "sidecars",
            (false, true) => "expectations in comments",
            (false, false) => continue,
        };
        evidence.with_comments.retain(|_| has_comments);
        let dirs = evidence.with_sidecars.iter().chain(&evidence.with_comments);
        let home = tree::common_dir(dirs.map(String::as_str));
        let (glob, count) = tree.take(&home, &extension);
        let mut keys = vec![set("files", [&glob])];
        keys.extend(tree.ignore_key(&home));
        keys.extend(evidence.spellings.keys(|field| format!("{{stem}}.{field}")));
        keys.extend(evidence.comments.keys().into_iter().filter(|_| has_comments));
        let found = format!("{} with {layout}: {glob}", text::count(count, "file"));
        suites.push(Suite { size: count, home, found, engine: Engine::File, keys });
    }
    suites
}

fn gather(tree: &Tree) -> BTreeMap<(String, String), Evidence> {
    let mut groups: BTreeMap<(String, String), Evidence> = BTreeMap::new();
    let scanner = Scanner::new();
    for (dir, names) in &tree.dirs {
        let group = |name: &str| Some((tree::area(dir).to_owned(), tree::extension(name)?.to_owned()));
        for (source, field, spelling) in pairs(names) {
            let Some(evidence) = group(source).map(|key| groups.entry(key).or_default()) else { continue };
            evidence.with_sidecars.extend(role::is_expectation(field).then(|| dir.clone()));
            evidence.spellings.add(field, spelling);
        }
        let is_program = |name: &&String| own_field(name).is_none() && !name.ends_with(".md");
        for name in names.iter().filter(is_program).filter(|_| tree::test_root(dir).is_some()) {
            let Some(evidence) = group(name).map(|key| groups.entry(key).or_default()) else { continue };
            let has_comment = scanner.scan(&tree.head(&paths::join(dir, name)), &mut evidence.comments);
            evidence.with_comments.extend(has_comment.then(|| dir.clone()));
            evidence.files += 1;
        }
    }
    groups
}

/// Going by its extension alone.
fn own_field(name: &str) -> Option<&'static str> {
    role::field(tree::extension(name)?)
}

/// For each sidecar among `names`: its program, its field, and its name as a template.
fn pairs(names: &BTreeSet<String>) -> Vec<(&str, &'static str, String)> {
    let mut programs: BTreeMap<&str, &str> = BTreeMap::new();
    // `a.in` is the program only where there is no other.
    for wanted in [Some("stdin"), None] {
        programs.extend(
            names
                .iter()
                .filter(|name| own_field(name) == wanted && !role::is_snapshot(name))
                .map(|name| (paths::stem(name), &**name)),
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

/// For a tree with no expectations yet: the commonest kind of file among its tests, if it has any.
pub fn guess(tree: &Tree) -> Suite {
    let tests = gather(tree).into_iter().filter(|(_, evidence)| evidence.files > 0);
    let commonest = tests.max_by_key(|(_, evidence)| evidence.files);
    let (home, extension) = commonest.map_or(("tests".into(), "my".into()), |(group, _)| group);
    let glob = tree::glob(&home, &format!("**/*.{}", globset::escape(&extension)));
    let found =
        format!("Each file is a case. `crosscheck bless` writes what a.{extension} prints into a.stdout.");
    let others = "# If a file holds many cases, use `sections`, `table` or `markdown` in place of `files`.";
    Suite { size: 0, home, found, engine: Engine::File, keys: vec![set("files", [glob]), others.into()] }
}
