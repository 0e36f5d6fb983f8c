//! A process on pipes: feeds it, drains it, and holds it to its limits.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::time::{Duration, Instant};

use super::host::{Child, Ended, Halt, Host, Spawn};
use super::scratch::Scratch;
use super::task::{Ending, Outcome, Process, Step, Task};
use crate::sys::{self, AsHandle, Interest};

/// Most tiny jobs end within this time, and their output fits the pipe. Looking at it only then
/// saves two of three wake-ups.
const FIRST_LOOK: Duration = Duration::from_millis(10);
const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub grace: Duration,
    pub max_output: usize,
}

impl Limits {
    pub fn of(task: &Task, step: &Step) -> Self {
        Self { timeout: step.timeout, grace: task.grace, max_output: task.max_output }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.timeout.map(|timeout| Instant::now() + timeout)
    }

    pub fn timed_out(&self) -> Ending {
        Ending::Timeout(self.timeout.unwrap_or_default())
    }
}

/// One of a child's output streams.
pub struct Drain {
    pipe: Option<PipeReader>,
    pub bytes: Vec<u8>,
}

impl Drain {
    pub fn new(pipe: Option<PipeReader>) -> Self {
        Self { pipe, bytes: Vec::new() }
    }

    pub fn interest(&self) -> Option<Interest<'_>> {
        self.pipe.as_ref().map(Interest::read)
    }

    /// Reads once. Call it only when ready.
    pub fn read(&mut self) {
        thread_local!(static BUFFER: std::cell::RefCell<Vec<u8>> = vec![0; CHUNK].into());
        let Some(pipe) = &mut self.pipe else { return };
        let is_open = BUFFER.with_borrow_mut(|buffer| match pipe.read(buffer) {
            Ok(length) => {
                self.bytes.extend_from_slice(&buffer[..length]);
                length > 0
            }
            Err(error) => error.kind() == io::ErrorKind::Interrupted,
        });
        self.pipe.take_if(|_| !is_open);
    }

    /// Reads what is left once the writers are gone. One may have escaped, so it never waits.
    pub fn finish(&mut self, limit: usize) -> io::Result<()> {
        self.pipe.iter().try_for_each(sys::set_nonblocking)?;
        while self.pipe.is_some() && self.bytes.len() <= limit {
            self.read();
        }
        Ok(())
    }
}

/// A child's stdin, and the bytes still to go there.
pub struct Feed<'a> {
    pipe: Option<PipeWriter>,
    rest: &'a [u8],
}

impl<'a> Feed<'a> {
    /// Also gives the child's end, unless there is nothing to send.
    pub fn new(bytes: &'a [u8]) -> io::Result<(Self, Option<PipeReader>)> {
        let (theirs, pipe) = (!bytes.is_empty()).then(io::pipe).transpose()?.unzip();
        pipe.iter().try_for_each(sys::set_nonblocking)?;
        let mut feed = Self { pipe, rest: bytes };
        feed.write();
        Ok((feed, theirs))
    }

    pub fn interest(&self) -> Option<Interest<'_>> {
        self.pipe.as_ref().map(Interest::write)
    }

    pub fn write(&mut self) {
        match self.pipe.as_mut().map(|pipe| pipe.write(self.rest)) {
            Some(Ok(length)) => self.rest = &self.rest[length..],
            Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => self.rest = &[],
            _ => {}
        }
        self.pipe.take_if(|_| self.rest.is_empty());
    }
}

pub struct Piped<'a> {
    child: Child,
    stdin: Feed<'a>,
    pub stdout: Drain,
    pub stderr: Drain,
}

impl<'a> Piped<'a> {
    pub fn start(host: &mut Host, spawn: &Spawn, input: &'a [u8], merge: bool) -> Result<Self, Halt> {
        let (stdin, their_stdin) = Feed::new(input)?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = (!merge).then(io::pipe).transpose()?.unzip();
        let null = host.null();
        let streams = [
            their_stdin.as_ref().map_or(null.as_fd(), AsHandle::as_fd),
            their_stdout.as_fd(),
            their_stderr.as_ref().unwrap_or(&their_stdout).as_fd(),
        ];
        let child = host.spawn(spawn, streams)?;
        Ok(Self { child, stdin, stdout: Drain::new(Some(stdout)), stderr: Drain::new(stderr) })
    }

