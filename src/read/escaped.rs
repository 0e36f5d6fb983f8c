//! Exact bytes after `KEY::`, for values that plain lines cannot hold. Line breaks there mean nothing.

use bstr::{BString, ByteSlice};

use crate::diagnostic::Result;
use crate::plan::unescape;

pub const MARK: &str = "::";

pub fn read(text: &[u8]) -> Result<BString> {
    let lines: Vec<BString> = text.lines().map(unescape).collect::<Result<_>>()?;
    Ok(bstr::concat(lines).into())
}

/// One line, with no end that an editor would trim or a preprocessor would join to the next.
pub fn line(value: &[u8]) -> String {
    let (body, end) = match value {
        [body @ .., b' ' | b'\\'] => (body, hex(&value[body.len()..])),
        _ => (value, String::new()),
    };
    let words: Vec<String> = body.split_str(" ").map(|word| word.escape_bytes().to_string()).collect();
    words.join(" ") + &end
}

/// A line for each line of the value. None is blank, or starts like the default markers of sections.
pub fn block(value: &[u8]) -> Vec<u8> {
    let spell = |text: &[u8]| {
        let (start, rest) = text.split_at(usize::from(matches!(text[0], b'=' | b'-')));
        format!("{}{}\n", hex(start), line(rest)).into_bytes()
    };
    value.lines_with_terminator().flat_map(spell).collect()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect()
}
