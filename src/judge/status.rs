//! How a job is expected to end.

use std::fmt;

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::exec::Ending;
use crate::sys::signals;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Status {
    Code(i32),
    Nonzero,
    /// Any exit status, and no signal.
    Any,
    Signal(String),
    AnySignal,
}

impl Status {
    /// Alternatives, separated by `|`, commas or spaces. With `as_shell`, 128+N also names signal N.
    pub fn parse(text: &str, as_shell: bool) -> Result<Vec<Self>> {
        let mut allowed = Vec::new();
        for word in
            text.split(|c: char| c == '|' || c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
        {
            let upper = word.to_uppercase();
            let signal = signals::names().find(|name| *name == upper || name[3..] == upper);
            let status = match (word.parse::<u8>().map(i32::from), upper.as_str(), signal) {
                (Ok(code), ..) => {
                    allowed.extend(
                        (as_shell && (129..160).contains(&code))
                            .then(|| Self::Signal(signals::name(code - 128))),
                    );
                    Self::Code(code)
                }
                (_, "NONZERO", _) => Self::Nonzero,
                (_, "ANY", _) => Self::Any,
                (_, "SIGNAL", _) => Self::AnySignal,
                (.., Some(name)) => Self::Signal(name.to_owned()),
                _ => {
                    let mut problem = Diagnostic::new(format!(
                        "`{}` is not an exit status",
                        crate::text::brief(word.as_bytes(), 40)
                    ))
                    .suggest(word, signals::names().chain(["nonzero", "any", "signal"]));
                    problem.help.get_or_insert(
                        "expected 0 to 255, `nonzero`, `any`, `signal` or a name such as SIGABRT".into(),
                    );
                    return Err(problem);
                }
            };
            allowed.push(status);
        }
        if allowed.is_empty() {
            Err(Diagnostic::new("the expected exit status is empty"))
        } else {
            Ok(allowed)
        }
    }

    pub fn allows(&self, ending: &Ending) -> bool {
        match (self, ending) {
            (Self::Code(wanted), Ending::Exit(code)) => wanted == code,
            (Self::Nonzero, Ending::Exit(code)) => *code != 0,
            (Self::Signal(wanted), Ending::Signal(name)) => wanted == name,
            (Self::Any, Ending::Exit(_)) | (Self::AnySignal, Ending::Signal(_)) => true,
            _ => false,
        }
    }

    pub fn describe(allowed: &[Self]) -> String {
        allowed.iter().map(Self::to_string).collect::<Vec<_>>().join(" or ")
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "status {code}"),
            Self::Nonzero => f.write_str("a nonzero status"),
            Self::Any => f.write_str("an exit"),
            Self::Signal(name) => f.write_str(name),
            Self::AnySignal => f.write_str("a signal"),
        }
    }
}
