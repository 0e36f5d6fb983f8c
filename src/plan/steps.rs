//! A job's steps, filled in.

use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};

use super::scope::Scope;
use crate::case::OwnSteps;
use crate::config::command::Env;
use crate::config::{self, Cwd, StepSpec, Template};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::exec::{Action, Process, SCRATCH, Seed, SeedContent, Step, environment};
use crate::judge::{Presence, StepInfo};
use crate::{paths, text};

/// The steps to run, and how the judge knows them.
#[derive(Default)]
pub struct Steps {
    pub run: Vec<Step>,
    pub infos: Vec<StepInfo>,
    pub files: Vec<Presence>,
    /// Which of them are `shell` steps.
    pub shells: Vec<usize>,
    /// They are the engine's own, not a rule's or the case's.
    pub are_the_engines: bool,
    /// Where the case's own steps start, which its fields count from.
    pub first_own: usize,
    /// What a case's own steps say of it on this engine.
    pub skip: Option<String>,
    pub xfail: Option<(String, Place)>,
    /// For steps that check their own output, which then need not be empty: the text of those checks.
    pub own_checks: Option<BString>,
}

impl<'a> Scope<'a> {
    /// Before any command is filled, so that `{source}` can mean its copy.
    pub(super) fn copy_in(&self) -> Result<()> {
        // They are added last, since each `from` means an original.
        let mut copies = Vec::new();
        for copy in &self.suite.copies {
            if !self.has_all(&copy.from)? {
                continue;
            }
            let before = self.seeds.borrow().len();
            let from = self.rooted(&copy.from)?;
            // A source that is only text has just been saved there.
            if self.seeds.borrow().len() > before {
                continue;
            }
            let to = copy.to.as_ref().map_or(Ok(paths::name(&from).into()), |to| self.word(to))?;
            let to = paths::join("", &to.to_str_lossy());
            if to.starts_with('/') || (to.starts_with("..") && !to.starts_with("../home")) {
                return Err(
                    Diagnostic::new(format!("`{to}` is outside the scratch directory")).at(&self.suite.place)
                );
            }
            let content = if copy.link { SeedContent::Link } else { SeedContent::Copy }(self.absolute(&from));
            copies.push(Seed { path: if to.is_empty() { ".".into() } else { to.into() }, content });
        }
        self.seeds.borrow_mut().append(&mut copies);
        Ok(())
    }

    pub(super) fn steps(&self) -> Result<Steps> {
        match self.case.steps.as_deref() {
            None => self.on_terminal(self.configured_steps()?, None),
            Some(OwnSteps::Session(dialogue)) => self.on_terminal(self.configured_steps()?, Some(dialogue)),
            Some(OwnSteps::Lit(settings)) => self.lit_steps(settings),
        }
    }

    /// The engine's steps, or those of the last rule that applies.
    pub(super) fn configured_steps(&self) -> Result<Steps> {
        let mut written = &self.engine.steps;
        for (index, rule) in self.suite.rules.iter().enumerate() {
            if let Some(steps) = &rule.steps
                && self.rule_applies(index)?
            {
                written = steps;
            }
        }
        let mut specs = Vec::with_capacity(written.len());
        for spec in written {
            specs.extend(self.allows(spec.when.as_ref())?.then_some(spec));
        }
        if specs.is_empty() {
            return Err(Diagnostic::new(format!("no step of `{}` applies to this case", self.engine.name))
                .at(&self.case.place));
        }
        let mut steps =
            Steps { are_the_engines: std::ptr::eq(written, &self.engine.steps), ..Steps::default() };
        let takes_stdin = specs
            .iter()
            .flat_map(|spec| spec.stdin.iter().flatten())
            .any(|part| part.names().any(|n| n == "stdin"));
        for (index, spec) in specs.iter().enumerate() {
            let is_last = index + 1 == specs.len();
            let name: Arc<str> = match &spec.name {
                Some(name) => name.as_str().into(),
                None if is_last => "run".into(),
                None => format!("step {}", index + 1).into(),
            };
            let mut fill = || {
                let stdin = match spec.stdin.as_ref().or(self.engine.stdin.as_ref().filter(|_| is_last)) {
                    Some(parts) => self.stdin(parts)?,
                    None if is_last && !takes_stdin => {
                        self.take("stdin");
                        self.content(&self.get("stdin")?.data)?.unwrap_or_default()
                    }
                    None => BString::default(),
                };
                let stdout = spec.stdout.as_ref().map(|file| self.word(file)).transpose()?;
                let process = Process { argv: self.argv(&spec.command)?, stdin, stdout, merge: false };
                let created = self.words(&spec.creates)?.into_iter();
                steps.files.extend(created.map(|path| Presence {
                    path,
                    step: Some(index),
                    exists: true,
                    place: Some(spec.place.clone()),
                }));
                self.step(name.clone(), Action::Process(process), Some(spec), is_last)
            };
            let step = if spec.cwd.is_some() { self.absolutely(fill) } else { fill() }?;
            steps.run.push(step);
            steps.shells.extend(matches!(spec.command, config::Command::Shell(_)).then_some(index));
            steps.infos.push(StepInfo { name, ..StepInfo::default() });
        }
        Ok(steps)
    }

