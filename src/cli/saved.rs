//! `merge` and `compare`, which work on JSON reports and need no config.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;

use super::Outcome;
use crate::diagnostic::Diagnostic;
use crate::gate::compare::Changes;
use crate::gate::{self, saved};
use crate::report::{Conclusion, Console, Destination, Reports, Terminal};

#[derive(Debug, Args)]
pub struct MergeArgs {
    /// The JSON report of each shard
    #[arg(value_name = "FILE", required = true)]
    pub shard_report: Vec<PathBuf>,
    /// Also write a report: json, junit, tap, html or events; - is stdout
    #[arg(long, value_name = "FORMAT=FILE", value_parser = Destination::parse)]
    pub report: Vec<Destination>,
    /// Show every failure in full
    #[arg(short, long, value_parser = BoolishValueParser::new())]
    pub verbose: bool,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// The earlier JSON report
    pub old: PathBuf,
    /// The later JSON report
    pub new: PathBuf,
    /// List every job that changed
    #[arg(short, long, value_parser = BoolishValueParser::new())]
    pub verbose: bool,
}

pub fn merge(args: &MergeArgs, cwd: &Path) -> Outcome {
    // Read first, as a report to write may have the name of one to read.
    let shards = saved::read_all(&args.shard_report)?;
    let reports = Reports::open(&args.report, cwd)?;
    let (console, mut report) = (reports.console(), gate::merge(shards));
    reports.finish(&mut report);
    Terminal::new(console, args.verbose, "crosscheck".into()).finish(&report);
    let conclusion = report.conclusion();
    crate::drop_later(report);
    Ok(conclusion)
}

pub fn compare(args: &CompareArgs) -> Outcome {
    let both = saved::read_all(&[args.old.clone(), args.new.clone()])?;
    let changes = Changes::between(&both[0].report, &both[1].report);
    Console::default().print(changes.render(args.verbose));
    let is_void = |saved: &&saved::Saved| {
        saved.report.interrupted || !saved.report.errors.is_empty() || saved.report.checked_nothing()
    };
    if let Some(saved) = both.iter().find(is_void) {
        let problem = format!("the run of {} was cut short or proves nothing, and so does this", saved.file);
        return Err(Diagnostic::new(problem).into());
    }
    Ok(if changes.failing.is_empty() { Conclusion::Green } else { Conclusion::Failed })
}
