//! One run's use of a server: tasks to actions, and replies to observations.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use serde::de::DeserializeOwned;

use super::blobs::Uploads;
use super::call::{Call, Fault};
use super::inputs::{Files, Shipment};
use super::missing;
use super::operation::Action;
use super::server::Server;
use super::tree::Tree;
use super::wire::{self, Request, Results, Seen};
use crate::cache::Reading;
use crate::diagnostic::Diagnostic;
use crate::exec::{Ending, Executor, Machine, Mode, Observation, Step, Task, environment};
use crate::{lock, sys, text};

/// Enough actions at once to fill a small cluster.
const WIDTH: usize = 64;
/// A header with a shorter value, such as `true`, is no credential.
const SHORTEST_SECRET: usize = 6;

pub struct Remote {
    server: Arc<Server>,
    machine: Arc<Machine>,
    files: Files,
    /// How many actions are under way at once.
    pub width: usize,
    /// What the workers have said of their own files: whether each is as a cached job found it.
    toolchain: Mutex<HashMap<Reading, bool>>,
    /// The workers' programs, for each list of directories.
    programs: Mutex<HashMap<Vec<BString>, HashSet<BString>>>,
    /// Why the workers could not be asked for them.
    silence: OnceLock<String>,
    uploads: Uploads,
    actions: AtomicUsize,
    hits: AtomicUsize,
}

/// Hands one worker thread's tasks to the server.
pub struct Dispatcher(pub Arc<Remote>);

/// Tasks as one action.
struct Parcel {
    action: Action,
    shipment: Shipment,
    /// For each task that is left out: why it cannot be sent.
    obstacles: Vec<Option<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Cached,
    Uncached,
    /// Also without prefork.
    Plain,
}

/// The server keeps a result before it is judged. A job that fails only in a batch or a fork would
/// then be confirmed alone, pass, and never be seen as flaky again.
fn is_cacheable(task: &Task) -> bool {
    task.reuse.is_some() && task.batch.is_none() && !task.prefork
}

impl Executor for Dispatcher {
    fn run(&mut self, tasks: &[&Task], mode: Mode) -> Vec<Observation> {
        let remote = &self.0;
        if mode != Mode::Fast {
            return remote.run(tasks, Way::Plain);
        }
        let (cacheable, others): (Vec<&Task>, Vec<&Task>) = tasks.iter().partition(|task| is_cacheable(task));
        let mut cacheable = remote.run(&cacheable, Way::Cached).into_iter();
        let mut others = remote.run(&others, Way::Uncached).into_iter();
        let next = |task: &&Task| if is_cacheable(task) { cacheable.next() } else { others.next() };
        tasks.iter().filter_map(next).collect()
    }

    fn foresee(&mut self, task: &Task) {
        if is_cacheable(task) {
            self.0.stock(&self.0.parcel(&[task], Way::Plain).action);
        }
    }
}

impl Remote {
    pub fn new(server: Arc<Server>, machine: Arc<Machine>, width: Option<u16>) -> Arc<Self> {
        let (toolchain, programs, silence, uploads, actions, hits) = Default::default();
        let (files, width) =
            (Files::new(&machine.root, server.key.clone()), width.map_or(WIDTH, usize::from));
        Arc::new(Self { server, machine, files, width, toolchain, programs, silence, uploads, actions, hits })
    }

