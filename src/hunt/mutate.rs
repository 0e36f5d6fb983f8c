//! New inputs from a suite's own cases, changed along the lines of their structure.

use bstr::BString;
use fastrand::Rng;

use super::syntax::{Kind, Span, Syntax};
use super::{Problems, candidate, save};
use crate::config::fuzz::Fuzzer;
use crate::diagnostic::Diagnostic;
use crate::paths;
use crate::plan::{Scope, World};

const MOST_MUTATIONS: u32 = 4;
/// Larger cases are slow to run and to reduce.
const LARGEST_PARENT: usize = 1 << 20;
const EDGES: [&str; 12] = [
    "0",
    "1",
    "2",
    "31",
    "64",
    "127",
    "255",
    "65536",
    "2147483647",
    "4294967296",
    "9007199254740993",
    "9223372036854775807",
];
/// One operator of a row is replaced by another.
const OPERATORS: [&[u8]; 2] = [b"+-*/%", b"<>"];

#[derive(Default)]
pub struct Corpus(Vec<BString>);

impl Corpus {
    /// Saved findings are left out, so that a seed still gives the same input after one is saved.
    pub fn read(world: &World, fuzzer: &Fuzzer) -> Result<Self, Problems> {
        let suite = &world.project.suites[fuzzer.suite];
        let found = world.context(suite, None).read_suite();
        if !found.problems.is_empty() {
            return Err(found.problems);
        }
        let engine = &world.project.engines[suite.engines[0]];
        let cases = found.cases.iter().filter(|case| !paths::name(&case.place.file).contains(save::PREFIX));
        let sources =
            cases.filter_map(|case| candidate::source(&Scope::new(world, suite, engine, case)).ok());
        let sources: Vec<BString> =
            sources.filter(|source| (1..=LARGEST_PARENT).contains(&source.len())).collect();
        if sources.is_empty() {
            let problem = Diagnostic::new(format!("the suite `{}` has no source to mutate", suite.name));
            return Err(problem.at(&fuzzer.place).into());
        }
        Ok(Self(sources))
    }

    pub fn mutant(&self, rng: &mut Rng) -> BString {
        let mut text = pick(&self.0, rng).cloned().unwrap_or_default();
        for _ in 0..rng.u32(1..=MOST_MUTATIONS) {
            let (own, donor) = (Syntax::new(&text), Syntax::new(pick(&self.0, rng).unwrap_or(&text)));
            // Not every mutation fits every text.
            if let Some((span, new)) = (0..16).find_map(|_| mutation(&own, &donor, rng)) {
                let bytes = own.bytes(span);
                text = [&text[..bytes.start], &new, &text[bytes.end..]].concat().into();
            }
        }
        text
    }
}

/// The same on every platform, whatever the width of `usize`.
fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> Option<&'a T> {
    items.get(rng.u64(..items.len().max(1) as u64) as usize)
}

/// Some tokens of `own`, and what takes their place.
fn mutation(own: &Syntax, donor: &Syntax, rng: &mut Rng) -> Option<(Span, Vec<u8>)> {
    let copy = |from: &Syntax, span: Span| from.text[from.bytes(span)].to_vec();
    Some(match rng.u32(..8) {
        0 => (block(own, rng)?, Vec::new()),
        1 => (block(own, rng)?, copy(donor, block(donor, rng)?)),
        choice @ (2 | 3) => {
            let (from, at) = (if choice == 2 { own } else { donor }, block(own, rng)?.end);
            (at..at, copy(from, block(from, rng)?))
        }
        4 => {
            let old = token(own, rng, |index| own.after(index) > index + 1)?;
            let new = token(donor, rng, |index| {
                donor.after(index) > index + 1 && donor.spelling(index) == own.spelling(old.start)
            })?;
            (old, copy(donor, new))
        }
        5 => {
            let word = |rng: &mut Rng| token(own, rng, |index| own.tokens[index].kind == Kind::Word);
            (word(rng)?, copy(own, word(rng)?))
        }
        6 => (
            token(own, rng, |index| own.tokens[index].kind == Kind::Number)?,
            pick(&EDGES, rng)?.as_bytes().into(),
        ),
        _ => {
            let row = pick(&OPERATORS, rng)?;
            (token(own, rng, |index| row.iter().any(|sign| own.is(index, *sign)))?, vec![*pick(row, rng)?])
        }
    })
}

fn block(syntax: &Syntax, rng: &mut Rng) -> Option<Span> {
    pick(&syntax.all_blocks(), rng).map(|block| block.span.clone())
}

/// An opening bracket comes with all up to its closing one.
fn token(syntax: &Syntax, rng: &mut Rng, fits: impl Fn(usize) -> bool) -> Option<Span> {
    let fitting: Vec<usize> = syntax.all().filter(|index| fits(*index)).collect();
    pick(&fitting, rng).map(|index| *index..syntax.after(*index))
}
