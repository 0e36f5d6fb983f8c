//! A case's program, for the readers that look into it.

use std::sync::Arc;

use bstr::ByteSlice;

use super::{Context, lines};
use crate::case::{Case, Value};
use crate::diagnostic::{Place, Result};
use crate::paths;

pub struct Source {
    pub content: Vec<u8>,
    /// Its file, or the line where it starts in a larger one.
    pub start: Place,
    /// It is the whole of the file that [`source_file`] gives.
    pub is_writable: bool,
}

impl Source {
    /// It is empty if the case has none.
    pub fn of(context: &Context, case: &Case) -> Result<Self> {
        let field = case.fields.iter().find(|field| &*field.name == "source");
        let start = field.map_or(&case.place, |field| &field.place).clone();
        let is_named = context.suite.field("source").is_some_and(|spec| spec.names_file);
        Ok(match field.map(|field| &field.value) {
            Some(Value::File) => Self { content: context.read(&start.file)?, start, is_writable: true },
            Some(Value::Text(name)) if is_named => {
                let path = paths::join(case.dir(), &name.trim().to_str_lossy());
                let content = context.read(&path).map_err(|problem| problem.at(&start))?;
                Self { content, start: Place::file(path), is_writable: false }
            }
            Some(Value::Text(text)) => Self { content: text.to_vec(), start, is_writable: false },
            _ => Self { content: Vec::new(), start, is_writable: false },
        })
    }

    /// A program in UTF-16, or with bare carriage returns, may be a test of just that. It is refused
    /// only if `first_field` finds a line that would have been read in a plain copy.
    pub fn check_lines(&self, first_field: impl Fn(&[u8]) -> Option<usize>) -> Result<()> {
        let Err(problem) = lines::check(&self.content) else { return Ok(()) };
        let ascii: Vec<u8> = self.content.iter().copied().filter(|byte| (1..128).contains(byte)).collect();
        let plain = ascii.replace("\r\n", "\n").replace("\r", "\n");
        first_field(&plain).map_or(Ok(()), |line| Err(problem.at(&self.place(line))))
    }

    pub fn place(&self, line: usize) -> Place {
        Place::new(self.start.file.clone(), line + self.start.line.saturating_sub(1) as usize)
    }

    /// Whether bless can add a field to it, since a home is given the case's own file.
    pub fn can_be_home(&self, case: &Case) -> bool {
        self.is_writable && self.start == case.place
    }
}

pub fn source_file(case: &Case) -> Result<&Arc<str>, String> {
    let field = case.fields.iter().find(|field| &*field.name == "source");
    field.map(|field| &field.place.file).ok_or_else(|| "the case has no program".into())
}
