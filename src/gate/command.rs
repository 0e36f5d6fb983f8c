//! A stage's own commands. They are filled in and run like a job's steps, but in the root, with the
//! caller's environment, and never from the cache.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;

use super::outcome::Done;
use super::run::{Context, Problems};
use crate::case::Case;
use crate::config::stage::{Stage, Work};
use crate::config::{Cwd, Engine, Suite, Template};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::{Action, Ending, Executor, Local, Mode, Observation, Outcome, Step, Task};
use crate::exec::{PRIVATE, environment, scratch, script};
use crate::judge::Verdict;
use crate::plan::{Prepared, Scope, World};
use crate::{paths, sys, text};

const TIMEOUT: Duration = Duration::from_secs(3600);
const LONGEST_LOG: usize = 256 << 20;
const TAIL_LINES: usize = 30;

pub struct Commands<'a> {
    pub stage: &'a Stage,
    pub world: World<'a>,
    suite: Suite,
    engine: Engine,
    case: Case,
}

impl<'a> Commands<'a> {
    pub fn new(context: &Context<'a>, stage: &'a Stage) -> Result<Self, Problems> {
        let place = || stage.place.clone();
        let mut suite = Suite::bare(&stage.name, place());
        (suite.cwd, suite.max_output, suite.cache) = (Cwd::Root, LONGEST_LOG, false);
        // A nested crosscheck must not take this one's filters and reports for its own.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        suite.pass_env = names.filter(|name| !name.starts_with("CROSSCHECK_")).collect();
        let mut engine = Engine::bare(&stage.name, place());
        engine.timeout = Some(stage.timeout.unwrap_or(TIMEOUT));
        if let Work::Command(steps) | Work::FixedPoint { steps, .. } = &stage.work {
            (engine.steps, engine.env) = (steps.clone(), stage.env.clone());
        }
        let world = (context.world)(context.cancel.clone())?;
        let mut commands = Self { stage, world, suite, engine, case: Case::new(&*stage.name, place()) };
        if let Work::FixedPoint { seed, .. } = &stage.work {
            commands.engine.vars = super::fixed_point::variables(&commands.scope().rooted(seed)?);
        }
        Ok(commands)
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::new(&self.world, &self.suite, &self.engine, &self.case)
    }

    /// The result, if the stage does not apply here or lacks something.
    pub fn excuse(&self) -> Result<Option<Done>> {
        if !self.scope().allows(self.stage.when.as_ref())? {
            return Ok(Some(Done::new(Verdict::Skip, "its `when` does not hold")));
        }
        for requirement in &self.stage.requires {
            if let Some(what) = self.missing(requirement)? {
                return Ok(Some(Done::lacking(self.stage, &what)));
            }
        }
        if self.engine.steps.is_empty() {
            return Ok(None);
        }
        Ok(missing_program(&self.task()?).map(|what| Done::lacking(self.stage, &what)))
    }

    fn missing(&self, requirement: &Template) -> Result<Option<String>> {
        let (scope, project) = (self.scope(), self.world.project);
        let (name, root) = (scope.word(requirement)?, sys::bytes(&project.root));
        if let Some(probe) = project.probes.iter().find(|probe| probe.name == name) {
            return Ok((!scope.get(&probe.name)?.holds()).then(|| format!("the probe `{name}` fails")));
        }
        if name.contains(&b'/') {
            let exists = project.root.join(sys::path(&name)).exists();
            return Ok((!exists).then(|| format!("`{name}` does not exist")));
        }
        let found = environment::find_program(&name, &scope.environment(None)?, root);
        Ok(found.is_none().then(|| environment::missing_program(&name, root)))
    }

    pub fn task(&self) -> Result<Task> {
        let Prepared::Run(job) = self.scope().prepare()? else { unreachable!("a stage has no `skip` field") };
        let mut task = job.task;
        for step in &mut task.steps {
            if let Action::Process(process) = &mut step.action {
                process.merge = process.stdout.is_none();
            }
        }
        Ok(task)
    }

    pub fn executor(&self) -> Result<Local> {
        Local::new(self.world.machine().clone()).map_err(|error| Diagnostic::io("start", "a worker", &error))
    }

    pub fn run(&self) -> Result<Done, Problems> {
        self.clear_kept();
        let task = self.task()?;
        let observation = self.executor()?.run(&[&task], Mode::Plain).pop().unwrap_or_default();
        let mut done = judge(&task, &observation);
        let kept = self.kept("");
        let has_files = !done.verdict.is_green() && self.keep_scratch(&observation, &kept);
        if self.keep_log(&task, &observation, &kept) && !done.verdict.is_green() {
            done.detail.kept = Some(if has_files { kept } else { paths::join(&kept, "log") });
        }
        Ok(done)
    }

