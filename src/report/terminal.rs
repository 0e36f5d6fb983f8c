//! A run as a person follows it: a bar on a terminal, plain lines elsewhere.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::{Observer, Record, Report, Status, failure, summary};
use crate::judge::Verdict;
use crate::text;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Past this many failures, the list at the end says it better.
const MOST_LINES: usize = 100;

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn badge(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Pass => GREEN,
        Verdict::Xfail | Verdict::Skip => YELLOW,
        _ => RED.bold(),
    };
    paint(style, verdict.name().to_uppercase())
}

/// For a report's seconds, which a damaged file can make negative or endless.
pub fn time(seconds: f32) -> String {
    text::seconds(Duration::try_from_secs_f32(seconds).unwrap_or_default())
}

/// A title over the first `most` lines, or nothing if there are none.
pub fn section(title: &str, lines: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut lines = lines.into_iter();
    let shown: String = lines.by_ref().take(most).map(|line| format!("  {line}\n")).collect();
    match lines.count() {
        _ if shown.is_empty() => shown,
        0 => format!("{}\n{shown}", paint(BOLD, title)),
        rest => format!("{}\n{shown}  and {rest} more\n", paint(BOLD, title)),
    }
}

/// Where text for people goes: stdout, unless a report has taken that.
#[derive(Clone, Copy, Default)]
pub struct Console {
    pub on_stderr: bool,
}

impl Console {
    /// A closed stream must not change a run's result, so errors are dropped.
    pub fn print(self, text: impl Display) {
        let text = super::github::shield(format!("{text}\n"));
        _ = if self.on_stderr {
            anstream::stderr().write_all(text.as_bytes())
        } else {
            anstream::stdout().write_all(text.as_bytes())
        };
    }
}

pub struct Terminal {
    console: Console,
    verbose: bool,
    /// The start of a command that runs crosscheck as the user did.
    invocation: String,
    /// From the first job to the last.
    status: Option<Status>,
    total: usize,
    done: usize,
    failed: usize,
}

impl Terminal {
    pub fn new(console: Console, verbose: bool, invocation: String) -> Self {
        Self { console, verbose, invocation, status: None, total: 0, done: 0, failed: 0 }
    }

    fn show_counts(&self) {
        let Self { status: Some(status), total, done, failed, .. } = self else { return };
        status.show(|| format!("{done} of {total} jobs done, {failed} failed"));
    }

    pub fn clear(&mut self) {
        self.status = None;
    }

    /// The failures in full, and the summary.
    pub fn finish(&mut self, report: &Report) {
        self.clear();
        self.console
            .print(failure::render(report, &self.invocation, self.verbose) + &summary::render(report));
    }
}

impl Observer for Terminal {
    fn start(&mut self, jobs: usize) {
        (self.total, self.done, self.failed) = (jobs, 0, 0);
        self.status = Some(Status::new(self.console, Some(jobs)));
        self.show_counts();
    }

    fn job(&mut self, record: &Record) {
        let Some(status) = &self.status else { return };
        let is_red = record.is_red() && !record.is_interrupted();
        self.done += 1;
        self.failed += usize::from(is_red);
        if self.verbose || (is_red && self.failed <= MOST_LINES && status.is_awaited()) {
            let note = if record.cached { " (cached)" } else { "" };
            let colon = if record.reason.is_empty() { "" } else { ": " };
            status.print(format!(
                "{} {}{note}{colon}{}",
                badge(record.verdict),
                record.title(),
                record.reason
            ));
        }
        status.advance();
        self.show_counts();
    }
}
