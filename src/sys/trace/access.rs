//! What a traced system call is about to do.

use bstr::BString;

pub const INTERRUPTED: &str = "signals keep interrupting its traced calls";

#[derive(Debug)]
pub enum Call {
    /// Touches no file.
    Harmless,
    Access(Access, Option<Access>),
    /// A connection to the socket at this path, which is harmless if there is none.
    Connect(BString),
    /// Something that tracing cannot follow, or would change.
    Opaque(&'static str),
}

#[derive(Debug)]
pub struct Access {
    /// Absolute, but not resolved.
    pub path: BString,
    /// Whether a link in the last place is followed.
    pub follow: bool,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Learns only whether the path is a link, and to where.
    ReadLink,
    Inspect,
    /// Can also list it, if it is a directory.
    Open,
    Execute,
    Write,
    /// Fails if the path exists.
    Create,
    /// The same for a plain file.
    CreateFile,
    /// Fails unless the path exists.
    Remove,
}

impl Effect {
    pub fn changes(self) -> bool {
        matches!(self, Self::Write | Self::Create | Self::CreateFile | Self::Remove)
    }
}
