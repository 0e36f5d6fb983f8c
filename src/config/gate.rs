//! `[gate.X]` and `[[changed]]`: the ways to name a set of stages.

use globset::Glob;

use super::document::Node;
use super::globs::Globs;
use super::shape::{Key, Shape, either, key, list, map, table, texts};
use super::stage::{self, Stage};
use super::{Project, names};
use crate::diagnostic::{Diagnostic, Place, Result};

#[derive(Debug, Default)]
pub struct Gates {
    pub stages: Vec<Stage>,
    pub named: Vec<Gate>,
    pub path_rules: Vec<PathRule>,
}

#[derive(Debug)]
pub struct Gate {
    pub name: String,
    pub place: Place,
    pub stages: Vec<usize>,
    /// The operating systems that it is a part for; none means all.
    pub systems: Vec<String>,
}

#[derive(Debug)]
pub struct PathRule {
    pub paths: Globs,
    pub stages: Vec<usize>,
}

pub(super) fn stage_key() -> Key {
    key("stage", map(table(stage::keys())), "What `gate` runs: suites, commands and fixed points.")
}

pub(super) fn gate_key() -> Key {
    let system = Shape::Choice(names::SYSTEMS);
    let gate = table([
        key("stages", texts(), "Names or globs of stages; `!NAME` leaves some out."),
        key("os", either([system.clone(), list(system)]), "The systems that the gate is for; default all."),
    ]);
    key("gate", map(gate), "Named sets of stages, such as the parts of CI.")
}

pub(super) fn changed_key() -> Key {
    let rule = table([
        key("paths", texts(), "Globs of files and directories, from the root."),
        key("stages", texts(), "The stages that a change there selects, as in a gate."),
    ]);
    key("changed", list(rule), "Rules for `gate --changed`; the first that matches a path counts.")
}

impl Gates {
    pub(super) fn load(top: Node, project: &Project) -> Self {
        let mut gates = Self { stages: stage::load_all(top, project), ..Self::default() };
        for (name, node) in top.entries_of("gate") {
            let (stages, systems) = (gates.stages_of(node), node.texts_of("os"));
            gates.named.push(Gate { name: name.to_owned(), place: node.place(), stages, systems });
        }
        for node in top.items_of("changed") {
            let paths = node.need("paths").map(Globs::load).unwrap_or_default();
            gates.path_rules.push(PathRule { paths, stages: gates.stages_of(node) });
        }
        gates.stages.extend(stage::implied(&gates.stages, project));
        gates
    }

    fn stages_of(&self, node: Node) -> Vec<usize> {
        let picked = node.need("stages").and_then(|list| list.accept(self.pick(&node.texts_of("stages"))));
        picked.unwrap_or_default()
    }

    /// The stages that match a pattern and no `!` pattern. Only `!` patterns start from all stages.
    pub fn pick(&self, patterns: &[String]) -> Result<Vec<usize>> {
        let (mut picked, mut dropped) = (Vec::new(), Vec::new());
        for pattern in patterns {
            match pattern.strip_prefix('!') {
                Some(pattern) => dropped.extend(self.matching(pattern)?),
                None => picked.extend(self.matching(pattern)?.into_iter().filter(|index| {
                    self.stages[*index].manual.is_none() || self.stages[*index].name == *pattern
                })),
            }
        }
        if !patterns.is_empty() && patterns.iter().all(|pattern| pattern.starts_with('!')) {
            picked = self.automatic();
        }
        picked.retain(|index| !dropped.contains(index));
        Ok(picked)
    }

    /// All stages but the manual ones.
    pub fn automatic(&self) -> Vec<usize> {
        (0..self.stages.len()).filter(|index| self.stages[*index].manual.is_none()).collect()
    }

    /// The stages that a name or a glob stands for. It is an error if there are none.
    pub fn matching(&self, pattern: &str) -> Result<Vec<usize>> {
        let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
        let matches = |name: &str| name == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(name));
        let found: Vec<usize> = (0..self.stages.len()).filter(|at| matches(&self.stages[*at].name)).collect();
        if found.is_empty() {
            let names = self.stages.iter().map(|stage| &stage.name);
            return Err(Diagnostic::new(format!("there is no stage `{pattern}`")).suggest(pattern, names));
        }
        Ok(found)
    }

    /// For each stage, whether it is one of `chosen` or they need it.
    pub fn with_needs(&self, chosen: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_in = vec![false; self.stages.len()];
        let mut pending: Vec<usize> = chosen.into_iter().collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_in[index], true) {
                pending.extend(&self.stages[index].needs);
            }
        }
        is_in
    }
}

impl Gate {
    pub fn is_for(&self, system: &str) -> bool {
        self.systems.is_empty() || self.systems.iter().any(|own| own == system)
    }
}
