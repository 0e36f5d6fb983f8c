//! The step cache. A step's key covers what is known before it runs; its manifest lists what it
//! then read. It is reused only if both still hold, and when in doubt it runs.

mod attempt;
mod commit;
mod explain;
mod facts;
mod key;
mod manifest;
mod reading;
mod receipt;
mod record;
pub mod store;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bstr::BString;
use foldhash::{HashMap, HashSet};

pub use attempt::{Attempt, Restart};
pub use reading::Reading;
pub use receipt::Receipt;
pub use record::{Inputs, Recorder};

use crate::digest::{Digest, digest_of};
use crate::exec::Label;
use crate::{lock, sys};
use facts::{Facts, Kind};
use store::Store;

/// An engine of which this many steps could not be traced, and none could, is left untraced.
const HOPELESS: usize = 16;

/// One run's view of the cache.
pub struct Cache {
    facts: Facts,
    /// Each job's last run. It is apart, so that a run of hits never loads it.
    runs: Store,
    limit: u64,
    identity: Digest,
    /// For each set of system inputs that was checked: how it differs.
    systems: Mutex<HashMap<Digest, Option<String>>>,
    environments: Mutex<HashSet<[u8; 3]>>,
    flights: Mutex<HashMap<Digest, receipt::Flight>>,
    queue: Mutex<commit::Queue>,
    can_trace: AtomicBool,
    /// For each engine: why steps could not be traced, or `None` once one could.
    refusals: Mutex<HashMap<Arc<str>, Option<Vec<String>>>>,
}

/// What the cache has to say when a run ends.
#[derive(Default)]
pub struct Closing {
    pub notices: Vec<String>,
    pub changed_tools: Vec<BString>,
}

impl Cache {
    /// `None` if crosscheck cannot read its own binary, which is part of every key.
    pub fn open(dir: PathBuf, root: &Path, limit: u64) -> Option<Arc<Self>> {
        let runs = Store::new(dir.join("runs"));
        let facts = Facts::new(sys::bytes(root).into(), Store::new(dir));
        let own = facts.get(sys::bytes(&std::env::current_exe().ok()?.canonicalize().ok()?));
        let identity = digest_of(&(facts.content(&own)?.0, sys::identity()));
        let (systems, environments, flights, queue, refusals) = Default::default();
        let can_trace = AtomicBool::new(true);
        Some(Arc::new(Self {
            facts,
            runs,
            limit,
            identity,
            systems,
            environments,
            flights,
            queue,
            can_trace,
            refusals,
        }))
    }

    pub fn close(&self) -> Closing {
        self.flush();
        let mut notices = Vec::new();
        if !self.can_trace() {
            notices
                .push("reads cannot be traced here, so only engines that declare `inputs` are cached".into());
        }
        for (engine, reasons) in lock(&self.refusals).iter() {
            if let Some(reasons) = reasons.as_ref().filter(|reasons| reasons.len() >= HOPELESS) {
                notices.push(format!("{engine} is not cached: {}", reasons[0]));
            }
        }
        let changed_tools = self.facts.changed_tools();
        self.runs.close(self.limit / 8);
        self.facts.store.close(self.limit - self.limit / 8);
        Closing { notices, changed_tools }
    }

    /// Why the job ran the last time that it did.
    pub fn last_cause(&self, label: &Label) -> Option<String> {
        let last: explain::LastRun = self.runs.get(&explain::job_key(label))?;
        Some(last.cause.unwrap_or_else(|| "it had not run before".into()))
    }

    /// The files that steps depend on, present or not.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let files = self.facts.paths().into_iter().filter(|(_, kind)| *kind != Kind::Dir);
        files.map(|(path, _)| sys::path(&path).to_owned()).collect()
    }

    fn can_trace(&self) -> bool {
        self.can_trace.load(Ordering::Relaxed)
    }

    fn lose_tracing(&self) {
        self.can_trace.store(false, Ordering::Relaxed);
    }

    fn should_trace(&self, engine: &str) -> bool {
        let refusals = lock(&self.refusals);
        self.can_trace()
            && refusals.get(engine).and_then(Option::as_ref).is_none_or(|all| all.len() < HOPELESS)
    }

    fn count_trace(&self, engine: &Arc<str>, refusal: Option<&str>) {
        let mut refusals = lock(&self.refusals);
        let reasons = refusals.entry(engine.clone()).or_insert(Some(Vec::new()));
        match (reasons.as_mut(), refusal) {
            (Some(reasons), Some(refusal)) => reasons.push(refusal.to_owned()),
            (_, None) => *reasons = None,
            (None, _) => {}
        }
    }
}
