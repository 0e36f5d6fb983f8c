//! What this run has learned about files outside the private directories. Each is looked at once.

use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::store::Store;
use crate::digest::{Digest, digest, digest_of, shorten};
use crate::lock;
use crate::sys::{self, files, files::Stamp};

/// For smaller files, reading them is as quick as asking the store about their stamp.
const WORTH_A_STAMP: u64 = 32 << 10;

/// How closely a step looked at a path. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Look {
    /// Its kind, its permissions, and where it points if it is a link.
    Shape,
    /// A file's bytes. Even a `stat` counts, since programs take the mtime to stand for them.
    Content,
    /// A directory's names.
    Listing,
    Program,
    /// All below a private directory.
    Subtree,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With the error that says so.
    Absent(i32),
    Dir,
    File,
    Link(BString),
    /// A pipe, socket or device.
    Special,
}

#[derive(Debug)]
pub struct Fact {
    pub path: BString,
    pub kind: Kind,
    access: u32,
    stamp: Option<Stamp>,
    settled: bool,
    /// Of the bytes or the names, and whether they mention the root.
    content: OnceLock<Option<(Digest, bool)>>,
    pub interpreter: OnceLock<Box<Result<Option<BString>, &'static str>>>,
    is_tool: AtomicBool,
}

pub struct Facts {
    pub root: BString,
    pub store: Store,
    known: Mutex<HashMap<BString, Arc<Fact>>>,
    changed_tools: Mutex<Vec<Arc<Fact>>>,
}

impl Fact {
    fn observe(path: &[u8]) -> Self {
        let metadata = fs::symlink_metadata(sys::path(path));
        let kind = match &metadata {
            Err(error) => Kind::Absent(error.raw_os_error().unwrap_or_default()),
            Ok(metadata) if metadata.is_dir() => Kind::Dir,
            Ok(metadata) if metadata.is_file() => Kind::File,
            Ok(_) => {
                fs::read_link(sys::path(path)).map_or(Kind::Special, |to| Kind::Link(sys::bytes(&to).into()))
            }
        };
        let stamp = metadata.as_ref().ok().map(Stamp::of);
        Self {
            path: path.into(),
            kind,
            access: metadata.as_ref().map_or(0, files::access),
            settled: stamp.is_none_or(|stamp| stamp.is_settled()),
            stamp,
            content: OnceLock::new(),
            interpreter: OnceLock::new(),
            is_tool: AtomicBool::new(false),
        }
    }

    fn shows_content(&self, look: Look) -> bool {
        (self.kind == Kind::File && look >= Look::Content)
            || (self.kind == Kind::Dir && look >= Look::Listing)
    }
}

impl Facts {
    pub fn new(root: BString, store: Store) -> Self {
        Self { root, store, known: Mutex::default(), changed_tools: Mutex::default() }
    }

    pub fn above_root(&self) -> &[u8] {
        self.root.rsplit_once_str("/").map_or(&[], |(parent, _)| parent)
    }

    pub fn get(&self, path: &[u8]) -> Arc<Fact> {
        if let Some(fact) = lock(&self.known).get(path.as_bstr()) {
            return fact.clone();
        }
        let fact = Arc::new(Fact::observe(path));
        lock(&self.known).entry(path.into()).or_insert(fact).clone()
    }

    /// Call before a step reads it: a file this fresh could change again and keep its stamp, and a
    /// directory is known by its names alone.
    pub fn pin_down(&self, fact: &Fact, look: Look) {
        if !fact.settled || fact.kind == Kind::Dir {
            self.state(fact, look);
        }
    }

    /// Of a file's bytes or a directory's names, and whether they mention the root.
    pub fn content(&self, fact: &Fact) -> Option<(Digest, bool)> {
        *fact.content.get_or_init(|| self.read(fact))
    }

    /// What a look at the path shows, and whether that mentions the root. `None` if in doubt.
    pub fn state(&self, fact: &Fact, look: Look) -> Option<(Digest, bool)> {
        if look == Look::Program {
            fact.is_tool.store(true, Ordering::Relaxed);
        }
        let (mut state, mentions_root) = match &fact.kind {
            _ if fact.shows_content(look) => self.content(fact)?,
            Kind::Link(target) => (digest(target), target.contains_str(&self.root)),
            _ => (Digest::default(), false),
        };
        let kind = match fact.kind {
            Kind::Absent(error) => error as u8,
            Kind::Dir => 252,
            Kind::File => 253,
            Kind::Link(_) => 254,
            Kind::Special => 255,
        };
        state[0] = kind;
        state[1..5].iter_mut().zip(fact.access.to_le_bytes()).for_each(|(byte, access)| *byte ^= access);
        Some((state, mentions_root))
    }

