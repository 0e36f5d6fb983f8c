//! Variables: their names while parsing, and their values while matching.

use super::format::Format;
use super::text::{eat, quoted, take_while};
use bstr::ByteSlice;
use foldhash::HashMap;

/// An index into [`Names`] and [`Bindings`].
pub type Id = usize;

/// Takes a name from the front of `rest`, with its `$` or `@`.
pub fn take_name<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut after = *rest;
    let _ = eat(&mut after, "$") || eat(&mut after, "@");
    let word = take_while(&mut after, |b| b.is_ascii_alphanumeric() || b == b'_');
    word.first().filter(|first| !first.is_ascii_digit())?;
    rest.split_off(..rest.len() - after.len())
}

#[derive(Clone, Debug, Default)]
struct Variable {
    name: Vec<u8>,
    defined_as_text: bool,
    format: Option<Format>,
    /// The line that introduced it as a number, if it did so by defining it.
    numeric_line: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    ids: HashMap<Vec<u8>, Id>,
    variables: Vec<Variable>,
}

impl Names {
    pub fn id(&mut self, name: &[u8]) -> Id {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        self.ids.insert(name.to_vec(), self.variables.len());
        self.variables.push(Variable { name: name.to_vec(), ..Variable::default() });
        self.variables.len() - 1
    }

    pub fn name(&self, id: Id) -> &[u8] {
        &self.variables[id].name
    }

    pub fn define_text(&mut self, name: &[u8]) -> Result<Id, String> {
        let id = self.id(name);
        if self.variables[id].format.is_some() {
            return Err(format!("{} is already a numeric variable", quoted(name)));
        }
        self.variables[id].defined_as_text = true;
        Ok(id)
    }

    pub fn define_number(&mut self, name: &[u8], format: Format, line: Option<usize>) -> Result<Id, String> {
        let id = self.id(name);
        let variable = &mut self.variables[id];
        if variable.defined_as_text {
            return Err(format!("{} is already a string variable", quoted(name)));
        }
        match variable.format {
            None => (variable.format, variable.numeric_line) = (Some(format), line),
            Some(earlier) if earlier == format => {}
            Some(_) => return Err(format!("{} had a different format before", quoted(name))),
        }
        Ok(id)
    }

    pub fn use_number(&mut self, name: &[u8], line: Option<usize>) -> Result<(Id, Format), String> {
        let id = self.id(name);
        let variable = &mut self.variables[id];
        if line.is_some() && variable.numeric_line == line {
            return Err(format!("{} is used in the directive that defines it", quoted(name)));
        }
        Ok((id, *variable.format.get_or_insert_default()))
    }
}

pub const TOO_LARGE: &str = "a number does not fit in a signed 128-bit integer";

#[derive(Clone, Debug, Default)]
pub struct Bindings<'a> {
    texts: HashMap<Id, &'a [u8]>,
    /// `None` for a number too large to hold, which is an error only if it is used.
    numbers: HashMap<Id, Option<i128>>,
    numbers_cleared: bool,
}

impl<'a> Bindings<'a> {
    pub fn set_text(&mut self, id: Id, text: &'a [u8]) {
        self.texts.insert(id, text);
    }

    pub fn set_number(&mut self, id: Id, value: Option<i128>) {
        self.numbers.insert(id, value);
    }

    pub fn text(&self, id: Id, names: &Names) -> Result<&'a [u8], String> {
        self.texts.get(&id).copied().ok_or_else(|| undefined(id, names))
    }

    pub fn number(&self, id: Id, names: &Names) -> Result<i128, String> {
        let value = self.numbers.get(&id).ok_or_else(|| undefined(id, names))?;
        value.ok_or_else(|| TOO_LARGE.into())
    }

    pub fn clear_locals(&mut self, names: &Names) {
        let is_global = |id: &Id| names.name(*id).starts_with_str("$");
        self.texts.retain(|id, _| is_global(id));
        // LLVM 19 forgets numbers at the first label only, and suites may lean on that.
        if !std::mem::replace(&mut self.numbers_cleared, true) {
            self.numbers.retain(|id, _| is_global(id));
        }
    }
}

fn undefined(id: Id, names: &Names) -> String {
    format!("undefined variable {}", quoted(names.name(id)))
}
