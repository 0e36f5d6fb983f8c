//! crosscheck inside an action: reads the request, runs it as it would locally, writes the reply.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::missing;
use super::wire::{self, ITSELF, Pack, ROOT, Request, Results, Seen};
use crate::cache::{Cache, Reading};
use crate::exec::scratch::{ScratchSpace, replace_path};
use crate::exec::{Ending, Executor, Local, Machine, Mode, Observation, Reuse, Task};
use crate::paths;
use crate::sys::{self, signals::Cancel};

type Failure = Box<dyn Error>;

/// Tracing adds about a third to a job, so it is the cheaper way once one job in four runs twice.
const RUNS_FOR_A_DOUBT: usize = 4;

/// The exit status, if the command line is that of an action.
pub fn run_if_asked(command_line: &[OsString]) -> Option<u8> {
    let [_, argument, version] = command_line else { return None };
    let answer = (argument == wire::ARGUMENT).then(|| answer(version))?;
    Some(answer.inspect_err(|error| eprintln!("{error}")).map_or(2, |()| 0))
}

fn answer(version: &OsString) -> Result<(), Failure> {
    let request = wire::decode(&fs::read(wire::REQUEST)?).filter(|_| version == wire::VERSION);
    let request = request.ok_or(format!("this executor, {}, is not the client's version", wire::VERSION))?;
    let dir = std::env::current_dir()?;
    // Not every sandbox has a temporary directory.
    let space = ScratchSpace::new(&std::env::temp_dir()).or_else(|_| ScratchSpace::new(&dir))?;
    // It starts empty and is thrown away: it is here to trace what steps read.
    let cache = |root: &Path| Cache::open(space.path().join("cache"), root, u64::MAX);
    let reply = match request {
        Request::Run(pack) => {
            let root = dir.join(&pack.root);
            let machine = Machine::new(&root, space.path().parent(), Cancel::new()?, cache(&root));
            wire::encode(&run(pack, dir, machine.map_err(|problem| problem.message)?)?)
        }
        Request::Check(readings) => {
            let cache = cache(&dir.join(wire::TREE));
            let holds = |reading| cache.as_ref().is_some_and(|cache| cache.still_reads(reading));
            wire::encode(&readings.iter().map(holds).collect::<Vec<bool>>())
        }
        Request::List(dirs) => wire::encode(&dirs.iter().flat_map(programs_in).collect::<Vec<_>>()),
    };
    Ok(fs::write(wire::REPLY, reply)?)
}

fn programs_in(dir: &BString) -> impl Iterator<Item = BString> {
    let children = fs::read_dir(sys::path(dir)).into_iter().flatten().flatten();
    children
        .filter(|child| sys::files::is_executable(&child.path()))
        .map(|child| sys::bytes(&child.file_name()).into())
}

fn run(mut pack: Pack, dir: PathBuf, machine: Arc<Machine>) -> Result<Results, Failure> {
    let (root, itself) = (machine.root.clone(), std::env::current_exe()?);
    let attach = |text: &mut BString| {
        if text.contains(&0) {
            *text = text.replace(ROOT, sys::bytes(&root)).replace(ITSELF, sys::bytes(&itself)).into();
        }
    };
    for (name, target) in &mut pack.links {
        attach(target);
        match sys::files::symlink(sys::path(target), root.join(name)) {
            // Another job had the link's target shipped in its place.
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            other => other?,
        }
    }
    pack.tasks.iter_mut().for_each(|task| wire::relocate(task, attach));
    let mut runner = Runner {
        local: Local::new(machine)?,
        mode: if pack.is_plain { Mode::Fresh } else { Mode::Fast },
        dir,
        root,
        toolchain: BTreeSet::new(),
        runs: 0,
        doubts: 0,
    };
    let mut seen: Vec<Seen> = pack.tasks.iter().map(|_| Seen::default()).collect();
    let (batched, single): (Vec<usize>, Vec<usize>) =
        (0..seen.len()).partition(|index| pack.tasks[*index].batch.is_some());
    for group in single.chunks(1).chain([&batched[..]]) {
        let tasks = group.iter().map(|index| pack.tasks[*index].clone()).collect();
        group.iter().zip(runner.run(tasks)).for_each(|(index, own)| seen[*index] = own);
    }
    Ok(Results { seen, toolchain: runner.toolchain.into_iter().collect() })
}

