//! All that a job is expected to do.

use std::sync::Arc;

use bstr::BString;
use serde::Serialize;

use super::status::Status;
use crate::case::{Field, Value};
use crate::config::{Channel, CheckSpec, Compare, Detector, Effect, FieldSpec, Kind, Normalizer};
use crate::diagnostic::Place;
use crate::digest::digest_of;
use crate::filecheck::Checks;

#[derive(Debug)]
pub struct Expect<'a> {
    /// One for each outcome of a job that gets to its end.
    pub steps: Vec<StepInfo>,
    pub checks: Vec<Check<'a>>,
    /// The text of the checks that the steps make themselves.
    pub own_checks: BString,
    pub exit: Exit<'a>,
    pub reject: Option<Reject>,
    /// Whether to accept the case is for another engine to say.
    pub accepts_like_peer: bool,
    /// The engine, if it never gets the case's program.
    pub unfed: Option<Place>,
    pub files: Vec<Presence>,
    /// The steps that run in a shell of ours, which turns a signal into a status.
    pub shells: Vec<usize>,
    pub xfail: Option<(String, Place)>,
    pub detectors: Vec<(&'a Detector, Effect)>,
    /// Detectors that must match.
    pub trips: Vec<(String, Place)>,
    pub normalizers: Vec<&'a Normalizer>,
}

#[derive(Clone, Debug, Default)]
pub struct StepInfo {
    pub name: Arc<str>,
    /// Set where the case itself wrote the step.
    pub place: Option<Place>,
    /// Its stderr went into its stdout.
    pub merged: bool,
    /// What its checks find is collected, and does not fail the job.
    pub is_soft: bool,
}

#[derive(Debug)]
pub struct Check<'a> {
    pub field: &'a FieldSpec,
    pub spec: &'a CheckSpec,
    pub on: Channel,
    pub steps: Steps,
    pub want: Want,
    pub source: Source<'a>,
    /// For `filecheck`: the wanted text, parsed.
    pub directives: Option<Box<Checks>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Steps {
    /// The one that ended the job.
    Last,
    All,
    Only(Vec<usize>),
}

#[derive(Clone, Debug, Serialize)]
pub enum Want {
    Text(BString),
    Items(Vec<BString>),
    /// What the other engine did; the text applies if there is none.
    Peer(Option<BString>),
    /// Not compared, but bless may record it.
    Anything,
}

/// Where a value was written.
#[derive(Clone, Debug)]
pub enum Source<'a> {
    Field(&'a Field),
    /// A whole file that another field names.
    File(Arc<str>),
    /// A rule, or a value built from other fields.
    Computed(Place),
    /// The suite's default.
    Default(Place),
    Unstated,
}

#[derive(Debug)]
pub struct Exit<'a> {
    /// `None` leaves it to the other engine.
    pub allowed: Option<Vec<Status>>,
    pub source: Source<'a>,
}

#[derive(Debug)]
pub struct Reject {
    /// `None` is any step.
    pub step: Option<usize>,
    pub place: Option<Place>,
}

#[derive(Debug)]
pub struct Presence {
    pub path: BString,
    /// `None` is the step that ended the job.
    pub step: Option<usize>,
    pub exists: bool,
    pub place: Option<Place>,
}

impl Source<'_> {
    pub fn place(&self) -> Option<Place> {
        match self {
            Self::Field(field) => Some(field.place.clone()),
            Self::File(file) => Some(Place::file(file.clone())),
            Self::Computed(place) | Self::Default(place) => Some(place.clone()),
            Self::Unstated => None,
        }
    }

    /// The file, if the value is all of one.
    pub fn whole_file(&self) -> Option<&Arc<str>> {
        match self {
            Self::Field(field) if field.value == Value::File => Some(&field.place.file),
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    pub fn is_stated(&self) -> bool {
        !matches!(self, Self::Default(_) | Self::Unstated)
    }
}

impl Check<'_> {
    pub fn kind(&self) -> Kind {
        self.spec.kind
    }

    /// Why `text` could not be what it expects.
    pub fn objection_to(&self, text: &[u8]) -> Option<String> {
        let is_json = matches!(self.spec.compare, Compare::Json) && !text.is_empty();
        let error = is_json.then(|| super::compare::canonical_json(text))?.err()?;
        Some(format!("it is not JSON: {error}"))
    }
}

impl Expect<'_> {
    /// Whether anything is checked that needs no other engine.
    pub fn stands_alone(&self) -> bool {
        let is_stated = |source: &Source| !matches!(source, Source::Unstated);
        self.reject.is_some()
            || is_stated(&self.exit.source)
            || self.checks.iter().any(|c| is_stated(&c.source))
    }

    /// Changes whenever what the case states does.
    pub fn digest(&self) -> [u8; 16] {
        let checks: Vec<_> =
            self.checks.iter().map(|c| (&c.field.name, c.on.name(), &c.steps, &c.want)).collect();
        let files: Vec<_> = self.files.iter().map(|file| (&file.path, file.step, file.exists)).collect();
        let reject = self.reject.as_ref().map(|reject| reject.step);
        let exit = (&self.exit.allowed, self.exit.source.is_stated());
        digest_of(&(checks, files, exit, reject, self.xfail.is_some()))
    }
}
