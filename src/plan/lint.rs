//! Likely slips that do not stop a run, and that only `lint` reports.

use super::scope::Scope;
use crate::case::OwnSteps;
use crate::diagnostic::Diagnostic;

impl Scope<'_> {
    /// What keeps the job from being filled in is left to [`Scope::prepare`].
    pub fn lint(&self) -> Vec<Diagnostic> {
        let context = self.world.context(self.suite, None);
        let readers = self.suite.readers.iter();
        let mut problems: Vec<Diagnostic> =
            readers.flat_map(|reader| reader.lint(&context, self.case)).collect();
        if self.reason("skip").is_ok_and(|why| why.is_none()) {
            problems.extend(self.lint_directives().unwrap_or_default());
            if let Some(OwnSteps::Lit(settings)) = self.case.steps.as_deref() {
                problems.extend(self.lint_lit(settings).unwrap_or_default());
            }
        }
        problems
    }
}
