//! Conditions on features: `asserts && !target={{.*}}-darwin`.

use regex::Regex;

use super::DEEPEST;
use crate::diagnostic::{Diagnostic, Result};
use crate::text;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As it was written.
    pub text: String,
    tree: Tree,
}

#[derive(Clone, Debug)]
enum Tree {
    Feature(String),
    Pattern(Regex),
    Not(Box<Tree>),
    All(Vec<Tree>),
    Any(Vec<Tree>),
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { whole: text.trim(), rest: text };
        let tree = parser.any(0)?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("`&&` or `||`"));
        }
        Ok(Self { text: text.trim().to_owned(), tree })
    }

    pub fn holds(&self, features: &[String]) -> bool {
        self.tree.holds(features)
    }

    /// The features that it names without a regex.
    pub fn features(&self) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![&self.tree]);
        while let Some(tree) = pending.pop() {
            match tree {
                Tree::Feature(name) => names.push(name.as_str()),
                Tree::Pattern(_) => {}
                Tree::Not(inner) => pending.push(inner),
                Tree::All(parts) | Tree::Any(parts) => pending.extend(parts),
            }
        }
        names
    }
}

impl Tree {
    fn holds(&self, features: &[String]) -> bool {
        let mut available = features.iter().map(String::as_str).chain(["true"]);
        match self {
            Self::Feature(name) => available.any(|feature| feature == name),
            Self::Pattern(regex) => available.any(|feature| regex.is_match(feature)),
            Self::Not(inner) => !inner.holds(features),
            Self::All(parts) => parts.iter().all(|part| part.holds(features)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(features)),
        }
    }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
}

impl Parser<'_> {
    fn any(&mut self, depth: usize) -> Result<Tree> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.eat("||") {
            let mut parts = vec![self.unary(depth)?];
            while self.eat("&&") {
                parts.push(self.unary(depth)?);
            }
            alternatives.push(Tree::All(parts));
        }
        Ok(Tree::Any(alternatives))
    }

    fn unary(&mut self, depth: usize) -> Result<Tree> {
        if depth > DEEPEST {
            Err(Diagnostic::new(format!("an expression nests at most {DEEPEST} deep")))
        } else if self.eat("!") {
            Ok(Tree::Not(Box::new(self.unary(depth + 1)?)))
        } else if self.eat("(") {
            let inner = self.any(depth + 1)?;
            if self.eat(")") { Ok(inner) } else { Err(self.expected("`)`")) }
        } else {
            self.feature()
        }
    }

    /// A name, in which `{{regex}}` can stand for any part.
    fn feature(&mut self) -> Result<Tree> {
        let start = self.rest.trim_start();
        let (mut rest, mut pattern) = (start, String::new());
        loop {
            let is_name = |c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c);
            let (plain, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
            pattern += &regex::escape(plain);
            rest = after;
            let braced = after.strip_prefix("{{").and_then(|after| after.split_once("}}"));
            let Some((regex, after)) = braced.filter(|(regex, _)| !regex.is_empty()) else { break };
            pattern += &format!("(?:{regex})");
            rest = after;
        }
        self.rest = rest;
        let name = &start[..start.len() - rest.len()];
        if name.is_empty() {
            return Err(self.expected("a feature"));
        }
        if !name.contains("{{") {
            return Ok(Tree::Feature(name.to_owned()));
        }
        let invalid = |_| Diagnostic::new(format!("`{}` has an invalid regex", shown(name)));
        Regex::new(&format!("^{pattern}$")).map(Tree::Pattern).map_err(invalid)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let place = match self.rest.trim() {
            "" => "at the end of".to_owned(),
            rest => format!("before `{}` in", shown(rest)),
        };
        Diagnostic::new(format!("expected {what} {place} the expression `{}`", shown(self.whole)))
    }
}

fn shown(text: &str) -> String {
    text::brief(text.as_bytes(), 100)
}
