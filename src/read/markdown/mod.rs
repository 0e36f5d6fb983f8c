//! `markdown`: each fenced block in a language is a case.

mod page;
mod read;
mod write;

use std::sync::Arc;

use regex::bytes::Regex;

pub use page::{Block, Page};

use super::{Context, Found, Reader, stated};
use crate::config::shape::{Key, Shape, either, key, table, texts};
use crate::config::{FieldSpec, Globs, Node, Template};

#[derive(Debug)]
struct Markdown {
    files: Globs,
    /// Empty stands for every language.
    langs: Vec<String>,
    /// What starts an HTML comment that is about the next block.
    comment: String,
    patterns: Vec<Arc<Regex>>,
    /// The language of a block of expected output, if the suite names one.
    output: Option<String>,
}

pub fn keys() -> Vec<Key> {
    let keys = [
        key("files", texts(), "Globs of Markdown pages."),
        key("lang", texts(), "The languages whose fenced blocks are cases; default all."),
        key(
            "comment",
            Shape::Text,
            "What starts an HTML comment about the next block; default `crosscheck:`.",
        ),
        key("patterns", texts(), "Regexes for a comment or an info string; named groups fill fields."),
        key("output", Shape::Text, "The language of a following block of expected output; default `output`."),
    ];
    vec![key(
        "markdown",
        either([texts(), table(keys)]),
        "Globs of Markdown pages whose fenced blocks are each a case.",
    )]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let node = suite.get("markdown")?;
    let whole = |pattern: Node| {
        pattern.regex()?;
        pattern.accept(crate::config::regex(&format!(r"\A(?:{})\z", pattern.text()?))).map(Arc::new)
    };
    Some(Box::new(Markdown {
        files: Globs::of_reader(node)?,
        langs: node.texts_of("lang"),
        comment: node.text_of("comment").unwrap_or("crosscheck:").trim().to_owned(),
        patterns: node.items_of("patterns").filter_map(whole).collect(),
        output: node.text_of("output").map(str::to_owned),
    }))
}

impl Markdown {
    fn output_lang(&self) -> &str {
        self.output.as_deref().unwrap_or("output")
    }

    /// Whether a block of this name holds a stream of the program before it.
    fn is_stream(&self, name: &str) -> bool {
        name == self.output_lang() || matches!(name, "stdout" | "stderr" | "stdin")
    }

    /// The language as the suite spells it, if its blocks are cases.
    fn program_lang(&self, lang: &str) -> Option<String> {
        if !self.langs.is_empty() {
            return self.langs.iter().find(|known| known.eq_ignore_ascii_case(lang)).cloned();
        }
        // It ends up in a file's name.
        (!lang.is_empty()).then(|| lang.to_lowercase().replace('/', "-"))
    }
}

impl Reader for Markdown {
    fn declare(&self, fields: &mut Vec<FieldSpec>) {
        for name in ["lang", "name", "with"] {
            stated::declare(fields, name, None);
        }
        // Many compilers go by the extension.
        let source = stated::declare(fields, "source", None);
        source.save_as = source.save_as.take().or(Template::parse("example.{lang}").ok());
    }

    fn read(&self, context: &Context, found: &mut Found) {
        context.read_each(&self.files, found, |file, content, found| {
            read::page(self, context, &Page::parse(file, content)?, found);
            Ok(())
        });
    }
}
