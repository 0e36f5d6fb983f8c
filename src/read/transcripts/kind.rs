//! What a line or a row of a session can be. Every way to write a session uses these words.

use crate::diagnostic::{Diagnostic, Result};
use crate::read::Context;
use crate::read::stated::Target;
use crate::text;

/// The expectations that only a terminal has.
pub mod fields {
    use crate::config::Kind;
    use crate::config::terminal::recorded;

    pub const SCREEN: &str = "screen";
    pub const PROMPT: &str = "prompt";
    pub const PROMPT_KIND: &str = "prompt_kind";
    pub const RAW: &str = "raw_contains";
    pub const DIAGNOSTIC: &str = "diagnostic";
    pub const MESSAGE: &str = "diagnostic_contains";
    pub const QUERIES: &str = "queries_match";
    pub const MODES: &str = "changed_modes";

    pub const ALL: [(&str, Kind, &str); 11] = [
        (SCREEN, Kind::Equals, recorded::SCREEN),
        ("screen_contains", Kind::Contains, recorded::SCREEN),
        (PROMPT, Kind::Equals, recorded::PROMPT),
        (PROMPT_KIND, Kind::Equals, recorded::PROMPT_KIND),
        (RAW, Kind::Contains, recorded::RAW),
        ("raw_excludes", Kind::Excludes, recorded::RAW),
        (DIAGNOSTIC, Kind::Equals, recorded::DIAGNOSTIC),
        (MESSAGE, Kind::Contains, recorded::MESSAGE),
        ("diagnostic_matches", Kind::Matches, recorded::MESSAGE),
        (QUERIES, Kind::Matches, recorded::QUERIES),
        (MODES, Kind::Equals, recorded::MODES),
    ];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Type,
    Paste,
    Keys,
    Send,
    Resize,
    Await,
    Reply,
    Prompt,
    Text,
    Bytes,
    NoNewline,
    Lines,
    Pattern,
    Contains,
    Excludes,
    Matches,
    Error,
    Quiet,
    Raw,
    Screen,
    Any,
    Restored,
    Exit,
    Soft,
    Note,
    /// One of the suite's fields, by the key that names it.
    Field(String),
}

const NAMES: [(&str, Kind); 25] = [
    ("type", Kind::Type),
    ("paste", Kind::Paste),
    ("keys", Kind::Keys),
    ("send", Kind::Send),
    ("resize", Kind::Resize),
    ("await", Kind::Await),
    ("reply", Kind::Reply),
    ("prompt", Kind::Prompt),
    ("text", Kind::Text),
    ("bytes", Kind::Bytes),
    ("no-newline", Kind::NoNewline),
    ("lines", Kind::Lines),
    ("pattern", Kind::Pattern),
    ("contains", Kind::Contains),
    ("excludes", Kind::Excludes),
    ("matches", Kind::Matches),
    ("error", Kind::Error),
    ("quiet", Kind::Quiet),
    ("raw", Kind::Raw),
    ("screen", Kind::Screen),
    ("any", Kind::Any),
    ("restored", Kind::Restored),
    ("exit", Kind::Exit),
    ("soft", Kind::Soft),
    ("note", Kind::Note),
];

impl Kind {
    pub fn built_in(name: &str) -> Result<Self> {
        let found = NAMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, kind)| kind).ok_or_else(|| unknown(name, []))
    }

    /// A built-in kind, or a field of the suite. `own` are more words to suggest.
    pub fn find<'a>(context: &Context<'a>, name: &str, own: impl Iterator<Item = &'a str>) -> Result<Self> {
        Self::built_in(name).or_else(|_| match Target::find(context, name) {
            Ok(_) => Ok(Self::Field(name.to_owned())),
            Err(_) => Err(unknown(name, own.chain(context.suite.fields.iter().map(|field| &*field.name)))),
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Field(key) => key,
            _ => NAMES.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name),
        }
    }

    pub fn is_input(&self) -> bool {
        matches!(self, Self::Type | Self::Paste | Self::Keys | Self::Send | Self::Resize)
    }

    /// Part of a step's exact output.
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Text | Self::Bytes | Self::NoNewline)
    }

    pub fn takes_text(&self) -> bool {
        !matches!(self, Self::NoNewline | Self::Quiet | Self::Any | Self::Restored | Self::Soft)
    }
}

fn unknown<'a>(name: &str, more: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let names = NAMES.map(|(name, _)| name);
    let shown = text::brief(name.as_bytes(), 60);
    let mut problem = Diagnostic::new(format!("`{shown}` is not a kind of step or check"))
        .suggest(name, more.into_iter().chain(names));
    problem.help.get_or_insert_with(|| format!("the kinds are {}", names.join(", ")));
    problem
}
