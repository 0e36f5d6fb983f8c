//! The test harness for compilers, interpreters, JITs and shells.
//!
//! The modules are the parts of the `crosscheck` command; `docs/architecture.md` maps them.

#![deny(unsafe_code)]

pub mod cli;

mod cache;
mod case;
mod config;
mod describe;
mod diagnostic;
mod digest;
mod escapes;
mod exec;
pub mod filecheck;
mod gate;
mod hunt;
mod init;
mod judge;
mod lit;
mod paths;
mod plan;
mod read;
mod report;
mod schedule;
mod sys;
mod text;
mod update;

pub use cli::cargo_test;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in another thread ends the run anyway, so poisoning adds nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Freeing a large run's data takes a twentieth of it, and nothing has to wait for that.
fn drop_later(value: impl Send + 'static) {
    _ = std::thread::Builder::new().spawn(move || drop(value));
}
