//! Lists the directories that globs can match in. No ignore file hides anything here.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Context, Found};
use crate::config::Globs;
use crate::diagnostic::Diagnostic;
use crate::paths;

/// A directory of more bytes than this is not listed to find one named file in it.
const LARGE_DIR: u64 = 128 << 10;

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
    let mut starts: Vec<&str> = globs.patterns().map(|(_, start)| start).collect();
    starts.sort_unstable();
    let unmatched = due_to_match(context, globs);
    let mut walk = Walk { context, globs, visit, done: Default::default(), trail: Vec::new(), unmatched };
    for start in starts {
        if context.root().join(start).is_dir() {
            walk.enter(start, found);
        } else {
            let problem = Diagnostic::new(format!("the directory `{start}` does not exist"));
            found.problems.push(problem.at(&context.suite.place));
        }
    }
    for (_, pattern) in walk.unmatched {
        let problem = Diagnostic::new(format!("`{pattern}` matches nothing"));
        let help = "mend or remove it; one pattern can have choices that are absent, as in `*.{a,b}`";
        found.problems.push(problem.help(help).at(&context.suite.place));
    }
}

/// The patterns whose finding nothing would go unnoticed, since the others find something.
fn due_to_match<'a>(context: &Context, globs: &'a Globs) -> Vec<(usize, &'a str)> {
    if globs.patterns().count() < 2 || context.only.is_some() {
        return Vec::new();
    }
    let is_searched = |start: &str| context.root().join(start).is_dir() && !context.ignores(start);
    let searched = globs.patterns().enumerate().filter(|(_, (_, start))| is_searched(start));
    searched.map(|(index, (pattern, _))| (index, pattern)).collect()
}

struct Walk<'a, 'v> {
    context: &'a Context<'a>,
    globs: &'a Globs,
    visit: &'v mut dyn FnMut(&Dir, &mut Found),
    done: foldhash::HashSet<String>,
    /// The targets of the links that led here.
    trail: Vec<PathBuf>,
    /// The patterns that have yet to match.
    unmatched: Vec<(usize, &'a str)>,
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
            let matched = self.globs.matching(&paths::join(&dir.path, name));
            self.unmatched.retain(|(index, _)| !matched.contains(index));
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
