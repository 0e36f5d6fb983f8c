//! The content of a job's private directory between steps.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::ops::Bound;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::facts::Look;
use super::store::Store;
use crate::digest::{Digest, digest, digest_of};
use crate::exec::scratch::{self, Scratch};
use crate::exec::{PRIVATE, Seed, SeedContent};
use crate::sys::{self, files};

/// A step that leaves more than this is not cached.
const MOST_BYTES: u64 = 256 << 20;
const MOST_ENTRIES: usize = 20_000;

/// Where the private directory's path appears, it is spelled [`PRIVATE`], so its name is in no key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    Dir { mode: u32 },
    File { mode: u32, content: Digest, embeds_private: bool },
    Link(BString),
}

pub type Changes = Vec<(BString, Option<Node>)>;

/// By path from the private directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tree(BTreeMap<BString, Node>);

/// A tree, with the bytes of its files.
pub struct Scan {
    pub tree: Tree,
    pub contents: BTreeMap<Digest, Vec<u8>>,
}

impl Tree {
    fn blank() -> Self {
        Self(scratch::PARTS.into_iter().map(|part| (part.into(), Node::Dir { mode: 0o755 })).collect())
    }

    /// What planting the seeds would give, if that can be told without the disk.
    pub fn seeded(seeds: &[Seed]) -> Option<Self> {
        let mut tree = Self::blank();
        for Seed { path, content } in seeds {
            let SeedContent::Bytes(bytes) = content else { return None };
            if path.contains(&b'/') || matches!(&path[..], b"" | b"." | b"..") {
                return None;
            }
            let (content, embeds_private) = (digest(bytes), bytes.contains_str(PRIVATE));
            let node = Node::File { mode: scratch::SEED_MODE, content, embeds_private };
            tree.0.insert([b"work/", &path[..]].concat().into(), node);
        }
        Some(tree)
    }

    /// `None` if it holds too much, or something that could not be restored.
    pub fn scan(scratch: &mut Scratch) -> Option<Scan> {
        if scratch.is_untouched() {
            return Some(Scan { tree: Self::blank(), contents: BTreeMap::new() });
        }
        let mut scan = Scan { tree: Self(BTreeMap::new()), contents: BTreeMap::new() };
        let (mut pending, mut room) = (vec![sys::path(scratch.path()).to_owned()], MOST_BYTES);
        while let Some(dir) = pending.pop() {
            for entry in fs::read_dir(dir).ok()? {
                let (path, metadata) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
                let (name, mode) =
                    (sys::bytes(&path)[scratch.path().len() + 1..].into(), files::mode(&metadata));
                room = room.checked_sub(metadata.len()).filter(|_| scan.tree.0.len() < MOST_ENTRIES)?;
                let node = if metadata.is_dir() {
                    pending.push(path);
                    Node::Dir { mode }
                } else if metadata.is_file() && !files::has_other_names(&metadata) {
                    let mut bytes = fs::read(path).ok()?;
                    let embeds_private = bytes.contains_str(scratch.path());
                    if embeds_private {
                        bytes = bytes.replace(scratch.path(), PRIVATE);
                    }
                    let content = digest(&bytes);
                    scan.contents.insert(content, bytes);
                    Node::File { mode, content, embeds_private }
                } else {
                    Node::Link(sys::bytes(&fs::read_link(path).ok()?).replace(scratch.path(), PRIVATE).into())
                };
                scan.tree.0.insert(name, node);
            }
        }
        Some(scan)
    }

    pub fn get(&self, path: &[u8]) -> Option<&Node> {
        self.0.get(path.as_bstr())
    }

    pub fn state(&self, path: &[u8], look: Look) -> Digest {
        let prefix = if path.is_empty() { Vec::new() } else { [path, b"/"].concat() };
        let below = self.0.range::<BString, _>((Bound::Excluded(BString::from(&*prefix)), Bound::Unbounded));
        let below = below.take_while(|(name, _)| name.starts_with(&prefix));
        match (self.get(path), look) {
            (node, Look::Subtree) => digest_of(&(node, below.collect::<Vec<_>>())),
            (node @ (Some(Node::Dir { .. }) | None), Look::Listing) => {
                let children = below.filter(|(name, _)| !name[prefix.len()..].contains(&b'/'));
                let kinds = children.map(|(name, node)| {
                    (name, matches!(node, Node::Dir { .. }), matches!(node, Node::Link(_)))
                });
                digest_of(&(node, kinds.collect::<Vec<_>>()))
            }
            (Some(Node::File { mode, .. }), Look::Shape) => digest_of(&("file", mode)),
            (node, _) => digest_of(&node),
        }
    }

    pub fn changes_to(&self, after: &Self) -> Changes {
        let removed =
            self.0.keys().filter(|name| !after.0.contains_key(*name)).map(|name| (name.clone(), None));
        let written = after.0.iter().filter(|(name, node)| self.0.get(*name) != Some(node));
        removed.chain(written.map(|(name, node)| (name.clone(), Some(node.clone())))).collect()
    }

    pub fn change(&mut self, changes: &Changes) {
        for (name, node) in changes {
            match node {
                Some(node) => self.0.insert(name.clone(), node.clone()),
                None => self.0.remove(name),
            };
        }
    }
}

/// Makes the changes on disk. `fresh` has bytes that the store may not have yet.
pub fn restore(
    changes: &Changes,
    scratch: &mut Scratch,
    fresh: &BTreeMap<Digest, Vec<u8>>,
    store: &Store,
) -> io::Result<()> {
    scratch.used |= !changes.is_empty();
    let path_of = |name: &[u8]| sys::path(scratch.path()).join(sys::path(name));
    for (name, node) in changes {
        let path = path_of(name);
        if matches!(node, Some(Node::Dir { .. })) && path.symlink_metadata().is_ok_and(|old| old.is_dir()) {
            continue;
        }
        scratch::remove(&path)?;
        match node {
            Some(Node::Dir { .. }) => fs::create_dir(&path)?,
            Some(Node::Link(target)) => files::symlink(sys::path(&scratch.fill(target)), &path)?,
            Some(Node::File { content, embeds_private, .. }) => {
                let bytes = fresh.get(content).cloned().or_else(|| store.get_bytes(content));
                let bytes = bytes.ok_or(io::ErrorKind::NotFound)?;
                fs::write(&path, if *embeds_private { scratch.fill(&bytes) } else { bytes.into() })?;
            }
            None => {}
        }
    }
    // Last and deepest first, since a directory may be read-only.
    changes.iter().rev().try_for_each(|(name, node)| match node {
        Some(Node::Dir { mode } | Node::File { mode, .. }) => files::set_mode(&path_of(name), *mode),
        _ => Ok(()),
    })
}
