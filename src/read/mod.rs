//! Readers turn a tree into cases. They fill fields, and know nothing of running.

mod dirs;
mod escaped;
mod files;
mod inline;
mod lines;
mod lit;
mod markdown;
mod metadata;
mod program;
mod rows;
mod sections;
mod sidecar;
mod spec;
mod stated;
mod stray;
pub mod table;
mod transcripts;
mod variants;
mod walk;

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use bstr::BString;

pub use dirs::DEFAULTS as FIXTURE_FILES;
pub use markdown::{Block, Page};
pub use stray::retain_real_strays;

use crate::case::Case;
use crate::config::shape::Key;
use crate::config::{Command, FieldSpec, Globs, Node, Project, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::paths;

pub trait Reader: Debug + Send + Sync {
    /// Adds cases, or fields to the cases of the readers before it.
    fn read(&self, context: &Context, found: &mut Found);

    /// Adds the fields that the reader fills to those of its suite.
    fn declare(&self, _fields: &mut Vec<FieldSpec>) {}

    /// False for a reader that only works on other readers' cases.
    fn finds_cases(&self) -> bool {
        true
    }

    /// Whether it looks for the files that the suite's fields name.
    fn reads_sidecars(&self) -> bool {
        false
    }

    /// The case that files named after `stem` would be, if the layout has room for a new one.
    fn new_case(&self, _context: &Context, _stem: &str) -> Option<Case> {
        None
    }

    /// For cases that bring their own steps: the engine that runs them unless the suite names some.
    fn own_engine(&self) -> Option<&'static str> {
        None
    }

    /// Likely slips in a case that do not stop a run. Only `lint` asks for them.
    fn lint(&self, _context: &Context, _case: &Case) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// A reader's keys in a suite's table, and how to make it from that table if the suite uses it.
type Registration = (fn() -> Vec<Key>, fn(Node) -> Option<Box<dyn Reader>>);

/// In the order that they run.
const READERS: &[Registration] = &[
    (files::keys, files::load),
    (dirs::keys, dirs::load),
    (lit::keys, lit::load),
    (spec::keys, spec::load),
    (markdown::keys, markdown::load),
    (sections::keys, sections::load),
    (transcripts::keys, transcripts::load),
    (rows::cases::keys, rows::cases::load),
    (rows::join::keys, rows::join::load),
    (metadata::keys, metadata::load),
    (metadata::front_matter::keys, metadata::front_matter::load),
    (inline::keys, inline::load),
    (variants::keys, variants::load),
];

pub fn keys() -> Vec<Key> {
    READERS.iter().flat_map(|(keys, _)| keys()).collect()
}

pub fn load(suite: Node) -> Vec<Box<dyn Reader>> {
    let readers: Vec<_> = READERS.iter().filter_map(|(_, load)| load(suite)).collect();
    let finders = readers.iter().filter(|reader| reader.finds_cases()).count();
    if finders > 1 {
        suite.report_key(
            Diagnostic::new("this suite has more than one source of cases").help("make a suite for each"),
        );
    } else if finders == 0 && !suite.has_problems() {
        let problem = Diagnostic::new("this suite does not say where its cases are");
        suite.report_key(problem.help("add a reader, such as files = \"tests/**/*.my\""));
    }
    readers
}

pub struct Context<'a> {
    pub project: &'a Project,
    pub suite: &'a Suite,
    /// If set, only cases at or below these paths are wanted, and a reader may leave out others.
    pub only: Option<&'a [String]>,
    pub commands: &'a dyn Commands,
}

/// Runs the commands that readers get cases from.
pub trait Commands {
    /// What the command prints, if it succeeds.
    fn output(&self, suite: &Suite, command: &Command) -> Result<BString>;
}

#[derive(Debug, Default)]
pub struct Found {
    pub cases: Vec<Case>,
    pub problems: Vec<Diagnostic>,
    /// Problems that stand only if no suite reads the file at their place, and git keeps it.
    pub strays: Vec<Diagnostic>,
}

impl Context<'_> {
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// The files that match, in order, less those that the suite ignores or that are not wanted.
    pub fn files(&self, globs: &Globs, found: &mut Found) -> Vec<Arc<str>> {
        let mut files = Vec::new();
        walk::each_dir(self, globs, found, &mut |dir, _| {
            let paths = dir.files.iter().map(|name| paths::join(&dir.path, name));
            files.extend(paths.filter(|path| globs.matches(path) && !self.ignores(path)).map(Arc::from));
        });
        files
    }

    /// Hands `read` the content of each of [`Context::files`], which must be made of lines.
    fn read_each(
        &self,
        globs: &Globs,
        found: &mut Found,
        read: impl Fn(&Arc<str>, &[u8], &mut Found) -> Result<()>,
    ) {
        for file in self.files(globs, found) {
            let outcome = lines::read(self, &file).and_then(|content| read(&file, &content, found));
            found.problems.extend(outcome.err());
        }
    }

    /// Like [`Context::files`], whatever is wanted.
    pub fn all_files(&self, globs: &Globs, found: &mut Found) -> Vec<Arc<str>> {
        Context { only: None, ..*self }.files(globs, found)
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        std::fs::read(self.root().join(file)).map_err(|error| Diagnostic::io("read", file, &error))
    }

    /// The name of the case at `path`.
    pub fn name(&self, path: &Arc<str>) -> Arc<str> {
        match self.suite.base.as_str() {
            "" => path.clone(),
            base => paths::below(path, base)
                .filter(|name| !name.is_empty())
                .map_or_else(|| path.clone(), Arc::from),
        }
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.suite.ignore.covers(path)
    }

    /// The engines that a case may name: the suite's own, and those that it only knows of.
    pub fn engine_names(&self) -> impl Iterator<Item = &str> {
        let own = self.suite.engines.iter().map(|index| &*self.project.engines[*index].name);
        own.chain(self.suite.other_engines.iter().map(String::as_str))
    }

    /// Refuses a name that no value can be for: one that is neither an engine nor a variant.
    fn check_engine(&self, name: &str) -> Result<()> {
        let variants = self.suite.field("variant").into_iter().flat_map(|spec| &spec.values);
        let mut known = self.engine_names().chain(variants.map(String::as_str));
        if known.any(|known| known == name) { Ok(()) } else { Err(self.unknown_engine(name)) }
    }

    pub fn unknown_engine(&self, name: &str) -> Diagnostic {
        let problem = Diagnostic::new(format!("the suite `{}` has no engine `{name}`", self.suite.name));
        problem.suggest(name, self.engine_names())
    }

    /// All of the suite's cases.
    pub fn read_suite(&self) -> Found {
        let mut found = Found::default();
        found.problems.extend(self.unread_sidecar());
        self.suite.readers.iter().for_each(|reader| reader.read(self, &mut found));
        found
    }

    fn unread_sidecar(&self) -> Option<Diagnostic> {
        if self.suite.readers.iter().any(|reader| reader.reads_sidecars()) {
            return None;
        }
        let has_file = |field: &&FieldSpec| field.files.as_ref().is_some_and(|names| !names.is_empty());
        let name = &self.suite.fields.iter().find(has_file)?.name;
        let problem = Diagnostic::new(format!("nothing would read the file of `{name}`"));
        let help = "only `files` and `dirs` have sidecars; `join` adds a table to those";
        Some(problem.help(help).at(&self.suite.place))
    }
}
