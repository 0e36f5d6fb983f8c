//! JUnit XML, within the Jenkins xUnit schema (`junit-10.xsd`), which allows no `skipped` on the root.

use std::io::{self, Write};

use super::{explanation, is_excused, line, markup, outcome, run_problems};
use crate::judge::Verdict;
use crate::report::{Record, Report};

/// The suite that holds the problems of the run as a whole.
const RUN: &str = "crosscheck";

struct Test {
    class: String,
    name: String,
    seconds: f32,
    verdict: Verdict,
    /// `failure`, `error` or `skipped`; a pass has none.
    element: Option<&'static str>,
    message: String,
    body: String,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let suites = report.jobs.chunk_by(|a, b| a.suite == b.suite);
    let mut suites: Vec<(String, Vec<Test>)> =
        suites.map(|jobs| (line(&jobs[0].suite), jobs.iter().map(Test::of_job).collect())).collect();
    let problems: Vec<Test> = run_problems(report).into_iter().map(Test::of_run).collect();
    suites.extend((!problems.is_empty()).then(|| (RUN.to_owned(), problems)));

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let all = totals(suites.iter().flat_map(|(_, tests)| tests));
    writeln!(out, r#"<testsuites name="{RUN}" {all} time="{:.3}">"#, report.seconds)?;
    for (name, tests) in &suites {
        let (name, totals, skipped) = (markup(name), totals(tests.iter()), count(tests.iter(), "skipped"));
        let seconds: f64 = tests.iter().map(|test| f64::from(test.seconds)).sum();
        writeln!(out, r#"  <testsuite name="{name}" {totals} skipped="{skipped}" time="{seconds:.3}">"#)?;
        tests.iter().try_for_each(|test| test.write(out))?;
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn count<'a>(tests: impl Iterator<Item = &'a Test>, element: &str) -> usize {
    tests.filter(|test| test.element == Some(element)).count()
}

fn totals<'a>(tests: impl Iterator<Item = &'a Test> + Clone) -> String {
    let [failures, errors] = ["failure", "error"].map(|element| count(tests.clone(), element));
    format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, tests.count())
}

fn element(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Pass | Verdict::Xfail => None,
        Verdict::Skip => Some("skipped"),
        Verdict::Error => Some("error"),
        Verdict::Fail | Verdict::Xpass | Verdict::Crash | Verdict::Timeout | Verdict::Flaky => {
            Some("failure")
        }
    }
}

impl Test {
    fn of_job(job: &Record) -> Self {
        let element = if is_excused(job) { Some("skipped") } else { element(job.verdict) };
        Self {
            class: line(&format!("{}.{}", job.suite, job.engine)),
            name: line(&job.case),
            // A sum of no times is minus zero, which the schema rejects.
            seconds: job.seconds.abs(),
            verdict: job.verdict,
            element,
            message: element.map(|_| outcome(job)).unwrap_or_default(),
            body: if job.is_red() { explanation(job) } else { String::new() },
        }
    }

    fn of_run((verdict, message): (Verdict, String)) -> Self {
        let (name, body) = (message.clone(), message.clone());
        Self { class: RUN.into(), name, seconds: 0.0, verdict, element: element(verdict), message, body }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [class, name, message, body] =
            [&self.class, &self.name, &self.message, &self.body].map(|t| markup(t));
        write!(out, r#"    <testcase classname="{class}" name="{name}" time="{:.3}""#, self.seconds)?;
        let Some(element) = self.element else { return writeln!(out, "/>") };
        let kind = self.verdict.name();
        writeln!(out, r#"><{element} type="{kind}" message="{message}">{body}</{element}></testcase>"#)
    }
}
