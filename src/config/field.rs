//! `[suite.X.fields]`: where each field comes from, how it is decoded, and what it means.

use std::sync::Arc;

use bstr::BString;
use regex::bytes::Regex;

use super::check::{self, Channel, CheckSpec, Kind};
use super::document::Node;
use super::shape::{Shape, either, key, list, map, table, texts};
use super::template::Template;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug, Default)]
pub struct FieldSpec {
    pub name: Arc<str>,
    /// What tables, metadata and directives call it, if not its name.
    pub key: Option<String>,
    /// Sidecar names, of which the first that exists is used. `None` leaves it to the reader.
    pub files: Option<Vec<Template>>,
    /// A command gets its file's path, not the content.
    pub path: bool,
    /// A value written in place is a file's name. For `source` it is otherwise the program.
    pub names_file: bool,
    /// What `{name:path}` calls the file that it makes.
    pub save_as: Option<Template>,
    pub split: Option<Split>,
    pub comment: Option<String>,
    pub from: Vec<Piece>,
    pub capture: Option<Regex>,
    pub replace: Vec<(BString, Replacement)>,
    pub decode: Option<Decode>,
    pub required: bool,
    pub values: Vec<String>,
    pub check: Option<CheckSpec>,
    /// For `env`: the steps that get it, or `all`; none means the last.
    pub steps: Vec<String>,
    /// The suite wrote this field's entry itself.
    pub declared: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Split {
    Lines,
    Words,
    Shell,
    At(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decode {
    Escapes,
    Hex,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(Template),
    File(Template),
}

#[derive(Clone, Debug)]
pub enum Replacement {
    Text(Template),
    Bytes(BString),
}

const STREAMS: [(&str, Channel); 3] =
    [("stdout", Channel::Stdout), ("stderr", Channel::Stderr), ("output", Channel::Output)];
const SUFFIXES: [(&str, Kind); 5] = [
    ("", Kind::Equals),
    ("_contains", Kind::Contains),
    ("_excludes", Kind::Excludes),
    ("_matches", Kind::Matches),
    ("_forbids", Kind::Forbids),
];
const TEXTS: [&str; 12] = [
    "source", "stdin", "exit", "reject", "timeout", "xfail", "skip", "omit", "error", "class", "section",
    "title",
];
const LISTS: [&str; 7] = ["args", "env", "tags", "engines", "trips", "creates", "never_creates"];

/// The fields that every suite has.
pub fn builtins() -> Vec<FieldSpec> {
    let named = |name: &str| FieldSpec { name: name.into(), ..FieldSpec::default() };
    let mut fields: Vec<FieldSpec> = TEXTS.into_iter().map(named).collect();
    fields[0].path = true;
    fields.extend(LISTS.map(|name| FieldSpec {
        split: Some(if matches!(name, "tags" | "engines" | "trips") { Split::Words } else { Split::Lines }),
        comment: (name != "args").then(|| "#".to_owned()),
        ..named(name)
    }));
    for (stream, channel) in STREAMS {
        fields.extend(SUFFIXES.map(|(suffix, kind)| FieldSpec {
            split: kind.takes_list().then_some(Split::Lines),
            check: Some(CheckSpec::new(kind, channel.clone())),
            ..named(&format!("{stream}{suffix}"))
        }));
    }
    fields
}

pub fn builtin(name: &str) -> Option<FieldSpec> {
    builtins().into_iter().find(|field| &*field.name == name)
}

pub(super) fn shape() -> Shape {
    let piece = either([
        Shape::Text,
        table([key(
            "file",
            Shape::Text,
            "A file whose content is this part; with a list in its name, one for each item.",
        )]),
    ]);
    let mut keys = vec![
        key("file", texts(), "The sidecar's name; of several, the first that exists."),
        key("key", Shape::Text, "What tables, metadata and directives call the field."),
        key("path", Shape::Flag, "The value names a file, from the case's directory."),
        key(
            "save_as",
            Shape::Text,
            "The name of the file in scratch that holds a value with no file of its own.",
        ),
        key("split", Shape::Text, "Makes a list: `lines`, `words`, `shell`, or a separator."),
        key("comment", Shape::Text, "Lines that start with this are dropped."),
        key("from", either([piece.clone(), list(piece)]), "Builds the value from other fields and files."),
        key("capture", Shape::Text, "Keeps the first group of this regex; with no match there is no value."),
        key(
            "replace",
            map(either([Shape::Text, list(Shape::Number)])),
            "Text to replace, with text or bytes.",
        ),
        key("decode", Shape::Choice(&["escapes", "hex"]), "How the value is spelled."),
        key("required", Shape::Flag, "Every case must have it."),
        key("values", list(Shape::Text), "The values that it can have."),
    ];
    keys.extend(check::keys());
    either([texts(), Shape::Flag, table(keys)])
}

impl FieldSpec {
    /// Whether a case that has it states something to check.
    pub fn is_expectation(&self) -> bool {
        self.check.is_some()
            || matches!(&*self.name, "exit" | "reject" | "trips" | "creates" | "never_creates")
    }

    pub(super) fn configure(&mut self, node: Node) {
        self.declared = node.flag() != Some(false);
        if !node.is_table() {
            if node.flag() != Some(true) {
                self.files = Some(node.items().filter_map(sidecar_name).collect());
            }
            return;
        }
        self.files = node.get("file").map(|names| names.items().filter_map(sidecar_name).collect());
        self.key = node.text_of("key").map(str::to_owned);
        self.path = node.get("path").and_then(Node::flag).unwrap_or(self.path);
        self.names_file = node.is_set("path");
        self.save_as = node.get("save_as").and_then(Node::template);
        self.from = node.items_of("from").filter_map(Piece::load).collect();
        self.capture = node.get("capture").and_then(Node::regex);
        self.replace = node.entries_of("replace").filter_map(replacement).collect();
        self.decode =
            node.text_of("decode").map(|name| if name == "hex" { Decode::Hex } else { Decode::Escapes });
        self.required = node.is_set("required");
        self.values = node.texts_of("values");
        self.comment = node.text_of("comment").map(str::to_owned).or(self.comment.take());
        if &*self.name == "env" {
            self.steps = node.texts_of("steps");
        } else {
            self.check = CheckSpec::load(node, self.check.take());
        }
        let takes_list = self.check.as_ref().map(|check| check.kind.takes_list());
        self.split = node.get("split").and_then(Split::load).or(match takes_list {
            Some(takes_list) => takes_list.then_some(Split::Lines),
            None => self.split.take(),
        });
    }
}

/// A sidecar's name knows only the case's `{stem}` and `{name}`.
pub fn sidecar_name(node: Node) -> Option<Template> {
    let template = node.accept(Template::parse(node.text()?))?;
    if let Some(name) = template.names().find(|name| !matches!(*name, "stem" | "name")) {
        let problem = Diagnostic::new(format!("a file's name cannot use `{{{name}}}`"));
        node.report(problem.suggest(name, ["stem", "name"]));
    }
    Some(template)
}

fn replacement((from, to): (&str, Node)) -> Option<(BString, Replacement)> {
    if from.is_empty() {
        to.report_key(Diagnostic::new("the text to replace is empty"));
    }
    if !to.is_list() {
        return Some((from.into(), Replacement::Text(to.template()?)));
    }
    let byte = |node: Node| {
        let byte = u8::try_from(node.number()? as i64);
        node.accept(byte.map_err(|_| Diagnostic::new("a byte is from 0 to 255")))
    };
    Some((from.into(), Replacement::Bytes(to.items().filter_map(byte).collect::<Vec<_>>().into())))
}

impl Piece {
    fn load(node: Node) -> Option<Self> {
        if node.is_table() {
            node.need("file")?.template().map(Self::File)
        } else {
            node.template().map(Self::Text)
        }
    }

    pub fn template(&self) -> &Template {
        let (Self::Text(template) | Self::File(template)) = self;
        template
    }
}

impl Split {
    fn load(node: Node) -> Option<Self> {
        Some(match node.text()? {
            "lines" => Self::Lines,
            "words" => Self::Words,
            "shell" => Self::Shell,
            word if word.chars().all(char::is_alphabetic) => {
                let problem = Diagnostic::new(format!("`{word}` is not a way to split"));
                node.report(problem.suggest(word, ["lines", "words", "shell"]));
                return None;
            }
            separator => Self::At(separator.to_owned()),
        })
    }
}
