//! What the client and the executor in an action say to each other. None of it depends on where
//! the project is, so two checkouts share the server's cache.

use bstr::BString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cache::Reading;
use crate::exec::{Outcome, SeedContent, Task};

/// The first argument that makes this binary an executor. The second is the client's version.
pub const ARGUMENT: &str = "__remote";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

// The names in an action's directory. That may be `/`, so the tree's must not be a common word.
pub const EXECUTOR: &str = "crosscheck";
pub const REQUEST: &str = "request";
pub const REPLY: &str = "reply";
pub const TREE: &str = "crosscheck-tree";

/// Stands for the root.
pub const ROOT: &str = "\0root\0";
/// Stands for crosscheck's own binary.
pub const ITSELF: &str = "\0itself\0";

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The reply is [`Results`].
    Run(Pack),
    /// The reply tells of each whether it still holds.
    Check(Vec<Reading>),
    /// The reply names the programs in these directories.
    List(Vec<BString>),
}

#[derive(Serialize, Deserialize)]
pub struct Pack {
    /// From the action's directory.
    pub root: String,
    /// Links to make, by path from the root. Servers differ in which ones they allow.
    pub links: Vec<(String, BString)>,
    pub tasks: Vec<Task>,
    /// Without prefork.
    pub is_plain: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Results {
    /// One for each task.
    pub seen: Vec<Seen>,
    /// The worker's own files that the tasks read: its compilers, libraries and headers.
    pub toolchain: Vec<Reading>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    pub steps: Vec<Outcome>,
    pub shortcut: bool,
    /// All that it read is known.
    pub is_traced: bool,
    /// Paths, from the root, that it looked for in vain.
    pub absent: Vec<String>,
    /// Directories, from the root, that it opened.
    pub listed: Vec<String>,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("plain data serialises")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(message, _)| message)
}

/// Changes every string of the task that can hold a path.
pub fn relocate(task: &mut Task, change: impl Fn(&mut BString)) {
    for seed in &mut task.seeds {
        let (SeedContent::Bytes(text) | SeedContent::Copy(text) | SeedContent::Link(text)) =
            &mut seed.content;
        change(text);
    }
    for step in &mut task.steps {
        step.action.words_mut().into_iter().for_each(&change);
        step.action.inputs_mut().into_iter().for_each(&change);
        let artifacts = step.artifacts.iter_mut().map(|artifact| &mut artifact.path);
        artifacts.chain(&mut step.env).chain([&mut step.dir]).for_each(&change);
    }
    task.reuse.iter_mut().flat_map(|reuse| reuse.inputs.iter_mut().flatten()).for_each(&change);
}
