//! What a case states and no job would use, and what a job would get credit for without doing it.

use bstr::ByteSlice;

use super::expect::choose_steps;
use super::scope::{Data, Scope};
use super::steps::Steps;
use crate::case::Field;
use crate::config::{Cwd, Kind};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::exec::{SCRATCH, Seed, SeedContent};
use crate::judge::{Expect, Source, Want};
use crate::{paths, sys};

/// The fields that have no effect unless a step takes them.
const INPUTS: [&str; 3] = ["args", "stdin", "env"];

#[derive(Clone, Copy, Default)]
pub(super) struct Taken {
    inputs: [bool; INPUTS.len()],
    /// The case's program, or something by which an engine can find it.
    program: bool,
}

impl<'a> Scope<'a> {
    /// Notes that the field's value has gone into the job.
    pub(super) fn take(&self, name: &str) {
        let mut taken = self.taken.get();
        INPUTS.iter().zip(&mut taken.inputs).for_each(|(input, is_taken)| *is_taken |= *input == name);
        taken.program = taken.program || self.leads_to_program(name);
        self.taken.set(taken);
    }

    /// An input that lies apart from the program does not stand in for it.
    fn leads_to_program(&self, name: &str) -> bool {
        let file = |name: &str| self.case.fields.iter().find(|it| *it.name == *name).map(|it| &it.place.file);
        match name {
            "source" | "stem" | "dir" | "case" | "group" => true,
            _ if INPUTS.contains(&name) => file(name) == file("source"),
            _ => file(name).is_some(),
        }
    }

    /// The engine's place, if the case has a program and the steps so far never get it.
    pub(super) fn unfed(&self) -> Result<Option<Place>> {
        if self.taken.get().program || self.case.steps.is_some() || self.suite.cwd == Cwd::Case {
            return Ok(None);
        }
        let program = self.content(&self.get("source")?.data)?;
        Ok(program.filter(|program| !program.is_empty()).map(|_| self.engine.place.clone()))
    }

    /// This job may leave a field out, as long as another of the case's jobs does not.
    pub(super) fn refuse_unused(&self, steps: &Steps) -> Result<()> {
        for field in self.case.fields.iter().filter(|field| field.step.is_none()) {
            if self.has_place_for(field, steps) || !self.states(field)? || self.is_used_elsewhere(field) {
                continue;
            }
            let name = &field.name;
            let message = match self.suite.field(name).and_then(|spec| spec.check.as_ref()) {
                Some(check) => {
                    format!("nothing checks this, since no job of the case has a step `{}`", check.steps[0])
                }
                None => format!("no step of this case takes `{name}`, so it would be lost"),
            };
            let help =
                format!("where that is meant, a rule of `{}` can set `{name} = false`", self.suite.name);
            return Err(Diagnostic::new(message).help(help).at(&field.place));
        }
        Ok(())
    }

    fn has_place_for(&self, field: &Field, steps: &Steps) -> bool {
        match INPUTS.iter().position(|input| **input == *field.name) {
            Some(index) => self.taken.get().inputs[index],
            None => (self.suite.field(&field.name).and_then(|spec| spec.check.as_ref()))
                .is_none_or(|check| choose_steps(&check.steps, &steps.infos).is_some()),
        }
    }

    /// Whether the job's value comes from this field, and says something.
    fn states(&self, field: &'a Field) -> Result<bool> {
        let resolved = self.get(&field.name)?;
        let is_blank = match &resolved.data {
            Data::Text(text) => text.is_empty() && INPUTS.contains(&&*field.name),
            Data::List(items) => items.is_empty(),
            _ => !resolved.is_present(),
        };
        Ok(!is_blank
            && matches!(resolved.source, Source::Field(_) | Source::File(_))
            && self.written(&field.name).any(|own| std::ptr::eq(own, field)))
    }

    fn is_used_elsewhere(&self, field: &'a Field) -> bool {
        let engines = self.suite.engines.iter().map(|index| &self.world.project.engines[*index]);
        let mut others = engines.filter(|engine| engine.name != self.engine.name);
        // A job that cannot be filled in reports that itself.
        (field.engine.is_none() && !self.suite.other_engines.is_empty())
            || others.any(|engine| {
                Scope::new(self.world, self.suite, engine, self.case).would_use(field).unwrap_or(true)
            })
    }

    /// A job that is skipped counts, since it is reported as not checked.
    fn would_use(&self, field: &'a Field) -> Result<bool> {
        if !self.is_planned()? || !self.states(field)? {
            return Ok(false);
        }
        let steps = self.steps()?;
        Ok(steps.skip.is_some() || self.has_place_for(field, &steps))
    }

    /// A file that an earlier run left in a copied directory would count as written by this one.
    pub(super) fn refuse_leftovers(&self, expect: &Expect) -> Result<()> {
        let created = expect.files.iter().filter(|file| file.exists);
        let created = created.map(|file| (file.path.to_str_lossy(), None));
        let snapshots = expect.checks.iter().filter(|check| check.spec.artifact.is_some()).map(|check| {
            let exact = if let (Want::Text(text), Kind::Equals) = (&check.want, check.kind()) {
                Some(text)
            } else {
                None
            };
            (check.on.name().into(), exact)
        });
        for (path, wanted) in created.chain(snapshots) {
            let Some(original) = self.copied_along(&path) else { continue };
            // A file that has to change is one that the job edits.
            if wanted.map_or(Ok(false), |wanted| self.read(&original).map(|now| now != *wanted))? {
                continue;
            }
            let problem = Diagnostic::new(format!(
                "`{}` must be written by the job, but is copied in",
                path.replace(SCRATCH, "$TMP")
            ));
            let help = "remove this leftover; if the job needs it, give it an entry of its own in `copy`";
            return Err(problem.help(help).at(&Place::file(original)));
        }
        Ok(())
    }

    /// The original of a file in scratch that is there only because its directory was copied.
    fn copied_along(&self, path: &str) -> Option<String> {
        let path = match path.strip_prefix(SCRATCH) {
            Some(rest) => rest.trim_start_matches('/'),
            None => Some(path).filter(|_| self.suite.cwd == Cwd::Scratch)?,
        };
        let (path, seeds) = (paths::join("", path), self.seeds.borrow());
        let target = |seed: &Seed| paths::join("", &seed.path.to_str_lossy());
        let original = |seed: &Seed| {
            let SeedContent::Copy(from) = &seed.content else { return None };
            let file = sys::path(from).join(paths::below(&path, &target(seed))?);
            file.is_file().then(|| paths::relative(&file, &self.world.project.root))
        };
        let is_field = |file: &String| self.case.fields.iter().any(|field| *field.place.file == **file);
        let is_named = seeds.iter().any(|seed| target(seed) == path);
        seeds.iter().find_map(original).filter(|file| !is_named && !is_field(file))
    }
}
