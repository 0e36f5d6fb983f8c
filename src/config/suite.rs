//! `[suite.X]`: where cases come from, which engines run them, and their defaults.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::command::{self, Env};
use super::document::Node;
use super::engine::Engine;
use super::field::{self, FieldSpec};
use super::filter::{self, Detector, Normalizer};
use super::globs::Globs;
use super::rule::{self, Assignment, Rule};
use super::shape::{Key, Shape, either, key, list, map, table, texts, value};
use super::template::Template;
use super::variable;
use crate::diagnostic::{Diagnostic, Place};
use crate::read::{self, Reader};

#[derive(Debug)]
pub struct Suite {
    pub name: Arc<str>,
    pub place: Place,
    pub readers: Vec<Box<dyn Reader>>,
    /// Indexes into the project's engines.
    pub engines: Vec<usize>,
    pub other_engines: Vec<String>,
    pub ignore: Globs,
    pub base: String,
    pub fields: Vec<FieldSpec>,
    field_index: HashMap<Arc<str>, usize>,
    pub defaults: Vec<Assignment>,
    pub rules: Vec<Rule>,
    pub normalizers: Vec<Normalizer>,
    pub detectors: Vec<Detector>,
    pub cwd: Cwd,
    pub copies: Vec<CopySpec>,
    pub env: Env,
    pub pass_env: Vec<String>,
    pub timeout: Duration,
    pub grace: Duration,
    pub max_output: usize,
    pub shell_status: bool,
    pub oracle: Option<usize>,
    /// The fields that engines must agree on where a case does not state them.
    pub agree: Vec<String>,
    pub ratchet: Option<String>,
    /// The files that conditions name with `listed`.
    pub lists: Vec<String>,
    pub cache: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cwd {
    Scratch,
    Root,
    Case,
}

#[derive(Debug)]
pub struct CopySpec {
    pub from: Template,
    pub to: Option<Template>,
    pub link: bool,
}

/// In `agree`: only whether the engine accepts the case.
pub const ACCEPTS: &str = "accepts";

pub(super) fn keys() -> Vec<Key> {
    let copy = either([
        Shape::Text,
        table([
            key("from", Shape::Text, "A file or directory, from the root."),
            key("to", Shape::Text, "Its path in scratch; default its own name."),
            key("link", Shape::Flag, "Make a symbolic link in place of a copy."),
        ]),
    ]);
    let mut keys = read::keys();
    keys.extend([
        key("extends", Shape::Text, "A suite that this one starts as a copy of."),
        key("engines", texts(), "The engines that run it; default all."),
        key("other_engines", texts(), "Engines that cases may name and that are not run."),
        key("ignore", texts(), "Globs of files and directories to pass over."),
        key("base", Shape::Text, "The directory that case names start from; default the root."),
        key("source", texts(), "Short for `fields.source`: the program's file name."),
        key("fields", map(field::shape()), "Renames, reinterprets and declares fields."),
        key("defaults", map(value()), "Values for fields that a case does not state; `false` is unchecked."),
        key("rule", list(rule::shape()), "Sets fields or steps where a condition holds."),
        key("cwd", Shape::Choice(&["scratch", "root", "case"]), "Where jobs run; default scratch."),
        key("copy", either([copy.clone(), list(copy)]), "What each job finds in its scratch directory."),
        command::env_key(),
        key("pass_env", texts(), "Variables of the caller to pass through."),
        key("timeout", Shape::Number, "Seconds for each step; default 60, and 0 is unlimited."),
        key("grace", Shape::Number, "Seconds from SIGTERM to SIGKILL after a timeout; default 1."),
        key("max_output", Shape::Number, "The most bytes on a stream or in an artifact; default 16 MiB."),
        key("shell_status", Shape::Flag, "An expected status of 128+N names signal N."),
        key("oracle", Shape::Text, "The engine whose results are expected where a case states none."),
        key(
            "agree",
            either([Shape::Flag, texts()]),
            "What engines must agree on, with the oracle or each other.",
        ),
        key("ratchet", Shape::Text, "A file that lists the jobs that have to pass."),
        key("cache", Shape::Flag, "False runs every job every time."),
    ]);
    keys.extend(filter::keys());
    keys
}

impl Suite {
    /// A suite with no cases and the default settings, for commands that belong to no case.
    pub fn bare(name: &str, place: Place) -> Self {
        Self { place, ..super::document::with_empty_table(|node| Self::load(name, node, &mut Vec::new(), 0)) }
    }

