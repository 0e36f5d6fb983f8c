//! `transcripts`: sessions on a terminal, as a person saw them, in Markdown, or as rows of a table.

mod dialogue;
mod kind;
mod page;
mod rows;
mod syntax;

use std::sync::Arc;

use super::{Context, Found, Reader, stated};
use crate::config::field::Split;
use crate::config::shape::{Key, Shape, either, key, list, map, table, texts};
use crate::config::terminal::Prompt;
use crate::config::{Channel, CheckSpec, FieldSpec, Globs, Node, terminal};
use crate::diagnostic::{Diagnostic, Result};
use kind::{Kind, fields};
use rows::Rows;
use syntax::Syntax;

#[derive(Debug)]
struct Transcripts(Origin);

#[derive(Debug)]
enum Origin {
    Files(Files),
    Rows(Rows),
}

#[derive(Debug)]
struct Files {
    globs: Globs,
    /// In place of the engines' prompts.
    prompts: Option<Vec<Prompt>>,
    /// What starts a line, and what the line then is.
    prefixes: Vec<(String, Vec<Kind>)>,
    languages: Vec<String>,
    joins_blocks: bool,
}

pub fn keys() -> Vec<Key> {
    let mut keys = vec![key("files", texts(), "Globs of transcripts, and of Markdown pages with sessions.")];
    keys.extend(terminal::prompt_keys("The prompt that the transcripts show, if not the engines'."));
    keys.extend([
        key("syntax", map(texts()), "For what a line starts with, the kinds of step or check that it is."),
        key("lang", texts(), "The Markdown blocks that are sessions; default those with a prompt."),
        key("one_session", Shape::Flag, "The blocks of a Markdown page are one session."),
    ]);
    keys.extend(rows::keys());
    let shape = either([Shape::Text, list(Shape::Text), table(keys)]);
    vec![key("transcripts", shape, "Globs of sessions to hold with an engine that has a `prompt`.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let node = suite.get("transcripts")?;
    let (origin, foreign): (_, &[&str]) = match node.get("table") {
        Some(_) => (Origin::Rows(Rows::load(node)?), &["files", "prompt", "syntax", "lang", "one_session"]),
        None => (Origin::Files(Files::load(node)?), &["columns", "kinds", "paste"]),
    };
    for misplaced in foreign.iter().filter_map(|name| node.get(name)) {
        let own = if matches!(origin, Origin::Rows(_)) { "table" } else { "files" };
        misplaced.report_key(Diagnostic::new(format!("this does not go with `{own}`")));
    }
    Some(Box::new(Transcripts(origin)))
}

/// A table from a project's own words to kinds.
fn own_kinds(node: Node, name: &str) -> Vec<(String, Vec<Kind>)> {
    let kind = |item: Node| item.accept(Kind::built_in(item.text()?));
    let entry = |(word, kinds): (&str, Node)| {
        if kinds.items().next().is_none() {
            kinds.error("there is no kind here");
        }
        (word.to_owned(), kinds.items().filter_map(kind).collect())
    };
    node.entries_of(name).map(entry).collect()
}

impl Files {
    fn load(node: Node) -> Option<Self> {
        Some(Self {
            globs: Globs::of_reader(node)?,
            prompts: terminal::prompts(node),
            prefixes: own_kinds(node, "syntax"),
            languages: node.texts_of("lang"),
            joins_blocks: node.is_set("one_session"),
        })
    }

    fn read(&self, context: &Context, found: &mut Found, engines_prompts: &[Prompt]) -> Result<()> {
        let syntax =
            Arc::new(Syntax::new(self.prompts.as_deref().unwrap_or(engines_prompts), &self.prefixes)?);
        context.read_each(&self.globs, found, |file, content, found| {
            page::read(self, context, &syntax, file, content).map(|cases| found.cases.extend(cases))
        });
        Ok(())
    }
}

impl Reader for Transcripts {
    fn declare(&self, all: &mut Vec<FieldSpec>) {
        for (name, kind, channel) in fields::ALL {
            let field = stated::declare(all, name, kind.takes_list().then_some(Split::Lines));
            let check = field.check.get_or_insert_with(|| CheckSpec::new(kind, Channel::Stdout));
            (check.kind, check.on) = (kind, Channel::Named(channel.into()));
        }
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let read = engines_prompts(context).and_then(|prompts| match &self.0 {
            Origin::Files(files) => files.read(context, found, &prompts),
            Origin::Rows(rows) => {
                rows.read(context, found);
                Ok(())
            }
        });
        found.problems.extend(read.err());
    }
}

/// What the prompts of the suite's engines look like. Each engine must have one.
fn engines_prompts(context: &Context) -> Result<Vec<Prompt>> {
    let mut prompts = Vec::new();
    for engine in context.suite.engines.iter().map(|index| &context.project.engines[*index]) {
        let terminal = engine.terminal.as_ref().ok_or_else(|| {
            Diagnostic::new(format!(
                "the engine `{}` has no `prompt`, so it cannot run transcripts",
                engine.name
            ))
            .help("give it one, or list the suite's `engines`")
            .at(&context.suite.place)
        })?;
        prompts.extend_from_slice(&terminal.shown);
    }
    Ok(prompts)
}
