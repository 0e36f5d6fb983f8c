//! The line to a program: moves bytes both ways, answers queries, and waits within the limits.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::query::Query;
use super::screen::Screen;
use crate::config::terminal::{Input, Reply, Size, Terminal};
use crate::exec::Ending;
use crate::exec::host::{Child, Ended, Halt, Host, Spawn};
use crate::exec::process::Limits;
use crate::sys::Interest;
use crate::sys::pty::{Activity, Pty};

/// Some editors read one small buffer for each wake-up, and leave the rest until more comes.
const LONGEST_WRITE: usize = 512;
/// No event says that a program has begun to wait, so we look again after naps that double.
const FIRST_NAP: Duration = Duration::from_micros(10);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// How long a program must be silent if nothing else tells whether it is done.
const SILENCE: Duration = Duration::from_millis(500);
/// The same, where the system never tells.
const SHORT_SILENCE: Duration = Duration::from_millis(100);

/// Why a wait ends without what it was for.
pub enum Stop {
    Exited(Ended),
    /// A limit, or input that cannot be given.
    Failed(Ending),
    Halt(Halt),
}

impl<E: Into<Halt>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Halt(error.into())
    }
}

/// What the screen says about the program's being done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    NotYet,
    /// It may be.
    None,
    NewPrompt,
}

enum Outgoing {
    Bytes(Vec<u8>),
    /// Holds back the rest until the program has read all before.
    Gap,
    Pause(Duration),
    Resume(Instant),
}

pub struct Link<'a> {
    host: &'a mut Host,
    terminal: &'a Terminal,
    child: Child,
    limits: Limits,
    deadline: Option<Instant>,
    pub pty: Pty,
    pub screen: Screen,
    /// What the program wrote and asked in this exchange.
    pub raw: Vec<u8>,
    pub asked: Vec<&'static str>,
    scripted: Vec<&'a Reply>,
    outbox: VecDeque<Outgoing>,
    /// Of the whole session.
    bytes_read: usize,
    last_traffic: Instant,
    nap: Duration,
}

impl<'a> Link<'a> {
    pub fn start(
        host: &'a mut Host,
        spawn: &Spawn,
        terminal: &'a Terminal,
        limits: Limits,
    ) -> Result<Self, Halt> {
        let pty = Pty::open()?;
        pty.resize([terminal.size.rows, terminal.size.columns], terminal.size.pixels())?;
        Ok(Self {
            child: host.spawn(spawn, pty.streams())?,
            host,
            terminal,
            limits,
            deadline: None,
            pty,
            screen: Screen::new(terminal.size),
            raw: Vec::new(),
            asked: Vec::new(),
            scripted: Vec::new(),
            outbox: VecDeque::new(),
            bytes_read: 0,
            last_traffic: Instant::now(),
            nap: FIRST_NAP,
        })
    }

    /// Starts the clock for an exchange that has these replies.
    pub fn begin(&mut self, replies: &'a [Reply]) {
        self.deadline = self.limits.deadline();
        self.scripted = replies.iter().collect();
    }

    pub fn send(&mut self, input: &Input) {
        let state = self.screen.state();
        let bytes = match input {
            Input::Bytes(bytes) => bytes.to_vec(),
            Input::Paste(text) if state.bracketed_paste() => {
                [b"\x1b[200~", text.as_bytes(), b"\x1b[201~"].concat()
            }
            Input::Paste(text) => text.to_vec(),
            Input::Enter => b"\r".to_vec(),
            Input::Cursor(letter) => {
                vec![0x1b, if state.application_cursor() { b'O' } else { b'[' }, *letter]
            }
            Input::Pause(length) => return self.outbox.push_back(Outgoing::Pause(*length)),
            Input::Resize(_) | Input::Answer => return,
        };
        for (index, piece) in bytes.chunks(LONGEST_WRITE).enumerate() {
            self.outbox.extend((index > 0).then_some(Outgoing::Gap));
            match self.outbox.back_mut() {
                Some(Outgoing::Bytes(earlier)) => earlier.extend(piece),
                _ => self.outbox.push_back(Outgoing::Bytes(piece.to_vec())),
            }
        }
    }

    pub fn resize(&mut self, size: Size) -> Result<(), Stop> {
        self.screen.resize(size);
        self.note_traffic();
        Ok(self.pty.resize([size.rows, size.columns], size.pixels())?)
    }

    /// Waits until `sign` allows it, the program has read all input, and it waits for more.
    pub fn settle(&mut self, sign: impl Fn(&Screen) -> Sign) -> Result<(), Stop> {
        loop {
            self.flush()?;
            let sign = if self.outbox.is_empty() { sign(&self.screen) } else { Sign::NotYet };
            // In this order: a program that was seen waiting has written all that it will.
            if sign != Sign::NotYet
                && !self.pty.has_unread_input()?
                && self.is_waiting(sign)
                && !self.read()?
            {
                return Ok(());
            }
            self.pump(sign != Sign::NotYet)?;
        }
    }

