//! `[fuzz.X]`: where made-up inputs come from, and how many are tried.

use std::time::Duration;

use super::command::{self, Command};
use super::grammar::Grammar;
use super::shape::{Key, Shape, either, key, list, map};
use super::{Node, Project, names};
use crate::diagnostic::{Diagnostic, Place};

/// In a generator's command: the input's seed.
pub const SEED: &str = "seed";

const SOURCES: [&str; 4] = ["generate", "tokens", "grammar", "mutate"];
const MOST_TOKENS: usize = 1_000_000;
const HEAVIEST: usize = 1_000_000;

#[derive(Debug)]
pub struct Fuzzer {
    pub name: String,
    pub place: Place,
    /// An index into the project's suites.
    pub suite: usize,
    pub inputs: Inputs,
    pub valid: Option<Command>,
    pub seed: Option<u64>,
    pub count: Option<u64>,
    pub time: Option<Duration>,
    pub timeout: Option<Duration>,
    pub min_accepted: f64,
    pub findings: usize,
    /// Zero is unlimited.
    pub reduce_time: Duration,
    pub save: Option<String>,
}

#[derive(Debug)]
pub enum Inputs {
    Command(Command),
    Tokens { tokens: Vec<Weighted<String>>, length: usize, separator: String },
    Grammar { grammar: Grammar, depth: usize },
    Mutants,
}

#[derive(Debug)]
pub struct Weighted<T> {
    pub item: T,
    pub weight: u64,
}

pub(super) fn keys() -> Vec<Key> {
    let choices = || either([list(Shape::Text), map(Shape::Number)]);
    vec![
        key("suite", Shape::Text, "The suite whose engines run the inputs; default the only one."),
        key("generate", command::shape(), "A command that prints the input for `{seed}`."),
        key("tokens", choices(), "Pieces to string together: an array, or a table of their weights."),
        key("length", Shape::Number, "The most tokens in an input; default 20."),
        key("separator", Shape::Text, "What stands between tokens; default nothing."),
        key("grammar", map(either([Shape::Text, choices()])), "Rules, from `start`; `{name}` uses a rule."),
        key("depth", Shape::Number, "How deep rules nest before they take the shortest way out; default 10."),
        key("mutate", Shape::Flag, "Mutate and splice the suite's own cases."),
        key("valid", command::shape(), "A command that fails if `{source}` must be discarded."),
        key("seed", Shape::Number, "The first input's seed; default a random one, and 1 in a gate."),
        key("count", Shape::Number, "How many inputs to try; default 1000, unless `time` is set."),
        key("time", Shape::Number, "Seconds to search for."),
        key("timeout", Shape::Number, "Seconds for each step, in place of the suite's."),
        key("min_accepted", Shape::Number, "The share of inputs that engines must accept; default 0.1."),
        key("findings", Shape::Number, "The most findings to save; default 10."),
        key(
            "reduce_time",
            Shape::Number,
            "Seconds for reducing all findings; default 120, and 0 is unlimited.",
        ),
        key("save", Shape::Text, "The directory for findings; default among the suite's cases."),
    ]
}

pub(super) fn load(top: Node, project: &Project) -> Vec<Fuzzer> {
    top.entries_of("fuzz").filter_map(|(name, node)| Fuzzer::load(name, node, project)).collect()
}

impl Fuzzer {
    fn load(name: &str, node: Node, project: &Project) -> Option<Self> {
        let inputs = Inputs::load(node);
        let mut uses = node.take_uses();
        uses.retain(|found| found.name != SEED);
        let valid = node.get("valid").and_then(Command::load);
        uses.extend(node.take_uses());
        let suite = suite(node, project)?;
        names::check_uses(node, project, &project.suites[suite..=suite], &uses);
        let count = |name| node.get(name).and_then(Node::count);
        let seconds = |name| node.get(name).and_then(Node::seconds);
        Some(Self {
            name: name.to_owned(),
            place: node.place(),
            suite,
            inputs: inputs?,
            valid,
            seed: node.get("seed").and_then(seed),
            count: count("count").map(|count| count as u64),
            time: seconds("time"),
            timeout: seconds("timeout"),
            min_accepted: node.get("min_accepted").and_then(share).unwrap_or(0.1),
            findings: count("findings").unwrap_or(10),
            reduce_time: seconds("reduce_time").unwrap_or(Duration::from_secs(120)),
            save: node.text_of("save").map(|dir| crate::paths::relative(&node.root().join(dir), node.root())),
        })
    }
}

