//! `sections`: many cases in a file, split by the project's own patterns.

mod layout;
mod write;

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::lines::{self, LineCounter};
use super::stated::{Copied, Either, Match, Target};
use super::{Context, Found, Reader, escaped};
use crate::case::{Case, Field, Slot, Value};
use crate::config::shape::{Key, Shape, either, key, map, table, texts};
use crate::config::{Globs, Node};
use crate::diagnostic::{Diagnostic, Place, Result};
use layout::{Layout, Marker, Part, Section};
use write::{Body, Home, Markers, Whole};

const MOST_PARTS: usize = 100;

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
        key("start", texts(), "Regexes for the lines that start a case; default `=== TITLE`."),
        key(
            "parts",
            either([Shape::Text, map(Shape::Text)]),
            "A regex with a group `key`, or one for each field, that starts its text; default `--- KEY`.",
        ),
        key("trim", Shape::Choice(&["end", "both", "none"]), "Where blank lines are dropped; default end."),
        key("prelude", Shape::Flag, "False makes the text before the first case a mere comment."),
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
        let (header, sections) = self.layout.split(content);
        if sections.is_empty() {
            let problem =
                Diagnostic::new("nothing in this file starts a case").at(&Place::file(path.clone()));
            return Err(problem.help("check the suite's `sections.start`, or list the file under `ignore`"));
        }
        let markers = Arc::new(Markers::new(&self.layout, context, content, &sections));
        let mut file =
            File { layout: &self.layout, context, path, content, counter: LineCounter::new(content) };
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
            let case = Case::new(format!("{}#{name}", context.name(path)), place);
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

struct File<'a> {
    layout: &'a Arc<Layout>,
    context: &'a Context<'a>,
    path: &'a Arc<str>,
    content: &'a [u8],
    counter: LineCounter<'a>,
}

impl File<'_> {
    fn place(&mut self, offset: usize) -> Place {
        Place::new(self.path.clone(), self.counter.line_at(offset))
    }

    fn fields(&mut self, section: &Section) -> Result<Vec<Field>> {
        if section.parts.len() > MOST_PARTS {
            let problem = Diagnostic::new(format!("a section has at most {MOST_PARTS} parts"));
            return Err(problem.at(&self.place(section.at)));
        }
        let mut fields = Vec::new();
        for part in &section.parts {
            match part.marker.as_ref().filter(|marker| self.layout.has_ready_parts && !marker.is_start) {
                Some(marker) => self.read_ready_part(part, marker, &mut fields)?,
                None => self.read_part(part, &mut fields)?,
            }
        }
        // A part of its own can hold the program, in place of the text under the title.
        let mut sources = fields.iter().enumerate().filter(|(_, field)| &*field.name == "source");
        if let (Some((first, _)), Some(_)) = (sources.next(), sources.next())
            && section.parts[0].body.is_empty()
        {
            fields.remove(first);
        }
        Ok(fields)
    }

    /// Bless can change the form of such a part, if the new value needs that.
    fn read_ready_part(&mut self, part: &Part, marker: &Marker, fields: &mut Vec<Field>) -> Result<()> {
        let below = layout::next_line(self.content, marker.range.end);
        let range = marker.range.start..below.max(part.body.end);
        let whole =
            Arc::new(Whole { layout: self.layout.clone(), key: marker.key.clone(), range: range.clone() });
        let after_key = self.content[range].split_once_str(&marker.key).map_or(&[][..], |(_, after)| after);
        if let Some(text) = after_key.strip_prefix(escaped::MARK.as_bytes()) {
            let place = self.place(marker.range.start);
            let locate = |problem: Diagnostic| problem.at(&place);
            let target = Target::find(self.context, &marker.key).map_err(locate)?;
            let value = escaped::read(text.trim_start_with(|c| c == ' ')).map_err(locate)?;
            fields.push(target.field(Value::Text(value), place, Some(whole)));
            return Ok(());
        }
        self.read_part(part, fields)?;
        if let Some(slot) = fields.last_mut().and_then(|field| field.slot.as_mut()) {
            *slot = Arc::new(Either(slot.clone(), whole));
        }
        Ok(())
    }

    fn read_part(&mut self, part: &Part, fields: &mut Vec<Field>) -> Result<()> {
        let key = part.marker.as_ref().map_or("source", |marker| &marker.key);
        let place = self.place(part.marker.as_ref().map_or(0, |marker| marker.range.start));
        let target = Target::find(self.context, key).map_err(|problem| problem.at(&place))?;
        if let Some(Marker { regex, range, .. }) = &part.marker
            && let Some(groups) = regex.captures(&self.content[range.start..])
        {
            let found = Match { regex, groups, offset: range.start, place, forbidden: &[] };
            fields.extend(found.fields(self.context, &["key", "value", key])?);
            let own = found.groups.name(key).filter(|_| key != "key");
            if let Some(value) = found.groups.name("value").or(own) {
                fields.push(found.field(self.context, key, value)?);
                let message = format!("`{key}` has its value on this line, so nothing reads the text below");
                let is_alone = self.content[part.body.clone()].trim_ascii().is_empty();
                return if is_alone { Ok(()) } else { Err(Diagnostic::new(message).at(&found.place)) };
            }
        }
        let value = Value::Text(lines::block(self.content, part.body.clone()));
        let slot = Body { layout: self.layout.clone(), range: part.body.clone() };
        fields.push(target.field(value, self.place(part.body.start), Some(Arc::new(slot))));
        Ok(())
    }
}
