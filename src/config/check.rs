//! What makes a field an expectation: a kind of check, on a channel of some steps.

use regex::bytes::Regex;

use super::command::Command;
use super::document::Node;
use super::shape::{Key, Shape, either, key, table, texts};
use super::template::Template;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct CheckSpec {
    pub kind: Kind,
    pub on: Channel,
    /// A file to look at in place of the channel.
    pub artifact: Option<Template>,
    /// Step names, or `all`; none means the last.
    pub steps: Vec<String>,
    pub extract: Vec<Extract>,
    pub compare: Compare,
    /// For `filecheck`.
    pub options: Vec<Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Equals,
    Contains,
    Excludes,
    Matches,
    Forbids,
    Count,
    Tap,
    FileCheck,
}

const KINDS: [(&str, Kind); 8] = [
    ("equals", Kind::Equals),
    ("contains", Kind::Contains),
    ("excludes", Kind::Excludes),
    ("matches", Kind::Matches),
    ("forbids", Kind::Forbids),
    ("count", Kind::Count),
    ("tap", Kind::Tap),
    ("filecheck", Kind::FileCheck),
];

impl Kind {
    pub fn takes_list(self) -> bool {
        matches!(self, Self::Contains | Self::Excludes | Self::Matches | Self::Forbids | Self::Count)
    }

    pub fn takes_regexes(self) -> bool {
        matches!(self, Self::Matches | Self::Forbids | Self::Count)
    }

    /// Whether empty output could never satisfy it.
    pub fn wants_output(self) -> bool {
        !matches!(self, Self::Excludes | Self::Forbids)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Channel {
    Stdout,
    Stderr,
    /// Both streams.
    Output,
    /// An artifact, or something else that a step recorded under this name.
    Named(String),
}

pub(super) const STREAMS: &[&str] = &["stdout", "stderr", "output"];

impl Channel {
    pub(super) fn parse(name: &str) -> Self {
        match name {
            "stdout" => Self::Stdout,
            "stderr" => Self::Stderr,
            "output" => Self::Output,
            _ => Self::Named(name.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Output => "output",
            Self::Named(name) => name,
        }
    }
}

/// Keeps only the matches of a pattern, a line each.
#[derive(Clone, Debug)]
pub struct Extract {
    pub pattern: Regex,
    pub with: Option<String>,
    pub first: bool,
}

#[derive(Clone, Debug)]
pub enum Compare {
    Exact,
    Json,
    Unordered,
    Set,
    Within(f64),
    Command(Command),
}

pub(super) fn keys() -> Vec<Key> {
    let kinds = &["equals", "contains", "excludes", "matches", "forbids", "count", "tap", "filecheck"];
    let extract = either([
        Shape::Text,
        table([
            key("pattern", Shape::Text, "A regex."),
            key("with", Shape::Text, "What each match becomes; `$1` is its first group."),
            key("first", Shape::Flag, "Keep only the first match."),
        ]),
    ]);
    let compare = either([
        Shape::Choice(&["exact", "json", "unordered", "set"]),
        table([
            key("tolerance", Shape::Number, "How far numbers may differ, relatively or absolutely."),
            key("run", texts(), "A checker; the expected and the actual file are its last arguments."),
        ]),
    ]);
    vec![
        key("check", Shape::Choice(kinds), "Makes the field an expectation of this kind."),
        key("on", Shape::Choice(STREAMS), "The stream that it is about; default stdout."),
        key("artifact", Shape::Text, "The file that it is about, in place of a stream."),
        key("steps", texts(), "The steps that it is about, or `all`; default the last."),
        key(
            "extract",
            either([extract.clone(), super::shape::list(extract)]),
            "Looks only at what these regexes match.",
        ),
        key("compare", compare, "What counts as equal."),
        key("options", texts(), "FileCheck's options, such as `--check-prefix=IR`."),
    ]
}

impl CheckSpec {
    pub fn new(kind: Kind, on: Channel) -> Self {
        let (steps, extract, options) = Default::default();
        Self { kind, on, artifact: None, steps, extract, compare: Compare::Exact, options }
    }

    /// Any of the keys makes a field an expectation.
    pub(super) fn load(node: Node, built_in: Option<Self>) -> Option<Self> {
        if keys().iter().all(|key| node.get(key.name).is_none()) {
            return built_in;
        }
        let base = built_in.unwrap_or(Self::new(Kind::Equals, Channel::Stdout));
        let kind = KINDS.iter().find(|(name, _)| node.text_of("check") == Some(name));
        let check = Self {
            kind: kind.map_or(base.kind, |(_, kind)| *kind),
            on: node.text_of("on").map_or(base.on, Channel::parse),
            artifact: node.get("artifact").and_then(Node::template),
            steps: node.texts_of("steps"),
            extract: node.items_of("extract").filter_map(Extract::load).collect(),
            compare: node.get("compare").and_then(Compare::load).unwrap_or(Compare::Exact),
            options: match node.get("options").and_then(Command::words) {
                Some(Command::Words(words)) => words,
                _ => Vec::new(),
            },
        };
        if let Some(on) = node.get("on").filter(|_| check.artifact.is_some()) {
            on.report_key(Diagnostic::new("state `on` or `artifact`, not both"));
        }
        if let Some(options) = node.get("options").filter(|_| check.kind != Kind::FileCheck) {
            options.report_key(Diagnostic::new("`options` goes with `check = \"filecheck\"`"));
        }
        if let Some(compare) = node.get("compare").filter(|_| check.kind != Kind::Equals) {
            compare.report_key(Diagnostic::new("`compare` goes with `check = \"equals\"`"));
        }
        Some(check)
    }
}

impl Extract {
    fn load(node: Node) -> Option<Self> {
        let pattern = if node.is_table() { node.need("pattern")? } else { node }.regex()?;
        Some(Self { pattern, with: node.text_of("with").map(str::to_owned), first: node.is_set("first") })
    }
}

impl Compare {
    fn load(node: Node) -> Option<Self> {
        match (node.text(), node.get("tolerance")) {
            (Some("json"), _) => Some(Self::Json),
            (Some("unordered"), _) => Some(Self::Unordered),
            (Some("set"), _) => Some(Self::Set),
            (Some(_), _) => Some(Self::Exact),
            (None, Some(tolerance)) if node.get("run").is_some() => {
                tolerance.report_key(Diagnostic::new("state a `tolerance` or a command, not both"));
                None
            }
            (None, Some(tolerance)) => tolerance.number().map(Self::Within),
            (None, None) => Command::of(node).map(Self::Command),
        }
    }
}
