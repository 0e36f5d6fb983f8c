//! Finding failures, shrinking them, and tracing them to a commit.
//!
//! Every input is a case made in memory, which the [`lab`] runs and judges as any other.

pub mod bisect;
mod candidate;
mod failure;
mod findings;
pub mod fuzz;
mod generate;
pub mod git;
mod lab;
mod mutate;
pub mod reduce;
mod reducer;
mod save;
mod search;
mod shrink;
mod syntax;
mod worktree;

pub use lab::{Means, Subject};

use crate::diagnostic::Diagnostic;

/// The most bytes in an input.
const LARGEST_INPUT: usize = 16 << 20;

type Problems = Vec<Diagnostic>;
