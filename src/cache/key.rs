//! All that is known about a step before it runs. The same parts make its key and explain a miss.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::Cache;
use super::tree::{Node, Tree};
use crate::digest::{Digest, digest_of};
use crate::exec::scratch::replace_path;
use crate::exec::{SCRATCH, Task};

pub const PARTS: [&str; 8] = [
    "crosscheck itself, the user, a `ulimit` or the processor",
    "its command",
    "its working directory",
    "its environment",
    "its stdin",
    "a limit or `prefork`",
    "an expectation",
    "a file in its scratch directory",
];
pub const ENVIRONMENT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub exact: Digest,
    /// Just enough of each part to tell which one changed.
    pub parts: [[u8; 3]; PARTS.len()],
}

pub struct Keys {
    pub key: Key,
    /// Covers only the scratch files that the command names, so it survives changes to others.
    pub loose: Option<Digest>,
    pub env: Vec<BString>,
}

impl Keys {
    pub fn of(cache: &Cache, task: &Task, index: usize, tree: &Tree) -> Self {
        let step = &task.steps[index];
        let relocate = |text: &mut BString| {
            if text.len() >= cache.facts.root.len() {
                replace_path(text, &cache.facts.root, "\0root\0");
            }
        };
        let (mut action, mut dir, mut env) = (step.action.clone(), step.dir.clone(), step.env.clone());
        let mut inputs: Vec<BString> = action.inputs_mut().into_iter().map(std::mem::take).collect();
        action
            .words_mut()
            .into_iter()
            .chain(&mut inputs)
            .chain(&mut env)
            .chain([&mut dir])
            .for_each(relocate);
        let is_last = index + 1 == task.steps.len();
        let mut parts = [
            cache.identity,
            digest_of(&action),
            digest_of(&dir),
            digest_of(&env),
            digest_of(&inputs),
            digest_of(&(step.timeout, task.max_output, task.prefork)),
            task.reuse.as_ref().filter(|_| is_last).map_or(Digest::default(), |reuse| reuse.expectations),
            digest_of(tree),
        ];
        let key = Key { exact: digest_of(&parts), parts: parts.map(|part| [part[0], part[1], part[2]]) };
        let file = |word: &BString| {
            let name = word
                .strip_prefix(SCRATCH.as_bytes())
                .and_then(|rest| rest.strip_prefix(b"/"))
                .unwrap_or(word);
            let node = tree.get(&[b"work/", name.trim_start_with(|c| c == '.' || c == '/')].concat());
            node.filter(|node| matches!(node, Node::File { .. }))
        };
        let named: Vec<&Node> = action.words_mut().into_iter().filter_map(|word| file(word)).collect();
        parts[PARTS.len() - 1] = digest_of(&("named", &named));
        Self { key, loose: (!named.is_empty()).then(|| digest_of(&parts)), env }
    }

    pub fn all(&self) -> impl Iterator<Item = Digest> {
        [self.key.exact].into_iter().chain(self.loose)
    }
}
