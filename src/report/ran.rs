//! What a record is made from.

use crate::exec::Observation;
use crate::judge::Judgement;
use crate::plan::Job;

/// A job that has run.
pub struct Ran<'a> {
    /// Its position in the plan.
    pub index: u32,
    pub job: Box<Job<'a>>,
    pub observation: Observation,
    pub judgement: Judgement,
}
