//! The cache, prefork and watch, through the real binary. Tracing needs Linux.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod edits;
mod inputs;
mod paths;
mod prefork;
mod races;
mod steps;
mod storage;
mod transparency;
mod watch;
