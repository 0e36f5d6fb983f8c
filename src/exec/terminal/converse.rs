//! Runs a session's exchanges, and records each.

use std::convert::Infallible;
use std::time::Instant;

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;

use super::Session;
use super::link::{Link, Sign, Stop};
use super::screen::{Echo, Screen};
use crate::config::regex;
use crate::config::terminal::{Exchange, Input, Prompt, PromptKind, Prompts, Terminal, Until, recorded};
use crate::diagnostic::Diagnostic;
use crate::exec::host::{Ended, Halt, Host, Spawn};
use crate::exec::process::Limits;
use crate::exec::scratch::Scratch;
use crate::exec::{Ending, Outcome, Step};
use crate::sys::pty::LONGEST_LINE;
use crate::text;

/// A match for `await` may start this far back in output that was searched before.
const LOOK_BACK: usize = 1 << 14;
/// How often the keys that quit are tried on a program that prompts again.
const DEEPEST_NESTING: usize = 100;

struct Conversation<'a> {
    link: Link<'a>,
    terminal: &'a Terminal,
    prompts: Prompts,
    marker: Option<Regex>,
    must_exit: bool,
    /// The program was seen waiting, and has been sent nothing since.
    is_ready: bool,
    /// The last exchange ended at a continuation prompt.
    is_continuing: bool,
    /// When the open exchange began.
    started: Instant,
}

/// If the session stops early, the last outcome blames the open exchange.
pub fn run(
    host: &mut Host,
    scratch: &Scratch,
    step: &Step,
    session: &Session,
    limits: Limits,
) -> Result<Vec<Outcome>, Halt> {
    let mut session = session.clone();
    session.texts_mut().into_iter().for_each(|text| *text = scratch.fill(text).to_vec().into());
    let Session { argv, terminal, exchanges, joined, must_exit } = &session;
    let (argv, env, dir) = (scratch.fill_all(argv), scratch.fill_all(&step.env), scratch.fill(&step.dir));
    let spawn = Spawn { argv: &argv, env: &env, dir: &dir, terminal: true };
    let conversation = Conversation {
        link: Link::start(host, &spawn, terminal, limits)?,
        terminal,
        prompts: Prompts::ending(&terminal.prompts).map_err(invalid)?,
        marker: terminal.diagnostic.as_deref().map(regex).transpose().map_err(invalid)?,
        must_exit: *must_exit,
        is_ready: false,
        is_continuing: false,
        started: Instant::now(),
    };
    let outcomes = conversation.hold(exchanges)?;
    Ok(if *joined { vec![join(outcomes)] } else { outcomes })
}

fn invalid(problem: Diagnostic) -> Halt {
    Halt::Ended(Ending::Error(problem.message))
}

fn join(mut outcomes: Vec<Outcome>) -> Outcome {
    let stdout = outcomes.iter().flat_map(|outcome| outcome.stdout.bytes()).collect();
    let raw = outcomes.iter().filter_map(|outcome| outcome.named(recorded::RAW.as_bytes()));
    let raw = (recorded::RAW.into(), bstr::concat(raw).into());
    let elapsed = outcomes.iter().map(|outcome| outcome.elapsed).sum();
    let mut last = outcomes.pop().unwrap_or(Outcome::of(Ending::Exit(0)));
    last.named.retain(|(name, _)| name != recorded::RAW);
    last.named.push(raw);
    Outcome { stdout, elapsed, ..last }
}

