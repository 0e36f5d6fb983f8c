//! A lit test's `RUN` lines as a job's steps.

use bstr::{BString, ByteSlice};

use super::scope::{Data, Scope};
use super::steps::Steps;
use super::variable::own_binary;
use crate::config::template::Part;
use crate::config::{Engine, Template};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::exec::pipeline::{Builtin, Joint, State};
use crate::exec::{Action, HOME, PRIVATE, Process, SCRATCH, Seed, SeedContent, Step, environment};
use crate::judge::StepInfo;
use crate::lit::{self, Layer, Paths, Run, Script, Settings, Substitutions, literal, shell};
use crate::sys;

/// Holds what a shell needs, in the job's home.
const TOOLS: &str = ".crosscheck-lit";

impl Scope<'_> {
    pub(super) fn lit_steps(&self, settings: &Settings) -> Result<Steps> {
        self.refuse_other_ways_to_run()?;
        let file = &self.case.place.file;
        let layers = settings.layers(file);
        let features = self.features(&layers)?;
        let skipped = |why| Ok(Steps { skip: Some(why), ..Steps::default() });
        let mut required = layers.iter().flat_map(|layer| &layer.requires);
        if let Some((condition, place)) = required.find(|(condition, _)| !condition.holds(&features)) {
            return skipped(format!("{place} requires {}", condition.text));
        }
        let content = self.read(file)?;
        let script = Script::parse(file, &content)?;
        if let Some(why) = script.skip_reason(&features) {
            return skipped(why);
        }
        let mut runs = script.expand(self.substitutions(&layers)?, &features)?;
        if layers.iter().find_map(|layer| layer.external_shell) == Some(false) {
            runs.iter_mut().for_each(|run| run.text = literal::as_internal_shell(&run.text));
        }
        let mut steps = Steps {
            xfail: script.xfail(&features).map(|place| (String::new(), place.clone())),
            own_checks: Some(content),
            are_the_engines: true,
            ..Steps::default()
        };
        self.add_runs(&runs, layers.iter().find_map(|layer| layer.pipefail).unwrap_or(true), &mut steps)?;
        Ok(steps)
    }

    /// Each of these would replace the `RUN` lines, or be lost beside them.
    fn refuse_other_ways_to_run(&self) -> Result<()> {
        let Engine { name, place, batch, terminal, .. } = self.engine;
        if batch.is_some() || terminal.is_some() {
            let key = if batch.is_some() { "batch" } else { "prompt" };
            let problem =
                Diagnostic::new(format!("the engine `{name}` has a `{key}`, so it cannot run lit tests"));
            return Err(problem.at(place).help("give the suite an engine without one"));
        }
        for (index, rule) in self.suite.rules.iter().enumerate() {
            if rule.steps.is_some() && self.rule_applies(index)? {
                let problem =
                    Diagnostic::new("a rule gives steps to a lit test, which runs only its `RUN` lines");
                return Err(problem.at(&self.suite.place));
            }
        }
        Ok(())
    }

    /// A step for each line, until one needs a shell. That gets all the rest, since it may
    /// change what they mean.
    fn add_runs(&self, runs: &[Run], pipefail: bool, steps: &mut Steps) -> Result<()> {
        let base = self.step("RUN".into(), Action::Process(Process::default()), None, true)?;
        let mut state = State { dir: base.dir.clone(), env: base.env.clone() };
        for (index, run) in runs.iter().enumerate() {
            let State { dir, mut env } = state.clone();
            let line = lit::line::parse(&run.text, pipefail);
            line.iter().flat_map(|line| line.commands()).for_each(|command| state.follow(command));
            let is_last = line.is_none();
            let action = match line {
                Some(line) => Action::Pipelines(line),
                None => self.bash(shell::script(&runs[index..], pipefail), &mut env)?,
            };
            let name = base.name.clone();
            steps.infos.push(StepInfo {
                name: name.clone(),
                place: Some(run.place.clone()),
                ..StepInfo::default()
            });
            steps.run.push(Step { name, action, dir, env, timeout: base.timeout, artifacts: Vec::new() });
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Also puts the built-in tools first on the `PATH`.
    fn bash(&self, script: BString, env: &mut Vec<BString>) -> Result<Action> {
        let own = own_binary()?;
        let links = lit::tools::NAMES.map(|name| (name, SeedContent::Link(own.clone())));
        let files = links.into_iter().chain([("prelude", SeedContent::Bytes(shell::PRELUDE.into()))]);
        let seed = |(name, content)| Seed { path: format!("../home/{TOOLS}/{name}").into(), content };
        self.seeds.borrow_mut().extend(files.map(seed));
        let tools = format!("{HOME}/{TOOLS}");
        let search = environment::get(env, "PATH").unwrap_or_default();
        let search = bstr::join(":", [tools.as_bytes(), search]);
        environment::set(env, "PATH", search);
        let argv = vec!["bash".into(), "-c".into(), script, "bash".into(), format!("{tools}/prelude").into()];
        Ok(Action::Process(Process { argv, ..Process::default() }))
    }

    /// A variable or a probe can give several, with white space between.
    fn features(&self, layers: &[&Layer]) -> Result<Vec<String>> {
        let mut features = Vec::new();
        for layer in layers {
            for word in self.words(&layer.features)? {
                features.extend(word.to_str_lossy().split_whitespace().map(str::to_owned));
            }
        }
        Ok(features)
    }

    fn substitutions(&self, layers: &[&Layer]) -> Result<Substitutions> {
        // A layer's new names come first, so they can use the others. One that it changes keeps its turn.
        let mut entries: Vec<(String, String)> = Vec::new();
        for layer in layers.iter().rev() {
            let mut added = Vec::new();
            for (name, template) in &layer.substitutions {
                let value = self.absolutely(|| self.substitution(template))?;
                match entries.iter_mut().find(|(known, _)| known == name) {
                    Some((_, known)) => *known = value,
                    None => added.push((name.clone(), value)),
                }
            }
            entries.splice(..0, added);
        }
        // While a test is reduced, its RUN lines stay and `%s` is the candidate.
        let source = match self.get("source")?.data {
            Data::Text(_) => self.absolutely(|| self.word(&Template::parse("{source}")?))?,
            _ => self.absolute(&self.case.place.file),
        };
        let paths = Paths { source, scratch: SCRATCH.into() };
        Ok(Substitutions::new(entries, paths, layers.iter().find_map(|layer| layer.expansion_limit)))
    }

    /// As in any command, the value of a `{name}` is never split or read by a shell.
    fn substitution(&self, template: &Template) -> Result<String> {
        let part = |part: &Part| match part {
            Part::Literal(text) => Ok(text.clone()),
            Part::Hole(_) => {
                let words = self.words(&[Template { parts: vec![part.clone()] }])?;
                Ok(words.iter().map(|word| literal::protect(word)).collect::<Vec<_>>().join(" "))
            }
        };
        template.parts.iter().map(part).collect()
    }

    /// The slips that show only once the engine's features and substitutions are known.
    pub(super) fn lint_lit(&self, settings: &Settings) -> Result<Vec<Diagnostic>> {
        let file = &self.case.place.file;
        let script = Script::parse(file, &self.read(file)?)?;
        let mut problems = lit::lint::misspelled_features(&script, &self.features(&settings.layers(file))?);
        let steps = self.lit_steps(settings)?;
        let mut mentioned = foldhash::HashSet::default();
        for (step, info) in steps.run.iter().zip(&steps.infos) {
            let place: &Place = info.place.as_ref().unwrap_or(&self.case.place);
            problems.extend(step_slips(step, &mut mentioned).into_iter().map(|problem| problem.at(place)));
        }
        Ok(problems)
    }
}

/// `mentioned` has the arguments of earlier commands, which may be programs that those make.
fn step_slips<'a>(step: &'a Step, mentioned: &mut foldhash::HashSet<&'a BString>) -> Vec<Diagnostic> {
    let Action::Pipelines(line) = &step.action else { return Vec::new() };
    let (mut state, mut problems) = (State { dir: step.dir.clone(), env: step.env.clone() }, Vec::new());
    for command in line.commands() {
        let (program, env) = (&command.argv[0], state.env_of(command));
        let may_be_made = (program.contains(&b'/') && mentioned.contains(program))
            || environment::candidates(program, &env, &state.dir)
                .any(|path| sys::bytes(&path).contains_str(PRIVATE));
        if command.builtin().is_none()
            && !may_be_made
            && environment::find_program(program, &env, &state.dir).is_none()
        {
            problems.push(Diagnostic::new(environment::missing_program(program, &state.dir)));
        }
        mentioned.extend(&command.argv[1..]);
        state.follow(command);
    }
    for first in
        line.pipelines.iter().filter(|pipeline| pipeline.joint == Joint::Or).map(|own| &own.commands[0])
    {
        let has_input =
            !first.redirects.is_empty() || first.argv.iter().any(|word| word.contains_str("-input-file"));
        if first.builtin() == Some(Builtin::FileCheck) && !has_input {
            let problem =
                Diagnostic::new("FileCheck runs only if the command before `||` fails, and gets no input");
            problems.push(problem.help("did you mean `|`?"));
        }
    }
    problems
}
