//! Finds a program's directives, in the ready syntax and in the project's own.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;

use super::DIAGNOSTICS;
use super::form::Form;
use super::ready::Style;
use crate::config::{self, FieldSpec, Node};
use crate::diagnostic::{Diagnostic, Result};
use crate::read::lines::{self, Line};

/// `FILE:LINE: TEXT`, with or without a column.
const USUAL_DIAGNOSTIC: &str = r"(?-u)^[^\s:][^:\n]*:(?<line>\d+):(?:\d+:)? (?<text>.*)";

#[derive(Debug)]
pub struct Syntax {
    pub styles: Vec<Style>,
    pub forms: Vec<Form>,
    /// Finds diagnostics in stderr.
    pub diagnostics: Option<Regex>,
    ignore: Vec<Regex>,
}

/// One directive.
#[derive(Debug, Default)]
pub struct Mark {
    pub key: String,
    pub engine: Option<Arc<str>>,
    /// It ends in a newline, unless the directive spelled it out.
    pub value: BString,
    /// It is a key alone, with no colon.
    pub is_bare: bool,
    /// The project's pattern that read it.
    pub form: Option<usize>,
    pub line: usize,
    /// For a diagnostic: the line that it is expected on.
    pub about: Option<usize>,
    /// Offsets in its line.
    pub comment: Range<usize>,
    /// No code shares its line.
    pub is_alone: bool,
}

pub type KeyLookup<'a> = &'a dyn Fn(&str) -> Option<&'a FieldSpec>;

impl Syntax {
    pub fn load(node: Node) -> Self {
        let markers = if node.is_table() { node.get("comment") } else { Some(node) };
        let syntax = Self {
            styles: markers.into_iter().flat_map(Node::items).filter_map(Style::load).collect(),
            forms: node.items_of("patterns").filter_map(Form::load).collect(),
            diagnostics: node.get("diagnostics").and_then(diagnostics),
            ignore: node.items_of("ignore").filter_map(Node::regex).collect(),
        };
        if syntax.styles.is_empty() && syntax.forms.is_empty() && !node.has_problems() {
            node.report_key(Diagnostic::new("`inline` needs a `comment` or `patterns`"));
        }
        syntax
    }

    /// Each line that has a directive, or something that looks meant as one.
    pub fn scan(&self, content: &[u8], keys: KeyLookup) -> Vec<(usize, Result<Mark>)> {
        let (mut marks, mut last_code) = (Vec::new(), None);
        for line in lines::of(content).filter(|line| !line.text.trim().is_empty()) {
            let is_ignored = self.ignore.iter().any(|regex| regex.is_match(line.text));
            let read = || self.read(line, last_code).or_else(|| self.slip(line.text, keys).map(Err));
            let mark = if is_ignored { None } else { read() };
            if !matches!(&mark, Some(Ok(mark)) if mark.is_alone) {
                last_code = Some(line.number);
            }
            marks.extend(mark.map(|mark| (line.number, mark)));
        }
        marks
    }

    /// `last_code` is the nearest line above that has more than a directive.
    pub fn read(&self, line: Line, last_code: Option<usize>) -> Option<Result<Mark>> {
        let own = self
            .forms
            .iter()
            .enumerate()
            .find_map(|(index, form)| Some(Mark { form: Some(index), ..form.read(line)? }));
        if own.is_some() {
            return own.map(Ok);
        }
        let (_, style) =
            self.styles.iter().filter_map(|it| Some((it.find(line.text)?, it))).min_by_key(|it| it.0)?;
        let mark = style.read(line, last_code)?;
        if self.diagnostics.is_none() && mark.as_ref().is_ok_and(|mark| mark.key == DIAGNOSTICS) {
            let problem = Diagnostic::new("this suite does not check diagnostics");
            return Some(Err(problem.help("set `inline.diagnostics = true`")));
        }
        Some(mark)
    }

    fn slip(&self, line: &[u8], keys: KeyLookup) -> Option<Diagnostic> {
        let meant = self.forms.iter().find_map(|form| form.slip(line));
        let meant = meant.or_else(|| self.styles.iter().find_map(|style| style.slip(line, keys)))?;
        let help = format!("did you mean `{meant}`? If not, add it to `inline.patterns` or `inline.ignore`");
        Some(Diagnostic::new("nothing reads this comment").help(help))
    }
}

fn diagnostics(node: Node) -> Option<Regex> {
    let regex = if node.flag() == Some(true) { config::regex(USUAL_DIAGNOSTIC).ok() } else { node.regex() }?;
    for name in ["line", "text"] {
        if !regex.capture_names().any(|known| known == Some(name)) {
            node.error(format!("this regex needs a group `(?<{name}>...)`"));
        }
    }
    Some(regex)
}

/// Where the code before a comment ends. A marker can be doubled, as in `;;`.
pub fn code_end(line: &[u8], comment: usize) -> usize {
    let doubled = line[..comment].iter().rev().take_while(|byte| line.get(comment) == Some(byte)).count();
    line[..comment - doubled].trim_end().len()
}

pub fn is_alone(line: &[u8], comment: &Range<usize>) -> bool {
    code_end(line, comment.start) == 0 && line[comment.end..].trim().is_empty()
}
