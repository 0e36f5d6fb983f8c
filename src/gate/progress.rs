//! A gate as a person follows it: a line for each stage that ends, and a sign of life between.

use std::sync::Mutex;

use super::outcome::{self, Done};
use super::select::Lineup;
use crate::config::stage::Stage;
use crate::judge::{INTERRUPTED, Verdict};
use crate::report::terminal::{BOLD, DIM, GREEN, RED, badge, paint, time};
use crate::report::{Conclusion, Console, Observer, Record, Report, Status};
use crate::{lock, text};

pub struct Progress<'a> {
    lineup: &'a Lineup<'a>,
    /// Hears of each job and stage as it ends.
    follower: Mutex<&'a mut dyn Observer>,
    status: Status,
    verbose: bool,
    width: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with its jobs that are done and planned.
    running: Vec<(String, [usize; 2])>,
    finished: Vec<(String, Verdict)>,
}

impl<'a> Progress<'a> {
    pub fn new(console: Console, verbose: bool, lineup: &'a Lineup, follower: &'a mut dyn Observer) -> Self {
        let width = lineup.entries.iter().map(|entry| entry.stage.name.chars().count()).max().unwrap_or(0);
        let status = Status::new(console, None);
        Self { lineup, follower: follower.into(), status, verbose, width, state: Mutex::default() }
    }

    pub(super) fn start(&self, stage: &Stage) {
        lock(&self.state).running.push((stage.name.clone(), [0, 0]));
        self.tick();
    }

    pub(super) fn finish(&self, position: usize, done: &Done) {
        let entry = &self.lineup.entries[position];
        let name = &entry.stage.name;
        if entry.is_ours && done.report.is_none() {
            lock(&self.follower).job(&done.record(entry.stage, position));
        }
        let mut state = lock(&self.state);
        state.running.retain(|(other, _)| other != name);
        if done.reason != INTERRUPTED {
            state.finished.push((name.clone(), done.verdict));
        }
        drop(state);
        let gap = " ".repeat("TIMEOUT".len().saturating_sub(done.verdict.name().len()));
        let time = match done.verdict {
            Verdict::Skip => String::new(),
            _ => time(done.seconds),
        };
        let (name, time) = (text::visible(name.as_bytes()), paint(DIM, format!("{time:>7}")));
        let gap_after = if done.reason.is_empty() { "" } else { "  " };
        self.status.print(format!(
            "{}{gap} {name:1$} {time}{gap_after}{2}",
            badge(done.verdict),
            self.width,
            done.reason
        ));
        // This shard's report has no record of the stage, so its log would be shown nowhere else.
        for (_, excerpt) in done.detail.excerpts.iter().filter(|_| !entry.is_ours) {
            excerpt.lines().for_each(|line| self.status.print(format!("    {line}")));
        }
        self.tick();
    }

    pub(super) fn tick(&self) {
        let describe = |(name, [done, planned]): &(String, [usize; 2])| match planned {
            0 => name.clone(),
            _ => format!("{name} ({done}/{planned})"),
        };
        let running: Vec<String> = lock(&self.state).running.iter().map(describe).collect();
        self.status.show(|| format!("running: {}", text::visible(running.join(", ").as_bytes())));
    }

    pub(super) fn observer(&self, position: usize) -> impl Observer {
        Jobs { progress: self, position }
    }

    /// Ends the lines of the stages.
    pub fn end(self) -> Tally {
        self.status.print(String::new());
        Tally(std::mem::take(&mut lock(&self.state).finished))
    }
}

/// How each stage ended.
pub struct Tally(Vec<(String, Verdict)>);

impl Tally {
    /// The last line of a gate.
    pub fn render(&self, report: &Report) -> String {
        let finished = &self.0;
        let failed = finished.iter().filter(|(_, verdict)| !verdict.is_green());
        let failed: Vec<String> = failed.map(|(name, _)| text::visible(name.as_bytes())).collect();
        let names = if failed.is_empty() { String::new() } else { format!(" (red: {})", failed.join(", ")) };
        let (style, word) = match report.conclusion() {
            Conclusion::Green => (GREEN, "passed"),
            Conclusion::Failed => (RED, "failed"),
            Conclusion::ProvesNothing => (RED, "proves nothing"),
            Conclusion::Interrupted => (RED, "was interrupted"),
        };
        let totals = outcome::totals(finished.iter().map(|(_, verdict)| *verdict));
        let totals = if totals.is_empty() { totals } else { format!("; stages: {totals}{names}") };
        paint(style.bold(), format!("the gate {word}")) + &paint(BOLD, totals)
    }
}

/// Follows the jobs of one stage.
struct Jobs<'p, 'a> {
    progress: &'p Progress<'a>,
    position: usize,
}

impl Jobs<'_, '_> {
    fn count(&self, column: usize, more: usize) {
        let stage = self.progress.lineup.entries[self.position].stage;
        let mut state = lock(&self.progress.state);
        let own = state.running.iter_mut().filter(|(name, _)| *name == stage.name);
        own.for_each(|(_, counts)| counts[column] += more);
    }
}

impl Observer for Jobs<'_, '_> {
    fn start(&mut self, jobs: usize) {
        self.count(1, jobs);
    }

    fn job(&mut self, record: &Record) {
        self.count(0, 1);
        // It gets its verdict when the stage ends, which may have been by a timeout.
        if record.is_interrupted() {
            return;
        }
        let mut record = record.clone();
        outcome::tell_apart(&mut record, self.progress.lineup, self.position);
        lock(&self.progress.follower).job(&record);
        if self.progress.verbose {
            self.progress.status.print(format!("  {} {}", badge(record.verdict), record.title()));
        }
    }
}