/// Only what a cache could serve is traced.
fn trace(tasks: &mut [Task]) {
    for task in tasks {
        task.reuse.get_or_insert(Reuse { expectations: Default::default(), inputs: None });
    }
}

struct Runner {
    local: Local,
    mode: Mode,
    /// The action's directory.
    dir: PathBuf,
    root: PathBuf,
    toolchain: BTreeSet<Reading>,
    /// How many groups of tasks have run, and how many of those may have lacked a file.
    runs: usize,
    doubts: usize,
}

impl Runner {
    /// Tracing has a price, so tasks that will not be cached start without it. One that seems to
    /// lack a file runs again to show which. While that is common, tasks are traced at once.
    fn run(&mut self, mut tasks: Vec<Task>) -> Vec<Seen> {
        if self.doubts > 1 && self.doubts * RUNS_FOR_A_DOUBT > self.runs {
            trace(&mut tasks);
        }
        let mut seen = self.observe(&tasks);
        let has_ended = |seen: &Seen| {
            seen.steps.iter().all(|step| matches!(step.ending, Ending::Exit(_) | Ending::Signal(_)))
        };
        let is_doubted =
            seen.iter().all(has_ended) && seen.iter().any(|seen| missing::is_troubled(&seen.steps));
        self.runs += 1;
        self.doubts += usize::from(is_doubted);
        if is_doubted && tasks.iter().any(|task| task.reuse.is_none()) {
            trace(&mut tasks);
            for (first, second) in seen.iter_mut().zip(self.observe(&tasks)) {
                (first.absent, first.listed) = (second.absent, second.listed);
            }
        }
        seen
    }

    fn observe(&mut self, tasks: &[Task]) -> Vec<Seen> {
        let observations = self.local.run(&tasks.iter().collect::<Vec<_>>(), self.mode);
        observations
            .into_iter()
            .zip(tasks)
            .map(|(observation, task)| self.digest(observation, task))
            .collect()
    }

    fn digest(&mut self, observation: Observation, task: &Task) -> Seen {
        let Observation { steps, shortcut, receipt, .. } = observation;
        let (traced, readings) = receipt.map(|receipt| receipt.readings()).unwrap_or_default();
        let mut seen = Seen { is_traced: traced >= steps.len(), shortcut, steps, ..Seen::default() };
        for reading in readings {
            let path = sys::path(&reading.path);
            match self.name(path) {
                Some(name) if !reading.exists => seen.absent.push(name),
                Some(name) if reading.lists() && path.is_dir() => seen.listed.push(name),
                None if self.is_the_workers(path) => _ = self.toolchain.insert(reading),
                _ => {}
            }
        }
        let steps = (0..).map_while(|index| task.step_of(index));
        for (outcome, step) in seen.steps.iter().zip(steps).skip(traced) {
            let path = |word: &[u8]| {
                sys::path(&step.dir).join(sys::path(&word.replace("$ROOT", sys::bytes(&self.root))))
            };
            let absent = missing::blamed_words(outcome).map(path).filter(|path| !path.exists());
            seen.absent.extend(absent.filter_map(|path| self.name(&paths::tidy(&path))));
        }
        for outcome in &mut seen.steps {
            outcome.cached = false;
            outcome.named.iter_mut().for_each(|(path, _)| replace_path(path, sys::bytes(&self.root), ROOT));
            if let Ending::Error(message) = &mut outcome.ending {
                *message = message.replace(&*self.root.to_string_lossy(), "$ROOT");
            }
        }
        seen
    }

    /// From the root, for a path in the shipped tree.
    fn name(&self, path: &Path) -> Option<String> {
        path.starts_with(self.dir.join(wire::TREE)).then(|| paths::relative(path, &self.root))
    }

    /// Whether the path outlasts the action. In a sandbox, the action's directory can be `/`.
    fn is_the_workers(&self, path: &Path) -> bool {
        let is_inside = self.dir.parent().is_some() && path.starts_with(&self.dir);
        !is_inside && !self.dir.starts_with(path) && path != self.dir.join(wire::EXECUTOR)
    }
}
