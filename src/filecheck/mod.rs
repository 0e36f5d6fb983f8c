//! A matcher for FileCheck directives, with the verdicts of LLVM 19's.
//!
//! `scan` finds directives, `pattern` and `numeric` parse what follows the colon, `checks` puts
//! them in order, and `verify` walks an input with the search in `regex`. Only `command` does I/O.

mod checks;
mod command;
mod failure;
mod format;
mod lint;
mod numeric;
mod options;
mod pattern;
mod regex;
mod scan;
mod text;
mod variables;
mod verify;

pub use checks::{Checks, checks_nothing};
pub use command::{Outcome, main, run, run_after};
pub use failure::Failure;
pub use lint::{Finding, suspicious};
pub use options::{Invocation, Options, parse_args};
