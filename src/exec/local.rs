//! Runs tasks on this machine.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use bstr::BString;

use super::host::{Halt, Host};
use super::machine::Machine;
use super::process::{self, Limits};
use super::scratch::{self, Scratch, ScratchPool};
use super::task::{Action, Ending, Observation, Outcome, Reuse, Seed, SeedContent, Step, Task, Wanted};
use super::{Executor, Mode, batch, pipeline, terminal};
use crate::cache::{Attempt, Restart};
use crate::digest::digest_of;
use crate::sys::{self, files::Stamp};
use crate::text;

pub struct Local {
    host: Host,
    pool: Arc<ScratchPool>,
}

impl Executor for Local {
    fn run(&mut self, tasks: &[&Task], mode: Mode) -> Vec<Observation> {
        let mut observations: Vec<Option<Observation>> = tasks.iter().map(|_| None).collect();
        for (first, task) in tasks.iter().enumerate() {
            if observations[first].is_some() {
                continue;
            }
            if task.batch.is_none() {
                observations[first] = Some(self.run_one(task, mode));
                continue;
            }
            let joins = |index: &usize| observations[*index].is_none() && can_share(task, tasks[*index]);
            let members: Vec<usize> =
                [first].into_iter().chain((first + 1..tasks.len()).filter(joins)).collect();
            let batch: Vec<&Task> = members.iter().map(|index| tasks[*index]).collect();
            for (index, observation) in members.into_iter().zip(self.run_batch(&batch, mode)) {
                observations[index] = Some(observation);
            }
        }
        observations.into_iter().flatten().collect()
    }
}

impl Local {
    pub fn new(machine: Arc<Machine>) -> io::Result<Self> {
        Ok(Self { pool: ScratchPool::new(machine.space.clone()), host: Host::new(machine)? })
    }

    pub(super) fn run_one(&mut self, task: &Task, mode: Mode) -> Observation {
        let cache = self.host.machine.cache.clone().filter(|_| mode != Mode::Plain);
        let mut attempt = cache.and_then(|cache| Attempt::new(cache, task, mode));
        loop {
            if let Ok(mut observation) = self.attempt(task, mode, attempt.as_mut()) {
                observation.receipt = attempt.map(Attempt::into_receipt);
                return observation;
            }
        }
    }

    fn attempt(
        &mut self,
        task: &Task,
        mode: Mode,
        mut cache: Option<&mut Attempt>,
    ) -> Result<Observation, Restart> {
        let seeds_wait = cache.as_mut().is_some_and(|cache| cache.begin(task));
        let mut scratch = match self.prepare(if seeds_wait { &[] } else { &task.seeds }) {
            Ok(scratch) => scratch,
            Err(message) => return Ok(Observation::of(Ending::Error(message))),
        };
        self.host.prefork = (task.prefork && mode == Mode::Fast).then(|| task.label.engine.clone());
        self.host.forked = false;
        let (mut observation, stale) = (Observation::default(), stale_artifacts(task));
        for (index, step) in task.steps.iter().enumerate() {
            let perform = |host: &mut Host, scratch: &mut Scratch| perform(host, scratch, task, step);
            let mut outcomes = match &mut cache {
                Some(cache) => cache.step(&mut self.host, &mut scratch, task, index, &perform)?,
                None => perform(&mut self.host, &mut scratch).unwrap_or_default(),
            };
            if let Some(outcome) = outcomes.last_mut().filter(|_| !step.artifacts.is_empty()) {
                cache.as_mut().map_or(Ok(()), |cache| cache.settle(&mut scratch, task))?;
                collect(outcome, &scratch, &self.host.machine, step, task.max_output, &stale);
            }
            let goes_on = outcomes.last().is_some_and(|outcome| outcome.ending.is_success());
            observation.steps.append(&mut outcomes);
            if !goes_on {
                break;
            }
        }
        observation.shortcut = self.host.forked;
        observation.scratch = (!scratch.is_untouched()).then_some(scratch);
        Ok(observation)
    }

    fn prepare(&self, seeds: &[Seed]) -> Result<Scratch, String> {
        let mut scratch =
            self.pool.take().map_err(|error| format!("cannot make a scratch directory: {error}"))?;
        for seed in seeds {
            scratch.plant(seed).map_err(|error| {
                let what = match &seed.content {
                    SeedContent::Copy(from) | SeedContent::Link(from) => from,
                    SeedContent::Bytes(_) => &seed.path,
                };
                format!("cannot put `{}` in scratch: {error}", text::visible(what))
            })?;
        }
        Ok(scratch)
    }

    /// Resumes after a crash, and halves a batch whose answers cannot be trusted.
    fn run_batch(&mut self, tasks: &[&Task], mode: Mode) -> Vec<Observation> {
        let mut observations = Vec::with_capacity(tasks.len());
        let mut size = tasks.len();
        while observations.len() < tasks.len() {
            let rest = &tasks[observations.len()..];
            let members = &rest[..size.min(rest.len())];
            let Observation { steps, shortcut, receipt, .. } = self.run_one(&combine(members), mode);
            if steps.last().is_some_and(|last| last.named(batch::UNATTRIBUTED).is_some()) {
                size = members.len() / 2;
                continue;
            }
            let mut receipts = receipt.filter(|_| steps.len() == members.len()).map(|r| r.share(steps.len()));
            observations.extend(steps.into_iter().map(|outcome| Observation {
                steps: vec![outcome],
                shortcut: shortcut || members.len() > 1,
                scratch: None,
                receipt: receipts.as_mut().and_then(Vec::pop),
            }));
        }
        observations
    }
}

