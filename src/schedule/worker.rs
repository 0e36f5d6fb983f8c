//! One unit of jobs: fill in, run, judge, and look again where a verdict needs it.

use std::time::Instant;

use super::{Preflight, Shared};
use crate::exec::{Executor, Mode, Observation, Task};
use crate::judge::{self, Judgement, Standard, Trial, Verdict};
use crate::plan::{JobId, Plan, Prepared};
use crate::report::{Ran, Record};

pub(super) struct Worker<'a> {
    pub shared: &'a Shared<'a>,
    pub executor: Box<dyn Executor + 'a>,
    pub number: u16,
}

impl<'a> Worker<'a> {
    pub fn run(&mut self, unit: &[u32]) {
        let Shared { plan, preflight, options, .. } = *self.shared;
        let started = Instant::now();
        let (mut ran, unrun) = start(plan, preflight, &mut *self.executor, unit, Mode::Fast);
        let id = |index: u32| plan.jobs[index as usize];
        let mut offset = started.duration_since(self.shared.started).as_secs_f32();
        for case in ran.chunk_by_mut(|a, b| id(a.index).same_case(&id(b.index))) {
            let standard = standard(plan, case, &unrun);
            judge_case(plan, case, standard);
            self.confirm(case, standard);
            (0..options.retries).for_each(|_| self.retry(case, standard));
            options.inspect.inspect(|inspect| inspect(case));
            for ran in case {
                let mut record = Record::of(plan, ran);
                if let Some(receipt) = ran.observation.receipt.take().filter(|_| record.verdict.is_green()) {
                    receipt.accept();
                }
                (record.worker, record.start) = (self.number, offset);
                offset += record.seconds;
                self.shared.finish(ran.index, record);
            }
        }
        unrun.into_iter().for_each(|(index, record)| self.shared.finish(index, record));
    }

    /// A failure is never taken from the cache, a batch or a fork server without a plain run of
    /// its own. Nor is a rejection that rests on the status alone, which any breakage could give.
    fn confirm(&mut self, case: &mut [Ran], standard: Standard) {
        let is_compared = !matches!(standard, Standard::None);
        let any_red = is_compared && case.iter().any(|ran| !ran.judgement.verdict.is_green());
        let doubted: Vec<usize> = (0..case.len())
            .filter(|index| {
                let Ran { observation, judgement, job, .. } = &case[*index];
                let Some(last) = observation.steps.last() else { return false };
                let is_red = any_red || !judgement.verdict.is_green();
                let is_thin = judgement.verdict == Verdict::Xfail
                    || (!last.ending.is_success() && !judgement.checked_text);
                let is_forked_rejection = is_thin
                    && !last.cached
                    && (job.task.batch.is_none() || judgement.verdict == Verdict::Xfail);
                (is_red && last.cached) || (observation.shortcut && (is_red || is_forked_rejection))
            })
            .collect();
        for ran in case.iter().filter(|ran| any_red || !ran.judgement.verdict.is_green()) {
            self.executor.foresee(&ran.job.task);
        }
        let Some(before) = self.run_again(case, &doubted, standard) else { return };
        for (index, (first, observation)) in doubted.into_iter().zip(before) {
            let ran = &mut case[index];
            let endings =
                |observation: &Observation| observation.steps.last().map(|last| last.ending.clone());
            let (was, now) = (first.verdict, ran.judgement.verdict);
            let differs = was.is_green() != now.is_green()
                || (now.is_green() && (was != now || endings(&observation) != endings(&ran.observation)));
            if differs
                && observation.shortcut
                && !observation.is_cached()
                && ran.judgement.reason != judge::INTERRUPTED
            {
                let (how, plain) = if ran.job.task.batch.is_some() {
                    ("in a batch", "alone")
                } else {
                    ("preforked", "from a plain start")
                };
                let reason = format!("{} {how}, and {} {plain}", was.name(), now.name());
                let shown = if now.is_green() { first } else { ran.judgement.clone() };
                ran.judgement = Judgement { verdict: Verdict::Flaky, reason, ..shown };
                if ran.job.task.batch.is_none() {
                    self.shared.plan.world.machine().end_prefork(&ran.job.task.label.engine);
                }
            } else if let Some(receipt) =
                observation.receipt.filter(|_| now.is_green() && ran.job.task.batch.is_some())
            {
                receipt.accept();
            }
        }
    }