impl<'a> Conversation<'a> {
    fn hold(mut self, exchanges: &'a [Exchange]) -> Result<Vec<Outcome>, Halt> {
        let mut outcomes = Vec::with_capacity(exchanges.len() + 1);
        for (index, exchange) in exchanges.iter().enumerate() {
            let result = self.exchange(exchange);
            let outcome = self.record(&exchange.until, result.is_ok());
            match result {
                Ok(()) => outcomes.push(outcome),
                // The last input may end the program, as `exit` does. Its status is the session's.
                Err(Stop::Exited(ended)) if index + 1 == exchanges.len() && was_started(&ended) => {
                    let end = Outcome { stdout: BString::default(), ..self.record(&Until::Idle, false) };
                    outcomes.extend([outcome, self.conclude(end, Stop::Exited(ended), "")?]);
                    return Ok(outcomes);
                }
                Err(stop) => {
                    let awaited = self.awaited(&exchange.until);
                    outcomes.push(self.conclude(outcome, stop, &awaited)?);
                    return Ok(outcomes);
                }
            }
        }
        let mut farewell = BString::default();
        let Err(stop) = self.quit(&mut farewell);
        let mut end = self.record(&Until::Idle, false);
        // A farewell is no exchange's output. As stderr it is still searched for crash reports.
        farewell.append(&mut end.stdout);
        end.stderr = farewell;
        outcomes.push(self.conclude(end, stop, "the program to exit; `terminal.quit` says what ends it")?);
        Ok(outcomes)
    }

    fn exchange(&mut self, exchange: &'a Exchange) -> Result<(), Stop> {
        self.link.begin(&exchange.replies);
        if let Some(text) = &exchange.new_prompt {
            self.prompts.add(&Prompt::literal(text, PromptKind::Main)).map_err(invalid)?;
        }
        let unindented = self.meet_indent(&exchange.inputs)?;
        self.give(unindented.as_ref().unwrap_or(&exchange.inputs))?;
        let (prompts, needs_new) = (&self.prompts, exchange.inputs.last() == Some(&Input::Enter));
        match &exchange.until {
            Until::Prompt => self.link.settle(|screen| prompt_sign(prompts, screen, needs_new))?,
            Until::Idle => self.link.settle(|_| Sign::None)?,
            Until::Output(pattern) => return self.await_output(&regex(pattern).map_err(invalid)?),
        }
        self.is_ready = true;
        Ok(())
    }

    /// If the editor has indented a line that is to be typed: erases what is too much, and gives the rest to type.
    fn meet_indent(&mut self, inputs: &[Input]) -> Result<Option<Vec<Input>>, Stop> {
        let line = match inputs {
            _ if !self.is_continuing => return Ok(None),
            [Input::Bytes(line), Input::Enter] => line.as_bytes(),
            [Input::Enter] => b"",
            _ => return Ok(None),
        };
        let wanted = line.iter().take_while(|byte| **byte == b' ').count();
        let mut indent = self.prompts.indent(&self.link.screen.line());
        while indent > wanted {
            self.link.send(&Input::Bytes("\x7f".into()));
            self.link.settle(|_| Sign::None)?;
            let left = self.prompts.indent(&self.link.screen.line());
            if left >= indent {
                return Ok(None);
            }
            indent = left;
        }
        Ok(Some(Exchange::line(&line[indent..]).inputs))
    }

    fn await_output(&mut self, pattern: &Regex) -> Result<(), Stop> {
        let mut searched: usize = 0;
        self.link.wait_until(|screen| {
            let Some(output) = screen.output() else { return false };
            let from = searched.saturating_sub(LOOK_BACK).min(output.len());
            searched = output.len().saturating_sub(screen.held().1);
            pattern.is_match_at(output, from)
        })?;
        self.link.let_block()
    }

    /// Ends the program. Each try that only leaves a nested prompt adds its output to `farewell`.
    fn quit(&mut self, farewell: &mut BString) -> Result<Infallible, Stop> {
        self.link.begin(&[]);
        if self.terminal.quit.is_empty() {
            self.link.screen.mark(Echo::Hidden);
            let problem =
                "the program did not exit, and `terminal.quit` is false, so its end cannot be checked";
            let ending = if self.must_exit { Ending::Error(problem.into()) } else { Ending::Exit(0) };
            return Err(Stop::Exited(Ended { ending, leaked: 0 }));
        }
        for _ in 0..DEEPEST_NESTING {
            self.give(&self.terminal.quit)?;
            self.link.settle(|screen| prompt_sign(&self.prompts, screen, true))?;
            farewell.extend_from_slice(self.link.screen.output().unwrap_or_default());
            self.link.screen.mark(Echo::Hidden);
        }
        loop {
            self.link.wait_until(|_| false)?;
        }
    }

