//! A guess at the structure of a program in any language: tokens, brackets and statements.

use std::ops::Range;

use bstr::ByteSlice;

/// Indexes of tokens.
pub type Span = Range<usize>;

/// Structure below this depth is left to the passes that need none.
pub const DEEPEST: usize = 100;

/// Words that carry on the statement before them.
const SEQUELS: [&str; 16] = [
    "{", "else", "elif", "elsif", "elseif", "catch", "except", "rescue", "finally", "then", "do", "done",
    "end", "fi", "esac", "until",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    Number,
    Space,
    Newline,
    Sign,
}

pub struct Token {
    pub kind: Kind,
    start: usize,
    /// The width of the white space that its line starts with.
    indent: usize,
    is_quoted: bool,
    /// For a bracket: the one that matches it.
    pub partner: Option<usize>,
}

pub struct Syntax<'a> {
    pub text: &'a [u8],
    pub tokens: Vec<Token>,
}

/// A statement, with the lines that are indented under it.
pub struct Block {
    pub span: Span,
    /// Its first line, and sequels such as `else`.
    pub heads: Vec<Span>,
    pub bodies: Vec<Span>,
}

impl<'a> Syntax<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut syntax = Self { text, tokens: tokens(text) };
        syntax.mark_strings();
        syntax.match_brackets();
        syntax
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    pub fn bytes(&self, span: Span) -> Range<usize> {
        let offset = |index: usize| self.tokens.get(index).map_or(self.text.len(), |token| token.start);
        offset(span.start)..offset(span.end)
    }

    pub fn spelling(&self, index: usize) -> &'a [u8] {
        &self.text[self.bytes(index..index + 1)]
    }

    pub fn is_blank(&self, index: usize) -> bool {
        matches!(self.tokens[index].kind, Kind::Space | Kind::Newline)
    }

    /// Whether the token is this sign, outside a string.
    pub fn is(&self, index: usize, sign: u8) -> bool {
        self.spelling(index) == [sign] && !self.tokens[index].is_quoted
    }

    /// The tokens of `span` that are in none of its brackets. An opening bracket stands for its pair.
    pub fn level(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |index| Some(self.after(*index)))
            .take_while(move |index| *index < span.end)
    }

    /// The next token on the same level.
    pub fn after(&self, index: usize) -> usize {
        self.tokens.get(index).and_then(|token| token.partner).unwrap_or(index).max(index) + 1
    }

    /// The outermost pairs of brackets in `span`, brackets included.
    pub fn groups(&self, span: Span) -> impl Iterator<Item = Span> {
        self.level(span).map(|index| index..self.after(index)).filter(|group| group.len() > 1)
    }

    pub fn ends_statement(&self, index: usize) -> bool {
        self.tokens[index].kind == Kind::Newline || self.is(index, b';')
    }

    pub fn indent(&self, index: usize) -> usize {
        self.tokens[index].indent
    }

    /// Each ends at a semicolon or a line break, and takes the blank lines after it.
    fn statements(&self, span: Span) -> Vec<Span> {
        let mut statements: Vec<Span> = Vec::new();
        let (mut start, mut is_blank) = (span.start, true);
        for index in self.level(span.clone()) {
            is_blank &= self.is_blank(index);
            if self.ends_statement(index) {
                match statements.last_mut() {
                    _ if !is_blank => statements.push(start..index + 1),
                    Some(last) => last.end = index + 1,
                    None => {}
                }
                (start, is_blank) = (index + 1, true);
            }
        }
        statements.extend((!is_blank).then_some(start..span.end));
        statements
    }

    pub fn blocks(&self, span: Span) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for statement in self.statements(span) {
            let indent = self.indent(statement.start);
            let first = statement.clone().find(|index| !self.is_blank(*index)).unwrap_or(statement.start);
            let is_sequel = SEQUELS.iter().any(|word| word.as_bytes() == self.spelling(first));
            match blocks.last_mut() {
                Some(block) if indent > self.indent(block.span.start) => {
                    block.span.end = statement.end;
                    match block.bodies.last_mut().filter(|body| body.end == statement.start) {
                        Some(body) => body.end = statement.end,
                        None => block.bodies.push(statement),
                    }
                }
                Some(block) if is_sequel => {
                    block.span.end = statement.end;
                    block.heads.push(statement);
                }
                _ => {
                    blocks.push(Block { span: statement.clone(), heads: vec![statement], bodies: Vec::new() })
                }
            }
        }
        blocks
    }

    /// The blocks of the whole text, at every depth.
    pub fn all_blocks(&self) -> Vec<Block> {
        let (mut all, mut pending) = (Vec::new(), vec![(self.all(), 0)]);
        while let Some((span, depth)) = pending.pop() {
            for block in self.blocks(span) {
                let groups = block.heads.iter().flat_map(|head| self.groups(head.clone())).map(inside);
                let nested = groups.filter(|span| self.has_statements(span)).chain(block.bodies.clone());
                pending.extend(nested.filter(|_| depth < DEEPEST).map(|span| (span, depth + 1)));
                all.push(block);
            }
        }
        all.sort_by_key(|block| block.span.start);
        all
    }

    pub fn has_statements(&self, span: &Span) -> bool {
        self.level(span.clone()).any(|index| self.ends_statement(index))
    }

    /// A string ends on its line. A single quote counts only around one character, since many
    /// languages also use it alone.
    fn mark_strings(&mut self) {
        let mut open: Option<usize> = None;
        let mut is_escaped = false;
        for index in self.all() {
            let spelling = self.spelling(index);
            match (spelling, open) {
                _ if self.tokens[index].kind == Kind::Newline => open = None,
                _ if is_escaped || self.tokens[index].is_quoted => {}
                (b"\"", Some(start)) => {
                    self.tokens[start..=index].iter_mut().for_each(|token| token.is_quoted = true);
                    open = None;
                }
                (b"\"", None) => open = Some(index),
                (b"'", None)
                    if self.spelling(index + 2) == b"'" && self.tokens[index + 1].kind == Kind::Sign =>
                {
                    self.tokens[index..=index + 2].iter_mut().for_each(|token| token.is_quoted = true);
                }
                _ => {}
            }
            is_escaped = spelling == b"\\" && !is_escaped;
        }
    }

    fn match_brackets(&mut self) {
        /// How many unclosed brackets, as in a comment, a closing one may pass over.
        const MOST_STRAYS: usize = 2;
        let mut open: Vec<usize> = Vec::new();
        for index in self.all() {
            for [opener, closer] in [*b"()", *b"[]", *b"{}"] {
                if self.is(index, opener) {
                    open.push(index);
                } else if self.is(index, closer)
                    && let Some(strays) =
                        open.iter().rev().take(MOST_STRAYS + 1).position(|at| self.is(*at, opener))
                {
                    let partner = open[open.len() - 1 - strays];
                    open.truncate(open.len() - 1 - strays);
                    self.tokens[partner].partner = Some(index);
                    self.tokens[index].partner = Some(partner);
                }
            }
        }
    }
}

/// What stands between a pair of brackets.
pub fn inside(group: Span) -> Span {
    group.start + 1..group.end - 1
}

fn tokens(text: &[u8]) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut line_start = 0;
    for line in text.lines_with_terminator() {
        let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let content = line.trim_end_with(|c| matches!(c, '\r' | '\n')).len();
        let mut previous = None;
        for (at, _, c) in line.char_indices() {
            let kind = match previous {
                _ if at >= content => Kind::Newline,
                _ if c.is_whitespace() => Kind::Space,
                _ if !c.is_alphanumeric() && c != '_' => Kind::Sign,
                Some(kind @ (Kind::Word | Kind::Number)) => kind,
                _ if c.is_ascii_digit() => Kind::Number,
                _ => Kind::Word,
            };
            if previous.replace(kind) != Some(kind) || kind == Kind::Sign {
                tokens.push(Token { kind, start: line_start + at, indent, is_quoted: false, partner: None });
            }
        }
        line_start += line.len();
    }
    tokens
}
