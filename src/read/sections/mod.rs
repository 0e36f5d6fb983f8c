//! `sections`: many cases in a file, split by the project's own patterns.

mod layout;
mod parts;
mod write;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::stated::Copied;
use super::{Context, Found, Reader};
use crate::case::{Case, Field, Slot, Value};
use crate::config::shape::{Key, Shape, either, key, map, table, texts};
use crate::config::{Globs, Node};
use crate::diagnostic::{Diagnostic, Place, Result};
use layout::{Layout, Section};
use parts::File;
use write::{Home, Markers};

#[derive(Debug)]
struct Sections {
    files: Globs,
    layout: Arc<Layout>,
    /// Whether the text at the top of a file starts each of its programs.
    has_prelude: bool,
}

pub fn keys() -> Vec<Key> {
    let long = table([
        key("files", texts(), "Globs of files that hold sections."),
        key(
            "start",
            texts(),
            "Regexes for the lines that start a case; default `=== TITLE`. With none, a file is one case.",
        ),
        key(
            "parts",
            either([texts(), map(Shape::Text)]),
            "Regexes with a group `key`, or one for each field, that start its text; default `--- KEY`.",
        ),
        key("end", texts(), "Regexes for lines that end a part and start none."),
        key("ignore", texts(), "Regexes for lines that may stand between parts, such as comments."),
        key("trim", Shape::Choice(&["end", "both", "none"]), "Where blank lines are dropped; default end."),
        key("prelude", Shape::Flag, "False keeps the text before the first case out of its programs."),
    ]);
    vec![key("sections", either([texts(), long]), "Globs of files that each hold many cases.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let node = suite.get("sections")?;
    Some(Box::new(Sections {
        files: Globs::of_reader(node)?,
        layout: Arc::new(Layout::load(node)?),
        has_prelude: node.get("prelude").and_then(Node::flag).unwrap_or(true),
    }))
}

impl Reader for Sections {
    fn read(&self, context: &Context, found: &mut Found) {
        context.read_each(&self.files, found, |file, content, found| {
            self.read_file(context, file, content).map(|cases| found.cases.extend(cases))
        });
    }
}

impl Sections {
    fn read_file(&self, context: &Context, path: &Arc<str>, content: &[u8]) -> Result<Vec<Case>> {
        let (mut header, mut sections) = self.layout.split(content);
        if self.layout.is_one_case() {
            sections.push(std::mem::replace(&mut header, Section { at: 0, parts: Vec::new() }));
        }
        if sections.is_empty() {
            let problem =
                Diagnostic::new("nothing in this file starts a case").at(&Place::file(path.clone()));
            return Err(problem.help("check the suite's `sections.start`, or list the file under `ignore`"));
        }
        let markers = Arc::new(Markers::new(&self.layout, context, content, &sections));
        let mut file = File::new(&self.layout, context, path, content);
        let mut inherited = file.fields(&header)?;
        inherited.retain(|field| self.has_prelude || &*field.name != "source");
        let (mut cases, mut names, mut copied) = (Vec::new(), Names::default(), Copied::default());
        for (section, number) in sections.iter().zip(1..) {
            let place = file.place(section.at);
            let mut fields = file.fields(section)?;
            let home = |engine| -> Arc<dyn Slot> {
                Arc::new(Home { markers: markers.clone(), at: section.end(), engine })
            };
            for field in &inherited {
                copied.add(size(field)).map_err(|problem| problem.at(&place))?;
                inherit(&mut fields, Field { slot: Some(home(field.engine.clone())), ..field.clone() });
            }
            let title = fields.iter().find(|field| &*field.name == "title").and_then(|it| match &it.value {
                Value::Text(title) => Some(crate::text::brief(title, 200)),
                _ => None,
            });
            let name = names.unique(title.unwrap_or(number.to_string()));
            let case = match self.layout.is_one_case() {
                true => Case::new(context.name(path), place),
                false => Case::new(format!("{}#{name}", context.name(path)), place),
            };
            cases.push(Case { fields, home: Some(home(None)), ..case });
        }
        Ok(cases)
    }
}

fn size(field: &Field) -> usize {
    size_of::<Field>() + if let Value::Text(text) = &field.value { text.len() } else { 0 }
}

/// The header's program comes before a case's own; its other fields are defaults.
fn inherit(fields: &mut Vec<Field>, header: Field) {
    let own = fields.iter_mut().find(|own| own.name == header.name && own.engine == header.engine);
    match (own, &header.value) {
        (Some(Field { value: Value::Text(own), .. }), Value::Text(prelude)) if &*header.name == "source" => {
            own.splice(..0, prelude.iter().copied());
        }
        (Some(own), _) if own.place.line > header.place.line => {}
        _ => fields.push(header),
    }
}

/// A title that comes again gets `-2`, `-3` and so on.
#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    fn unique(&mut self, title: String) -> String {
        let mut name = title.clone();
        while !self.taken.insert(name.clone()) {
            let repeats = self.repeats.entry(title.clone()).or_insert(1);
            *repeats += 1;
            name = format!("{title}-{repeats}");
        }
        name
    }
}
