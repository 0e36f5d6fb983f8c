//! Runs tasks on a cluster, through the Remote Execution API v2.
//!
//! Tasks travel in packs. Each pack is one action, whose command is crosscheck itself. gRPC needs
//! async code; it stays inside [`call`], [`blobs`] and [`operation`], and callers only ever block.

mod agent;
mod blobs;
mod call;
mod client;
mod inputs;
mod missing;
mod operation;
mod server;
mod settings;
mod tree;
mod wire;

pub use agent::run_if_asked;
pub use client::{Dispatcher, Remote};
pub use server::Server;
pub use settings::Settings;
