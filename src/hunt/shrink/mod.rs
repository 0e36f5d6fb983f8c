//! Makes a text as small as a test allows. No I/O: the test comes in through [`Test`].
//!
//! The edit that saves most is always tried first. Candidates are tested several at a time on the
//! guess that all will fail, so the result is the same however many that is.

mod flat;
mod nested;

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::Range;

use bstr::BString;
use foldhash::HashSet;

use super::syntax::Syntax;
use crate::digest::{Digest, digest};

/// The most bytes in the candidates that are tested together.
const MOST_AT_ONCE: usize = 32 << 20;

pub trait Test {
    /// How many candidates are best tested together.
    fn width(&self) -> usize;

    /// The first candidate that is still of interest.
    fn first_kept(&mut self, candidates: &[BString]) -> Option<usize>;

    fn is_over(&self) -> bool;
}

#[derive(Clone)]
struct Cut {
    bytes: Range<usize>,
    replacement: &'static str,
}

struct Edit {
    cuts: Vec<Cut>,
    /// The bytes that it saves.
    gain: usize,
    /// What to try if it fails.
    fallbacks: Lists,
}

/// The edits of a list are tried all together, then by halves.
type Lists = Vec<Vec<Edit>>;
type Pass = fn(&Syntax) -> Lists;

/// From cheap to dear. A tier runs when those before it gain nothing.
const TIERS: [&[Pass]; 3] = [
    &[nested::blocks, nested::unused],
    &[flat::lines, flat::brackets, flat::values, flat::tokens],
    &[flat::line_pairs, flat::phrases, flat::characters],
];

impl Edit {
    fn remove(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let cuts: Vec<Cut> = ranges.into_iter().map(|bytes| Cut { bytes, replacement: "" }).collect();
        Self { gain: cuts.iter().map(|cut| cut.bytes.len()).sum(), cuts, fallbacks: Vec::new() }
    }

    fn replace(bytes: Range<usize>, replacement: &'static str) -> Self {
        let gain = bytes.len().saturating_sub(replacement.len());
        Self { cuts: vec![Cut { bytes, replacement }], gain, fallbacks: Vec::new() }
    }

    fn or(self, fallbacks: Lists) -> Self {
        Self { fallbacks, ..self }
    }
}

pub fn shrink(text: BString, test: &mut dyn Test) -> BString {
    let mut shrinker = Shrinker { text, test, refused: HashSet::default() };
    // Small edits wait, since most of what they would work on goes with a large one.
    let mut least_gain = shrinker.text.len() / 8;
    while least_gain > 8 {
        let before = shrinker.text.len();
        shrinker.sweep(nested::blocks, least_gain);
        shrinker.sweep(flat::brackets, least_gain);
        while shrinker.sweep(nested::unused, least_gain / 2) {}
        let has_stalled = shrinker.text.len() > before - before / 5;
        least_gain = (least_gain / if has_stalled { 4 } else { 1 }).min(shrinker.text.len() / 8);
    }
    while TIERS.iter().any(|tier| tier.iter().filter(|pass| shrinker.sweep(**pass, 1)).count() > 0) {}
    shrinker.text
}

struct Shrinker<'a> {
    text: BString,
    test: &'a mut dyn Test,
    refused: HashSet<Digest>,
}

impl Shrinker<'_> {
    /// Tries each of the pass's edits that saves enough. True if the text has shrunk.
    fn sweep(&mut self, pass: Pass, least_gain: usize) -> bool {
        if self.test.is_over() {
            return false;
        }
        let base = self.text.clone();
        let lists = pass(&Syntax::new(&base));
        let mut queue = Queue { groups: BinaryHeap::new(), least_gain, serial: 0 };
        lists.iter().for_each(|list| queue.push(list));
        let mut made: Vec<Cut> = Vec::new();
        while !queue.groups.is_empty() && !self.test.is_over() {
            let mut ahead = queue.clone();
            let (groups, mut candidates) = self.next_candidates(&mut ahead, &base, &made);
            let kept = self.test.first_kept(&candidates);
            let refused = &candidates[..kept.unwrap_or(candidates.len())];
            self.refused.extend(refused.iter().map(|candidate| digest(candidate)));
            match kept {
                None => queue = ahead,
                Some(kept) => {
                    queue.advance_past(groups[kept]);
                    made.extend(groups[kept].cuts().cloned());
                    self.text = candidates.swap_remove(kept);
                }
            }
        }
        self.text.len() < base.len()
    }

    /// The next texts to test if each of them fails, and the edits that give them.
    fn next_candidates<'e>(
        &self,
        queue: &mut Queue<'e>,
        base: &[u8],
        made: &[Cut],
    ) -> (Vec<Group<'e>>, Vec<BString>) {
        let width = self.test.width().min(MOST_AT_ONCE / (self.text.len() + 1)).max(1);
        let (mut groups, mut candidates) = (Vec::new(), Vec::new());
        while candidates.len() < width && !self.test.is_over() {
            let Some(group) = queue.groups.pop() else { break };
            queue.fall_back(group);
            let candidate = apply(base, made.iter().chain(group.cuts()));
            if candidate.len() < self.text.len() && !self.refused.contains(&digest(&candidate)) {
                groups.push(group);
                candidates.push(candidate);
            }
        }
        (groups, candidates)
    }
}

