//! Cases and engines to jobs. A plan holds only their ids; a worker fills a job in when it runs it.

mod condition;
mod decode;
mod discover;
mod errand;
mod expand;
mod expect;
mod filecheck;
mod fill;
mod job;
mod lint;
pub mod list;
mod lit;
mod scope;
mod select;
mod shell;
mod steps;
mod terminal;
mod unused;
mod variable;

use std::sync::{Arc, Mutex, OnceLock};

use bstr::BString;
use foldhash::HashMap;

pub use decode::invert;
pub use job::{Job, Prepared};
pub use scope::{Data, Scope};
pub use select::{Filter, Selection, Shard, by_name};

use crate::case::Case;
use crate::config::{Engine, Project, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::digest::Digest;
use crate::exec::remote::Remote;
use crate::exec::{Errands, Machine};
use crate::read::Context;
use crate::{lock, sys};
use list::{JobList, UnknownEntry};

type Once<T> = Arc<OnceLock<Result<T>>>;

/// The project, and what one run has found out about its surroundings.
pub struct World<'p> {
    pub project: &'p Project,
    pub errands: Errands,
    /// How many failures have had their files kept.
    pub kept: std::sync::atomic::AtomicUsize,
    /// Set for every job, over the config's own: a stage's environment.
    pub env: crate::config::command::Env,
    /// The cluster that runs the jobs of its plans, if this machine does not.
    pub remote: Option<Arc<Remote>>,
    probes: Mutex<HashMap<Digest, Once<Option<BString>>>>,
    lists: Mutex<HashMap<String, Result<Arc<JobList>>>>,
    contents: Mutex<HashMap<String, Arc<[u8]>>>,
}

impl<'p> World<'p> {
    pub fn new(project: &'p Project, machine: Arc<Machine>) -> Self {
        let (env, kept, probes, lists, contents) = Default::default();
        Self { project, errands: Errands::new(machine), env, remote: None, kept, probes, lists, contents }
    }

    pub fn machine(&self) -> &Arc<Machine> {
        &self.errands.machine
    }

    pub fn context<'a>(&'a self, suite: &'a Suite, only: Option<&'a [String]>) -> Context<'a> {
        Context { project: self.project, suite, only, commands: self }
    }

    pub fn list(&self, file: &str) -> Result<Arc<JobList>> {
        lock(&self.lists)
            .entry(file.to_owned())
            .or_insert_with(|| JobList::load(&self.project.root, file).map(Arc::new))
            .clone()
    }

    /// A file that holds many cases, read once; empty if it is not a file.
    pub fn content(&self, file: &str) -> Arc<[u8]> {
        let read = || std::fs::read(self.project.root.join(file)).unwrap_or_default().into();
        lock(&self.contents).entry(file.to_owned()).or_insert_with(read).clone()
    }

    /// The lasting directory for an engine's own caches.
    fn engine_dir(&self, engine: &Engine) -> Result<BString> {
        let dir = self.project.make_state_dir(&format!("engines/{}", engine.name.replace(['/', '.'], "_")));
        dir.map(|dir| sys::bytes(&dir).into())
            .map_err(|error| Diagnostic::io("make", "the engine's `{cache}` directory", &error))
    }
}

/// Indexes into the project's suites and engines, and the suite's cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId {
    pub suite: u32,
    pub case: u32,
    pub engine: u32,
}

impl JobId {
    pub fn same_case(&self, other: &Self) -> bool {
        (self.suite, self.case) == (other.suite, other.case)
    }
}

pub struct Plan<'w> {
    pub world: &'w World<'w>,
    /// For each suite.
    pub cases: Vec<Vec<Case>>,
    /// Entries of ratchets and baselines whose case is gone, if the selection puts up with them.
    pub unknown_entries: Vec<UnknownEntry>,
    /// By suite, then case, then engine.
    pub jobs: Vec<JobId>,
    /// Names the jobs of all shards together.
    pub identity: String,
    /// How many those are.
    pub total: usize,
    /// This shard's number, and how many there are.
    pub shard: Option<[usize; 2]>,
    /// Nothing was left out, by a filter or a shard.
    pub is_whole: bool,
    /// Every suite was read in full, whichever jobs were then picked.
    pub has_all_cases: bool,
}

impl<'w> Plan<'w> {
    /// Just these jobs, of cases that need not be in the tree.
    pub fn of(world: &'w World<'w>, cases: Vec<Vec<Case>>, jobs: Vec<JobId>) -> Self {
        let (unknown_entries, identity, shard, is_whole, has_all_cases) = Default::default();
        let total = jobs.len();
        Self { world, cases, unknown_entries, jobs, identity, total, shard, is_whole, has_all_cases }
    }

    /// Keeps the jobs marked in `wanted`, and those that their verdicts rest on.
    pub fn narrow(&mut self, wanted: &[bool]) {
        let marked: Vec<(JobId, bool)> = self.jobs.iter().copied().zip(wanted.iter().copied()).collect();
        let cases = marked.chunk_by(|(a, _), (b, _)| a.same_case(b));
        self.jobs = cases.flat_map(|case| with_peers(self.suite(case[0].0), case)).collect();
        (self.total, self.shard, self.is_whole) = (self.jobs.len(), None, false);
        self.identity.push_str("-narrowed");
    }

    pub fn suite(&self, id: JobId) -> &'w Suite {
        &self.world.project.suites[id.suite as usize]
    }

    pub fn engine(&self, id: JobId) -> &'w Engine {
        &self.world.project.engines[id.engine as usize]
    }

    pub fn case(&self, id: JobId) -> &Case {
        &self.cases[id.suite as usize][id.case as usize]
    }

    /// The jobs that `job`'s case has in a full run. One that cannot tell counts, and reports that itself.
    pub fn full_case(&self, job: JobId) -> impl Iterator<Item = JobId> {
        let all = self.suite(job).engines.iter().map(move |engine| JobId { engine: *engine as u32, ..job });
        all.filter(|id| self.scope(*id).is_planned() != Ok(false))
    }

    pub fn scope(&self, id: JobId) -> Scope<'_> {
        let mut scope = Scope::new(self.world, self.suite(id), self.engine(id), self.case(id));
        scope.is_remote = self.world.remote.is_some();
        scope
    }
}

/// The wanted jobs of one case, and the jobs that they are compared with.
fn with_peers<'a>(suite: &'a Suite, case: &'a [(JobId, bool)]) -> impl Iterator<Item = JobId> + 'a {
    let compares = suite.compares_engines() && case.iter().any(|(_, is_wanted)| *is_wanted);
    let is_peer =
        move |id: &JobId| compares && suite.oracle.is_none_or(|oracle| oracle == id.engine as usize);
    case.iter().filter(move |(id, is_wanted)| *is_wanted || is_peer(id)).map(|(id, _)| *id)
}
