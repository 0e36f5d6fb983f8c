//! Matches alternatives and repeated groups, by carrying a set of positions through the tree.

use super::{Node, UNBOUNDED};
use foldhash::HashSet;

/// What visiting a node costs, in steps of one byte: it allocates.
const VISIT: usize = 8;

pub struct Walk<'a> {
    pub text: &'a [u8],
    /// Steps left. At 0 the results are incomplete, and the caller must give up.
    pub fuel: &'a mut usize,
}

impl Walk<'_> {
    /// Where `node` can end if it starts at one of `from`. Both lists ascend.
    pub fn ends(&mut self, node: &Node, mut from: Vec<usize>) -> Vec<usize> {
        *self.fuel = self.fuel.saturating_sub(VISIT + from.len());
        if from.is_empty() || *self.fuel == 0 {
            return Vec::new();
        }
        let text = self.text;
        let mut advance = |accepts: &dyn Fn(u8) -> bool| {
            from.retain_mut(|at| {
                *at += 1;
                text.get(*at - 1).is_some_and(|&byte| accepts(byte))
            });
        };
        match node {
            Node::Byte(wanted) => advance(&|byte| byte == *wanted),
            Node::Set(set) => advance(&|byte| set.contains(byte)),
            Node::Look(look) => from.retain(|&at| look.holds(text, at)),
            Node::Backref(_) => from.clear(),
            Node::Group(_, branches) => {
                let mut all = Vec::new();
                for branch in branches {
                    all.extend(self.branch(branch, from.clone()));
                }
                all.sort_unstable();
                all.dedup();
                return all;
            }
            Node::Repeat(inner, min, max) => {
                let mut seen = HashSet::default();
                return self.repeat(inner, (*min, *max), from, &mut |at| seen.insert(at));
            }
        }
        from
    }

    fn branch(&mut self, nodes: &[Node], mut at: Vec<usize>) -> Vec<usize> {
        for node in nodes {
            if at.is_empty() {
                break;
            }
            at = self.ends(node, at);
        }
        at
    }

    /// The ends of a repetition that `is_new` accepts. It goes no further from the others.
    pub fn repeat(
        &mut self,
        inner: &Node,
        (min, max): (usize, usize),
        mut at: Vec<usize>,
        is_new: &mut dyn FnMut(usize) -> bool,
    ) -> Vec<usize> {
        for _ in 0..min {
            at = self.ends(inner, at);
        }
        let mut all = Vec::new();
        let mut spare = if max == UNBOUNDED { max } else { max - min };
        loop {
            at.retain(|&at| is_new(at));
            all.extend(&at);
            if at.is_empty() || spare == 0 {
                all.sort_unstable();
                return all;
            }
            spare -= 1;
            at = self.ends(inner, at);
        }
    }
}
