//! Bytes in a `RUN` line that stand for themselves, whatever substitutions and quotes do around
//! them. Each is held as a private-use character, so a path with a space or a `$` stays one word.

use bstr::BString;

const FIRST: u32 = 0x10_ff00;

pub fn protect(bytes: &[u8]) -> String {
    bytes.iter().filter_map(|byte| char::from_u32(FIRST + u32::from(*byte))).collect()
}

/// The byte that `c` protects, if any.
pub fn byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST)?).ok()
}

/// Appends the bytes that `c` stands for.
pub fn push(bytes: &mut Vec<u8>, c: char) {
    match byte(c) {
        Some(byte) => bytes.push(byte),
        None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

pub fn restore(text: &str) -> BString {
    let mut bytes = Vec::with_capacity(text.len());
    text.chars().for_each(|c| push(&mut bytes, c));
    bytes.into()
}

/// Protects what bash would interpret and lit's internal shell does not.
pub fn as_internal_shell(line: &str) -> String {
    let mut protected = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            '$' | '`' | '(' | ')' | '{' | '}' | '~' | '#' => protected += &protect(&[c as u8]),
            _ => protected.push(c),
        }
    }
    protected
}
