//! `[var]`: values that the command line or the environment can override.

use std::path::Path;

use super::Project;
use super::document::Node;
use super::shape::{Shape, either, key, table, value};
use super::template::{Template, is_name_char};
use crate::diagnostic::{Diagnostic, Result};
use crate::{paths, text};

/// Names that every template and condition knows.
pub const BUILT_IN: &[&str] = &[
    "root",
    "tmp",
    "home",
    "cache",
    "stem",
    "dir",
    "group",
    "case",
    "suite",
    "engine",
    "os",
    "arch",
    "crosscheck",
];

/// A value written in the config.
#[derive(Clone, Debug)]
pub enum Setting {
    Text(Template),
    List(Vec<Template>),
    Flag(bool),
}

impl Setting {
    pub(super) fn load(node: Node) -> Option<Self> {
        Self::load_with(node, Node::template)
    }

    /// With braces as text.
    pub(super) fn load_literal(node: Node) -> Option<Self> {
        Self::load_with(node, |node| node.text().map(Template::literal))
    }

    fn load_with<'a>(node: Node<'a>, text: fn(Node<'a>) -> Option<Template>) -> Option<Self> {
        if node.is_list() {
            return Some(Self::List(node.items().filter_map(text).collect()));
        }
        let number = node.number().map(|n| Template::literal(n.to_string()));
        node.flag().map(Self::Flag).or_else(|| number.or_else(|| text(node)).map(Self::Text))
    }
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub value: Setting,
    /// The project's own name for it in the environment.
    pub env: Option<String>,
    /// Beats an engine's own value.
    pub overridden: bool,
}

pub(super) fn shape() -> Shape {
    let long = table([
        key("default", value(), "The value when nothing overrides it."),
        key("env", Shape::Text, "An environment variable that overrides it."),
    ]);
    either([value(), long])
}

pub(super) fn check_name(name: &str, node: Node) {
    if BUILT_IN.contains(&name) {
        node.report_key(Diagnostic::new(format!("`{name}` is a built-in name")).help("choose another"));
    } else if !name.chars().all(is_name_char) {
        node.report_key(Diagnostic::new("a name is made of letters, digits, `_`, `-` and `.`"));
    }
}

impl Variable {
    pub(super) fn load(name: &str, node: Node) -> Option<Self> {
        check_name(name, node);
        let value = Setting::load(if node.is_table() { node.need("default")? } else { node })?;
        let env = node.text_of("env").map(str::to_owned);
        Some(Self { name: name.to_owned(), value, env, overridden: false })
    }

    /// The `CROSSCHECK_*` variable that overrides it.
    pub fn standard_env(&self) -> String {
        format!("CROSSCHECK_VAR_{}", self.name.to_uppercase().replace(['-', '.'], "_"))
    }
}

impl Project {
    /// Overrides a variable with text that the user typed in `cwd`.
    pub fn set_variable(&mut self, name: &str, given: &str, cwd: &Path) -> Result<()> {
        let Some(index) = self.vars.iter().position(|variable| variable.name == name) else {
            return Err(Diagnostic::new(format!("there is no variable `{name}` under [var]"))
                .suggest(name, self.vars.iter().map(|variable| &variable.name)));
        };
        // Jobs run elsewhere, so a relative path would lose its meaning.
        let word = |word: &str| match cwd.join(word) {
            path if word.contains('/') && path.exists() => {
                Template::literal(paths::tidy(&path).to_string_lossy())
            }
            _ => Template::literal(word),
        };
        let bad = |cause: &str| Diagnostic::new(format!("the variable `{name}` is `{given}`, {cause}"));
        let variable = &mut self.vars[index];
        variable.overridden = true;
        variable.value = match variable.value {
            Setting::Text(_) => Setting::Text(word(given)),
            Setting::List(_) => {
                let words = shlex::split(given).ok_or_else(|| bad("where a quote is never closed"))?;
                Setting::List(words.iter().map(|item| word(item)).collect())
            }
            Setting::Flag(_) => {
                Setting::Flag(text::truth(given.as_bytes()).ok_or_else(|| bad("not true or false"))?)
            }
        };
        Ok(())
    }
}
