//! Runs and judges cases that exist only in memory, on workers that last from one to the next.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bstr::BString;

use super::Problems;
use super::failure::Finding;
use crate::case::Case;
use crate::config::{Command, Engine, Project, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{self, Action, Ending, Executor, Local, Machine, Mode, Observation, SCRATCH, Task};
use crate::plan::{JobId, Plan, Scope, World};
use crate::report::{Ran, Record};
use crate::schedule::{self, Pool, Preflight};
use crate::sys::signals::Cancel;
use crate::{lock, text};

/// How many cases share a process where the config sets no limit.
const LARGEST_BATCH: usize = 16_000;

/// What the command line lends to a hunt.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub pool: &'a Pool,
    pub cancel: &'a Cancel,
    pub scratch: Option<&'a Path>,
}

impl Means<'_> {
    /// Made-up inputs never recur, so there is no cache.
    pub(super) fn world<'p>(&self, project: &'p Project) -> Result<World<'p>> {
        Ok(World::new(project, Machine::new(&project.root, self.scratch, self.cancel.clone(), None)?))
    }
}

/// One case, and the engines that run it. The numbers are indexes into the project.
#[derive(Clone)]
pub struct Subject {
    pub suite: u32,
    pub engines: Vec<u32>,
    pub case: Case,
    /// The case's source, if that is a file.
    pub file: Option<Arc<str>>,
}

impl Subject {
    /// The files that the case is read from; for a fixture, also its directory.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let places = self.case.fields.iter().map(|field| &field.place).chain([&self.case.place]);
        places.map(|place| &*place.file).chain(self.file.as_deref())
    }

    /// The plan's only case.
    pub fn of(plan: &Plan) -> Result<Self> {
        let cases: Vec<&[JobId]> = plan.jobs.chunk_by(JobId::same_case).collect();
        let [jobs] = cases[..] else {
            let name = |jobs: &&[JobId]| {
                format!("{} in the suite {}", plan.case(jobs[0]).name, plan.suite(jobs[0]).name)
            };
            let names: Vec<String> = cases.iter().take(5).map(name).collect();
            let problem = Diagnostic::new(format!(
                "{} are selected, and this needs one",
                text::count(cases.len(), "case")
            ));
            return Err(problem.help(format!("give its path, and its suite with -s:\n{}", names.join("\n"))));
        };
        let engines = jobs.iter().map(|id| id.engine).collect();
        let file = super::candidate::source_file(&plan.scope(jobs[0]));
        Ok(Self { suite: jobs[0].suite, engines, case: plan.case(jobs[0]).clone(), file })
    }
}

/// A case's jobs after a run.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub ran: &'a [Ran<'a>],
    pub unrun: &'a [(u32, Record)],
}

pub struct Lab<'w> {
    pub world: &'w World<'w>,
    pub pool: &'w Pool,
    subject: Subject,
}

impl<'w> Lab<'w> {
    /// Checks that the engines are there, and warms them up.
    pub fn open(world: &'w World<'w>, pool: &'w Pool, subject: Subject) -> Result<Self, Problems> {
        let mut lab = Self { world, pool, subject };
        let absent = Preflight::check(&lab.plan(vec![lab.case().clone()]), true)?.absent;
        lab.subject.engines.retain(|engine| absent.iter().all(|(index, _)| index != engine));
        match absent.first().filter(|_| lab.subject.engines.is_empty()) {
            Some((_, why)) => Err(Diagnostic::new(format!("no engine can run: {why}")).into()),
            None => Ok(lab),
        }
    }

    pub fn case(&self) -> &Case {
        &self.subject.case
    }

