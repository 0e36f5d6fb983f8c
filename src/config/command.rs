//! Commands and steps.

use std::time::Duration;

use super::condition::Condition;
use super::document::Node;
use super::shape::{Key, Shape, either, key, list, map, table, texts};
use super::template::Template;
use crate::diagnostic::{Diagnostic, Place, Result};

#[derive(Clone, Debug)]
pub enum Command {
    Words(Vec<Template>),
    Shell(Template),
}

pub type Env = Vec<(String, Template)>;

#[derive(Clone, Debug)]
pub struct StepSpec {
    pub name: Option<String>,
    pub command: Command,
    pub place: Place,
    pub when: Option<Condition>,
    pub env: Env,
    pub stdin: Option<Vec<Template>>,
    pub stdout: Option<Template>,
    pub creates: Vec<Template>,
    pub cwd: Option<Template>,
    pub timeout: Option<Duration>,
}

pub fn command_keys() -> Vec<Key> {
    vec![
        key("run", texts(), "A command, as a string or an array of words. No shell sees it."),
        key("shell", Shape::Text, "A bash script, run with errexit and pipefail. Values are quoted."),
    ]
}

/// A command alone: its words, or a table with `run` or `shell`.
pub fn shape() -> Shape {
    either([texts(), table(command_keys())])
}

pub fn env_key() -> Key {
    key("env", map(either([Shape::Text, Shape::Number])), "Environment variables to set.")
}

/// `run`, `shell` and `steps`.
pub fn steps_keys() -> Vec<Key> {
    let mut step = command_keys();
    step.extend([
        key("name", Shape::Text, "What expectations call this step."),
        key("when", Shape::Text, "The step runs only where this condition holds."),
        env_key(),
        key("stdin", texts(), "The step's input, in parts."),
        key("stdout", Shape::Text, "A file that also receives the step's stdout."),
        key("creates", texts(), "Files that the step must leave, not empty."),
        key("cwd", Shape::Text, "The step's working directory."),
        key("timeout", Shape::Number, "Seconds for this step; 0 is unlimited."),
    ]);
    let step = either([Shape::Text, list(Shape::Text), table(step)]);
    let mut keys = command_keys();
    keys.push(key("steps", list(step), "Commands that run in order, until one fails."));
    keys
}

impl Command {
    /// A value of [`shape`].
    pub fn load(node: Node) -> Option<Self> {
        if node.is_table() { Self::of(node) } else { Self::words(node) }
    }

    /// The `run` or `shell` of a table.
    pub fn of(node: Node) -> Option<Self> {
        match (node.get("run"), node.get("shell")) {
            (Some(run), None) => Self::words(run),
            (None, Some(shell)) => shell.template().map(Self::Shell),
            (Some(_), Some(shell)) => {
                shell.report_key(Diagnostic::new("state `run` or `shell`, not both"));
                None
            }
            (None, None) => node.need("run").and_then(Self::words),
        }
    }

    /// A string to split, or an array of words.
    pub fn words(node: Node) -> Option<Self> {
        let words: Vec<Template> = match node.text() {
            Some(line) => {
                let words = split(line).and_then(|words| words.iter().map(|w| Template::parse(w)).collect());
                let words: Vec<Template> = node.accept(words)?;
                words.iter().for_each(|word| node.note_uses(word));
                words
            }
            None => node.items().map(Node::template).collect::<Option<_>>()?,
        };
        if words.is_empty() {
            node.error("the command is empty");
            return None;
        }
        Some(Self::Words(words))
    }
}

/// The steps that a table states through `run`, `shell` or `steps`, if it does.
pub fn steps(node: Node) -> Option<Vec<StepSpec>> {
    let single = node.get("run").or(node.get("shell"));
    let Some(steps) = node.get("steps") else {
        let place = single?.place();
        return Some(Command::of(node).map(|c| StepSpec::plain(c, place)).into_iter().collect());
    };
    if let Some(single) = single {
        single.report_key(Diagnostic::new("state one command or `steps`, not both"));
    }
    if steps.items().next().is_none() {
        steps.error("there are no steps");
    }
    Some(steps.items().filter_map(StepSpec::load).collect())
}

pub fn env(node: Node) -> Env {
    let entry = |(name, value): (&str, Node)| {
        if name.is_empty() || name.contains(['=', '\0']) {
            value.report_key(Diagnostic::new("this is not a variable's name"));
        }
        let number = value.number().map(|n| Template::literal(n.to_string()));
        Some((name.to_owned(), number.or_else(|| value.template())?))
    };
    node.entries_of("env").filter_map(entry).collect()
}

pub fn templates(node: Node) -> Vec<Template> {
    node.items().filter_map(Node::template).collect()
}

impl StepSpec {
    pub fn plain(command: Command, place: Place) -> Self {
        Self {
            name: None,
            command,
            place,
            when: None,
            env: Vec::new(),
            stdin: None,
            stdout: None,
            creates: Vec::new(),
            cwd: None,
            timeout: None,
        }
    }

    fn load(node: Node) -> Option<Self> {
        if !node.is_table() {
            return Some(Self::plain(Command::words(node)?, node.place()));
        }
        Some(Self {
            name: node.text_of("name").map(str::to_owned),
            when: node.get("when").and_then(Node::condition),
            env: env(node),
            stdin: node.get("stdin").map(templates),
            stdout: node.get("stdout").and_then(Node::template),
            creates: node.get("creates").map(templates).unwrap_or_default(),
            cwd: node.get("cwd").and_then(Node::template),
            timeout: node.get("timeout").and_then(Node::seconds),
            place: node.place(),
            command: Command::of(node)?,
        })
    }
}

/// Splits at white space, as a shell would, and refuses what only a shell could do.
fn split(line: &str) -> Result<Vec<String>> {
    let mut quote = None;
    let mut previous = ' ';
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        let needs_shell = matches!(c, '|' | '<' | '>' | ';' | '&' | '`')
            || (previous == '$' && (c.is_ascii_alphabetic() || matches!(c, '(' | '{' | '_')))
            || (previous.is_whitespace() && c == '#');
        match quote {
            Some(open) if c == open => quote = None,
            Some('\'') => {}
            _ if c == '\\' => _ = chars.next(),
            None if c == '"' || c == '\'' => quote = Some(c),
            None if needs_shell => {
                let syntax = if previous == '$' { '$' } else { c };
                return Err(Diagnostic::new(format!("`{syntax}` needs a shell, and a plain command has none"))
                    .help("write `shell = \"...\"` in place of `run`, or a step `{ shell = \"...\" }`; quote it to pass it on as text"));
            }
            _ => {}
        }
        previous = c;
    }
    shlex::split(line).ok_or_else(|| Diagnostic::new("a quote in this command is never closed"))
}
