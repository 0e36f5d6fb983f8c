//! The config's keys as data: one tree checks a document and describes it to editors.

use super::document::Node;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Number,
    Flag,
    Choice(&'static [&'static str]),
    List(Box<Shape>),
    /// The keys that we name, and the shape of any that the user names.
    Table(Vec<Key>, Option<Box<Shape>>),
    Either(Vec<Shape>),
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
}

pub fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key { name, shape, help }
}

pub fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item))
}

pub fn table(keys: impl Into<Vec<Key>>) -> Shape {
    Shape::Table(keys.into(), None)
}

pub fn map(value: Shape) -> Shape {
    Shape::Table(Vec::new(), Some(Box::new(value)))
}

pub fn either(shapes: impl Into<Vec<Shape>>) -> Shape {
    Shape::Either(shapes.into())
}

/// One string, or a list of them.
pub fn texts() -> Shape {
    either([Shape::Text, list(Shape::Text)])
}

/// Anything that a field or a variable can hold.
pub fn value() -> Shape {
    either([Shape::Text, Shape::Number, Shape::Flag, list(Shape::Text)])
}

impl Shape {
    /// Reports every unknown key and every value of the wrong type.
    pub(super) fn check(&self, node: Node) {
        let Some(shape) = self.fitting(node) else {
            return node.error(format!("expected {}, found {}", self.describe(), node.kind()));
        };
        match shape {
            Shape::Choice(choices) => {
                let text = node.text().unwrap_or_default();
                if !choices.contains(&text) {
                    let problem = Diagnostic::new(format!("`{text}` is not a choice here"));
                    node.report(problem.suggest(text, *choices));
                }
            }
            Shape::List(item) => node.items().for_each(|child| item.check(child)),
            Shape::Table(keys, others) => {
                for (name, child) in node.entries() {
                    let named = keys.iter().find(|key| key.name == name).map(|key| &key.shape);
                    match named.or(others.as_deref()) {
                        Some(shape) => shape.check(child),
                        None => child.report_key(unknown_key(name, keys)),
                    }
                }
            }
            _ => {}
        }
    }

    fn fitting(&self, node: Node) -> Option<&Shape> {
        let kind = match self {
            Shape::Either(shapes) => return shapes.iter().find_map(|shape| shape.fitting(node)),
            Shape::Choice(_) => Shape::Text.describe(),
            _ => self.describe(),
        };
        (kind == node.kind()).then_some(self)
    }

    fn describe(&self) -> String {
        match self {
            Shape::Text => "a string".into(),
            Shape::Number => "a number".into(),
            Shape::Flag => "true or false".into(),
            Shape::Choice(choices) => format!("one of \"{}\"", choices.join("\", \"")),
            Shape::List(_) => "an array".into(),
            Shape::Table(..) => "a table".into(),
            Shape::Either(shapes) => shapes.iter().map(Shape::describe).collect::<Vec<_>>().join(" or "),
        }
    }
}

fn unknown_key(name: &str, keys: &[Key]) -> Diagnostic {
    let problem = Diagnostic::new(format!("unknown key `{name}`"));
    let takes_fields = keys.iter().any(|key| key.name == "fields");
    if takes_fields && super::field::builtin(name).is_some() {
        return problem.help(format!(
            "name its file with `fields.{name} = ...`, or give it a value with `defaults.{name} = ...`"
        ));
    }
    problem.suggest(name, keys.iter().map(|key| key.name))
}
