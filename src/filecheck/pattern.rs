//! Parses what follows a directive's colon: text, `{{regexes}}` and `[[variables]]`.

use super::Options;
use super::format::Format;
use super::numeric::{self, Block, Expression};
use super::regex::{ByteSet, Item, Look, Sequence, UNBOUNDED};
use super::scan::Kind;
use super::text::{eat, quoted, trim_end};
use super::variables::{Id, Names, take_name};
use bstr::ByteSlice;
use memchr::memchr2_iter;
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Substitution {
    Text(Id),
    Number(Expression, Format),
}

#[derive(Clone, Debug)]
pub struct Capture {
    pub variable: Id,
    pub items: Range<usize>,
    /// `None` for a string variable.
    pub format: Option<Format>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub items: Vec<Item>,
    /// What each [`Item::Value`] stands for.
    pub substitutions: Vec<Substitution>,
    pub captures: Vec<Capture>,
}

impl Pattern {
    /// `line` is `None` on the command line.
    pub fn parse(
        source: &[u8],
        (kind, literal): (Kind, bool),
        line: Option<usize>,
        options: &Options,
        names: &mut Names,
    ) -> Result<Self, String> {
        let source = if options.keeps_margins() { source } else { trim_end(source) };
        let mut builder = Builder {
            sequence: Sequence::new(options.ignore_case),
            substitutions: Vec::new(),
            captures: Vec::new(),
            line,
            names,
        };
        match (kind, source.is_empty()) {
            (Kind::Empty, true) => {
                builder.sequence.text(b"\n");
                builder.sequence.items.push(Item::Look(Look::LineEnd));
            }
            (Kind::Empty, false) => return Err("it takes no pattern".into()),
            (_, true) => return Err("the pattern is empty".into()),
            _ if literal => builder.sequence.text(source),
            _ if options.match_full_lines && kind != Kind::Not => {
                let margin = Item::Run(ByteSet::of([b' ']), 0, UNBOUNDED);
                let margin = (!options.strict_whitespace).then_some(margin);
                builder.sequence.items.push(Item::Look(Look::LineStart));
                builder.sequence.items.extend(margin.clone());
                builder.parts(source)?;
                builder.sequence.items.extend(margin);
                builder.sequence.items.push(Item::Look(Look::LineEnd));
            }
            _ => builder.parts(source)?,
        }
        let Builder { sequence, substitutions, captures, .. } = builder;
        let captures_text = captures.iter().any(|capture| capture.format.is_none());
        if kind == Kind::Label && (captures_text || !substitutions.is_empty()) {
            return Err("a label cannot define or use a variable".into());
        }
        Ok(Self { items: sequence.items, substitutions, captures })
    }
}

struct Builder<'a> {
    sequence: Sequence,
    substitutions: Vec<Substitution>,
    captures: Vec<Capture>,
    line: Option<usize>,
    names: &'a mut Names,
}

impl Builder<'_> {
    fn parts(&mut self, mut rest: &[u8]) -> Result<(), String> {
        while !rest.is_empty() {
            if rest.starts_with(b"{{") {
                let end = rest.find("}}").ok_or("`{{` has no `}}`")?;
                let regex = &rest[2..end];
                // FileCheck's own parentheses here count in the numbers of back-references.
                if rest.contains(&b'|') {
                    self.sequence.group(|sequence| sequence.regex(regex))?;
                } else {
                    self.sequence.regex(regex)?;
                }
                rest = &rest[end + 2..];
            } else if rest.starts_with(b"[[") && !rest.starts_with(b"[[[") {
                let end = block_end(rest)?;
                self.block(&rest[2..end])?;
                rest = &rest[end + 2..];
            } else {
                let end = memchr2_iter(b'{', b'[', rest)
                    .find(|&at| at > 0 && rest.get(at + 1) == Some(&rest[at]))
                    .unwrap_or(rest.len());
                self.sequence.text(&rest[..end]);
                rest = &rest[end..];
            }
        }
        Ok(())
    }

    fn block(&mut self, source: &[u8]) -> Result<(), String> {
        let mut rest = source;
        if eat(&mut rest, "#") {
            let block = numeric::parse_block(rest, self.line, self.names)?;
            return self.number(block);
        }
        if rest.starts_with(b"@") {
            let expression = Some(numeric::parse_line_offset(rest, self.line)?);
            return self.number(Block { format: Format::default(), defines: None, expression });
        }
        match (take_name(&mut rest), rest) {
            (Some(name), []) => self.use_text(name),
            (Some(name), [b':', regex @ ..]) => {
                let variable = self.names.define_text(name)?;
                let items = self.sequence.group(|sequence| match regex {
                    [] => Ok(()),
                    _ => sequence.regex(regex),
                })?;
                self.captures.push(Capture { variable, items, format: None });
                Ok(())
            }
            _ => Err(format!("invalid variable name in {}", quoted(source))),
        }
    }

    fn use_text(&mut self, name: &[u8]) -> Result<(), String> {
        let id = self.names.id(name);
        match self.captures.iter().rfind(|c| c.variable == id && c.format.is_none()) {
            Some(capture) => self.sequence.again(capture.items.clone())?,
            None => {
                self.sequence.items.push(Item::Value(self.substitutions.len()));
                self.substitutions.push(Substitution::Text(id));
            }
        }
        Ok(())
    }

    fn number(&mut self, Block { format, defines, expression }: Block) -> Result<(), String> {
        let fill = |sequence: &mut Sequence| match expression {
            None => sequence.regex(format.wildcard().as_bytes()),
            Some(expression) => {
                sequence.items.push(Item::Value(self.substitutions.len()));
                self.substitutions.push(Substitution::Number(expression, format));
                Ok(())
            }
        };
        let Some(variable) = defines else {
            return fill(&mut self.sequence);
        };
        let items = self.sequence.group(fill)?;
        self.captures.push(Capture { variable, items, format: Some(format) });
        Ok(())
    }
}

/// Where the `]]` is that closes the `[[` at the start of `text`.
fn block_end(text: &[u8]) -> Result<usize, String> {
    let (mut at, mut depth) = (2, 0_usize);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(at),
            b']' => return Err("a `]` inside `[[` has no `[`".into()),
            _ => {}
        }
        at += 1;
    }
    Err("`[[` has no `]]`".into())
}