    /// Waits until the screen is as wanted, whatever the program does then.
    pub fn wait_until(&mut self, mut is_done: impl FnMut(&Screen) -> bool) -> Result<(), Stop> {
        loop {
            self.flush()?;
            if self.outbox.is_empty() && is_done(&self.screen) {
                return Ok(());
            }
            self.pump(false)?;
        }
    }

    /// Gives a working program a moment to get to where it blocks, so that a signal finds it there.
    pub fn let_block(&mut self) -> Result<(), Stop> {
        let started = Instant::now();
        while matches!(self.activity(), Activity::Running | Activity::Unclear) && started.elapsed() < SILENCE
        {
            self.flush()?;
            self.pump(true)?;
        }
        self.read().map(drop)
    }

    /// Sends SIGTERM, and waits out the grace period at most.
    pub fn terminate(&mut self) {
        self.host.terminate(self.child);
        self.deadline = Some(Instant::now() + self.limits.grace);
        while self.pump(false).is_ok() {}
    }

    fn activity(&self) -> Activity {
        if self.terminal.observe { self.pty.activity() } else { Activity::Unknown }
    }

    fn is_waiting(&self, sign: Sign) -> bool {
        match self.activity() {
            Activity::Waiting => true,
            Activity::Blocked | Activity::Running => false,
            Activity::Unclear => self.last_traffic.elapsed() >= SILENCE,
            Activity::Unknown => sign == Sign::NewPrompt || self.last_traffic.elapsed() >= SHORT_SILENCE,
        }
    }

    fn note_traffic(&mut self) {
        (self.last_traffic, self.nap) = (Instant::now(), FIRST_NAP);
    }

    /// Sends as much as may go now.
    fn flush(&mut self) -> Result<(), Stop> {
        while let Some(next) = self.outbox.front_mut() {
            let is_done = match next {
                Outgoing::Bytes(bytes) => {
                    bytes.drain(..self.pty.write(bytes)?);
                    bytes.is_empty()
                }
                Outgoing::Gap => !self.pty.has_unread_input()?,
                Outgoing::Pause(length) => {
                    *next = Outgoing::Resume(Instant::now() + *length);
                    continue;
                }
                Outgoing::Resume(time) => *time <= Instant::now(),
            };
            if !is_done {
                break;
            }
            self.outbox.pop_front();
            self.note_traffic();
        }
        Ok(())
    }

    /// Waits for output and takes it in. With `briefly`, returns after a nap at the latest.
    fn pump(&mut self, briefly: bool) -> Result<(), Stop> {
        if self.host.ended(self.child).is_none() {
            let is_sending = matches!(self.outbox.front(), Some(Outgoing::Bytes(_)));
            let mut deadline = self.deadline;
            if briefly || (!is_sending && !self.outbox.is_empty()) {
                deadline = deadline.into_iter().chain([Instant::now() + self.nap]).min();
                self.nap = (self.nap * 2).min(LONGEST_NAP);
            }
            let mut interests = [Interest::read(&self.pty), Interest::write(&self.pty)];
            self.host.wait(&mut interests[..1 + usize::from(is_sending)], deadline)?;
            if interests[0].ready {
                self.read()?;
            }
        }
        if let Some(ended) = self.host.ended(self.child).cloned() {
            while self.read()? {}
            self.screen.feed(b"");
            return Err(Stop::Exited(ended));
        }
        if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Err(Stop::Failed(self.limits.timed_out()));
        }
        Ok(())
    }

    /// False if there was nothing to read.
    fn read(&mut self) -> Result<bool, Stop> {
        let mut buffer = [0; 4096];
        let length = self.pty.read(&mut buffer)?;
        if length == 0 {
            return Ok(false);
        }
        self.note_traffic();
        self.raw.extend_from_slice(&buffer[..length]);
        self.bytes_read += length;
        for query in self.screen.feed(&buffer[..length]) {
            self.answer(&query);
        }
        if self.screen.is_lost {
            return Err(Stop::Failed(Ending::Error("the terminal cannot follow this output".into())));
        }
        // A few bytes can ask for much text.
        if self.bytes_read.max(self.screen.held().0) > self.limits.max_output {
            return Err(Stop::Failed(Ending::Overflow("the terminal".into(), self.limits.max_output)));
        }
        Ok(true)
    }

    fn answer(&mut self, query: &Query) {
        if !self.asked.contains(&query.name) {
            self.asked.push(query.name);
        }
        let answer = Input::Bytes(query.answer.as_str().into());
        let Some(reply) = self.take_reply(query.name) else { return self.send(&answer) };
        for (index, part) in reply.parts.iter().enumerate() {
            self.outbox.extend((index > 0).then_some(Outgoing::Gap));
            self.send(if *part == Input::Answer { &answer } else { part });
        }
    }

    /// The exchange's next reply to this query, else the engine's.
    fn take_reply(&mut self, name: &str) -> Option<&'a Reply> {
        let mut own = (0..self.scripted.len()).filter(|index| self.scripted[*index].query == name);
        match (own.next(), own.next()) {
            (Some(first), Some(_)) => Some(self.scripted.remove(first)),
            (Some(only), None) => Some(self.scripted[only]),
            _ => self.terminal.replies.iter().find(|reply| reply.query == name),
        }
    }
}
