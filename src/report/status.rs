//! One line that says how far the work is: in place on a terminal, and now and then in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Console;
use crate::lock;

/// The silence after which a log shows that the work is alive. It grows in a long run.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// Dropping it clears the line.
pub struct Status {
    console: Console,
    bar: Option<ProgressBar>,
    started: Instant,
    last_line: Mutex<Instant>,
}

impl Status {
    /// With a `total`, there is a bar that [`Status::advance`] fills.
    pub fn new(console: Console, total: Option<usize>) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let gauge = if total.is_some() { "{bar:30}" } else { "{spinner}" };
            let style = ProgressStyle::with_template(&format!("{gauge} {{elapsed}} {{wide_msg}}"));
            let bar =
                ProgressBar::new(total.unwrap_or(0) as u64).with_style(style.expect("a valid template"));
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        Self { console, bar, started: Instant::now(), last_line: Instant::now().into() }
    }

    pub fn advance(&self) {
        self.bar.iter().for_each(|bar| bar.inc(1));
    }

    /// `text` is asked for only if it is to be shown.
    pub fn show(&self, text: impl FnOnce() -> String) {
        let silence = lock(&self.last_line).elapsed();
        match &self.bar {
            Some(bar) => bar.set_message(text()),
            None if silence > HEARTBEAT.max(self.started.elapsed() / 20) => self.print(text()),
            None => {}
        }
    }

    /// A line that stays.
    pub fn print(&self, text: String) {
        *lock(&self.last_line) = Instant::now();
        match &self.bar {
            Some(bar) => bar.suspend(|| self.console.print(text)),
            None => self.console.print(text),
        }
    }

    /// Whether a person is likely to be waiting for news. A quick run's log needs only its end.
    pub fn is_awaited(&self) -> bool {
        self.bar.is_some() || self.started.elapsed() > Duration::from_secs(1)
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
