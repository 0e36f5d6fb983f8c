//! The end of a run: what deserves a look, conformance, and the totals.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::record::SLOW_SECONDS;
use super::terminal::{DIM, GREEN, RED, YELLOW, paint, section, time};
use super::{Conclusion, Record, Report, conformance};
use crate::judge::Verdict;
use crate::text;

const MOST_LISTED: usize = 5;
const MOST_SLOW: usize = 3;

pub(super) fn render(report: &Report) -> String {
    let mut out = sections(report).concat();
    for notice in &report.notices {
        _ = writeln!(out, "{} {}", paint(YELLOW, "note:"), text::visible(notice.as_bytes()));
    }
    let nothing = (report.checked_nothing() && !report.interrupted).then_some(Report::NOTHING_CHECKED);
    for problem in report.failures.iter().chain(&report.errors).map(String::as_str).chain(nothing) {
        _ = writeln!(out, "{} {}", paint(RED.bold(), "error:"), text::visible(problem.as_bytes()));
    }
    out + &totals(report)
}

fn sections(report: &Report) -> [String; 6] {
    let details = || report.jobs.iter().filter_map(|job| Some((job, job.detail.as_deref()?)));
    let skips = tally(report.jobs.iter().filter(|job| job.verdict == Verdict::Skip).map(|job| &*job.reason));
    let skips = skips.into_iter().map(|(reason, count)| format!("{count:>5}  {reason}"));
    let marks = details().filter(|(job, _)| job.verdict.is_green()).flat_map(|(job, detail)| {
        detail.marks.iter().map(|mark| format!("{}: {}: {}", mark.detector, job.title(), mark.line))
    });
    let leaks =
        details().filter_map(|(job, detail)| Some(format!("{}: {} killed", job.title(), detail.leaked?)));
    let near = details().filter_map(|(job, detail)| {
        let [took, limit] = detail.near_timeout?.map(time);
        Some(format!("{took:>7}  of {limit}  {}", job.title()))
    });
    [
        section("Skipped", skips, MOST_LISTED),
        section("Collected", marks, MOST_LISTED),
        section("Left processes running", leaks, 2 * MOST_LISTED),
        section("Conformance", conformance::lines(report), usize::MAX),
        section("Slowest", slowest(report), MOST_SLOW),
        section("Near their timeout", near, 2 * MOST_LISTED),
    ]
}

fn slowest(report: &Report) -> Vec<String> {
    let mut slow: Vec<&Record> = report.jobs.iter().filter(|job| job.seconds >= SLOW_SECONDS).collect();
    slow.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let line = |job: &&Record| {
        let limit =
            if job.timeout > 0.0 { format!(" (timeout {})", time(job.timeout)) } else { String::new() };
        format!("{:>7}  {}{limit}", time(job.seconds), job.title())
    };
    slow.iter().take(MOST_SLOW).map(line).collect()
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
    let unrun = count(&|job| job.is_interrupted());
    let passed = count(&|job| matches!(job.verdict, Verdict::Pass | Verdict::Xfail));
    let failed = count(&|job| job.is_red() && !job.is_interrupted());
    let is_unusual = |job: &&Record| {
        job.counts
            && !matches!(job.verdict, Verdict::Pass | Verdict::Fail | Verdict::Skip)
            && !job.is_interrupted()
    };
    let mut facts = tally(report.jobs.iter().filter(is_unusual).map(|job| job.verdict.name()));
    let excused = count(&|job| !job.counts && !job.verdict.is_green() && !job.is_interrupted());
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
