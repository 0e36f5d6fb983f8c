//! Runs a line, and works out its one ending from those of its commands.

use std::fs::File;
use std::time::Instant;

use super::streams::{self, Sink};
use super::{Command, Joint, Line, Not, State, Target};
use crate::exec::host::{Halt, Host};
use crate::exec::process::Limits;
use crate::exec::scratch::Scratch;
use crate::exec::{Ending, Outcome, Step};
use crate::sys::{self, signals};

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
    let mut ending = Ending::Exit(0);
    for pipeline in &line.pipelines {
        let is_due = match pipeline.joint {
            Joint::Always => true,
            Joint::And => ending.is_success(),
            Joint::Or => !ending.is_success(),
        };
        if is_due && gravity(&ending) < Gravity::Unstarted {
            ending = runner.pipeline(&pipeline.commands, line.pipefail)?;
        }
    }
    let Runner { stdout, stderr, leaked, started, .. } = runner;
    Ok(Outcome {
        stdout: stdout.into(),
        stderr: stderr.into(),
        leaked,
        elapsed: started.elapsed(),
        ..Outcome::of(ending)
    })
}

impl Runner<'_> {
    fn pipeline(&mut self, commands: &[Command], pipefail: bool) -> Result<Ending, Halt> {
        let (mut piped, mut endings) = (Vec::new(), Vec::with_capacity(commands.len()));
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
            endings
                .extend(group.iter().zip(finished).map(|(command, own)| self.settle(command, own, &piped)));
            if endings.iter().any(|ending| gravity(ending) >= Gravity::Crashed) {
                piped.clear();
                break;
            }
        }
        self.stdout.append(&mut piped);
        if self.stdout.len().max(self.stderr.len()) > self.limits.max_output {
            endings.push(Ending::Overflow("its output".into(), self.limits.max_output));
        }
        let last = endings.len() - 1;
        let counts = |(index, ending): &(usize, Ending)| {
            pipefail || *index == last || gravity(ending) >= Gravity::Unstarted
        };
        // Of equally grave ones, the first is the cause.
        let gravest =
            endings.into_iter().enumerate().filter(counts).rev().max_by_key(|(_, ending)| gravity(ending));
        Ok(gravest.map_or(Ending::Exit(0), |(_, ending)| ending))
    }

    /// Applies `not`. What a failing command said goes to the line's stderr even if it was
    /// redirected, so that a crash report is seen; only a crash that was asked for leaves none.
    fn settle(&mut self, command: &Command, finished: Finished, piped: &[u8]) -> Ending {
        let Finished { mut ending, mut stderr, sink } = finished;
        match &sink {
            Some(Sink::Pipe) if !ending.is_success() => stderr.extend_from_slice(piped),
            Some(Sink::File(_, path)) if !ending.is_success() => {
                let said = File::open(sys::path(path))
                    .and_then(|file| streams::read_up_to(file, self.limits.max_output / 2));
                stderr.extend(said.unwrap_or_default());
            }
            _ => {}
        }
        if let Ending::Exit(code @ 129..160) = ending
            && signals::SHELL_REPORT.is_match(&stderr)
        {
            ending = Ending::Signal(signals::name(code - 128));
        }
        let has_crashed = matches!(ending, Ending::Signal(_));
        let was_success = ending.is_success();
        if sink.is_some() {
            ending = command.nots.iter().rev().fold(ending, |ending, not| not.apply(ending));
        }
        if !has_crashed || !command.nots.contains(&Not::Crashes) {
            self.stderr.append(&mut stderr);
        }
        let remark = match (&ending, command.nots.first()) {
            (Ending::Signal(_), _) => ending.to_string(),
            (Ending::Exit(1), Some(Not::Fails)) if was_success => "succeeded under `not`".into(),
            (Ending::Exit(1), Some(Not::Crashes)) if sink.is_some() => {
                "did not crash under `not --crash`".into()
            }
            _ => return ending,
        };
        self.stderr.extend(format!("`{}` {remark}\n", command.argv[0]).bytes());
        ending
    }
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

fn gravity(ending: &Ending) -> Gravity {
    match ending {
        Ending::Exit(0) => Gravity::Success,
        Ending::Signal(name) if name == "SIGPIPE" => Gravity::CutOff,
        Ending::Exit(126 | 127) => Gravity::Unstarted,
        Ending::Exit(_) => Gravity::Failed,
        Ending::Signal(_) => Gravity::Crashed,
        _ => Gravity::Stopped,
    }
}
