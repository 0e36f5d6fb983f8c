//! Shrinks a source while the engines keep failing on it in the same way.

use std::time::Instant;

use bstr::BString;

use super::candidate::with_source;
use super::failure::{Finding, Outcome};
use super::lab::{Jobs, Lab};
use super::shrink::{self, Test};
use crate::config::Command;
use crate::diagnostic::{Diagnostic, Result};
use crate::digest::{Digest, digest_of};
use crate::exec::Mode;
use crate::judge::Verdict;

/// How often a failure must repeat from a plain start. A hang is too dear for so many.
const REPEATS: usize = 4;
const REPEATS_OF_HANG: usize = 1;
/// How many candidates go into one process, if every engine is batched.
const BATCH: usize = 64;

pub struct Reducer<'a> {
    pub lab: &'a Lab<'a>,
    pub valid: &'a [&'a Command],
    pub deadline: Option<Instant>,
}

pub enum Confirmation {
    Steady(Finding),
    /// It never fails.
    Absent(Outcome),
    /// How it varies.
    Flaky(String),
}

pub struct Reduced {
    pub source: BString,
    pub tests: usize,
    /// It ran until nothing more could be removed.
    pub is_complete: bool,
    /// A smaller source failed once, and then not again.
    pub has_backed_off: bool,
}

impl Reducer<'_> {
    /// Runs the source several times from a plain start.
    pub fn confirm(&self, source: &BString) -> Confirmation {
        let case = with_source(self.lab.case(), source.clone());
        let run =
            |_: &()| self.lab.run_alone(&case, |jobs| (Outcome::of(jobs), Finding::of(jobs), answers(jobs)));
        let (outcome, finding, first_answers) = run(&());
        let is_hang = outcome.failure().is_some_and(|failure| failure.is_hang());
        let again = self.lab.map(&vec![(); if is_hang { REPEATS_OF_HANG } else { REPEATS }], run);
        let runs = again.len() + 1;
        let failures =
            again.iter().filter(|(it, ..)| it.failure().is_some()).count() + usize::from(finding.is_some());
        // A miscompiled program may print garbage, but then some other engine is steady.
        let varies = |engine: usize| {
            again.iter().any(|(.., answers)| answers.get(engine) != first_answers.get(engine))
        };
        let is_noise = |finding: &Finding| {
            finding.failure.red().all(|symptom| symptom.verdict == Verdict::Fail)
                && first_answers.len() > 1
                && (0..first_answers.len()).all(varies)
        };
        match finding {
            None if failures == 0 => Confirmation::Absent(outcome),
            _ if failures < runs => Confirmation::Flaky(format!("it failed in {failures} of {runs} runs")),
            Some(finding) if is_noise(&finding) => {
                Confirmation::Flaky("its output differs from run to run on every engine".into())
            }
            Some(finding) if again.iter().all(|(it, ..)| *it == outcome) => Confirmation::Steady(finding),
            _ => Confirmation::Flaky(format!("it failed in different ways in {runs} runs")),
        }
    }

    pub fn is_valid(&self, source: &BString) -> Result<bool> {
        let is_valid = |command| self.lab.is_valid(command, &with_source(self.lab.case(), source.clone()));
        self.valid.iter().try_fold(true, |all, command| Ok(all && is_valid(command)?))
    }

    /// The first source that is valid, and fails as `goal` does. They run together on one worker.
    pub fn first_failing(&self, goal: &Finding, sources: &[BString]) -> Result<Option<usize>> {
        let cases = sources.iter().map(|source| with_source(self.lab.case(), source.clone())).collect();
        let is_same = |jobs: Jobs| Outcome::of(jobs).failure() == Some(&goal.failure);
        for (index, is_same) in self.lab.run(cases, Mode::Fast, Some(goal), is_same).into_iter().enumerate() {
            // Last, since it tends to be the slowest check, and few candidates get this far.
            if is_same && self.is_valid(&sources[index])? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// `keep` sees each source that is the smallest so far.
    pub fn reduce(
        &self,
        goal: &Finding,
        source: BString,
        keep: &mut dyn FnMut(&BString) -> Result<()>,
    ) -> Result<Reduced> {
        let milestones = vec![source.clone()];
        let mut trial = Trial { reducer: self, goal, keep, milestones, tests: 0, problem: None };
        let smallest = shrink::shrink(source, &mut trial);
        let is_complete = !trial.is_over();
        let Trial { mut milestones, tests, problem, keep, .. } = trial;
        problem.map_or(Ok(()), Err)?;
        if milestones.last() != Some(&smallest) {
            milestones.push(smallest);
        }
        // Candidates ran once, in a hurry, and perhaps in a batch.
        let holds = |source: &BString| {
            matches!(self.confirm(source), Confirmation::Steady(it) if it.failure == goal.failure)
                || self.lab.is_cancelled()
        };
        let kept = milestones[1..].iter().rposition(holds).map_or(0, |index| index + 1);
        let has_backed_off = kept + 1 < milestones.len();
        let source = milestones.swap_remove(kept);
        keep(&source)?;
        Ok(Reduced { source, tests, is_complete, has_backed_off })
    }
}

/// What each engine printed, and how it ended.
fn answers(jobs: Jobs) -> Vec<Digest> {
    let lasts = jobs.ran.iter().map(|job| job.observation.steps.last());
    lasts.map(|last| digest_of(&last.map(|last| (&last.ending, &last.stdout)))).collect()
}

struct Trial<'a> {
    reducer: &'a Reducer<'a>,
    goal: &'a Finding,
    keep: &'a mut dyn FnMut(&BString) -> Result<()>,
    /// Sources to go back to, each a good deal smaller than the one before.
    milestones: Vec<BString>,
    tests: usize,
    problem: Option<Diagnostic>,
}

impl Trial<'_> {
    fn batch(&self) -> usize {
        self.reducer.lab.batch_sizes().min().unwrap_or(1).min(BATCH)
    }

    fn try_candidates(&mut self, candidates: &[BString]) -> Result<Option<usize>> {
        let (reducer, goal, batch) = (self.reducer, self.goal, self.batch());
        let batches: Vec<&[BString]> = candidates.chunks(batch).collect();
        self.tests += candidates.len();
        let results = reducer.lab.map(&batches, |sources| reducer.first_failing(goal, sources));
        for (number, result) in results.into_iter().enumerate() {
            let Some(index) = result?.map(|index| number * batch + index) else { continue };
            let kept = &candidates[index];
            if self.milestones.last().is_some_and(|last| kept.len() <= last.len() - last.len() / 8) {
                self.milestones.push(kept.clone());
            }
            (self.keep)(kept)?;
            return Ok(Some(index));
        }
        Ok(None)
    }
}

impl Test for Trial<'_> {
    fn width(&self) -> usize {
        self.batch().max(self.reducer.lab.pool.size)
    }

    fn first_kept(&mut self, candidates: &[BString]) -> Option<usize> {
        self.try_candidates(candidates).map_err(|problem| self.problem = Some(problem)).ok().flatten()
    }

    fn is_over(&self) -> bool {
        self.problem.is_some()
            || self.reducer.lab.is_cancelled()
            || self.reducer.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}
