//! Exact bytes after `KEY::`, for values that plain lines cannot hold. Line breaks there mean nothing.

use bstr::{BString, ByteSlice};

use crate::diagnostic::Result;
use crate::escapes::{as_hex, escape, unescape};

pub const MARK: &str = "::";

pub fn read(text: &[u8]) -> Result<BString> {
    let lines: Vec<BString> = text.lines().map(unescape).collect::<Result<_>>()?;
    Ok(bstr::concat(lines).into())
}

/// A line for each line of the value. None is blank, or starts like the default markers of sections.
pub fn block(value: &[u8]) -> Vec<u8> {
    let spell = |text: &[u8]| {
        let (start, rest) = text.split_at(usize::from(matches!(text[0], b'=' | b'-')));
        format!("{}{}\n", as_hex(start), escape(rest)).into_bytes()
    };
    value.lines_with_terminator().flat_map(spell).collect()
}
