//! What all workers of a run share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};

use super::local::Local;
use super::scratch::ScratchSpace;
use super::task::{Ending, Observation, Outcome, Task};
use crate::cache::Cache;
use crate::diagnostic::{Diagnostic, Result};
use crate::lock;
use crate::sys::{self, signals::Cancel};

pub struct Machine {
    pub root: PathBuf,
    pub space: Arc<ScratchSpace>,
    pub cancel: Cancel,
    pub cache: Option<Arc<Cache>>,
    notices: Mutex<Vec<String>>,
    servable: Mutex<HashMap<PathBuf, bool>>,
    no_prefork: Mutex<HashSet<Arc<str>>>,
}

impl Machine {
    /// `scratch` is where the private directories go; by default the system's place for them.
    pub fn new(
        root: &Path,
        scratch: Option<&Path>,
        cancel: Cancel,
        cache: Option<Arc<Cache>>,
    ) -> Result<Arc<Self>> {
        let parent = scratch.map_or_else(std::env::temp_dir, Path::to_owned);
        let space = ScratchSpace::new(&parent)
            .map_err(|error| Diagnostic::io("make a scratch directory in", parent.display(), &error))?;
        let (notices, servable, no_prefork) = Default::default();
        Ok(Arc::new(Self { root: root.to_owned(), space, cancel, cache, notices, servable, no_prefork }))
    }

    /// Tells the user something, once.
    pub fn notice(&self, message: String) {
        let mut notices = lock(&self.notices);
        if !notices.contains(&message) {
            notices.push(message);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notices))
    }

    pub(super) fn can_prefork(&self, engine: &str, program: &Path) -> bool {
        if lock(&self.no_prefork).contains(engine) {
            return false;
        }
        let mut servable = lock(&self.servable);
        servable.get(program).copied().unwrap_or_else(|| {
            let obstacle = sys::prefork::obstacle(program);
            obstacle.inspect(|reason| self.notice(not_preforked(engine, program, reason)));
            *servable.entry(program.to_owned()).or_insert(obstacle.is_none())
        })
    }

    pub(super) fn refuse_prefork(&self, engine: &str, program: &Path, reason: &str) {
        lock(&self.servable).insert(program.to_owned(), false);
        self.notice(not_preforked(engine, program, reason));
    }

    /// For the rest of the run, because a fork and a plain start disagreed.
    pub fn end_prefork(&self, engine: &Arc<str>) {
        lock(&self.no_prefork).insert(engine.clone());
        self.notice(format!(
            "{engine}: a preforked job differed from a plain start, so prefork was turned off"
        ));
    }
}

fn not_preforked(engine: &str, program: &Path, reason: &str) -> String {
    format!("{engine}: `{}` is started plainly, without prefork, because {reason}", program.display())
}

/// Runs commands that are not jobs, from any thread.
pub struct Errands {
    pub machine: Arc<Machine>,
    idle: Mutex<Vec<Local>>,
}

impl Errands {
    pub fn new(machine: Arc<Machine>) -> Self {
        Self { machine, idle: Mutex::default() }
    }

    /// Lends a worker that lasts from one call to the next.
    pub fn with_worker<T>(&self, work: impl FnOnce(&mut Local) -> T) -> std::io::Result<T> {
        let idle = lock(&self.idle).pop();
        let mut local = idle.map_or_else(|| Local::new(self.machine.clone()), Ok)?;
        let result = work(&mut local);
        lock(&self.idle).push(local);
        Ok(result)
    }

    /// The outcome of the last step that ran.
    pub fn run(&self, task: &Task) -> Outcome {
        let observed = self.with_worker(|local| local.run_one(task, super::Mode::Plain));
        let mut observation =
            observed.unwrap_or_else(|error| Observation::of(Ending::Error(error.to_string())));
        observation.steps.pop().unwrap_or(Outcome::of(Ending::Exit(0)))
    }
}
