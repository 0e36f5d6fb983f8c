//! Templates to words and text.

use bstr::{BString, ByteSlice};

use super::scope::{Data, Resolved, Scope};
use crate::config::field::Piece;
use crate::config::template::{Form, Hole, Part};
use crate::config::{Command, Cwd, Template};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{SCRATCH, Seed, SeedContent};
use crate::judge::Source;
use crate::{paths, sys};

impl Scope<'_> {
    pub fn argv(&self, command: &Command) -> Result<Vec<BString>> {
        match command {
            Command::Words(words) => self.words(words),
            Command::Shell(script) => self.shell(script),
        }
    }

    /// A word with a list in it repeats for each item, and so vanishes with an empty one.
    pub fn words(&self, templates: &[Template]) -> Result<Vec<BString>> {
        self.expand(templates, |item| item)
    }

    /// Like [`Scope::words`], for the items of a check. A value matches itself, less its line ending.
    pub(super) fn sought(&self, templates: &[Template], as_regex: bool) -> Result<Vec<BString>> {
        self.expand(templates, |item| {
            let item = item.trim_end();
            if as_regex { regex::escape(&item.to_str_lossy()).into() } else { item.into() }
        })
    }

    fn expand(&self, templates: &[Template], spell: impl Fn(BString) -> BString) -> Result<Vec<BString>> {
        let mut all = Vec::with_capacity(templates.len());
        for template in templates {
            let (mut words, mut before) = (vec![BString::default()], None);
            for part in &template.parts {
                let Part::Hole(hole) = part else {
                    words.iter_mut().for_each(|word| word.extend_from_slice(literal(part)));
                    continue;
                };
                let items: Vec<BString> = self.items(hole)?.into_iter().map(&spell).collect();
                words = words
                    .iter()
                    .flat_map(|word| items.iter().map(move |item| [&word[..], item].concat().into()))
                    .collect();
                before = if let Form::Each(word) = &hole.form { Some(word.as_str()) } else { before };
            }
            all.extend(
                words.into_iter().flat_map(|word| before.map(BString::from).into_iter().chain([word])),
            );
        }
        Ok(all)
    }

    /// One word, in which a list's items are joined by spaces.
    pub fn word(&self, template: &Template) -> Result<BString> {
        self.join(template, |hole| Ok(bstr::join(" ", self.items(hole)?).into()))
    }

    /// Text, in which a field that names a file stands for its content.
    pub fn text(&self, template: &Template) -> Result<BString> {
        self.join(template, |hole| {
            let resolved = self.for_hole(hole)?;
            match &resolved.data {
                Data::Path(path) if hole.form == Form::Plain && hole.name != "dir" => self.read(path),
                Data::Text(text) if hole.form == Form::Plain => Ok(text.clone()),
                _ => Ok(bstr::join(" ", self.items_of(hole, resolved)?).into()),
            }
        })
    }

    /// The parts that have all their fields, joined. `None` if no part does.
    pub fn compose(&self, pieces: &[Piece]) -> Result<Option<BString>> {
        let mut whole: Option<BString> = None;
        for piece in pieces {
            if self.has_all(piece.template())? {
                let texts = match piece {
                    Piece::Text(template) => vec![self.text(template)?],
                    Piece::File(name) => {
                        let names = self.absolutely(|| self.words(std::slice::from_ref(name)))?;
                        names.iter().map(|name| self.read(&self.under_root(name))).collect::<Result<_>>()?
                    }
                };
                whole.get_or_insert_default().extend(bstr::concat(texts));
            }
        }
        Ok(whole)
    }

    pub fn has_all(&self, template: &Template) -> Result<bool> {
        template.names().try_fold(true, |all, name| Ok(all && self.get(name)?.is_present()))
    }

    /// A path that the config writes from the root.
    pub fn rooted(&self, template: &Template) -> Result<String> {
        Ok(self.under_root(&self.absolutely(|| self.word(template))?))
    }

    fn under_root(&self, path: &[u8]) -> String {
        let root = &self.world.project.root;
        paths::relative(&root.join(sys::path(path)), root)
    }

    /// Fills templates for something that does not run in the job's directory.
    pub fn absolutely<T>(&self, fill: impl FnOnce() -> T) -> T {
        let cwd = self.cwd.take();
        let filled = fill();
        self.cwd.set(cwd);
        filled
    }

    pub fn absolute(&self, path: &str) -> BString {
        let root = &self.world.project.root;
        match path {
            "" => sys::bytes(root).into(),
            _ if path.starts_with("..") => sys::bytes(&paths::tidy(&root.join(path))).into(),
            _ => sys::bytes(&root.join(path)).into(),
        }
    }

    fn join(&self, template: &Template, hole: impl Fn(&Hole) -> Result<BString>) -> Result<BString> {
        let mut text = BString::default();
        for part in &template.parts {
            match part {
                Part::Hole(it) => text.extend_from_slice(&hole(it)?),
                Part::Literal(_) => text.extend_from_slice(literal(part)),
            }
        }
        Ok(text)
    }

    fn items(&self, hole: &Hole) -> Result<Vec<BString>> {
        self.items_of(hole, self.for_hole(hole)?)
    }

    fn for_hole(&self, hole: &Hole) -> Result<Resolved<'_>> {
        self.take(&hole.name);
        self.get(&hole.name)
    }

    fn items_of(&self, hole: &Hole, resolved: Resolved) -> Result<Vec<BString>> {
        let is_list = || self.suite.field(&hole.name).is_some_and(|spec| spec.split.is_some());
        let holds = resolved.holds();
        Ok(match (&hole.form, resolved.data) {
            (Form::If(word), _) => holds.then(|| word.as_str().into()).into_iter().collect(),
            (Form::Each(_), Data::Absent | Data::Off) | (_, Data::Off) => Vec::new(),
            (Form::Plain, Data::Absent) if is_list() => Vec::new(),
            (_, Data::Absent) => return Err(self.lacks(&hole.name)),
            (Form::Text, data) => self.content(&data)?.into_iter().collect(),
            (_, Data::Path(path)) => vec![self.present(&path)?],
            (Form::Path, data) => vec![self.save(&hole.name, &data, &resolved.source)?],
            (_, data @ Data::Text(_)) if hole.name == "source" => {
                vec![self.save("source", &data, &resolved.source)?]
            }
            (_, Data::Text(text)) => vec![text],
            (_, Data::List(items)) => items,
        })
    }

    fn lacks(&self, name: &str) -> Diagnostic {
        let problem = Diagnostic::new(format!("`{{{name}}}` has no value")).at(&self.case.place);
        let files =
            self.suite.field(name).and_then(|spec| spec.files.as_ref()).filter(|files| !files.is_empty());
        problem.help(match files {
            Some(files) => {
                let name = |file: &Template| {
                    file.fill(|hole| {
                        if hole == "stem" { self.case.stem() } else { paths::name(&self.case.place.file) }
                    })
                };
                format!("the case has no `{}`", files.iter().map(name).collect::<Vec<_>>().join("` or `"))
            }
            None if name == "source" => "name the program's file with the suite's `source`".into(),
            None => "give it one in the case, the engine's `vars` or the suite's `defaults`".into(),
        })
    }

    /// Relative where it lies under the job's directory, so that existing diagnostics match.
    fn present(&self, path: &str) -> Result<BString> {
        let absolute = self.absolute(path);
        // An engine would take a missing file for a program to reject.
        std::fs::metadata(sys::path(&absolute)).map_err(|error| Diagnostic::io("read", path, &error))?;
        let copied = self.seeds.borrow().iter().find_map(|seed| match &seed.content {
            SeedContent::Copy(from) => Some(
                [&seed.path[..], absolute.strip_prefix(&from[..]).filter(|r| r.is_empty() || r[0] == b'/')?]
                    .concat(),
            ),
            _ => None,
        });
        let relative = match (self.cwd.get(), copied) {
            (_, Some(name)) => return Ok(self.in_scratch(name.strip_prefix(b"./").unwrap_or(&name))),
            (Some(Cwd::Root), _) => paths::below(path, ""),
            (Some(Cwd::Case), _) => paths::below(path, self.case.dir()),
            _ => None,
        };
        Ok(relative.map_or(absolute, |path| not_an_option(path.as_bytes())))
    }

    fn in_scratch(&self, name: &[u8]) -> BString {
        if self.cwd.get() == Some(Cwd::Scratch) {
            not_an_option(name)
        } else {
            [SCRATCH.as_bytes(), b"/", name].concat().into()
        }
    }

    /// A file that holds the value: its own if it has one, or else a new one in scratch.
    fn save(&self, name: &str, data: &Data, source: &Source) -> Result<BString> {
        let content = self.content(data)?.unwrap_or_default();
        let own = self
            .case
            .fields
            .iter()
            .find(|field| *field.name == *name && field.value == crate::case::Value::File);
        let file = match (self.suite.field(name).and_then(|spec| spec.save_as.as_ref()), own) {
            (Some(template), _) => self.word(template)?,
            (None, Some(own)) if source.is_stated() && self.read(&own.place.file)? == content => {
                return self.present(&own.place.file);
            }
            (None, Some(own)) => paths::name(&own.place.file).into(),
            (None, None) => name.into(),
        };
        let seed = Seed { path: file.clone(), content: SeedContent::Bytes(content) };
        if !self.seeds.borrow().contains(&seed) {
            self.seeds.borrow_mut().push(seed);
        }
        Ok(self.in_scratch(&file))
    }
}

pub(super) fn literal(part: &Part) -> &[u8] {
    if let Part::Literal(text) = part { text.as_bytes() } else { &[] }
}

fn not_an_option(path: &[u8]) -> BString {
    match path.first() {
        None => ".".into(),
        Some(b'-') => [b"./", path].concat().into(),
        Some(_) => path.into(),
    }
}
