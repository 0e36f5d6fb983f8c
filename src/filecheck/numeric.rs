//! Numeric blocks, `[[#%FORMAT,NAME:EXPRESSION]]`: their syntax and arithmetic.

use super::format::Format;
use super::text::{eat, quoted, skip_blanks, take_while};
use super::variables::{Bindings, Id, Names, TOO_LARGE, take_name};
use bstr::ByteSlice;

const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug)]
enum Step {
    Literal(i128),
    Variable(Id),
    Apply(fn(i128, i128) -> Option<i128>),
    Divide,
}

/// In postfix order, so that a long sum needs no recursion.
#[derive(Clone, Debug)]
pub struct Expression(Vec<Step>);

impl Expression {
    pub fn evaluate(&self, bindings: &Bindings, names: &Names) -> Result<i128, String> {
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<i128>| stack.pop().expect("operands precede their operator");
        for step in &self.0 {
            let value = match *step {
                Step::Literal(value) => value,
                Step::Variable(id) => bindings.number(id, names)?,
                Step::Divide if stack.last() == Some(&0) => return Err("division by zero".into()),
                Step::Divide | Step::Apply(_) => {
                    let (right, left) = (pop(&mut stack), pop(&mut stack));
                    let apply = if let Step::Apply(f) = *step { f } else { i128::checked_div };
                    apply(left, right).ok_or(TOO_LARGE)?
                }
            };
            stack.push(value);
        }
        Ok(pop(&mut stack))
    }
}

pub struct Block {
    pub format: Format,
    pub defines: Option<Id>,
    /// With none, any number matches.
    pub expression: Option<Expression>,
}

/// Parses what follows `[[#`. `line` is `None` on the command line.
pub fn parse_block(source: &[u8], line: Option<usize>, names: &mut Names) -> Result<Block, String> {
    let mut rest = source;
    let (mut format, mut explicit) = (Format::default(), false);
    // A comma after a parenthesis separates arguments.
    if let Some(comma) = rest.find_byteset(",(").filter(|&at| rest[at] == b',') {
        (format, explicit) = Format::parse(&rest[..comma])?;
        rest = &rest[comma + 1..];
    }
    let (definition, rest) = match rest.split_once_str(":") {
        Some((name, rest)) => (Some(name), rest),
        None => (None, rest),
    };

    let mut parser = Parser { rest, line, names, steps: Vec::new(), formats: Vec::new() };
    let constrained = parser.eat("==");
    skip_blanks(&mut parser.rest);
    if constrained || !parser.rest.is_empty() {
        parser
            .sum(0)
            .and_then(|()| parser.rest.is_empty().then_some(()).ok_or(parser.expected("`+` or `-`")))
            .map_err(|why| format!("invalid expression {}: {why}", quoted(rest)))?;
    }
    let Parser { steps, formats, .. } = parser;
    if let (false, Some(&first)) = (explicit, formats.first()) {
        if formats.iter().any(|&other| other != first) {
            return Err(format!("the operands of {} differ in format; state one", quoted(rest)));
        }
        format = first;
    }

    let defines = definition.map(|text| {
        let mut rest = text;
        skip_blanks(&mut rest);
        let name = take_name(&mut rest).filter(|name| name[0] != b'@');
        skip_blanks(&mut rest);
        match name {
            Some(name) if rest.is_empty() => names.define_number(name, format, line),
            _ => Err(format!("invalid variable name {}", quoted(text))),
        }
    });
    let expression = (!steps.is_empty()).then_some(Expression(steps));
    Ok(Block { format, defines: defines.transpose()?, expression })
}

