//! The language of lit tests. Only `tools` does I/O.
//!
//! `script` finds a file's directives, `expression` evaluates their conditions, and `substitute`
//! expands the `RUN` lines. `line` parses those that need no shell, and `shell` writes the rest
//! as a bash script.

mod expression;
pub mod line;
pub mod lint;
pub mod literal;
mod script;
mod settings;
pub mod shell;
mod substitute;
pub mod tools;

pub use expression::Expression;
pub use script::{Run, Script};
pub use settings::{Layer, Settings, keys};
pub use substitute::{Paths, Substitutions};

/// How deep parentheses and `%if` can nest.
const DEEPEST: usize = 64;
