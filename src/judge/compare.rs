//! Looser kinds of equality.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// The lines in order, so that equal sets give equal text.
pub fn sorted_lines(text: &[u8]) -> Vec<u8> {
    let mut lines: Vec<&[u8]> =
        text.lines_with_terminator().map(|l| l.strip_suffix(b"\n").unwrap_or(l)).collect();
    lines.sort_unstable();
    lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect()
}

/// Like [`sorted_lines`], with each line once.
pub fn line_set(text: &[u8]) -> Vec<u8> {
    let sorted = sorted_lines(text);
    let mut lines: Vec<&[u8]> = sorted.lines_with_terminator().collect();
    lines.dedup();
    lines.concat()
}

/// One spelling for a sequence of JSON values: keys sorted, a line for each leaf.
pub fn canonical_json(text: &[u8]) -> Result<Vec<u8>, String> {
    let mut out = String::new();
    for value in serde_json::Deserializer::from_slice(crate::text::without_bom(text)).into_iter::<&RawValue>()
    {
        write_json(value.map_err(|error| error.to_string())?, 0, &mut out)?;
        out.push('\n');
    }
    if out.is_empty() { Err("it is empty".into()) } else { Ok(out.into_bytes()) }
}

/// An object's members as written. A map would let a repeated key hide the value before it.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// Works on raw values, because a float would round large integers into equality.
fn write_json(value: &RawValue, depth: usize, out: &mut String) -> Result<(), String> {
    fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
    let text = value.get();
    let (brackets, members): (_, Vec<(String, &RawValue)>) = match text.as_bytes()[0] {
        _ if depth > 128 => return Err("it nests more than 128 deep".into()),
        b'[' => (['[', ']'], parse::<Vec<_>>(text)?.into_iter().map(|item| (String::new(), item)).collect()),
        b'{' => {
            let mut members = parse::<Members>(text)?.0;
            members.sort_by(|(a, _), (b, _)| a.cmp(b));
            (['{', '}'], members.into_iter().map(|(key, item)| (format!("{key:?}: "), item)).collect())
        }
        first => {
            out.push_str(&match first {
                b'"' => format!("{:?}", parse::<String>(text)?),
                b'-' | b'0'..=b'9' => canonical_number(text),
                _ => text.to_owned(),
            });
            return Ok(());
        }
    };
    out.push(brackets[0]);
    for (key, item) in members {
        out.extend(["\n", &"  ".repeat(depth + 1), &key]);
        write_json(item, depth + 1, out)?;
    }
    out.extend(["\n", &"  ".repeat(depth)]);
    out.push(brackets[1]);
    Ok(())
}

/// Exact: `1.50`, `15e-1` and `0.15E1` become the same.
fn canonical_number(text: &str) -> String {
    let (sign, text) = text.split_at(usize::from(text.starts_with('-')));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let Ok(exponent) = exponent.parse::<i32>() else { return format!("{sign}{text}") };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_matches('0');
    let exponent =
        i64::from(exponent) - fraction.len() as i64 + (all.len() - all.trim_end_matches('0').len()) as i64;
    match exponent {
        _ if digits.is_empty() => "0".into(),
        0..=20 => format!("{sign}{digits}{}", "0".repeat(exponent as usize)),
        _ => format!("{sign}{digits}e{exponent}"),
    }
}

/// Equal text between the numbers, and numbers within the tolerance, relative or absolute.
pub fn within(expected: &[u8], actual: &[u8], tolerance: f64) -> bool {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?").expect("a valid regex"));
    let value = |number: regex::bytes::Match| {
        number.as_bytes().to_str().ok()?.parse::<f64>().ok().filter(|n| n.is_finite())
    };
    let is_close = |(a, b): (regex::bytes::Match, regex::bytes::Match)| {
        a.as_bytes() == b.as_bytes()
            || value(a).zip(value(b)).is_some_and(|(a, b)| (a - b).abs() <= tolerance * a.abs().max(1.0))
    };
    NUMBER.split(expected).eq(NUMBER.split(actual))
        && NUMBER.find_iter(expected).zip(NUMBER.find_iter(actual)).all(is_close)
}
