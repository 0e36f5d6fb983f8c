//! The config's keys: a section for each table, which the keys that hold it link to.

use super::schema::alternatives;
use crate::config::shape::{Key, Shape};
use crate::config::{self, FILE_NAME};

struct Section<'a> {
    /// Such as `suite.NAME.rule`.
    path: String,
    keys: &'a [Key],
    others: Option<&'a Shape>,
}

pub fn markdown() -> String {
    let (shape, mut sections) = (config::shape(), Vec::new());
    describe(&shape, "", &mut sections);
    let mut rendered = Vec::new();
    // Describing a table's keys finds the tables inside it.
    while let Some(Section { path, keys, others }) = sections.get(rendered.len()) {
        let (path, keys, others) = (path.clone(), *keys, *others);
        let mut row = |name: &str, shape, help: &str| {
            [format!("`{name}`"), describe(shape, &child(&path, name), &mut sections), help.to_owned()]
        };
        let mut rows: Vec<_> = keys.iter().map(|key| row(key.name, &key.shape, key.help)).collect();
        rows.extend(others.map(|shape| row("NAME", shape, "Any other key sets the field of that name.")));
        let heading = if path.is_empty() { FILE_NAME } else { &path };
        let text = format!("### `{heading}`\n\n{}", super::table(["Key", "Value", "Meaning"], rows));
        rendered.push((path, text));
    }
    rendered.sort();
    let texts: Vec<String> = rendered.into_iter().map(|(_, text)| text).collect();
    format!("## Config keys\n\n`NAME` stands for a name that you choose.\n\n{}", texts.join("\n"))
}

fn child(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// The values that `shape` allows, in words. Tables that are new go into `sections`.
fn describe<'a>(shape: &'a Shape, path: &str, sections: &mut Vec<Section<'a>>) -> String {
    match shape {
        Shape::Text => "string".into(),
        Shape::Number => "number".into(),
        Shape::Flag => "boolean".into(),
        Shape::Choice(choices) => format!("`\"{}\"`", choices.join("\"`, `\"")),
        Shape::Either(_) => {
            let words = alternatives(shape).into_iter().map(|shape| describe(shape, path, sections));
            words.collect::<Vec<_>>().join(", ")
        }
        Shape::List(item) => format!("array of {}", grouped(item, path, sections)),
        Shape::Table(keys, Some(value)) if keys.is_empty() => {
            format!("`NAME` = {}", grouped(value, &child(path, "NAME"), sections))
        }
        Shape::Table(keys, others) => {
            let words = |keys: &'a [Key]| keys.iter().map(|key| (key.name, key.help));
            let known = sections.iter().position(|section| words(section.keys).eq(words(keys)));
            let index = known.unwrap_or_else(|| {
                sections.push(Section { path: path.to_owned(), keys, others: others.as_deref() });
                sections.len() - 1
            });
            format!("[table](#{})", sections[index].path.to_lowercase().replace('.', ""))
        }
    }
}

fn grouped<'a>(shape: &'a Shape, path: &str, sections: &mut Vec<Section<'a>>) -> String {
    let words = describe(shape, path, sections);
    if matches!(shape, Shape::Either(_) | Shape::Choice(_)) { format!("({words})") } else { words }
}
