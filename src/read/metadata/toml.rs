//! TOML front matter to entries.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::front_matter::{DEEPEST, Entry, Flaw};
use crate::case::Value;
use crate::read::table::toml_scalar;

pub fn entries(text: &str) -> Result<Vec<Entry>, Flaw> {
    let table = DeTable::parse(text);
    let table =
        table.map_err(|error| (error.message().to_owned(), error.span().unwrap_or_default().start))?;
    let mut entries = Vec::new();
    flatten(text, table.get_ref(), &mut Vec::new(), &mut entries)?;
    entries.sort_by_key(|entry| entry.at);
    Ok(entries)
}

fn flatten<'a>(
    text: &str,
    table: &'a DeTable,
    path: &mut Vec<&'a str>,
    entries: &mut Vec<Entry>,
) -> Result<(), Flaw> {
    for (key, value) in table {
        let at = key.span().start;
        path.push(key.get_ref());
        let mut add = |value, span| entries.push(Entry { key: path.join("."), at, value, span });
        match value.get_ref() {
            DeValue::Table(_) if path.len() > DEEPEST => {
                return Err((format!("it nests more than {DEEPEST} deep"), at));
            }
            DeValue::Table(inner) => flatten(text, inner, path, entries)?,
            DeValue::Array(items) => {
                add(Value::List(items.iter().map(|item| scalar(text, item)).collect::<Result<_, _>>()?), None)
            }
            _ => add(Value::Text(scalar(text, value)?), Some(value.span())),
        }
        path.pop();
    }
    Ok(())
}

fn scalar(text: &str, value: &Spanned<DeValue>) -> Result<bstr::BString, Flaw> {
    match value.get_ref() {
        DeValue::Array(_) | DeValue::Table(_) => {
            Err(("a list holds only single values".into(), value.span().start))
        }
        single => Ok(toml_scalar(single.clone(), &text[value.span()]).into()),
    }
}
