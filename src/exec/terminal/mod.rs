//! A session on a terminal.

mod converse;
mod link;
mod query;
mod screen;

use bstr::BString;
use serde::{Deserialize, Serialize};

pub use converse::run;

use crate::config::terminal::{Exchange, Input, Terminal};

/// Gives an outcome for each exchange and one for the program's exit, unless it is `joined`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub argv: Vec<BString>,
    pub terminal: Terminal,
    /// The first types nothing, and waits for the program to start.
    pub exchanges: Vec<Exchange>,
    /// One outcome holds the output of all exchanges.
    pub joined: bool,
    /// How the program ends is checked, so killing it will not do.
    pub must_exit: bool,
}

impl Session {
    /// All the text that is typed or pasted.
    pub fn texts_mut(&mut self) -> Vec<&mut BString> {
        let inputs = self.exchanges.iter_mut().flat_map(|exchange| &mut exchange.inputs);
        inputs
            .filter_map(|input| match input {
                Input::Bytes(text) | Input::Paste(text) => Some(text),
                _ => None,
            })
            .collect()
    }
}
