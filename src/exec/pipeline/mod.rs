//! A command line of pipelines and redirections, as data that runs without a shell.

mod builtin;
mod processes;
mod run;
mod streams;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

pub use builtin::count;
pub use run::run;

use super::{Ending, environment};
use crate::{paths, sys};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub pipelines: Vec<Pipeline>,
    /// A pipeline fails if any of its commands does, not only the last.
    pub pipefail: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub joint: Joint,
    pub commands: Vec<Command>,
}

/// When a pipeline runs, given the status before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Joint {
    Always,
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The outermost first.
    pub nots: Vec<Not>,
    /// `NAME=value` sets a variable, and `NAME` removes one.
    pub env: Vec<BString>,
    /// Never empty.
    pub argv: Vec<BString>,
    pub redirects: Vec<Redirect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Not {
    Fails,
    Crashes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redirect {
    /// 0, 1 or 2.
    pub stream: u8,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Read(BString),
    Write(BString),
    Append(BString),
    /// Where stream 1 or 2 goes at this point.
    Stream(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    FileCheck,
    Count,
    Cd,
    Export,
    True,
}

/// What a command inherits from those before it.
#[derive(Clone, Debug)]
pub struct State {
    pub dir: BString,
    pub env: Vec<BString>,
}

impl Line {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines.iter().flat_map(|pipeline| &pipeline.commands)
    }

    /// The name of the first program that it starts, or nothing.
    pub fn program(&self) -> &[BString] {
        self.commands().find(|command| command.builtin().is_none()).map_or(&[], |command| &command.argv[..1])
    }

    pub fn words_mut(&mut self) -> Vec<&mut BString> {
        let mut words = Vec::new();
        for command in self.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.commands) {
            words.extend(command.argv.iter_mut().chain(&mut command.env));
            words.extend(command.redirects.iter_mut().filter_map(|redirect| match &mut redirect.target {
                Target::Read(path) | Target::Write(path) | Target::Append(path) => Some(path),
                Target::Stream(_) => None,
            }));
        }
        words
    }

    /// For a shell that has none of the built-in tools. `quote` writes one word.
    pub fn render(&self, quote: &dyn Fn(&[u8]) -> String) -> String {
        let mut text = String::new();
        for Pipeline { joint, commands } in &self.pipelines {
            text += match joint {
                Joint::Always if text.is_empty() => "",
                Joint::Always => "; ",
                Joint::And => " && ",
                Joint::Or => " || ",
            };
            text += &commands.iter().map(|command| command.render(quote)).collect::<Vec<_>>().join(" | ");
        }
        text
    }
}

impl Command {
    pub fn builtin(&self) -> Option<Builtin> {
        Some(match self.argv.first()?.as_slice() {
            b"FileCheck" => Builtin::FileCheck,
            b"count" => Builtin::Count,
            b"cd" => Builtin::Cd,
            b"export" => Builtin::Export,
            b":" | b"true" => Builtin::True,
            _ => return None,
        })
    }

    pub fn changes_state(&self) -> bool {
        matches!(self.builtin(), Some(Builtin::Cd | Builtin::Export))
    }

    fn render(&self, quote: &dyn Fn(&[u8]) -> String) -> String {
        let mut words = Vec::new();
        for entry in &self.env {
            words.push(format!("env {}{}", if entry.contains(&b'=') { "" } else { "-u " }, quote(entry)));
        }
        words.push(match self.builtin() {
            Some(Builtin::FileCheck) => "crosscheck filecheck".into(),
            Some(Builtin::Count) => "test $(wc -l) -eq".into(),
            _ => quote(&self.argv[0]),
        });
        words.extend(self.argv[1..].iter().map(|word| quote(word)));
        let negate = |inner, not: &Not| match not {
            Not::Fails => format!("(! {inner})"),
            Not::Crashes => format!("({inner}; test $? -gt 128)"),
        };
        let mut text = self.nots.iter().rev().fold(words.join(" "), negate);
        for Redirect { stream, target } in &self.redirects {
            text += if *stream == 2 { " 2" } else { " " };
            text += &match target {
                Target::Read(path) => format!("< {}", quote(path)),
                Target::Write(path) => format!("> {}", quote(path)),
                Target::Append(path) => format!(">> {}", quote(path)),
                Target::Stream(other) => format!(">&{other}"),
            };
        }
        text
    }
}

impl Not {
    /// A crash, or the status of a program that could not start, is not the failure that `not` wants.
    pub fn apply(self, ending: Ending) -> Ending {
        match (self, ending) {
            (_, ending @ Ending::Exit(126 | 127)) => ending,
            (Self::Crashes, Ending::Exit(_)) | (Self::Fails, Ending::Exit(0)) => Ending::Exit(1),
            (Self::Crashes, Ending::Signal(_)) | (Self::Fails, Ending::Exit(_)) => Ending::Exit(0),
            (_, ending) => ending,
        }
    }

    /// What the usual `not` sets, which spares an expected crash its slow stack trace.
    pub fn env(self) -> &'static [&'static str] {
        match self {
            Self::Fails => &[],
            Self::Crashes => &["LLVM_DISABLE_CRASH_REPORT=1", "LLVM_DISABLE_SYMBOLIZATION=1"],
        }
    }
}

impl State {
    /// Takes in a `cd` or an `export` that has succeeded.
    pub fn follow(&mut self, command: &Command) {
        match (command.builtin(), &command.argv[1..]) {
            (Some(Builtin::Cd), [dir]) => {
                self.dir = sys::bytes(&paths::tidy(sys::path(&self.path(dir)))).into()
            }
            (Some(Builtin::Export), entries) => entries.iter().for_each(|entry| change(&mut self.env, entry)),
            _ => {}
        }
    }

    /// The private directory is absolute, even before it is filled in.
    pub fn path(&self, word: &[u8]) -> BString {
        match word.first() {
            Some(b'/' | 0) => word.into(),
            _ => [&self.dir, &b"/"[..], word].concat().into(),
        }
    }

    pub fn env_of(&self, command: &Command) -> Vec<BString> {
        let mut env = self.env.clone();
        command.nots.iter().flat_map(|not| not.env()).for_each(|entry| change(&mut env, entry.as_bytes()));
        command.env.iter().for_each(|entry| change(&mut env, entry));
        env
    }
}

fn change(env: &mut Vec<BString>, entry: &[u8]) {
    match entry.split_once_str("=") {
        Some((name, value)) => environment::set(env, name, value),
        None => env.retain(|known| known.split_str("=").next() != Some(entry)),
    }
}
