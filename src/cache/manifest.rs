//! What a step read and what came of it. One comparison decides a hit and names a miss.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::Cache;
use super::facts::{Fact, Facts, Kind, Look};
use super::record::{Inputs, below};
use super::tree::{Changes, Node, Tree};
use crate::digest::{Digest, digest, digest_of};
use crate::exec::Outcome;
use crate::{lock, text};

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// Names the inputs outside the root, which many steps have in common.
    system: Digest,
    project: Vec<Input>,
    private: Vec<Input>,
    /// Where it holds, if not everywhere: see [`Anchor`].
    anchor: Option<(Anchor, Digest)>,
    pub result: Recorded,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Anchor {
    /// Something involved mentions the root, or was reached from it by `..`.
    Root,
    /// The step looked beside the root.
    Parent,
}

impl Anchor {
    fn here(self, facts: &Facts) -> Digest {
        digest(match self {
            Self::Root => &facts.root,
            Self::Parent => facts.above_root(),
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Recorded {
    Ran {
        outcomes: Vec<Outcome>,
        changes: Changes,
    },
    /// On these inputs tracing had to be given up, so it is not tried again.
    Untraceable(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Input {
    path: BString,
    look: Look,
    state: Digest,
    existed: bool,
}

/// A manifest that is not stored yet.
#[derive(Debug)]
pub struct Draft {
    pub manifest: Manifest,
    pub contents: BTreeMap<Digest, Vec<u8>>,
    /// Must still hold when it is stored, or they may have changed under the step.
    pub facts: Vec<(Arc<Fact>, Look)>,
}

impl Draft {
    /// `None` if an input cannot be read. `tree` is as it was before the step.
    pub fn new(
        cache: &Cache,
        inputs: Inputs,
        tree: &Tree,
        result: Recorded,
        mut contents: BTreeMap<Digest, Vec<u8>>,
    ) -> Option<Self> {
        let facts = &cache.facts;
        let (mut system, mut project, mut tied) = (Vec::new(), Vec::new(), inputs.tied_to_root);
        let mut seen = Vec::with_capacity(inputs.outside.len());
        for (path, (fact, look)) in inputs.outside {
            let (state, mentions_root) = facts.state(&fact, look)?;
            tied |= mentions_root;
            let existed = !matches!(fact.kind, Kind::Absent(_));
            match below(&path, &facts.root) {
                Some(name) => project.push(Input { path: name.into(), look, state, existed }),
                None => system.push(Input { path, look, state, existed }),
            }
            seen.push((fact, look));
        }
        // Below a directory that was not there, everything is the step's own.
        let matters =
            |path: &BString| path.rsplit_once_str("/").is_none_or(|(dir, _)| tree.get(dir).is_some());
        let private = inputs.private.into_iter().filter(|(path, _)| matters(path)).map(|(path, look)| {
            Input { state: tree.state(&path, look), existed: tree.get(&path).is_some(), path, look }
        });
        let changes = if let Recorded::Ran { changes, .. } = &result { &changes[..] } else { &[] };
        let mut written = BTreeMap::new();
        for (_, node) in changes {
            match node {
                Some(Node::File { content, .. }) => written.extend(contents.remove_entry(content)),
                Some(Node::Link(target)) => tied |= target.contains_str(&facts.root),
                _ => {}
            }
        }
        tied |= written.values().any(|bytes| bytes.contains_str(&facts.root));
        system.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        project.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let name = digest_of(&system);
        if lock(&cache.systems).insert(name, None) != Some(None) {
            facts.store.put(&name, &system);
        }
        let anchor = tied.then_some(Anchor::Root).or(inputs.tied_to_parent.then_some(Anchor::Parent));
        let anchor = anchor.map(|anchor| (anchor, anchor.here(facts)));
        Some(Self {
            manifest: Manifest { system: name, project, private: private.collect(), anchor, result },
            contents: written,
            facts: seen,
        })
    }
}

impl Manifest {
    /// The first thing that is no longer as the step found it.
    pub fn difference(&self, cache: &Cache, tree: &Tree) -> Option<String> {
        let facts = &cache.facts;
        let outside = |input: &Input, path: &[u8]| {
            let fact = facts.get(path);
            let holds = facts.state(&fact, input.look).is_some_and(|(state, _)| state == input.state);
            (!holds)
                .then(|| input.describe(!matches!(fact.kind, Kind::Absent(_)), fact.kind == Kind::Dir, ""))
        };
        let in_project = self.project.iter().find_map(|input| match input.path.is_empty() {
            true => outside(input, &facts.root),
            false => outside(input, &[&facts.root[..], b"/", &input.path].concat()),
        });
        let in_private = || {
            let input =
                self.private.iter().find(|input| tree.state(&input.path, input.look) != input.state)?;
            let node = tree.get(&input.path);
            Some(input.describe(node.is_some(), matches!(node, Some(Node::Dir { .. })), "$TMP/../"))
        };
        let in_system = || {
            if let Some(known) = lock(&cache.systems).get(&self.system) {
                return known.clone();
            }
            let Some(inputs) = facts.store.get::<Vec<Input>>(&self.system) else {
                return Some(PRUNED.to_owned());
            };
            let difference = inputs.iter().find_map(|input| outside(input, &input.path));
            lock(&cache.systems).insert(self.system, difference.clone());
            difference
        };
        let moved = || {
            let has_moved = self.anchor.is_some_and(|(anchor, then)| then != anchor.here(facts));
            has_moved.then(|| "the project moved, and the step depends on where it is".to_owned())
        };
        in_project.or_else(in_private).or_else(in_system).or_else(moved)
    }
}

pub const PRUNED: &str = "its record is no longer in the cache";

impl Input {
    fn describe(&self, exists: bool, is_dir: bool, prefix: &str) -> String {
        let path = format!("{prefix}{}", text::visible(&self.path)).replace("$TMP/../work", "$TMP");
        let path = if path.is_empty() { "." } else { &path };
        match (self.existed, exists) {
            (false, true) => format!("`{path}` appeared"),
            (true, false) => format!("`{path}` was removed"),
            _ if is_dir => format!("the directory `{path}` changed"),
            _ => format!("`{path}` changed"),
        }
    }
}
