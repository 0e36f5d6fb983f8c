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
    section("Conformance", conformance(report), usize::MAX - 1);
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

/// Passes out of the jobs that ran, for suites that classify their cases or keep a ratchet.
fn conformance(report: &Report) -> Vec<String> {
    let class = |job: &'_ Record| job.detail.as_ref().and_then(|detail| detail.class.clone());
    let section = |job: &'_ Record| job.detail.as_ref().and_then(|detail| detail.section.clone());
    if !report.jobs.iter().any(|job| !job.counts || class(job).is_some() || section(job).is_some()) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for jobs in report
        .jobs
        .chunk_by(|a, b| a.suite == b.suite)
        .filter(|jobs| jobs.iter().any(|job| !job.counts || job.detail.is_some()))
    {
        let mut engines: Vec<&str> = Vec::new();
        jobs.iter()
            .for_each(|job| engines.extend((!engines.contains(&&*job.engine)).then_some(&*job.engine)));
        // For each row and engine: passed, ran, skipped.
        let mut rows: BTreeMap<(u8, String), Vec<[usize; 3]>> = BTreeMap::new();
        for job in jobs {
            let column = engines.iter().position(|engine| *engine == &*job.engine).unwrap_or_default();
            let names =
                [section(job), class(job).map(|class| format!("class {class}")), Some("all".to_owned())];
            for (group, name) in (0..).zip(names).filter_map(|(group, name)| Some((group, name?))) {
                let cell =
                    &mut rows.entry((group, name)).or_insert_with(|| vec![[0; 3]; engines.len()])[column];
                cell[0] += usize::from(job.verdict == Verdict::Pass);
                cell[if job.verdict == Verdict::Skip { 2 } else { 1 }] += 1;
            }
        }
        // A section where everything passes is not news.
        rows.retain(|(group, _), cells| *group > 0 || cells.iter().any(|[passed, ran, _]| passed < ran));
        let suite = text::visible(jobs[0].suite.as_bytes());
        let width = rows
            .keys()
            .map(|(_, name)| name)
            .chain([&suite])
            .map(|name| name.chars().count())
            .max()
            .unwrap_or_default();
        let row = |name: &str, cells: Vec<String>| {
            let cells = cells
                .iter()
                .zip(&engines)
                .map(|(cell, engine)| format!("  {cell:>0$}", engine.len().max(11)));
            format!("{name:width$}{}", cells.collect::<String>())
        };
        let cell = |&[passed, ran, skipped]: &[usize; 3]| match (ran, skipped) {
            (0, 0) => "-".to_owned(),
            (0, _) => format!("{skipped} skipped"),
            _ => format!("{passed}/{ran}"),
        };
        lines.push(row(&suite, engines.iter().map(|engine| (*engine).to_owned()).collect()));
        lines.extend(rows.iter().map(|((_, name), cells)| row(name, cells.iter().map(cell).collect())));
    }
    lines
}
