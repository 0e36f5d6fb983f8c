//! JSON and JSON Lines. A borrowed `RawValue` tells where each value is.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::tree::{self, Builder, Kind, Member, Tree};
use super::{Input, Parsed, Row, Style, Written};
use crate::diagnostic::Result;

/// Each level is scanned once more, so this keeps the time linear.
const DEEPEST: usize = 32;

pub fn parse(input: &Input) -> Result<Parsed> {
    tree::rows(input, document(input, &input.content[input.start..])?, Style::Json)
}

pub fn parse_lines(input: &Input) -> Result<Parsed> {
    let mut builder = Builder::new(input);
    for line in input.lines().map(|span| &input.content[span]).filter(|line| !line.trim().is_empty()) {
        builder.item(document(input, line)?)?;
    }
    Ok(builder.finish(Style::Json))
}

fn document(input: &Input, text: &str) -> Result<Tree> {
    grow(input, read(input, text)?, 0)
}

/// `part` is a slice of the input.
fn span(input: &Input, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - input.content.as_ptr().addr();
    start..start + part.len()
}

fn read<'a, T: Deserialize<'a>>(input: &Input, part: &'a str) -> Result<T> {
    serde_json::from_str(part).map_err(|error| {
        let lines = part.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let at = span(input, part).start + offset.min(part.len());
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        input.error(format!("this is not valid JSON: {cause}"), at..at)
    })
}

fn grow(input: &Input, raw: &RawValue, depth: usize) -> Result<Tree> {
    let text = raw.get();
    if depth > DEEPEST {
        return Err(input.error(format!("a table nests at most {DEEPEST} deep"), span(input, text)));
    }
    let member = |(key, value): (&RawValue, &RawValue)| {
        let value = grow(input, value, depth + 1)?;
        Ok(Member { key: read(input, key.get())?, key_span: span(input, key.get()), value })
    };
    let kind = match text.bytes().next() {
        Some(b'{') => {
            Kind::Object(read::<Members>(input, text)?.0.into_iter().map(member).collect::<Result<_>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = read(input, text)?;
            Kind::Array(items.into_iter().map(|item| grow(input, item, depth + 1)).collect::<Result<_>>()?)
        }
        Some(b'"') => Kind::Scalar(read(input, text)?),
        Some(b'n') => Kind::Null,
        _ => Kind::Scalar(text.to_owned()),
    };
    Ok(Tree { span: span(input, text), kind })
}

/// An object's members in order, with any duplicates.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub fn spell(value: Written) -> String {
    match value {
        Written::Text(text) => serde_json::Value::from(text).to_string(),
        Written::Number(digits) => digits.to_owned(),
    }
}

/// A new member, spaced like the one before it.
pub fn add(content: &str, row: &Row, key: &str, value: Written) -> Result<(Range<usize>, String), String> {
    let (span, comma) = tree::after_last_member(content, row.cells.last())?;
    let colon = if comma == "," { ":" } else { ": " };
    Ok((span, format!("{comma}{}{colon}{}", spell(Written::Text(key)), spell(value))))
}
