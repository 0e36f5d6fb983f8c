//! Globs, and the directories that they can match in. No ignore file hides anything here.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Context, Found};
use crate::config::Node;
use crate::diagnostic::Diagnostic;
use crate::paths;

/// A directory of more bytes than this is not listed to find one named file in it.
const LARGE_DIR: u64 = 128 << 10;

#[derive(Debug, Default)]
pub struct Globs {
    set: GlobSet,
    patterns: Vec<String>,
    /// Where each pattern starts, and how many levels below that it reaches.
    starts: Vec<(String, usize)>,
}

impl Globs {
    /// A pattern or a list of them, from the root.
    pub fn load(node: Node) -> Self {
        let (mut set, mut patterns, mut starts) = (GlobSetBuilder::new(), Vec::new(), Vec::new());
        for item in node.items() {
            let Some(text) = item.text() else { continue };
            let pattern = paths::relative(&node.root().join(text), node.root());
            match GlobBuilder::new(&pattern).literal_separator(true).build() {
                Ok(glob) => _ = set.add(glob),
                Err(error) => item.error(format!("this is not a valid glob: {}", error.kind())),
            }
            let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
            let start = paths::parent(literal);
            let rest = paths::below(&pattern, start).unwrap_or(&pattern);
            starts.push((
                start.to_owned(),
                if rest.contains("**") { usize::MAX } else { rest.matches('/').count() },
            ));
            patterns.push(pattern);
        }
        let set = node.accept(set.build().map_err(|error| Diagnostic::new(error.to_string())));
        Self { set: set.unwrap_or_default(), patterns, starts }
    }

    /// A reader's value: the patterns alone, or a table that has them under `files`.
    pub(super) fn of_reader(node: Node) -> Option<Self> {
        Some(Self::load(if node.is_table() { node.need("files")? } else { node }))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// A path that matches, with `stem` in its last part.
    pub fn new_path(&self, stem: &str) -> Option<String> {
        let fill = |pattern: &String| {
            let mut pattern = pattern.replace("**/", "").replace("**", "*");
            while let Some((before, rest)) = pattern.split_once('{') {
                let (choices, after) = rest.split_once('}')?;
                pattern = [before, choices.split(',').next()?, after].concat();
            }
            let name = paths::name(&pattern).replacen('*', stem, 1).replace('*', "");
            Some(paths::join(&paths::parent(&pattern).replace('*', "found"), &name))
        };
        self.patterns.iter().filter_map(fill).find(|path| path.contains(stem) && self.matches(path))
    }

    /// Whether it matches the path or a directory above it.
    pub fn covers(&self, path: &str) -> bool {
        !self.starts.is_empty() && ancestors(path).any(|path| self.matches(path))
    }

    /// The patterns whose finding nothing would go unnoticed, since the others find something.
    fn due_to_match(&self, context: &Context) -> Vec<usize> {
        if self.patterns.len() < 2 || context.only.is_some() {
            return Vec::new();
        }
        let is_searched = |start: &str| context.root().join(start).is_dir() && !context.ignores(start);
        (0..self.patterns.len()).filter(|index| is_searched(&self.starts[*index].0)).collect()
    }

    /// Whether something in `dir` could match.
    fn reaches(&self, dir: &str) -> bool {
        self.starts.iter().any(|(start, depth)| {
            paths::below(dir, start).is_some_and(|rest| rest.split_terminator('/').count() <= *depth)
        })
    }
}

/// The path, and each directory above it but the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(paths::parent(path))).take_while(|path| !path.is_empty())
}

#[derive(Debug, Default)]
pub struct Dir {
    pub path: String,
    /// Sorted names.
    pub files: Vec<String>,
    pub dirs: Vec<String>,
    /// Only the wanted files are listed.
    pub partial: bool,
}

impl Dir {
    pub fn list(root: &Path, path: &str, found: &mut Found) -> Self {
        let mut dir = Self { path: path.to_owned(), ..Self::default() };
        let listed = fs::read_dir(root.join(path)).and_then(|mut entries| {
            entries.try_for_each(|entry| {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let kind = entry.file_type()?;
                match kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()) {
                    _ if is_backup(&name) || name == ".git" || name == ".crosscheck" => {}
                    true => dir.dirs.push(name),
                    false => dir.files.push(name),
                }
                Ok(())
            })
        });
        if let Err(error) = listed {
            found.problems.push(Diagnostic::io("list", if path.is_empty() { "." } else { path }, &error));
        }
        dir.files.sort_unstable();
        dir.dirs.sort_unstable();
        dir
    }
}

