//! What a pack takes along: the files that its tasks declare, and those that their commands name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::blobs::Blob;
use super::tree::Tree;
use super::wire::{self, ITSELF, Pack, ROOT};
use crate::exec::scratch::replace_path;
use crate::exec::{SeedContent, Step, Task};
use crate::{lock, paths, sys, text};

/// Left out of a declared directory, unless they are declared themselves.
pub const NEVER_SHIPPED: [&str; 2] = [".git", ".crosscheck"];
/// What can end a path inside a word or a script.
pub const DELIMITERS: &[u8] = b" \t\r\n\"'`:;,=()<>|&";
const LONGEST_PATH: usize = 1024;

#[derive(Clone)]
enum Entry {
    Dir,
    /// With whether it is executable.
    File(Blob, bool),
    Link(BString),
}

/// By path from the root, which can start with `..`.
type Entries = Vec<(String, Entry)>;
type Wanted = (String, Depth);
type Found = Result<Arc<Entries>, String>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Depth {
    /// A directory arrives empty: that a command names it does not declare all that is in it.
    Itself,
    Everything,
}

/// The project's files, as one run sees them. Each path is read once.
pub struct Files {
    pub root: PathBuf,
    /// Never shipped.
    secret: Option<PathBuf>,
    itself: Option<PathBuf>,
    known: Mutex<HashMap<Wanted, Arc<OnceLock<Found>>>>,
}

/// The inputs of one pack.
#[derive(Default)]
pub struct Shipment {
    wanted: BTreeSet<Wanted>,
    entries: BTreeMap<String, Entry>,
}

impl Files {
    pub fn new(root: &Path, secret: Option<PathBuf>) -> Self {
        Self { root: root.to_owned(), secret, itself: std::env::current_exe().ok(), known: Mutex::default() }
    }

    /// Adds what the task needs, or else nothing.
    pub fn ship(&self, task: &Task, shipment: &mut Shipment) -> Result<(), String> {
        if self.root.parent().is_none() {
            return Err("a project whose root is `/` cannot be told from the workers' own files".into());
        }
        let declared = self.declared(task).map(|path| (path.to_owned(), Depth::Everything));
        let named = task.steps.iter().flat_map(|step| self.named(step)).map(|path| (path, Depth::Itself));
        let wanted = declared.chain(named).map(|(path, depth)| (paths::relative(&path, &self.root), depth));
        let new: BTreeSet<_> = wanted.filter(|wanted| !shipment.wanted.contains(wanted)).collect();
        let found = new.iter().map(|wanted| self.find(wanted)).collect::<Result<Vec<_>, _>>()?;
        for (name, entry) in found.iter().flat_map(|entries| entries.iter()) {
            // A link out of the project must not displace its target, which another path asked for.
            if !matches!(entry, Entry::Link(_)) || !shipment.entries.contains_key(name) {
                shipment.entries.insert(name.clone(), entry.clone());
            }
        }
        shipment.wanted.extend(new);
        Ok(())
    }

