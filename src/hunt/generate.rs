//! A seed to an input. Nothing but the seed and the config decides it.

use bstr::BString;
use fastrand::Rng;

use super::lab::{self, Lab};
use super::mutate::Corpus;
use super::{LARGEST_INPUT, Problems};
use crate::config::fuzz::{Fuzzer, Inputs, SEED, Weighted};
use crate::config::grammar::{Grammar, Symbol};
use crate::config::template::Part;
use crate::config::{Command, Template};
use crate::diagnostic::{Diagnostic, Result};
use crate::plan::World;

/// After this many rules, a grammar's input is brought to its end.
const MOST_FREE_RULES: usize = 10_000;

pub struct Generator<'a> {
    fuzzer: &'a Fuzzer,
    corpus: Corpus,
}

impl<'a> Generator<'a> {
    pub fn new(fuzzer: &'a Fuzzer, corpus: Corpus) -> Self {
        Self { fuzzer, corpus }
    }

    /// The cases that mutants are made from, as the suite stands in the config.
    pub fn corpus(world: &World, fuzzer: &Fuzzer) -> Result<Corpus, Problems> {
        match fuzzer.inputs {
            Inputs::Mutants => Corpus::read(world, fuzzer),
            _ => Ok(Corpus::default()),
        }
    }

    pub fn is_command(&self) -> bool {
        matches!(self.fuzzer.inputs, Inputs::Command(_))
    }

    pub fn input(&self, lab: &Lab, seed: u64) -> Result<BString> {
        let rng = &mut Rng::with_seed(Rng::with_seed(seed).u64(..));
        let input = match &self.fuzzer.inputs {
            Inputs::Command(command) => from_command(lab, command, seed),
            Inputs::Tokens { tokens, length, separator } => {
                let count = rng.u64(1..=*length as u64);
                let chosen: Vec<&str> = (0..count).map(|_| choose(tokens, rng).as_str()).collect();
                let size: usize = chosen.iter().map(|token| token.len() + separator.len()).sum();
                (size <= LARGEST_INPUT).then(|| chosen.join(separator).into()).ok_or_else(too_large)
            }
            Inputs::Grammar { grammar, depth } => from_grammar(grammar, *depth, rng),
            Inputs::Mutants => Ok(self.corpus.mutant(rng)),
        };
        input.map_err(|problem| problem.at(&self.fuzzer.place))
    }
}

fn too_large() -> Diagnostic {
    Diagnostic::new(format!("an input would pass the limit of {LARGEST_INPUT} bytes"))
}

fn choose<'a, T>(choices: &'a [Weighted<T>], rng: &mut Rng) -> &'a T {
    let mut left = rng.u64(..choices.iter().map(|choice| choice.weight).sum::<u64>());
    let is_hit = |choice: &&Weighted<T>| {
        let is_hit = left < choice.weight;
        left = left.saturating_sub(choice.weight);
        is_hit
    };
    &choices.iter().find(is_hit).unwrap_or(&choices[0]).item
}

fn from_grammar(grammar: &Grammar, deepest: usize, rng: &mut Rng) -> Result<BString> {
    let start = Symbol::Rule(grammar.start);
    let (mut input, mut pending, mut expanded) = (BString::default(), vec![(&start, 0)], 0);
    while let Some((symbol, depth)) = pending.pop() {
        match symbol {
            Symbol::Text(text) => input.extend_from_slice(text.as_bytes()),
            Symbol::Rule(index) => {
                expanded += 1;
                let rule = &grammar.rules[*index];
                let is_free = depth < deepest && expanded < MOST_FREE_RULES;
                let symbols = choose(if is_free { &rule.choices } else { &rule.exits }, rng);
                pending.extend(symbols.iter().rev().map(|symbol| (symbol, depth + 1)));
            }
        }
        if input.len().max(expanded) > LARGEST_INPUT {
            return Err(too_large());
        }
    }
    Ok(input)
}

fn from_command(lab: &Lab, command: &Command, seed: u64) -> Result<BString> {
    let fill = |template: &Template| {
        let part = |part: &Part| match part {
            Part::Hole(hole) if hole.name == SEED => Part::Literal(seed.to_string()),
            other => other.clone(),
        };
        Template { parts: template.parts.iter().map(part).collect() }
    };
    let command = match command {
        Command::Words(words) => Command::Words(words.iter().map(fill).collect()),
        Command::Shell(script) => Command::Shell(fill(script)),
    };
    let outcome = lab::run_tool(&lab.scope(lab.case()), &command, BString::default())?;
    let what = format!("the generator, given the seed {seed},");
    match outcome.ending.is_success() {
        false => Err(lab::tool_failure(&what, &outcome)),
        true if outcome.stdout.is_empty() => {
            Err(Diagnostic::new(format!("{what} printed nothing")).help("it must write the input to stdout"))
        }
        true => Ok(outcome.stdout),
    }
}
