//! What readers produce: a name, and fields that remember where they came from.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use bstr::BString;

use crate::config::terminal::Exchange;
use crate::diagnostic::Place;
use crate::paths;

#[derive(Clone, Debug)]
pub struct Case {
    pub name: Arc<str>,
    /// The file or directory that is the case, or the place in a file where it starts.
    pub place: Place,
    pub is_dir: bool,
    pub fields: Vec<Field>,
    /// Where bless puts a field that the case does not state yet.
    pub home: Option<Arc<dyn Slot>>,
    pub steps: Option<Arc<OwnSteps>>,
}

/// Steps that a case brings, which `plan` turns into a job's.
#[derive(Debug)]
pub enum OwnSteps {
    /// The `RUN` lines of its file.
    Lit(crate::lit::Settings),
    /// Exchanges with the engine's last step, on a terminal.
    Session(Dialogue),
}

/// The steps of a session. The first is the program's start.
#[derive(Debug)]
pub struct Dialogue {
    pub exchanges: Vec<Exchange>,
    /// One for each exchange.
    pub turns: Vec<Turn>,
}

/// How a session writes one of its steps.
#[derive(Debug)]
pub struct Turn {
    pub name: Arc<str>,
    pub place: Place,
    /// Its checks are reported, and do not fail the job.
    pub is_soft: bool,
}

impl Case {
    pub fn new(name: impl Into<Arc<str>>, place: Place) -> Self {
        Self { name: name.into(), place, is_dir: false, fields: Vec::new(), home: None, steps: None }
    }

    /// The directory that the case's relative paths start from.
    pub fn dir(&self) -> &str {
        if self.is_dir { &self.place.file } else { paths::parent(&self.place.file) }
    }

    pub fn stem(&self) -> &str {
        if self.is_dir { paths::name(&self.place.file) } else { paths::stem(&self.place.file) }
    }
}

/// Several fields of one name add up if they are lists; otherwise they are an error.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: Arc<str>,
    /// The one engine that this value is for.
    pub engine: Option<Arc<str>>,
    /// For an expectation: the one step that it is about, counted from 0.
    pub step: Option<u32>,
    pub value: Value,
    pub place: Place,
    /// How bless rewrites a value that is part of a file.
    pub slot: Option<Arc<dyn Slot>>,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, value: Value, place: Place) -> Self {
        Self { name: name.into(), engine: None, step: None, value, place, slot: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The whole file at the field's place, read when it is needed.
    File,
    Text(BString),
    List(Vec<BString>),
}

/// The way back from a value to the bytes that it was read from.
pub trait Slot: Debug + Send + Sync {
    /// The edits after which `field` of `case` reads as `value`, or why there are none.
    /// `content` is the file at the field's place (for a home, the case's), if it is one.
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: Arc<str>,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Write(BString),
    Remove,
    /// Offsets are into the file as it was read.
    Splice(Range<usize>, BString),
}
