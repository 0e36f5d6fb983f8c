//! Text with `{name}` holes.

use crate::diagnostic::{Diagnostic, Result};

/// After these, braces belong to a shell, to lit or to a regex.
const FOREIGN: [&str; 4] = ["$", "%", r"\p", r"\P"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Literal(String),
    Hole(Hole),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hole {
    pub name: String,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A path in a command if the field names a file; otherwise its value.
    Plain,
    /// `{name:text}`: the content, even of a file.
    Text,
    /// `{name:path}`: a file that holds the content.
    Path,
    /// `{name:if=WORD}`: the word, when the field has a value.
    If(String),
    /// `{name:each=WORD}`: the word before each item.
    Each(String),
}

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Literal(text.into())] }
    }

    /// Only `{name}` and `{name:form}` are holes, so JSON, `awk`, `${VAR}`, `%{x}` and `\p{L}` need no escapes.
    pub fn parse(text: &str) -> Result<Self> {
        let mut template = Self::default();
        let mut rest = text;
        while let Some(open) = rest.find('{') {
            let (before, from_brace) = rest.split_at(open);
            template.push(before);
            let escaped = hole_length(&from_brace[1..]).filter(|n| from_brace[n + 1..].starts_with('}'));
            let length = match (escaped, hole_length(from_brace)) {
                (Some(length), _) => {
                    template.push(&from_brace[1..=length]);
                    length + 2
                }
                (None, Some(length)) if !FOREIGN.iter().any(|start| before.ends_with(start)) => {
                    template.parts.push(Part::Hole(Hole::parse(&from_brace[1..length - 1])?));
                    length
                }
                _ => {
                    template.push("{");
                    1
                }
            };
            rest = &from_brace[length..];
        }
        template.push(rest);
        Ok(template)
    }

    fn push(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.parts.push(Part::Literal(text.to_owned())),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Hole(hole) => Some(hole.name.as_str()),
            Part::Literal(_) => None,
        })
    }

    /// The name, if the template is `{name}` and nothing else.
    pub fn only_name(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Hole(Hole { name, form: Form::Plain })] => Some(name),
            _ => None,
        }
    }

    /// Fills each hole with what `value` gives for its name.
    pub fn fill<S: AsRef<str>>(&self, mut value: impl FnMut(&str) -> S) -> String {
        let mut filled = String::new();
        for part in &self.parts {
            match part {
                Part::Literal(text) => filled.push_str(text),
                Part::Hole(hole) => filled.push_str(value(&hole.name).as_ref()),
            }
        }
        filled
    }
}

impl Hole {
    fn parse(inside: &str) -> Result<Self> {
        let (name, form) = inside.split_once(':').unwrap_or((inside, ""));
        let form = match form.split_once('=') {
            None if form.is_empty() => Form::Plain,
            None if form == "text" => Form::Text,
            None if form == "path" => Form::Path,
            Some(("if", word)) => Form::If(word.to_owned()),
            Some(("each", word)) => Form::Each(word.to_owned()),
            _ => {
                let problem = Diagnostic::new(format!("unknown form `{form}` in `{{{inside}}}`"))
                    .suggest(form, ["text", "path", "if=WORD", "each=WORD"]);
                return Err(problem.more_help(&format!("for the text itself, write `{{{{{inside}}}}}`")));
            }
        };
        Ok(Self { name: name.to_owned(), form })
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// The length of the hole that `text` starts with, braces included.
fn hole_length(text: &str) -> Option<usize> {
    let body = text.strip_prefix('{')?;
    let end = body.find(|c: char| c == '}' || c == '{' || c.is_whitespace())?;
    let name = body[..end].split(':').next()?;
    let is_name =
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && name.chars().all(is_name_char);
    (is_name && body[end..].starts_with('}')).then_some(end + 2)
}
