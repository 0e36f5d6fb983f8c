//! Compiles a pattern to find where a match can start, in time linear in the input.
//!
//! The `regex` engines prefer the first alternative to the longest, so their ends and groups are
//! of no use here; but the leftmost start is the same under either rule.

use super::{ByteSet, Item, Look, Node, UNBOUNDED, Values};
use regex_automata::meta::Regex;
use regex_syntax::hir::{self, Class, ClassBytes, ClassBytesRange, Hir, Repetition};

/// Matches wherever the items do; with a back-reference, in other places too.
/// `None` if the pattern is too large to compile.
pub fn compile(items: &[Item], values: &Values) -> Option<Regex> {
    let hir = Hir::concat(items.iter().map(|it| item(it, items, values)).collect());
    Regex::builder().configure(Regex::config().utf8_empty(false)).build_from_hir(&hir).ok()
}

fn item(it: &Item, items: &[Item], values: &Values) -> Hir {
    match it {
        Item::Text(text) => Hir::literal(&text[..]),
        Item::Value(index) => Hir::literal(values.get(*index)),
        Item::Look(look) => node(&Node::Look(*look)),
        Item::Run(set, min, max) => repeat(class(set), *min, *max),
        Item::Tree(tree) => node(tree),
        // A copy of the group matches the same text again, unless that depends on its place.
        Item::Again(group) => Hir::concat(
            items[group.clone()]
                .iter()
                .map(|it| match it {
                    Item::Text(_) | Item::Value(_) | Item::Run(..) => item(it, items, values),
                    Item::Look(_) => Hir::empty(),
                    Item::Tree(tree) if !tree.any(&|n| matches!(n, Node::Look(_))) => node(tree),
                    Item::Tree(_) | Item::Again(_) => anything(),
                })
                .collect(),
        ),
    }
}

fn node(tree: &Node) -> Hir {
    match tree {
        Node::Byte(byte) => Hir::literal([*byte]),
        Node::Set(set) => class(set),
        Node::Look(look) => Hir::look(match look {
            Look::LineStart => hir::Look::StartLF,
            Look::LineEnd => hir::Look::EndLF,
            Look::WordStart => hir::Look::WordStartAscii,
            Look::WordEnd => hir::Look::WordEndAscii,
        }),
        Node::Group(_, branches) => Hir::alternation(
            branches.iter().map(|nodes| Hir::concat(nodes.iter().map(node).collect())).collect(),
        ),
        Node::Repeat(inner, min, max) => repeat(node(inner), *min, *max),
        Node::Backref(_) => anything(),
    }
}

fn anything() -> Hir {
    repeat(Hir::dot(hir::Dot::AnyByte), 0, UNBOUNDED)
}

fn class(set: &ByteSet) -> Hir {
    let bytes = (0..=u8::MAX).filter(|&byte| set.contains(byte));
    Hir::class(Class::Bytes(ClassBytes::new(bytes.map(|byte| ClassBytesRange::new(byte, byte)))))
}

fn repeat(sub: Hir, min: usize, max: usize) -> Hir {
    Hir::repetition(Repetition {
        min: min as u32,
        max: (max != UNBOUNDED).then_some(max as u32),
        // Only the start matters, so the scan may stop at the first end.
        greedy: false,
        sub: Box::new(sub),
    })
}
