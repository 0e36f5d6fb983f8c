//! Programs with their expectations in files beside them, or in their comments.

use std::collections::{BTreeMap, BTreeSet};

use super::golden::{self, Goldens};
use super::inline::{Comments, Scanner};
use super::role::{self, Spellings};
use super::tree::{self, Tree};
use super::{Engine, Suite, literal, set};
use crate::{paths, text};

/// Past this many, the first run is left to list the files that nothing reads.
const MOST_STRAYS: usize = 10;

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
    goldens: Goldens,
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
        if !has_comments {
            (evidence.with_comments, evidence.comments) = Default::default();
        }
        let dirs = evidence.with_sidecars.iter().chain(&evidence.with_comments);
        let home = tree::common_dir(dirs.map(String::as_str));
        let strays = strays(tree, &home, &evidence.spellings);
        let (glob, count) = tree.take(&home, &extension);
        let mut keys = vec![set("files", [&glob])];
        if !strays.is_empty() {
            keys.push(
                "# Some of these look like expectations, but have no program, or are for another engine."
                    .into(),
            );
        }
        let ignored: Vec<String> = tree.taken_in(&home).into_iter().chain(strays).collect();
        keys.extend((!ignored.is_empty()).then(|| set("ignore", ignored)));
        keys.extend(evidence.keys(count));
        let found = format!("{} with {layout}: {glob}", text::count(count, "file"));
        suites.push(Suite { size: count, home, found, engine: Engine::File, keys });
    }
    suites
}

impl Evidence {
    /// For a suite of `count` programs.
    fn keys(mut self, count: usize) -> Vec<String> {
        let is_merged = self.goldens.have_errors() && self.spellings.merge_streams();
        let mut keys = Vec::from_iter(self.goldens.cwd_key());
        keys.extend(
            is_merged.then(|| {
                "# Some expected output shows errors, so `output` takes it for both streams.".into()
            }),
        );
        keys.extend(self.spellings.keys(|field| format!("{{stem}}.{field}")));
        if self.with_comments.is_empty() && self.with_sidecars.len() < count {
            let stream = if is_merged { "output" } else { "stdout" };
            keys.push(format!(
                "# A program with no such file must print nothing, or else `defaults.{stream}`."
            ));
        }
        keys.extend(self.comments.keys());
        let by_output = (is_merged && !self.spellings.has("exit")).then(golden::status_rule);
        let rules: Vec<String> = self.comments.status_rule().into_iter().chain(by_output).collect();
        if !rules.is_empty() {
            keys.push("# Any failure will do for an expected error. State its status to check more.".into());
            keys.push(format!("rule = [{}]", rules.join(", ")));
        }
        keys
    }
}

/// Globs of the files in `home` that end as sidecars do, and are none. A run would stop at each.
fn strays(tree: &Tree, home: &str, spellings: &Spellings) -> BTreeSet<String> {
    let endings: Vec<&str> = spellings.names().filter_map(|name| Some(name.split_once('}')?.1)).collect();
    let mut globs = BTreeSet::new();
    for dir in tree.dirs_in(home).filter(|dir| !home.is_empty() || dir.is_empty()) {
        let names = &tree.dirs[dir];
        let paired: BTreeSet<&str> =
            pairs(names).iter().flat_map(|pair| [pair.source, pair.sidecar]).collect();
        for name in names.iter().filter(|name| !paired.contains(name.as_str())) {
            let Some(start) = endings.iter().find_map(|ending| name.strip_suffix(ending)) else { continue };
            // `a.my.fmt.golden` is one of a kind, whereas `gone.my.golden` stands alone.
            let is_program = |owner: &&str| {
                names.contains(*owner)
                    || paired.range(*owner..).next().is_some_and(|it| paths::stem(it) == *owner)
            };
            let owner = start.rsplit_once('.').map(|(owner, _)| owner).filter(is_program);
            let pattern = owner
                .map_or(globset::escape(name), |owner| format!("*{}", globset::escape(&name[owner.len()..])));
            globs.insert(tree::glob(dir, &pattern));
        }
    }
    if globs.len() > MOST_STRAYS { BTreeSet::new() } else { globs }
}

fn gather(tree: &Tree) -> BTreeMap<(String, String), Evidence> {
    let mut groups: BTreeMap<(String, String), Evidence> = BTreeMap::new();
    let (scanner, golden_scanner) = (Scanner::new(), golden::Scanner::new());
    for (dir, names) in &tree.dirs {
        let group = |name: &str| Some((tree::area(dir).to_owned(), tree::extension(name)?.to_owned()));
        for Pair { source, sidecar, field, spelling } in pairs(names) {
            let Some(evidence) = group(source).map(|key| groups.entry(key).or_default()) else { continue };
            evidence.with_sidecars.extend(role::is_expectation(field).then(|| dir.clone()));
            evidence.spellings.add(field, spelling);
            if matches!(field, "stdout" | "stderr") {
                let [source, sidecar] = [source, sidecar].map(|name| paths::join(dir, name));
                golden_scanner.scan(tree, &source, &sidecar, &mut evidence.goldens);
            }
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

struct Pair<'a> {
    source: &'a str,
    sidecar: &'a str,
    field: &'static str,
    /// The sidecar's name as a template.
    spelling: String,
}

/// Each sidecar among `names`, with its program.
fn pairs<'a>(names: &'a BTreeSet<String>) -> Vec<Pair<'a>> {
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
    let pair = |name: &'a str, at: usize| {
        let (start, end) = (&name[..at], &name[at + 1..]);
        let whole = names.get(start).filter(|start| start.contains('.')).map(|source| (&**source, "{name}"));
        let (source, hole) = whole.or_else(|| Some((*programs.get(start)?, "{stem}")))?;
        let field = role::field(end).filter(|_| source != name)?;
        Some(Pair { source, sidecar: name, field, spelling: format!("{hole}.{}", literal(end)) })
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
