//! Files beside a case, or inside it, that each hold one field.

use std::sync::Arc;

use foldhash::HashMap;

use super::walk::{Dir, is_backup};
use super::{Context, Found, stray};
use crate::case::{Case, Change, Edit, Field, Slot, Value};
use crate::config::Template;
use crate::config::template::Part;
use crate::diagnostic::Place;
use crate::paths;

#[derive(Debug)]
pub struct Sidecars {
    /// For each field, its names in order of preference.
    pub patterns: Vec<(Arc<str>, Vec<Template>)>,
}

impl Sidecars {
    /// `defaults` are the reader's names for fields that the suite says nothing of.
    pub fn new(context: &Context, defaults: &[(&str, &str)]) -> Arc<Self> {
        let patterns = context.suite.fields.iter().filter_map(|field| {
            let default =
                defaults.iter().find(|(name, _)| **name == *field.name).filter(|_| field.from.is_empty());
            let default = || Some(vec![Template::parse(default?.1).ok()?]);
            Some((field.name.clone(), field.files.clone().or_else(default)?))
        });
        Arc::new(Self { patterns: patterns.collect() })
    }

    /// Gives the cases of one directory their fields, and reports files that nearly are sidecars.
    /// Tells which of the directory's files were taken.
    pub fn attach(
        self: &Arc<Self>,
        context: &Context,
        dir: &Dir,
        cases: &mut [Case],
        found: &mut Found,
    ) -> Vec<bool> {
        let mut shelf = Shelf {
            context,
            dir,
            index: dir.files.iter().enumerate().map(|(index, name)| (name.as_str(), index)).collect(),
            taken: vec![false; dir.files.len()],
        };
        let mut name = String::new();
        for case in cases.iter_mut() {
            for (field, names) in &self.patterns {
                let file = names.iter().find_map(|pattern| shelf.take(fill(pattern, case, &mut name), true));
                if let Some(file) = file {
                    case.fields.retain(|known| known.name != *field);
                    // A large suite would otherwise spend half its memory on spare room.
                    case.fields.reserve_exact(1);
                    case.fields.push(Field::new(field.clone(), Value::File, Place::file(file)));
                }
            }
            case.home = Some(self.clone());
        }
        let mut is_known = shelf.taken.clone();
        for own in cases.iter().filter_map(|case| shelf.index.get(paths::name(&case.place.file))) {
            is_known[*own] = true;
        }
        let reaches_out = |pattern: &Template| pattern.fill(|_| "").contains('/');
        if dir.partial
            || is_known.contains(&false)
            || self.patterns.iter().flat_map(|(_, names)| names).any(reaches_out)
        {
            self.attach_for_engines(&mut shelf, cases);
            let rest =
                dir.files.iter().enumerate().filter(|(index, _)| !is_known[*index] && !shelf.taken[*index]);
            stray::find(context, self, dir, cases, rest.map(|(_, name)| name.as_str()), found);
        }
        shelf.taken
    }

    fn attach_for_engines(&self, shelf: &mut Shelf, cases: &mut [Case]) {
        let engines: Vec<Arc<str>> = shelf.context.engine_names().map(Arc::from).collect();
        let general = shelf.taken.clone();
        let mut name = String::new();
        for case in cases {
            for ((field, names), engine) in
                self.patterns.iter().flat_map(|p| engines.iter().map(move |e| (p, e)))
            {
                let file = names.iter().find_map(|pattern| {
                    fill(pattern, case, &mut name);
                    insert_engine(&mut name, engine);
                    // `a.jit.stdout` belongs to `a.jit.my`, if there is one.
                    shelf.take(&name, !shelf.index.get(name.as_str()).is_some_and(|index| general[*index]))
                });
                let field = |file| Field {
                    engine: Some(engine.clone()),
                    ..Field::new(field.clone(), Value::File, Place::file(file))
                };
                case.fields.extend(file.map(field));
            }
        }
    }
}

struct Shelf<'a> {
    context: &'a Context<'a>,
    dir: &'a Dir,
    index: HashMap<&'a str, usize>,
    taken: Vec<bool>,
}

impl Shelf<'_> {
    /// The path of the file with this name, if there is one and it is `free`.
    fn take(&mut self, name: &str, free: bool) -> Option<String> {
        let path = || paths::join(&self.dir.path, name);
        match self.index.get(name) {
            _ if !free => None,
            Some(index) => {
                self.taken[*index] = true;
                Some(path())
            }
            None if self.dir.partial || name.contains('/') || is_backup(name) => {
                Some(path()).filter(|path| self.context.root().join(path).symlink_metadata().is_ok())
            }
            None => None,
        }
    }
}

/// The sidecar's name for `case`, written into `name`.
pub fn fill<'a>(pattern: &Template, case: &Case, name: &'a mut String) -> &'a str {
    name.clear();
    for part in &pattern.parts {
        name.push_str(match part {
            Part::Literal(text) => text,
            Part::Hole(hole) if hole.name == "stem" => case.stem(),
            Part::Hole(_) => paths::name(&case.place.file),
        });
    }
    name
}

/// `a.stdout` becomes `a.ENGINE.stdout`, and `flags` becomes `ENGINE.flags`.
pub fn insert_engine(name: &mut String, engine: &str) {
    let at = name.rfind(['.', '/']).map_or(0, |at| at + 1);
    name.insert(at, '.');
    name.insert_str(at, engine);
}

impl Slot for Sidecars {
    fn write(&self, case: &Case, field: &str, _: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let names =
            self.patterns.iter().find(|(name, _)| **name == *field).and_then(|(_, names)| names.first());
        let pattern = names.ok_or_else(|| format!("the suite has no file for `{field}`"))?;
        let file = paths::join(case.dir(), fill(pattern, case, &mut String::new())).into();
        Ok(vec![Edit { file, change: Change::Write(value.into()) }])
    }
}
