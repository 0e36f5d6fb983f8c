//! Byte-level helpers: whitespace rules, cursors and safe display.

use bstr::ByteSlice;
use memchr::memchr;

/// Turns CRLF into LF and, unless `strict`, each run of spaces and tabs into one space.
pub fn canonical(mut text: Vec<u8>, strict: bool) -> Vec<u8> {
    if memchr(b'\r', &text).is_some() {
        text = text.replace("\r\n", "\n");
    }
    if !strict {
        let length = squeeze_blanks(&mut text);
        text.truncate(length);
    }
    text
}

fn squeeze_blanks(text: &mut [u8]) -> usize {
    let (mut length, mut after_blank) = (0, false);
    // No branch on the data: blanks are too frequent and irregular to predict.
    for index in 0..text.len() {
        let byte = if text[index] == b'\t' { b' ' } else { text[index] };
        text[length] = byte;
        length += usize::from(!(after_blank & (byte == b' ')));
        after_blank = byte == b' ';
    }
    length
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Can be part of a prefix.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub fn skip_blanks(rest: &mut &[u8]) {
    take_while(rest, is_blank);
}

pub fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

pub fn eat(rest: &mut &[u8], text: &str) -> bool {
    rest.strip_prefix(text.as_bytes()).map(|after| *rest = after).is_some()
}

pub fn take_while<'a>(rest: &mut &'a [u8], test: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|&&byte| test(byte)).count());
    *rest = after;
    taken
}

/// The start of `text` in backquotes, for a one-line message.
pub fn quoted(text: &[u8]) -> String {
    format!("`{}`", crate::text::brief(text, 100))
}
