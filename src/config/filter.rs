//! What a suite does with the output of every job: normalisers and detectors.

use regex::bytes::Regex;

use super::check::{Channel, STREAMS};
use super::command::{Command, command_keys};
use super::condition::Condition;
use super::document::Node;
use super::shape::{Key, Shape, key, list, map, table, texts};
use crate::diagnostic::{Diagnostic, Place};

#[derive(Debug)]
pub struct Normalizer {
    pub action: Normalize,
    /// Fields or streams; none means all.
    pub on: Vec<String>,
    pub when: Option<Condition>,
}

#[derive(Debug)]
pub enum Normalize {
    Replace(Regex, String),
    Command(Command),
}

#[derive(Debug)]
pub struct Detector {
    pub name: String,
    pub place: Place,
    pub patterns: Vec<Regex>,
    pub on: Channel,
    pub effect: Effect,
    pub when: Option<Condition>,
    pub fail_when: Option<Condition>,
    pub baseline: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Crash,
    Fail,
    Collect,
}

pub(super) fn keys() -> Vec<Key> {
    let when = || key("when", Shape::Text, "Applies only where this condition holds.");
    let mut normalizer = vec![
        key("pattern", Shape::Text, "A regex to replace; or else a command filters stdin to stdout."),
        key("with", Shape::Text, "Its replacement; `$1` is the first group. Default: nothing."),
        key("on", texts(), "The streams or fields that it applies to; default all."),
        when(),
    ];
    normalizer.extend(command_keys());
    let detector = table([
        key("pattern", texts(), "Regexes, of which one must match."),
        key("on", Shape::Choice(STREAMS), "The stream to search; default stderr."),
        key("effect", Shape::Choice(&["crash", "fail", "collect"]), "What a match does; default collect."),
        when(),
        key("fail_when", Shape::Text, "A collected match fails the job where this condition holds."),
        key("baseline", Shape::Text, "A file that lists the jobs allowed to match."),
    ]);
    vec![
        key("normalize", list(table(normalizer)), "Rewrites output before it is compared."),
        key("detect", map(detector), "Named patterns that are sought in every step of every job."),
        key("crash", texts(), "Regexes on stderr that mean the engine crashed."),
        key("forbid", texts(), "Regexes that no job may print on stderr."),
    ]
}

pub(super) fn normalizers(suite: Node) -> Vec<Normalizer> {
    let load = |node: Node| {
        let action = match node.get("run").or(node.get("shell")) {
            Some(command) if node.get("pattern").or(node.get("with")).is_some() => {
                command.report_key(Diagnostic::new("state a `pattern` or a command, not both"));
                return None;
            }
            Some(_) => Normalize::Command(Command::of(node)?),
            None => {
                let with = node.text_of("with").unwrap_or_default().to_owned();
                Normalize::Replace(node.need("pattern")?.regex()?, with)
            }
        };
        Some(Normalizer { action, on: node.texts_of("on"), when: node.get("when").and_then(Node::condition) })
    };
    suite.items_of("normalize").filter_map(load).collect()
}

pub(super) fn detectors(suite: Node) -> Vec<Detector> {
    let load = |name: &str, node: Node, effect| {
        let patterns = if node.is_table() { node.need("pattern")? } else { node };
        Some(Detector {
            name: name.to_owned(),
            place: node.place(),
            patterns: patterns.items().filter_map(Node::regex).collect(),
            on: node.text_of("on").map_or(Channel::Stderr, Channel::parse),
            effect,
            when: node.get("when").and_then(Node::condition),
            fail_when: node.get("fail_when").and_then(Node::condition),
            baseline: node.text_of("baseline").map(str::to_owned),
        })
    };
    let short = [("crash", Effect::Crash), ("forbid", Effect::Fail)];
    let short = short.into_iter().filter_map(|(name, effect)| load(name, suite.get(name)?, effect));
    let named = suite.entries_of("detect").filter_map(|(name, node)| {
        let effect = match node.text_of("effect") {
            Some("crash") => Effect::Crash,
            Some("fail") => Effect::Fail,
            _ => Effect::Collect,
        };
        load(name, node, effect)
    });
    short.chain(named).collect()
}
