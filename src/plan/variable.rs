//! The names that are not fields: built-in ones, variables and probes.

use bstr::BString;

use super::scope::{Data, Scope};
use crate::config::Setting;
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{HOME, SCRATCH};
use crate::{paths, sys};

impl Scope<'_> {
    pub(super) fn evaluate(&self, setting: &Setting) -> Result<Data> {
        Ok(match setting {
            Setting::Flag(false) => Data::Off,
            Setting::Flag(true) => Data::Text("true".into()),
            Setting::Text(template) => Data::Text(self.word(template)?),
            Setting::List(templates) => Data::List(self.words(templates)?),
        })
    }

    pub(super) fn variable(&self, name: &str) -> Result<Data> {
        let (project, case) = (self.world.project, self.case);
        let text = match name {
            "root" => sys::bytes(&project.root),
            "tmp" => SCRATCH.as_bytes(),
            "home" => HOME.as_bytes(),
            "cache" => return self.world.engine_dir(self.engine).map(Data::Text),
            "crosscheck" => return own_binary().map(Data::Text),
            "dir" => return Ok(Data::Path(case.dir().into())),
            "stem" => case.stem().as_bytes(),
            "group" => paths::name(paths::parent(&case.place.file)).as_bytes(),
            "case" => case.name.as_bytes(),
            "suite" => self.suite.name.as_bytes(),
            "engine" => self.engine.name.as_bytes(),
            "os" => std::env::consts::OS.as_bytes(),
            "arch" => std::env::consts::ARCH.as_bytes(),
            _ => {
                let shared = project.vars.iter().find(|variable| variable.name == name);
                let own = self.engine.vars.iter().find(|(own, _)| own == name).map(|(_, value)| value);
                let overridden =
                    shared.filter(|variable| variable.overridden).map(|variable| &variable.value);
                return match (
                    overridden.or(own).or(shared.map(|v| &v.value)),
                    project.probes.iter().find(|p| p.name == name),
                ) {
                    (Some(setting), _) => self.evaluate(setting),
                    (None, Some(probe)) => self.probe(probe),
                    (None, None) => Ok(Data::Absent),
                };
            }
        };
        Ok(Data::Text(text.into()))
    }
}

pub(super) fn own_binary() -> Result<BString> {
    let path =
        std::env::current_exe().map_err(|error| Diagnostic::io("find", "crosscheck itself", &error))?;
    Ok(sys::bytes(&path).into())
}
