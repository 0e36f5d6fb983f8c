//! Each job's last run, kept to say why it runs again.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::Cache;
use super::key::{ENVIRONMENT, Key, Keys, PARTS};
use super::manifest::{Manifest, PRUNED};
use super::tree::Tree;
use crate::digest::{Digest, digest, digest_of};
use crate::exec::Label;
use crate::{lock, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LastRun {
    pub keys: Vec<Key>,
    /// Why it ran; none for a first run.
    pub cause: Option<String>,
    pub green: bool,
}

pub const FIRST_RUN: &str = "it has not run before";

/// Names, with values reduced to a few bytes: they may be secrets.
type Environment = Vec<(BString, [u8; 3])>;

pub fn job_key(label: &Label) -> Digest {
    digest_of(&("job", label))
}

fn environment(keys: &Keys) -> Environment {
    let entry = |entry: &BString| {
        let [a, b, c, ..] = digest(entry);
        (entry.split_str("=").next().unwrap_or_default().into(), [a, b, c])
    };
    keys.env.iter().map(entry).collect()
}

fn environment_key(key: &Key) -> Digest {
    digest_of(&("environment", key.parts[ENVIRONMENT]))
}

pub fn remember_environment(cache: &Cache, keys: &Keys) {
    if lock(&cache.environments).insert(keys.key.parts[ENVIRONMENT]) {
        cache.facts.store.put(&environment_key(&keys.key), &environment(keys));
    }
}

/// Why a step whose key is not in the cache has to run. `None` for a first run.
pub fn new_key(cache: &Cache, label: &Label, index: usize, keys: &Keys, tree: &Tree) -> Option<String> {
    let store = &cache.facts.store;
    let last: LastRun = cache.runs.get(&job_key(label))?;
    let Some(old) = last.keys.get(index) else { return Some("its last run did not get this far".into()) };
    let part = (0..PARTS.len()).find(|part| old.parts[*part] != keys.key.parts[*part]);
    let detail = match part {
        None => return Some(if last.green { PRUNED } else { "its last run was not green" }.into()),
        Some(ENVIRONMENT) => store.get::<Environment>(&environment_key(old)).and_then(|then| {
            let now = environment(keys);
            let (name, _) =
                now.iter().chain(&then).find(|entry| !now.contains(entry) || !then.contains(entry))?;
            Some(format!("the variable `{}` changed", text::visible(name)))
        }),
        Some(part) if part + 1 == PARTS.len() => {
            store.get::<Manifest>(&old.exact).and_then(|manifest| manifest.difference(cache, tree))
        }
        Some(_) => None,
    };
    detail.or(part.map(|part| format!("{} changed", PARTS[part])))
}
