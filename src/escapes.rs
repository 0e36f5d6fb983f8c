//! Exact bytes as one line of text, with `\n`, `\xHH` and the like.

use bstr::{BString, ByteSlice};

use crate::diagnostic::{Diagnostic, Result};
use crate::text;

/// No end of it is a space, which a reader or an editor may trim, or a backslash, which joins lines.
pub fn escape(value: &[u8]) -> String {
    let (start, rest) = value.split_at(usize::from(value.starts_with(b" ")));
    let (middle, end) = rest.split_at(rest.len() - usize::from(matches!(rest.last(), Some(b' ' | b'\\'))));
    let words: Vec<String> = middle.split_str(" ").map(|word| word.escape_bytes().to_string()).collect();
    [as_hex(start), words.join(" "), as_hex(end)].concat()
}

/// Each byte as `\xHH`.
pub fn as_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect()
}

pub fn hex_byte(pair: &[u8]) -> Option<u8> {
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
