//! `metadata`: a file of `key=value` lines beside each case.

pub mod front_matter;
mod setting;
mod toml;
mod yaml;

use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use foldhash::HashSet;
use regex::bytes::Regex;

use super::lines::{self, Line};
use super::stated::{self, Keys, Match};
use super::{Context, Found, Reader};
use crate::case::{Case, Edit, Field, Slot, Value};
use crate::config::shape::{Key, Shape, key};
use crate::config::{FieldSpec, Node, Template};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::{paths, text};

/// The sidecar that holds the lines.
const FIELD: &str = "metadata";

/// A key can take time in proportion to the keys before it, or in YAML to its line.
const MOST_KEYS: usize = 1000;

static ENTRY: LazyLock<Arc<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A\s*(?<key>[^=\s][^=]*)=[ \t]*(?<value>.*?)\s*\z").expect("a valid regex").into()
});

#[derive(Debug)]
struct Metadata(Template);

pub fn keys() -> Vec<Key> {
    vec![key("metadata", Shape::Text, "The name of each case's file of `key=value` lines.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(Metadata(crate::config::field::sidecar_name(suite.get("metadata")?)?)))
}

impl Reader for Metadata {
    fn finds_cases(&self) -> bool {
        false
    }

    fn declare(&self, fields: &mut Vec<FieldSpec>) {
        stated::declare(fields, FIELD, None).files = Some(vec![self.0.clone()]);
    }

    fn read(&self, context: &Context, found: &mut Found) {
        let mut named: HashSet<Arc<str>> = HashSet::default();
        let keys = own_keys(context);
        for case in &mut found.cases {
            let files = case.fields.iter().filter(|it| &*it.name == FIELD && it.value == Value::File);
            for file in files.cloned().collect::<Vec<_>>() {
                let content = read_file(context, &file.place.file);
                let Ok(content) = content.map_err(|problem| found.problems.push(problem)) else { continue };
                for line in entries(&content) {
                    let added = entry(context, &file, line).and_then(|field| add(context, case, field));
                    named.extend(added.map_err(|problem| found.problems.push(problem)).ok().flatten());
                }
                if file.engine.is_none() {
                    let home = Home { file: file.place.file, content, keys: keys.clone() };
                    stated::prefer_home(case, Arc::new(home));
                }
            }
        }
        found.strays.retain(|stray| !stray.place.as_ref().is_some_and(|place| named.contains(&place.file)));
        self.explain_strays(found);
    }
}

impl Metadata {
    /// Where a fixture has lost its metadata, the files that it named look like slips.
    fn explain_strays(&self, Found { cases, strays, .. }: &mut Found) {
        let is_bare = |case: &&Case| case.is_dir && !case.fields.iter().any(|field| &*field.name == FIELD);
        let bare: HashSet<&str> = cases.iter().filter(is_bare).map(Case::dir).collect();
        for stray in strays {
            let dir = stray.place.as_ref().map(|place| paths::parent(&place.file));
            if let Some(dir) = dir.filter(|dir| bare.contains(dir)) {
                let name = self.0.fill(|_| paths::name(dir));
                stray.help = Some(format!(
                    "the fixture has no `{name}`, which could name it; {}",
                    stray.help.take().unwrap_or_default()
                ));
            }
        }
    }
}

fn read_file(context: &Context, file: &Arc<str>) -> Result<Vec<u8>> {
    let content = lines::read(context, file)?;
    if let Some(line) = entries(&content).nth(MOST_KEYS) {
        let problem = Diagnostic::new(format!("this file has more than {MOST_KEYS} keys"));
        return Err(problem.at(&Place::new(file.clone(), line.number)));
    }
    Ok(content)
}

fn entries(content: &[u8]) -> impl Iterator<Item = Line<'_>> {
    lines::of(content).filter(|line| line.text.trim().first().is_some_and(|byte| *byte != b'#'))
}

fn entry(context: &Context, file: &Field, line: Line) -> Result<Field> {
    let place = Place::new(file.place.file.clone(), line.number);
    let Some(groups) = ENTRY.captures(line.text) else {
        let found = text::brief(line.text.trim(), 60);
        return Err(Diagnostic::new(format!("expected `key=value`, found `{found}`")).at(&place));
    };
    let key = groups["key"].trim().to_str_lossy().into_owned();
    let value = groups.name("value").unwrap_or(groups.get_match());
    let entry = Match { regex: &ENTRY, groups, offset: line.start, place, forbidden: &[] };
    let field = entry.field(context, &key, value)?;
    Ok(Field { engine: field.engine.clone().or(file.engine.clone()), ..field })
}

/// Gives the file that the field names, if it names one.
fn add(context: &Context, case: &mut Case, field: Field) -> Result<Option<Arc<str>>> {
    let spec = context.suite.field(&field.name).filter(|spec| spec.path);
    let (Some(spec), Value::Text(name)) = (spec, &field.value) else {
        case.fields.push(field);
        return Ok(None);
    };
    let path: Arc<str> = paths::join(case.dir(), &name.to_str_lossy()).into();
    if !context.root().join(&*path).exists() {
        let message = format!("`{}` names `{path}`, which does not exist", stated::key_of(spec));
        return Err(Diagnostic::new(message).at(&field.place));
    }
    // The file may also have the name of the field's sidecar.
    case.fields.retain(|known| known.name != field.name || known.place != Place::file(path.clone()));
    case.fields.push(match &*field.name {
        "source" => Field { value: Value::File, place: Place::file(path.clone()), slot: None, ..field },
        _ => field,
    });
    Ok(Some(path))
}

/// The fields whose values metadata can hold, and their keys.
fn own_keys(context: &Context) -> Arc<Keys> {
    Arc::new(Keys::of(context.suite, |spec| !spec.path && spec.files.is_none()))
}

/// Adds a status as a last line. Output goes to a sidecar.
#[derive(Debug)]
struct Home {
    file: Arc<str>,
    content: Vec<u8>,
    keys: Arc<Keys>,
}

impl Slot for Home {
    fn write(&self, _: &Case, field: &str, _: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let key = self.keys.get(field).filter(|_| field == "exit").ok_or("the metadata has no key for it")?;
        let end = self.content.len();
        Ok(vec![lines::splice_lines(
            &self.file,
            &self.content,
            end..end,
            &[key.as_bytes(), b"=", value].concat(),
        )])
    }
}
