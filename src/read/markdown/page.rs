//! The fenced blocks of a Markdown page, with their offsets.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::read::lines::LineCounter;
use crate::text;

/// A line that looks like the start of a block: its fence, and its language.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t>]*(`{3,}|~{3,})[ \t{.]*([^\s,{}`~]+)[^`\n]*$").expect("a valid regex")
});

#[derive(Clone, Debug)]
pub struct Block {
    /// The line of the opening fence.
    pub line: usize,
    /// The first word of the info string.
    pub lang: String,
    /// The rest of the info string.
    pub info: Range<usize>,
    /// The backticks or tildes that open it.
    pub opening: Range<usize>,
    /// The whole lines between the fences, each with `prefix`.
    pub body: Range<usize>,
    /// The backticks or tildes that close it; `None` if nothing does.
    pub closing: Option<Range<usize>>,
    /// What starts each line of a block in a list or a quote.
    pub prefix: String,
    /// The body less its prefixes, with line feeds.
    pub text: String,
}

pub(super) enum Item {
    Block(Block),
    /// What is between `<!--` and `-->`, and its line.
    Comment(Range<usize>, usize),
    Heading,
    Prose,
}

pub struct Page<'a> {
    pub file: &'a Arc<str>,
    pub text: &'a str,
    pub(super) items: Vec<Item>,
}

impl<'a> Page<'a> {
    pub fn parse(file: &'a Arc<str>, content: &'a [u8]) -> Result<Self> {
        let text = content.to_str().map_err(|error| {
            let line = text::line_at(content, error.valid_up_to());
            Diagnostic::new("this page is not UTF-8").at(&Place::new(file.clone(), line))
        })?;
        Ok(Self { file, text, items: items(text) })
    }

    pub fn place(&self, line: usize) -> Place {
        Place::new(self.file.clone(), line)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.items.iter().filter_map(|item| if let Item::Block(block) = item { Some(block) } else { None })
    }

    /// The fences in wanted languages that open no block, and so would go unread.
    pub fn lost_blocks(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let mut items = self.items.iter().filter_map(|item| Some((item.span()?, item))).peekable();
        let (mut problems, mut counter) = (Vec::new(), LineCounter::new(self.text.as_bytes()));
        for found in OPENING.captures_iter(self.text).filter(|found| is_wanted(&found[2])) {
            let (line, fence) = (found.get_match(), &found[1]);
            let indent = line.as_str().find(fence).unwrap_or(0);
            let at = line.start() + indent;
            while items.next_if(|(span, _)| span.end <= at).is_some() {}
            let help = match items.peek().filter(|(span, _)| span.start <= at) {
                None => "indent it less, or put a blank line between it and the HTML above".to_owned(),
                Some((_, Item::Block(outer)))
                    if at != outer.opening.start
                        && fence.starts_with(&self.text[outer.opening.clone()])
                        && indent < outer.prefix.len() + 4 =>
                {
                    format!("close the block on line {}, or give that a longer fence", outer.line)
                }
                // It is commented out, or shown within a longer fence.
                Some(_) => continue,
            };
            let lang = text::brief(found[2].as_bytes(), 60);
            let problem = Diagnostic::new(format!("Markdown does not read this as a `{lang}` block"));
            problems.push(problem.help(help).at(&self.place(counter.line_at(at))));
        }
        problems
    }
}

impl Item {
    fn span(&self) -> Option<Range<usize>> {
        match self {
            Self::Block(block) => Some(block.opening.start..block.body.end),
            Self::Comment(range, _) => Some(range.clone()),
            Self::Heading | Self::Prose => None,
        }
    }
}

fn items(page: &str) -> Vec<Item> {
    let body = page.trim_start_matches('\u{feff}');
    let skipped = page.len() - body.len();
    let mut events = Parser::new(body).into_offset_iter();
    let (mut items, mut counter) = (Vec::new(), LineCounter::new(page.as_bytes()));
    while let Some((event, range)) = events.next() {
        let range = range.start + skipped..range.end + skipped;
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let mut text = String::new();
                while let Some((Event::Text(part), _)) = events.next() {
                    text.push_str(&part);
                }
                let line = counter.line_at(range.start);
                items.push(Item::Block(block(page, range, line, text.replace("\r\n", "\n"))));
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let comments = comments(page, range);
                items.extend(comments.map(|it| Item::Comment(it.clone(), counter.line_at(it.start))));
            }
            Event::End(TagEnd::Heading(_)) => items.push(Item::Heading),
            Event::Text(_) | Event::Code(_) if !matches!(items.last(), Some(Item::Prose)) => {
                items.push(Item::Prose);
            }
            _ => {}
        }
    }
    items
}

fn comments(page: &str, mut html: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = html.start + page[html.clone()].find("<!--")? + "<!--".len();
        html.start = page[start..html.end].find("-->").map_or(html.end, |length| start + length);
        Some(start..html.start)
    })
}

fn block(page: &str, whole: Range<usize>, line: usize, text: String) -> Block {
    let line_start = |at: usize| page[..at].rfind('\n').map_or(0, |at| at + 1);
    let start = whole.start + page[whole.clone()].find(['`', '~']).unwrap_or(0);
    let mark = if page[start..].starts_with('~') { '~' } else { '`' };
    let fence_at = |at: usize| at..page.len() - page[at..].trim_start_matches(mark).len();
    let opening = fence_at(start);

    let mut lines = page[opening.end..whole.end].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let words = first.trim_start_matches([' ', '\t', '{', '.']).trim_end();
    let lang = words.split([' ', '\t', ',', '{', '}']).next().unwrap_or_default();
    let info_end = opening.end + first.trim_end().len();
    let info = info_end - words.len() + lang.len()..info_end;

    // The parser does not say where the body ends, but it has as many lines as the text.
    let body_start = opening.end + first.len();
    let body_end = body_start + lines.by_ref().take(text.lines().count()).map(str::len).sum::<usize>();
    let closing = lines.next().and_then(|last| last.find(mark)).map(|at| fence_at(body_end + at));

    // A list's marker on the opening line is indentation on the others.
    let before = page[line_start(start)..start].trim_start_matches('\u{feff}');
    let prefix = before.replace(|c| !matches!(c, '>' | '\t'), " ");
    let prefix = if prefix.ends_with('>') { prefix + " " } else { prefix };
    Block { line, lang: lang.to_owned(), info, opening, body: body_start..body_end, closing, prefix, text }
}
