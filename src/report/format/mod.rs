//! Reports for other programs, and what they share. Each shows a failure exactly when the run is not green.

mod events;
mod html;
mod junit;
mod tap;

use std::io::{self, Write};

use serde::Serialize;

pub use events::Events;
pub use html::write as html;
pub use junit::write as junit;
pub use tap::write as tap;

use super::{Conclusion, Record, Report, failure};
use crate::judge::{INTERRUPTED, Verdict};
use crate::text;

pub fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Concluded<'a> {
        #[serde(flatten)]
        report: &'a Report,
        conclusion: &'static str,
    }
    // A buffer of a known type spares a dynamic call for each token.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &Concluded { report, conclusion: conclusion(report) })?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

pub fn conclusion(report: &Report) -> &'static str {
    match report.conclusion() {
        Conclusion::Green => "green",
        Conclusion::Failed => "failed",
        Conclusion::ProvesNothing => "unproven",
        Conclusion::Interrupted => "interrupted",
    }
}

/// What is wrong with the run as a whole, each as a `fail` or an `error`.
pub fn run_problems(report: &Report) -> Vec<(Verdict, String)> {
    let failures = report.failures.iter().map(|message| (Verdict::Fail, message.as_str()));
    let unstated = match report.interrupted {
        true => Some(INTERRUPTED),
        false => (report.errors.is_empty() && report.checked_nothing()).then_some(Report::NOTHING_CHECKED),
    };
    let errors = report.errors.iter().map(String::as_str).chain(unstated);
    let all = failures.chain(errors.map(|message| (Verdict::Error, message)));
    all.map(|(verdict, message)| (verdict, line(message))).collect()
}

/// A failure that a ratchet excuses.
pub fn is_excused(job: &Record) -> bool {
    !job.counts && !job.verdict.is_green()
}

/// The verdict and its reason.
pub fn outcome(job: &Record) -> String {
    let excuse = if is_excused(job) { " outside the ratchet" } else { "" };
    let colon = if job.reason.is_empty() { "" } else { ": " };
    format!("{}{excuse}{colon}{}", job.verdict.name(), line(&job.reason))
}

/// What the terminal says of a failure, without colours.
pub fn explanation(job: &Record) -> String {
    let styled = failure::explain(job);
    let plain = anstream::adapter::strip_str(&styled).to_string();
    let step = job.detail.iter().filter(|detail| !detail.command.is_empty());
    let step = step.map(|detail| format!("step: {}", line(&detail.command)));
    let lines = plain.lines().map(|text| line(text.strip_prefix("  ").unwrap_or(text)));
    lines.chain(step).collect::<Vec<_>>().join("\n")
}

/// Names, and reports that were merged, can hold anything.
pub fn line(text: &str) -> String {
    text::visible(text.as_bytes())
}

/// Text for XML or HTML, in an element or an attribute.
pub fn markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML has no way to hold these two.
            '\u{fffe}' | '\u{ffff}' => escaped.extend(c.escape_unicode()),
            _ => escaped.push(c),
        }
    }
    escaped
}
