//! Passes out of the jobs that ran, for suites that classify their cases or keep a ratchet.

use std::collections::BTreeMap;

use super::{Record, Report};
use crate::judge::Verdict;
use crate::text;

const NARROWEST_COLUMN: usize = 11;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Row<'a> {
    Section(&'a str),
    Class(&'a str),
    All,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    passed: usize,
    ran: usize,
    skipped: usize,
}

pub(super) fn lines(report: &Report) -> Vec<String> {
    let is_classified = |jobs: &&[Record]| jobs.iter().any(|job| !job.counts || rows(job).count() > 1);
    report.jobs.chunk_by(|a, b| a.suite == b.suite).filter(is_classified).flat_map(table).collect()
}

fn rows(job: &Record) -> impl Iterator<Item = Row<'_>> {
    let detail = job.detail.as_deref();
    let section = detail.and_then(|detail| detail.section.as_deref()).map(Row::Section);
    let class = detail.and_then(|detail| detail.class.as_deref()).map(Row::Class);
    [section, class, Some(Row::All)].into_iter().flatten()
}

/// For the jobs of one suite, with a column for each engine.
fn table(jobs: &[Record]) -> Vec<String> {
    let mut engines: Vec<&str> = Vec::new();
    let mut cells: BTreeMap<Row, BTreeMap<&str, Cell>> = BTreeMap::new();
    for job in jobs {
        if !engines.contains(&&*job.engine) {
            engines.push(&job.engine);
        }
        for row in rows(job) {
            cells.entry(row).or_default().entry(&job.engine).or_default().count(job.verdict);
        }
    }
    // A section where everything passes is not news.
    cells.retain(|row, cells| {
        !matches!(row, Row::Section(_)) || cells.values().any(|cell| cell.passed < cell.ran)
    });
    let header =
        (text::visible(jobs[0].suite.as_bytes()), engines.iter().map(|name| (*name).to_owned()).collect());
    let mut lines: Vec<(String, Vec<String>)> = vec![header];
    for (row, cells) in &cells {
        let shown = engines.iter().map(|engine| cells.get(engine).map_or_else(|| "-".into(), Cell::show));
        lines.push((row.label(), shown.collect()));
    }
    let width = lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or_default();
    let align =
        |(cell, engine): (&String, &&str)| format!("  {cell:>0$}", engine.len().max(NARROWEST_COLUMN));
    let line = |(label, cells): &(String, Vec<String>)| {
        format!("{label:width$}{}", cells.iter().zip(&engines).map(align).collect::<String>())
    };
    lines.iter().map(line).collect()
}

impl Row<'_> {
    fn label(&self) -> String {
        match self {
            Self::Section(name) => (*name).to_owned(),
            Self::Class(name) => format!("class {name}"),
            Self::All => "all".to_owned(),
        }
    }
}

impl Cell {
    fn count(&mut self, verdict: Verdict) {
        self.passed += usize::from(verdict == Verdict::Pass);
        *(if verdict == Verdict::Skip { &mut self.skipped } else { &mut self.ran }) += 1;
    }

    fn show(&self) -> String {
        if self.ran == 0 {
            format!("{} skipped", self.skipped)
        } else {
            format!("{}/{}", self.passed, self.ran)
        }
    }
}