    /// Like [`environment::find_program`], but what is not shipped is looked for on a worker. Gives a
    /// path only for a program of the project's, and the message for one that is missing.
    pub fn find_program(&self, program: &[u8], step: &Step, task: &Task) -> Result<Option<PathBuf>, String> {
        let candidates = environment::candidates(program, &step.env, &step.dir);
        let (own, theirs): (Vec<PathBuf>, Vec<PathBuf>) =
            candidates.partition(|path| self.files.is_own(task, path) || sys::bytes(path).contains(&0));
        if let Some(found) = own.into_iter().find(|path| sys::files::is_executable(path)) {
            return Ok(Some(found));
        }
        let Some(name) = theirs.first().and_then(|path| path.file_name()) else {
            return Err(environment::missing_program(program, &step.dir));
        };
        let dirs: Vec<BString> =
            theirs.iter().filter_map(|path| Some(sys::bytes(path.parent()?).into())).collect();
        let mut programs = lock(&self.programs);
        if !programs.contains_key(&dirs) {
            let listed = self.ask::<Vec<BString>>(&self.question(&Request::List(dirs.clone())));
            let listed = listed.map_err(|fault| self.silence.get_or_init(|| self.server.describe(&fault)))?;
            programs.insert(dirs.clone(), listed.into_iter().collect());
        }
        programs[&dirs].contains(sys::bytes(name).as_bstr()).then_some(None).ok_or_else(|| {
            let (name, dirs) = (text::visible(sys::bytes(name)), text::visible(&bstr::join(":", &dirs)));
            format!("the workers have no program `{name}` in {dirs}; to ship it, declare it in `inputs` and give its path")
        })
    }

    /// Fails if [`Remote::find_program`] did so for want of an answer.
    pub fn check_answered(&self) -> Result<(), Diagnostic> {
        self.silence.get().map_or(Ok(()), |why| Err(Diagnostic::new(why)))
    }

    /// Takes the credentials out of a job's environment: `pass_env` can match more than was meant.
    pub fn withhold(&self, env: &mut Vec<BString>) {
        env.retain(|variable| !variable.starts_with(b"CROSSCHECK_REMOTE"));
        let secrets = || self.server.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        for variable in env.extract_if(.., |variable| secrets().any(|secret| variable.contains_str(secret))) {
            let name = text::visible(variable.split_str("=").next().unwrap_or_default());
            self.machine.notice(format!("`{name}` is kept from the workers: it holds a `--remote-header`"));
        }
    }

    pub fn summary(&self) -> String {
        format!(
            "remote: {}, {} from the server's cache; uploaded {} ({:.1} MB)",
            text::count(self.actions.load(Ordering::Relaxed), "action"),
            self.hits.load(Ordering::Relaxed),
            text::count(self.uploads.blobs.load(Ordering::Relaxed), "blob"),
            self.uploads.bytes.load(Ordering::Relaxed) as f64 / 1e6
        )
    }

