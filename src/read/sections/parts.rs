//! The parts of a section to its fields.

use std::sync::Arc;

use bstr::ByteSlice;

use super::layout::{self, Layout, Marker, Part, Role, Section};
use super::write::{Body, Json, Line, Whole};
use crate::case::{Field, Slot, Value};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::read::lines::{self, LineCounter};
use crate::read::stated::{Either, Match, Target, holds_lines};
use crate::read::{Context, escaped};

const MOST_PARTS: usize = 100;

pub struct File<'a> {
    layout: &'a Arc<Layout>,
    context: &'a Context<'a>,
    path: &'a Arc<str>,
    content: &'a [u8],
    counter: LineCounter<'a>,
}

impl<'a> File<'a> {
    pub fn new(
        layout: &'a Arc<Layout>,
        context: &'a Context<'a>,
        path: &'a Arc<str>,
        content: &'a [u8],
    ) -> Self {
        Self { layout, context, path, content, counter: LineCounter::new(content) }
    }

    pub fn place(&mut self, offset: usize) -> Place {
        Place::new(self.path.clone(), self.counter.line_at(offset))
    }

    pub fn fields(&mut self, section: &Section) -> Result<Vec<Field>> {
        if section.parts.len() > MOST_PARTS {
            let problem = Diagnostic::new(format!("a section has at most {MOST_PARTS} parts"));
            return Err(problem.at(&self.place(section.at)));
        }
        let mut fields = Vec::new();
        for part in &section.parts {
            match &part.marker {
                Some(marker) if marker.role == Role::End => self.refuse_text(part, "this part has ended")?,
                Some(marker) if marker.role == Role::Part && self.layout.has_ready_parts => {
                    self.read_ready_part(part, marker, &mut fields)?
                }
                _ => self.read_part(part, &mut fields)?,
            }
        }
        // A part of its own can hold the program, in place of the text under the title.
        let mut sources = fields.iter().enumerate().filter(|(_, field)| &*field.name == "source");
        if let (Some((first, _)), Some(_)) = (sources.next(), sources.next())
            && self.layout.first_text(self.content, section.parts[0].body.clone()).is_none()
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
        let (key, engines) = key.strip_suffix(']').and_then(|key| key.split_once('[')).unwrap_or((key, ""));
        let place = self.place(part.marker.as_ref().map_or(0, |marker| marker.range.start));
        let target = Target::find(self.context, key).map_err(|problem| problem.at(&place))?;
        let mut own = None;
        if let Some(Marker { regex, range, .. }) = &part.marker
            && let Some(groups) = regex.captures(&self.content[range.start..])
        {
            let found = Match { regex, groups, offset: range.start, place, forbidden: &[] };
            fields.extend(found.fields(self.context, &["key", "value", "json", "engine", key])?);
            own = self.on_marker(&found, key, &target)?;
        }
        let field = match own {
            Some(field) => {
                self.refuse_text(part, &format!("`{key}` has its value on its marker's line"))?;
                field
            }
            None => {
                let value = Value::Text(lines::block(self.content, part.body.clone()));
                let slot = Body { layout: self.layout.clone(), range: part.body.clone() };
                target.field(value, self.place(part.body.start), Some(Arc::new(slot)))
            }
        };
        let engines = engines.split(['/', ',', ' ']).filter(|name| !name.is_empty());
        let each: Vec<Field> =
            engines.map(|name| Field { engine: Some(name.into()), ..field.clone() }).collect();
        fields.extend(if each.is_empty() { vec![field] } else { each });
        Ok(())
    }

    /// The part's value, if its marker holds that.
    fn on_marker(&self, found: &Match, key: &str, target: &Target) -> Result<Option<Field>> {
        if let Some(json) = found.groups.name("json") {
            let text: String = serde_json::from_slice(json.as_bytes()).map_err(|error| {
                Diagnostic::new(format!("expected a JSON string: {error}")).at(&found.place)
            })?;
            let slot = Json(found.offset + json.start()..found.offset + json.end());
            return Ok(Some(target.field(
                Value::Text(text.into()),
                found.place.clone(),
                Some(Arc::new(slot)),
            )));
        }
        let line = found.groups.name("value");
        let Some(group) = line.or(found.groups.name(key).filter(|_| key != "key")) else { return Ok(None) };
        let mut field = found.field(self.context, key, group)?;
        if line.is_some_and(|line| !line.as_bytes().ends_with(b"\n")) && holds_lines(target.spec) {
            field.slot = field.slot.map(|slot| Arc::new(Line(slot)) as Arc<dyn Slot>);
            if group.is_empty() {
                field.value = Value::Text("\n".into());
            }
        }
        Ok(Some(field))
    }

    fn refuse_text(&mut self, part: &Part, cause: &str) -> Result<()> {
        let Some(at) = self.layout.first_text(self.content, part.body.clone()) else { return Ok(()) };
        let problem =
            Diagnostic::new(format!("{cause}, so nothing reads the text below")).at(&self.place(at));
        Err(problem.help("if it is a comment, give its pattern in `sections.ignore`"))
    }
}
