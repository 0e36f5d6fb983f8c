//! Runs a plan on a pool of workers, and gives every job exactly one record.

mod audit;
mod cluster;
mod evidence;
mod history;
mod pool;
mod preflight;
mod units;
mod worker;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

pub use audit::require_ratchets;
pub use evidence::Claims;
pub use history::History;
pub use pool::Pool;
pub use preflight::{Preflight, is_ci};
pub use worker::{judge_case, standard, start};

use crate::diagnostic::Diagnostic;
use crate::exec::{Executor, Local};
use crate::judge::{INTERRUPTED, Verdict};
use crate::plan::{JobId, Plan};
use crate::report::{Observer, Ran, Record, Report};
use crate::{lock, sys};
use history::Past;
use units::Units;
use worker::Worker;

/// Where tasks run.
pub trait Backend: Sync {
    /// One for each worker.
    fn executor(&self, plan: &Plan) -> std::io::Result<Box<dyn Executor + '_>>;

    /// The most jobs that are best handed over at once.
    fn pack(&self) -> usize {
        1
    }
}

pub struct ThisMachine;

impl Backend for ThisMachine {
    fn executor(&self, plan: &Plan) -> std::io::Result<Box<dyn Executor + '_>> {
        Ok(Box::new(Local::new(plan.world.machine().clone())?))
    }
}

pub type Inspector<'a> = dyn Fn(&[Ran]) + Sync + 'a;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub pool: &'a Pool,
    pub backend: &'a dyn Backend,
    pub retries: usize,
    pub fail_fast: bool,
    /// Off for the commands that write ratchets and expectations, which need every verdict.
    pub ratchets: bool,
    /// Sees each case's jobs together, once they are judged.
    pub inspect: Option<&'a Inspector<'a>>,
}

struct Shared<'a> {
    plan: &'a Plan<'a>,
    preflight: &'a Preflight,
    options: Options<'a>,
    started: Instant,
    has_failed: &'a AtomicBool,
    results: &'a Mutex<Results<'a>>,
}

struct Results<'a> {
    records: Vec<Option<Record>>,
    observer: &'a mut dyn Observer,
}

impl Shared<'_> {
    fn finish(&self, index: u32, mut record: Record) {
        let ratchet = self
            .plan
            .suite(self.plan.jobs[index as usize])
            .ratchet
            .as_ref()
            .filter(|_| self.options.ratchets);
        if let Some(list) = ratchet.and_then(|file| self.plan.world.list(file).ok()) {
            record.counts = list.contains(&record.suite, &record.case, &record.engine);
        }
        self.has_failed.fetch_or(record.is_red(), Ordering::Relaxed);
        let mut results = lock(self.results);
        results.observer.job(&record);
        results.records[index as usize] = Some(record);
    }
}

/// The suite, case and engine.
pub fn names<'a>(plan: &'a Plan, id: JobId) -> [&'a str; 3] {
    [&plan.suite(id).name, &plan.case(id).name, &plan.engine(id).name]
}

pub fn run(plan: &Plan, options: Options, observer: &mut dyn Observer) -> Result<Report, Vec<Diagnostic>> {
    let (started, machine) = (Instant::now(), plan.world.machine());
    let mut claims = Claims::default();
    if options.ratchets {
        audit::require_ratchets(plan)?;
        claims = Claims::read(plan)?;
    }
    // Waiting for an action takes no core of this machine.
    let waiters = plan.world.remote.as_ref().map(|remote| Pool::new(remote.width, None));
    let options = Options { pool: waiters.as_ref().unwrap_or(options.pool), ..options };
    let preflight = Preflight::check(plan, true)?;
    let history = History::open(plan.world.project);
    let past: Vec<Past> = plan.jobs.iter().map(|id| history.get(names(plan, *id))).collect();
    let units = Units::new(plan, &past, options.inspect.is_some(), options.backend.pack());
    observer.start(plan.jobs.len());
    let results = Mutex::new(Results { records: plan.jobs.iter().map(|_| None).collect(), observer });
    let (has_failed, next, errors) = (AtomicBool::new(false), AtomicUsize::new(0), Mutex::new(Vec::new()));
    let shared =
        Shared { plan, preflight: &preflight, options, started, has_failed: &has_failed, results: &results };
    let is_over = || {
        next.load(Ordering::Relaxed) >= units.len()
            || machine.cancel.is_raised()
            || (options.fail_fast && has_failed.load(Ordering::Relaxed))
    };
    let work = |number: usize| {
        let Some(_token) = options.pool.acquire(is_over) else { return };
        match options.backend.executor(plan) {
            Err(error) => lock(&errors).push(format!("cannot start a worker: {error}")),
            Ok(executor) => {
                let mut worker = Worker { shared: &shared, executor, number: number as u16 };
                while let Some(unit) =
                    (!is_over()).then(|| units.get(next.fetch_add(1, Ordering::Relaxed))).flatten()
                {
                    worker.run(unit);
                }
            }
        }
    };
    std::thread::scope(|scope| {
        let workers = options.pool.size.min(units.len());
        let is_pinned = options.backend.pack() == 1 && sys::cores::can_pin(workers);
        // The main thread keeps all cores, since jobs take theirs from it.
        for number in usize::from(!is_pinned)..workers {
            let pin_and_work = move || {
                if is_pinned {
                    sys::cores::pin(number);
                }
                work(number);
            };
            // Fewer threads than asked for only make the run slower.
            _ = std::thread::Builder::new().spawn_scoped(scope, pin_and_work);
        }
        if !is_pinned {
            work(0);
        }
    });

    let interrupted = machine.cancel.is_raised();
    let (verdict, why) = match options.fail_fast && has_failed.load(Ordering::Relaxed) {
        _ if interrupted => (Verdict::Error, INTERRUPTED),
        true => (Verdict::Skip, "not run after a failure (--fail-fast)"),
        false => (Verdict::Error, "no worker ran it"),
    };
    let records = std::mem::take(&mut lock(&results).records);
    let mut ids = plan.jobs.iter().zip(past);
    let settle = |record: Option<Record>| {
        let (id, past) = ids.next()?;
        record
            .as_ref()
            .filter(|record| &*record.reason != INTERRUPTED)
            .inspect(|record| history.update(record, past));
        Some(record.unwrap_or_else(|| Record::unrun(plan, *id, verdict, why.into())))
    };
    let jobs = records.into_iter().map_while(settle).collect();
    let mut report =
        Report { interrupted, errors: std::mem::take(&mut lock(&errors)), ..Report::new(plan, jobs) };
    _ = plan.world.project.make_state_dir("");
    history.close();
    let closing = machine.cache.as_ref().map(|cache| cache.close()).unwrap_or_default();
    report.notices = [machine.take_notices(), closing.notices].concat();
    report.notices.extend(plan.world.remote.as_ref().map(|remote| remote.summary()));
    report.tools = preflight.tools.iter().map(|(path, _)| path.clone()).collect();
    audit::conclude(
        plan,
        &preflight,
        closing.changed_tools.iter().map(|path| sys::path(path).to_owned()).collect(),
        &mut report,
    );
    if !interrupted {
        report.failures.extend(claims.failures(plan, &report.jobs));
    }
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}
