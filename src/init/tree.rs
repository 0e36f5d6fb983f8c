//! The files that no layout has taken yet.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{paths, sys, text};

/// Other people's code, where git does not ignore it.
const FOREIGN: [&str; 5] = ["node_modules", "third_party", "third-party", "vendor", "target"];
const TEST_WORDS: [&str; 7] = ["test", "spec", "fixture", "example", "case", "golden", "conformance"];
const PROGRAM_DIRS: [&str; 6] = ["build/bin", "build", "target/debug", "target/release", "bin", ""];
/// Only this much of a file is looked at.
const HEAD: u64 = 64 << 10;

pub struct Tree {
    pub root: PathBuf,
    /// For each directory, the names of its files.
    pub dirs: BTreeMap<String, BTreeSet<String>>,
    /// What the user should know of files that are in no suite.
    pub notes: Vec<String>,
    /// The extensions of the cases found so far.
    extensions: BTreeSet<String>,
    /// Directories that a suite took whole.
    taken: BTreeSet<String>,
}

impl Tree {
    pub fn survey(root: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.require_git(false).parents(false);
        walk.filter_entry(|entry| {
            entry.depth() > 1 || !FOREIGN.iter().any(|name| entry.file_name() == *name)
        });
        let mut dirs: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let is_file = |entry: &ignore::DirEntry| {
            entry
                .file_type()
                .is_some_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
        };
        for entry in walk.build().flatten().filter(is_file) {
            if let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) {
                dirs.entry(paths::parent(path).into()).or_default().insert(paths::name(path).into());
            }
        }
        Self {
            root: root.to_owned(),
            dirs,
            notes: Vec::new(),
            extensions: BTreeSet::new(),
            taken: BTreeSet::new(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = String> {
        self.files_in("")
    }

    /// At or below `dir`.
    pub fn files_in(&self, dir: &str) -> impl Iterator<Item = String> {
        self.dirs_in(dir).flat_map(|dir| self.dirs[dir].iter().map(|name| paths::join(dir, name)))
    }

    pub fn dirs_in(&self, dir: &str) -> impl Iterator<Item = &String> {
        let later = self.dirs.range(dir.to_owned()..).map(|(known, _)| known);
        later
            .take_while(move |known| known.starts_with(dir))
            .filter(move |known| paths::below(known, dir).is_some())
    }

    pub fn has(&self, path: &str) -> bool {
        self.dirs.get(paths::parent(path)).is_some_and(|names| names.contains(paths::name(path)))
    }

    /// At most `length` bytes; none if the file cannot be read.
    pub fn start_of(&self, path: &str, length: u64) -> Vec<u8> {
        // Room for most tests, so that one call reads them.
        let mut bytes = Vec::with_capacity(length.min(8192) as usize);
        _ = std::fs::File::open(self.root.join(path))
            .and_then(|file| file.take(length).read_to_end(&mut bytes));
        bytes
    }

    /// The start of the file; nothing if it is not text.
    pub fn head(&self, path: &str) -> String {
        let bytes = self.start_of(path, HEAD);
        if bytes.contains(&0) {
            String::new()
        } else {
            String::from_utf8_lossy(text::without_bom(&bytes)).into()
        }
    }

    pub fn take_file(&mut self, path: &str) {
        self.dirs.get_mut(paths::parent(path)).map(|names| names.remove(paths::name(path)));
    }

    pub fn take_dir(&mut self, dir: &str) {
        let within: Vec<String> = self.dirs_in(dir).cloned().collect();
        within.iter().for_each(|known| _ = self.dirs.remove(known));
        self.taken.insert(dir.to_owned());
    }

    /// Globs of the directories in `home` that other suites took.
    pub fn taken_in(&self, home: &str) -> BTreeSet<String> {
        let is_all_taken = |dir: &str| dir != home && self.dirs_in(dir).next().is_none();
        let parents: BTreeSet<&str> = self.taken.iter().map(|dir| paths::parent(dir)).collect();
        let whole: BTreeSet<&str> = parents.into_iter().filter(|parent| is_all_taken(parent)).collect();
        let within = self.taken.iter().filter(|dir| !home.is_empty() && paths::below(dir, home).is_some());
        let widest = within.map(|dir| whole.get(paths::parent(dir)).copied().unwrap_or(dir));
        widest.map(globset::escape).collect()
    }

    /// Takes every file of this extension at or below `dir`. Gives their glob and their number.
    pub fn take(&mut self, dir: &str, extension: &str) -> (String, usize) {
        let (mut count, mut is_nested) = (0, false);
        // The root also holds the project's own sources, so it is not searched in depth.
        let is_within = |known: &str| known == dir || (!dir.is_empty() && paths::below(known, dir).is_some());
        for (known, names) in self.dirs.iter_mut().filter(|(known, _)| is_within(known)) {
            let before = names.len();
            names.retain(|name| self::extension(name) != Some(extension));
            count += before - names.len();
            is_nested |= known != dir && names.len() < before;
        }
        self.extensions.insert(extension.to_owned());
        let pattern = format!("{}*.{}", if is_nested { "**/" } else { "" }, globset::escape(extension));
        (glob(dir, &pattern), count)
    }

    /// Notes on files that look like the cases, and that no suite took.
    pub fn leftovers(&self) -> Vec<String> {
        let note = |wanted: &String| {
            let is_left =
                |path: &String| extension(path) == Some(wanted) && test_root(paths::parent(path)).is_some();
            let left: Vec<String> = self.files().filter(is_left).collect();
            let files = text::count(left.len(), &format!("`.{wanted}` file"));
            Some(format!("in no suite: {files}, such as {}", left.first()?))
        };
        self.extensions.iter().filter_map(note).collect()
    }

    /// The executable named as the project is, or else the only one that a build has left.
    pub fn program(&self) -> Option<String> {
        let project = self.root.canonicalize().ok()?.file_name()?.to_str()?.to_lowercase();
        let programs_in = |dir: &str| -> Vec<String> {
            let entries = std::fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten();
            let entries = entries.filter(|entry| sys::files::is_executable(&entry.path()));
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| !name.contains('.')).map(|name| paths::join(dir, &name)).collect()
        };
        let found = PROGRAM_DIRS.map(programs_in);
        let namesake = found.iter().flatten().find(|path| paths::name(path).to_lowercase() == project);
        let built = found[..found.len() - 1].iter().find(|programs| !programs.is_empty());
        namesake.or(built.filter(|programs| programs.len() == 1).map(|programs| &programs[0])).cloned()
    }
}

pub fn extension(path: &str) -> Option<&str> {
    paths::name(path).rsplit_once('.').map(|(_, extension)| extension).filter(|text| !text.is_empty())
}

pub fn glob(dir: &str, pattern: &str) -> String {
    if dir.is_empty() { pattern.to_owned() } else { format!("{}/{pattern}", globset::escape(dir)) }
}

/// The outermost directory of the path whose name speaks of tests.
pub fn test_root(dir: &str) -> Option<&str> {
    let ends = dir.match_indices('/').map(|(at, _)| at).chain([dir.len()]);
    ends.map(|end| &dir[..end]).find(|dir| {
        let name = paths::name(dir).to_lowercase();
        name == "t" || TEST_WORDS.iter().any(|word| name.contains(word))
    })
}

/// What one suite is made of at most: a directory of tests, or else a directory of the root.
pub fn area(dir: &str) -> &str {
    test_root(dir).unwrap_or_else(|| dir.split('/').next().unwrap_or_default())
}

/// The innermost directory that holds all of `dirs`.
pub fn common_dir<'a>(dirs: impl IntoIterator<Item = &'a str>) -> String {
    let widen = |mut common: &'a str, dir: &'a str| {
        while paths::below(dir, common).is_none() {
            common = paths::parent(common);
        }
        common
    };
    dirs.into_iter().reduce(widen).unwrap_or_default().to_owned()
}
