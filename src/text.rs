//! Showing and splitting bytes.

use std::fmt::Write;
use std::time::Duration;

use bstr::ByteSlice;

/// One line of text in which no byte hides, and none can steer a terminal.
pub fn visible(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\t' => shown.push_str("\\t"),
                '\r' => shown.push_str("\\r"),
                '\n' => shown.push_str("\\n"),
                _ if c.is_ascii_control() => _ = write!(shown, "\\x{:02x}", c as u32),
                _ if hides(c) => shown.extend(c.escape_unicode()),
                _ => shown.push(c),
            }
        }
        for byte in chunk.invalid() {
            _ = write!(shown, "\\x{byte:02x}");
        }
    }
    shown
}

fn hides(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Like [`visible`], but line breaks stay.
pub fn visible_lines(bytes: &[u8]) -> String {
    let lines: Vec<String> = bytes.split_str("\n").map(visible).collect();
    lines.join("\n")
}

/// Like [`visible`], cut to about `most` bytes.
pub fn brief(bytes: &[u8], most: usize) -> String {
    if bytes.len() <= most {
        return visible(bytes);
    }
    let starts_char = |at: &usize| bytes[*at] & 0xc0 != 0x80;
    let cut = (most.saturating_sub(3)..=most).rev().find(starts_char).unwrap_or(most);
    visible(&bytes[..cut]) + "…"
}

/// The last `count` lines, made visible.
pub fn tail(bytes: &[u8], count: usize) -> String {
    let mut lines: Vec<String> = bytes.lines().rev().take(count).map(|l| brief(l, 400)).collect();
    if bytes.lines().rev().nth(count).is_some() {
        lines.push("…".into());
    }
    lines.reverse();
    lines.join("\n")
}

/// A word that a POSIX shell reads back as `word`.
pub fn quote(word: &[u8]) -> String {
    let plain = |b: &u8| b.is_ascii_alphanumeric() || b"_-+=/.,:@%".contains(b);
    match word.to_str() {
        Ok(text) if !text.is_empty() && word.iter().all(plain) => text.to_owned(),
        Ok(text) if !text.chars().any(|c| c.is_control() && c != '\n') => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => format!("\"$(printf {})\"", printf_format(word)),
    }
}

/// A quoted format that makes `printf` write exactly `bytes`.
pub fn printf_format(bytes: &[u8]) -> String {
    let mut format = String::from("'");
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => format.push_str("\\n"),
            b'%' => format.push_str("%%"),
            b'-' if at == 0 => format.push_str("\\055"),
            b' '..=b'~' if byte != b'\'' && byte != b'\\' => format.push(byte as char),
            _ => _ = write!(format, "\\{byte:03o}"),
        }
    }
    format + "'"
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(content: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &content[..offset.min(content.len())]).count() + 1
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

/// The numbered entries of a list file: trimmed lines, less blanks and `#` comments.
pub fn entries(content: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = content.trim_start_matches('\u{feff}').lines().enumerate();
    lines
        .map(|(index, line)| {
            let comment = line.find(" # ").or_else(|| line.find("\t#")).unwrap_or(line.len());
            (index + 1, line[..comment].trim())
        })
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn seconds(duration: Duration) -> String {
    match duration.as_secs_f64() {
        s if s < 1.0 => format!("{:.0} ms", s * 1000.0),
        s if s.fract() == 0.0 => format!("{s} s"),
        s => format!("{s:.1} s"),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A yes or no, as people spell it in a variable or a cell.
pub fn truth(text: &[u8]) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_slice() {
        b"1" | b"true" | b"yes" | b"on" => Some(true),
        b"0" | b"false" | b"no" | b"off" => Some(false),
        _ => None,
    }
}
