//! The commands that need no config.

mod describe;
mod init;
#[path = "../support/mod.rs"]
mod support;
