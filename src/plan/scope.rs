//! What each name means for one case on one engine.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::unused::Taken;
use super::{World, decode};
use crate::case::{Case, Field, Value};
use crate::config::field::{Piece, Replacement};
use crate::config::{Cwd, Engine, FieldSpec, Setting, Suite};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::exec::{SCRATCH, Seed};
use crate::judge::Source;
use crate::{paths, sys, text};

const DEEPEST: usize = 32;
/// Names that each use the next one twice would otherwise take for ever.
const MOST_LOOKUPS: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Absent,
    /// The config turned it off.
    Off,
    /// A file or directory, from the root.
    Path(Arc<str>),
    Text(BString),
    List(Vec<BString>),
}

#[derive(Clone, Debug)]
pub struct Resolved<'a> {
    pub data: Data,
    pub source: Source<'a>,
}

impl Resolved<'_> {
    fn bare(data: Data) -> Self {
        Self { data, source: Source::Unstated }
    }

    pub fn is_present(&self) -> bool {
        !matches!(self.data, Data::Absent | Data::Off)
    }

    /// Present, and not an empty list or a no. An empty marker file holds; an empty variable does not.
    pub fn holds(&self) -> bool {
        match &self.data {
            Data::Text(text) if text.is_empty() => !matches!(self.source, Source::Unstated),
            Data::Text(text) => text.len() > 8 || text::truth(text) != Some(false),
            Data::List(items) => !items.is_empty(),
            _ => self.is_present(),
        }
    }

    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        self.source.place().into_iter().fold(problem, |problem, place| problem.at(&place))
    }
}

pub struct Scope<'a> {
    pub world: &'a World<'a>,
    pub suite: &'a Suite,
    pub engine: &'a Engine,
    pub case: &'a Case,
    /// Its steps run on another machine.
    pub(super) is_remote: bool,
    /// What relative paths start from; `None` makes them all absolute.
    pub(super) cwd: Cell<Option<Cwd>>,
    /// Files that filled templates need in scratch.
    pub(super) seeds: RefCell<Vec<Seed>>,
    /// The inputs that have gone into the job.
    pub(super) taken: Cell<Taken>,
    /// A rule's condition sees only the rules before it.
    rules_seen: Cell<usize>,
    rule_results: RefCell<Vec<Option<bool>>>,
    depth: Cell<usize>,
    /// For the outermost name that is being looked up.
    lookups: Cell<usize>,
    /// The field whose `from` is being filled, which there means its own raw value.
    deriving: Cell<Option<&'a str>>,
}

impl<'a> Scope<'a> {
    pub fn new(world: &'a World<'a>, suite: &'a Suite, engine: &'a Engine, case: &'a Case) -> Self {
        Self {
            world,
            suite,
            engine,
            case,
            is_remote: false,
            cwd: Cell::new(Some(suite.cwd)),
            seeds: RefCell::default(),
            taken: Cell::default(),
            rules_seen: Cell::new(suite.rules.len()),
            rule_results: vec![None; suite.rules.len()].into(),
            depth: Cell::new(0),
            lookups: Cell::new(0),
            deriving: Cell::new(None),
        }
    }