/// Cuts may overlap. One that lies within another leaves no replacement.
fn apply<'a>(base: &[u8], cuts: impl Iterator<Item = &'a Cut>) -> BString {
    let mut cuts: Vec<&Cut> = cuts.collect();
    cuts.sort_by_key(|cut| (cut.bytes.start, Reverse(cut.bytes.end), cut.replacement));
    let (mut text, mut done) = (BString::default(), 0);
    for cut in cuts {
        if cut.bytes.end > done {
            text.extend_from_slice(&base[done..cut.bytes.start.max(done)]);
            text.extend_from_slice(cut.replacement.as_bytes());
            done = cut.bytes.end;
        }
    }
    text.extend_from_slice(&base[done..]);
    text
}

/// Edits that are tried together.
#[derive(Clone, Copy)]
struct Group<'e> {
    edits: &'e [Edit],
    gain: usize,
    /// Counts the groups made before it.
    serial: usize,
}

impl<'e> Group<'e> {
    fn cuts(self) -> impl Iterator<Item = &'e Cut> {
        self.edits.iter().flat_map(|edit| &edit.cuts)
    }
}

/// Of equal gains the later goes first, since a use tends to follow its definition.
impl Ord for Group<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.gain, self.serial).cmp(&(other.gain, other.serial))
    }
}

impl PartialOrd for Group<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Group<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl Eq for Group<'_> {}

#[derive(Clone)]
struct Queue<'e> {
    groups: BinaryHeap<Group<'e>>,
    least_gain: usize,
    serial: usize,
}

impl<'e> Queue<'e> {
    fn push(&mut self, edits: &'e [Edit]) {
        let gain = edits.iter().map(|edit| edit.gain).sum();
        if gain >= self.least_gain {
            self.serial += 1;
            self.groups.push(Group { edits, gain, serial: self.serial });
        }
    }

    /// Adds what is tried after `group` has failed.
    fn fall_back(&mut self, group: Group<'e>) {
        if let [edit] = group.edits {
            return edit.fallbacks.iter().for_each(|list| self.push(list));
        }
        let mut sum = 0;
        let is_in_first_half = |edit: &&Edit| {
            sum += edit.gain;
            sum - edit.gain / 2 <= group.gain / 2
        };
        let middle = group.edits.iter().take_while(is_in_first_half).count();
        let (first, second) = group.edits.split_at(middle.clamp(1, group.edits.len() - 1));
        self.push(first);
        self.push(second);
    }

    /// Takes every group before `kept` to have failed.
    fn advance_past(&mut self, kept: Group) {
        while let Some(group) = self.groups.pop().filter(|group| group.serial != kept.serial) {
            self.fall_back(group);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps texts that have as many `@` as the first.
    struct Marks {
        count: usize,
        width: usize,
    }

    fn marks(text: &[u8]) -> usize {
        memchr::memchr_iter(b'@', text).count()
    }

    impl Test for Marks {
        fn width(&self) -> usize {
            self.width
        }

        fn first_kept(&mut self, candidates: &[BString]) -> Option<usize> {
            candidates.iter().position(|candidate| marks(candidate) == self.count)
        }

        fn is_over(&self) -> bool {
            false
        }
    }

    #[test]
    fn any_text_shrinks_to_what_the_test_needs_at_any_width() {
        let pieces = "(|)|[|]|{|}|\"|'|\\|;|,| |\t|\n|\n  |\r\n|\r|else|f|name|12|é|\u{2028}|@";
        let pieces: Vec<&[u8]> = pieces.split('|').map(str::as_bytes).chain([&b"\xff"[..]]).collect();
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let text: BString = (0..seed / 2).flat_map(|_| rng.choice(&pieces).unwrap().to_vec()).collect();
            let count = marks(&text);
            let [narrow, wide] = [1, 7].map(|width| shrink(text.clone(), &mut Marks { count, width }));
            assert_eq!(narrow, wide, "{text:?}");
            assert_eq!(narrow.trim_ascii_end(), "@".repeat(count).as_bytes(), "{text:?}");
        }
    }
}