    fn call(&self) -> Call<'_> {
        Call { server: &self.server, cancel: &self.machine.cancel }
    }

    fn run(&self, tasks: &[&Task], way: Way) -> Vec<Observation> {
        let parcel = self.parcel(tasks, way);
        let is_sent = tasks.iter().zip(&parcel.obstacles).filter(|(_, obstacle)| obstacle.is_none());
        let sent: Vec<&Task> = is_sent.map(|(task, _)| *task).collect();
        let observations = self.deliver(&parcel, &sent, way).unwrap_or_else(|fault| {
            let ending = match fault {
                Fault::Interrupted => Ending::Interrupted,
                fault => Ending::Error(self.server.describe(&fault)),
            };
            sent.iter().map(|_| Observation::of(ending.clone())).collect()
        });
        let mut observations = observations.into_iter();
        let settle = |obstacle: Option<String>| match obstacle {
            Some(why) => Some(Observation::of(Ending::Error(why))),
            None => observations.next(),
        };
        parcel.obstacles.into_iter().filter_map(settle).collect()
    }

    fn parcel(&self, tasks: &[&Task], way: Way) -> Parcel {
        let (mut shipment, mut detached) = (Shipment::default(), Vec::new());
        let mut add = |task: &Task| {
            let mut own = self.files.detach(task);
            own.reuse.take_if(|_| way != Way::Cached);
            self.files.ship(task, &mut shipment).map(|()| detached.push(own))
        };
        let obstacles = tasks.iter().map(|task| add(task).err()).collect();
        let (pack, tree) = self.files.pack(&shipment, detached, way == Way::Plain);
        let action = Action::new(&self.server, &Request::Run(pack), tree, way == Way::Cached);
        Parcel { action, shipment, obstacles }
    }

    fn deliver(&self, parcel: &Parcel, tasks: &[&Task], way: Way) -> Result<Vec<Observation>, Fault> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let (mut results, mut is_cached) = self.perform::<Results>(&parcel.action, way != Way::Cached)?;
        if is_cached && !self.still_holds(&results.toolchain)? {
            (results, is_cached) = self.perform(&parcel.action, true)?;
        }
        if results.seen.len() != tasks.len() {
            return Err(Fault::Final("the reply does not have one result for each job".into()));
        }
        self.actions.fetch_add(1, Ordering::Relaxed);
        self.hits.fetch_add(usize::from(is_cached), Ordering::Relaxed);
        // Nothing vouches for these, so the cache must not serve them.
        let untraced: Vec<usize> = (0..tasks.len()).filter(|index| !results.seen[*index].is_traced).collect();
        let doubted: Vec<&Task> = untraced.iter().map(|index| tasks[*index]).collect();
        let observe = |(seen, task): (Seen, &&Task)| self.observe(seen, task, &parcel.shipment, is_cached);
        let mut observations: Vec<Observation> = results.seen.into_iter().zip(tasks).map(observe).collect();
        if is_cached {
            let again = untraced.into_iter().zip(self.run(&doubted, Way::Uncached));
            again.for_each(|(index, observation)| observations[index] = observation);
        } else if way == Way::Cached {
            self.stock(&self.question(&Request::Check(results.toolchain)));
            if !doubted.is_empty() {
                self.stock(&self.parcel(&doubted, Way::Uncached).action);
            }
        }
        Ok(observations)
    }

    /// Uploads an action that a repeat of this run will need, so that the repeat uploads nothing.
    fn stock(&self, action: &Action) {
        _ = self.call().upload(&action.blobs, &self.uploads);
    }

    /// The workers' own files are no part of an action's key, so a cached result lists those that
    /// it rests on, and a worker is asked about them. Packs mostly share them, so this is rare.
    fn still_holds(&self, readings: &[Reading]) -> Result<bool, Fault> {
        let mut known = lock(&self.toolchain);
        let is_stale = readings.iter().any(|reading| known.get(reading) == Some(&false));
        if !is_stale && readings.iter().any(|reading| !known.contains_key(reading)) {
            let answers: Vec<bool> = self.ask(&self.question(&Request::Check(readings.to_vec())))?;
            known.extend(readings.iter().cloned().zip(answers));
        }
        Ok(readings.iter().all(|reading| known.get(reading) == Some(&true)))
    }

    fn question(&self, request: &Request) -> Action {
        Action::new(&self.server, request, Tree::default(), false)
    }

    fn ask<T: DeserializeOwned>(&self, question: &Action) -> Result<T, Fault> {
        Ok(self.perform(question, true)?.0)
    }

    /// Also tells whether the reply came from the cache.
    fn perform<T: DeserializeOwned>(&self, action: &Action, skip_cache: bool) -> Result<(T, bool), Fault> {
        let answer = self.call().perform(action, skip_cache, &self.uploads)?;
        if answer.is_cached && skip_cache {
            return Err(Fault::Final("it gave a cached result when asked not to".into()));
        }
        let garbled =
            || Fault::Final("the reply cannot be read; is `--remote-executor` this version?".into());
        Ok((wire::decode(&answer.reply).ok_or_else(garbled)?, answer.is_cached))
    }

    fn observe(&self, mut seen: Seen, task: &Task, shipment: &Shipment, is_cached: bool) -> Observation {
        if let Some(advice) = missing::advice(&seen, &task.label.engine, &self.files, shipment) {
            let is_troubled = missing::is_troubled(&seen.steps);
            match seen.steps.last_mut() {
                Some(last) if is_troubled => last.ending = Ending::Error(advice),
                _ => self.machine.notice(advice),
            }
        }
        let root: &Path = &self.files.root;
        for outcome in &mut seen.steps {
            outcome.cached = is_cached;
            outcome
                .named
                .iter_mut()
                .for_each(|(path, _)| *path = path.replace(wire::ROOT, sys::bytes(root)).into());
        }
        Observation { steps: seen.steps, shortcut: seen.shortcut, ..Observation::default() }
    }
}
