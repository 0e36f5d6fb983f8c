//! From the bytes that a field was written as to its value, and back.

use bstr::{BString, ByteSlice};

use crate::config::FieldSpec;
use crate::config::field::{Decode, Split};
use crate::diagnostic::{Diagnostic, Result};
use crate::text;

/// `None` if the field's `capture` does not match.
pub fn text(
    spec: &FieldSpec,
    replacements: &[(&BString, BString)],
    mut text: BString,
) -> Result<Option<BString>> {
    if let Some(capture) = &spec.capture {
        let Some(found) = capture.captures(&text) else { return Ok(None) };
        text = found.get(1).unwrap_or(found.get_match()).as_bytes().into();
    }
    text = match spec.decode {
        None => text,
        Some(Decode::Escapes) => unescape(&text)?,
        Some(Decode::Hex) => {
            let digits: Vec<u8> = text.fields().flatten().copied().collect();
            let bytes: Option<Vec<u8>> = digits.chunks(2).map(hex_byte).collect();
            bytes
                .ok_or_else(|| Diagnostic::new(format!("`{}` is not pairs of hex digits", spec.name)))?
                .into()
        }
    };
    Ok(Some(replacements.iter().fold(text, |text, (from, to)| text.replace(from, to).into())))
}

/// The spelling that [`text`] reads as `value`, if there is one.
pub fn invert(spec: &FieldSpec, replacements: &[(&BString, BString)], value: &[u8]) -> Option<BString> {
    let undo = |text: Vec<u8>, (from, to): &(&BString, BString)| {
        if to.is_empty() { text } else { text.replace(to, from) }
    };
    let plain = replacements.iter().rev().fold(value.to_vec(), undo);
    let spelled: BString = match spec.decode {
        None => plain.into(),
        Some(Decode::Escapes) => escape(&plain),
        Some(Decode::Hex) => text::hex(&plain).into(),
    };
    let reads_back = spec.capture.is_none() && text(spec, replacements, spelled.clone()).ok()?? == value;
    reads_back.then_some(spelled)
}

pub fn list(spec: &FieldSpec, split: &Split, text: &[u8]) -> Result<Vec<BString>> {
    let is_comment =
        |line: &&[u8]| spec.comment.as_ref().is_some_and(|mark| line.trim_start().starts_with_str(mark));
    let lines = text::without_bom(text).lines().filter(|line| !line.trim().is_empty() && !is_comment(line));
    Ok(match split {
        Split::Lines => lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line).into()).collect(),
        Split::Words => lines.flat_map(|line| line.fields()).map(Into::into).collect(),
        Split::At(separator) => {
            let items = lines.flat_map(|line| line.split_str(separator)).map(<[u8]>::trim);
            items.filter(|item| !item.is_empty()).map(Into::into).collect()
        }
        Split::Shell => {
            let words = shlex::bytes::split(&bstr::join("\n", lines));
            let unclosed = || Diagnostic::new(format!("a quote in `{}` is never closed", spec.name));
            words.ok_or_else(unclosed)?.into_iter().map(Into::into).collect()
        }
    })
}

/// Only a space at either end is spelled `\x20`, since a reader or an editor may trim it there.
fn escape(text: &[u8]) -> BString {
    let words = text.split_str(" ").map(|word| word.escape_bytes().to_string());
    let mut spelled = words.collect::<Vec<_>>().join(" ");
    if spelled.starts_with(' ') {
        spelled.replace_range(..1, r"\x20");
    }
    spelled.strip_suffix(' ').map_or(spelled.as_str().into(), |rest| format!(r"{rest}\x20").into())
}

fn hex_byte(pair: &[u8]) -> Option<u8> {
    let [high, low] = *pair else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

pub fn unescape(mut text: &[u8]) -> Result<BString> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once_str("\\") {
        bytes.extend_from_slice(before);
        let simple = rest.first().and_then(|letter| b"nrt0e\\\"'".iter().position(|known| known == letter));
        let escape = simple.map(|at| (b"\n\r\t\0\x1b\\\"'"[at], 1));
        let escape = escape.or_else(|| Some((hex_byte(rest.strip_prefix(b"x")?.get(..2)?)?, 3)));
        let (byte, length) = escape.ok_or_else(|| {
            Diagnostic::new(format!("`\\{}` is not an escape", text::brief(rest, 3)))
                .help(r#"the escapes are \n \r \t \0 \e \\ \" \' and \xHH"#)
        })?;
        bytes.push(byte);
        text = &rest[length..];
    }
    bytes.extend_from_slice(text);
    Ok(bytes.into())
}