    /// Moves what bytes it can, waiting until the deadline at most. Gives the end once it came.
    pub fn pump(
        &mut self,
        host: &mut Host,
        deadline: Option<Instant>,
        limit: usize,
    ) -> Result<Option<Ended>, Halt> {
        if host.ended(self.child).is_none() {
            let wanted = [self.stdin.interest(), self.stdout.interest(), self.stderr.interest()];
            let open = wanted.each_ref().map(Option::is_some);
            let mut interests: Vec<Interest> = wanted.into_iter().flatten().collect();
            host.wait(&mut interests, deadline)?;
            let mut flags = interests.iter().map(|interest| interest.ready);
            let [stdin, stdout, stderr] = open.map(|open| open && flags.next() == Some(true));
            if stdin {
                self.stdin.write();
            }
            for (drain, ready) in [(&mut self.stdout, stdout), (&mut self.stderr, stderr)] {
                if ready {
                    drain.read();
                }
            }
        }
        let Some(ended) = host.ended(self.child) else { return Ok(None) };
        self.stdout.finish(limit)?;
        self.stderr.finish(limit)?;
        Ok(Some(ended.clone()))
    }

    pub fn overflow(&self, limit: usize) -> Option<Ending> {
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)];
        let (name, _) = streams.into_iter().find(|(_, drain)| drain.bytes.len() > limit)?;
        Some(Ending::Overflow(name.to_owned(), limit))
    }

    /// Sends SIGTERM, and keeps what the child prints during the grace period.
    pub fn terminate(&mut self, host: &mut Host, limits: Limits) -> Result<(), Halt> {
        host.terminate(self.child);
        let deadline = Instant::now() + limits.grace;
        while self.pump(host, Some(deadline), limits.max_output)?.is_none()
            && Instant::now() < deadline
            && self.overflow(limits.max_output).is_none()
        {}
        Ok(())
    }
}

pub fn run(
    host: &mut Host,
    scratch: &Scratch,
    step: &Step,
    process: &Process,
    limits: Limits,
) -> Result<Outcome, Halt> {
    let (argv, env) = (scratch.fill_all(&process.argv), scratch.fill_all(&step.env));
    let (dir, input) = (scratch.fill(&step.dir), scratch.fill(&process.stdin));
    let spawn = Spawn { argv: &argv, env: &env, dir: &dir, terminal: false };
    let mut piped = Piped::start(host, &spawn, &input, process.merge)?;
    let (started, deadline) = (Instant::now(), limits.deadline());
    if piped.stdin.pipe.is_none() {
        host.wait(&mut [], Some(started + FIRST_LOOK.min(limits.timeout.unwrap_or(FIRST_LOOK))))?;
    }
    let Ended { ending, leaked } = loop {
        let ended = piped.pump(host, deadline, limits.max_output)?;
        if let Some(ending) = piped.overflow(limits.max_output) {
            break Ended { ending, leaked: 0 };
        }
        if let Some(ended) = ended {
            break ended;
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            // A timeout stands even if the signal spoils the trace.
            _ = piped.terminate(host, limits);
            break Ended { ending: limits.timed_out(), leaked: 0 };
        }
    };
    if let Some(file) = &process.stdout {
        let file = sys::path(&dir).join(sys::path(&scratch.fill(file)));
        if host.recorder.as_mut().is_some_and(|recorder| !recorder.write(sys::bytes(&file))) {
            return Err(Halt::Untraceable);
        }
        std::fs::write(file, &piped.stdout.bytes)?;
    }
    let (stdout, stderr) = (piped.stdout.bytes.into(), piped.stderr.bytes.into());
    Ok(Outcome { stdout, stderr, leaked, elapsed: started.elapsed(), ..Outcome::of(ending) })
}
