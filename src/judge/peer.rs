//! Which other engine's result a job is held to.

use super::expect::Want;
use super::{Trial, output};

pub enum Peer<'a> {
    /// There is none to be had, so the plain defaults apply.
    None,
    /// This job sets the standard.
    Itself,
    Other(&'a Trial<'a>),
}

/// Without an oracle, each job is held to the majority. With no majority, every job is held to
/// one that differs from it, so that all of them fail.
pub fn by_majority<'a>(trials: &'a [Trial<'a>], usable: &[usize], own: usize) -> Peer<'a> {
    let answers: Vec<_> = usable.iter().map(|index| answer(&trials[*index])).collect();
    let votes = |at: &usize| answers.iter().filter(|answer| **answer == answers[*at]).count();
    let own_answer = usable.iter().position(|index| *index == own).map(|at| &answers[at]);
    let majority = (0..usable.len()).find(|at| votes(at) * 2 > usable.len());
    let chosen = match majority {
        Some(at) if Some(&answers[at]) != own_answer => Some(at),
        Some(at) => (0..usable.len()).find(|other| usable[*other] != own && answers[*other] == answers[at]),
        None => (0..usable.len()).find(|at| Some(&answers[*at]) != own_answer),
    };
    chosen.map_or(Peer::Itself, |at| Peer::Other(&trials[usable[at]]))
}

/// What a job puts up for comparison.
fn answer(trial: &Trial) -> [u8; 16] {
    let Trial { expect, outcomes, tools, .. } = trial;
    let open = expect.checks.iter().filter(|check| matches!(check.want, Want::Peer(_)));
    let texts: Vec<_> = open.map(|check| output::actual(expect, check, outcomes, *tools).ok()).collect();
    let ending = outcomes.last().map(|last| &last.ending);
    let accepts = expect.accepts_like_peer.then(|| ending.map(|ending| ending.is_success()));
    crate::cache::digest_of(&(texts, accepts, ending.filter(|_| expect.exit.allowed.is_none())))
}
