//! JSON Lines: a `start`, a `job` as each one ends, and an `end`.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use super::conclusion;
use crate::report::{Observer, Record, Report};

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event<'a> {
    Start {
        format: u32,
        /// A gate plans its stages as it goes, so it cannot say.
        #[serde(skip_serializing_if = "Option::is_none")]
        jobs: Option<usize>,
    },
    Job(&'a Record),
    End {
        conclusion: &'static str,
        jobs: usize,
        interrupted: bool,
        seconds: f64,
        notices: &'a [String],
        failures: &'a [String],
        errors: &'a [String],
    },
}

pub struct Events {
    out: Box<dyn Write + Send>,
    /// The first failure to write, after which the run goes on without the stream.
    result: io::Result<()>,
    has_started: bool,
    /// How often each job was sent: two stages of a gate can run the same one.
    sent: HashMap<[Arc<str>; 3], usize>,
}

impl Events {
    pub fn new(out: Box<dyn Write + Send>) -> Self {
        Self { out, result: Ok(()), has_started: false, sent: HashMap::default() }
    }

    pub fn begin(&mut self, jobs: Option<usize>) {
        self.has_started = true;
        self.send(&Event::Start { format: Report::FORMAT, jobs });
    }

    /// Also sends the jobs that never ran, so that the stream holds all that the report does.
    pub fn finish(mut self, report: &Report) -> io::Result<()> {
        if !self.has_started {
            self.start(report.jobs.len());
        }
        for job in &report.jobs {
            match self.sent.get_mut(&names(job)).filter(|times| **times > 0) {
                Some(times) => *times -= 1,
                None => self.send(&Event::Job(job)),
            }
        }
        self.send(&Event::End {
            conclusion: conclusion(report),
            jobs: report.jobs.len(),
            interrupted: report.interrupted,
            seconds: report.seconds,
            notices: &report.notices,
            failures: &report.failures,
            errors: &report.errors,
        });
        self.result
    }

    /// One write for each line, so that a reader never sees half an event.
    fn send(&mut self, event: &Event) {
        if self.result.is_ok() {
            let line = serde_json::to_string(event).map_err(io::Error::from);
            self.result = line.and_then(|line| self.out.write_all((line + "\n").as_bytes()));
        }
    }
}

impl Observer for Events {
    fn start(&mut self, jobs: usize) {
        self.begin(Some(jobs));
    }

    fn job(&mut self, record: &Record) {
        *self.sent.entry(names(record)).or_default() += 1;
        self.send(&Event::Job(record));
    }
}

fn names(job: &Record) -> [Arc<str>; 3] {
    [&job.suite, &job.case, &job.engine].map(Arc::clone)
}
