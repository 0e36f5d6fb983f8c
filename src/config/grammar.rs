//! `[fuzz.X.grammar]`: weighted rules, each of which is reachable and can end.

use super::Node;
use super::fuzz::{self, Weighted};
use super::template::{Form, Part, Template};
use crate::diagnostic::Diagnostic;

const START: &str = "start";
const MOST_RULES: usize = 2000;

#[derive(Debug)]
pub struct Grammar {
    pub rules: Vec<Rule>,
    pub start: usize,
}

#[derive(Debug)]
pub struct Rule {
    pub choices: Vec<Weighted<Vec<Symbol>>>,
    /// The choices that end in the fewest levels.
    pub exits: Vec<Weighted<Vec<Symbol>>>,
}

#[derive(Clone, Debug)]
pub enum Symbol {
    Text(String),
    Rule(usize),
}

impl Grammar {
    pub(super) fn load(node: Node) -> Option<Self> {
        let (names, nodes): (Vec<&str>, Vec<Node>) = node.entries().unzip();
        if names.len() > MOST_RULES {
            node.report_key(Diagnostic::new(format!("a grammar has at most {MOST_RULES} rules")));
            return None;
        }
        let rule = |node: &Node| Rule {
            choices: fuzz::choices(*node, |text, at| at.accept(symbols(text, &names))),
            exits: Vec::new(),
        };
        let rules = nodes.iter().map(rule).collect();
        node.need(START)?;
        let mut grammar = Self { rules, start: names.iter().position(|name| *name == START)? };
        // A choice that was dropped would make sound rules look endless or unused.
        if node.has_problems() {
            return None;
        }
        grammar.find_exits();
        for (index, is_reached) in grammar.reached().into_iter().enumerate() {
            let name = names[index];
            if !is_reached {
                nodes[index]
                    .report_key(Diagnostic::new(format!("`{START}` never leads to the rule `{name}`")));
            } else if grammar.rules[index].exits.is_empty() {
                let problem = Diagnostic::new(format!("the rule `{name}` never ends"));
                nodes[index].report_key(problem.help("each of its choices uses a rule that never ends"));
            }
        }
        Some(grammar)
    }

    /// Level by level: a choice is an exit once all the rules that it uses have one.
    fn find_exits(&mut self) {
        loop {
            let ends: Vec<bool> = self.rules.iter().map(|rule| !rule.exits.is_empty()).collect();
            let mut has_grown = false;
            for rule in self.rules.iter_mut().filter(|rule| rule.exits.is_empty()) {
                let exits = rule.choices.iter().filter(|choice| used(&choice.item).all(|index| ends[index]));
                rule.exits = exits.map(|exit| Weighted { item: exit.item.clone(), ..*exit }).collect();
                has_grown |= !rule.exits.is_empty();
            }
            if !has_grown {
                return;
            }
        }
    }

    fn reached(&self) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.rules.len()], vec![self.start]);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(self.rules[index].choices.iter().flat_map(|choice| used(&choice.item)));
            }
        }
        reached
    }
}

fn used(symbols: &[Symbol]) -> impl Iterator<Item = usize> {
    symbols.iter().filter_map(|symbol| if let Symbol::Rule(index) = symbol { Some(*index) } else { None })
}

fn symbols(text: &str, names: &[&str]) -> Result<Vec<Symbol>, Diagnostic> {
    let symbol = |part: Part| match part {
        Part::Literal(text) => Ok(Symbol::Text(text)),
        Part::Hole(hole) if hole.form != Form::Plain => {
            Err(Diagnostic::new(format!("a rule is used plainly, as `{{{}}}`", hole.name)))
        }
        Part::Hole(hole) => {
            let index = names.iter().position(|name| *name == hole.name);
            index.map(Symbol::Rule).ok_or_else(|| no_rule(&hole.name, names))
        }
    };
    Template::parse(text)?.parts.into_iter().map(symbol).collect()
}

fn no_rule(name: &str, names: &[&str]) -> Diagnostic {
    let problem = Diagnostic::new(format!("the grammar has no rule `{name}`"));
    match crate::diagnostic::nearest(name, names.iter().copied()) {
        Some(_) => problem.suggest(name, names),
        None => problem.help(format!("define it, or write `{{{{{name}}}}}` for the braces themselves")),
    }
}
