//! Expectations and observations to verdicts. No I/O: outside commands come in through [`Tools`].

mod check;
mod compare;
mod detect;
mod expect;
mod job;
mod output;
mod peer;
mod status;
mod tap;

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

pub use check::regex;
pub use expect::*;
pub use output::actual;
pub use peer::{Standard, case};
pub use status::Status;

use crate::config::Command;
use crate::diagnostic::Place;
use crate::exec::{Outcome, SCRATCH};

/// The reason of a job that Ctrl-C kept from a verdict.
pub const INTERRUPTED: &str = "the run was interrupted";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Xfail,
    Skip,
    Fail,
    Xpass,
    Crash,
    Timeout,
    Flaky,
    /// The job could not be judged.
    Error,
}

impl Verdict {
    pub fn is_green(self) -> bool {
        self <= Self::Skip
    }

    pub fn name(self) -> &'static str {
        ["pass", "xfail", "skip", "fail", "xpass", "crash", "timeout", "flaky", "error"][self as usize]
    }
}

/// Runs a suite's outside normalisers and checkers.
pub trait Tools {
    fn filter(&self, command: &Command, input: BString) -> Result<BString, String>;

    /// The checker's complaint, if it has one.
    fn check(&self, command: &Command, expected: &[u8], actual: &[u8]) -> Result<Option<String>, String>;
}

/// A job that has run.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub engine: &'a str,
    pub is_oracle: bool,
    pub expect: &'a Expect<'a>,
    pub outcomes: &'a [Outcome],
    pub tools: &'a dyn Tools,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: String,
    pub mismatches: Vec<Mismatch>,
    pub marks: Vec<Mark>,
    pub parts: Vec<Part>,
    /// Some output was compared, so the verdict rests on more than a status.
    pub checked_text: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Mismatch {
    pub message: String,
    /// The expectation that it is about, if any.
    pub field: Option<Arc<str>>,
    pub place: Option<Place>,
    /// Expected and actual.
    pub texts: Option<(BString, BString)>,
    /// More lines, already safe to show.
    pub note: String,
}

/// A detector's first match in a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub detector: String,
    pub line: String,
}

/// One of the results that a self-checking program reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub ok: bool,
}

impl Judgement {
    pub fn new(verdict: Verdict, reason: String) -> Self {
        Self {
            verdict,
            reason,
            mismatches: Vec::new(),
            marks: Vec::new(),
            parts: Vec::new(),
            checked_text: false,
        }
    }

    /// Whether the job got as far as having its output compared.
    pub fn is_comparable(&self) -> bool {
        matches!(self.verdict, Verdict::Pass | Verdict::Fail | Verdict::Xfail | Verdict::Xpass)
            && (self.verdict == Verdict::Xpass
                || self.mismatches.iter().all(|mismatch| mismatch.field.is_some()))
    }
}

impl Mismatch {
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

/// A path from a task, as messages spell it.
fn shown(path: impl AsRef<[u8]>) -> String {
    crate::text::visible(&path.as_ref().replace(SCRATCH, "$TMP"))
}
