//! `[stage.X]`: suites, a command or a fixed point, and what it waits for.

use std::time::Duration;

use super::command::{self, Env, StepSpec};
use super::document::Node;
use super::shape::{Key, Shape, key, texts};
use super::{Condition, Project, Template, names};
use crate::diagnostic::{Diagnostic, Place};

/// In a fixed point's steps: the generation that they start from, and the one that they write.
pub const PREVIOUS: &str = "previous";
pub const NEXT: &str = "next";

#[derive(Debug)]
pub struct Stage {
    pub name: String,
    pub place: Place,
    pub work: Work,
    /// Indexes of other stages.
    pub needs: Vec<usize>,
    pub when: Option<Condition>,
    pub requires: Vec<Template>,
    pub optional: bool,
    /// Why it runs only when it is named.
    pub manual: Option<String>,
    pub env: Env,
    pub timeout: Option<Duration>,
    /// Not in the config: it stands for a suite that no stage covers.
    pub is_implied: bool,
}

#[derive(Debug)]
pub enum Work {
    Suites(Suites),
    Command(Vec<StepSpec>),
    /// An index into the project's fuzzers.
    Fuzz(usize),
    FixedPoint {
        seed: Template,
        steps: Vec<StepSpec>,
    },
}

#[derive(Debug)]
pub struct Suites {
    pub names: Vec<String>,
    /// None means all.
    pub engines: Vec<String>,
}

pub(super) fn keys() -> Vec<Key> {
    let mut keys = command::steps_keys();
    keys.extend([
        key("suites", texts(), "The suites that the stage runs."),
        key("fuzz", Shape::Text, "The fuzzer that the stage runs, with fixed seeds."),
        key("engines", texts(), "Runs the suites on these engines only."),
        key(
            "seed",
            Shape::Text,
            "Makes a fixed point of this file: the steps turn `{previous}` into `{next}`.",
        ),
        key("needs", texts(), "The stages that must pass first."),
        key("when", Shape::Text, "The stage runs only where this condition holds."),
        key("requires", texts(), "Programs, paths and probes without which the stage cannot run."),
        key(
            "optional",
            Shape::Flag,
            "Skip the stage if something that it requires is missing, unless CI is set.",
        ),
        key("manual", Shape::Text, "Why the stage is in no gate, and runs only when it is named."),
        command::env_key(),
        key("timeout", Shape::Number, "Seconds for each command (default 3600), or for the suites together."),
    ]);
    keys
}

/// The stages of the config, in its order.
pub(super) fn load_all(top: Node, project: &Project) -> Vec<Stage> {
    let known: Vec<&str> = top.entries_of("stage").map(|(name, _)| name).collect();
    let load = |(name, node)| Stage::load(name, node, &known, project);
    let stages: Vec<Stage> = top.entries_of("stage").map(load).collect();
    if let Some(cycle) = find_cycle(&stages) {
        let path: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(|index| known[*index]).collect();
        let problem = Diagnostic::new(format!("these stages wait for each other: {}", path.join(" -> ")));
        top.document().problems.borrow_mut().push(problem.at(&stages[cycle[0]].place));
    }
    stages
}

/// A stage for each suite that some engine would otherwise never run in a gate.
pub(super) fn implied(stages: &[Stage], project: &Project) -> Vec<Stage> {
    let mut implied = Vec::new();
    for suite in &project.suites {
        let engines = suite.engines.iter().map(|index| project.engines[*index].name.to_string());
        let is_covered = |engine: &String| stages.iter().any(|stage| stage.runs(&suite.name, engine));
        let engines: Vec<String> = engines.filter(|engine| !is_covered(engine)).collect();
        if engines.is_empty() {
            continue;
        }
        let is_taken = stages.iter().any(|stage| *stage.name == *suite.name);
        let name = if is_taken { format!("suite:{}", suite.name) } else { suite.name.to_string() };
        let work = Work::Suites(Suites { names: vec![suite.name.to_string()], engines });
        implied.push(Stage { is_implied: true, ..Stage::plain(name, suite.place.clone(), work) });
    }
    implied
}

impl Stage {
    fn plain(name: String, place: Place, work: Work) -> Self {
        Self {
            name,
            place,
            work,
            needs: Vec::new(),
            when: None,
            requires: Vec::new(),
            optional: false,
            manual: None,
            env: Vec::new(),
            timeout: None,
            is_implied: false,
        }
    }

