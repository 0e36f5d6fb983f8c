//! A [`Task`] to an [`Observation`]. Nothing here knows what is expected.

pub mod batch;
pub mod environment;
pub mod host;
mod local;
mod machine;
pub mod pipeline;
pub mod process;
pub mod remote;
pub mod scratch;
pub mod script;
mod task;
pub mod terminal;

pub use local::Local;
pub use machine::{Errands, Machine};
pub use task::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With the cache and prefork.
    Fast,
    /// Really runs every step from a plain start, and lets the cache learn from it.
    Fresh,
    /// Leaves the cache out altogether.
    Plain,
    /// Runs nothing: stops at the first step that the cache cannot serve.
    Explain,
}

pub trait Executor {
    /// Gives one observation for each task, in order.
    fn run(&mut self, tasks: &[&Task], mode: Mode) -> Vec<Observation>;

    /// The task ran and is red, so a repeat of this run will want it [`Mode::Fresh`].
    fn foresee(&mut self, _task: &Task) {}
}
