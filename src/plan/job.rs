//! One case on one engine, ready to run.

use bstr::{BString, ByteSlice};

use super::scope::{Data, Scope};
use crate::case::Value;
use crate::config::FieldSpec;
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Action, Label, Reuse, Task};
use crate::judge::Expect;

pub struct Job<'a> {
    pub scope: Scope<'a>,
    pub task: Task,
    pub expect: Expect<'a>,
    /// It runs the engine's own steps.
    pub is_typical: bool,
}

pub enum Prepared<'a> {
    Run(Box<Job<'a>>),
    Skip(String),
}

impl<'a> Scope<'a> {
    pub fn label(&self) -> Label {
        Label {
            suite: self.suite.name.clone(),
            case: self.case.name.clone(),
            engine: self.engine.name.clone(),
        }
    }

    /// Whether the job exists at all: a case can leave a suite, or name its engines.
    pub fn is_planned(&self) -> Result<bool> {
        let (engines, place) = self.list("engines")?;
        for name in engines.iter().map(|name| name.to_str_lossy()) {
            let context = self.world.context(self.suite, None);
            if !context.engine_names().any(|known| known == name) {
                return Err(context.unknown_engine(&name).at(place.as_ref().unwrap_or(&self.case.place)));
            }
        }
        let is_named = engines.is_empty() || engines.iter().any(|name| name == self.engine.name.as_bytes());
        if !is_named && self.case.fields.iter().any(|field| &*field.name == "engines") {
            let is_expectation = |name: &str| self.suite.field(name).is_some_and(FieldSpec::is_expectation);
            let mut own =
                self.case.fields.iter().filter(|field| field.engine.as_ref() == Some(&self.engine.name));
            if let Some(field) = own.find(|field| is_expectation(&field.name)) {
                let message =
                    format!("nothing checks this, since the case's `engines` leave out {}", self.engine.name);
                return Err(Diagnostic::new(message).at(&field.place));
            }
        }
        Ok(is_named && !self.get("omit")?.holds())
    }

    pub fn prepare(self) -> Result<Prepared<'a>> {
        self.validate()?;
        if let Some((why, resolved)) = self.reason("skip")? {
            let fallback =
                || resolved.source.place().map_or("skipped".into(), |place| format!("skipped by {place}"));
            return Ok(Prepared::Skip(if why.is_empty() { fallback() } else { why }));
        }
        self.copy_in()?;
        let mut steps = self.steps()?;
        if let Some(why) = steps.skip {
            return Ok(Prepared::Skip(why));
        }
        self.refuse_unused(&steps)?;
        let expect = self.expect(&mut steps)?;
        let batch =
            self.engine.batch.as_ref().filter(|_| steps.are_the_engines).map(|batch| batch.framing.clone());
        if let (Some(framing), Action::Process(process)) = (&batch, &steps.run[0].action) {
            if framing.clashes_with(&process.stdin) {
                return Err(
                    Diagnostic::new("the input contains the batch's `input_end`").at(&self.case.place)
                );
            }
            if !steps.run[0].artifacts.is_empty() || process.merge {
                return Err(Diagnostic::new("a batch has no artifacts and no merged output to check")
                    .at(&self.case.place));
            }
        }
        let reuse = match self.suite.cache && self.world.errands.machine.cache.is_some() {
            true => Some(Reuse { expectations: expect.digest(), inputs: self.declared_inputs()? }),
            false => None,
        };
        let task = Task {
            label: self.label(),
            seeds: self.seeds.borrow().clone(),
            steps: steps.run,
            max_output: self.suite.max_output,
            grace: self.suite.grace,
            prefork: self.engine.prefork,
            batch,
            reuse,
            ships: if self.is_remote { self.inputs()? } else { Vec::new() },
        };
        Ok(Prepared::Run(Box::new(Job { scope: self, task, expect, is_typical: steps.are_the_engines })))
    }

    /// All that the job reads, if its engine says.
    pub fn declared_inputs(&self) -> Result<Option<Vec<BString>>> {
        self.engine.inputs.as_ref().map(|_| self.inputs()).transpose()
    }

    /// The engine's `inputs`, and the case's own files.
    fn inputs(&self) -> Result<Vec<BString>> {
        let mut paths =
            self.engine.inputs.iter().flatten().map(|path| self.rooted(path)).collect::<Result<Vec<_>>>()?;
        let files =
            self.case.fields.iter().filter(|field| field.value == Value::File).map(|field| &field.place);
        paths.extend(
            files.chain(self.case.is_dir.then_some(&self.case.place)).map(|place| place.file.to_string()),
        );
        Ok(paths.iter().map(|path| self.absolute(path)).collect())
    }

    /// Required fields, allowed values, and the suite's own rules between fields.
    fn validate(&self) -> Result<()> {
        for spec in self.suite.fields.iter().filter(|spec| spec.required || !spec.values.is_empty()) {
            let (resolved, name) = (self.field(spec)?, spec.key.as_deref().unwrap_or(&spec.name));
            if spec.required && resolved.data == Data::Absent {
                return Err(Diagnostic::new(format!("`{name}` is required")).at(&self.case.place));
            }
            for item in self.list(&spec.name)?.0.iter().filter(|_| !spec.values.is_empty()) {
                let item = crate::text::without_bom(item).trim().to_str_lossy();
                if !spec.values.iter().any(|value| *value == item) {
                    return Err(resolved.locate(
                        Diagnostic::new(format!("`{name}` cannot be `{item}`")).suggest(&item, &spec.values),
                    ));
                }
            }
        }
        self.reason("error")?
            .map_or(Ok(()), |(message, _)| Err(Diagnostic::new(message).at(&self.case.place)))
    }
}
