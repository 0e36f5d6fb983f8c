//! One line that says how far a hunt is: in place on a terminal, and now and then in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::lock;
use crate::report::Console;

const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: Option<ProgressBar>,
    last_line: Mutex<Instant>,
}

impl Progress {
    /// A run that is one of several shows nothing.
    pub fn new(is_shown: bool) -> Option<Self> {
        let bar = || {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
            let bar =
                ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()));
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        };
        is_shown.then(|| Self {
            bar: std::io::stderr().is_terminal().then(bar),
            last_line: Instant::now().into(),
        })
    }

    pub fn show(&self, line: String) {
        let mut last_line = lock(&self.last_line);
        match &self.bar {
            Some(bar) => bar.set_message(line),
            None if last_line.elapsed() < HEARTBEAT => {}
            None => {
                *last_line = Instant::now();
                Console { on_stderr: true }.print(line);
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
