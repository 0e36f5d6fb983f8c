//! How numbers are written in the input: `%u`, `%d`, `%x` and `%X`, with `#` and a precision.

use super::text::{eat, quoted, skip_blanks, take_while, trim_end};
use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Style {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Format {
    style: Style,
    /// The least number of digits.
    precision: u8,
    /// Starts with `0x`.
    prefixed: bool,
}

impl Format {
    /// Also tells whether it names a conversion; `%.4` alone yields to its operands' format.
    pub fn parse(source: &[u8]) -> Result<(Self, bool), String> {
        let invalid = |why: &str| format!("invalid format {}: {why}", quoted(source));
        let mut rest = trim_end(source);
        skip_blanks(&mut rest);
        if !eat(&mut rest, "%") {
            return Err(invalid("it must start with `%`"));
        }
        let mut format = Self { prefixed: eat(&mut rest, "#"), ..Self::default() };
        if eat(&mut rest, ".") {
            let digits = take_while(&mut rest, |b| b.is_ascii_digit()).to_str_lossy();
            format.precision = digits.parse().map_err(|_| invalid("a precision is 0 to 255"))?;
        }
        format.style = match rest {
            b"" | b"u" => Style::Unsigned,
            b"d" => Style::Signed,
            b"x" => Style::LowerHex,
            b"X" => Style::UpperHex,
            _ => return Err(invalid("the conversions are u, d, x and X")),
        };
        if format.prefixed && format.radix() != 16 {
            return Err(invalid("`#` needs x or X"));
        }
        Ok((format, !rest.is_empty()))
    }

    fn radix(self) -> u32 {
        match self.style {
            Style::Unsigned | Style::Signed => 10,
            Style::LowerHex | Style::UpperHex => 16,
        }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (sign, letters) = match self.style {
            Style::Unsigned => ("", ""),
            Style::Signed => ("-?", ""),
            Style::LowerHex => ("", "a-f"),
            Style::UpperHex => ("", "A-F"),
        };
        let lead = if self.prefixed { "0x" } else { sign };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            n => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{n}}}"),
        }
    }

    pub fn show(self, value: i128) -> Result<String, String> {
        if value < 0 && self.style != Style::Signed {
            return Err(format!("the value {value} is negative, and its format is not `%d`"));
        }
        let sign = if value < 0 { "-" } else { "" };
        let lead = if self.prefixed { "0x" } else { sign };
        let (size, width) = (value.unsigned_abs(), usize::from(self.precision));
        Ok(match self.style {
            Style::Unsigned | Style::Signed => format!("{lead}{size:0width$}"),
            Style::LowerHex => format!("{lead}{size:0width$x}"),
            Style::UpperHex => format!("{lead}{size:0width$X}"),
        })
    }

    /// The value of text that matched this format; `None` if it is too large.
    pub fn read(self, text: &[u8]) -> Option<i128> {
        let digits = text.get(if self.prefixed { 2 } else { 0 }..)?;
        i128::from_str_radix(digits.to_str().ok()?, self.radix()).ok()
    }
}
