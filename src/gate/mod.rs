//! Stages and gates, and the reports of runs that are over: merged, compared, or read for timings.

mod changed;
mod command;
pub mod compare;
mod coverage;
mod fixed_point;
mod fuzz;
mod merge;
mod outcome;
mod progress;
mod run;
pub mod saved;
mod select;
mod suites;

pub use coverage::lint;
pub use merge::merge;
pub use progress::Progress;
pub use run::{Context, run};
pub use select::{Choice, Lineup};
