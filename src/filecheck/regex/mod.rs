//! POSIX extended regexes, matched leftmost-longest.
//!
//! A check file has thousands of patterns and most are used once, on one line, so compiling them
//! would cost far more than matching. A pattern is a flat list of [`Item`]s that `search`
//! interprets as it stands; only a search that drags on pays for an `automaton`.

mod automaton;
mod search;
mod syntax;
mod tree;

use std::ops::Range;

pub use search::{Haystack, Searcher, Values};
use syntax::parse;

/// The upper bound of `*` and `+`.
pub const UNBOUNDED: usize = usize::MAX;

#[derive(Clone, Copy, Debug, Default)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const NOT_NEWLINE: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
        }
        set
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    /// A negated class stays on its line.
    fn negated(self) -> Self {
        Self(std::array::from_fn(|i| !self.0[i] & Self::NOT_NEWLINE.0[i]))
    }

    fn with_both_cases(mut self) -> Self {
        // A to Z are bits 1 to 26 of the second word, and a to z lie 32 bits higher.
        let letters = (self.0[1] | self.0[1] >> 32) & 0x07ff_fffe;
        self.0[1] |= letters | letters << 32;
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Look {
    fn holds(self, text: &[u8], at: usize) -> bool {
        let before = at.checked_sub(1).map(|i| text[i]);
        let after = text.get(at).copied();
        let word = |byte: Option<u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || b == b'_');
        match self {
            Self::LineStart => before.is_none_or(|b| b == b'\n'),
            Self::LineEnd => after.is_none_or(|b| b == b'\n'),
            Self::WordStart => !word(before) && word(after),
            Self::WordEnd => word(before) && !word(after),
        }
    }
}

/// A regex as written.
#[derive(Clone, Debug)]
pub enum Node {
    Byte(u8),
    Set(ByteSet),
    Look(Look),
    /// Parentheses, counted from 0 within their regex, and the alternatives inside.
    Group(usize, Vec<Vec<Node>>),
    Repeat(Box<Node>, usize, usize),
    /// Never below a `Repeat` or an alternative: [`Sequence`] refuses that.
    Backref(usize),
}

impl Node {
    fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self)
            || match self {
                Self::Group(_, branches) => branches.iter().flatten().any(|node| node.any(test)),
                Self::Repeat(inner, ..) => inner.any(test),
                _ => false,
            }
    }

    /// The bytes that this matches, if it always matches exactly one.
    fn as_set(&self) -> Option<ByteSet> {
        match self {
            Self::Byte(byte) => Some(ByteSet::of([*byte])),
            Self::Set(set) => Some(*set),
            Self::Group(_, branches) => {
                branches.iter().try_fold(ByteSet::default(), |all, branch| match &branch[..] {
                    [only] => Some(all.union(only.as_set()?)),
                    _ => None,
                })
            }
            _ => None,
        }
    }
}

/// One step of a pattern. Of the ways to make the longest match, earlier items take the most.
#[derive(Clone, Debug)]
pub enum Item {
    Text(Vec<u8>),
    /// Text that is known only when the search starts: an index into [`Values`].
    Value(usize),
    Look(Look),
    Run(ByteSet, usize, usize),
    Tree(Node),
    /// Whatever these earlier items matched.
    Again(Range<usize>),
}

/// Builds the items of one pattern.
#[derive(Default)]
pub struct Sequence {
    pub items: Vec<Item>,
    /// The items of each pair of parentheses, where they are whole items.
    groups: Vec<Option<Range<usize>>>,
    /// Items before this one cannot grow, because a group starts or ends here.
    sealed: usize,
    ignore_case: bool,
}

impl Sequence {
    pub fn new(ignore_case: bool) -> Self {
        Self { ignore_case, ..Self::default() }
    }

    pub fn text(&mut self, text: &[u8]) {
        let mut text = text.to_vec();
        if self.ignore_case {
            text.make_ascii_lowercase();
        }
        match self.items[self.sealed..].last_mut() {
            Some(Item::Text(last)) => last.append(&mut text),
            _ => self.items.push(Item::Text(text)),
        }
    }

    /// Adds what `fill` adds as a numbered group, and returns its items.
    pub fn group(
        &mut self,
        fill: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<Range<usize>, String> {
        let (number, start) = (self.groups.len(), self.items.len());
        self.groups.push(None);
        self.sealed = start;
        fill(self)?;
        self.sealed = self.items.len();
        self.groups[number] = Some(start..self.sealed);
        Ok(start..self.sealed)
    }

    /// Adds a reference to the items that `group` returned.
    pub fn again(&mut self, group: Range<usize>) -> Result<(), String> {
        if !self.groups.iter().take(9).flatten().any(|items| *items == group) {
            return Err("a variable that is reused in its own directive must be among \
                        the first 9 groups there"
                .into());
        }
        self.items.push(Item::Again(group));
        Ok(())
    }

    pub fn regex(&mut self, source: &[u8]) -> Result<(), String> {
        let (mut branches, groups) = parse(source, self.ignore_case)?;
        let base = self.groups.len();
        self.groups.resize(base + groups, None);
        self.alternatives(&mut branches, base)
    }

    fn alternatives(&mut self, branches: &mut Vec<Vec<Node>>, base: usize) -> Result<(), String> {
        match &mut branches[..] {
            [only] => only.drain(..).try_for_each(|node| self.node(node, base)),
            _ => self.opaque(Node::Group(0, std::mem::take(branches))),
        }
    }

    fn node(&mut self, node: Node, base: usize) -> Result<(), String> {
        match node {
            Node::Byte(byte) => self.text(&[byte]),
            Node::Look(look) => self.items.push(Item::Look(look)),
            Node::Group(number, mut branches) => {
                let start = self.items.len();
                self.sealed = start;
                self.alternatives(&mut branches, base)?;
                self.sealed = self.items.len();
                self.groups[base + number] = Some(start..self.sealed);
            }
            // FileCheck numbers groups across the whole directive, not within one regex.
            Node::Backref(number) => match self.groups.get(number) {
                Some(Some(items)) => self.items.push(Item::Again(items.clone())),
                _ => return Err(NESTED_BACKREF.into()),
            },
            Node::Set(_) | Node::Repeat(..) => self.opaque(node)?,
        }
        Ok(())
    }

    fn opaque(&mut self, node: Node) -> Result<(), String> {
        if node.any(&|node| matches!(node, Node::Backref(_))) {
            return Err(NESTED_BACKREF.into());
        }
        let run = match &node {
            Node::Repeat(inner, min, max) => inner.as_set().map(|set| Item::Run(set, *min, *max)),
            _ => node.as_set().map(|set| Item::Run(set, 1, 1)),
        };
        self.items.push(run.unwrap_or(Item::Tree(node)));
        Ok(())
    }
}

const NESTED_BACKREF: &str =
    "a back-reference must follow its group, and neither can be repeated or inside an alternative";
