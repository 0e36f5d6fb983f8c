//! A TOML document whose values know their place. Reading a value of the wrong type gives
//! `None` quietly, because the shape check has already reported it.

use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use regex::bytes::{Regex, RegexBuilder};
use toml::Spanned;
use toml::de::DeValue;

use super::condition::Condition;
use super::template::Template;
use crate::diagnostic::{Diagnostic, Place};
use crate::text;

pub(super) struct Document<'a> {
    pub file: &'a str,
    pub root: &'a Path,
    pub content: &'a str,
    pub problems: RefCell<Vec<Diagnostic>>,
    /// Names met in templates and conditions, checked once their scope is known.
    pub uses: RefCell<Vec<Use>>,
    pub lists: RefCell<Vec<String>>,
}

pub(super) struct Use {
    pub name: String,
    /// The value that a condition compares it with.
    pub literal: Option<String>,
    pub span: Range<usize>,
}

impl Document<'_> {
    pub fn report(&self, problem: Diagnostic, span: Range<usize>) {
        let problem = problem.within(self.file, self.content.as_bytes(), span);
        self.problems.borrow_mut().push(problem);
    }

    /// Narrows `span` to `part`, so the caret sits under the culprit.
    pub fn narrow(&self, span: Range<usize>, part: &str) -> Range<usize> {
        let found = self.content.get(span.clone()).and_then(|text| text.find(part));
        found.map_or(span.clone(), |at| span.start + at..span.start + at + part.len())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    value: &'a Spanned<DeValue<'a>>,
    key: (usize, usize),
}

impl<'a> Node<'a> {
    pub(super) fn top(document: &'a Document<'a>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { document, value, key: (0, 0) }
    }

    /// The directory of the config.
    pub fn root(self) -> &'a Path {
        self.document.root
    }

    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.entries().find(|(key, _)| *key == name).map(|(_, node)| node)
    }

    /// Like [`Node::get`], and reports the key if it is missing.
    pub fn need(self, name: &str) -> Option<Node<'a>> {
        if self.is_table() && self.get(name).is_none() {
            self.report_key(Diagnostic::new(format!("`{name}` is missing here")));
        }
        self.get(name)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        self.value.get_ref().as_table().into_iter().flatten().map(move |(key, value)| {
            let node = Node { value, key: (key.span().start, key.span().end), ..self };
            (key.get_ref().as_ref(), node)
        })
    }

    /// The entries of the table under `name`.
    pub fn entries_of(self, name: &str) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
        self.get(name).into_iter().flat_map(Node::entries)
    }

    /// An array's items; any other value is its own only item.
    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        let values = match self.value.get_ref() {
            DeValue::Array(array) => &array[..],
            _ => std::slice::from_ref(self.value),
        };
        values.iter().map(move |value| Node { value, key: (value.span().start, value.span().end), ..self })
    }

    /// The items under `name`.
    pub fn items_of(self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.get(name).into_iter().flat_map(Node::items)
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn text_of(self, name: &str) -> Option<&'a str> {
        self.get(name)?.text()
    }

    pub fn texts_of(self, name: &str) -> Vec<String> {
        self.items_of(name).filter_map(Node::text).map(str::to_owned).collect()
    }

    pub fn flag(self) -> Option<bool> {
        self.value.get_ref().as_bool()
    }

    /// Whether `name` is there and true.
    pub fn is_set(self, name: &str) -> bool {
        self.get(name).and_then(Node::flag) == Some(true)
    }

    pub fn number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Integer(n) => i64::from_str_radix(n.as_str(), n.radix()).ok().map(|n| n as f64),
            DeValue::Float(n) => n.as_str().parse().ok(),
            _ => None,
        }
    }

    /// A whole number above zero.
    pub fn count(self) -> Option<usize> {
        let number = self.number()?;
        if number < 1.0 || number.fract() != 0.0 {
            self.error("expected a whole number above 0");
            return None;
        }
        Some(number as usize)
    }

    pub fn seconds(self) -> Option<Duration> {
        self.accept(super::seconds(self.number()?))
    }

    /// A regex on bytes, in which `^` and `$` match at every line.
    pub fn regex(self) -> Option<Regex> {
        self.accept(regex(self.text()?))
    }

    pub fn template(self) -> Option<Template> {
        let template = self.accept(Template::parse(self.text()?))?;
        self.note_uses(&template);
        Some(template)
    }

    pub fn condition(self) -> Option<Condition> {
        let condition = self.accept(Condition::parse(self.text()?))?;
        condition.each_name(&mut |name, literal| self.note_use(name, literal));
        condition.each_leaf(&mut |leaf| {
            if let Condition::Listed(file) = leaf {
                self.document.lists.borrow_mut().push(file.clone());
            }
        });
        Some(condition)
    }

    pub(super) fn note_uses(self, template: &Template) {
        template.names().for_each(|name| self.note_use(name, None));
    }

    fn note_use(self, name: &str, literal: Option<&str>) {
        let (name, literal) = (name.to_owned(), literal.map(str::to_owned));
        self.document.uses.borrow_mut().push(Use { name, literal, span: self.value.span() });
    }

    pub(super) fn take_uses(self) -> Vec<Use> {
        self.document.uses.take()
    }

    pub(super) fn take_lists(self) -> Vec<String> {
        self.document.lists.take()
    }

    pub(super) fn document(self) -> &'a Document<'a> {
        self.document
    }

    /// The value, or `None` after reporting its error here.
    pub fn accept<T>(self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.report(problem)).ok()
    }

    /// Whether anything is wrong so far, which may be why something else seems to be missing.
    pub fn has_problems(self) -> bool {
        !self.document.problems.borrow().is_empty()
    }

    pub fn place(self) -> Place {
        Place::new(self.document.file, text::line_at(self.document.content.as_bytes(), self.key.0))
    }

    pub fn error(self, message: impl Into<String>) {
        self.report(Diagnostic::new(message));
    }

    pub fn report(self, problem: Diagnostic) {
        self.document.report(problem, self.value.span());
    }

    pub fn report_key(self, problem: Diagnostic) {
        self.document.report(problem, self.key.0..self.key.1);
    }

    pub(super) fn kind(self) -> &'static str {
        match self.value.get_ref() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "an array",
            DeValue::Table(_) => "a table",
        }
    }
}

/// What `load` makes of a table with no keys. Its complaints are dropped.
pub(super) fn with_empty_table<T>(load: impl FnOnce(Node) -> T) -> T {
    let (problems, uses, lists) = Default::default();
    let document = Document { file: "", root: Path::new(""), content: "", problems, uses, lists };
    load(Node::top(&document, &Spanned::new(0..0, DeValue::Table(Default::default()))))
}

/// A regex on bytes, in which `^` and `$` match at every line.
pub fn regex(pattern: &str) -> Result<Regex, Diagnostic> {
    RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Diagnostic::new(format!("`{pattern}` is not a valid regex: {cause}"))
    })
}
