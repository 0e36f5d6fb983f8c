//! Ways in which a run could be green without proof, or could damage a user's file.

#[path = "../support/mod.rs"]
mod support;

mod limits;
mod scratch;
mod unused;
mod verdicts;
mod writing;
