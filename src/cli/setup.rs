//! The commands that need no config.

use std::io::Write;
use std::path::Path;

use clap::{CommandFactory, Subcommand, ValueEnum};

use super::Outcome;
use super::args::{Cli, ProjectArgs};
use super::environment::standard_name;
use crate::diagnostic::Diagnostic;
use crate::report::{Conclusion, Console};
use crate::{config, describe, init};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a config for the tests in this directory
    Init {
        /// Print the config in place of writing it
        #[arg(long, value_parser = clap::builder::BoolishValueParser::new())]
        print: bool,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, the reference, or the config's JSON schema
    Describe {
        /// What to print
        document: Document,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Document {
    Man,
    Reference,
    Schema,
}

pub fn run(command: &Command, project: &ProjectArgs) -> Outcome {
    match command {
        Command::Init { print } => {
            init(project.config.as_deref().unwrap_or(Path::new(config::FILE_NAME)), *print)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "crosscheck", &mut script);
            output(script)
        }
        Command::Describe { document: Document::Man } => {
            let page = describe::man(Cli::command(), standard_name);
            output(page.map_err(|error| Diagnostic::io("make", "the manual page", &error))?)
        }
        Command::Describe { document: Document::Reference } => {
            output(describe::reference(Cli::command(), standard_name))
        }
        Command::Describe { document: Document::Schema } => output(describe::schema()),
    }
}

fn init(file: &Path, print: bool) -> Outcome {
    let draft = init::draft(file.parent().filter(|dir| *dir != Path::new("")).unwrap_or(Path::new(".")));
    if print {
        return output(draft.config);
    }
    init::create(file, &draft.config)?;
    Console::default().print(format!("wrote {}\n{}", file.display(), draft.summary));
    Ok(Conclusion::Green)
}

fn output(bytes: impl AsRef<[u8]>) -> Outcome {
    match std::io::stdout().write_all(bytes.as_ref()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write to", "stdout", &error).into())
        }
        _ => Ok(Conclusion::Green),
    }
}
