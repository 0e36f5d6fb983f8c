//! Engines against each other: which other job's result each job is held to.

use super::expect::Want;
use super::job::judge;
use super::{Judgement, Trial, Verdict, output};
use crate::digest::digest_of;

pub enum Peer<'a> {
    /// There is none to be had, so the plain defaults apply.
    None,
    /// This job sets the standard.
    Itself,
    Other(&'a Trial<'a>),
}

/// How a case's engines are compared with each other.
#[derive(Clone, Copy)]
pub enum Standard<'a> {
    None,
    Majority,
    Oracle,
    /// Every other job of the case is skipped, or there is none.
    OracleAlone,
    /// The oracle does not run this case, for this reason.
    OracleSkipped(&'a str),
}

/// The verdicts of one case's jobs, in order.
pub fn case(trials: &[Trial], standard: Standard) -> Vec<Judgement> {
    match standard {
        Standard::None => trials.iter().map(|trial| judge(trial, &Peer::None)).collect(),
        Standard::OracleSkipped(why) => trials.iter().map(|trial| alone(trial, why)).collect(),
        Standard::Oracle => by_oracle(trials),
        Standard::OracleAlone => unopposed(trials),
        Standard::Majority => by_majority(trials),
    }
}

/// For a job that was meant to be compared, and has no peer.
fn alone(trial: &Trial, why: &str) -> Judgement {
    if trial.expect.stands_alone() {
        return judge(trial, &Peer::None);
    }
    // A crash is news with or without a second opinion.
    let own = Some(judge(trial, &Peer::Itself))
        .filter(|own| !own.verdict.is_green() && own.verdict != Verdict::Xpass);
    own.unwrap_or_else(|| Judgement::new(Verdict::Skip, format!("there is nothing to compare with: {why}")))
}

/// An oracle agrees with itself whatever it does, which is no pass.
fn unopposed(trials: &[Trial]) -> Vec<Judgement> {
    let mut judgements = by_oracle(trials);
    for (trial, judgement) in trials.iter().zip(&mut judgements) {
        if judgement.verdict == Verdict::Pass && !trial.expect.stands_alone() {
            let why = "there is nothing to compare with: no other engine runs the case";
            (judgement.verdict, judgement.reason) = (Verdict::Skip, why.into());
        }
    }
    judgements
}

fn by_oracle(trials: &[Trial]) -> Vec<Judgement> {
    let Some(oracle) = trials.iter().find(|trial| trial.is_oracle) else {
        return vec![Judgement::new(Verdict::Error, "the oracle could not run".into()); trials.len()];
    };
    let mut own = judge(oracle, &Peer::Itself);
    let stopped_early = oracle.outcomes.len() < oracle.expect.steps.len() && !own.is_comparable();
    let is_marked_alone =
        trials.len() > 1 && trials.iter().all(|trial| trial.is_oracle || trial.expect.xfail.is_none());
    match own.verdict {
        Verdict::Fail | Verdict::Xfail if stopped_early => own.verdict = Verdict::Error,
        Verdict::Xpass if !is_marked_alone => excuse_xpass(&mut own),
        _ => {}
    }
    let judge_one = |trial: &Trial| match own.is_comparable() {
        _ if trial.is_oracle => own.clone(),
        true => judge(trial, &Peer::Other(oracle)),
        false => Judgement::new(
            Verdict::Error,
            format!("the oracle {} gave no result: {}", oracle.engine, own.reason),
        ),
    };
    trials.iter().map(judge_one).collect()
}

/// A mark on the whole case speaks of the engines that differ, not of the standard.
fn excuse_xpass(judgement: &mut Judgement) {
    (judgement.verdict, judgement.reason) = (Verdict::Pass, String::new());
    judgement.mismatches.clear();
}

fn by_majority(trials: &[Trial]) -> Vec<Judgement> {
    let mut judgements: Vec<Judgement> = trials.iter().map(|trial| judge(trial, &Peer::Itself)).collect();
    let usable: Vec<usize> = (0..trials.len()).filter(|index| judgements[*index].is_comparable()).collect();
    // An engine that is known to be wrong has no vote, unless they all are.
    let trusted: Vec<usize> =
        usable.iter().copied().filter(|index| trials[*index].expect.xfail.is_none()).collect();
    let voters = if trusted.is_empty() { &usable } else { &trusted };
    let ballots: Vec<(usize, [u8; 16])> =
        voters.iter().map(|index| (*index, answer(&trials[*index]))).collect();
    for &index in &usable {
        judgements[index] = match counterpart(&ballots, index) {
            Some(peer) => judge(&trials[index], &Peer::Other(&trials[peer])),
            None => alone(&trials[index], "no other engine gave a result to trust"),
        };
    }
    if trusted.is_empty() && judgements.iter().any(|judgement| judgement.verdict == Verdict::Xfail) {
        judgements.iter_mut().filter(|judgement| judgement.verdict == Verdict::Xpass).for_each(excuse_xpass);
    }
    judgements
}

/// One of the majority. With no majority it is one that differs, so that every job fails.
fn counterpart(ballots: &[(usize, [u8; 16])], own: usize) -> Option<usize> {
    let votes = |answer: &[u8; 16]| ballots.iter().filter(|(_, other)| other == answer).count();
    let majority = ballots.iter().map(|(_, answer)| answer).find(|answer| votes(answer) * 2 > ballots.len());
    let own_answer = ballots.iter().find(|(index, _)| *index == own).map(|(_, answer)| answer);
    let fits = |answer| majority.map_or(Some(answer) != own_answer, |majority| majority == answer);
    ballots.iter().find(|(index, answer)| *index != own && fits(answer)).map(|(index, _)| *index)
}

/// What a job puts up for comparison.
fn answer(trial: &Trial) -> [u8; 16] {
    let Trial { expect, outcomes, tools, .. } = trial;
    let open = expect.checks.iter().filter(|check| matches!(check.want, Want::Peer(_)));
    let texts: Vec<_> = open.map(|check| output::actual(expect, check, outcomes, *tools).ok()).collect();
    let ending = outcomes.last().map(|last| &last.ending);
    let accepts = expect.accepts_like_peer.then(|| ending.map(|ending| ending.is_success()));
    digest_of(&(texts, accepts, ending.filter(|_| expect.exit.allowed.is_none())))
}