    pub fn suite(&self) -> &'w Suite {
        &self.world.project.suites[self.subject.suite as usize]
    }

    pub fn engines(&self) -> impl Iterator<Item = &'w Engine> {
        self.subject.engines.iter().map(|index| &self.world.project.engines[*index as usize])
    }

    /// Whether the suite's engines cannot be compared, because optional ones are not installed.
    pub fn lacks_peer(&self) -> bool {
        let (suite, present) = (self.suite(), &self.subject.engines);
        let lacks_oracle = suite.oracle.is_some_and(|oracle| !present.contains(&(oracle as u32)));
        lacks_oracle || (present.len() == 1 && suite.engines.len() > 1)
    }

    pub fn scope<'a>(&'a self, case: &'a Case) -> Scope<'a> {
        Scope::new(self.world, self.suite(), self.engines().next().expect("a lab has an engine"), case)
    }

    pub fn is_cancelled(&self) -> bool {
        self.world.machine().cancel.is_raised()
    }

    /// For each engine, the most cases that one process of it serves.
    pub fn batch_sizes(&self) -> impl Iterator<Item = usize> {
        self.engines().map(|engine| match &engine.batch {
            Some(batch) if batch.is_limited => batch.size,
            Some(_) => LARGEST_BATCH,
            None => 1,
        })
    }

    fn plan(&self, cases: Vec<Case>) -> Plan<'w> {
        let Subject { suite, engines, .. } = &self.subject;
        let of_case = |case| engines.iter().map(move |&engine| JobId { suite: *suite, case, engine });
        let jobs: Vec<JobId> = (0..cases.len() as u32).flat_map(of_case).collect();
        let mut by_suite = vec![Vec::new(); self.world.project.suites.len()];
        by_suite[*suite as usize] = cases;
        Plan::of(self.world, by_suite, jobs)
    }

    /// Runs the cases together on one worker. Gives what `look` makes of each.
    /// With a `goal`, a case is given up as soon as it cannot fail in that way.
    pub fn run<T>(
        &self,
        cases: Vec<Case>,
        mode: Mode,
        goal: Option<&Finding>,
        look: impl Fn(Jobs) -> T,
    ) -> Vec<T> {
        let (count, plan) = (cases.len() as u32, self.plan(cases));
        let unit: Vec<u32> = (0..plan.jobs.len() as u32).collect();
        let mut runner = Runner { lab: self, goal };
        let (mut ran, unrun) = schedule::start(&plan, &Preflight::default(), &mut runner, &unit, mode);
        let (mut ran, mut unrun) = (&mut ran[..], &unrun[..]);
        let judge = |case: u32| {
            let is_own = |index: u32| plan.jobs[index as usize].case == case;
            let ends =
                (ran.partition_point(|job| is_own(job.index)), unrun.partition_point(|job| is_own(job.0)));
            let own = ran.split_off_mut(..ends.0).unwrap_or_default();
            let others = unrun.split_off(..ends.1).unwrap_or_default();
            if !own.is_empty() {
                let standard = schedule::standard(&plan, own, others);
                schedule::judge_case(&plan, own, standard);
            }
            look(Jobs { ran: own, unrun: others })
        };
        (0..count).map(judge).collect()
    }

    /// Runs one case from a plain start.
    pub fn run_alone<T>(&self, case: &Case, look: impl Fn(Jobs) -> T) -> T {
        self.run(vec![case.clone()], Mode::Plain, None, look).swap_remove(0)
    }

    /// Runs `work` on as many threads as the pool allows, unless `is_over` comes true first.
    pub fn on_workers(&self, most: usize, is_over: impl Fn() -> bool + Sync, work: impl Fn() + Sync) {
        let worker = || {
            if let Some(_token) = self.pool.acquire(|| is_over() || self.is_cancelled()) {
                work();
            }
        };
        std::thread::scope(|scope| {
            // Fewer threads than asked for only make the work slower.
            (1..self.pool.size.min(most))
                .for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, worker));
            worker();
        });
    }

    /// In parallel, and in order. Ctrl-C may cut the result short.
    pub fn map<I: Sync, T: Send>(&self, items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
        let next = AtomicUsize::new(0);
        let results: Mutex<Vec<Option<T>>> = Mutex::new(items.iter().map(|_| None).collect());
        let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len());
        let is_over = || next.load(Ordering::Relaxed) >= items.len();
        self.on_workers(items.len(), is_over, || {
            while let Some(index) = take() {
                let result = work(&items[index]);
                lock(&results)[index] = Some(result);
            }
        });
        lock(&results).drain(..).map_while(|result| result).collect()
    }

    /// Whether the command accepts the case's source, which it gets as a file and on stdin.
    pub fn is_valid(&self, command: &Command, case: &Case) -> Result<bool> {
        let scope = self.scope(case);
        let source = scope.content(&scope.get("source")?.data)?.unwrap_or_default();
        let outcome = run_tool(&scope, command, source)?;
        match outcome.ending {
            Ending::Error(_) | Ending::Exit(126 | 127) => Err(tool_failure("the validity command", &outcome)),
            ending => Ok(ending.is_success()),
        }
    }
}

/// Runs a generator or a validity command in a scratch directory, where it may leave files.
pub fn run_tool(scope: &Scope, command: &Command, stdin: BString) -> Result<exec::Outcome> {
    let mut task = Task { max_output: super::LARGEST_INPUT, ..scope.errand(command)? };
    task.steps[0].dir = SCRATCH.into();
    if let Action::Process(process) = &mut task.steps[0].action {
        process.stdin = stdin;
    }
    Ok(scope.world.errands.run(&task))
}

pub fn tool_failure(what: &str, outcome: &exec::Outcome) -> Diagnostic {
    match &outcome.ending {
        Ending::Error(message) => Diagnostic::new(format!("{what} cannot run: {message}"))
            .help("it runs in a scratch directory, so a path in the project starts with `{root}/`"),
        ending => {
            let mut problem = Diagnostic::new(format!("{what} {ending}"));
            problem.help = (!outcome.stderr.is_empty()).then(|| text::tail(&outcome.stderr, 20));
            problem
        }
    }
}

/// Borrows a worker for each call.
struct Runner<'a> {
    lab: &'a Lab<'a>,
    goal: Option<&'a Finding>,
}

impl Executor for Runner<'_> {
    fn run(&mut self, tasks: &[&Task], mode: Mode) -> Vec<Observation> {
        let observed = self.lab.world.errands.with_worker(|local| match self.goal {
            Some(goal) => pursue(goal, local, tasks, mode),
            None => local.run(tasks, mode),
        });
        let (mut observations, why) = match observed {
            Ok(observations) => (observations, "another engine has already settled it".to_owned()),
            Err(error) => (Vec::new(), format!("cannot start a worker: {error}")),
        };
        observations.resize_with(tasks.len(), || Observation::of(Ending::Error(why.clone())));
        observations
    }
}

/// Most candidates do not compile or never end. Neither is worth a second engine or a long wait.
fn pursue(goal: &Finding, local: &mut Local, tasks: &[&Task], mode: Mode) -> Vec<Observation> {
    let hurried: Vec<Task> = tasks.iter().map(|task| goal.hurry(task)).collect();
    if tasks.len() != goal.failure.0.len() {
        return local.run(&hurried.iter().collect::<Vec<_>>(), mode);
    }
    let mut observations = Vec::new();
    for (task, symptom) in hurried.iter().zip(&goal.failure.0) {
        observations.extend(local.run(&[task], mode));
        if !observations.last().is_some_and(|seen| symptom.ends_like(seen)) {
            break;
        }
    }
    observations
}
