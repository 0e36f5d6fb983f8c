//! One task's way through the cache: each step is restored, or run and recorded.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Cache;
use super::explain;
use super::facts::Look;
use super::key::Keys;
use super::manifest::{Draft, Manifest, Recorded};
use super::receipt::{Flight, Pending, Receipt};
use super::record::Recorder;
use super::tree::{self, Node, Tree};
use crate::exec::host::Host;
use crate::exec::scratch::Scratch;
use crate::exec::{Action, Ending, Mode, Outcome, Step, Task, environment};
use crate::{lock, sys};

/// A signal that spoils a trace is mostly bad luck, so a short step gets further tries.
const TRIES: usize = 4;
const TIME_FOR_TRIES: Duration = Duration::from_secs(1);

/// The task must start over, in a clean scratch directory.
pub struct Restart;

type Perform<'a> = &'a dyn Fn(&mut Host, &mut Scratch) -> Option<Vec<Outcome>>;

pub struct Attempt {
    pending: Pending,
    mode: Mode,
    /// `None` once a step has run unrecorded: nothing after it can be cached.
    tree: Option<Tree>,
    /// Seeds and restored steps reach the disk only once something has to look at them there.
    owes_seeds: bool,
    owed_steps: Vec<(usize, Arc<Draft>)>,
    /// A restored file names a private directory that is gone, so nothing may run on it.
    stale_paths: bool,
    /// Steps from this one on are not restored.
    run_from: usize,
    /// Steps from this one on are not traced.
    untraced_from: usize,
    tries: usize,
    started: Instant,
    restored_stale_at: usize,
}

impl Attempt {
    pub fn new(cache: Arc<Cache>, task: &Task, mode: Mode) -> Option<Self> {
        task.reuse.as_ref()?;
        Some(Self {
            pending: Pending::new(cache, task.label.clone()),
            mode,
            tree: None,
            owes_seeds: false,
            owed_steps: Vec::new(),
            stale_paths: false,
            run_from: if mode == Mode::Fresh { 0 } else { usize::MAX },
            untraced_from: usize::MAX,
            tries: 0,
            started: Instant::now(),
            restored_stale_at: usize::MAX,
        })
    }

    pub fn into_receipt(self) -> Receipt {
        self.pending.into_receipt()
    }

    /// Starts the task, or starts it over. True if the seeds are left to [`Attempt::settle`].
    pub fn begin(&mut self, task: &Task) -> bool {
        self.tree = Tree::seeded(&task.seeds).filter(|_| self.run_from > 0);
        (self.owes_seeds, self.stale_paths) = (self.tree.is_some(), false);
        self.owed_steps.clear();
        self.pending.run.keys.clear();
        self.owes_seeds
    }

    /// Makes the scratch directory hold what the steps so far would have left.
    pub fn settle(&mut self, scratch: &mut Scratch, task: &Task) -> Result<(), Restart> {
        if std::mem::take(&mut self.owes_seeds) && task.seeds.iter().any(|seed| scratch.plant(seed).is_err())
        {
            return Err(self.restart_from(0));
        }
        for (index, draft) in std::mem::take(&mut self.owed_steps) {
            let Recorded::Ran { changes, .. } = &draft.manifest.result else { continue };
            if tree::restore(changes, scratch, &draft.contents, &self.pending.cache.facts.store).is_err() {
                return Err(self.restart_from(index));
            }
        }
        Ok(())
    }

    fn restart_from(&mut self, index: usize) -> Restart {
        self.run_from = index;
        self.pending.land(None);
        Restart
    }

    pub fn step(
        &mut self,
        host: &mut Host,
        scratch: &mut Scratch,
        task: &Task,
        index: usize,
        perform: Perform,
    ) -> Result<Vec<Outcome>, Restart> {
        if index == 0 && !self.owes_seeds {
            self.tree = Tree::scan(scratch).map(|scan| scan.tree);
        }
        let cache = self.pending.cache.clone();
        let Some(mut tree) = self.tree.take() else {
            self.blame(task, index, || Some("its scratch directory holds more than the cache keeps".into()));
            return Ok(if self.mode == Mode::Explain {
                Vec::new()
            } else {
                perform(host, scratch).unwrap_or_default()
            });
        };
        let keys = Keys::of(&cache, task, index, &tree);
        self.pending.run.keys.push(keys.key.clone());
        let mut miss = None;
        if index < self.run_from.min(self.untraced_from) {
            match self.find(&keys, &tree) {
                Ok(draft) => match &draft.manifest.result {
                    Recorded::Ran { outcomes, changes } => {
                        tree.change(changes);
                        if changes
                            .iter()
                            .any(|(_, node)| matches!(node, Some(Node::File { embeds_private: true, .. })))
                        {
                            (self.stale_paths, self.restored_stale_at) =
                                (true, self.restored_stale_at.min(index));
                        }
                        self.tree = Some(tree);
                        self.owed_steps.push((index, draft.clone()));
                        return Ok(outcomes
                            .iter()
                            .map(|outcome| Outcome { cached: true, ..outcome.clone() })
                            .collect());
                    }
                    Recorded::Untraceable(reason) => {
                        self.untraced_from = index;
                        miss = Some(format!("it is never cached, because {reason}"));
                    }
                },
                Err(difference) => miss = difference,
            }
        }
        self.blame(task, index, || {
            miss.or_else(|| explain::new_key(&cache, &task.label, index, &keys, &tree))
        });
        if self.mode == Mode::Explain {
            return Ok(Vec::new());
        }
        if self.stale_paths {
            return Err(self.restart_from(self.restored_stale_at));
        }
        self.settle(scratch, task)?;
        explain::remember_environment(&cache, &keys);
        let result = self.record(host, scratch, (task, index), (&keys, tree), perform);
        self.pending.land(None);
        result
    }