    /// Gives an action its directory, environment and timeout.
    pub fn step(
        &self,
        name: Arc<str>,
        action: Action,
        spec: Option<&StepSpec>,
        is_last: bool,
    ) -> Result<Step> {
        let mut dir = match self.suite.cwd {
            Cwd::Scratch => SCRATCH.into(),
            Cwd::Root => self.absolute(""),
            Cwd::Case => self.absolute(self.case.dir()),
        };
        if let Some(own) = spec.and_then(|spec| spec.cwd.as_ref()).map(|own| self.word(own)).transpose()? {
            dir = if own.starts_with(b"/") || own.starts_with(b"\0") {
                own
            } else {
                bstr::join("/", [dir, own]).into()
            };
        }
        let mut env = self.environment(spec.map(|spec| &spec.env))?;
        let wanted = self.suite.field("env").map_or(&[][..], |spec| &spec.steps);
        if wanted.iter().any(|step| step == "all" || **step == *name) || (wanted.is_empty() && is_last) {
            self.take("env");
            let (lines, place) = self.list("env")?;
            for line in &lines {
                let Some((name, value)) = line
                    .trim_start()
                    .split_once_str("=")
                    .filter(|(name, _)| !name.is_empty() && !name.contains(&b' '))
                else {
                    let problem =
                        Diagnostic::new(format!("expected NAME=value, found `{}`", text::brief(line, 60)));
                    return Err(problem.at(place.as_ref().unwrap_or(&self.case.place)));
                };
                environment::set(&mut env, name, value);
            }
        }
        let timeout = self.timeout(spec.and_then(|spec| spec.timeout))?;
        Ok(Step { name, action, dir, env, timeout, artifacts: Vec::new() })
    }

    pub fn environment(&self, own: Option<&Env>) -> Result<Vec<BString>> {
        let mut env = if self.is_remote { environment::portable() } else { environment::base() };
        self.suite
            .pass_env
            .iter()
            .chain(&self.engine.pass_env)
            .for_each(|name| environment::pass(&mut env, name));
        let written = self.suite.env.iter().chain(&self.engine.env).chain(own.into_iter().flatten());
        for (name, template) in written.chain(&self.world.env) {
            let mut value = self.absolutely(|| self.word(template))?;
            // `PATH = "{root}/bin:$PATH"` extends what is there.
            let itself = format!("${name}");
            if value.contains_str(&itself) {
                value = value.replace(itself, environment::get(&env, name).unwrap_or_default()).into();
            }
            environment::set(&mut env, name, value);
        }
        if let Some(remote) = self.world.remote.as_ref().filter(|_| self.is_remote) {
            remote.withhold(&mut env);
        }
        Ok(env)
    }

    /// The case's, else the step's, the engine's or the suite's. Zero is none.
    fn timeout(&self, step: Option<Duration>) -> Result<Option<Duration>> {
        let timeout = match self.setting("timeout")? {
            Some((text, resolved)) => {
                config::seconds(text.parse().unwrap_or(-1.0)).map_err(|problem| resolved.locate(problem))?
            }
            None => step.or(self.engine.timeout).unwrap_or(self.suite.timeout),
        };
        Ok(Some(timeout).filter(|timeout| !timeout.is_zero()))
    }

    /// A part is left out if it needs a field that the case lacks. The source is never optional.
    fn stdin(&self, parts: &[Template]) -> Result<BString> {
        let mut stdin = BString::default();
        for part in parts {
            if part.names().any(|name| name == "source") || self.has_all(part)? {
                stdin.extend_from_slice(&self.text(part)?);
            }
        }
        Ok(stdin)
    }
}
