//! From many failing inputs to a few causes, each confirmed and reduced.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use bstr::{BString, ByteSlice};

use super::failure::{Failure, Finding};
use super::reduce::size;
use super::reducer::{Confirmation, Reducer};
use super::search::Specimen;
use super::syntax::{Kind, Syntax};
use crate::diagnostic::Result;
use crate::report::Status;

/// For each cause wanted, how many inputs may be reduced only to arrive at a known one.
const TRIES: usize = 5;

pub struct Cause {
    pub failure: Failure,
    pub seed: u64,
    pub source: BString,
    /// The size of the input that it was reduced from.
    pub original_size: usize,
    /// How many inputs seem to fail for it.
    pub inputs: u64,
    /// How it varies, if it does not repeat.
    pub flaky: Option<String>,
    /// False if time ran out first.
    pub is_reduced: bool,
}

pub struct Triage<'a> {
    pub reducer: &'a Reducer<'a>,
    pub most: usize,
    pub progress: Option<&'a Status>,
}

impl Triage<'_> {
    /// Takes the kinds of failure in turns, so that a common one crowds out no other.
    pub fn run(&self, specimens: BTreeMap<Failure, BTreeSet<Specimen>>) -> Result<Vec<Cause>> {
        let ranked = specimens
            .iter()
            .flat_map(|(failure, kept)| kept.iter().enumerate().map(move |(rank, it)| (rank, it, failure)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort();
        let (mut causes, mut tries) = (Vec::<Cause>::new(), self.most.saturating_mul(TRIES));
        for (rank, specimen, failure) in ranked {
            if let Some(known) = causes.iter_mut().find(|known| known.explains(failure, &specimen.source)) {
                known.inputs += 1;
                continue;
            }
            let is_late = self.reducer.deadline.is_some_and(|deadline| deadline <= Instant::now());
            if causes.len() >= self.most
                || tries == 0
                || (rank > 0 && (is_late || self.reducer.lab.is_cancelled()))
            {
                continue;
            }
            tries -= 1;
            let cause = self.examine(failure, specimen, causes.len() + 1)?;
            let is_known = |known: &&mut Cause| match (&known.flaky, &cause.flaky) {
                (Some(_), Some(_)) => known.failure == cause.failure,
                _ => {
                    known.explains(&cause.failure, &cause.source)
                        || (rank > 0 && !cause.is_reduced && known.failure == cause.failure)
                }
            };
            match causes.iter_mut().find(is_known) {
                Some(known) => known.inputs += 1,
                None => causes.push(cause),
            }
        }
        Ok(causes)
    }

    fn examine(&self, failure: &Failure, specimen: &Specimen, number: usize) -> Result<Cause> {
        let Specimen { seed, source, .. } = specimen;
        let (failure, original_size) = (failure.clone(), source.len());
        let cause = Cause {
            failure,
            seed: *seed,
            source: source.clone(),
            original_size,
            inputs: 1,
            flaky: None,
            is_reduced: false,
        };
        match self.reducer.confirm(source) {
            _ if self.reducer.lab.is_cancelled() => Ok(cause),
            Confirmation::Steady(finding) => self.reduce(cause, finding, number),
            Confirmation::Flaky(how) => Ok(Cause { flaky: Some(how), ..cause }),
            Confirmation::Absent(_) => Ok(Cause {
                flaky: Some("it failed once, and never alone from a plain start".into()),
                ..cause
            }),
        }
    }

    fn reduce(&self, cause: Cause, finding: Finding, number: usize) -> Result<Cause> {
        let reduced = self.reducer.reduce(&finding, cause.source, &mut |source| {
            self.progress
                .inspect(|progress| progress.show(|| format!("reducing finding {number}: {}", size(source))));
            Ok(())
        })?;
        Ok(Cause {
            failure: finding.failure,
            source: reduced.source,
            is_reduced: reduced.is_complete,
            ..cause
        })
    }
}

impl Cause {
    /// A crash is known by its site. Any other input is taken to share a cause if it fails alike
    /// and holds the cause's tokens in order.
    fn explains(&self, failure: &Failure, source: &[u8]) -> bool {
        let is_alike = || self.failure.0.iter().zip(&failure.0).all(|(own, other)| own.is_like(other));
        match (self.failure.crash_site(), failure.crash_site()) {
            _ if self.flaky.is_some() => false,
            (None, None) => is_alike() && holds(source, self.source.trim_end()),
            (own, other) => own == other,
        }
    }
}

/// All numbers count as the same, and so do all one-letter names and all white space.
fn holds(whole: &[u8], part: &[u8]) -> bool {
    let (whole, part) = (Syntax::new(whole), Syntax::new(part));
    let mut rest = whole.all();
    part.all().all(|wanted| {
        let (kind, spelling) = (part.tokens[wanted].kind, part.spelling(wanted));
        let is_any = kind != Kind::Sign && (kind != Kind::Word || spelling.len() == 1);
        rest.any(|index| {
            (is_any && whole.tokens[index].kind == kind) || whole.spelling(index).contains_str(spelling)
        })
    })
}
