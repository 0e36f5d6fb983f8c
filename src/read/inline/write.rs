//! Rewrites a program's comments. A comment that still holds stays where it is.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use regex::bytes::Regex;
use similar::{Algorithm, DiffTag};

use super::DIAGNOSTICS;
use super::form::{Form, Item};
use super::syntax::{self, Mark, Syntax};
use crate::case::{Case, Edit, Slot};
use crate::config::{FieldSpec, Project, Suite};
use crate::read::lines::{self, Line};
use crate::read::{program, stated};
use crate::text;

/// With more lines than this, old and new are paired by position, since a diff can be quadratic.
const MOST_ALIGNED: usize = 5000;

static CITES_A_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)line \d|[a-z>]:\d").expect("a valid regex"));

type Edits = Result<Vec<Edit>, String>;

/// What bless has to know of a suite.
#[derive(Debug)]
pub struct Writer {
    pub syntax: Arc<Syntax>,
    fields: Vec<FieldSpec>,
    /// The streams that need no comment when they are empty.
    optional: Vec<&'static str>,
    other_engines: Vec<String>,
    sole_engine: Option<Arc<str>>,
}

impl Writer {
    pub fn new(syntax: Arc<Syntax>, suite: &Suite, project: &Project) -> Self {
        let is_optional = |name: &&str| {
            !suite.compares_engines()
                && !suite.defaults.iter().any(|default| *default.field == **name)
                && suite.field(name).is_some_and(|field| !field.required)
        };
        Self {
            syntax,
            fields: suite.fields.clone(),
            optional: ["stdout", "stderr", "output"].into_iter().filter(is_optional).collect(),
            other_engines: suite.other_engines.clone(),
            sole_engine: if let [only] = suite.engines[..] {
                Some(project.engines[only].name.clone())
            } else {
                None
            },
        }
    }
}

/// The comments that give a field its value, for one engine or for all.
#[derive(Debug)]
pub struct Comments {
    pub writer: Arc<Writer>,
    pub engine: Option<Arc<str>>,
}

impl Slot for Comments {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Edits {
        lines::check(content).map_err(|problem| problem.message)?;
        let Writer { syntax, fields, other_engines, sole_engine, optional } = &*self.writer;
        let spec = fields.iter().find(|spec| *spec.name == *field).ok_or("it is no field of the suite")?;
        let all: Vec<Mark> = syntax.scan(content, &|_| None).into_iter().filter_map(|it| it.1.ok()).collect();
        let is_stream = stated::holds_lines(spec);
        let own = all.iter().filter(|mark| is_key(spec, &mark.key));
        let is_run = |engine: &Arc<str>| !other_engines.iter().any(|other| **other == **engine);
        let is_split = is_stream
            && own.clone().filter_map(|mark| mark.engine.as_ref()).any(is_run)
            && (self.engine.is_none() || self.engine != *sole_engine);
        let holds_number = |mark: &Mark| {
            let form = mark.form.map(|index| &syntax.forms[index]);
            form.is_some_and(|form| form.states_line() || form.offset != 0)
                || CITES_A_LINE.is_match(&mark.value)
        };
        let program = Program {
            syntax,
            spec,
            file: program::source_file(case)?,
            content,
            lines: lines::of(content).collect(),
            marked: all.iter().map(|mark| (mark.line, mark.is_alone)).collect(),
            marks: own.filter(|it| it.engine == self.engine || (is_stream && it.engine.is_none())).collect(),
            engine: self.engine.as_deref().filter(|_| is_split),
            is_split,
            is_pinned: all.iter().any(holds_number) || CITES_A_LINE.is_match(value),
        };
        if !is_stream {
            return program.in_order(&[&[stated::as_one_line(field, false, value)?, b"\n"].concat()]);
        }
        if field == DIAGNOSTICS || program.forms().any(Form::is_tied) {
            return program.tied(value);
        }
        let mut items: Vec<&[u8]> = value.lines_with_terminator().collect();
        if items.is_empty() && !optional.contains(&field) && !syntax.styles.is_empty() {
            items.push(b"");
        }
        program.in_order(&items)
    }
}

fn is_key(spec: &FieldSpec, key: &str) -> bool {
    *spec.name == *key || stated::key_of(spec) == key
}

/// Which old lines become which new ones, with the fewest comments touched.
fn align(old: &[&[u8]], new: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let diff = similar::capture_diff_slices(Algorithm::Myers, old, new);
    let unequal = diff.iter().filter(|it| it.tag() != DiffTag::Equal);
    let changes: Vec<_> = unequal.map(|it| (it.old_range(), it.new_range())).collect();
    let touched: usize = changes.iter().map(|(old, new)| old.len().max(new.len())).sum();
    // Among repeated values, a diff can turn one changed line into a removal here and an addition there.
    let in_place =
        old.iter().zip(new).filter(|(old, new)| old != new).count() + old.len().abs_diff(new.len());
    if in_place < touched { vec![(0..old.len(), 0..new.len())] } else { changes }
}

