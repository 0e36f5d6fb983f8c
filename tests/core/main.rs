//! The core, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod bless;
mod conditions;
mod config;
mod discovery;
mod expectations;
mod filling;
mod oracle;
mod output;
mod processes;
mod ratchet;
mod selection;
mod verdicts;