    pub fn get(&self, name: &str) -> Result<Resolved<'a>> {
        let depth = self.depth.get();
        self.lookups.set(if depth == 0 { 0 } else { self.lookups.get() + 1 });
        let refuse = |message: String| Err(Diagnostic::new(message).at(&self.suite.place));
        if depth > DEEPEST {
            return refuse(format!("`{name}` is defined in terms of itself"));
        }
        if self.lookups.get() > MOST_LOOKUPS {
            return refuse(format!(
                "a value that uses `{name}` is built from more than {MOST_LOOKUPS} others"
            ));
        }
        self.depth.set(depth + 1);
        let resolved = match self.suite.field(name) {
            Some(spec) if self.deriving.get() == Some(name) => self.stated(spec, false),
            Some(spec) => self.field(spec),
            None => self.variable(name).map(Resolved::bare),
        };
        self.depth.set(depth);
        resolved
    }

    /// A setting as one trimmed line of text, if it is there.
    pub fn setting(&self, name: &str) -> Result<Option<(String, Resolved<'a>)>> {
        let resolved = self.get(name)?;
        let Some(content) = self.content(&resolved.data).map_err(|problem| resolved.locate(problem))? else {
            return Ok(None);
        };
        Ok(Some((text::without_bom(&content).trim().to_str_lossy().into_owned(), resolved)))
    }

    pub fn list(&self, name: &str) -> Result<(Vec<BString>, Option<Place>)> {
        let resolved = self.get(name)?;
        let place = resolved.source.place();
        Ok((
            if let Data::List(items) = resolved.data {
                items
            } else {
                self.content(&resolved.data)?.into_iter().collect()
            },
            place,
        ))
    }

    /// The bytes that the data stands for; a list gives a line for each item.
    pub fn content(&self, data: &Data) -> Result<Option<BString>> {
        Ok(match data {
            Data::Absent | Data::Off => None,
            Data::Path(path) => Some(self.read(path)?),
            Data::Text(text) => Some(text.clone()),
            Data::List(items) => {
                Some(items.iter().flat_map(|item| item.iter().chain(b"\n")).copied().collect())
            }
        })
    }

    pub fn read(&self, file: &str) -> Result<BString> {
        let content = std::fs::read(self.world.project.root.join(file));
        content.map(Into::into).map_err(|error| Diagnostic::io("read", file, &error))
    }

    pub(super) fn rule_applies(&self, index: usize) -> Result<bool> {
        let Some(when) = &self.suite.rules[index].when else { return Ok(true) };
        if let Some(known) = self.rule_results.borrow()[index] {
            return Ok(known);
        }
        let outer = (self.rules_seen.replace(index), self.deriving.take());
        let result = self.test(when);
        self.rules_seen.set(outer.0);
        self.deriving.set(outer.1);
        result.inspect(|holds| self.rule_results.borrow_mut()[index] = Some(*holds))
    }

    pub(super) fn field(&self, spec: &'a FieldSpec) -> Result<Resolved<'a>> {
        let mut resolved = if spec.from.is_empty() { self.stated(spec, true)? } else { self.derived(spec)? };
        if let Some(default) =
            self.suite.defaults.iter().find(|d| d.field == spec.name && resolved.data == Data::Absent)
        {
            resolved = Resolved {
                data: self.assigned(spec, &default.value)?,
                source: Source::Default(default.place.clone()),
            };
        }
        for (index, rule) in self.suite.rules[..self.rules_seen.get()].iter().enumerate() {
            let Some(assignment) = rule.assignments.iter().find(|a| a.field == spec.name) else { continue };
            if self.rule_applies(index)? {
                match (&mut resolved.data, self.assigned(spec, &assignment.value)?) {
                    (Data::List(items), Data::List(more))
                        if resolved.source.is_stated() || &*spec.name != "engines" =>
                    {
                        items.extend(more)
                    }
                    (_, data) => {
                        resolved = Resolved { data, source: Source::Computed(assignment.place.clone()) }
                    }
                }
            }
        }
        Ok(resolved)
    }

    /// The case's fields of one name that are tied to no step.
    pub(super) fn written(&self, name: &'a str) -> impl Iterator<Item = &'a Field> {
        self.for_this_engine(
            self.case.fields.iter().filter(move |field| field.step.is_none() && *field.name == *name),
        )
    }

    /// Of fields with one name, a value for this engine hides those for all.
    pub(super) fn for_this_engine(
        &self,
        named: impl Iterator<Item = &'a Field> + Clone,
    ) -> impl Iterator<Item = &'a Field> {
        let engine =
            named.clone().find_map(|field| field.engine.as_ref().filter(|name| **name == self.engine.name));
        named.filter(move |field| field.engine.as_ref() == engine)
    }

    fn stated(&self, spec: &'a FieldSpec, decoded: bool) -> Result<Resolved<'a>> {
        let mut all = Resolved::bare(Data::Absent);
        for field in self.written(&spec.name) {
            match (&mut all.data, self.one(spec, field, decoded)?) {
                (Data::Absent, first) => all = first,
                (Data::List(items), Resolved { data: Data::List(more), .. }) => items.extend(more),
                _ => return Err(Diagnostic::new(format!("`{}` is stated twice", spec.name)).at(&field.place)),
            }
        }
        Ok(all)
    }

    pub(super) fn one(&self, spec: &FieldSpec, field: &'a Field, decoded: bool) -> Result<Resolved<'a>> {
        let (data, source) = match &field.value {
            Value::File => (Data::Path(field.place.file.clone()), Source::Field(field)),
            Value::Text(name) if spec.names_file => {
                let path: Arc<str> = paths::join(self.case.dir(), &name.trim().to_str_lossy()).into();
                if !self.world.project.root.join(&*path).exists() {
                    return Err(Diagnostic::new(format!(
                        "`{}` names `{path}`, which does not exist",
                        spec.name
                    ))
                    .at(&field.place));
                }
                (Data::Path(path.clone()), Source::File(path))
            }
            Value::Text(text) => (Data::Text(text.clone()), Source::Field(field)),
            Value::List(items) => (Data::List(items.clone()), Source::Field(field)),
        };
        let data =
            if decoded { self.decode(spec, data).map_err(|problem| problem.at(&field.place))? } else { data };
        Ok(Resolved { data, source })
    }

    fn derived(&self, spec: &'a FieldSpec) -> Result<Resolved<'a>> {
        let uses_itself =
            spec.from.iter().any(|piece| piece.template().names().any(|name| *name == *spec.name));
        if !uses_itself && self.written(&spec.name).next().is_some() {
            return self.stated(spec, true);
        }
        let outer = self.deriving.replace(Some(&spec.name));
        let raw = match &spec.from[..] {
            // A second name for a field keeps its place, so bless can still write it.
            [Piece::Text(template)] if template.only_name().is_some() => {
                self.get(template.only_name().unwrap_or_default())
            }
            pieces => self.compose(pieces).map(|text| Resolved {
                data: text.map_or(Data::Absent, Data::Text),
                source: Source::Computed(self.case.place.clone()),
            }),
        };
        self.deriving.set(outer);
        let Resolved { data, source } = raw?;
        let data = match data {
            Data::Text(name) if spec.names_file => {
                Data::Path(paths::join(self.case.dir(), &name.to_str_lossy()).into())
            }
            other => other,
        };
        let data = self.decode(spec, data)?;
        Ok(if matches!(data, Data::Absent | Data::Off) {
            Resolved::bare(Data::Absent)
        } else {
            Resolved { data, source }
        })
    }

    pub fn replacements<'s>(&self, spec: &'s FieldSpec) -> Result<Vec<(&'s BString, BString)>> {
        let fill = |(from, to): &'s (BString, Replacement)| {
            Ok(match to {
                Replacement::Bytes(bytes) => (from, bytes.clone()),
                // Output is compared with the scratch directory's stable name in it.
                Replacement::Text(to) if spec.check.is_some() => {
                    (from, self.text(to)?.replace(SCRATCH, "$TMP").into())
                }
                Replacement::Text(to) => (from, self.text(to)?),
            })
        };
        spec.replace.iter().map(fill).collect()
    }

    fn decode(&self, spec: &FieldSpec, data: Data) -> Result<Data> {
        let is_verbatim = spec.capture.is_none() && spec.decode.is_none() && spec.replace.is_empty();
        let replacements = self.replacements(spec)?;
        let text = match data {
            Data::Path(_) if spec.path && is_verbatim && spec.split.is_none() => return Ok(data),
            Data::Path(path) => self.read(&path)?,
            Data::Text(text) => text,
            Data::List(items) => {
                let items =
                    items.into_iter().filter_map(|item| decode::text(spec, &replacements, item).transpose());
                return items.collect::<Result<_>>().map(Data::List);
            }
            Data::Absent | Data::Off => return Ok(data),
        };
        Ok(match (decode::text(spec, &replacements, text)?, &spec.split) {
            (None, _) => Data::Absent,
            (Some(text), None) => Data::Text(text),
            (Some(text), Some(split)) => Data::List(decode::list(spec, split, &text)?),
        })
    }

    fn assigned(&self, spec: &FieldSpec, setting: &Setting) -> Result<Data> {
        let kind = spec.check.as_ref().map(|check| check.kind).filter(|kind| kind.takes_list());
        let data = match (setting, kind) {
            (Setting::Text(template), Some(kind)) => {
                let lines = self.sought(std::slice::from_ref(template), kind.takes_regexes())?;
                Data::Text(bstr::join("\n", lines).into())
            }
            (Setting::List(templates), Some(kind)) => {
                Data::List(self.sought(templates, kind.takes_regexes())?)
            }
            _ => self.evaluate(setting)?,
        };
        Ok(match (data, &spec.split) {
            (Data::Text(text), Some(split)) => Data::List(decode::list(spec, split, &text)?),
            (Data::Text(name), None) if spec.path => {
                let root = &self.world.project.root;
                Data::Path(paths::relative(&root.join(self.case.dir()).join(sys::path(&name)), root).into())
            }
            (other, _) => other,
        })
    }
}
