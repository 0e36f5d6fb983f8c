//! Edits that follow a program's structure, from its outermost parts inwards.

use foldhash::HashMap;

use super::{Edit, Lists};
use crate::hunt::syntax::{Block, DEEPEST, Kind, Span, Syntax, inside};

pub fn blocks(syntax: &Syntax) -> Lists {
    vec![Outline { syntax, depth: 0 }.blocks(syntax.all())]
}

/// Blocks that start with a name which occurs nowhere else: most often a definition without a use.
pub fn unused(syntax: &Syntax) -> Lists {
    let counts = word_counts(syntax);
    let is_unused = |block: &Block| {
        syntax.level(block.heads[0].clone()).any(|index| counts.get(syntax.spelling(index)) == Some(&1))
    };
    let blocks = syntax.all_blocks().into_iter().filter(is_unused);
    vec![blocks.map(|block| Edit::remove([syntax.bytes(block.span)])).collect()]
}

pub fn word_counts<'a>(syntax: &Syntax<'a>) -> HashMap<&'a [u8], usize> {
    let mut counts = HashMap::default();
    for index in syntax.all().filter(|index| syntax.tokens[*index].kind == Kind::Word) {
        *counts.entry(syntax.spelling(index)).or_default() += 1;
    }
    counts
}

#[derive(Clone, Copy)]
struct Outline<'a> {
    syntax: &'a Syntax<'a>,
    depth: usize,
}

impl Outline<'_> {
    fn deeper(self) -> Option<Self> {
        (self.depth < DEEPEST).then_some(Self { depth: self.depth + 1, ..self })
    }

    fn remove(self, span: Span) -> Edit {
        Edit::remove([self.syntax.bytes(span)])
    }

    /// Puts `inner` in the place of `outer`.
    fn hoist(self, outer: &Span, inner: &Span) -> Edit {
        Edit::remove([outer.start..inner.start, inner.end..outer.end].map(|span| self.syntax.bytes(span)))
    }

    fn blocks(self, span: Span) -> Vec<Edit> {
        let edit = |block: Block| {
            let fallbacks = self.deeper().map(|deeper| deeper.within_block(&block));
            self.remove(block.span).or(fallbacks.unwrap_or_default())
        };
        self.syntax.blocks(span).into_iter().map(edit).collect()
    }

    fn within_block(self, block: &Block) -> Lists {
        let mut lists = Lists::new();
        for head in &block.heads {
            let bodies = self.syntax.groups(head.clone()).filter(|group| self.syntax.is(group.start, b'{'));
            lists.extend(bodies.map(|group| vec![self.hoist(&block.span, &inside(group))]));
            lists.extend(self.within_expression(head.clone()));
        }
        lists.extend(block.heads[1..].iter().map(|sequel| vec![self.remove(sequel.start..block.span.end)]));
        for body in &block.bodies {
            lists.push(vec![self.unindent(block, body)]);
            lists.push(self.blocks(body.clone()));
        }
        lists
    }

    /// Puts an indented body in the place of its block.
    fn unindent(self, block: &Block, body: &Span) -> Edit {
        let Self { syntax, .. } = self;
        let surplus = syntax.indent(body.start) - syntax.indent(block.span.start);
        let line_starts = body.clone().filter(|index| syntax.tokens[index - 1].kind == Kind::Newline);
        let margins = line_starts.map(|index| {
            let start = syntax.bytes(index..index).start;
            start..start + surplus.min(syntax.indent(index))
        });
        let around = self.hoist(&block.span, body).cuts.into_iter().map(|cut| cut.bytes);
        Edit::remove(around.chain(margins))
    }

    fn within_expression(self, span: Span) -> Lists {
        let Some(deeper) = self.deeper() else { return Lists::new() };
        self.syntax.groups(span).flat_map(|group| deeper.within_group(group)).collect()
    }

    /// A group can become a constant, one of the groups in it, or a part of itself.
    fn within_group(self, group: Span) -> Lists {
        let (whole, content) = (self.with_name(&group), inside(group.clone()));
        let is_alike = |inner: &Span| self.syntax.spelling(inner.start) == self.syntax.spelling(group.start);
        let nested = self.syntax.groups(content.clone()).filter(is_alike);
        let mut lists: Lists =
            nested.map(|inner| vec![self.hoist(&whole, &self.with_name(&inner))]).collect();
        lists.push(self.parts(content));
        if self.syntax.is(group.start, b'(') {
            return vec![vec![Edit::replace(self.syntax.bytes(whole), "1").or(lists)]];
        }
        lists
    }

    /// In `f(x)` the name belongs to the group.
    fn with_name(self, group: &Span) -> Span {
        let is_call = self.syntax.is(group.start, b'(')
            && group.start.checked_sub(1).is_some_and(|before| self.syntax.tokens[before].kind == Kind::Word);
        group.start - usize::from(is_call)..group.end
    }

    /// Statements, or else what commas part, or else what spaces part.
    fn parts(self, span: Span) -> Vec<Edit> {
        let Self { syntax, .. } = self;
        if syntax.has_statements(&span) {
            return self.blocks(span);
        }
        let mut separators: Vec<usize> =
            syntax.level(span.clone()).filter(|index| syntax.is(*index, b',')).collect();
        if separators.is_empty() {
            separators.extend(syntax.level(span.clone()).filter(|index| syntax.is_blank(*index)));
        }
        // Each part goes with the separator before it, and the first with the one after it.
        let first = span.start..separators.first().map_or(span.end, |separator| separator + 1);
        let ends = separators.iter().skip(1).chain([&span.end]);
        let rest = separators.iter().zip(ends).map(|(start, end)| *start..*end);
        [first]
            .into_iter()
            .chain(rest)
            .map(|part| self.remove(part.clone()).or(self.within_expression(part)))
            .collect()
    }
}
