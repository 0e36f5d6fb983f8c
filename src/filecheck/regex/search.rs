//! Finds the leftmost-longest match of a list of items.
//!
//! A depth-first search tries each item's ends longest first, so the first path to reach the
//! furthest end is the one that POSIX picks. It never leaves an item at the same position twice,
//! which keeps it linear for everything but back-references and nested repetitions.

use super::tree::Walk;
use super::{Item, Node, UNBOUNDED, automaton};
use memchr::{memchr, memmem, memrchr};
use std::ops::Range;

/// Steps after which compiling an automaton is cheaper than going on without one.
const PATIENCE: usize = 30_000;
/// Steps allowed beyond those in proportion to the input.
const BASE_FUEL: usize = 200_000_000;
const FUEL_PER_ITEM_AND_BYTE: usize = 64;

#[derive(Clone, Copy)]
pub struct Haystack<'a> {
    /// What patterns are compared with: in lower case, if case is ignored.
    pub folded: &'a [u8],
    /// What back-references compare, since those never ignore case.
    pub exact: &'a [u8],
}

impl Haystack<'_> {
    pub fn slice(self, range: Range<usize>) -> Self {
        Self { folded: &self.folded[range.clone()], exact: &self.exact[range] }
    }
}

/// The texts that a pattern's substitutions stand for in one search.
#[derive(Default)]
pub struct Values {
    pub bytes: Vec<u8>,
    pub ends: Vec<usize>,
}

impl Values {
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }

    /// The one text that an item can match, if there is only one.
    pub fn literal<'a>(&'a self, item: &'a Item) -> Option<&'a [u8]> {
        match item {
            Item::Text(text) => Some(text),
            Item::Value(index) => Some(self.get(*index)),
            _ => None,
        }
    }
}

/// For each item, the positions at which the search has already left it.
#[derive(Default)]
struct Visited {
    rows: Vec<Vec<u64>>,
    /// The position of bit 0.
    base: usize,
    /// No position from here on is marked.
    limit: usize,
}

impl Visited {
    fn reset(&mut self, items: usize, base: usize) {
        if self.rows.len() < items {
            self.rows.resize(items, Vec::new());
        }
        self.rows[..items].iter_mut().for_each(Vec::clear);
        (self.base, self.limit) = (base, base);
    }

    fn insert(&mut self, item: usize, at: usize) -> bool {
        let (word, bit) = ((at - self.base) / 64, 1 << ((at - self.base) % 64));
        let row = &mut self.rows[item];
        if word >= row.len() {
            row.resize(word + 1, 0);
        }
        self.limit = self.limit.max(at + 1);
        let new = row[word] & bit == 0;
        row[word] |= bit;
        new
    }
}

/// Buffers that searches share, so that most allocate nothing.
#[derive(Default)]
pub struct Searcher {
    visited: Visited,
    /// Items to enter, each with the positions still to try, from the last.
    stack: Vec<(usize, Range<usize>)>,
    path: Vec<usize>,
    best: Vec<usize>,
    fuel: usize,
}

struct Query<'a> {
    items: &'a [Item],
    values: &'a Values,
    text: Haystack<'a>,
    /// Between a group and a reference to it, the position does not tell the whole state.
    path_dependent: Range<usize>,
}

impl Searcher {
    /// Returns where each item starts, and then where the match ends.
    pub fn find(
        &mut self,
        items: &[Item],
        values: &Values,
        text: Haystack,
    ) -> Result<Option<&[usize]>, String> {
        let query = Query { items, values, text, path_dependent: path_dependent(items) };
        let text = text.folded;
        let fuel =
            (items.len() * FUEL_PER_ITEM_AND_BYTE).saturating_mul(text.len()).saturating_add(BASE_FUEL);
        self.fuel = fuel;
        self.visited.reset(items.len(), 0);
        self.path.resize(items.len() + 1, 0);
        self.best.clear();

        let anchor = anchor(items, values).map(|(i, text)| (i, memmem::Finder::new(text)));
        let mut compiled = None;
        let mut from = 0;
        while from <= text.len() {
            if compiled.is_none() && fuel - self.fuel > PATIENCE {
                compiled = Some(automaton::compile(items, values));
            }
            let starts = if let Some(Some(regex)) = &compiled {
                let input = regex_automata::Input::new(text).range(from..);
                let Some(found) = regex.find(input) else {
                    break;
                };
                self.burn(found.len());
                found.start()..found.start() + 1
            } else if let Some((index, finder)) = &anchor {
                let Some(hit) = finder.find(&text[from..]).map(|at| from + at) else {
                    break;
                };
                let first = match index {
                    0 => hit,
                    _ => memrchr(b'\n', &text[from..hit]).map_or(from, |at| from + at + 1),
                };
                first..hit + 1
            } else {
                from..text.len() + 1
            };
            for start in starts {
                self.explore(&query, start);
                if self.fuel == 0 {
                    return Err("gave up: back-references or nested repetitions leave \
                                too many ways to match this input"
                        .into());
                }
                if !self.best.is_empty() {
                    return Ok(Some(&self.best));
                }
                from = start + 1;
                if compiled.is_none() && fuel - self.fuel > PATIENCE {
                    break;
                }
            }
        }
        Ok(None)
    }