    /// The manifest that holds now, or else what changed since there was one.
    fn find(&mut self, keys: &Keys, tree: &Tree) -> Result<Arc<Draft>, Option<String>> {
        let cache = &self.pending.cache;
        let mut difference = None;
        for key in keys.all() {
            let Some(manifest) = cache.facts.store.get::<Manifest>(&key) else { continue };
            match manifest.difference(cache, tree) {
                None => {
                    return Ok(Arc::new(Draft { manifest, contents: Default::default(), facts: Vec::new() }));
                }
                changed => difference = difference.or(changed.filter(|_| key == keys.key.exact)),
            }
        }
        let mut flights = lock(&cache.flights);
        let Some(flight) = flights.get(&keys.key.exact).cloned() else {
            let flight = Flight::default();
            flights.insert(keys.key.exact, flight.clone());
            self.pending.flights.push((keys.key.exact, flight));
            return Err(difference);
        };
        drop(flights);
        flight
            .wait()
            .clone()
            .filter(|draft| draft.manifest.difference(cache, tree).is_none())
            .ok_or(difference)
    }

    /// Keeps the cause of the first step that has to run.
    fn blame(&mut self, task: &Task, index: usize, cause: impl FnOnce() -> Option<String>) {
        if !std::mem::replace(&mut self.pending.has_run, true) {
            let step = |cause| {
                if task.steps.len() > 1 { format!("{}: {cause}", task.steps[index].name) } else { cause }
            };
            self.pending.run.cause = cause().map(step);
        }
    }

    fn record(
        &mut self,
        host: &mut Host,
        scratch: &mut Scratch,
        (task, index): (&Task, usize),
        (keys, before): (&Keys, Tree),
        perform: Perform,
    ) -> Result<Vec<Outcome>, Restart> {
        let cache = self.pending.cache.clone();
        let mut recorder = Recorder::new(cache.clone(), scratch.path());
        let declared = task.reuse.as_ref().and_then(|reuse| reuse.inputs.as_ref());
        let outcomes = match declared {
            _ if index >= self.untraced_from => return Ok(perform(host, scratch).unwrap_or_default()),
            _ if cache.should_trace(&task.label.engine) => {
                host.recorder = Some(recorder);
                let outcomes = perform(host, scratch);
                recorder = host.recorder.take().ok_or(Restart)?;
                outcomes
            }
            Some(declared) if !cache.can_trace() => {
                declare(&mut recorder, declared, &task.steps[index], scratch);
                perform(host, scratch)
            }
            _ => return Ok(perform(host, scratch).unwrap_or_default()),
        };
        let Some(outcomes) = outcomes else { return Err(self.give_up(recorder, task, index, keys, &before)) };
        let is_settled = |outcome: &Outcome| {
            outcome.leaked == 0 && matches!(outcome.ending, Ending::Exit(_) | Ending::Signal(_))
        };
        let is_complete = !recorder.has_given_up()
            && recorder.leftovers().next().is_none()
            && outcomes.iter().all(is_settled);
        let Some(after) = Tree::scan(scratch).filter(|_| is_complete) else { return Ok(outcomes) };
        cache.count_trace(&task.label.engine, None);
        let mut inputs = recorder.into_inputs();
        if !cache.can_trace() {
            inputs.private.insert("".into(), Look::Subtree);
        }
        let result = Recorded::Ran { outcomes: outcomes.clone(), changes: before.changes_to(&after.tree) };
        if let Some(draft) = Draft::new(&cache, inputs, &before, result, after.contents).map(Arc::new) {
            self.pending.land(Some(&draft));
            self.pending.drafts.push((keys.all().collect(), draft));
        }
        self.tree = Some(after.tree);
        Ok(outcomes)
    }

    fn give_up(
        &mut self,
        mut recorder: Recorder,
        task: &Task,
        index: usize,
        keys: &Keys,
        before: &Tree,
    ) -> Restart {
        let cache = &self.pending.cache;
        let reason = recorder.given_up.take().unwrap_or_default();
        recorder.leftovers().for_each(|file| _ = std::fs::remove_file(file));
        self.tries += 1;
        let was_unlucky = reason == sys::trace::INTERRUPTED && self.tries < TRIES;
        if !cache.can_trace() || (was_unlucky && self.started.elapsed() < TIME_FOR_TRIES) {
            return Restart;
        }
        self.untraced_from = index;
        cache.count_trace(&task.label.engine, Some(&reason));
        // Bad luck is not held against the next run.
        if !was_unlucky {
            let result = Recorded::Untraceable(reason);
            let draft = Draft::new(cache, recorder.into_inputs(), before, result, Default::default());
            draft.inspect(|draft| cache.facts.store.put(&keys.key.exact, &draft.manifest));
        }
        Restart
    }
}

/// Without tracing, a step reads what its engine declares, its program, and the files it names.
fn declare(recorder: &mut Recorder, declared: &[bstr::BString], step: &Step, scratch: &Scratch) {
    declared.iter().for_each(|path| recorder.read_all(path));
    let (dir, env) = (scratch.fill(&step.dir), scratch.fill_all(&step.env));
    let commands: Vec<_> = match &step.action {
        Action::Pipelines(line) => line.commands().map(|command| scratch.fill_all(&command.argv)).collect(),
        _ => vec![scratch.fill_all(step.argv())],
    };
    let words = commands.concat();
    let programs = commands
        .iter()
        .flat_map(|words| words.first())
        .flat_map(|program| environment::candidates(program, &env, &dir));
    let files = words.iter().map(|word| sys::path(&dir).join(sys::path(word))).filter(|path| path.is_file());
    programs.chain(files).for_each(|path| recorder.read(sys::bytes(&path)));
}
