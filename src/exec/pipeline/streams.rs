//! Redirections. crosscheck opens these files itself, so it tells the cache about each.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::rc::Rc;

use bstr::BString;

use super::{Command, Redirect, State, Target};
use crate::exec::host::{Halt, Host};
use crate::{sys, text};

#[derive(Clone)]
pub enum Sink {
    /// To the next command, or out of the line.
    Pipe,
    /// The line's stderr.
    Stderr,
    File(Rc<File>, BString),
}

pub struct Streams {
    /// `None` is the command before it.
    pub stdin: Option<File>,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Streams {
    /// The inner error is a file that cannot be opened, which fails the command as in a shell.
    pub fn open(host: &mut Host, state: &State, command: &Command) -> Result<Result<Self, String>, Halt> {
        let mut streams = Self { stdin: None, stdout: Sink::Pipe, stderr: Sink::Stderr };
        for Redirect { stream, target } in &command.redirects {
            let (path, file) = match target {
                Target::Stream(other) => {
                    *streams.sink(*stream) = streams.sink(*other).clone();
                    continue;
                }
                Target::Read(word) => (state.path(word), open_input(host, &state.path(word))),
                Target::Write(word) | Target::Append(word) => {
                    let (path, appends) = (state.path(word), matches!(target, Target::Append(_)));
                    if host.recorder.as_mut().is_some_and(|recorder| !recorder.write(&path)) {
                        return Err(Halt::Untraceable);
                    }
                    let file = open(
                        File::options().write(true).create(true).append(appends).truncate(!appends),
                        &path,
                    );
                    (path, file)
                }
            };
            match file {
                Ok(file) if *stream == 0 => streams.stdin = Some(file),
                Ok(file) => *streams.sink(*stream) = Sink::File(Rc::new(file), path),
                Err(error) => return Ok(Err(format!("cannot open {}: {error}\n", text::visible(&path)))),
            }
        }
        Ok(Ok(streams))
    }

    fn sink(&mut self, stream: u8) -> &mut Sink {
        if stream == 1 { &mut self.stdout } else { &mut self.stderr }
    }
}

pub fn open_input(host: &mut Host, path: &[u8]) -> io::Result<File> {
    host.recorder.iter_mut().for_each(|recorder| recorder.read(path));
    open(File::options().read(true), path)
}

/// No timeout could end the wait for a FIFO or a device.
fn open(options: &OpenOptions, path: &[u8]) -> io::Result<File> {
    let is_special =
        std::fs::metadata(sys::path(path)).is_ok_and(|found| !found.is_file() && !found.is_dir());
    if is_special && path != sys::NULL_DEVICE.as_bytes() {
        return Err(io::Error::other("it is not a plain file"));
    }
    options.open(sys::path(path))
}

/// Stops one byte past the limit.
pub fn read_up_to(file: File, limit: usize) -> io::Result<Vec<u8>> {
    let most = limit as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