fn can_share(a: &Task, b: &Task) -> bool {
    let ([x], [y]) = (&a.steps[..], &b.steps[..]) else { return false };
    (&a.batch, &a.seeds, a.max_output, &a.label.engine) == (&b.batch, &b.seeds, b.max_output, &b.label.engine)
        && (x.argv(), &x.env, &x.dir, x.timeout) == (y.argv(), &y.env, &y.dir, y.timeout)
}

/// One task that stands for all of a batch.
fn combine(members: &[&Task]) -> Task {
    let mut task = members[0].clone();
    let input = |member: &&Task| match &member.steps[0].action {
        Action::Process(process) => process.stdin.clone(),
        _ => BString::default(),
    };
    if let Some(framing) = task.batch.take() {
        let argv = task.steps[0].argv().to_vec();
        task.steps[0].action = Action::Batch { argv, framing, inputs: members.iter().map(input).collect() };
    }
    let all: Option<Vec<&Reuse>> = members.iter().map(|member| member.reuse.as_ref()).collect();
    task.reuse = all.map(|all| Reuse {
        expectations: digest_of(&all),
        inputs: all
            .iter()
            .map(|reuse| reuse.inputs.clone())
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat()),
    });
    task
}

/// Runs a step to its end. `None` if tracing it had to be given up.
fn perform(host: &mut Host, scratch: &mut Scratch, task: &Task, step: &Step) -> Option<Vec<Outcome>> {
    scratch.used = true;
    let limits = Limits::of(task, step);
    let result = match &step.action {
        _ if host.machine.cancel.is_raised() => Err(Halt::Ended(Ending::Interrupted)),
        Action::Process(spec) => process::run(host, scratch, step, spec, limits).map(|outcome| vec![outcome]),
        Action::Pipelines(line) => pipeline::run(host, scratch, step, line, limits).map(|one| vec![one]),
        Action::Terminal(session) => terminal::run(host, scratch, step, session, limits),
        Action::Batch { framing, inputs, .. } => batch::run(host, scratch, step, (framing, inputs), limits),
    };
    host.finish();
    let mut outcomes = match result {
        Ok(outcomes) => outcomes,
        Err(Halt::Ended(ending)) => vec![Outcome::of(ending)],
        Err(Halt::Untraceable) => return None,
    };
    let stabilize =
        |text: &mut BString| scratch::stabilize(text, scratch.path(), sys::bytes(&host.machine.root));
    for Outcome { ending, stdout, stderr, named, .. } in &mut outcomes {
        [stdout, stderr].into_iter().chain(named.iter_mut().map(|(_, text)| text)).for_each(stabilize);
        if let Ending::Error(message) = ending {
            *message = message.replace(&*scratch.work_dir().to_string_lossy(), "$TMP");
        }
    }
    Some(outcomes)
}

/// Outside scratch, an earlier run may have left an artifact. It must not count as this job's.
fn stale_artifacts(task: &Task) -> Vec<Stamp> {
    let paths = task
        .steps
        .iter()
        .flat_map(|step| step.artifacts.iter().map(|it| sys::path(&step.dir).join(sys::path(&it.path))));
    paths.filter_map(|path| Some(Stamp::of(&std::fs::metadata(path).ok()?))).collect()
}

fn collect(
    outcome: &mut Outcome,
    scratch: &Scratch,
    machine: &Machine,
    step: &Step,
    limit: usize,
    stale: &[Stamp],
) {
    for artifact in &step.artifacts {
        let path = sys::path(&scratch.fill(&step.dir)).join(sys::path(&scratch.fill(&artifact.path)));
        let Ok(metadata) = std::fs::metadata(&path) else { continue };
        if stale.contains(&Stamp::of(&metadata)) {
            continue;
        }
        let mut content = BString::from(if metadata.is_file() { "" } else { "?" });
        let wanted = if artifact.wanted == Wanted::Content { limit as u64 + 1 } else { 1 };
        let name =
            || text::visible(&artifact.path).replace(&text::visible(super::SCRATCH.as_bytes()), "$TMP");
        if metadata.is_file() {
            if let Err(error) = File::open(&path).and_then(|file| file.take(wanted).read_to_end(&mut content))
            {
                outcome.ending = Ending::Error(format!("cannot read `{}`: {error}", name()));
            } else if content.len() > limit {
                outcome.ending = Ending::Overflow(format!("`{}`", name()), limit);
            }
        } else if artifact.wanted == Wanted::Content {
            outcome.ending = Ending::Error(format!("`{}` is not a file", name()));
        }
        scratch::stabilize(&mut content, scratch.path(), sys::bytes(&machine.root));
        outcome.named.push((artifact.path.clone(), content));
    }
}
