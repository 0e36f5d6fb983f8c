//! From the bytes that a field was written as to its value, and back.

use bstr::{BString, ByteSlice};

use crate::config::FieldSpec;
use crate::config::field::{Decode, Split};
use crate::diagnostic::{Diagnostic, Result};
use crate::{escapes, text};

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
        Some(Decode::Escapes) => escapes::unescape(&text)?,
        Some(Decode::Hex) => {
            let digits: Vec<u8> = text.fields().flatten().copied().collect();
            let bytes: Option<Vec<u8>> = digits.chunks(2).map(escapes::hex_byte).collect();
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
        Some(Decode::Escapes) => escapes::escape(&plain).into(),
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