/// What editors and file managers leave beside real files.
pub(super) fn is_backup(name: &str) -> bool {
    let suffixes = ["~", ".swp", ".swo", ".bak", ".orig", ".rej", ".DS_Store"];
    suffixes.iter().any(|suffix| name.ends_with(suffix))
        || name.starts_with(".#")
        || name.starts_with("._")
        || (name.starts_with('#') && name.ends_with('#'))
}

/// Visits each directory in which the globs can match something that is wanted, parents first.
pub fn each_dir(
    context: &Context,
    globs: &Globs,
    found: &mut Found,
    visit: &mut dyn FnMut(&Dir, &mut Found),
) {
    let mut starts: Vec<&str> = globs.starts.iter().map(|(start, _)| start.as_str()).collect();
    starts.sort_unstable();
    let unmatched = globs.due_to_match(context);
    let mut walk = Walk { context, globs, visit, done: Default::default(), trail: Vec::new(), unmatched };
    for start in starts {
        if context.root().join(start).is_dir() {
            walk.enter(start, found);
        } else {
            let problem = Diagnostic::new(format!("the directory `{start}` does not exist"));
            found.problems.push(problem.at(&context.suite.place));
        }
    }
    for index in walk.unmatched {
        let problem = Diagnostic::new(format!("`{}` matches nothing", globs.patterns[index]));
        let help = "mend or remove it; one pattern can have choices that are absent, as in `*.{a,b}`";
        found.problems.push(problem.help(help).at(&context.suite.place));
    }
}

struct Walk<'a, 'v> {
    context: &'a Context<'a>,
    globs: &'a Globs,
    visit: &'v mut dyn FnMut(&Dir, &mut Found),
    done: foldhash::HashSet<String>,
    /// The targets of the links that led here.
    trail: Vec<PathBuf>,
    /// The patterns that have yet to match.
    unmatched: Vec<usize>,
}

impl Walk<'_, '_> {
    fn enter(&mut self, path: &str, found: &mut Found) {
        if !self.context.wants(path) || self.context.ignores(path) || !self.done.insert(path.to_owned()) {
            return;
        }
        let dir = self.context.list(path, self.globs, found);
        self.note_matches(&dir);
        (self.visit)(&dir, found);
        for child in
            dir.dirs.iter().map(|name| paths::join(path, name)).filter(|child| self.globs.reaches(child))
        {
            let absolute = self.context.root().join(&child);
            let target = absolute.is_symlink().then(|| absolute.canonicalize().ok()).flatten();
            let here = || self.context.root().join(path).canonicalize().unwrap_or_default();
            if target.as_ref().is_some_and(|target| self.trail.contains(target) || here().starts_with(target))
            {
                continue;
            }
            let depth = self.trail.len();
            self.trail.extend(target);
            self.enter(&child, found);
            self.trail.truncate(depth);
        }
    }

    fn note_matches(&mut self, dir: &Dir) {
        for name in dir.files.iter().chain(&dir.dirs) {
            if self.unmatched.is_empty() {
                return;
            }
            let matched = self.globs.set.matches(paths::join(&dir.path, name));
            self.unmatched.retain(|index| !matched.contains(index));
        }
    }
}

impl Context<'_> {
    /// Whether something wanted is at, above or below `path`.
    pub(super) fn wants(&self, path: &str) -> bool {
        let is_related = |only: &String| paths::below(path, only).or(paths::below(only, path)).is_some();
        self.only.is_none_or(|only| only.iter().any(is_related))
    }

    /// Spares the listing of a large directory when the wanted entries are known by name.
    fn list(&self, path: &str, globs: &Globs, found: &mut Found) -> Dir {
        let named = || {
            let only = self.only.filter(|only| only.iter().all(|only| paths::below(path, only).is_none()))?;
            let is_large = fs::metadata(self.root().join(path)).ok()?.len() > LARGE_DIR;
            let mut dir = Dir { path: path.to_owned(), partial: true, ..Dir::default() };
            for name in only.iter().filter_map(|only| paths::below(only, path)?.split('/').next()) {
                let child = paths::join(path, name);
                let is_dir = self.root().join(&child).is_dir();
                // A sidecar's name does not tell its case.
                (is_large && (is_dir || globs.matches(&child))).then_some(())?;
                if is_dir { &mut dir.dirs } else { &mut dir.files }.push(name.to_owned());
            }
            for names in [&mut dir.dirs, &mut dir.files] {
                names.sort_unstable();
                names.dedup();
            }
            Some(dir)
        };
        named().unwrap_or_else(|| Dir::list(self.root(), path, found))
    }
}
