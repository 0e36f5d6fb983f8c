//! What traced steps read, for a result that another cache keeps.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::facts::{Kind, Look};
use super::manifest::Recorded;
use super::{Cache, Receipt};
use crate::digest::Digest;

/// A path outside the private directory, and what a step found there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reading {
    pub path: BString,
    pub exists: bool,
    look: Look,
    state: Option<Digest>,
}

impl Reading {
    /// Whether the step could see the names in it, if it is a directory.
    pub fn lists(&self) -> bool {
        self.look >= Look::Listing
    }
}

impl Receipt {
    /// How many of the job's first outcomes come from steps that were traced, and what those read.
    pub fn readings(&self) -> (usize, Vec<Reading>) {
        let (cache, drafts) = self.drafts();
        let readings = drafts.iter().flat_map(|draft| &draft.facts).map(|(fact, look)| Reading {
            path: fact.path.clone(),
            exists: !matches!(fact.kind, Kind::Absent(_)),
            look: *look,
            state: cache.facts.state(fact, *look).map(|(state, _)| state),
        });
        let outcomes = drafts.iter().map(|draft| match &draft.manifest.result {
            Recorded::Ran { outcomes, .. } => outcomes.len(),
            Recorded::Untraceable(_) => 0,
        });
        (outcomes.sum(), readings.collect())
    }
}

impl Cache {
    pub fn still_reads(&self, reading: &Reading) -> bool {
        let now = self.facts.state(&self.facts.get(&reading.path), reading.look);
        now.is_some_and(|(state, _)| Some(state) == reading.state)
    }
}
