//! The commands that run in this process.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use bstr::{BString, ByteSlice, ByteVec};

use super::run::{Finished, Runner};
use super::streams::{self, Sink, Streams};
use super::{Builtin, Command};
use crate::exec::Ending;
use crate::exec::host::Halt;
use crate::{filecheck, sys, text};

impl Runner<'_> {
    /// Takes its input from `piped`, and leaves its output there.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        command: &Command,
        piped: &mut Vec<u8>,
    ) -> Result<Finished, Halt> {
        let mut input = std::mem::take(piped);
        let Streams { mut stdin, stderr: sink, .. } = match Streams::open(self.host, &self.state, command)? {
            Ok(streams) => streams,
            Err(message) => return Ok(Finished::unstarted(message)),
        };
        let (limit, is_too_long) = (self.limits.max_output, Cell::new(false));
        let load = |file: File| {
            let bytes = streams::read_up_to(file, limit)?;
            is_too_long.set(is_too_long.get() || bytes.len() > limit);
            Ok(bytes)
        };
        let mut stdin = || stdin.take().map_or_else(|| Ok(std::mem::take(&mut input)), load);
        let (status, message) = match builtin {
            Builtin::FileCheck => self.filecheck(command, &mut stdin, &load),
            Builtin::Count => count(&command.argv[1..], &stdin()?),
            Builtin::Cd => self.enter(command),
            Builtin::Export | Builtin::True => {
                self.state.follow(command);
                (0, String::new())
            }
        };
        let mut stderr = Vec::new();
        match &sink {
            Sink::Pipe => *piped = message.into(),
            Sink::Stderr => stderr = message.into(),
            Sink::File(file, _) => (&**file).write_all(message.as_bytes())?,
        }
        let ending = match is_too_long.get() {
            true => Ending::Overflow(format!("a file that `{}` reads", command.argv[0]), limit),
            false => Ending::Exit(status),
        };
        Ok(Finished { ending, stderr, sink: Some(sink) })
    }

    fn filecheck(
        &mut self,
        command: &Command,
        stdin: &mut dyn FnMut() -> io::Result<Vec<u8>>,
        load: &dyn Fn(File) -> io::Result<Vec<u8>>,
    ) -> (i32, String) {
        let env = self.state.env_of(command);
        let preset = env.iter().find_map(|entry| entry.strip_prefix(b"FILECHECK_OPTS=")).unwrap_or_default();
        let arguments: Vec<OsString> =
            command.argv[1..].iter().map(|word| sys::os_string(word.to_vec())).collect();
        let mut read = |path: &Path| load(streams::open_input(self.host, sys::bytes(path))?);
        let outcome = filecheck::run_after(preset, &arguments, sys::path(&self.state.dir), stdin, &mut read);
        (outcome.status, outcome.stderr.into_string_lossy())
    }

    fn enter(&mut self, command: &Command) -> (i32, String) {
        let mut entered = self.state.clone();
        entered.follow(command);
        self.host.recorder.iter_mut().for_each(|recorder| recorder.read(&entered.dir));
        if !sys::path(&entered.dir).is_dir() {
            return (1, format!("cd: there is no directory {}\n", text::visible(&entered.dir)));
        }
        self.state = entered;
        (0, String::new())
    }
}

/// The status and the message of `count N`, which wants that many lines.
pub fn count(arguments: &[BString], input: &[u8]) -> (i32, String) {
    let found = memchr::memchr_iter(b'\n', input).count();
    match arguments.iter().map(|word| word.to_str_lossy().parse::<usize>()).collect::<Vec<_>>()[..] {
        [Ok(wanted)] if wanted == found => (0, String::new()),
        [Ok(wanted)] => (1, format!("count: expected {}, found {found}\n", text::count(wanted, "line"))),
        _ => (2, "count: expected one argument, a number of lines\n".into()),
    }
}
