//! Runs a line, and works out its one ending from those of its commands.

use std::fs::File;
use std::time::Instant;

use bstr::ByteSlice;

use super::streams::{self, Sink};
use super::{Command, Joint, Line, Not, State, Target};
use crate::exec::host::{Halt, Host};
use crate::exec::process::Limits;
use crate::exec::scratch::Scratch;
use crate::exec::{CAUSE, Ending, Outcome, Step};
use crate::sys::{self, signals};
use crate::text;

pub(super) struct Runner<'a> {
    pub host: &'a mut Host,
    pub state: State,
    pub limits: Limits,
    pub started: Instant,
    pub leaked: u32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub(super) struct Finished {
    pub ending: Ending,
    /// What it wrote to the line's stderr.
    pub stderr: Vec<u8>,
    /// Where its own stderr went; `None` if a redirection kept it from starting.
    pub sink: Option<Sink>,
}

impl Finished {
    pub fn unstarted(message: String) -> Self {
        Self { ending: Ending::Exit(1), stderr: message.into(), sink: None }
    }
}

pub fn run(
    host: &mut Host,
    scratch: &Scratch,
    step: &Step,
    line: &Line,
    limits: Limits,
) -> Result<Outcome, Halt> {
    let mut line = line.clone();
    line.words_mut().into_iter().for_each(|word| *word = scratch.fill(word).into_owned().into());
    let state = State { dir: scratch.fill(&step.dir).into_owned().into(), env: scratch.fill_all(&step.env) };
    let (stdout, stderr) = Default::default();
    let mut runner = Runner { host, state, limits, started: Instant::now(), leaked: 0, stdout, stderr };
    let mut last = Settled::plain(Ending::Exit(0));
    for pipeline in &line.pipelines {
        let is_due = match pipeline.joint {
            Joint::Always => true,
            Joint::And => last.ending.is_success(),
            Joint::Or => !last.ending.is_success(),
        };
        if is_due && last.gravity() < Gravity::Unstarted {
            last = runner.pipeline(&pipeline.commands, line.pipefail)?;
        }
    }
    let Runner { stdout, stderr, leaked, started, .. } = runner;
    let named = last.cause.map(|cause| (CAUSE.into(), cause.into())).into_iter().collect();
    let (stdout, stderr) = (stdout.into(), stderr.into());
    Ok(Outcome { stdout, stderr, named, leaked, elapsed: started.elapsed(), ..Outcome::of(last.ending) })
}

impl Runner<'_> {
    fn pipeline(&mut self, commands: &[Command], pipefail: bool) -> Result<Settled, Halt> {
        let (mut piped, mut all) = (Vec::new(), Vec::with_capacity(commands.len()));
        // Output passes through this process on the way to a built-in, or if it may hold a crash report.
        let share_a_pipe = |a: &Command, b: &Command| {
            let merges = a.redirects.iter().any(|redirect| redirect.target == Target::Stream(1));
            a.builtin().is_none() && b.builtin().is_none() && !merges
        };
        for group in commands.chunk_by(share_a_pipe) {
            let finished = match group[0].builtin() {
                Some(builtin) => vec![self.builtin(builtin, &group[0], &mut piped)?],
                None => self.processes(group, &mut piped)?,
            };
            all.extend(group.iter().zip(finished).map(|(command, own)| self.settle(command, own, &piped)));
            if all.iter().any(|settled| settled.gravity() >= Gravity::Crashed) {
                piped.clear();
                break;
            }
        }
        self.stdout.append(&mut piped);
        if self.stdout.len().max(self.stderr.len()) > self.limits.max_output {
            all.push(Settled::plain(Ending::Overflow("its output".into(), self.limits.max_output)));
        }
        let last = all.pop().unwrap_or(Settled::plain(Ending::Exit(0)));
        all.retain(|settled| pipefail || settled.gravity() >= Gravity::Unstarted);
        // Of equally grave ones, the first is the cause.
        Ok(all
            .into_iter()
            .rfold(last, |later, own| if own.gravity() >= later.gravity() { own } else { later }))
    }

    /// Applies `not`. What a failing command said goes to the line's stderr even if it was
    /// redirected, so that a crash report is seen; only a crash that was asked for leaves none.
    fn settle(&mut self, command: &Command, finished: Finished, piped: &[u8]) -> Settled {
        let Finished { ending: mut own, mut stderr, sink } = finished;
        match &sink {
            Some(Sink::Pipe) if !own.is_success() => stderr.extend_from_slice(piped),
            Some(Sink::File(_, path)) if !own.is_success() => {
                let read = |file| streams::read_up_to(file, self.limits.max_output / 2);
                stderr.extend(File::open(sys::path(path)).and_then(read).unwrap_or_default());
            }
            _ => {}
        }
        if let Ending::Exit(code @ 129..160) = own
            && signals::SHELL_REPORT.is_match(&stderr)
        {
            own = Ending::Signal(signals::name(code - 128));
        }
        let nots = if sink.is_some() { &command.nots[..] } else { &[] };
        let ending = nots.iter().rev().fold(own.clone(), |ending, not| not.apply(ending));
        let program = text::brief(command.argv[0].rsplit_str("/").next().unwrap_or_default(), 100);
        let cause = match (&ending, nots) {
            (Ending::Exit(0), _) => None,
            (Ending::Exit(1), [Not::Crashes, ..]) => Some(format!("`{program}` must crash, but {own}")),
            (Ending::Exit(1), [Not::Fails]) => Some(format!("`{program}` must fail, but {own}")),
            (Ending::Exit(_), _) if sink.is_none() || command.builtin().is_some() => gist(&stderr),
            (Ending::Exit(_), _) => gist(&stderr).map(|gist| format!("`{program}` {own}: {gist}")),
            _ => None,
        };
        let cause = cause.or_else(|| (!ending.is_success()).then(|| format!("`{program}` {own}")));
        if !matches!(own, Ending::Signal(_)) || !nots.contains(&Not::Crashes) {
            self.stderr.append(&mut stderr);
        }
        Settled { ending, cause }
    }
}

/// The first line that speaks of an error, or else the first.
fn gist(stderr: &[u8]) -> Option<String> {
    let error = stderr.lines().find(|line| line.contains_str("error"));
    error.or_else(|| stderr.lines().find(|line| !line.is_empty())).map(|line| text::brief(line, 300))
}

/// How a command or a pipeline counts.
struct Settled {
    ending: Ending,
    /// Which command failed, and how.
    cause: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    Success,
    /// The command after it stopped reading.
    CutOff,
    Failed,
    /// From here on, nothing later in the line makes up for it.
    Unstarted,
    Crashed,
    Stopped,
}

impl Settled {
    fn plain(ending: Ending) -> Self {
        Self { ending, cause: None }
    }

    fn gravity(&self) -> Gravity {
        match &self.ending {
            Ending::Exit(0) => Gravity::Success,
            Ending::Signal(name) if name == "SIGPIPE" => Gravity::CutOff,
            Ending::Exit(126 | 127) => Gravity::Unstarted,
            Ending::Exit(_) => Gravity::Failed,
            Ending::Signal(_) => Gravity::Crashed,
            _ => Gravity::Stopped,
        }
    }
}