    /// Sends each input once the program is ready for it, and marks where output will start.
    fn give(&mut self, inputs: &[Input]) -> Result<(), Stop> {
        let at_once = self.fits_on_row(inputs);
        let enter = inputs.iter().position(|input| *input == Input::Enter);
        for (index, input) in inputs.iter().enumerate() {
            let follows_line = at_once && index > 0;
            // A signal must reach a busy program, but must not overtake the keys before it.
            let interrupts = input.is_signal() && inputs[..index].last().is_none_or(is_no_key);
            let cannot_wait = follows_line || interrupts || matches!(input, Input::Pause(_));
            if !cannot_wait && !self.is_ready {
                self.link.settle(|_| Sign::None)?;
            } else if !follows_line {
                self.link.wait_until(|_| true)?;
            }
            self.check_deliverable(input)?;
            if let Input::Resize(size) = input {
                self.link.resize(*size)?;
            }
            if index == 0 || (Some(index) == enter && !at_once) {
                let echo = self.echo_of(&inputs[index..], index > 0);
                self.link.screen.mark(echo);
            }
            self.link.send(input);
            self.is_ready = false;
        }
        Ok(())
    }

    /// Whether this is a line that stays on the cursor's row. Enter then need not wait for its echo.
    fn fits_on_row(&self, inputs: &[Input]) -> bool {
        let [Input::Bytes(line), Input::Enter] = inputs else { return false };
        let room = self.link.screen.columns().saturating_sub(self.link.screen.column() + 2);
        self.is_ready && line.len() <= room.into() && line.iter().all(|byte| matches!(byte, b' '..=b'~'))
    }

    fn echo_of(&self, inputs: &[Input], follows_text: bool) -> Echo {
        let is_control =
            |input: &Input| matches!(input, Input::Bytes(key) if matches!(key[..], [0..9 | 14..32]));
        match self.link.pty.line_mode() {
            Some(false) => Echo::Brief,
            Some(true) if inputs.iter().all(is_control) => Echo::Brief,
            None if !self.terminal.echoes => Echo::Brief,
            // Text that filled its row exactly: some editors take the empty row for the line break.
            None if follows_text && self.link.screen.column() == 0 => Echo::Brief,
            _ => Echo::OnLine,
        }
    }

    fn check_deliverable(&self, input: &Input) -> Result<(), Stop> {
        let problem = match input {
            Input::Paste(text) if text.contains(&b'\n') && !self.link.screen.state().bracketed_paste() => {
                "several lines cannot be pasted, since the program has not turned on bracketed paste".into()
            }
            Input::Bytes(text) | Input::Paste(text)
                if text.lines().any(|line| line.len() > LONGEST_LINE)
                    && self.link.pty.line_mode().is_some() =>
            {
                format!("a terminal in line mode takes at most {LONGEST_LINE} bytes in a line")
            }
            _ => return Ok(()),
        };
        Err(Stop::Failed(Ending::Error(problem)))
    }

