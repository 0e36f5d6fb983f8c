//! The commands that need no config, and the pages that describe the source.

mod architecture;
mod describe;
mod init;
#[path = "../support/mod.rs"]
mod support;
