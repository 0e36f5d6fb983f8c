//! What a record says about a failure, taken while the job's output is still at hand.

use bstr::ByteSlice;

use super::record::{Detail, Problem, hash};
use super::{Ran, diff, kept, session};
use crate::config::Channel;
use crate::exec::{Outcome, scratch, script};
use crate::judge::{Mismatch, Verdict};
use crate::{paths, sys, text};

const MOST_PROBLEMS: usize = 20;
const EXCERPT_LINES: usize = 20;

pub(super) fn fill(detail: &mut Detail, ran: &Ran) {
    let Ran { job, observation, judgement, .. } = ran;
    detail.place = Some(job.scope.case.place.clone());
    detail.problems = judgement.mismatches.iter().take(MOST_PROBLEMS).map(problem).collect();
    let Some(last) = observation.steps.last() else { return };
    let mut command =
        job.task.step_of(observation.steps.len() - 1).map(script::summary).unwrap_or_default().into();
    scratch::replace_path(&mut command, sys::bytes(&job.scope.world.project.root), "$ROOT");
    detail.command = command.to_string();
    detail.script = script::render(&job.task, observation.steps.len());
    detail.excerpts = session::excerpts(ran).unwrap_or_else(|| excerpts(ran, last));
    detail.cause = Some(cause(ran, last));
    detail.kept = kept::keep(ran);
}

fn problem(mismatch: &Mismatch) -> Problem {
    let compare = |(expected, actual): &(bstr::BString, bstr::BString)| {
        (diff::lines(expected, actual), diff::hint(expected, actual))
    };
    let (diff, hint) = mismatch.texts.as_ref().map(compare).unwrap_or_default();
    let note = [hint.unwrap_or_default(), &mismatch.note].join("\n").trim_matches('\n').to_owned();
    Problem { message: mismatch.message.clone(), place: mismatch.place.clone(), diff, note }
}

/// `None` for a mismatch that is about how the job ended.
fn channel<'a>(ran: &'a Ran, mismatch: &Mismatch) -> Option<&'a Channel> {
    let field = mismatch.field.as_ref()?;
    ran.job.expect.checks.iter().find(|check| check.field.name == *field).map(|check| &check.on)
}

/// The ends of the streams that no problem shows already.
fn excerpts(ran: &Ran, last: &Outcome) -> Vec<(String, String)> {
    let shown: Vec<&Channel> =
        ran.judgement.mismatches.iter().filter_map(|mismatch| channel(ran, mismatch)).collect();
    let stdout = (!ran.judgement.is_comparable()).then_some((Channel::Stdout, &last.stdout));
    let streams = stdout.into_iter().chain([(Channel::Stderr, &last.stderr)]);
    let news = streams.filter(|(on, bytes)| {
        !bytes.is_empty() && !shown.contains(&on) && !shown.contains(&&Channel::Output)
    });
    news.map(|(on, bytes)| (on.name().to_owned(), text::tail(bytes, EXCERPT_LINES))).collect()
}

/// Jobs that end badly with one message share a cause, whatever each expected.
fn cause(ran: &Ran, last: &Outcome) -> u32 {
    let (judgement, file) = (&ran.judgement, &*ran.job.scope.case.place.file);
    let without_names = |text: &str| text.replace(file, "").replace(paths::name(file), "");
    let mismatches = &judgement.mismatches;
    let messages: Vec<String> = mismatches.iter().map(|mismatch| without_names(&mismatch.message)).collect();
    let stderr = without_names(&last.stderr.to_str_lossy());
    let ended_badly =
        judgement.verdict != Verdict::Xpass && mismatches.iter().any(|it| channel(ran, it).is_none());
    match messages.first() {
        Some(first) if ended_badly && (!stderr.is_empty() || !judgement.is_comparable()) => {
            hash((first, stderr))
        }
        Some(_) => hash((&messages, mismatches.iter().map(|it| (&it.texts, &it.note)).collect::<Vec<_>>())),
        None => hash(&judgement.reason),
    }
}
