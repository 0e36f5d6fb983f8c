//! A project's own comments. One template both reads a comment and writes it.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use regex::bytes::{Captures, Regex};

use super::syntax::{self, Mark};
use crate::config::shape::{Shape, key, table};
use crate::config::template::Part;
use crate::config::{self, Node, Template};
use crate::diagnostic::{Diagnostic, Place};
use crate::read::lines::Line;

#[derive(Debug)]
pub struct Form {
    pub key: String,
    pub place: Place,
    engine: Option<Arc<str>>,
    comment: Option<Template>,
    reads_comment: Regex,
    value: Template,
    reads_value: Regex,
    /// From the comment's line to the one that it is about.
    pub offset: isize,
}

/// A part of a field's value that one comment can state.
pub struct Item<'a> {
    pub text: &'a [u8],
    pub about: Option<usize>,
}

pub fn shape() -> Shape {
    table([
        key("comment", Shape::Text, "The comment, with holes such as `{text}`, `{line}` and `{engine}`."),
        key("regex", Shape::Text, "Reads the comment where a template cannot; named groups are the holes."),
        key("field", Shape::Text, "The field that each such comment adds to."),
        key("value", Shape::Text, "What it adds; default `{text}`. `{line}` defaults to the comment's line."),
        key("offset", Shape::Number, "Added to the comment's line; -1 is the line above."),
        key("engine", Shape::Text, "The one engine that it is for."),
    ])
}

impl Form {
    pub fn load(node: Node) -> Option<Self> {
        let template = |node: Node| node.accept(Template::parse(node.text()?));
        let comment = node.get("comment").and_then(template);
        let reads_comment = match node.get("regex") {
            Some(regex) => regex.regex()?,
            None => node.need("comment")?.accept(config::regex(&(pattern(comment.as_ref()?, true) + "$")))?,
        };
        let has = |name: &str| reads_comment.capture_names().any(|known| known == Some(name));
        let value = match node.get("value") {
            Some(value) => template(value)?,
            None => Template::parse(if has("text") { "{text}" } else { "true" }).ok()?,
        };
        let is_used = |name: &str| name == "engine" || value.names().any(|used| used == name);
        if let Some(name) = value.names().find(|name| *name != "line" && !has(name)) {
            node.error(format!("`value` uses `{{{name}}}`, which the comment does not have"));
        } else if let Some(name) = reads_comment.capture_names().flatten().find(|name| !is_used(name)) {
            node.report(
                Diagnostic::new(format!("`value` does not use `{{{name}}}`")).suggest(name, ["text"]),
            );
        }
        Some(Self {
            key: node.need("field")?.text()?.to_owned(),
            place: node.place(),
            engine: node.text_of("engine").map(Arc::from),
            reads_value: node.accept(config::regex(&format!(r"\A{}\n", pattern(&value, false))))?,
            offset: node.get("offset").and_then(Node::number).unwrap_or(0.0) as isize,
            comment,
            reads_comment,
            value,
        })
    }

    /// Whether its value names a line.
    pub fn is_tied(&self) -> bool {
        self.value.names().any(|name| name == "line")
    }

    /// Whether the comment itself has the number of that line.
    pub fn states_line(&self) -> bool {
        self.reads_comment.capture_names().any(|name| name == Some("line"))
    }

    pub fn read(&self, line: Line) -> Option<Mark> {
        // Far cheaper than capturing, and most lines fail it.
        self.reads_comment.is_match(line.text).then_some(())?;
        let groups = self.reads_comment.captures(line.text)?;
        let about = number(&groups).unwrap_or(line.number.saturating_add_signed(self.offset));
        let mut value = fill(&self.value, &groups, ("line", &about.to_string()));
        value.push(b'\n');
        let comment = groups.get_match().range();
        Some(Mark {
            key: self.key.clone(),
            engine: groups
                .name("engine")
                .map(|it| it.as_bytes().to_str_lossy().into())
                .or(self.engine.clone()),
            value,
            line: line.number,
            about: self.is_tied().then_some(about),
            is_alone: syntax::is_alone(line.text, &comment),
            comment,
            ..Mark::default()
        })
    }