    fn declared<'t>(&self, task: &'t Task) -> impl Iterator<Item = &'t Path> {
        let seeded = task.seeds.iter().filter_map(|seed| match &seed.content {
            SeedContent::Copy(path) | SeedContent::Link(path) => Some(path),
            SeedContent::Bytes(_) => None,
        });
        let paths = task.ships.iter().chain(seeded).map(|path| sys::path(path));
        paths.filter(|path| Some(*path) != self.itself.as_deref())
    }

    /// The project's files and directories that a step's command, directory or environment names.
    fn named(&self, step: &Step) -> Vec<PathBuf> {
        let (root, mut action) = (sys::bytes(&self.root), step.action.clone());
        let words: Vec<&BString> = action.words_mut().into_iter().map(|word| &*word).collect();
        let artifacts = step.artifacts.iter().map(|artifact| &artifact.path);
        let texts = words.iter().copied().chain(&step.env).chain([&step.dir]);
        let mut named: Vec<PathBuf> =
            texts.flat_map(|text| text.find_iter(root).filter_map(|at| self.path_at(&text[at..]))).collect();
        named.extend(artifacts.filter_map(|path| self.path_at(sys::bytes(sys::path(path).parent()?))));
        let search = step.variable("PATH").unwrap_or_default().split_str(":");
        for dir in search.chain([&step.dir[..]]).map(sys::path).filter(|dir| dir.starts_with(&self.root)) {
            let parts =
                words.iter().flat_map(|word| word.split(|byte| DELIMITERS.contains(byte)).chain([&word[..]]));
            let relative = parts.filter(|part| !part.is_empty() && !part.starts_with(b"/"));
            named.extend(relative.map(|part| dir.join(sys::path(part))).filter(|path| path.exists()));
        }
        named
    }

    /// The longest path that `text` starts with and that exists, or else the directory of the shortest.
    fn path_at(&self, text: &[u8]) -> Option<PathBuf> {
        let start = sys::bytes(&self.root).len();
        let ends = (start..=text.len().min(start + LONGEST_PATH))
            .filter(|end| text.get(*end).is_none_or(|byte| DELIMITERS.contains(byte)));
        let paths: Vec<&Path> = ends.map(|end| sys::path(&text[..end])).collect();
        let mut candidates = paths.iter().rev().copied().chain(paths.first().and_then(|path| path.parent()));
        candidates.find(|path| path.starts_with(&self.root) && path.exists()).map(Path::to_owned)
    }

    fn find(&self, wanted: &Wanted) -> Found {
        let once = lock(&self.known).entry(wanted.clone()).or_default().clone();
        let read = || {
            let mut entries = Vec::new();
            let shown = text::visible(wanted.0.as_bytes());
            self.follow(&wanted.0, wanted.1, &mut entries)
                .map_err(|error| format!("cannot ship `{shown}`: {error}"))?;
            Ok(Arc::new(entries))
        };
        once.get_or_init(read).clone()
    }

    /// Links on the way stay links if they lead into the project. Others give way to their target.
    fn follow(&self, name: &str, depth: Depth, entries: &mut Entries) -> io::Result<()> {
        let mut here = String::new();
        for part in name.split('/') {
            here = paths::join(&here, part);
            let path = self.path(&here);
            if path.is_symlink()
                && let Some(target) = path.canonicalize().ok().filter(|target| target.starts_with(&self.root))
            {
                entries.push((here, Entry::Link(self.portable(&target))));
                here = paths::relative(&target, &self.root);
            }
        }
        match fs::metadata(self.path(&here)) {
            // An engine can declare what only some builds have.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            metadata => self.add(here, &metadata?, depth, entries),
        }
    }

    fn add(
        &self,
        name: String,
        metadata: &fs::Metadata,
        depth: Depth,
        entries: &mut Entries,
    ) -> io::Result<()> {
        let path = self.path(&name);
        if metadata.is_symlink() {
            entries.push((name, Entry::Link(self.portable(&fs::read_link(&path)?))));
        } else if metadata.is_file() && (self.secret.is_none() || path.canonicalize().ok() != self.secret) {
            entries.push((name, Entry::File(Blob::of_file(&path)?, sys::files::is_executable(&path))));
        } else if metadata.is_dir() {
            entries.push((name.clone(), Entry::Dir));
            if depth == Depth::Everything {
                for child in fs::read_dir(&path)? {
                    self.add_child(&name, &child?, entries)?;
                }
            }
        }
        Ok(())
    }

    fn add_child(&self, dir: &str, child: &fs::DirEntry, entries: &mut Entries) -> io::Result<()> {
        let name = child.file_name().into_string().map_err(|name| {
            io::Error::other(format!("the name `{}` is not UTF-8", text::visible(sys::bytes(&name))))
        })?;
        if NEVER_SHIPPED.contains(&&*name) {
            return Ok(());
        }
        self.add(paths::join(dir, &name), &child.metadata()?, Depth::Everything, entries)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        paths::tidy(&self.root.join(name))
    }

    fn portable(&self, path: &Path) -> BString {
        let mut text = sys::bytes(path).into();
        replace_path(&mut text, sys::bytes(&self.root), ROOT);
        text
    }

    /// The task, with no path of this machine in it.
    pub fn detach(&self, task: &Task) -> Task {
        let outside: Vec<&Path> = self.declared(task).filter(|path| !path.starts_with(&self.root)).collect();
        let mut detached = Task { ships: Vec::new(), ..task.clone() };
        wire::relocate(&mut detached, |text| {
            self.itself.iter().for_each(|itself| replace_path(text, sys::bytes(itself), ITSELF));
            replace_path(text, sys::bytes(&self.root), ROOT);
            for path in &outside {
                replace_path(
                    text,
                    sys::bytes(path),
                    &format!("{ROOT}/{}", paths::relative(path, &self.root)),
                );
            }
        });
        detached
    }

    /// Whether the program comes from the project, or from the job itself.
    pub fn is_own(&self, task: &Task, path: &Path) -> bool {
        path.starts_with(&self.root)
            || Some(path) == self.itself.as_deref()
            || self.declared(task).any(|declared| path.starts_with(declared))
    }

    /// `tasks` are detached. The root sits deep enough in the tree for the inputs that lie outside it.
    pub fn pack(&self, shipment: &Shipment, tasks: Vec<Task>, is_plain: bool) -> (Pack, Tree) {
        let climb = |name: &String| name.split('/').take_while(|part| *part == "..").count();
        let top = self.root.ancestors().nth(shipment.entries.keys().map(climb).max().unwrap_or(0));
        let root = paths::join(wire::TREE, &paths::relative(&self.root, top.unwrap_or(&self.root)));
        let (mut tree, mut links) = (Tree::default(), Vec::new());
        let root = root.trim_end_matches('/').to_owned();
        tree.add_dir(&root);
        for (name, entry) in &shipment.entries {
            let path = paths::join(&root, name);
            match entry {
                Entry::Dir => _ = tree.add_dir(&path),
                Entry::File(blob, is_executable) => tree.add_file(&path, blob.clone(), *is_executable),
                Entry::Link(target) => {
                    tree.add_dir(paths::parent(&path));
                    links.push((name.clone(), target.clone()));
                }
            }
        }
        (Pack { root, links, tasks, is_plain }, tree)
    }
}

impl Shipment {
    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name) || self.has_below(name)
    }

    pub fn has_below(&self, dir: &str) -> bool {
        let prefix = paths::join(dir, "");
        let mut later = self.entries.range(prefix.clone()..).map(|(name, _)| name);
        later.find(|name| !name.is_empty()).is_some_and(|name| name.starts_with(&prefix))
    }
}
