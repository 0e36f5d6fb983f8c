//! `crosscheck.toml` to a validated [`Project`]. Every error is reported at once.

mod check;
pub mod command;
mod condition;
mod document;
mod engine;
pub mod evidence;
pub mod field;
mod filter;
pub mod fuzz;
pub mod gate;
mod globs;
pub mod grammar;
mod inherit;
pub mod keystrokes;
mod names;
mod rule;
pub mod shape;
pub mod stage;
mod suite;
pub mod template;
pub mod terminal;
mod variable;

use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use check::{Channel, CheckSpec, Compare, Extract, Kind};
pub use command::{Command, StepSpec};
pub use condition::Condition;
pub use document::{Node, regex};
pub use engine::{Engine, Framing};
pub use field::FieldSpec;
pub use filter::{Detector, Effect, Normalize, Normalizer};
pub use globs::Globs;
pub use rule::Assignment;
pub use suite::{ACCEPTS, CopySpec, Cwd, Suite};
pub use template::Template;
pub use variable::{BUILT_IN, Setting, Variable};

use crate::diagnostic::{Diagnostic, Place, Result};
use document::Document;
use shape::{Shape, key, map, table};

pub const FILE_NAME: &str = "crosscheck.toml";

#[derive(Debug)]
pub struct Project {
    /// The config's directory: absolute, with links resolved.
    pub root: PathBuf,
    /// A shell command that builds the engines.
    pub build: Option<String>,
    pub vars: Vec<Variable>,
    /// The arguments of `--var` that would repeat this run's overrides.
    pub overrides: Vec<String>,
    pub probes: Vec<Probe>,
    pub engines: Vec<Engine>,
    pub suites: Vec<Suite>,
    pub gates: gate::Gates,
    pub fuzzers: Vec<fuzz::Fuzzer>,
    pub evidence: Vec<evidence::Evidence>,
    /// The project's own environment variables for options.
    pub aliases: Vec<Alias>,
    /// Every name in a template or a condition, with what it is compared to and where.
    pub uses: Vec<(String, Option<String>, Place)>,
}

#[derive(Debug)]
pub struct Probe {
    pub name: String,
    pub command: Command,
}

#[derive(Debug)]
pub struct Alias {
    pub option: String,
    pub env: String,
    pub place: Place,
}

/// Every key of the config.
pub fn shape() -> Shape {
    table([
        key("build", Shape::Text, "A shell command that builds the engines, for `watch` and `bisect`."),
        key("var", map(variable::shape()), "Variables and switches, which a run can override."),
        key("probe", map(command::shape()), "Commands whose success or output conditions can test."),
        key("engine", map(table(engine::keys())), "Ways to run cases."),
        key("suite", map(table(suite::keys())), "Sets of cases."),
        key("fuzz", map(table(fuzz::keys())), "Ways to make up inputs for a suite's engines."),
        gate::stage_key(),
        gate::gate_key(),
        gate::changed_key(),
        key("evidence", map(evidence::shape()), "Tables that tie features to cases, which have to pass."),
        key("option_env", map(Shape::Text), "The project's own environment variables for options."),
    ])
}

/// The nearest config in `dir` or above it.
pub fn find(dir: &Path) -> Result<PathBuf> {
    let found = dir.ancestors().map(|dir| dir.join(FILE_NAME)).find(|file| file.exists());
    found.ok_or_else(|| {
        Diagnostic::new(format!("there is no {FILE_NAME} in {} or above it", dir.display()))
            .help("`crosscheck init` writes one")
    })
}

pub fn seconds(number: f64) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(number).ok().filter(|_| number <= 1e9);
    duration.ok_or_else(|| Diagnostic::new("expected a number of seconds, from 0 to 1000000000"))
}

impl Project {
    pub fn load(file: &Path) -> Result<Self, Vec<Diagnostic>> {
        let unreadable = |error| Diagnostic::io("read", file.display(), &error);
        let content = std::fs::read_to_string(file).map_err(unreadable)?;
        let dir = file.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let root = dir.canonicalize().map_err(unreadable)?;
        Self::parse(&root, &file.file_name().unwrap_or_default().to_string_lossy(), &content)
    }

