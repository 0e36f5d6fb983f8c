//! `RUN` lines as one bash script, so that what one sets holds for the next.

use bstr::{BString, ByteSlice};

use super::{Run, literal};

pub const PRELUDE: &str = include_str!("prelude.bash");

/// Its first argument is a file that holds [`PRELUDE`].
pub fn script(runs: &[Run], pipefail: bool) -> BString {
    let mut script = Vec::from(if pipefail { ". \"$1\"; set -o pipefail" } else { ". \"$1\"" });
    for run in runs.iter().filter(|run| !run.text.is_empty()) {
        script.extend_from_slice(b"\n{ ");
        write(&run.text, &mut script);
        script.extend(format!("\n}}; ran_line {} $? \"${{PIPESTATUS[@]}}\"", run.place.line).bytes());
    }
    script.into()
}

/// Copies a line, and escapes its protected bytes as the quotes around them require.
fn write(line: &str, script: &mut Vec<u8>) {
    let is_protected = |c: char| literal::byte(c).is_some();
    let (mut rest, mut quotes) = (line, Quotes::default());
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(rest.find(is_protected).unwrap_or(rest.len()));
        let (protected, after) = after.split_at(after.find(|c| !is_protected(c)).unwrap_or(after.len()));
        script.extend_from_slice(plain.as_bytes());
        // A backslash must not take effect on the escapes that follow.
        match (quotes.follow(plain.as_bytes()) && !protected.is_empty(), quotes.innermost()) {
            (true, Some(b'"')) => script.push(b'\\'),
            (true, _) => _ = script.pop(),
            _ => {}
        }
        escape(&literal::restore(protected), quotes.innermost(), script);
        rest = after;
    }
}

fn escape(bytes: &[u8], quote: Option<u8>, script: &mut Vec<u8>) {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+=/.,:@%".contains(byte);
    let single_quoted = || bytes.replace("'", r"'\''");
    match quote {
        Some(b'\'') => script.extend(single_quoted()),
        Some(b'"') => {
            for byte in bytes {
                script.extend(b"$`\"\\".contains(byte).then_some(b'\\'));
                script.push(*byte);
            }
        }
        _ if bytes.iter().all(is_safe) => script.extend_from_slice(bytes),
        _ => script.extend([&b"'"[..], &single_quoted(), b"'"].concat()),
    }
}

/// The quotes and command substitutions that are open.
#[derive(Default)]
struct Quotes(Vec<u8>);

impl Quotes {
    fn innermost(&self) -> Option<u8> {
        self.0.last().copied()
    }

    /// True if the text ends in a backslash that escapes what comes next.
    fn follow(&mut self, text: &[u8]) -> bool {
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match (self.innermost(), byte) {
                (Some(b'\''), b'\'') | (Some(b'"'), b'"') | (Some(b'`'), b'`') | (Some(b'('), b')') => {
                    _ = self.0.pop()
                }
                (Some(b'\''), _) => {}
                (_, b'\\') if bytes.next().is_none() => return true,
                (_, b'$') => self.0.extend(bytes.next_if_eq(&b'(')),
                (_, b'`') => self.0.push(byte),
                (Some(b'"'), _) => {}
                (_, b'\'' | b'"' | b'(') => self.0.push(byte),
                _ => {}
            }
        }
        false
    }
}
