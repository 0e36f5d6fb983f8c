//! What a run found, as data, and the ways to show it. The JSON report is this data as it stands.

mod conformance;
pub mod diff;
mod explain;
pub mod failure;
mod file;
mod format;
mod github;
mod kept;
mod ran;
mod record;
mod session;
mod status;
mod summary;
pub mod terminal;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use file::{Destination, Reports, write_collected};
pub use ran::Ran;
pub use record::{Detail, Problem, Record};
pub use status::Status;
pub use terminal::{Console, Terminal};

use crate::judge::Verdict;
use crate::plan::Plan;

/// Follows a run as it goes.
pub trait Observer: Send {
    fn start(&mut self, _jobs: usize) {}

    fn job(&mut self, _record: &Record) {}
}

/// For a run that nobody watches.
impl Observer for () {}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// The same in all shards of one run.
    pub plan: String,
    /// The number of jobs in all shards together.
    pub planned: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<[usize; 2]>,
    /// The arguments of `--var` that a rerun needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    pub interrupted: bool,
    pub seconds: f64,
    pub notices: Vec<String>,
    /// Failed checks over the whole run.
    pub failures: Vec<String>,
    /// Reasons why the run proves nothing.
    pub errors: Vec<String>,
    /// In the plan's order.
    pub jobs: Vec<Record>,
    /// The engines' programs.
    #[serde(skip)]
    pub tools: Vec<PathBuf>,
}

/// What a command amounts to, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    Green,
    Failed,
    ProvesNothing,
    Interrupted,
}

impl Report {
    pub const FORMAT: u32 = 1;
    pub const NOTHING_CHECKED: &str =
        "every job was skipped or is outside the ratchet, so nothing was checked";

    pub fn new(plan: &Plan, jobs: Vec<Record>) -> Self {
        Self {
            format: Self::FORMAT,
            plan: plan.identity.clone(),
            planned: plan.total,
            shard: plan.shard,
            variables: plan.world.project.overrides.clone(),
            jobs,
            ..Self::default()
        }
    }

    pub fn checked_nothing(&self) -> bool {
        self.failures.is_empty() && self.jobs.iter().all(|job| !job.counts || job.verdict == Verdict::Skip)
    }

    pub fn conclusion(&self) -> Conclusion {
        let has_error = self.jobs.iter().any(|job| job.counts && job.verdict == Verdict::Error);
        if self.interrupted {
            Conclusion::Interrupted
        } else if has_error || !self.errors.is_empty() || self.checked_nothing() {
            Conclusion::ProvesNothing
        } else if self.jobs.iter().any(Record::is_red) || !self.failures.is_empty() {
            Conclusion::Failed
        } else {
            Conclusion::Green
        }
    }
}
