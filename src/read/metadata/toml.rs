//! TOML front matter to entries.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::front_matter::{DEEPEST, Entry, Flaw};
use crate::case::Value;

pub fn entries(text: &str) -> Result<Vec<Entry>, Flaw> {
    let table = DeTable::parse(text);
    let table =
        table.map_err(|error| (error.message().to_owned(), error.span().unwrap_or_default().start))?;
    let mut entries = Vec::new();
    flatten(table.get_ref(), &mut Vec::new(), &mut entries)?;
    entries.sort_by_key(|entry| entry.at);
    Ok(entries)
}

fn flatten<'a>(table: &'a DeTable, path: &mut Vec<&'a str>, entries: &mut Vec<Entry>) -> Result<(), Flaw> {
    for (key, value) in table {
        let at = key.span().start;
        path.push(key.get_ref());
        let mut add = |value, span| entries.push(Entry { key: path.join("."), at, value, span });
        match value.get_ref() {
            DeValue::Table(_) if path.len() > DEEPEST => {
                return Err((format!("it nests more than {DEEPEST} deep"), at));
            }
            DeValue::Table(inner) => flatten(inner, path, entries)?,
            DeValue::Array(items) => {
                add(Value::List(items.iter().map(scalar).collect::<Result<_, _>>()?), None)
            }
            _ => add(Value::Text(scalar(value)?), Some(value.span())),
        }
        path.pop();
    }
    Ok(())
}

fn scalar(value: &Spanned<DeValue>) -> Result<bstr::BString, Flaw> {
    let text = match value.get_ref() {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Datetime(date) => date.to_string(),
        _ => return Err(("a list holds only single values".into(), value.span().start)),
    };
    Ok(text.into())
}
