//! The conditions of `when`: `stress && engine != jit`, `source =~ "asm"`, `exists("vendor")`.

use regex::bytes::Regex;

use super::document::regex;
use super::template::{Template, is_name_char};
use crate::diagnostic::{Diagnostic, Result};

const DEEPEST: usize = 64;

#[derive(Clone, Debug)]
pub enum Condition {
    /// The field has a value, the switch is on, or the probe succeeds.
    Holds(String),
    /// For a list: one of its items is equal.
    Equals(String, String),
    Matches(String, Regex),
    Exists(Template),
    /// The case is named in this file.
    Listed(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text, depth: 0 };
        let condition = parser.any()?;
        if parser.rest.trim().is_empty() { Ok(condition) } else { Err(parser.expected("`&&` or `||`")) }
    }

    pub fn each_leaf<'a>(&'a self, visit: &mut dyn FnMut(&'a Condition)) {
        match self {
            Self::Not(inner) => inner.each_leaf(visit),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|p| p.each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// Visits each name, with the value that it is compared with.
    pub fn each_name(&self, visit: &mut dyn FnMut(&str, Option<&str>)) {
        self.each_leaf(&mut |leaf| match leaf {
            Self::Holds(name) | Self::Matches(name, _) => visit(name, None),
            Self::Equals(name, literal) => visit(name, Some(literal)),
            Self::Exists(path) => path.names().for_each(|name| visit(name, None)),
            _ => {}
        });
    }

    fn negated(self, negate: bool) -> Self {
        if negate { Self::Not(Box::new(self)) } else { self }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn any(&mut self) -> Result<Condition> {
        self.chain("||", Self::all).map(Condition::Any)
    }

    fn all(&mut self) -> Result<Condition> {
        self.chain("&&", Self::unary).map(Condition::All)
    }

    fn chain(&mut self, operator: &str, part: fn(&mut Self) -> Result<Condition>) -> Result<Vec<Condition>> {
        let mut parts = vec![part(self)?];
        while self.eat(operator) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn unary(&mut self) -> Result<Condition> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(Diagnostic::new(format!("a condition nests at most {DEEPEST} deep")));
        }
        let condition = if self.eat("!") {
            self.unary()?.negated(true)
        } else if self.eat("(") {
            let inner = self.any()?;
            self.close(inner)?
        } else {
            self.test()?
        };
        self.depth -= 1;
        Ok(condition)
    }

    fn test(&mut self) -> Result<Condition> {
        let name = self.word("a name")?.to_owned();
        if self.eat("(") {
            let argument = self.literal()?;
            return match name.as_str() {
                "exists" => self.close(Condition::Exists(Template::parse(argument)?)),
                "listed" => self.close(Condition::Listed(argument.to_owned())),
                _ => Err(Diagnostic::new(format!("unknown function `{name}`"))
                    .suggest(&name, ["exists", "listed"])),
            };
        }
        let operator = ["==", "!=", "=~", "!~"].into_iter().find(|operator| self.eat(operator));
        let Some(operator) = operator else { return Ok(Condition::Holds(name)) };
        let literal = self.literal()?;
        let test = if operator.ends_with('~') {
            Condition::Matches(name, regex(literal)?)
        } else {
            Condition::Equals(name, literal.to_owned())
        };
        Ok(test.negated(operator.starts_with('!')))
    }

    /// A bare word, or text in either kind of quotes, without escapes.
    fn literal(&mut self) -> Result<&'a str> {
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) else {
            return self.word("a value");
        };
        let (text, rest) = self.rest.split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
        self.rest = rest;
        Ok(text)
    }

    fn word(&mut self, what: &str) -> Result<&'a str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.rest = rest;
        Ok(word)
    }

    fn close(&mut self, condition: Condition) -> Result<Condition> {
        if self.eat(")") { Ok(condition) } else { Err(self.expected("`)`")) }
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(match self.rest.trim() {
            "" => format!("expected {what} at the end of the condition"),
            rest => format!("expected {what} before `{rest}`"),
        })
    }
}
