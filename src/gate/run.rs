//! Starts each stage once its needs are done, on one pool of workers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::command::Commands;
use super::outcome::{self, Done};
use super::progress::Progress;
use super::select::{Entry, Lineup, Role};
use super::{fixed_point, fuzz, suites};
use crate::config::Project;
use crate::config::stage::{Stage, Work};
use crate::diagnostic::Diagnostic;
use crate::judge::Verdict;
use crate::plan::{Shard, World};
use crate::report::Report;
use crate::schedule::Options;
use crate::sys::signals::Cancel;

pub type Problems = Vec<Diagnostic>;

/// What all stages of a run share.
pub struct Context<'a> {
    pub project: &'a Project,
    pub cancel: &'a Cancel,
    pub options: Options<'a>,
    /// A fresh view of the disk, whose processes stop on this request.
    pub world: &'a (dyn Fn(Cancel) -> Result<World<'a>, Problems> + Sync),
    /// A copy of the project, which a stage may change.
    pub own_project: &'a (dyn Fn() -> Result<Project, Problems> + Sync),
    pub scratch: Option<&'a Path>,
    /// The start of a command that runs crosscheck as the user did.
    pub invocation: &'a str,
    pub shard: Option<Shard>,
    pub update_seed: bool,
    pub progress: Progress<'a>,
}

pub fn run<'a>(context: &Context<'a>, lineup: &Lineup<'a>) -> Report {
    let (started, entries) = (Instant::now(), &lineup.entries);
    let mut results: Vec<Option<Done>> = entries.iter().map(|_| None).collect();
    let mut waiting: Vec<usize> = (0..entries.len()).collect();
    let (sender, finished) = mpsc::channel();
    std::thread::scope(|threads| {
        let mut running = 0;
        while !waiting.is_empty() || running > 0 {
            // More stages than workers would only queue, in no useful order.
            let has_room = running < context.options.pool.size;
            let ready = waiting.iter().position(|position| is_ready(entries, *position, &results));
            if let Some(position) = ready.filter(|_| has_room).map(|at| waiting.remove(at)) {
                let (entry, sender) = (&entries[position], sender.clone());
                if let Some(done) = without_running(context, entry, &results) {
                    results[position] = Some(settle(context, entry, position, done));
                    continue;
                }
                context.progress.start(entry.stage);
                running += 1;
                let work = AssertUnwindSafe(move || timed(context, entry.stage, position, started));
                // A thread that died without a word would be waited for forever.
                let panicked = |_| Done::new(Verdict::Error, "crosscheck panicked");
                threads
                    .spawn(move || _ = sender.send((position, catch_unwind(work).unwrap_or_else(panicked))));
            } else if let Ok((position, done)) = finished.recv_timeout(Duration::from_secs(1)) {
                running -= 1;
                results[position] = Some(settle(context, &entries[position], position, done));
            } else {
                context.progress.tick();
            }
        }
    });
    let results: Vec<Done> = results.into_iter().flatten().collect();
    let ran = entries.iter().zip(&results).filter(|(_, done)| done.report.is_some());
    let ran: Vec<_> = ran.filter_map(|(entry, _)| entry.stage.suites()).collect();
    let mut report = outcome::report(lineup, results, context.shard.as_ref());
    if !context.cancel.is_raised() {
        let problems = suites::check_across_stages(context, &ran).err().unwrap_or_default();
        report.errors.extend(problems.iter().map(Diagnostic::to_string));
    }
    let variables = context.project.overrides.clone();
    Report {
        variables,
        interrupted: context.cancel.is_raised(),
        seconds: started.elapsed().as_secs_f64(),
        ..report
    }
}

fn is_ready(entries: &[Entry], position: usize, results: &[Option<Done>]) -> bool {
    let entry = &entries[position];
    // Any written stage may be the one that builds what an implied stage tests.
    let is_turn = !entry.stage.is_implied
        || entries.iter().zip(results).all(|(other, result)| other.stage.is_implied || result.is_some());
    is_turn && entry.needs.iter().all(|need| results[*need].is_some())
}

/// The result of a stage that is not to run.
fn without_running(context: &Context, entry: &Entry, results: &[Option<Done>]) -> Option<Done> {
    let obstacle = entry.needs.iter().find_map(|need| results[*need].as_ref()?.obstacle.clone());
    let has_failed = || results.iter().flatten().any(|done| !done.verdict.is_green());
    let reason = match (&entry.role, &obstacle) {
        (Role::LeftOut(why), _) => why.clone(),
        (Role::OtherShard, _) => "another shard runs it".into(),
        _ if context.cancel.is_raised() => return Some(Done::interrupted()),
        (_, Some(obstacle)) => format!("blocked: {obstacle}"),
        _ if context.options.fail_fast && has_failed() => "not run after a failure (--fail-fast)".into(),
        _ => return None,
    };
    Some(Done { obstacle, ..Done::new(Verdict::Skip, reason) })
}

fn settle(context: &Context, entry: &Entry, position: usize, mut done: Done) -> Done {
    if !done.verdict.is_green() {
        done.obstacle = Some(format!("`{}` failed", entry.stage.name));
    }
    if entry.role != Role::OtherShard {
        context.progress.finish(position, &done);
    }
    done
}

fn timed<'a>(context: &Context<'a>, stage: &'a Stage, position: usize, gate_started: Instant) -> Done {
    let Some(token) = context.options.pool.acquire(|| context.cancel.is_raised()) else {
        return Done::interrupted();
    };
    let started = Instant::now();
    let perform = || {
        let commands = Commands::new(context, stage)?;
        if let Some(done) = commands.excuse()? {
            return Ok(done);
        }
        match &stage.work {
            Work::Command(_) => commands.run(),
            Work::FixedPoint { seed, .. } => fixed_point::run(&commands, seed, context.update_seed),
            Work::Fuzz(fuzzer) => {
                drop(token);
                fuzz::run(context, stage, *fuzzer)
            }
            Work::Suites(wanted) => {
                // Its workers take their own turns.
                drop(token);
                suites::run(context, stage, wanted, position)
            }
        }
    };
    let done = perform().unwrap_or_else(|problems: Problems| match context.cancel.is_raised() {
        true => Done::interrupted(),
        false => Done::broken(&problems),
    });
    Done { start: (started - gate_started).as_secs_f32(), seconds: started.elapsed().as_secs_f32(), ..done }
}
