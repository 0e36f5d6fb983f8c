//! What a job on a terminal adds to a report: the screen as it was, and a recording.

use std::fmt::Write;

use bstr::{BString, ByteSlice};
use serde_json::json;

use super::Ran;
use crate::config::terminal::{Input, Size, recorded};
use crate::exec::terminal::Session;
use crate::exec::{Action, Outcome};
use crate::judge::Steps;
use crate::text;

/// The session, and the index of its first outcome.
fn session<'a>(ran: &'a Ran) -> Option<(&'a Session, usize)> {
    let Action::Terminal(session) = &ran.job.task.steps.last()?.action else { return None };
    Some((session, ran.job.task.steps.len() - 1))
}

/// The screen after the first step that went wrong, and what a timeout was waiting for.
pub fn excerpts(ran: &Ran) -> Option<Vec<(String, String)>> {
    let outcomes = &ran.observation.steps;
    let step =
        first_wrong_step(ran).filter(|step| *step < outcomes.len()).unwrap_or(outcomes.len().checked_sub(1)?);
    let screen = outcomes[step].named(recorded::SCREEN.as_bytes())?;
    let shown = |text: &BString| text::visible_lines(text.trim_ascii_end());
    let label = match ran.job.expect.steps.get(step).and_then(|info| info.place.as_ref()) {
        Some(place) if place.line > 0 && step + 1 < outcomes.len() => {
            format!("screen after line {}", place.line)
        }
        _ => "screen".into(),
    };
    let awaited = outcomes[step].named(recorded::AWAITED.as_bytes());
    let awaited = awaited.map(|awaited| (recorded::AWAITED.to_owned(), shown(awaited)));
    Some(awaited.into_iter().chain([(label, shown(screen))]).collect())
}

fn first_wrong_step(ran: &Ran) -> Option<usize> {
    let mismatch = ran.judgement.mismatches.first()?;
    let mut checks = ran.job.expect.checks.iter();
    let check = checks.find(|check| {
        mismatch.field.as_ref() == Some(&check.field.name) && mismatch.place == check.source.place()
    })?;
    if let Steps::Only(steps) = &check.steps { steps.first().copied() } else { None }
}

/// Whether the engine wants a recording of every job, not only of those that fail.
pub fn is_recorded(ran: &Ran) -> bool {
    ran.job.scope.engine.terminal.as_ref().is_some_and(|terminal| terminal.records)
}

/// The session in asciinema's format, version 2, with a marker for each step.
pub fn recording(ran: &Ran) -> Option<String> {
    let (session, first) = session(ran)?;
    let outcomes: &[Outcome] = ran.observation.steps.get(first..).filter(|outcomes| !outcomes.is_empty())?;
    let Size { rows, columns } = session.terminal.size;
    let term = ran.job.task.steps[first].variable("TERM").unwrap_or_default().to_str_lossy();
    let title = &*ran.job.task.label.case;
    let header =
        json!({ "version": 2, "width": columns, "height": rows, "title": title, "env": { "TERM": term } });
    let (mut cast, mut seconds) = (format!("{header}\n"), 0.0);
    let mut event = |seconds: f64, code: &str, data: &str| {
        _ = writeln!(cast, "{}", json!([(seconds * 1e6).round() / 1e6, code, data]));
    };
    for (index, (outcome, info)) in outcomes.iter().zip(&ran.job.expect.steps[first..]).enumerate() {
        event(seconds, "m", &info.name);
        for input in session.exchanges.get(index).into_iter().flat_map(|exchange| &exchange.inputs) {
            if let Input::Resize(Size { rows, columns }) = input {
                event(seconds, "r", &format!("{columns}x{rows}"));
            }
        }
        seconds += outcome.elapsed.as_secs_f64();
        if let Some(raw) = outcome.named(recorded::RAW.as_bytes()).filter(|raw| !raw.is_empty()) {
            event(seconds, "o", &raw.to_str_lossy());
        }
    }
    Some(cast)
}