    fn retry(&mut self, case: &mut [Ran], standard: Standard) {
        let is_failure =
            |verdict| matches!(verdict, Verdict::Fail | Verdict::Crash | Verdict::Timeout | Verdict::Xpass);
        let failed: Vec<usize> =
            (0..case.len()).filter(|index| is_failure(case[*index].judgement.verdict)).collect();
        for (index, (first, observation)) in
            failed.iter().zip(self.run_again(case, &failed, standard).into_iter().flatten())
        {
            let ran = &mut case[*index];
            if ran.judgement.verdict.is_green() {
                let reason = format!("it passed on a retry; at first {}", first.reason);
                (ran.judgement, ran.observation) =
                    (Judgement { verdict: Verdict::Flaky, reason, ..first }, observation);
            }
        }
    }

    /// Runs these jobs afresh and judges the case again. Gives what they had before.
    fn run_again(
        &mut self,
        case: &mut [Ran],
        which: &[usize],
        standard: Standard,
    ) -> Option<Vec<(Judgement, Observation)>> {
        if which.is_empty() || self.shared.plan.world.machine().cancel.is_raised() {
            return None;
        }
        let again = |index: &usize| {
            let ran = &mut case[*index];
            if ran.job.task.batch.is_none() {
                ran.observation.receipt = None;
            }
            let fresh = self.executor.run(&[&ran.job.task], Mode::Fresh).pop().unwrap_or_default();
            (ran.judgement.clone(), std::mem::replace(&mut ran.observation, fresh))
        };
        let before = which.iter().map(again).collect();
        judge_case(self.shared.plan, case, standard);
        Some(before)
    }
}

/// Fills in and runs the jobs at these positions in the plan. Gives those that ran, not yet
/// judged, and the records of the others.
pub fn start<'a>(
    plan: &'a Plan,
    preflight: &Preflight,
    executor: &mut dyn Executor,
    unit: &[u32],
    mode: Mode,
) -> (Vec<Ran<'a>>, Vec<(u32, Record)>) {
    let (mut jobs, mut unrun) = (Vec::with_capacity(unit.len()), Vec::new());
    for &index in unit {
        let id = plan.jobs[index as usize];
        let absent = preflight.absent.iter().find(|(engine, _)| *engine == id.engine);
        match absent.map_or_else(|| plan.scope(id).prepare(), |(_, why)| Ok(Prepared::Skip(why.clone()))) {
            Ok(Prepared::Run(job)) => jobs.push((index, job)),
            Ok(Prepared::Skip(why)) => unrun.push((index, Record::unrun(plan, id, Verdict::Skip, why))),
            Err(problem) => unrun.push((index, Record::broken(plan, id, &problem))),
        }
    }
    let observations = executor.run(&jobs.iter().map(|(_, job)| &job.task).collect::<Vec<&Task>>(), mode);
    let unjudged = |((index, job), observation)| Ran {
        index,
        job,
        observation,
        judgement: Judgement::new(Verdict::Error, String::new()),
    };
    (jobs.into_iter().zip(observations).map(unjudged).collect(), unrun)
}

/// How the jobs of one case are compared.
pub fn standard<'a>(plan: &Plan, case: &[Ran], unrun: &'a [(u32, Record)]) -> Standard<'a> {
    let id = |index: u32| plan.jobs[index as usize];
    let first = id(case[0].index);
    let is_oracle =
        |other: JobId| other.same_case(&first) && plan.suite(first).oracle == Some(other.engine as usize);
    let is_skipped =
        |(index, record): &(u32, Record)| id(*index).same_case(&first) && record.verdict == Verdict::Skip;
    match unrun.iter().find(|(index, _)| is_oracle(id(*index))) {
        _ if !plan.suite(first).compares_engines() => Standard::None,
        _ if plan.suite(first).oracle.is_none() => Standard::Majority,
        Some((_, oracle)) if oracle.verdict == Verdict::Skip => Standard::OracleSkipped(&oracle.reason),
        None if !case.iter().any(|ran| is_oracle(id(ran.index))) => {
            Standard::OracleSkipped("the oracle does not run this case")
        }
        None if case.len() == 1 && (unrun.iter().any(is_skipped) || plan.full_case(first).count() == 1) => {
            Standard::OracleAlone
        }
        _ => Standard::Oracle,
    }
}

pub fn judge_case(plan: &Plan, case: &mut [Ran], standard: Standard) {
    let trials = case.iter().map(|ran| {
        let id = plan.jobs[ran.index as usize];
        let is_oracle = plan.suite(id).oracle == Some(id.engine as usize);
        Trial {
            engine: &ran.job.scope.engine.name,
            is_oracle,
            expect: &ran.job.expect,
            outcomes: &ran.observation.steps,
            tools: &ran.job.scope,
        }
    });
    let judgements = judge::case(&trials.collect::<Vec<_>>(), standard);
    for (ran, judgement) in case.iter_mut().zip(judgements) {
        if ran.judgement.verdict != Verdict::Flaky {
            ran.judgement = judgement;
        }
    }
}