impl Inputs {
    fn load(node: Node) -> Option<Self> {
        let is_stated = |name: &str| node.get(name).is_some_and(|value| value.flag() != Some(false));
        for (setting, source) in [("length", "tokens"), ("separator", "tokens"), ("depth", "grammar")] {
            if let Some(value) = node.get(setting).filter(|_| !is_stated(source)) {
                value.report_key(Diagnostic::new(format!("`{setting}` goes with `{source}`")));
            }
        }
        let stated: Vec<&str> = SOURCES.into_iter().filter(|name| is_stated(name)).collect();
        let [source] = stated[..] else {
            let problem = Diagnostic::new("a fuzzer has exactly one source of inputs");
            node.report_key(problem.help(format!("state one of `{}`", SOURCES.join("`, `"))));
            return None;
        };
        let value = node.get(source)?;
        Some(match source {
            "generate" => Self::Command(Command::load(value)?),
            "tokens" => Self::Tokens {
                tokens: choices(value, |text, _| Some(text.to_owned())),
                length: node.get("length").and_then(|length| at_most(length, MOST_TOKENS)).unwrap_or(20),
                separator: node.text_of("separator").unwrap_or_default().to_owned(),
            },
            "grammar" => Self::Grammar {
                grammar: Grammar::load(value)?,
                depth: node.get("depth").and_then(Node::count).unwrap_or(10),
            },
            _ => Self::Mutants,
        })
    }
}

/// An array of equally likely texts, or a table from each text to its weight.
pub(super) fn choices<T>(node: Node, read: impl Fn(&str, Node) -> Option<T>) -> Vec<Weighted<T>> {
    let written: Vec<(&str, Node)> = match node.is_table() {
        true => node.entries().collect(),
        false => node.items().filter_map(|item| Some((item.text()?, item))).collect(),
    };
    if written.is_empty() && !node.has_problems() {
        node.error("there is nothing to choose from");
    }
    let choice = |(text, at): (&str, Node)| {
        let weight = at_most(at, HEAVIEST).unwrap_or(1) as u64;
        Some(Weighted { item: read(text, at)?, weight })
    };
    written.into_iter().filter_map(choice).collect()
}

fn at_most(node: Node, limit: usize) -> Option<usize> {
    let count = node.count()?;
    node.accept(
        (count <= limit).then_some(count).ok_or_else(|| Diagnostic::new(format!("the limit is {limit}"))),
    )
}

fn suite(node: Node, project: &Project) -> Option<usize> {
    if project.suites.len() == 1 && node.get("suite").is_none() {
        return Some(0);
    }
    let value = node.need("suite")?;
    let (name, names) = (value.text()?, project.suites.iter().map(|suite| &*suite.name));
    let index = names.clone().position(|known| known == name);
    value.accept(
        index.ok_or_else(|| Diagnostic::new(format!("there is no suite `{name}`")).suggest(name, names)),
    )
}

fn seed(node: Node) -> Option<u64> {
    let number = node.number()?;
    let is_exact = number.fract() == 0.0 && (0.0..=1e15).contains(&number);
    let problem = || Diagnostic::new("a seed is a whole number from 0 to 1000000000000000");
    node.accept(is_exact.then_some(number as u64).ok_or_else(problem))
}

fn share(node: Node) -> Option<f64> {
    let share = Some(node.number()?).filter(|number| (0.0..=1.0).contains(number));
    node.accept(share.ok_or_else(|| Diagnostic::new("a share is a number from 0 to 1")))
}
