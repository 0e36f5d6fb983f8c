//! Edits that need no structure, for what is left once the large parts are gone.

use std::ops::Range;

use bstr::ByteSlice;

use super::nested::word_counts;
use super::{Edit, Lists};
use crate::hunt::syntax::{Kind, Span, Syntax};

/// Pairs of lines are tried in a text of at most this many.
const FEW_LINES: usize = 30;
/// A text of at most this many bytes stays readable without its spaces.
const TINY: usize = 80;
const LONGEST_PHRASE: usize = 4;

pub fn lines(syntax: &Syntax) -> Lists {
    vec![line_ranges(syntax.text).into_iter().map(|line| Edit::remove([line])).collect()]
}

/// Lines that only go together, such as `if` and `fi` with no indentation between them.
pub fn line_pairs(syntax: &Syntax) -> Lists {
    let lines = line_ranges(syntax.text);
    let reach = if lines.len() <= FEW_LINES { FEW_LINES } else { 1 };
    let pairs = lines.iter().enumerate().flat_map(|(index, first)| {
        lines[index + 1..].iter().take(reach).map(|second| [first.clone(), second.clone()])
    });
    pairs.map(|pair| vec![Edit::remove(pair)]).collect()
}

/// Each pair of brackets, without what is between them.
pub fn brackets(syntax: &Syntax) -> Lists {
    let pairs =
        syntax.all().map(|index| [index, syntax.after(index) - 1]).filter(|[open, close]| open < close);
    vec![pairs.map(|pair| Edit::remove(pair.map(|index| syntax.bytes(index..index + 1)))).collect()]
}

/// A constant in place of a name frees its definition.
pub fn values(syntax: &Syntax) -> Lists {
    let is_value = |index: &usize| matches!(syntax.tokens[*index].kind, Kind::Word | Kind::Number);
    let edit = |index: usize| {
        let bytes = syntax.bytes(index..index + 1);
        vec![Edit::replace(bytes.clone(), "1").or(vec![vec![Edit::replace(bytes, "0")]])]
    };
    syntax.all().filter(is_value).map(edit).collect()
}

pub fn tokens(syntax: &Syntax) -> Lists {
    let loose =
        syntax.all().filter(|index| !syntax.is_blank(*index) && syntax.tokens[*index].partner.is_none());
    vec![loose.map(|index| remove_with_space(syntax, index..index + 1)).collect()]
}

/// A few tokens or groups in a row, such as an operator and its operand.
pub fn phrases(syntax: &Syntax) -> Lists {
    let is_closer = |index: &usize| syntax.tokens[*index].partner.is_some_and(|partner| partner < *index);
    let from = |start: usize| {
        let level = syntax.level(start..syntax.tokens.len()).take_while(|index| !is_closer(index));
        let lasts = level.filter(|index| !syntax.is_blank(*index)).take(LONGEST_PHRASE);
        lasts.map(move |last| vec![remove_with_space(syntax, start..syntax.after(last))])
    };
    syntax.all().filter(|index| !syntax.is_blank(*index)).flat_map(from).collect()
}

/// The characters of numbers, and of names that occur once.
pub fn characters(syntax: &Syntax) -> Lists {
    let counts = word_counts(syntax);
    let is_free = |index: &usize| match syntax.tokens[*index].kind {
        Kind::Word => counts[syntax.spelling(*index)] == 1,
        Kind::Number => true,
        Kind::Sign => false,
        Kind::Space => syntax.text.len() <= TINY,
        Kind::Newline => syntax.text.len() <= TINY && index + 1 < syntax.tokens.len(),
    };
    let of_token = |index: usize| {
        let offset = syntax.bytes(index..index).start;
        let characters = syntax.spelling(index).char_indices();
        characters.map(|(start, end, _)| Edit::replace(offset + start..offset + end, "")).collect()
    };
    syntax.all().filter(is_free).map(of_token).collect()
}

/// The space after it goes too, unless that would join two words.
fn remove_with_space(syntax: &Syntax, span: Span) -> Edit {
    let kind = |index: usize| syntax.tokens.get(index).map(|token| token.kind);
    let follows_word = matches!(span.start.checked_sub(1).and_then(kind), Some(Kind::Word | Kind::Number));
    let has_space = kind(span.end) == Some(Kind::Space) && !follows_word;
    Edit::remove([syntax.bytes(span.start..span.end + usize::from(has_space))])
}

fn line_ranges(text: &[u8]) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |line: &[u8]| {
        end += line.len();
        end - line.len()..end
    };
    text.lines_with_terminator().map(range).collect()
}
