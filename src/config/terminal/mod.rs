//! An engine's `prompt`, and the terminal that it then runs on.

mod exchange;
mod prompt;

pub use exchange::{Exchange, Input, QUERIES, Reply, Size, Terminal, Until, recorded};
pub use prompt::{Prompt, PromptKind, Prompts};

use super::document::Node;
use super::keystrokes;
use super::shape::{Key, Shape, either, key, list, map, table};
use super::template::Template;
use super::variable::Setting;
use crate::diagnostic::Diagnostic;

/// The same in every run, so that the cache can serve the job.
const UNIQUE_PROMPT: &str = "crosscheck-5e1f9a> ";
const USUAL_CONTINUATION: &str = "... ";

#[derive(Debug)]
pub struct TerminalSpec {
    pub terminal: Terminal,
    /// The prompts that transcripts show.
    pub shown: Vec<Prompt>,
    /// Keep a recording of jobs that pass, too.
    pub records: bool,
    is_unique: bool,
}

/// Text, or a regex.
fn marker() -> Shape {
    either([Shape::Text, table([key("pattern", Shape::Text, "A regex, in place of plain text.")])])
}

/// `prompt` and `continuation`.
pub fn prompt_keys(help: &'static str) -> [Key; 2] {
    let markers = || either([marker(), list(marker())]);
    [
        key("prompt", markers(), help),
        key("continuation", markers(), "The prompt for the rest of an unfinished input; default `... `."),
    ]
}

pub(super) fn keys() -> Vec<Key> {
    let terminal = table([
        key("size", Shape::Text, "Rows and columns; default `24x80`."),
        key("diagnostic", marker(), "What starts a diagnostic, for the checks `error` and `quiet`."),
        key("unique", Shape::Flag, "Wait for `{unique_prompt}` where transcripts show `prompt`."),
        key(
            "quit",
            either([Shape::Text, Shape::Flag]),
            "The keys that end a session; default `Ctrl-D`. False kills it.",
        ),
        key("replies", map(Shape::Text), "What the terminal answers to these queries."),
        key("record", Shape::Flag, "Keep an asciinema recording of every job, not only of those that fail."),
        key("echo", Shape::Flag, "False for a program that reads keys and does not show them."),
        key("observe", Shape::Flag, "False trusts the prompt without seeing that the program waits."),
    ]);
    let mut keys = prompt_keys("Drive the engine through a terminal; this is its prompt.").to_vec();
    keys.push(key("terminal", terminal, "The terminal of an engine that has a `prompt`."));
    keys
}

/// The prompts that a table states through [`prompt_keys`], if it has a `prompt`.
pub fn prompts(node: Node) -> Option<Vec<Prompt>> {
    let Some(main) = node.get("prompt") else {
        for dependent in ["continuation", "terminal"].into_iter().filter_map(|name| node.get(name)) {
            dependent.report_key(Diagnostic::new("this needs a `prompt` beside it"));
        }
        return None;
    };
    if main.items().next().is_none() {
        main.error("there is no prompt here");
    }
    let load = |node: Node, kind| -> Vec<Prompt> {
        node.items().filter_map(|item| Some(Prompt { pattern: pattern(item)?, kind })).collect()
    };
    let mut prompts = load(main, PromptKind::Main);
    prompts.extend(match node.get("continuation") {
        Some(continuation) => load(continuation, PromptKind::Continuation),
        None => vec![Prompt::literal(USUAL_CONTINUATION, PromptKind::Continuation)],
    });
    Some(prompts)
}

/// The regex for a [`marker`].
fn pattern(node: Node) -> Option<String> {
    let pattern = match node.text() {
        Some(text) => regex::escape(text),
        None => node.need("pattern")?.text()?.to_owned(),
    };
    if node.accept(super::regex(&pattern))?.is_match(b"") {
        node.error("this matches empty text, so it would be found everywhere");
    }
    Some(pattern)
}

impl TerminalSpec {
    pub(super) fn load(engine: Node) -> Option<Self> {
        let shown = prompts(engine)?;
        if let Some(batch) = engine.get("batch").filter(|batch| batch.flag() != Some(false)) {
            batch.report_key(Diagnostic::new("an engine with a `prompt` cannot be batched"));
        }
        let get = |name| engine.get("terminal")?.get(name);
        let is_on = |name, default| get(name).and_then(Node::flag).unwrap_or(default);
        let is_unique = is_on("unique", false);
        let mut prompts = shown.clone();
        if is_unique {
            prompts.retain(|prompt| prompt.kind != PromptKind::Main);
            prompts.insert(0, Prompt::literal(UNIQUE_PROMPT, PromptKind::Main));
        }
        let reply =
            |(query, parts): (&str, Node)| parts.accept(keystrokes::reply(query, parts.text()?.as_bytes()));
        let size = get("size").and_then(|size| size.accept(keystrokes::size(size.text()?)));
        let quit = get("quit").and_then(|keys| keys.accept(keystrokes::keys(keys.text()?.as_bytes())));
        let usual_quit = || is_on("quit", true).then(|| Input::Bytes("\x04".into())).into_iter().collect();
        let terminal = Terminal {
            prompts,
            size: size.unwrap_or(Size { rows: 24, columns: 80 }),
            diagnostic: get("diagnostic").and_then(pattern),
            replies: get("replies").into_iter().flat_map(Node::entries).filter_map(reply).collect(),
            quit: quit.unwrap_or_else(usual_quit),
            echoes: is_on("echo", true),
            observe: is_on("observe", true),
        };
        Some(Self { terminal, shown, records: is_on("record", false), is_unique })
    }

    /// The variable through which the engine's command or environment sets its prompt.
    pub(super) fn variable(&self) -> Option<(String, Setting)> {
        self.is_unique.then(|| ("unique_prompt".to_owned(), Setting::Text(Template::literal(UNIQUE_PROMPT))))
    }
}
