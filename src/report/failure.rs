//! Failures in full. Jobs that fail for one cause are shown once.

use std::fmt::Write;

use foldhash::HashMap;

use super::diff::{Line, Side};
use super::terminal::{BOLD, DIM, GREEN, RED, badge, paint};
use super::{Detail, Record, Report};
use crate::judge::Verdict;
use crate::text;

const MOST_CAUSES: usize = 30;
const MOST_NAMES: usize = 20;

pub fn render(report: &Report, invocation: &str, verbose: bool) -> String {
    let groups = by_cause(report);
    let has_many_suites = report.jobs.iter().any(|job| job.suite != report.jobs[0].suite);
    let mut out = String::new();
    for (number, group) in groups.iter().enumerate() {
        let (job, case) = group[0];
        if number >= MOST_CAUSES && !verbose {
            let more =
                if group.len() > 1 { format!(" (and {} more)", group.len() - 1) } else { String::new() };
            _ = writeln!(out, "{} {}{more}: {}", badge(job.verdict), job.title(), job.reason);
            continue;
        }
        _ = writeln!(out, "{} {}", badge(job.verdict), paint(BOLD, job.title()));
        let blank = Detail::default();
        let detail = job.detail.as_deref().unwrap_or(&blank);
        out += &explain(job);
        let mut fact = |label: &str, value: Option<&str>| {
            value
                .filter(|value| !value.is_empty())
                .inspect(|value| _ = writeln!(out, "  {} {value}", paint(DIM, format!("{label:>7}"))));
        };
        fact("engines", agreement(case).as_deref());
        fact("also", others(&group[1..], verbose).as_deref());
        fact("step", Some(&detail.command));
        fact("kept", detail.kept.as_ref().map(|kept| text::visible(kept.as_bytes())).as_deref());
        fact("rerun", Some(&rerun(&with_variables(invocation, &report.variables), job, has_many_suites)));
        fact("by hand", detail.script.as_deref().filter(|_| verbose || report.jobs.len() == 1));
        out.push('\n');
    }
    if groups.len() > MOST_CAUSES && !verbose {
        out.push_str("`--verbose` shows every failure in full.\n\n");
    }
    out
}

/// The red jobs, each with all the jobs of its case.
pub(super) fn by_cause(report: &Report) -> Vec<Vec<(&Record, &[Record])>> {
    let mut groups: Vec<Vec<(&Record, &[Record])>> = Vec::new();
    let mut by_cause: HashMap<(Verdict, Option<u32>, &str), usize> = HashMap::default();
    for case in report.jobs.chunk_by(|a, b| (&a.suite, &a.case) == (&b.suite, &b.case)) {
        for job in case.iter().filter(|job| job.is_red() && !job.is_interrupted()) {
            let cause = job.detail.as_ref().and_then(|detail| detail.cause);
            let index = *by_cause
                .entry((job.verdict, cause, if cause.is_some() { "" } else { &job.reason }))
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push((job, case));
        }
    }
    groups
}

/// What the job missed, and what it printed.
pub(super) fn explain(job: &Record) -> String {
    let (mut out, blank) = (String::new(), Detail::default());
    let detail = job.detail.as_deref().unwrap_or(&blank);
    if detail.problems.is_empty() || job.verdict == Verdict::Flaky {
        _ = writeln!(out, "  {}", job.reason);
    }
    for problem in &detail.problems {
        let place = problem.place.as_ref().map_or_else(String::new, |place| format!("{place}: "));
        let legend = if problem.diff.is_empty() { "" } else { " (- expected, + actual)" };
        _ = writeln!(out, "  {place}{}{legend}", problem.message);
        out += &diff(&problem.diff, "    ");
        problem.note.lines().for_each(|line| _ = writeln!(out, "    {line}"));
    }
    for (label, excerpt) in &detail.excerpts {
        _ = writeln!(out, "  {label}:");
        excerpt.lines().for_each(|line| _ = writeln!(out, "    {line}"));
    }
    out
}

pub fn diff(lines: &[Line], indent: &str) -> String {
    let line = |Line { side, text }: &Line| match side {
        Side::Both => format!("{indent}  {text}\n"),
        Side::Expected => format!("{indent}{}\n", paint(RED, format!("- {text}"))),
        Side::Actual => format!("{indent}{}\n", paint(GREEN, format!("+ {text}"))),
        Side::Gap => format!("{indent}{}\n", paint(DIM, format!("@ {text}"))),
    };
    lines.iter().map(line).collect()
}

pub fn rerun(invocation: &str, job: &Record, name_suite: bool) -> String {
    let quote = |word: &str| text::quote(word.as_bytes());
    if let Some(stage) = job.detail.as_ref().and_then(|detail| detail.stage.as_ref()) {
        return format!("{invocation} gate --stage {}", quote(stage));
    }
    let suite = if name_suite { format!(" -s {}", quote(&job.suite)) } else { String::new() };
    // A name that is not a path is taken as a regex, and must not select its neighbours.
    let is_path = job
        .detail
        .as_ref()
        .and_then(|d| d.place.as_ref())
        .is_some_and(|place| job.case.split('#').next() == Some(&place.file));
    let filter = if is_path && !job.case.starts_with('-') {
        job.case.to_string()
    } else {
        format!("^{}$", regex::escape(&job.case))
    };
    format!("{invocation}{suite} -e {} {}", quote(&job.engine), quote(&filter))
}

/// Such as `interp = jit (pass), native (fail)`.
fn agreement(case: &[Record]) -> Option<String> {
    let mut camps: Vec<Vec<&Record>> = Vec::new();
    for job in case.iter().filter(|job| job.answer != 0) {
        let agrees = |other: &Record| other.verdict == job.verdict && other.answer == job.answer;
        match camps.iter_mut().find(|camp| agrees(camp[0])) {
            Some(camp) => camp.push(job),
            None => camps.push(vec![job]),
        }
    }
    let describe = |camp: &Vec<&Record>| {
        let names: Vec<&str> = camp.iter().map(|job| &*job.engine).collect();
        format!("{} ({})", names.join(" = "), camp[0].verdict.name())
    };
    (camps.iter().map(Vec::len).sum::<usize>() > 1)
        .then(|| camps.iter().map(describe).collect::<Vec<_>>().join(", "))
}

fn others(jobs: &[(&Record, &[Record])], verbose: bool) -> Option<String> {
    let shown = if verbose { jobs.len() } else { jobs.len().min(MOST_NAMES) };
    let mut names: Vec<String> = jobs[..shown].iter().map(|(job, _)| job.title()).collect();
    names.extend((jobs.len() > shown).then(|| format!("and {} more", jobs.len() - shown)));
    (!names.is_empty()).then(|| names.join("\n          "))
}

pub fn with_variables(command: &str, variables: &[String]) -> String {
    variables.iter().fold(command.to_owned(), |all, it| format!("{all} --var {}", text::quote(it.as_bytes())))
}
