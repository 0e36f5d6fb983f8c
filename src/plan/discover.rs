//! Reads the suites, and finds what in them no job would ever look at.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::World;
use super::list::UnknownEntry;
use crate::case::{Case, Field};
use crate::config::Suite;
use crate::diagnostic::{Diagnostic, Result};
use crate::read;

/// The name, step and engine of a field that is for one engine.
type OwnField<'a> = (&'a str, Option<u32>, &'a str);

fn own_field(field: &Field) -> Option<OwnField<'_>> {
    Some((&field.name, field.step, field.engine.as_deref()?))
}

impl World<'_> {
    /// The cases of each suite; none for the suites that are not `chosen`.
    pub(super) fn discover(
        &self,
        chosen: &[usize],
        only: Option<&[String]>,
    ) -> Result<Vec<Vec<Case>>, Vec<Diagnostic>> {
        let suites = &self.project.suites;
        let (mut problems, mut strays) = (Vec::new(), Vec::new());
        let mut cases: Vec<Vec<Case>> = suites.iter().map(|_| Vec::new()).collect();
        for &index in chosen {
            let (suite, mut found) = (&suites[index], self.context(&suites[index], only).read_suite());
            if found.cases.is_empty()
                && found.problems.is_empty()
                && found.strays.is_empty()
                && only.is_none()
            {
                problems.push(
                    Diagnostic::new(format!("the suite `{}` has no cases", suite.name)).at(&suite.place),
                );
            }
            for file in suite.lists.iter().filter(|file| !self.project.root.join(file).exists()) {
                problems.push(Diagnostic::new(format!("the list `{file}` does not exist")).at(&suite.place));
            }
            let mut names = HashSet::with_capacity_and_hasher(found.cases.len(), Default::default());
            for case in &found.cases {
                if !names.insert(&*case.name) {
                    problems.push(
                        Diagnostic::new(format!("two cases are named `{}`", case.name)).at(&case.place),
                    );
                }
                let own = case.fields.iter().filter_map(own_field).collect();
                let unread = |field: &Field| Some(self.unread(suite, &own, field)?.at(&field.place));
                problems.extend(case.fields.iter().filter_map(unread));
            }
            problems.append(&mut found.problems);
            strays.append(&mut found.strays);
            cases[index] = found.cases;
        }
        if !strays.is_empty() {
            let others = (0..suites.len()).filter(|index| !chosen.contains(index));
            let others: Vec<Case> =
                others.flat_map(|index| self.context(&suites[index], only).read_suite().cases).collect();
            read::retain_real_strays(&mut strays, &self.project.root, cases.iter().flatten().chain(&others));
            problems.append(&mut strays);
        }
        let mut seen = HashSet::default();
        problems.retain(|problem| seen.insert(problem.clone()));
        if problems.is_empty() { Ok(cases) } else { Err(problems) }
    }

    /// Why no job would ever use this field, if none would.
    fn unread(&self, suite: &Suite, own: &HashSet<OwnField>, field: &Field) -> Option<Diagnostic> {
        let mut engines = suite.engines.iter().map(|index| &self.project.engines[*index]);
        let is_hidden_from = |engine: &str| own.contains(&(&*field.name, field.step, engine));
        match &field.engine {
            Some(engine) if !self.context(suite, None).engine_names().any(|known| known == &**engine) => {
                Some(self.context(suite, None).unknown_engine(engine))
            }
            None if suite.other_engines.is_empty() && engines.all(|engine| is_hidden_from(&engine.name)) => {
                Some(Diagnostic::new("every engine has a value of its own for this, so nothing reads it"))
            }
            _ => None,
        }
    }

    /// A list that several suites share is checked only when all of them were read.
    pub(super) fn unknown_entries(&self, chosen: &[usize], cases: &[Vec<Case>]) -> Result<Vec<UnknownEntry>> {
        let suites = &self.project.suites;
        let files: BTreeSet<&String> = chosen.iter().flat_map(|index| list_files(&suites[*index])).collect();
        let mut unknown = Vec::new();
        for file in files {
            let list = self.list(file)?;
            let uses_it = |index: &usize| list_files(&suites[*index]).any(|own| own == file);
            let users: Vec<usize> = (0..suites.len()).filter(uses_it).collect();
            if users.iter().any(|index| !chosen.contains(index)) {
                continue;
            }
            let (mut names, mut engines) = (Vec::new(), Vec::new());
            for (suite, cases) in users.iter().map(|index| (&suites[*index], &cases[*index])) {
                names.extend(cases.iter().map(|case| (&*suite.name, &*case.name)));
                engines.extend(suite.engines.iter().map(|index| &*self.project.engines[*index].name));
                engines.extend(suite.other_engines.iter().map(String::as_str));
            }
            unknown.append(&mut list.unknown_entries(&names, &engines));
        }
        Ok(unknown)
    }
}

fn list_files(suite: &Suite) -> impl Iterator<Item = &String> {
    suite
        .lists
        .iter()
        .chain(&suite.ratchet)
        .chain(suite.detectors.iter().flat_map(|detector| &detector.baseline))
}