    /// The outcome of the open exchange, as if it went well.
    fn record(&mut self, until: &Until, is_reached: bool) -> Outcome {
        let screen = &self.link.screen;
        let line = screen.output().is_none().then(|| screen.line());
        let mut output = screen.output().unwrap_or_default();
        let end = line.as_deref().unwrap_or(output);
        let found = self.prompts.find(end).filter(|_| is_reached && !matches!(until, Until::Output(_)));
        let prompt = &end[end.len() - found.map_or(0, |(length, _)| length)..];
        if found.is_some() {
            output = output.strip_suffix(prompt).unwrap_or(output);
        } else if is_reached && *until == Until::Idle {
            // The cursor's line is the input, painted again.
            output = &output[..output.rfind_byte(b'\n').map_or(0, |end| end + 1)];
        }
        self.is_continuing = matches!(found, Some((_, PromptKind::Continuation)));
        let (diagnostic, message) = self.diagnostic_in(output).unwrap_or_default();
        let named = [
            (recorded::SCREEN, screen.snapshot()),
            (recorded::PROMPT, prompt.to_vec()),
            (recorded::PROMPT_KIND, found.map_or("none", |(_, kind)| kind.name()).into()),
            (recorded::DIAGNOSTIC, diagnostic.to_vec()),
            (recorded::MESSAGE, message.to_vec()),
            (recorded::QUERIES, lines(self.link.asked.drain(..))),
            (recorded::RAW, std::mem::take(&mut self.link.raw)),
        ];
        Outcome {
            stdout: output.into(),
            named: named.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            elapsed: std::mem::replace(&mut self.started, Instant::now()).elapsed(),
            ..Outcome::of(Ending::Exit(0))
        }
    }

    /// The output from the start of the marker's line, and from the marker's end.
    fn diagnostic_in<'o>(&self, output: &'o [u8]) -> Option<(&'o [u8], &'o [u8])> {
        let marker = self.marker.as_ref()?.find(output)?;
        let line = output[..marker.start()].rfind_byte(b'\n').map_or(0, |end| end + 1);
        Some((&output[line..], &output[marker.end()..]))
    }

    /// Makes `outcome` the session's last.
    fn conclude(&mut self, mut outcome: Outcome, stop: Stop, awaited: &str) -> Result<Outcome, Halt> {
        let modes = self.link.pty.changed_modes().into_iter().chain(self.link.screen.changed_modes());
        outcome.named.push((recorded::MODES.into(), lines(modes).into()));
        (outcome.ending, outcome.leaked) = match stop {
            Stop::Exited(Ended { ending, leaked }) => (ending, leaked),
            Stop::Failed(ending) | Stop::Halt(Halt::Ended(ending)) => (ending, 0),
            Stop::Halt(halt) => return Err(halt),
        };
        if matches!(outcome.ending, Ending::Timeout(_)) {
            outcome.named.push((recorded::AWAITED.into(), awaited.into()));
            self.link.terminate();
        }
        Ok(outcome)
    }

    /// What a wait lacked, in words.
    fn awaited(&self, until: &Until) -> String {
        let line = self.link.screen.line();
        match until {
            Until::Output(pattern) => format!("output that matches `{pattern}`"),
            Until::Prompt if self.prompts.find(&line).is_none() => {
                format!("a prompt; the cursor is after `{}`", text::brief(&line, 200))
            }
            Until::Prompt if self.link.screen.output().is_none() => {
                "a prompt on a new line; if the program does not show what is typed, set `terminal.echo = false`"
                    .into()
            }
            _ => "the program to wait for the terminal; if it only polls, set `terminal.observe = false`".into(),
        }
    }
}

fn prompt_sign(prompts: &Prompts, screen: &Screen, needs_new: bool) -> Sign {
    match screen.output() {
        Some(output) if prompts.find(output).is_some() => Sign::NewPrompt,
        None if (!needs_new || screen.state().alternate_screen())
            && prompts.find(&screen.line()).is_some() =>
        {
            Sign::None
        }
        _ => Sign::NotYet,
    }
}

fn is_no_key(input: &Input) -> bool {
    input.is_signal() || matches!(input, Input::Pause(_))
}

fn was_started(ended: &Ended) -> bool {
    !matches!(ended.ending, Ending::Error(_))
}

fn lines<'n>(names: impl Iterator<Item = &'n str>) -> Vec<u8> {
    names.flat_map(|name| name.bytes().chain(*b"\n")).collect()
}
