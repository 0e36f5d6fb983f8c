//! TAP version 13, the newest that Perl's `prove` reads without complaint.

use std::io::{self, Write};

use super::{explanation, is_excused, line, outcome, run_problems};
use crate::judge::Verdict;
use crate::report::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let problems = run_problems(report);
    writeln!(out, "TAP version 13\n1..{}", report.jobs.len() + problems.len())?;
    for (number, job) in (1..).zip(&report.jobs) {
        let name = description(&format!("{}: {}", line(&job.suite), job.title()));
        match job.verdict {
            Verdict::Pass => writeln!(out, "ok {number} - {name}")?,
            Verdict::Skip => writeln!(out, "ok {number} - {name} # SKIP {}", line(&job.reason))?,
            verdict if verdict == Verdict::Xfail || is_excused(job) => {
                writeln!(out, "not ok {number} - {name} # TODO {}", outcome(job))?;
            }
            _ => {
                writeln!(out, "not ok {number} - {name}\n# {}", outcome(job))?;
                explanation(job).lines().try_for_each(|text| writeln!(out, "#   {text}"))?;
            }
        }
    }
    for (number, (_, message)) in (report.jobs.len() + 1..).zip(&problems) {
        writeln!(out, "not ok {number} - {}", description(message))?;
    }
    report.notices.iter().try_for_each(|notice| writeln!(out, "# note: {}", line(notice)))
}

/// A failure of the case `a.md#todo` must not read as a directive.
fn description(text: &str) -> String {
    text.replace('\\', r"\\").replace('#', r"\#")
}
