//! Parses POSIX extended syntax, and refuses what FileCheck refuses.

use super::{ByteSet, Look, Node, UNBOUNDED};
use crate::filecheck::text::{eat, quoted, take_while};
use bstr::ByteSlice;

const MAX_DEPTH: usize = 64;
const MAX_REPEAT: usize = 255;

/// Returns the alternatives of a regex and the number of groups in it.
pub fn parse(source: &[u8], ignore_case: bool) -> Result<(Vec<Vec<Node>>, usize), String> {
    let mut parser = Parser { rest: source, ignore_case, groups: 0, open: Vec::new() };
    match parser.alternatives() {
        Ok(branches) => Ok((branches, parser.groups)),
        Err(why) => Err(format!("invalid regex {}: {why}", quoted(source))),
    }
}

type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    groups: usize,
    open: Vec<usize>,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        eat(&mut self.rest, text)
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn alternatives(&mut self) -> Parsed<Vec<Vec<Node>>> {
        let mut branches = Vec::new();
        loop {
            let mut branch = Vec::new();
            loop {
                match self.rest {
                    [] | [b'|', ..] => break,
                    [b')', ..] if !self.open.is_empty() => break,
                    _ => branch.push(self.piece()?),
                }
            }
            if branch.is_empty() {
                return Err("it or one of its alternatives is empty");
            }
            branches.push(branch);
            if !self.eat("|") {
                return Ok(branches);
            }
        }
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn piece(&mut self) -> Parsed<Node> {
        const NO_OPERAND: &str = "a repetition has nothing to repeat";
        if self.at_repetition() {
            return Err(NO_OPERAND);
        }
        let atom = self.atom()?;
        if !self.at_repetition() {
            return Ok(atom);
        }
        if matches!(atom, Node::Look(Look::LineStart)) {
            return Err(NO_OPERAND);
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            _ => self.bounds()?,
        };
        Ok(Node::Repeat(Box::new(atom), min, max))
    }

    fn bounds(&mut self) -> Parsed<(usize, usize)> {
        let min = self.count()?;
        let max = match (self.eat(","), self.rest) {
            (false, _) => min,
            (true, [b'0'..=b'9', ..]) => self.count()?,
            (true, _) => UNBOUNDED,
        };
        if !self.eat("}") {
            return Err("a repetition count has no `}`; just before `}}`, put it in parentheses");
        }
        if min > max {
            return Err("repetition counts are out of order");
        }
        Ok((min, max))
    }

    fn count(&mut self) -> Parsed<usize> {
        let digits = take_while(&mut self.rest, |b| b.is_ascii_digit());
        let count = digits.to_str_lossy().parse().ok();
        count.filter(|&n| n <= MAX_REPEAT).ok_or("a repetition count is over 255")
    }

    fn atom(&mut self) -> Parsed<Node> {
        let byte = match self.next().ok_or("it ends too soon")? {
            b'(' => return self.group(),
            b')' => return Err("`)` has no `(`"),
            b'^' => return Ok(Node::Look(Look::LineStart)),
            b'$' => return Ok(Node::Look(Look::LineEnd)),
            b'.' => return Ok(Node::Set(ByteSet::NOT_NEWLINE)),
            b'[' => return self.bracket(),
            b'\\' => match self.next().ok_or("it ends in a backslash")? {
                digit @ b'1'..=b'9' => {
                    let number = usize::from(digit - b'1');
                    if number >= self.groups || self.open.contains(&number) {
                        return Err("a back-reference names no earlier group");
                    }
                    return Ok(Node::Backref(number));
                }
                byte => byte,
            },
            byte => byte,
        };
        Ok(Node::Byte(if self.ignore_case { byte.to_ascii_lowercase() } else { byte }))
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.open.len() == MAX_DEPTH {
            return Err("parentheses nest more than 64 deep");
        }
        let number = self.groups;
        self.groups += 1;
        self.open.push(number);
        let branches = match self.rest {
            [] | [b')', ..] => vec![Vec::new()],
            _ => self.alternatives()?,
        };
        self.open.pop();
        if !self.eat(")") {
            return Err("`(` has no `)`");
        }
        Ok(Node::Group(number, branches))
    }

    fn bracket(&mut self) -> Parsed<Node> {
        if self.eat("[:<:]]") {
            return Ok(Node::Look(Look::WordStart));
        }
        if self.eat("[:>:]]") {
            return Ok(Node::Look(Look::WordEnd));
        }
        let negated = self.eat("^");
        let mut set = ByteSet::default();
        if let [b']' | b'-', ..] = self.rest {
            set = ByteSet::of(self.next());
        }
        while !self.eat("]") {
            set = set.union(self.bracket_term()?);
        }
        if self.ignore_case {
            set = set.with_both_cases();
        }
        Ok(Node::Set(if negated { set.negated() } else { set }))
    }

    fn bracket_term(&mut self) -> Parsed<ByteSet> {
        match self.rest {
            [b'-', b']', ..] => return Ok(ByteSet::of(self.next())),
            [b'-', ..] => return Err("`-` in brackets must be first, last or in a range"),
            _ => {}
        }
        if self.eat("[:") {
            let name = take_while(&mut self.rest, |b| b.is_ascii_alphabetic());
            return class(name).filter(|_| self.eat(":]")).ok_or("unknown character class");
        }
        if self.eat("[=") {
            return Ok(ByteSet::of([self.element("=]")?]));
        }
        let first = self.symbol()?;
        let last = if !self.rest.starts_with(b"-]") && self.eat("-") { self.symbol()? } else { first };
        if first > last {
            return Err("a range runs backwards");
        }
        Ok(ByteSet::of(first..=last))
    }

    fn symbol(&mut self) -> Parsed<u8> {
        if self.eat("[.") {
            return self.element(".]");
        }
        self.next().ok_or("`[` has no `]`")
    }

    fn element(&mut self, close: &str) -> Parsed<u8> {
        let byte = self.next().filter(|_| self.eat(close));
        byte.ok_or("a collating element must be one character")
    }
}

fn class(name: &[u8]) -> Option<ByteSet> {
    let test: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |b| matches!(b, b' ' | b'\t'),
        b"cntrl" => |b| *b != 0 && b.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |b| matches!(b, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |b| matches!(b, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    };
    Some(ByteSet::of((0..128).filter(test)))
}
