//! Commands that serve a job without being its steps: probes, normalisers, checkers, warm-ups.

use std::time::Duration;

use bstr::{BString, ByteSlice};

use super::World;
use super::scope::{Data, Scope};
use crate::case::Case;
use crate::config::{Command, Engine, Probe, Suite};
use crate::diagnostic::{Diagnostic, Result};
use crate::digest::digest_of;
use crate::exec::{Action, Ending, Outcome, Process, SCRATCH, Seed, SeedContent, Task, environment};
use crate::judge::Tools;
use crate::read::Commands;
use crate::{lock, text};

const TIMEOUT: Duration = Duration::from_secs(60);

impl Scope<'_> {
    /// Runs in the root, with the environment that the suite sets.
    pub fn errand(&self, command: &Command) -> Result<Task> {
        let job_seeds = self.seeds.take();
        let argv = self.absolutely(|| self.argv(command));
        let seeds = self.seeds.replace(job_seeds);
        let mut env = environment::base();
        self.suite.pass_env.iter().for_each(|name| environment::pass(&mut env, name));
        let process = Process { argv: argv?, ..Process::default() };
        Ok(Task { seeds, ..Task::errand(process, self.absolute(""), env, Some(TIMEOUT)) })
    }

    /// What it prints, if it succeeds. It runs once for each distinct command.
    pub(super) fn probe(&self, probe: &Probe) -> Result<Data> {
        let task = self.errand(&probe.command)?;
        let result = lock(&self.world.probes).entry(digest_of(&task)).or_default().clone();
        let result = result.get_or_init(|| {
            let step = &task.steps[0];
            if step
                .argv()
                .first()
                .is_some_and(|name| environment::find_program(name, &step.env, &step.dir).is_none())
            {
                return Ok(None);
            }
            match self.world.errands.run(&task) {
                Outcome { ending: Ending::Exit(0), stdout, .. } => Ok(Some(stdout.trim().into())),
                Outcome { ending: Ending::Exit(_) | Ending::Signal(_), .. } => Ok(None),
                Outcome { ending, .. } => {
                    Err(Diagnostic::new(format!("the probe `{}` gave no answer: it {ending}", probe.name)))
                }
            }
        });
        // As a list of one, even the output `0` counts as a yes.
        Ok(result.clone()?.map_or(Data::Absent, |output| Data::List(vec![output])))
    }

    fn run_tool(
        &self,
        command: &Command,
        prepare: impl FnOnce(&mut Process, &mut Vec<Seed>),
    ) -> Result<Outcome, String> {
        let mut task = self.errand(command).map_err(|problem| problem.to_string())?;
        if let Action::Process(process) = &mut task.steps[0].action {
            prepare(process, &mut task.seeds);
        }
        Ok(self.world.errands.run(&task))
    }
}

fn broken(what: &str, outcome: &Outcome) -> String {
    let cause = text::tail(&outcome.stderr, 1).replace("…\n", "");
    format!("the {what} failed: {}{}{cause}", outcome.ending, if cause.is_empty() { "" } else { ": " })
}

impl Commands for World<'_> {
    fn output(&self, suite: &Suite, command: &Command) -> Result<BString> {
        // No job exists yet, so only the project's own names have a value.
        let (engine, case) = (Engine::bare("", suite.place.clone()), Case::new("", suite.place.clone()));
        let outcome = self.errands.run(&Scope::new(self, suite, &engine, &case).errand(command)?);
        if outcome.ending.is_success() {
            return Ok(outcome.stdout);
        }
        let mut problem = Diagnostic::new(format!("the command failed: {}", outcome.ending));
        problem.help = (!outcome.stderr.is_empty()).then(|| text::tail(&outcome.stderr, 20));
        Err(problem)
    }
}

impl Tools for Scope<'_> {
    fn filter(&self, command: &Command, input: BString) -> Result<BString, String> {
        let outcome = self.run_tool(command, |process, _| process.stdin = input)?;
        if outcome.ending.is_success() { Ok(outcome.stdout) } else { Err(broken("normaliser", &outcome)) }
    }

    fn check(&self, command: &Command, expected: &[u8], actual: &[u8]) -> Result<Option<String>, String> {
        let outcome = self.run_tool(command, |process, seeds| {
            for (name, content) in [("expected", expected), ("actual", actual)] {
                process.argv.push(format!("{SCRATCH}/{name}").into());
                seeds.push(Seed { path: name.into(), content: SeedContent::Bytes(content.into()) });
            }
        })?;
        match outcome.ending {
            Ending::Exit(0) => Ok(None),
            Ending::Exit(1) => Ok(Some(text::tail(&[&outcome.stdout[..], &outcome.stderr].concat(), 20))),
            _ => Err(broken("checker", &outcome)),
        }
    }
}
