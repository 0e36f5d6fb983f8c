//! What a job recorded, kept out of the cache until the job is known to be green.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::Cache;
use super::explain::{self, LastRun};
use super::manifest::Draft;
use crate::digest::Digest;
use crate::exec::Label;

/// A step that some worker is running, or has run for a job that is not judged yet.
pub(super) type Flight = Arc<OnceLock<Option<Arc<Draft>>>>;

/// What a job has learned, held back until its verdict is known.
pub(super) struct Pending {
    pub cache: Arc<Cache>,
    pub label: Label,
    pub drafts: Vec<(Vec<Digest>, Arc<Draft>)>,
    pub flights: Vec<(Digest, Flight)>,
    pub run: LastRun,
    pub has_run: bool,
    /// How many jobs have still to turn out green.
    doubts: AtomicUsize,
}

/// Dropping it without [`Receipt::accept`] discards what was recorded.
pub struct Receipt(Arc<Pending>);

impl Pending {
    pub fn new(cache: Arc<Cache>, label: Label) -> Self {
        let (drafts, flights, run) = Default::default();
        Self { cache, label, drafts, flights, run, has_run: false, doubts: AtomicUsize::new(1) }
    }

    pub fn into_receipt(self) -> Receipt {
        Receipt(Arc::new(self))
    }

    /// Releases the workers that wait for our current step.
    pub fn land(&self, draft: Option<&Arc<Draft>>) {
        self.flights.last().inspect(|(_, flight)| _ = flight.set(draft.cloned()));
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.land(None);
        self.run.green = *self.doubts.get_mut() == 0;
        if self.has_run {
            self.cache.runs.put(&explain::job_key(&self.label), &self.run);
        }
        let mut drafts = std::mem::take(&mut self.drafts);
        drafts.retain(|_| self.run.green);
        self.cache.commit(drafts, self.flights.iter().map(|(key, _)| *key).collect());
    }
}

impl Receipt {
    /// The job is green.
    pub fn accept(self) {
        self.0.doubts.fetch_sub(1, Ordering::Relaxed);
    }

    pub(super) fn drafts(&self) -> (&Cache, Vec<&Draft>) {
        (&self.0.cache, self.0.drafts.iter().map(|(_, draft)| &**draft).collect())
    }

    /// For a batch, which is kept only if all its jobs are green.
    pub fn share(self, jobs: usize) -> Vec<Self> {
        self.0.doubts.store(jobs, Ordering::Relaxed);
        (0..jobs).map(|_| Self(self.0.clone())).collect()
    }

    /// After [`Mode::Explain`]: why the job would run, if it would. Nothing is stored.
    pub fn into_cause(self) -> Option<String> {
        let mut pending = Arc::into_inner(self.0)?;
        std::mem::take(&mut pending.has_run)
            .then(|| pending.run.cause.take().unwrap_or(explain::FIRST_RUN.into()))
    }
}

impl std::fmt::Debug for Receipt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Receipt({:?})", self.0.label)
    }
}
