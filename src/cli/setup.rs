//! The commands that need no config.

use std::io::Write;

use clap::{CommandFactory, Subcommand};

use super::Outcome;
use super::args::Cli;
use crate::diagnostic::Diagnostic;
use crate::report::Conclusion;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

pub fn run(command: &Command, _: &super::args::ProjectArgs) -> Outcome {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            clap_complete::generate(*shell, &mut Cli::command(), "crosscheck", &mut text);
        }
    }
    match std::io::stdout().write_all(&text) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write to", "stdout", &error).into())
        }
        _ => Ok(Conclusion::Green),
    }
}
