//! Expectations of the kind `filecheck`.

use std::ffi::OsString;

use super::scope::Scope;
use crate::config::{CheckSpec, Kind};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::filecheck::{self, Checks, Options};
use crate::judge::Source;
use crate::{lit, sys};

impl Scope<'_> {
    /// `None` if the text has no directive and the options allow that.
    pub(super) fn directives(
        &self,
        spec: &CheckSpec,
        text: &[u8],
        source: &Source,
    ) -> Result<Option<Checks>> {
        let options = self.filecheck_options(spec)?;
        if options.allow_unused_prefixes && filecheck::checks_nothing(text, &options) {
            return Ok(None);
        }
        Checks::parse(text, &options).map(Some).map_err(|failure| {
            let place = source.whole_file().map(|file| Place::new(file.clone(), failure.line));
            Diagnostic::new(failure.message).at(&place.or(source.place()).unwrap_or(self.case.place.clone()))
        })
    }

    fn filecheck_options(&self, spec: &CheckSpec) -> Result<Options> {
        let words = self.words(&spec.options)?.into_iter().map(|word| sys::os_string(word.into()));
        let words: Vec<OsString> = words.chain(["-".into()]).collect();
        let problem =
            |why: &str| Diagnostic::new(format!("in the FileCheck `options`: {why}")).at(&self.suite.place);
        match filecheck::parse_args(&words) {
            Ok(invocation) if invocation.input_file.is_none() => Ok(invocation.options),
            Ok(_) => Err(problem("name the input with `on` or `artifact`")),
            Err(why) => Err(problem(&why)),
        }
    }

    /// Misspelled directives in the files that the job's `filecheck` fields come from.
    pub(super) fn lint_directives(&self) -> Result<Vec<Diagnostic>> {
        let (mut prefixes, mut texts) = (Vec::new(), Vec::new());
        for field in &self.suite.fields {
            let Some(spec) = field.check.as_ref().filter(|spec| spec.kind == Kind::FileCheck) else {
                continue;
            };
            let own = self.filecheck_options(spec)?.check_prefixes;
            prefixes.extend(if own.is_empty() { vec!["CHECK".into()] } else { own });
            let resolved = self.field(field)?;
            texts.extend(resolved.source.whole_file().cloned().zip(self.content(&resolved.data)?));
        }
        Ok(texts.iter().flat_map(|(file, text)| lit::lint::unread_checks(file, text, &prefixes)).collect())
    }
}
