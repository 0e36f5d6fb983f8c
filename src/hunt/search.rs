//! Tries made-up inputs on all workers, and keeps the smallest of those that fail.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bstr::BString;
use foldhash::HashSet;

use super::candidate::with_source;
use super::failure::{Failure, Outcome};
use super::generate::Generator;
use super::lab::Lab;
use crate::config::Command;
use crate::diagnostic::{Diagnostic, Result};
use crate::digest::{Digest, digest};
use crate::exec::Mode;
use crate::lock;
use crate::report::Status;

/// How long a worker's share of inputs should take: long beside an engine's start.
const SHARE_TIME: Duration = Duration::from_secs(4);
const SMALL_SHARE: usize = 500;
const MOST_SHARE_BYTES: usize = 16 << 20;
/// For each kind of failure.
const MOST_KEPT: usize = 4096;
const MOST_KEPT_BYTES: usize = 4 << 20;
const MOST_KINDS: usize = 256;
/// Past this, distinct inputs are no longer counted.
pub const MOST_COUNTED: usize = 1000;

pub struct Search<'a> {
    pub lab: &'a Lab<'a>,
    pub generator: &'a Generator<'a>,
    pub valid: Option<&'a Command>,
    pub seeds: Range<u64>,
    pub deadline: Option<Instant>,
    pub fail_fast: bool,
}

/// Ordered by size.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Specimen {
    size: usize,
    pub seed: u64,
    pub source: BString,
}

/// Inputs that tested nothing, with the seed and the reason of the first.
#[derive(Default)]
pub struct Waste {
    pub count: u64,
    pub first: Option<(u64, String)>,
}

#[derive(Default)]
pub struct Tally {
    pub passed: u64,
    pub failed: u64,
    pub rejected: Waste,
    pub discarded: Waste,
    pub distinct: HashSet<Digest>,
    pub specimens: BTreeMap<Failure, BTreeSet<Specimen>>,
}

struct State {
    seeds: Range<u64>,
    tally: Tally,
    problem: Option<Diagnostic>,
}

impl Search<'_> {
    pub fn run(&self, progress: Option<&Status>) -> Result<Tally> {
        let state = Mutex::new(State { seeds: self.seeds.clone(), tally: Tally::default(), problem: None });
        self.lab.on_workers(usize::MAX, || self.is_over(&lock(&state)), || self.work(&state, progress));
        let mut state = lock(&state);
        state.problem.take().map_or_else(|| Ok(std::mem::take(&mut state.tally)), Err)
    }

    fn work(&self, state: &Mutex<State>, progress: Option<&Status>) {
        let (mut seeds, mut share) = (0..0, self.first_share());
        while self.refill(&mut seeds, &mut lock(state), share) {
            progress.inspect(|progress| progress.show(|| lock(state).tally.to_string()));
            let started = Instant::now();
            let tried = self.try_seeds(&mut seeds);
            let mut state = lock(state);
            match tried {
                // An input that Ctrl-C cut short has no result.
                _ if self.lab.is_cancelled() => {}
                Err(problem) => _ = state.problem.get_or_insert(problem),
                Ok(tried) => {
                    share = self.next_share(tried.len(), started.elapsed());
                    tried.into_iter().for_each(|(specimen, outcome)| state.tally.add(specimen, outcome));
                }
            }
        }
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    fn must_stop(&self, state: &State) -> bool {
        state.problem.is_some()
            || (self.fail_fast && state.tally.failed > 0)
            || self.is_late()
            || self.lab.is_cancelled()
    }

    fn is_over(&self, state: &State) -> bool {
        state.seeds.is_empty() || self.must_stop(state)
    }

    /// Whether a worker has seeds to go on with. None takes more than its part of the whole.
    fn refill(&self, own: &mut Range<u64>, state: &mut State, share: usize) -> bool {
        if own.is_empty() {
            let part = (self.seeds.end - self.seeds.start).div_ceil(self.lab.pool.size as u64);
            let start = state.seeds.start;
            state.seeds.start = state.seeds.end.min(start.saturating_add(part.min(share as u64)));
            *own = start..state.seeds.start;
        }
        !own.is_empty() && !self.must_stop(state)
    }

    /// A small share tells the pace, but costs a start of each engine, and a JIT its warm-up.
    fn first_share(&self) -> usize {
        let largest = self.lab.batch_sizes().min().unwrap_or(1);
        if self.generator.is_command() || self.valid.is_some() {
            1
        } else if self.deadline.is_some() || self.fail_fast {
            largest.min(SMALL_SHARE)
        } else {
            largest
        }
    }

    fn next_share(&self, tried: usize, took: Duration) -> usize {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let share = tried as f64 * left.unwrap_or(SHARE_TIME).min(SHARE_TIME).div_duration_f64(took);
        let largest = self.lab.batch_sizes().max().unwrap_or(1);
        // A job outside a batch holds a scratch directory until its share is judged.
        let is_mixed = self.lab.batch_sizes().any(|size| size == 1);
        (share as usize).clamp(1, if is_mixed { largest.min(SMALL_SHARE) } else { largest })
    }

    /// Takes as many of the seeds as fit in memory and in time.
    fn try_seeds(&self, seeds: &mut Range<u64>) -> Result<Vec<(Specimen, Outcome)>> {
        let (mut tried, mut specimens, mut cases, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for seed in seeds {
            let source = self.generator.input(self.lab, seed)?;
            let case = with_source(self.lab.case(), source.clone());
            bytes += source.len();
            let specimen = Specimen { size: source.len(), seed, source };
            if self.valid.map_or(Ok(true), |command| self.lab.is_valid(command, &case))? {
                specimens.push(specimen);
                cases.push(case);
            } else {
                tried.push((specimen, Outcome::Discarded("the validity command refuses it".into())));
            }
            if bytes > MOST_SHARE_BYTES || self.is_late() || self.lab.is_cancelled() {
                break;
            }
        }
        tried.extend(specimens.into_iter().zip(self.lab.run(cases, Mode::Fast, None, Outcome::of)));
        Ok(tried)
    }
}

impl Waste {
    fn add(&mut self, seed: u64, reason: String) {
        self.count += 1;
        self.first = self.first.take().into_iter().chain([(seed, reason)]).min();
    }
}

impl Tally {
    pub fn tried(&self) -> u64 {
        self.passed + self.failed + self.rejected.count + self.discarded.count
    }

    fn add(&mut self, specimen: Specimen, outcome: Outcome) {
        if self.distinct.len() < MOST_COUNTED {
            self.distinct.insert(digest(&specimen.source));
        }
        match outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Rejected(reason) => self.rejected.add(specimen.seed, reason),
            Outcome::Discarded(reason) => self.discarded.add(specimen.seed, reason),
            Outcome::Failed(failure) => {
                self.failed += 1;
                if self.specimens.len() < MOST_KINDS || self.specimens.contains_key(&failure) {
                    keep_smallest(self.specimens.entry(failure).or_default(), specimen);
                }
            }
        }
    }
}

fn keep_smallest(kept: &mut BTreeSet<Specimen>, specimen: Specimen) {
    kept.insert(specimen);
    while kept.len() > MOST_KEPT
        || kept.last().is_some_and(|largest| (kept.len() - 1) * largest.size > MOST_KEPT_BYTES)
    {
        kept.pop_last();
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {} passed", crate::text::count(self.tried() as usize, "input"), self.passed)?;
        let rest =
            [(self.failed, "failed"), (self.rejected.count, "rejected"), (self.discarded.count, "discarded")];
        rest.iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}