    fn burn(&mut self, steps: usize) {
        self.fuel = self.fuel.saturating_sub(steps);
    }

    /// Leaves the longest match from `start` in `best`.
    fn explore(&mut self, query: &Query, start: usize) {
        // Marks left by an earlier start still hold: they all led nowhere.
        if start >= self.visited.limit && self.visited.limit > self.visited.base {
            self.visited.reset(query.items.len(), start);
        } else if self.visited.limit == self.visited.base {
            (self.visited.base, self.visited.limit) = (start, start);
        }
        self.stack.clear();
        self.follow(query, 0, start);
        while let Some((index, positions)) = self.stack.last_mut() {
            let index = *index;
            match positions.next_back() {
                Some(at) if self.fuel > 0 => self.follow(query, index, at),
                _ => drop(self.stack.pop()),
            }
        }
    }

    /// Matches items from `first` until one fails or offers a choice, which goes on the stack.
    fn follow(&mut self, query: &Query, first: usize, mut at: usize) {
        let Haystack { folded: text, exact } = query.text;
        for (index, item) in query.items.iter().enumerate().skip(first) {
            self.burn(1);
            self.path[index] = at;
            let (wanted, text) = match item {
                Item::Text(wanted) => (&wanted[..], text),
                Item::Value(value) => (query.values.get(*value), text),
                Item::Again(group) => {
                    let wanted = &exact[self.path[group.start]..self.path[group.end]];
                    self.burn(wanted.len() / 32);
                    (wanted, exact)
                }
                Item::Look(look) if look.holds(text, at) => continue,
                Item::Look(_) => return,
                Item::Run(set, min, max) => {
                    return self.run(query, index, at, (*min, *max), |byte| set.contains(byte));
                }
                Item::Tree(node) => return self.tree(query, index, at, node),
            };
            // Most tries fail on the first byte, which needs no call to `memcmp`.
            if wanted.first().is_some_and(|byte| text.get(at) != Some(byte))
                || !text[at..].starts_with(wanted)
            {
                return;
            }
            at += wanted.len();
        }
        if self.best.last().is_none_or(|&end| at > end) {
            self.path[query.items.len()] = at;
            self.best.clone_from(&self.path);
        }
    }

    fn run(
        &mut self,
        query: &Query,
        index: usize,
        at: usize,
        (min, max): (usize, usize),
        accepts: impl Fn(u8) -> bool,
    ) {
        let text = query.text.folded;
        let shortest = at + min;
        if !text.get(at..shortest).is_some_and(|bytes| bytes.iter().all(|&byte| accepts(byte))) {
            return;
        }
        let remember = !query.path_dependent.contains(&index);
        let (mut first, mut end) = (shortest, shortest);
        loop {
            if remember && !self.visited.insert(index, end) {
                if max == UNBOUNDED {
                    // The visit that marked this position went on to the end of the run.
                    break;
                }
                if first < end {
                    self.stack.push((index + 1, first..end));
                }
                first = end + 1;
            }
            end += 1;
            if end - at > max || !text.get(end - 1).is_some_and(|&byte| accepts(byte)) {
                break;
            }
        }
        self.burn(end - at);
        self.stack.push((index + 1, first..end));
    }

    fn tree(&mut self, query: &Query, index: usize, at: usize, node: &Node) {
        let remember = !query.path_dependent.contains(&index);
        let mut walk = Walk { text: query.text.folded, fuel: &mut self.fuel };
        let mut is_new = |end| !remember || self.visited.insert(index, end);
        let ends = match node {
            Node::Repeat(inner, min, UNBOUNDED) if remember => {
                walk.repeat(inner, (*min, UNBOUNDED), vec![at], &mut is_new)
            }
            _ => {
                let mut ends = walk.ends(node, vec![at]);
                ends.retain(|&end| is_new(end));
                ends
            }
        };
        self.stack.extend(ends.into_iter().map(|end| (index + 1, end..end + 1)));
    }
}

fn path_dependent(items: &[Item]) -> Range<usize> {
    let references = items.iter().enumerate().filter_map(|(index, item)| match item {
        Item::Again(group) => Some(group.start..index),
        _ => None,
    });
    references.reduce(|all, next| all.start.min(next.start)..next.end).unwrap_or(0..0)
}

/// The longest literal that has to start on a match's first line, and its index.
fn anchor<'a>(items: &'a [Item], values: &'a Values) -> Option<(usize, &'a [u8])> {
    let mut best: Option<(usize, &[u8])> = None;
    for (index, item) in items.iter().enumerate() {
        let literal = values.literal(item).unwrap_or_default();
        if literal.len() > best.map_or(0, |(_, text)| text.len()) {
            best = Some((index, literal));
        }
        let crosses_lines = match item {
            Item::Run(set, ..) => set.contains(b'\n'),
            Item::Tree(tree) => tree.any(&|node| node.as_set().is_some_and(|s| s.contains(b'\n'))),
            _ => memchr(b'\n', literal).is_some(),
        };
        if crosses_lines {
            break;
        }
    }
    best
}
