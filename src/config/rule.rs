//! `[[suite.X.rule]]` and `defaults`: field values that the config supplies.

use std::sync::Arc;

use super::check::Kind;
use super::command::{self, StepSpec};
use super::condition::Condition;
use super::document::Node;
use super::field::FieldSpec;
use super::shape::{Shape, key, value};
use super::variable::Setting;
use crate::diagnostic::{Diagnostic, Place};

#[derive(Debug)]
pub struct Rule {
    pub when: Option<Condition>,
    pub assignments: Vec<Assignment>,
    /// Replaces the engine's steps.
    pub steps: Option<Vec<StepSpec>>,
}

#[derive(Debug)]
pub struct Assignment {
    pub field: Arc<str>,
    pub value: Setting,
    pub place: Place,
}

pub(super) const RESERVED: [&str; 4] = ["when", "run", "shell", "steps"];

pub(super) fn shape() -> Shape {
    let mut keys = command::steps_keys();
    keys.push(key("when", Shape::Text, "The rule applies only where this condition holds."));
    Shape::Table(keys, Some(Box::new(value())))
}

impl Rule {
    pub(super) fn load(node: Node, fields: &[FieldSpec]) -> Self {
        let entries = node.entries().filter(|(name, _)| !RESERVED.contains(name));
        let rule = Self {
            when: node.get("when").and_then(Node::condition),
            assignments: entries.filter_map(|entry| Assignment::load(entry, fields)).collect(),
            steps: command::steps(node),
        };
        if node.entries().all(|(name, _)| name == "when") {
            node.error("this rule sets nothing");
        }
        rule
    }
}

impl Assignment {
    pub(super) fn load((name, node): (&str, Node), fields: &[FieldSpec]) -> Option<Self> {
        let Some(field) = fields.iter().find(|field| &*field.name == name) else {
            let known = fields.iter().map(|field| &*field.name).chain(RESERVED);
            node.report_key(Diagnostic::new(format!("unknown field `{name}`")).suggest(name, known));
            return None;
        };
        // FileCheck has its own meaning for braces.
        let is_literal = field.check.as_ref().is_some_and(|check| check.kind == Kind::FileCheck);
        let value = if is_literal { Setting::load_literal(node) } else { Setting::load(node) }?;
        Some(Self { field: field.name.clone(), value, place: node.place() })
    }
}
