//! A run as a person follows it: a bar on a terminal, plain lines elsewhere.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Observer, Record, Report, failure, summary};
use crate::judge::{INTERRUPTED, Verdict};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// How often a log shows that the run is alive.
const HEARTBEAT: Duration = Duration::from_secs(10);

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
    pub console: Console,
    verbose: bool,
    /// The start of a command that runs crosscheck as the user did.
    invocation: String,
    bar: Option<ProgressBar>,
    counts: [usize; 3],
    last_line: Instant,
}

impl Terminal {
    pub fn new(console: Console, verbose: bool, invocation: String) -> Self {
        Self { console, verbose, invocation, bar: None, counts: [0; 3], last_line: Instant::now() }
    }

    pub fn clear(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }

    /// The failures in full, and the summary.
    pub fn finish(&mut self, report: &Report) {
        self.clear();
        self.console
            .print(failure::render(report, &self.invocation, self.verbose) + &summary::render(report));
    }

    fn line(&mut self, text: String) {
        self.last_line = Instant::now();
        match &self.bar {
            Some(bar) => bar.suspend(|| self.console.print(text)),
            None => self.console.print(text),
        }
    }
}

impl Observer for Terminal {
    fn start(&mut self, jobs: usize) {
        self.counts = [0, 0, jobs];
        if std::io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(jobs as u64).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(200));
            self.bar = Some(bar);
        }
    }

    fn job(&mut self, record: &Record) {
        /// Past this, the list at the end says it better.
        const MOST_LINES: usize = 100;
        let is_red = record.is_red() && &*record.reason != INTERRUPTED;
        self.counts = [self.counts[0] + 1, self.counts[1] + usize::from(is_red), self.counts[2]];
        let [done, failed, total] = self.counts;
        if let Some(bar) = &self.bar {
            bar.set_position(done as u64);
            if is_red {
                bar.set_message(format!("{failed} failed"));
            }
        }
        if self.verbose
            || (is_red
                && failed <= MOST_LINES
                && (self.bar.is_some() || self.last_line.elapsed() > Duration::from_secs(1)))
        {
            let note = if record.cached { " (cached)" } else { "" };
            let reason =
                if record.reason.is_empty() { String::new() } else { format!(": {}", record.reason) };
            let since = self.last_line;
            self.line(format!("{} {}{note}{reason}", badge(record.verdict), record.title()));
            self.last_line = since;
        } else if self.bar.is_none() && self.last_line.elapsed() > HEARTBEAT {
            self.line(format!("{done} of {total} jobs done, {failed} failed"));
        }
    }
}