    pub(super) fn load(name: &str, node: Node, engines: &mut Vec<Engine>, written: usize) -> Self {
        let mut fields = fields(node);
        let readers = read::load(node);
        readers.iter().for_each(|reader| reader.declare(&mut fields));
        let chosen = match (node.get("engines"), readers.iter().find_map(|r| r.own_engine())) {
            (Some(names), _) => names.items().filter_map(|name| engine_index(name, engines)).collect(),
            (None, Some(own)) => {
                let index = engines.iter().position(|engine| &*engine.name == own);
                vec![index.unwrap_or_else(|| {
                    engines.push(Engine::bare(own, node.place()));
                    engines.len() - 1
                })]
            }
            (None, None) => (0..written).collect(),
        };
        let oracle = node.get("oracle").and_then(|name| engine_index(name, engines));
        // The oracle comes first, so that its result is there for the others.
        let mut engines = Vec::new();
        for index in oracle.into_iter().chain::<Vec<usize>>(chosen) {
            if !engines.contains(&index) {
                engines.push(index);
            }
        }
        if engines.is_empty() && node.items_of("engines").next().is_none() {
            let problem = Diagnostic::new(format!("no engine runs the suite `{name}`"));
            node.report_key(problem.help("add one, such as [engine.interp] with run = \"mylang {source}\""));
        }
        if let Some(oracle) = node.get("oracle").filter(|_| oracle.is_some() && engines.len() == 1) {
            oracle.error("the oracle is the suite's only engine, so it would only agree with itself");
        }
        let seconds =
            |name, default| node.get(name).and_then(Node::seconds).unwrap_or(Duration::from_secs(default));
        Self {
            name: name.into(),
            place: node.place(),
            readers,
            engines,
            other_engines: node.texts_of("other_engines"),
            ignore: node.get("ignore").map(Globs::load).unwrap_or_default(),
            base: crate::paths::join("", node.text_of("base").unwrap_or(".")),
            field_index: fields.iter().enumerate().map(|(i, field)| (field.name.clone(), i)).collect(),
            defaults: node.entries_of("defaults").filter_map(|e| Assignment::load(e, &fields)).collect(),
            rules: node.items_of("rule").map(|rule| Rule::load(rule, &fields)).collect(),
            normalizers: filter::normalizers(node),
            detectors: filter::detectors(node),
            cwd: match node.text_of("cwd") {
                Some("root") => Cwd::Root,
                Some("case") => Cwd::Case,
                _ => Cwd::Scratch,
            },
            copies: node.items_of("copy").filter_map(CopySpec::load).collect(),
            env: command::env(node),
            pass_env: node.texts_of("pass_env"),
            timeout: seconds("timeout", 60),
            grace: seconds("grace", 1),
            max_output: node.get("max_output").and_then(Node::count).unwrap_or(16 << 20),
            shell_status: node.is_set("shell_status"),
            oracle,
            agree: agree(node, &fields),
            ratchet: node.text_of("ratchet").map(str::to_owned),
            cache: node.get("cache").and_then(Node::flag).unwrap_or(true),
            fields,
            lists: node.take_lists(),
        }
    }

    pub fn field(&self, name: &str) -> Option<&FieldSpec> {
        self.field_index.get(name).map(|index| &self.fields[*index])
    }

    /// The field that a table, a metadata file or a directive calls `key`.
    pub fn field_for_key(&self, key: &str) -> Option<&FieldSpec> {
        self.fields.iter().find(|field| field.key.as_deref() == Some(key)).or_else(|| self.field(key))
    }

    /// Whether a job's verdict needs the case's other jobs.
    pub fn compares_engines(&self) -> bool {
        !self.agree.is_empty()
    }

    /// The field that holds a program's output: `output` if the suite declares it.
    pub fn main_stream(&self) -> &'static str {
        if self.field("output").is_some_and(|field| field.declared) { "output" } else { "stdout" }
    }
}

fn fields(node: Node) -> Vec<FieldSpec> {
    let mut fields = field::builtins();
    for (name, entry) in node.entries_of("fields") {
        variable::check_name(name, entry);
        if rule::RESERVED.contains(&name) {
            entry.report_key(
                Diagnostic::new(format!("`{name}` is a key of rules")).help("choose another name"),
            );
        }
        let index = fields.iter().position(|field| &*field.name == name).unwrap_or_else(|| {
            fields.push(FieldSpec { name: name.into(), ..FieldSpec::default() });
            fields.len() - 1
        });
        fields[index].configure(entry);
    }
    if let Some(source) = node.get("source") {
        fields[0].files = Some(source.items().filter_map(field::sidecar_name).collect());
    }
    fields
}

fn agree(node: Node, fields: &[FieldSpec]) -> Vec<String> {
    let merged = fields.iter().any(|field| &*field.name == "output" && field.declared);
    let streams: &[&str] = if merged { &["output", "exit"] } else { &["stdout", "stderr", "exit"] };
    let agree = node.get("agree");
    match agree.and_then(Node::flag) {
        Some(true) => return streams.iter().map(|name| (*name).to_owned()).collect(),
        None if agree.is_some() => {}
        _ if node.get("oracle").is_some() => return streams.iter().map(|name| (*name).to_owned()).collect(),
        _ => return Vec::new(),
    }
    let comparable = |field: &&FieldSpec| field.check.as_ref().is_some_and(|c| c.kind == super::Kind::Equals);
    let known: Vec<&str> =
        fields.iter().filter(comparable).map(|f| &*f.name).chain(["exit", ACCEPTS]).collect();
    for item in node.items_of("agree") {
        if let Some(name) = item.text().filter(|name| !known.contains(name)) {
            item.report(Diagnostic::new(format!("engines cannot agree on `{name}`")).suggest(name, &known));
        }
    }
    node.texts_of("agree")
}

fn engine_index(node: Node, engines: &[Engine]) -> Option<usize> {
    let name = node.text()?;
    let index = engines.iter().position(|engine| &*engine.name == name);
    node.accept(index.ok_or_else(|| {
        Diagnostic::new(format!("there is no engine `{name}`")).suggest(name, engines.iter().map(|e| &e.name))
    }))
}

impl CopySpec {
    fn load(node: Node) -> Option<Self> {
        let from = if node.is_table() { node.need("from")? } else { node }.template()?;
        Some(Self { from, to: node.get("to").and_then(Node::template), link: node.is_set("link") })
    }
}
