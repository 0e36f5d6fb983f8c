//! Conditions to yes or no.

use bstr::ByteSlice;

use super::scope::{Data, Scope};
use crate::config::Condition;
use crate::diagnostic::{Diagnostic, Result};

impl Scope<'_> {
    pub fn test(&self, condition: &Condition) -> Result<bool> {
        // What a condition or its probe looks at does not go into the job.
        let taken = self.taken.get();
        let holds = self.evaluate_condition(condition);
        self.taken.set(taken);
        holds
    }

    fn evaluate_condition(&self, condition: &Condition) -> Result<bool> {
        let any = |name: &str, test: &dyn Fn(&[u8]) -> bool| -> Result<bool> {
            Ok(match self.get(name)?.data {
                Data::List(items) => items.iter().any(|item| test(item)),
                Data::Path(path) if name == "dir" => test(path.as_bytes()),
                data => self.content(&data)?.is_some_and(|text| test(&text)),
            })
        };
        Ok(match condition {
            Condition::Holds(name) => self.get(name)?.holds(),
            Condition::Equals(name, literal) => {
                any(name, &|text| crate::text::without_bom(text).trim() == literal.as_bytes())?
            }
            Condition::Matches(name, regex) => any(name, &|text| regex.is_match(text))?,
            Condition::Exists(path) => {
                self.has_all(path)? && self.world.project.root.join(self.rooted(path)?).exists()
            }
            Condition::Listed(file) => {
                self.world.list(file)?.contains(&self.suite.name, &self.case.name, &self.engine.name)
            }
            Condition::Not(inner) => !self.test(inner)?,
            Condition::All(parts) => {
                parts.iter().try_fold(true, |all, part| Ok::<_, Diagnostic>(all && self.test(part)?))?
            }
            Condition::Any(parts) => {
                parts.iter().try_fold(false, |any, part| Ok::<_, Diagnostic>(any || self.test(part)?))?
            }
        })
    }

    pub fn allows(&self, when: Option<&Condition>) -> Result<bool> {
        when.map_or(Ok(true), |condition| self.test(condition))
    }
}
