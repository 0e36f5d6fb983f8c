//! A stage that runs suites. It is planned only now, so that it sees what its needs have built.

use std::io;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::outcome::{self, Done};
use super::run::{Context, Problems};
use crate::config::stage::{Stage, Suites};
use crate::diagnostic::Diagnostic;
use crate::exec::Executor;
use crate::judge::{INTERRUPTED, Verdict};
use crate::plan::{JobId, Plan, Prepared, Selection, Shard};
use crate::report::{Conclusion, Report};
use crate::schedule::{self, Backend, Claims, Options, Preflight};
use crate::sys::signals::Cancel;
use crate::text;

pub fn run(context: &Context, stage: &Stage, wanted: &Suites, position: usize) -> Result<Done, Problems> {
    let stop = Cancel::new().map_err(|error| Diagnostic::io("start", "the stage", &error))?;
    let clock = Clock { backend: context.options.backend, started: OnceLock::new() };
    let limit = stage.timeout.filter(|limit| !limit.is_zero());
    let (alive, ended) = mpsc::channel::<()>();
    std::thread::scope(|threads| {
        let (stop, clock, _alive) = (&stop, &clock, alive);
        threads.spawn(move || clock.enforce(limit, context.cancel, stop, &ended));
        let mut world = (context.world)(stop.clone())?;
        world.env = stage.env.clone();
        let plan = Plan::new(&world, &selection(wanted, context.shard.as_ref(), position))?;
        if let Some(problems) = stage.optional.then(|| Preflight::check(&plan, false).err()).flatten() {
            // A server that cannot say is no reason to skip the stage.
            world.remote.as_ref().map_or(Ok(()), |remote| remote.check_answered())?;
            return Ok(Done::lacking(stage, &problems[0].message));
        }
        let options = Options { backend: clock, ..context.options };
        let mut report = schedule::run(&plan, options, &mut context.progress.observer(position))?;
        let is_late = report.interrupted && !context.cancel.is_raised();
        if is_late {
            time_out(&mut report, limit.unwrap_or_default());
        }
        let is_excused = report.checked_nothing() && may_check_nothing(stage, wanted, &plan)?;
        Ok(conclude(report, is_late, is_excused))
    })
}

fn selection(wanted: &Suites, shard: Option<&Shard>, position: usize) -> Selection {
    // Each stage starts dealing at another shard, or the first would get every small suite.
    let rotated = |shard: &Shard| Shard {
        index: (shard.index - 1 + position) % shard.count + 1,
        may_be_empty: true,
        ..shard.clone()
    };
    let Suites { names, engines } = wanted;
    Selection {
        suites: names.clone(),
        engines: engines.clone(),
        shard: shard.map(rotated),
        ..Selection::default()
    }
}

/// Counts from the first job, so that waiting for a worker does not eat the timeout.
struct Clock<'a> {
    backend: &'a dyn Backend,
    started: OnceLock<Instant>,
}

impl Backend for Clock<'_> {
    fn executor(&self, plan: &Plan) -> io::Result<Box<dyn Executor + '_>> {
        self.started.get_or_init(Instant::now);
        self.backend.executor(plan)
    }

    fn pack(&self) -> usize {
        self.backend.pack()
    }
}

impl Clock<'_> {
    /// Raises `stop` at the limit or on an interrupt, until the stage has ended.
    fn enforce(&self, limit: Option<Duration>, interrupt: &Cancel, stop: &Cancel, ended: &Receiver<()>) {
        while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
            let is_late = self.started.get().zip(limit).is_some_and(|(start, limit)| start.elapsed() > limit);
            if is_late || interrupt.is_raised() {
                stop.raise();
            }
        }
    }
}

fn time_out(report: &mut Report, limit: Duration) {
    let reason = format!("the stage timed out after {}", text::seconds(limit));
    for job in report.jobs.iter_mut().filter(|job| job.is_interrupted()) {
        (job.verdict, job.reason) = (Verdict::Timeout, reason.as_str().into());
    }
    report.interrupted = false;
    report.failures.push(reason);
}

/// Otherwise a stage of nothing but skips proves nothing, like a run.
fn may_check_nothing(stage: &Stage, wanted: &Suites, plan: &Plan) -> Result<bool, Problems> {
    let whole = plan.shard.map(|_| Plan::new(plan.world, &selection(wanted, None, 0))).transpose()?;
    let is_skipped = |plan: &Plan, id: &JobId| matches!(plan.scope(*id).prepare(), Ok(Prepared::Skip(_)));
    let others_check = whole.as_ref().is_some_and(|whole| !whole.jobs.iter().all(|id| is_skipped(whole, id)));
    let plan = whole.as_ref().unwrap_or(plan);
    let lacks_engine = || Preflight::check(plan, false).is_ok_and(|preflight| !preflight.absent.is_empty());
    Ok(others_check || (!schedule::is_ci() && (stage.optional || lacks_engine())))
}

fn conclude(mut report: Report, is_late: bool, may_check_nothing: bool) -> Done {
    let is_idle = report.checked_nothing() && report.errors.is_empty();
    let verdict = match report.conclusion() {
        Conclusion::Green => Verdict::Pass,
        Conclusion::Failed if is_late => Verdict::Timeout,
        Conclusion::Failed => Verdict::Fail,
        Conclusion::ProvesNothing if is_idle && may_check_nothing => Verdict::Skip,
        Conclusion::ProvesNothing | Conclusion::Interrupted => Verdict::Error,
    };
    if is_idle && verdict == Verdict::Error && !report.interrupted {
        report.errors.push(Report::NOTHING_CHECKED.into());
    }
    let counted = report.jobs.iter().filter(|job| job.counts).map(|job| job.verdict);
    let reason = match report.jobs.len() {
        _ if report.interrupted => INTERRUPTED.into(),
        0 => "no job of it is in this shard".into(),
        jobs => format!("{}: {}", text::count(jobs, "job"), outcome::totals(counted)),
    };
    Done { report: Some(report), ..Done::new(verdict, reason) }
}

/// Evidence and tags can name a case of any suite, so a stage with only some suites cannot check
/// them. This does, once the stages that have run hold every suite between them.
pub fn check_across_stages(context: &Context, ran: &[&Suites]) -> Result<(), Problems> {
    let project = context.project;
    let names = || ran.iter().flat_map(|stage| &stage.names);
    let covers_all = project.suites.iter().all(|suite| names().any(|name| **name == *suite.name));
    if ran.is_empty() || !covers_all || (project.evidence.is_empty() && !project.uses("tags")) {
        return Ok(());
    }
    let world = (context.world)(context.cancel.clone())?;
    Claims::read(&Plan::new(&world, &Selection::default())?).map(drop)
}