/// Parses `@LINE`, `@LINE+N` or `@LINE-N`, the forms that need no `#`.
pub fn parse_line_offset(source: &[u8], line: Option<usize>) -> Result<Expression, String> {
    let offset = |rest: &[u8]| {
        let (&sign, digits) = rest.split_first()?;
        let size: i128 = digits.to_str().ok().filter(|d| !d.starts_with('+'))?.parse().ok()?;
        match sign {
            b'+' => Some(size),
            b'-' => size.checked_neg(),
            _ => None,
        }
    };
    let offset = match source.strip_prefix(b"@LINE") {
        Some(b"") => Some(0),
        rest => rest.and_then(offset),
    };
    let offset = offset.ok_or_else(|| {
        format!("{} is not `@LINE`, `@LINE+N` or `@LINE-N`; for more, use `[[#`", quoted(source))
    })?;
    Ok(Expression(vec![line_step(line)?, Step::Literal(offset), Step::Apply(i128::checked_add)]))
}

fn line_step(line: Option<usize>) -> Result<Step, String> {
    Ok(Step::Literal(line.ok_or("`@LINE` has no value on the command line")? as i128))
}

struct Parser<'a> {
    rest: &'a [u8],
    line: Option<usize>,
    names: &'a mut Names,
    steps: Vec<Step>,
    /// Those of the variables used.
    formats: Vec<Format>,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        skip_blanks(&mut self.rest);
        eat(&mut self.rest, text)
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            [] => format!("expected {what} at the end"),
            rest => format!("expected {what} at {}", quoted(rest)),
        }
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn sum(&mut self, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        self.operand(depth)?;
        loop {
            let apply = if self.eat("+") {
                i128::checked_add
            } else if self.eat("-") {
                i128::checked_sub
            } else {
                return Ok(());
            };
            self.operand(depth)?;
            self.steps.push(Step::Apply(apply));
        }
    }

    fn operand(&mut self, depth: usize) -> Result<(), String> {
        if self.eat("(") {
            self.sum(depth + 1)?;
            return self.expect(")");
        }
        let step = match take_name(&mut self.rest) {
            None => Step::Literal(self.literal()?),
            Some(name) if self.eat("(") => self.call(name, depth)?,
            Some(b"@LINE") => {
                self.formats.push(Format::default());
                line_step(self.line)?
            }
            Some([b'@', ..]) => return Err("only `@LINE` can start with `@`".into()),
            Some(name) => {
                let (id, format) = self.names.use_number(name, self.line)?;
                self.formats.push(format);
                Step::Variable(id)
            }
        };
        self.steps.push(step);
        Ok(())
    }

    fn call(&mut self, name: &[u8], depth: usize) -> Result<Step, String> {
        let step = match name {
            b"add" => Step::Apply(i128::checked_add),
            b"sub" => Step::Apply(i128::checked_sub),
            b"mul" => Step::Apply(i128::checked_mul),
            b"div" => Step::Divide,
            b"min" => Step::Apply(|a, b| Some(a.min(b))),
            b"max" => Step::Apply(|a, b| Some(a.max(b))),
            _ => return Err("the functions are add, sub, mul, div, min and max".into()),
        };
        self.sum(depth + 1)?;
        self.expect(",")?;
        self.sum(depth + 1)?;
        self.expect(")")?;
        Ok(step)
    }

    fn literal(&mut self) -> Result<i128, String> {
        let negative = eat(&mut self.rest, "-");
        let (radix, marker) = match self.rest {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (8, 2),
            [b'0', b'0'..=b'9', ..] => (8, 1),
            _ => (10, 0),
        };
        self.rest = &self.rest[marker..];
        let digits = take_while(&mut self.rest, |byte| char::from(byte).is_digit(radix));
        if digits.is_empty() {
            // LLVM reads a bare `0x` as 0, unless it ends the expression.
            if marker > 0 && !self.rest.trim_ascii().is_empty() {
                return Ok(0);
            }
            return Err(self.expected("a number or a variable"));
        }
        let size = i128::from_str_radix(&digits.to_str_lossy(), radix).map_err(|_| TOO_LARGE)?;
        Ok(if negative { -size } else { size })
    }
}