    /// Whether the disk still agrees. If not, the fact is forgotten.
    pub fn still_holds(&self, fact: &Arc<Fact>, look: Look) -> bool {
        let now = Fact::observe(&fact.path);
        let holds = (&now.kind, now.access) == (&fact.kind, fact.access)
            && (!fact.shows_content(look)
                || (now.stamp == fact.stamp && fact.settled)
                || self.has_same_content(fact, &now));
        if !holds && lock(&self.known).remove(&fact.path).is_some() && fact.is_tool.load(Ordering::Relaxed) {
            lock(&self.changed_tools).push(fact.clone());
        }
        holds
    }

    /// For a directory, names that came and went leave no trace, and that is as it should be.
    fn has_same_content(&self, then: &Fact, now: &Fact) -> bool {
        (then.kind == Kind::Dir || then.stamp == now.stamp)
            && then.content.get().is_some_and(|content| content.is_some() && *content == self.read(now))
    }

    /// Programs that are no longer what a step ran.
    pub fn changed_tools(&self) -> Vec<BString> {
        let is_tool = |fact: &&Arc<Fact>| fact.kind == Kind::File && fact.is_tool.load(Ordering::Relaxed);
        let mut tools: Vec<Arc<Fact>> = lock(&self.known).values().filter(is_tool).cloned().collect();
        tools.append(&mut lock(&self.changed_tools));
        let has_changed = |fact: &Arc<Fact>| {
            let now = Fact::observe(&fact.path);
            now.stamp != fact.stamp && fact.content.get().is_none_or(|content| *content != self.read(&now))
        };
        tools.into_iter().filter(has_changed).map(|fact| fact.path.clone()).collect()
    }

    /// Every path that was looked at, for `watch`.
    pub fn paths(&self) -> Vec<(BString, Kind)> {
        lock(&self.known).values().map(|fact| (fact.path.clone(), fact.kind.clone())).collect()
    }

    fn read(&self, fact: &Fact) -> Option<(Digest, bool)> {
        let path = sys::path(&fact.path);
        let stamp = fact.stamp?;
        let key =
            (fact.settled && stamp.size >= WORTH_A_STAMP).then(|| digest_of(&("stamp", stamp, &self.root)));
        if let Some(known) = key.and_then(|key| self.store.get(&key)) {
            return Some(known);
        }
        let read = if fact.kind == Kind::Dir { names(path) } else { self.hash(path, stamp.size) };
        let content = match read {
            Ok(content) => content,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => (digest_of(&stamp), false),
            Err(_) => return None,
        };
        // Whoever stores a step checks the stamp afterwards; for a hit, newer bytes are as good.
        let has_changed = || Fact::observe(&fact.path).stamp != fact.stamp;
        if let Some(key) = key.filter(|_| !has_changed()) {
            self.store.put(&key, &content);
        } else if fact.is_tool.load(Ordering::Relaxed) && has_changed() {
            // These are not the bytes that ran, and must not pass for them at the end.
            return None;
        }
        Some(content)
    }

    fn hash(&self, path: &std::path::Path, size: u64) -> io::Result<(Digest, bool)> {
        let mut file = File::open(path)?;
        let mut hasher = blake3::Hasher::new();
        let mut buffer = vec![0; self.root.len() + (size as usize + 1).min(1 << 18)];
        let (mut carried, mut mentions_root) = (0, false);
        loop {
            let length = file.read(&mut buffer[carried..])?;
            let end = carried + length;
            hasher.update(&buffer[carried..end]);
            mentions_root = mentions_root || buffer[..end].contains_str(&self.root);
            if length == 0 || (end < buffer.len() && hasher.count() == size) {
                return Ok((shorten(&hasher.finalize()), mentions_root));
            }
            carried = end.min(self.root.len());
            buffer.copy_within(end - carried..end, 0);
        }
    }
}

fn names(dir: &std::path::Path) -> io::Result<(Digest, bool)> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let kind = entry.file_type()?;
        Ok((BString::from(sys::bytes(&entry.file_name())), kind.is_dir(), kind.is_symlink()))
    };
    let mut names = fs::read_dir(dir)?.map(describe).collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok((digest_of(&names), false))
}

impl Drop for Facts {
    fn drop(&mut self) {
        crate::drop_later(std::mem::take(&mut self.known));
    }
}
