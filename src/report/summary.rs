//! The end of a run: what deserves a look, conformance, and the totals.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use super::terminal::{BOLD, DIM, GREEN, RED, YELLOW, paint};
use super::{Conclusion, Record, Report};
use crate::judge::{INTERRUPTED, Verdict};
use crate::text;

const MOST_LISTED: usize = 5;
/// Below this a job is not worth calling slow.
const SLOW_SECONDS: f32 = 0.05;

fn time(seconds: f32) -> String {
    text::seconds(Duration::try_from_secs_f32(seconds).unwrap_or_default())
}

pub(super) fn render(report: &Report) -> String {
    let mut out = String::new();
    let details = || report.jobs.iter().filter_map(|job| Some((job, job.detail.as_deref()?)));
    let mut section = |title: &str, lines: Vec<String>, most: usize| {
        if !lines.is_empty() {
            _ = writeln!(out, "{}", paint(BOLD, title));
            lines.iter().take(most).for_each(|line| _ = writeln!(out, "  {line}"));
            lines.len().checked_sub(most + 1).inspect(|rest| _ = writeln!(out, "  and {} more", rest + 1));
        }
    };
    let skips = tally(report.jobs.iter().filter(|job| job.verdict == Verdict::Skip).map(|job| &*job.reason));
    section(
        "Skipped",
        skips.into_iter().map(|(reason, count)| format!("{count:>5}  {reason}")).collect(),
        MOST_LISTED,
    );
    let marks = details()
        .flat_map(|(job, detail)| detail.marks.iter().map(move |mark| (job, mark)))
        .filter(|(job, _)| job.verdict.is_green());
    section(
        "Collected",
        marks.map(|(job, mark)| format!("{}: {}: {}", mark.detector, job.title(), mark.line)).collect(),
        MOST_LISTED,
    );
    let leaks =
        details().filter_map(|(job, detail)| Some(format!("{}: {} killed", job.title(), detail.leaked?)));
    section("Left processes running", leaks.collect(), 2 * MOST_LISTED);
    section("Conformance", super::conformance::lines(report), usize::MAX - 1);
    let mut slow: Vec<&Record> = report.jobs.iter().filter(|job| job.seconds >= SLOW_SECONDS).collect();
    slow.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    section(
        "Slowest",
        slow.iter().take(3).map(|job| format!("{:>7}  {}", time(job.seconds), job.title())).collect(),
        3,
    );
    let near = details().filter_map(|(job, detail)| {
        detail
            .near_timeout
            .map(|[took, limit]| format!("{:>7}  of {}  {}", time(took), time(limit), job.title()))
    });
    section("Near their timeout", near.collect(), 2 * MOST_LISTED);

    report.notices.iter().for_each(|notice| {
        _ = writeln!(out, "{} {}", paint(YELLOW, "note:"), text::visible(notice.as_bytes()))
    });
    let nothing = (report.checked_nothing() && !report.interrupted)
        .then(|| "every job was skipped or is outside the ratchet, so nothing was checked".to_owned());
    for problem in report.failures.iter().chain(&report.errors).chain(&nothing) {
        _ = writeln!(out, "{} {}", paint(RED.bold(), "error:"), text::visible(problem.as_bytes()));
    }
    out + &totals(report)
}

/// By count, the greatest first.
fn tally<'a>(items: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

fn totals(report: &Report) -> String {
    let count = |test: &dyn Fn(&Record) -> bool| report.jobs.iter().filter(|job| test(job)).count();
    let unrun = count(&|job| &*job.reason == INTERRUPTED);
    let passed = count(&|job| matches!(job.verdict, Verdict::Pass | Verdict::Xfail));
    let failed = count(&|job| job.is_red() && &*job.reason != INTERRUPTED);
    let is_unusual = |job: &&Record| {
        job.counts
            && !matches!(job.verdict, Verdict::Pass | Verdict::Fail | Verdict::Skip)
            && &*job.reason != INTERRUPTED
    };
    let mut facts = tally(report.jobs.iter().filter(is_unusual).map(|job| job.verdict.name()));
    let excused = count(&|job| !job.counts && !job.verdict.is_green() && &*job.reason != INTERRUPTED);
    facts.extend([
        ("failing outside the ratchet", excused),
        ("not run", unrun),
        ("cached", count(&|job| job.cached)),
    ]);
    let facts: String = facts
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(what, count)| format!(", {count} {what}"))
        .collect();
    let head = paint(
        DIM,
        format!("{} in {}{facts}", text::count(report.jobs.len(), "job"), time(report.seconds as f32)),
    );
    let style = if report.conclusion() == Conclusion::Green { GREEN } else { RED };
    let prefix = if report.interrupted { "interrupted: " } else { "" };
    let skipped = count(&|job| job.verdict == Verdict::Skip);
    format!(
        "{head}\n{}",
        paint(style.bold(), format!("{prefix}{passed} passed, {failed} failed, {skipped} skipped"))
    )
}