    fn load(name: &str, node: Node, known: &[&str], project: &Project) -> Self {
        if name.is_empty() || name.starts_with(['-', '!']) || name.contains(',') {
            node.report_key(Diagnostic::new(
                "a stage's name has no comma, and does not start with `-` or `!`",
            ));
        }
        if let Some(manual) = node.get("manual").filter(|manual| manual.text() == Some("")) {
            manual.error("say why this stage is in no gate");
        }
        let work = Work::load(node, project);
        let stage = Self {
            needs: node.items_of("needs").filter_map(|need| index_in(need, "stage", known)).collect(),
            when: node.get("when").and_then(Node::condition),
            requires: node.get("requires").map(command::templates).unwrap_or_default(),
            optional: node.is_set("optional"),
            manual: node.text_of("manual").map(str::to_owned),
            env: command::env(node),
            timeout: node.get("timeout").and_then(Node::seconds),
            ..Self::plain(name.to_owned(), node.place(), work)
        };
        let mut uses = node.take_uses();
        if let Some(seed) = node.get("seed") {
            for name in [PREVIOUS, NEXT] {
                // Steps that ignore either would agree with themselves whatever the compiler does.
                if !uses.iter().any(|used| used.name == name) && !node.has_problems() {
                    seed.report_key(Diagnostic::new(format!(
                        "the steps of a fixed point must use `{{{name}}}`"
                    )));
                }
                uses.retain(|used| used.name != name);
            }
        }
        names::check_uses(node, project, &[], &uses);
        stage
    }

    pub fn suites(&self) -> Option<&Suites> {
        if let Work::Suites(suites) = &self.work { Some(suites) } else { None }
    }

    /// Whether it asks for this suite on this engine.
    pub fn runs(&self, suite: &str, engine: &str) -> bool {
        self.suites().is_some_and(|Suites { names, engines }| {
            names.iter().any(|name| name == suite)
                && (engines.is_empty() || engines.iter().any(|name| name == engine))
        })
    }
}

impl Work {
    fn load(node: Node, project: &Project) -> Self {
        let misplaced = |name: &str, message: &str| {
            node.get(name).inspect(|key| key.report_key(Diagnostic::new(message)));
        };
        if let Some(name) = node.get("fuzz") {
            for other in ["run", "shell", "steps", "suites", "engines", "seed", "timeout"] {
                misplaced(other, "a stage that fuzzes has no other work, and its fuzzer has the settings");
            }
            let known: Vec<&str> = project.fuzzers.iter().map(|fuzzer| fuzzer.name.as_str()).collect();
            return Self::Fuzz(index_in(name, "fuzzer", &known).unwrap_or_default());
        }
        let Some(steps) = command::steps(node) else {
            misplaced("seed", "a fixed point needs `steps` that turn `{previous}` into `{next}`");
            return Self::Suites(Suites::load(node, project));
        };
        misplaced("suites", "a stage has suites or a command, not both");
        misplaced("engines", "`engines` goes with `suites`");
        match node.get("seed").and_then(Node::template) {
            Some(seed) => Self::FixedPoint { seed, steps },
            None => Self::Command(steps),
        }
    }
}

impl Suites {
    fn load(node: Node, project: &Project) -> Self {
        if node.items_of("suites").next().is_none() && !node.has_problems() {
            node.report_key(Diagnostic::new("this stage does nothing").help("give it `run` or `suites`"));
        }
        let known: Vec<&str> = project.suites.iter().map(|suite| &*suite.name).collect();
        let suites = node.items_of("suites").filter_map(|name| index_in(name, "suite", &known));
        let engines = suites.flat_map(|index| &project.suites[index].engines);
        let engines: Vec<&str> = engines.map(|index| &*project.engines[*index].name).collect();
        for name in node.items_of("engines") {
            index_in(name, "engine of these suites called", &engines);
        }
        Self { names: node.texts_of("suites"), engines: node.texts_of("engines") }
    }
}

fn index_in(node: Node, what: &str, known: &[&str]) -> Option<usize> {
    let name = node.text()?;
    let unknown = || Diagnostic::new(format!("there is no {what} `{name}`")).suggest(name, known);
    node.accept(known.iter().position(|known| *known == name).ok_or_else(unknown))
}

/// Some stages of which each needs the next, and the last the first.
fn find_cycle(stages: &[Stage]) -> Option<Vec<usize>> {
    let mut is_sound = vec![false; stages.len()];
    for start in 0..stages.len() {
        let mut path = vec![start];
        while let Some(&last) = path.last() {
            let Some(&need) = stages[last].needs.iter().find(|need| !is_sound[**need]) else {
                is_sound[last] = true;
                path.pop();
                continue;
            };
            if let Some(at) = path.iter().position(|index| *index == need) {
                return Some(path.split_off(at));
            }
            path.push(need);
        }
    }
    None
}