/// Where new comments go.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot<'a> {
    /// At the end of a line of code.
    After(usize),
    /// On lines of their own, with this indentation.
    Lines(usize, &'a [u8]),
}

struct Program<'a> {
    syntax: &'a Syntax,
    spec: &'a FieldSpec,
    file: &'a Arc<str>,
    content: &'a [u8],
    lines: Vec<Line<'a>>,
    /// The lines that have a directive of any field, and whether that is all they have.
    marked: HashMap<usize, bool>,
    /// The comments that make up the value now.
    marks: Vec<&'a Mark>,
    /// Whom new comments are for.
    engine: Option<&'a str>,
    /// Engines read different sets of these comments, so those for all must stay as they are.
    is_split: bool,
    /// Something cites a line by its number, so code must not move.
    is_pinned: bool,
}

impl Program<'_> {
    fn forms(&self) -> impl Iterator<Item = &Form> {
        self.syntax.forms.iter().filter(|form| is_key(self.spec, &form.key))
    }

    /// For values whose lines come in the order of their comments.
    fn in_order(&self, items: &[&[u8]]) -> Edits {
        let old: Vec<&[u8]> = self.marks.iter().map(|mark| &mark.value[..]).collect();
        let by_position = self.is_pinned || old.len() > MOST_ALIGNED;
        let changes = if by_position { vec![(0..old.len(), 0..items.len())] } else { align(&old, items) };
        let mut edits = Vec::new();
        for (old, new) in changes {
            let (marks, items) = (&self.marks[old.clone()], &items[new]);
            for (mark, item) in marks.iter().zip(items).filter(|(mark, item)| mark.value != **item) {
                edits.push(self.replace(mark, item)?);
            }
            for mark in marks.iter().skip(items.len()) {
                edits.push(self.remove(mark)?);
            }
            if items.len() > marks.len() {
                edits.push(self.insert_before(old.end, &items[marks.len()..])?);
            }
        }
        Ok(edits)
    }

    /// Puts new comments between the mark at `index` and the one before it.
    fn insert_before(&self, index: usize, items: &[&[u8]]) -> Result<Edit, String> {
        let line = |mark: &Mark| self.lines[mark.line - 1];
        let (at, indent) = match (self.marks[..index].last(), self.marks.first()) {
            (Some(before), _) if !self.is_pinned => (line(before).next, indent(line(before))),
            (None, Some(first)) if !self.is_pinned => (line(first).start, indent(line(first))),
            _ => (self.content.len(), &b""[..]),
        };
        let comments = items.iter().map(|item| self.spell(self.engine, item, 0));
        Ok(self.insert_lines(at, indent, &comments.collect::<Result<Vec<_>, _>>()?))
    }

    /// For values whose parts each name a line of the program.
    fn tied(&self, value: &[u8]) -> Edits {
        let items = self.items(value)?;
        let mut unmet: HashMap<&[u8], usize> = HashMap::default();
        items.iter().for_each(|item| *unmet.entry(item.text).or_default() += 1);
        let mut take = |item: &[u8]| unmet.get_mut(item).filter(|n| **n > 0).map(|n| *n -= 1).is_some();
        let mut stale: HashMap<Option<usize>, VecDeque<&Mark>> = HashMap::default();
        for mark in self.marks.iter().filter(|mark| !take(&mark.value)) {
            stale.entry(mark.about).or_default().push_back(mark);
        }
        let (mut edits, mut taken) = (Vec::new(), HashSet::default());
        let mut added: BTreeMap<Spot, Vec<BString>> = BTreeMap::new();
        for Item { text: item, about } in items.into_iter().filter(|item| take(item.text)) {
            match stale.get_mut(&about).and_then(VecDeque::pop_front) {
                Some(mark) => edits.push(self.replace(mark, item)?),
                None => {
                    let (spot, comment) = self.tie(item, about.unwrap_or(0), !taken.insert(about))?;
                    added.entry(spot).or_default().push(comment);
                }
            }
        }
        for mark in stale.into_values().flatten() {
            edits.push(self.remove(mark)?);
        }
        edits.extend(added.into_iter().map(|(spot, comments)| match spot {
            Spot::After(at) => {
                let text = [b" ", &comments[0][..]].concat();
                lines::ahead(lines::splice(self.file, self.content, at..at, &text), self.content)
            }
            Spot::Lines(at, indent) => self.insert_lines(at, indent, &comments),
        }));
        Ok(edits)
    }

    /// Splits a value into what single comments state, each with the line that it names.
    fn items<'v>(&self, mut value: &'v [u8]) -> Result<Vec<Item<'v>>, String> {
        let mut items = Vec::new();
        while let Some(line) = value.lines_with_terminator().next() {
            let ready = || Some(Item { text: line, about: Some(diagnostic(line)?.0) });
            let item = self.forms().find_map(|form| form.item(value)).or_else(ready);
            let item = item.ok_or_else(|| unspellable(line))?;
            value = &value[item.text.len()..];
            items.push(item);
        }
        Ok(items)
    }

    /// Where a new comment about a line goes: at the end of that line if there is room.
    fn tie(&self, item: &[u8], about: usize, is_taken: bool) -> Result<(Spot<'_>, BString), String> {
        let is_code = |line: &&Line| {
            !line.text.trim().is_empty()
                && !line.text.ends_with(b"\\")
                && self.marked.get(&about) != Some(&true)
        };
        let has_room = !is_taken && !self.marked.contains_key(&about);
        match (self.lines.get(about.wrapping_sub(1)).filter(is_code), self.spell(self.engine, item, about)) {
            (Some(line), Ok(comment)) if has_room => Ok((Spot::After(line.end()), comment)),
            (Some(line), Ok(comment)) if self.forms().next().is_none() => {
                Ok((Spot::Lines(line.next, indent(*line)), comment))
            }
            _ if self.forms().any(Form::states_line) => {
                Ok((Spot::Lines(self.content.len(), b""), self.spell(self.engine, item, 0)?))
            }
            _ => Err(format!("line {about} has no room for `{}`", text::brief(item.trim_end(), 60))),
        }
    }

    /// A comment that reads as `item` where it is about the line `about`; 0 stands for any line.
    fn spell(&self, engine: Option<&str>, item: &[u8], about: usize) -> Result<BString, String> {
        self.check_scope(engine)?;
        let ready = self.syntax.styles.first().and_then(|style| match &*self.spec.name {
            DIAGNOSTICS => style.spell_diagnostic(engine, diagnostic(item)?.1),
            _ => Some(style.spell(stated::key_of(self.spec), engine, item)),
        });
        let reads_back = |comment: &BString| {
            let line = Line { number: about, start: 0, text: comment, next: 0 };
            self.syntax.read(line, Some(about)).and_then(Result::ok).is_some_and(|mark| {
                is_key(self.spec, &mark.key) && mark.engine.as_deref() == engine && mark.value == item
            })
        };
        let own = self.forms().filter_map(|form| form.spell(engine, item)).filter(|it| !it.contains(&b'\r'));
        own.chain(ready).find(reads_back).ok_or_else(|| unspellable(item))
    }

    fn check_scope(&self, engine: Option<&str>) -> Result<(), String> {
        match self.is_split && engine.is_none() {
            true => Err("a comment for all engines would change, and some have lines of their own".into()),
            false => Ok(()),
        }
    }

    fn replace(&self, mark: &Mark, item: &[u8]) -> Result<Edit, String> {
        let about = if mark.form.is_none() { mark.about.unwrap_or(0) } else { mark.line };
        let comment = self.spell(mark.engine.as_deref(), item, about)?;
        let start = self.lines[mark.line - 1].start;
        Ok(lines::splice(
            self.file,
            self.content,
            start + mark.comment.start..start + mark.comment.end,
            &comment,
        ))
    }

    fn remove(&self, mark: &Mark) -> Result<Edit, String> {
        self.check_scope(mark.engine.as_deref())?;
        let line = self.lines[mark.line - 1];
        let range = match mark.is_alone && !self.is_pinned {
            true => line.start..line.next,
            false => {
                line.start + syntax::code_end(line.text, mark.comment.start)..line.start + mark.comment.end
            }
        };
        Ok(lines::splice(self.file, self.content, range, b""))
    }

    fn insert_lines(&self, at: usize, indent: &[u8], comments: &[BString]) -> Edit {
        let text = bstr::concat(comments.iter().flat_map(|comment| [indent, comment, b"\n"]));
        lines::splice_lines(self.file, self.content, at..at, &text)
    }
}

fn indent<'a>(line: Line<'a>) -> &'a [u8] {
    &line.text[..line.text.len() - line.text.trim_start().len()]
}

/// The line and the text of `LINE: TEXT`.
fn diagnostic(item: &[u8]) -> Option<(usize, &[u8])> {
    let (line, text) = item.strip_suffix(b"\n")?.split_once_str(": ")?;
    Some((line.to_str().ok()?.parse().ok()?, text))
}

fn unspellable(item: &[u8]) -> String {
    format!("no comment of this suite can state `{}`", text::brief(item, 60))
}
