//! `[engine.X]`: one way to run cases.

use std::sync::Arc;
use std::time::Duration;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::command::{self, Command, Env, StepSpec};
use super::document::Node;
use super::shape::{Key, Shape, either, key, map, table, texts, value};
use super::template::Template;
use super::terminal::{self, TerminalSpec};
use super::variable::Setting;
use crate::diagnostic::{Diagnostic, Place};

#[derive(Debug)]
pub struct Engine {
    pub name: Arc<str>,
    pub place: Place,
    pub steps: Vec<StepSpec>,
    pub vars: Vec<(String, Setting)>,
    pub env: Env,
    pub pass_env: Vec<String>,
    pub stdin: Option<Vec<Template>>,
    pub timeout: Option<Duration>,
    pub optional: bool,
    pub warmup: Option<Command>,
    pub prefork: bool,
    pub inputs: Option<Vec<Template>>,
    pub batch: Option<Batch>,
    pub terminal: Option<TerminalSpec>,
}

#[derive(Debug)]
pub struct Batch {
    pub size: usize,
    /// The config sets the size, so nothing may exceed it.
    pub is_limited: bool,
    pub framing: Framing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Framing {
    /// `LENGTH\n` and the input; `STATUS STDOUT_LENGTH STDERR_LENGTH\n` and both outputs.
    Counted,
    Delimited {
        input_end: BString,
        output_end: BString,
    },
}

pub(super) fn keys() -> Vec<Key> {
    let batch = table([
        key("size", Shape::Number, "The most cases for one process; default 500."),
        key("input_end", Shape::Text, "What follows each case's input."),
        key("output_end", Shape::Text, "What the engine prints after each case's output."),
    ]);
    let mut keys = command::steps_keys();
    keys.extend([
        key("extends", Shape::Text, "An engine that this one starts as a copy of."),
        key("vars", map(value()), "Variables for this engine's commands."),
        command::env_key(),
        key("pass_env", texts(), "Variables of the caller to pass through."),
        key("stdin", texts(), "The last step's input, in parts."),
        key("timeout", Shape::Number, "Seconds for each step; 0 is unlimited."),
        key("optional", Shape::Flag, "Skip the engine if its program is missing, unless CI is set."),
        key("warmup", command::shape(), "A command that runs once, untimed, before the engine's jobs."),
        key("prefork", Shape::Flag, "Start each program once, and fork it for each job."),
        key(
            "inputs",
            texts(),
            "Files and directories that the engine reads: shipped by `--remote`, and watched where reads cannot be traced.",
        ),
        key("batch", either([Shape::Flag, batch]), "One process serves many cases."),
    ]);
    keys.extend(terminal::keys());
    keys
}

impl Engine {
    /// An engine with no settings, for cases that bring their own steps.
    pub fn bare(name: &str, place: Place) -> Self {
        Self {
            name: name.into(),
            place,
            steps: Vec::new(),
            vars: Vec::new(),
            env: Vec::new(),
            pass_env: Vec::new(),
            stdin: None,
            timeout: None,
            optional: false,
            warmup: None,
            prefork: false,
            inputs: None,
            batch: None,
            terminal: None,
        }
    }

    pub(super) fn load(name: &str, node: Node) -> Self {
        let vars = node.entries_of("vars").filter_map(|(name, value)| {
            super::variable::check_name(name, value);
            Some((name.to_owned(), Setting::load(value)?))
        });
        let terminal = TerminalSpec::load(node);
        let engine = Self {
            steps: command::steps(node).unwrap_or_default(),
            vars: vars.chain(terminal.as_ref().and_then(TerminalSpec::variable)).collect(),
            terminal,
            env: command::env(node),
            pass_env: node.texts_of("pass_env"),
            stdin: node.get("stdin").map(command::templates),
            timeout: node.get("timeout").and_then(Node::seconds),
            optional: node.is_set("optional"),
            warmup: node.get("warmup").and_then(Command::load),
            prefork: node.is_set("prefork"),
            inputs: node.get("inputs").map(command::templates),
            batch: node.get("batch").and_then(Batch::load),
            ..Self::bare(name, node.place())
        };
        if let Some(batch) = node.get("batch").filter(|_| engine.batch.is_some() && engine.steps.len() > 1) {
            batch.report_key(Diagnostic::new("a batched engine has one step"));
        }
        engine
    }
}

impl Batch {
    fn load(node: Node) -> Option<Self> {
        if node.flag() == Some(false) {
            return None;
        }
        let delimiter = |name| {
            let delimiter = node.need(name)?;
            if delimiter.text()?.is_empty() {
                delimiter.error("a delimiter cannot be empty");
            }
            delimiter.text().map(Into::into)
        };
        let framing = match node.get("input_end").or(node.get("output_end")) {
            None => Framing::Counted,
            Some(_) => Framing::Delimited {
                input_end: delimiter("input_end")?,
                output_end: delimiter("output_end")?,
            },
        };
        let size = node.get("size").and_then(Node::count);
        Some(Self { size: size.unwrap_or(500), is_limited: size.is_some(), framing })
    }
}