    /// The start of `value`, if this form can state it.
    pub fn item<'a>(&self, value: &'a [u8]) -> Option<Item<'a>> {
        let groups = self.reads_value.captures(value)?;
        Some(Item { text: groups.get_match().as_bytes(), about: number(&groups) })
    }

    /// A comment for `item`, which the caller must try to read back.
    pub fn spell(&self, engine: Option<&str>, item: &[u8]) -> Option<BString> {
        let groups = self.reads_value.captures(item)?;
        let template = self.comment.as_ref()?;
        // The end of a block comment must not come early.
        if let [_, .., Part::Literal(end)] = &template.parts[..]
            && groups.iter().skip(1).flatten().any(|group| group.as_bytes().contains_str(end.trim()))
        {
            return None;
        }
        let comment = fill(template, &groups, ("engine", engine.unwrap_or_default()));
        Some(if groups.name("text").is_some_and(|it| it.is_empty()) {
            comment.trim_end().into()
        } else {
            comment
        })
    }

    /// How this form starts, if `line` nearly has it: one letter off, or without the colon.
    pub fn slip(&self, line: &[u8]) -> Option<String> {
        let Some(Part::Literal(start)) = self.comment.as_ref()?.parts.first() else { return None };
        let (marker, keyword) =
            start.trim_end().strip_suffix(':')?.split_at(start.find(char::is_alphabetic)?);
        let marker = Some(marker.trim()).filter(|marker| !marker.is_empty())?;
        let is_near = |at: usize| {
            let rest = line[at + marker.len()..].trim_start();
            let rest = rest[..rest.len().min(keyword.len() + 3)].to_str_lossy();
            match rest.split_once(':') {
                Some((word, _)) => {
                    let distance = strsim::osa_distance(&word.trim().to_lowercase(), &keyword.to_lowercase());
                    distance <= usize::from(keyword.len() > 3)
                }
                None => rest.strip_prefix(keyword).is_some_and(|rest| rest.starts_with([' ', '=', ';'])),
            }
        };
        line.find_iter(marker).any(is_near).then(|| start.trim_end().to_owned())
    }
}

fn number(groups: &Captures) -> Option<usize> {
    groups.name("line")?.as_bytes().to_str().ok()?.parse().ok()
}

fn fill(template: &Template, groups: &Captures, (name, fallback): (&str, &str)) -> BString {
    let parts = template.parts.iter().map(|part| match part {
        Part::Literal(text) => text.as_bytes(),
        Part::Hole(hole) => match groups.name(&hole.name) {
            Some(group) => group.as_bytes(),
            None if hole.name == name => fallback.as_bytes(),
            None => &[],
        },
    });
    bstr::concat(parts).into()
}

/// A regex for what the template writes. Editors trim the space after `// expect:`.
fn pattern(template: &Template, is_comment: bool) -> String {
    let ends_in_hole = matches!(template.parts.last(), Some(Part::Hole(hole)) if hole.name == "text");
    let part = |(index, part): (usize, &Part)| match part {
        Part::Literal(text) if is_comment && ends_in_hole && index + 2 == template.parts.len() => {
            regex::escape(text) + if text.ends_with(": ") { "?" } else { "" }
        }
        Part::Literal(text) => regex::escape(text),
        Part::Hole(hole) if hole.name == "line" => "(?<line>[0-9]+)".into(),
        Part::Hole(hole) if hole.name == "engine" => "(?<engine>[[:word:].-]+)".into(),
        Part::Hole(hole) => format!("(?<{}>(?-u:.)*?)", hole.name),
    };
    let padding = if is_comment && !ends_in_hole { r"[ \t]*" } else { "" };
    template.parts.iter().enumerate().map(part).collect::<String>() + padding
}