    /// From the root: a place for what this stage leaves.
    pub fn kept(&self, name: &str) -> String {
        let escape = |c: char| match c.is_alphanumeric() || matches!(c, '-' | '_') {
            true => c.to_string(),
            false => format!("%{:02x}", u32::from(c)),
        };
        let own: String = self.stage.name.chars().map(escape).collect();
        paths::join(&format!(".crosscheck/stages/{own}/"), &format!("./{name}"))
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        self.world.project.root.join(path)
    }

    pub fn clear_kept(&self) {
        _ = scratch::remove(&self.absolute(&self.kept("")));
    }

    /// False if there is nothing to keep, or no place for it.
    pub fn keep_scratch(&self, observation: &Observation, dir: &str) -> bool {
        let keep = |scratch: &scratch::Scratch| scratch.keep(&self.absolute(dir)).unwrap_or(false);
        self.world.project.make_state_dir("").is_ok() && observation.scratch.as_ref().is_some_and(keep)
    }

    pub fn keep_log(&self, task: &Task, observation: &Observation, dir: &str) -> bool {
        let mut log = Vec::new();
        for (step, outcome) in task.steps.iter().zip(&observation.steps) {
            log.extend(format!("$ {}\n", script::summary(step)).bytes());
            log.extend_from_slice(printed(step, outcome));
        }
        let dir = self.world.project.make_state_dir(dir.trim_start_matches(".crosscheck/"));
        dir.and_then(|dir| std::fs::write(dir.join("log"), log)).is_ok()
    }
}

/// Of the first step only: a later one may run what an earlier one builds.
fn missing_program(task: &Task) -> Option<String> {
    let step = task.steps.first()?;
    let program = step.argv().first().filter(|program| !program.contains_str(PRIVATE))?;
    let is_missing = environment::find_program(program, &step.env, &step.dir).is_none();
    is_missing.then(|| environment::missing_program(program, &step.dir))
}

/// What a step wrote for people: a stdout that goes to a file is data.
fn printed<'a>(step: &Step, outcome: &'a Outcome) -> &'a BString {
    match &step.action {
        Action::Process(process) if !process.merge => &outcome.stderr,
        _ => &outcome.stdout,
    }
}

/// CI often forces build tools to use colours, which a report would show as escapes.
fn without_colours(log: &[u8]) -> Cow<'_, [u8]> {
    Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid regex").replace_all(log, b"")
}

/// A pass if every step succeeded and left the files that it `creates`.
pub fn judge(task: &Task, observation: &Observation) -> Done {
    for (step, outcome) in task.steps.iter().zip(&observation.steps) {
        let is_made = |path: &BString| outcome.named(path).is_some_and(|content| !content.is_empty());
        let unmade = step.artifacts.iter().find(|artifact| !is_made(&artifact.path));
        let mut done = match (&outcome.ending, unmade) {
            (Ending::Exit(0), None) => continue,
            (Ending::Exit(0), Some(artifact)) => {
                let path = artifact.path.replace(crate::exec::SCRATCH, "$TMP");
                Done::new(Verdict::Fail, format!("`{}` is missing or empty", path.as_bstr()))
            }
            (Ending::Interrupted, _) => return Done::interrupted(),
            (ending @ Ending::Signal(_), _) => Done::new(Verdict::Crash, ending.to_string()),
            (ending @ Ending::Timeout(_), _) => Done::new(Verdict::Timeout, ending.to_string()),
            (ending @ Ending::Error(_), _) => Done::new(Verdict::Error, ending.to_string()),
            (Ending::Overflow(..), _) => Done::new(Verdict::Fail, "printed more than 256 MiB"),
            (ending, _) => Done::new(Verdict::Fail, ending.to_string()),
        };
        done.detail.command = script::summary(step);
        let tail = text::tail(&without_colours(printed(step, outcome)), TAIL_LINES);
        done.detail.excerpts.extend((!tail.is_empty()).then(|| ("log".to_owned(), tail)));
        return done;
    }
    if observation.steps.len() < task.steps.len() {
        return Done::new(Verdict::Error, "not all of its steps ran");
    }
    let mut done = Done::new(Verdict::Pass, "");
    done.detail.leaked = Some(observation.steps.iter().map(|step| step.leaked).sum()).filter(|n| *n > 0);
    done
}
