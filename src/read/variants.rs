//! `variants`: runs each case several ways, as `CASE#VARIANT`.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::{Context, Found, Reader, stated};
use crate::case::{Case, Field, Value};
use crate::config::field::Split;
use crate::config::shape::{Key, Shape, key, list};
use crate::config::{FieldSpec, Node};
use crate::diagnostic::{Diagnostic, Result};

#[derive(Debug)]
struct Variants(Vec<String>);

pub fn keys() -> Vec<Key> {
    vec![key(
        "variants",
        list(Shape::Text),
        "Makes a case of each for every case, with its name in `{variant}`.",
    )]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    let node = suite.get("variants")?;
    let names = suite.texts_of("variants");
    if names.is_empty() || names.iter().any(|name| name.is_empty() || name.contains([' ', ',', '#'])) {
        node.error("expected one or more names, without spaces, commas or `#`");
    }
    Some(Box::new(Variants(names)))
}

impl Reader for Variants {
    fn finds_cases(&self) -> bool {
        false
    }

    fn declare(&self, fields: &mut Vec<FieldSpec>) {
        stated::declare(fields, "variant", None).values = self.0.clone();
        stated::declare(fields, "variants", Some(Split::Words));
    }

    fn read(&self, context: &Context, found: &mut Found) {
        if let Some(name) = context.engine_names().find(|name| self.has(name)) {
            let problem = Diagnostic::new(format!("`{name}` is both an engine and a variant"));
            return found.problems.push(problem.help("rename one").at(&context.suite.place));
        }
        for case in std::mem::take(&mut found.cases) {
            match self.chosen(context, &case) {
                Ok(names) => found.cases.extend(names.into_iter().map(|name| self.variant(&case, name))),
                Err(problem) => found.problems.push(problem),
            }
        }
    }
}

impl Variants {
    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|known| known == name)
    }

    /// Those that the case names in its own `variants`, or else all.
    fn chosen(&self, context: &Context, case: &Case) -> Result<Vec<&str>> {
        let mut named: Vec<String> = Vec::new();
        for field in case.fields.iter().filter(|field| &*field.name == "variants") {
            let text = match &field.value {
                Value::File => context.read(&field.place.file)?,
                Value::Text(text) => text.to_vec(),
                Value::List(items) => bstr::join(" ", items),
            };
            for name in crate::text::without_bom(&text).fields_with(|c| c == ',' || c.is_whitespace()) {
                let name = name.to_str_lossy();
                if !self.has(&name) {
                    let problem = Diagnostic::new(format!("there is no variant `{name}`"));
                    return Err(problem.suggest(&name, &self.0).at(&field.place));
                }
                named.push(name.into_owned());
            }
        }
        let is_chosen = |name: &str| named.is_empty() || named.iter().any(|named| named == name);
        let is_left_out = |name: &Arc<str>| self.has(name) && !is_chosen(name);
        if let Some(field) = case.fields.iter().find(|field| field.engine.as_ref().is_some_and(is_left_out)) {
            let problem =
                Diagnostic::new("this is for a variant that the case leaves out, so nothing reads it");
            return Err(problem.at(&field.place));
        }
        Ok(self.0.iter().map(String::as_str).filter(|name| is_chosen(name)).collect())
    }

    /// A value can be for one variant, written like a value for one engine.
    fn variant(&self, case: &Case, name: &str) -> Case {
        let is_own = |field: &Field| field.engine.as_deref() == Some(name);
        let own: HashSet<_> =
            case.fields.iter().filter(|field| is_own(field)).map(|own| (&*own.name, own.step)).collect();
        let mut variant = Case { name: format!("{}#{name}", case.name).into(), ..case.clone() };
        variant.fields.retain(|field| match &field.engine {
            Some(engine) => is_own(field) || !self.has(engine),
            None => !own.contains(&(&*field.name, field.step)),
        });
        variant.fields.iter_mut().filter(|field| is_own(field)).for_each(|field| field.engine = None);
        variant.fields.push(Field::new("variant", Value::Text(name.into()), case.place.clone()));
        variant
    }
}