    pub fn parse(root: &Path, file: &str, content: &str) -> Result<Self, Vec<Diagnostic>> {
        let content = content.trim_start_matches('\u{feff}');
        let (problems, uses, lists) = Default::default();
        let document = Document { file, root, content, problems, uses, lists };
        let (top, syntax_errors) = DeTable::parse_recoverable(content);
        for error in &syntax_errors {
            document.report(Diagnostic::new(error.message()), error.span().unwrap_or_default());
        }
        let project = syntax_errors.is_empty().then(|| {
            let mut top = top.into_inner();
            inherit::expand(&mut top, "engine", &document);
            inherit::expand(&mut top, "suite", &document);
            let top = Spanned::new(0..0, DeValue::Table(top));
            Self::read(Node::top(&document, &top))
        });
        let mut problems = document.problems.take();
        let mut seen = std::collections::HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        problems.sort_by(|a, b| a.place.cmp(&b.place));
        project.filter(|_| problems.is_empty()).ok_or(problems)
    }

    fn read(top: Node) -> Self {
        shape().check(top);
        let probe = |(name, node): (&str, Node)| {
            variable::check_name(name, node);
            Some(Probe { name: name.to_owned(), command: Command::load(node)? })
        };
        let alias = |(option, node): (&str, Node)| {
            Some(Alias { option: option.to_owned(), env: node.text()?.to_owned(), place: node.place() })
        };
        let mut project = Self {
            root: top.root().to_owned(),
            build: top.text_of("build").map(str::to_owned),
            vars: top.entries_of("var").filter_map(|(name, node)| Variable::load(name, node)).collect(),
            overrides: Vec::new(),
            probes: top.entries_of("probe").filter_map(probe).collect(),
            engines: top.entries_of("engine").map(|(name, node)| Engine::load(name, node)).collect(),
            suites: Vec::new(),
            gates: gate::Gates::default(),
            fuzzers: Vec::new(),
            evidence: top
                .entries_of("evidence")
                .filter_map(|(_, node)| evidence::Evidence::load(node))
                .collect(),
            uses: Vec::new(),
            aliases: top.entries_of("option_env").filter_map(alias).collect(),
        };
        let (shared_uses, _) = (top.take_uses(), top.take_lists());
        let written = project.engines.len();
        let mut own_uses = Vec::new();
        for (name, node) in top.entries_of("suite") {
            project.suites.push(Suite::load(name, node, &mut project.engines, written));
            own_uses.push(top.take_uses());
        }
        if !project.suites.is_empty() {
            names::check_uses(top, &project, &project.suites, &shared_uses);
        }
        for (index, (_, node)) in top.entries_of("suite").enumerate() {
            names::check_uses(top, &project, &project.suites[index..=index], &own_uses[index]);
            names::check_suite(node, &project, &project.suites[index]);
            let uses = || shared_uses.iter().chain(own_uses.iter().flatten());
            names::check_unused(node, &project.suites[index], |name| uses().any(|u| u.name == name));
        }
        project.fuzzers = fuzz::load(top, &project);
        project.gates = gate::Gates::load(top, &project);
        let place =
            |at| Place::new(top.document().file, crate::text::line_at(top.document().content.as_bytes(), at));
        let uses = shared_uses.into_iter().chain(own_uses.into_iter().flatten());
        project.uses = uses.map(|found| (found.name, found.literal, place(found.span.start))).collect();
        project
    }

    pub fn uses(&self, name: &str) -> bool {
        self.uses.iter().any(|(used, ..)| used == name)
    }

    /// The names of the steps that a job of `suite` can have.
    pub fn step_names<'a>(&'a self, suite: &'a Suite) -> Vec<&'a str> {
        let of_engines = suite.engines.iter().map(|index| &self.engines[*index].steps);
        let lists = of_engines.chain(suite.rules.iter().filter_map(|rule| rule.steps.as_ref()));
        lists.flatten().filter_map(|step| step.name.as_deref()).chain(["run"]).collect()
    }

    /// Where crosscheck keeps its own files. It can always be deleted.
    pub fn state_dir(&self) -> PathBuf {
        self.root.join(".crosscheck")
    }

    /// A directory of the state, made if need be.
    pub fn make_state_dir(&self, name: &str) -> std::io::Result<PathBuf> {
        let dir = self.state_dir().join(name);
        std::fs::create_dir_all(&dir)?;
        let ignore = self.state_dir().join(".gitignore");
        // A full disk may have left it empty.
        if !ignore.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            std::fs::write(ignore, "*\n")?;
        }
        Ok(dir)
    }
}
