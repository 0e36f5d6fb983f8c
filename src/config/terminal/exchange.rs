//! What is typed on a terminal and what is recorded of it, as plain data.

use std::time::Duration;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::Prompt;

/// The queries whose answers a test can script.
pub const QUERIES: [&str; 14] = [
    "cursor",
    "status",
    "attributes",
    "model",
    "version",
    "size",
    "pixels",
    "cell",
    "foreground",
    "background",
    "cursor-colour",
    "palette",
    "keyboard",
    "mode",
];

/// The names of what an outcome records besides its output. Messages show them.
pub mod recorded {
    pub const SCREEN: &str = "the screen";
    pub const RAW: &str = "the raw output";
    pub const PROMPT: &str = "the prompt";
    pub const PROMPT_KIND: &str = "the kind of prompt";
    /// From the line that has the marker.
    pub const DIAGNOSTIC: &str = "the diagnostic";
    /// What follows the marker.
    pub const MESSAGE: &str = "the diagnostic's message";
    pub const QUERIES: &str = "the list of queries";
    /// Only at the end.
    pub const MODES: &str = "the list of modes left changed";
    /// Only after a timeout.
    pub const AWAITED: &str = "waiting for";
}

/// How an engine is driven.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terminal {
    pub prompts: Vec<Prompt>,
    pub size: Size,
    /// A regex for what starts a diagnostic.
    pub diagnostic: Option<String>,
    pub replies: Vec<Reply>,
    /// What ends the session. With nothing, the program is killed.
    pub quit: Vec<Input>,
    /// A program that reads keys shows them.
    pub echoes: bool,
    /// Ask the system whether the program waits for the terminal.
    pub observe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub rows: u16,
    pub columns: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub inputs: Vec<Input>,
    pub until: Until,
    /// One more text that is a prompt, from here on.
    pub new_prompt: Option<String>,
    /// Each answers one query, and the last for a query answers all further ones.
    pub replies: Vec<Reply>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Bytes(BString),
    Paste(BString),
    Enter,
    /// A key that the terminal's cursor mode spells, by its final letter.
    Cursor(u8),
    Resize(Size),
    Pause(Duration),
    /// In a reply: the answer that the terminal would have given.
    Answer,
}

/// What ends an exchange, if the program does not exit first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Until {
    #[default]
    Prompt,
    /// The program has read the input, and waits for more.
    Idle,
    /// The output matches this regex.
    Output(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// One of [`QUERIES`].
    pub query: String,
    /// Each is sent once the program has read the one before.
    pub parts: Vec<Input>,
}

impl Size {
    /// The height and width of a cell.
    pub const CELL: [u16; 2] = [16, 8];

    pub fn pixels(self) -> [u16; 2] {
        [self.rows.saturating_mul(Self::CELL[0]), self.columns.saturating_mul(Self::CELL[1])]
    }
}

impl Input {
    /// Ctrl-C, Ctrl-Z or Ctrl-\, which reach a program that is not reading.
    pub fn is_signal(&self) -> bool {
        matches!(self, Self::Bytes(bytes) if matches!(bytes[..], [0x03 | 0x1a | 0x1c]))
    }
}

impl Exchange {
    /// Waits for a prompt if the inputs end in a way that should bring one.
    pub fn of(inputs: Vec<Input>) -> Self {
        let brings_prompt = inputs.last().is_none_or(|last| *last == Input::Enter || last.is_signal());
        Self { inputs, until: if brings_prompt { Until::Prompt } else { Until::Idle }, ..Self::default() }
    }

    pub fn line(text: &[u8]) -> Self {
        let typed = (!text.is_empty()).then(|| Input::Bytes(text.into()));
        Self::of(typed.into_iter().chain([Input::Enter]).collect())
    }
}
