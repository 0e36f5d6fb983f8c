//! The last step of an engine that has a prompt, as a session on a terminal.

use bstr::ByteSlice;

use super::scope::Scope;
use super::steps::Steps;
use crate::case::Field;
use crate::case::{Dialogue, Turn};
use crate::config::terminal::{Exchange, Terminal, recorded};
use crate::diagnostic::{Diagnostic, Result};
use crate::exec::terminal::Session;
use crate::exec::{Action, environment};
use crate::judge::StepInfo;
use crate::{paths, text};

/// What the terminal behaves like.
const TERM: &str = "xterm-256color";

impl Scope<'_> {
    /// Without a dialogue, the step's stdin is typed line by line, and all output counts as one.
    pub(super) fn on_terminal(&self, mut steps: Steps, dialogue: Option<&Dialogue>) -> Result<Steps> {
        let (Some(spec), Some(step)) = (&self.engine.terminal, steps.run.last_mut()) else {
            return Ok(steps);
        };
        let Action::Process(process) = &mut step.action else { return Ok(steps) };
        if process.stdout.is_some() {
            return Err(
                Diagnostic::new("a step on a terminal has no `stdout` to save").at(&self.engine.place)
            );
        }
        if dialogue.is_some() && !process.stdin.is_empty() {
            return Err(Diagnostic::new("a transcript says what is typed, so this `stdin` would be lost")
                .at(&self.case.place));
        }
        let typed =
            || [Exchange::default()].into_iter().chain(process.stdin.lines().map(Exchange::line)).collect();
        let exchanges = dialogue.map_or_else(typed, |dialogue| dialogue.exchanges.clone());
        let argv = std::mem::take(&mut process.argv);
        let program = text::brief(
            paths::name(&argv.first().map(ToString::to_string).unwrap_or_default()).as_bytes(),
            60,
        );
        let terminal = spec.terminal.clone();
        let is_about_end = |field: &Field| &*field.name == "exit" || self.is_on(field, &[recorded::MODES]);
        let (joined, must_exit) = (dialogue.is_none(), self.case.fields.iter().any(is_about_end));
        step.action = Action::Terminal(Session { argv, terminal, exchanges, joined, must_exit });
        if step.variable("TERM").is_none() {
            environment::set(&mut step.env, "TERM", TERM);
        }
        let last = steps.infos.len() - 1;
        steps.infos[last].merged = true;
        if let Some(dialogue) = dialogue {
            self.check_marker(&spec.terminal)?;
            let place = dialogue.turns.last().map(|turn| turn.place.clone());
            let end = StepInfo { name: program.into(), place, merged: true, is_soft: false };
            let info = |turn: &Turn| StepInfo {
                name: turn.name.clone(),
                place: Some(turn.place.clone()),
                merged: true,
                is_soft: turn.is_soft,
            };
            steps.infos.splice(last.., dialogue.turns.iter().map(info).chain([end]));
            steps.first_own = last;
            // What the program must create is there when it has ended.
            let end = steps.infos.len() - 1;
            steps
                .files
                .iter_mut()
                .filter(|file| file.step == Some(last))
                .for_each(|file| file.step = Some(end));
        }
        Ok(steps)
    }

    /// Whether the field is a check on one of these things that a session records.
    fn is_on(&self, field: &Field, records: &[&str]) -> bool {
        let check = self.suite.field(&field.name).and_then(|spec| spec.check.as_ref());
        check.is_some_and(|check| records.contains(&check.on.name()))
    }

    /// With no marker, every step would be quiet.
    fn check_marker(&self, terminal: &Terminal) -> Result<()> {
        let needs_marker = |field: &&Field| self.is_on(field, &[recorded::DIAGNOSTIC, recorded::MESSAGE]);
        match self.case.fields.iter().find(|field| terminal.diagnostic.is_none() && needs_marker(field)) {
            None => Ok(()),
            Some(field) => Err(Diagnostic::new(format!(
                "nothing says what a diagnostic of `{}` looks like",
                self.engine.name
            ))
            .help("give the engine a `terminal.diagnostic`, such as \"error: \"")
            .at(&field.place)),
        }
    }
}
