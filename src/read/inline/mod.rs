//! `inline`: fields that a program states in its own comments.

mod form;
mod ready;
mod syntax;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::BString;

use super::program::Source;
use super::stated::{self, Target};
use super::{Context, Found, Reader};
use crate::case::{Case, Field, Slot, Value};
use crate::config::shape::{Key, Shape, either, key, list, table, texts};
use crate::config::{Channel, CheckSpec, Compare, Extract, FieldSpec, Kind, Node};
use crate::diagnostic::{Diagnostic, Place, Result};
use syntax::{Mark, Syntax};
use write::{Comments, Writer};

/// The field of the ready syntax's `~` comments: a line `LINE: TEXT` for each.
const DIAGNOSTICS: &str = "diagnostics";

#[derive(Debug)]
struct Inline(Arc<Syntax>);

pub fn keys() -> Vec<Key> {
    let long = table([
        key("comment", texts(), "Comment markers for the ready syntax, such as `//` or `/* */`."),
        key(
            "diagnostics",
            either([Shape::Flag, Shape::Text]),
            "Checks `~` comments against `FILE:LINE: TEXT`, or a regex with the groups `line` and `text`.",
        ),
        key(
            "patterns",
            list(form::shape()),
            "The project's own comments; the first that fits a line reads it.",
        ),
        key("ignore", texts(), "Regexes for lines that only look like directives."),
    ]);
    vec![key(
        "inline",
        either([Shape::Text, long]),
        "Reads fields from comments that start with this marker.",
    )]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(Inline(Arc::new(Syntax::load(suite.get("inline")?)))))
}

impl Reader for Inline {
    fn finds_cases(&self) -> bool {
        false
    }

    fn declare(&self, fields: &mut Vec<FieldSpec>) {
        let Some(pattern) = self.0.diagnostics.clone() else { return };
        let check = stated::declare(fields, DIAGNOSTICS, None).check.get_or_insert_with(|| CheckSpec {
            steps: vec!["all".into()],
            ..CheckSpec::new(Kind::Equals, Channel::Stderr)
        });
        check.extract = vec![Extract { pattern, with: Some("${line}: ${text}".into()), first: false }];
        check.compare = Compare::Unordered;
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let unknown = |form: &form::Form| Some(Target::find(context, &form.key).err()?.at(&form.place));
        found.problems.extend(self.0.forms.iter().filter_map(unknown));
        let writer = Arc::new(Writer::new(self.0.clone(), context.suite, context.project));
        for case in &mut found.cases {
            match Source::of(context, case) {
                Ok(source) => Program { context, writer: &writer, case, source }.read(&mut found.problems),
                Err(problem) => found.problems.push(problem),
            }
        }
    }
}

/// One case, as its comments are read.
struct Program<'a> {
    context: &'a Context<'a>,
    writer: &'a Arc<Writer>,
    case: &'a mut Case,
    source: Source,
}

impl Program<'_> {
    fn read(&mut self, problems: &mut Vec<Diagnostic>) {
        let mut streams: BTreeMap<&str, Vec<Mark>> = BTreeMap::new();
        let is_key = |word: &str| self.context.suite.field_for_key(word);
        let first_mark = |text: &[u8]| Some(self.writer.syntax.scan(text, &is_key).first()?.0);
        if let Err(problem) = self.source.check_lines(first_mark) {
            return problems.push(problem);
        }
        for (line, mark) in self.writer.syntax.scan(&self.source.content, &is_key) {
            let added = mark.and_then(|mark| {
                let spec = Target::find(self.context, &mark.key)?.spec;
                mark.engine.as_deref().map_or(Ok(()), |name| self.context.check_engine(name))?;
                if stated::holds_lines(spec) && !mark.is_bare {
                    streams.entry(&spec.name).or_default().push(mark);
                    return Ok(());
                }
                self.add_setting(spec, mark)
            });
            problems.extend(added.err().map(|problem| problem.at(&self.source.place(line))));
        }
        if self.writer.syntax.diagnostics.is_some() && !self.has_other_say_on_stderr(&streams) {
            streams.entry(DIAGNOSTICS).or_default();
        }
        streams.iter().for_each(|(name, marks)| self.add_stream(name, marks));
        if self.source.can_be_home(self.case) {
            stated::prefer_home(self.case, Arc::new(Comments { writer: self.writer.clone(), engine: None }));
        }
    }

    fn push(&mut self, name: &str, engine: Option<Arc<str>>, value: Value, place: Place) {
        let comments = Comments { writer: self.writer.clone(), engine: engine.clone() };
        let slot = self.source.is_writable.then(|| Arc::new(comments) as Arc<dyn Slot>);
        self.case.fields.push(Field { engine, slot, ..Field::new(name, value, place) });
    }

    fn add_setting(&mut self, spec: &FieldSpec, mark: Mark) -> Result<()> {
        let key = &mark.key;
        if &*spec.name == "error" && mark.form.is_none() {
            return Err(Diagnostic::new("`error` is for the suite's rules")
                .help("expect a diagnostic with a `~` comment, or with `stderr_contains`"));
        }
        let text = mark.value.strip_suffix(b"\n").unwrap_or(&mark.value);
        let value = match text.is_empty() && stated::is_flag(spec) {
            true => Value::Text("true".into()),
            false if mark.is_bare => {
                return Err(
                    Diagnostic::new(format!("`{key}` has no value")).help(format!("write `{key}: VALUE`"))
                );
            }
            false => Target { spec, engine: None }.one_line(text)?,
        };
        self.push(&spec.name, mark.engine, value, self.source.place(mark.line));
        Ok(())
    }

    /// Lines for one engine go among the lines for all, where they stand.
    fn add_stream(&mut self, name: &str, marks: &[Mark]) {
        let mut views: Vec<Option<Arc<str>>> = marks.iter().map(|mark| mark.engine.clone()).collect();
        views.extend((name == DIAGNOSTICS).then_some(None));
        views.sort();
        views.dedup();
        if self.context.engine_names().all(|engine| views.contains(&Some(engine.into()))) {
            views.retain(Option::is_some);
        }
        for engine in views {
            let seen = || marks.iter().filter(|mark| mark.engine.is_none() || mark.engine == engine);
            let text: BString = seen().flat_map(|mark| mark.value.iter().copied()).collect();
            let first = seen().find(|mark| mark.engine == engine);
            let place = first.map_or(self.source.start.clone(), |mark| self.source.place(mark.line));
            self.push(name, engine, Value::Text(text), place);
        }
    }

    /// Otherwise a program with no `~` comment must have no diagnostic.
    fn has_other_say_on_stderr(&self, streams: &BTreeMap<&str, Vec<Mark>>) -> bool {
        let suite = self.context.suite;
        let checks_stderr = |name: &str| {
            let check = suite.field(name).and_then(|spec| spec.check.as_ref());
            check.is_some_and(|it| {
                matches!(it.on, Channel::Stderr | Channel::Output) && it.kind.wants_output()
            })
        };
        let own = self.case.fields.iter().map(|field| &*field.name).chain(streams.keys().copied());
        suite.compares_engines()
            || own.chain(suite.defaults.iter().map(|default| &*default.field)).any(checks_stderr)
    }
}
