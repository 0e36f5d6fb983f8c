//! A pseudo-terminal.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Mutex;
use std::time::Instant;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Termios, Winsize};

use super::activity::Observer;
use super::{Handle, Interest};

/// In line mode, the system drops what is typed past this many bytes.
pub const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

pub struct Pty {
    /// The terminal's side.
    master: File,
    /// The program's side. Holding it keeps the last output readable, and shows unread input.
    slave: OwnedFd,
    observer: Observer,
    initial: Termios,
}

/// What the processes in the terminal's foreground are doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Activity {
    /// One waits for the terminal, and none works.
    Waiting,
    /// All wait for something else.
    Blocked,
    Running,
    /// One waits for the terminal while another works, or one waits in a way that we cannot read.
    Unclear,
    /// The system does not tell.
    Unknown,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        // Where `ptsname` has no reentrant form, threads share its buffer.
        static NAMING: Mutex<()> = Mutex::new(());
        let open = |path: &[u8]| {
            rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        };
        let master = File::from(open(b"/dev/ptmx")?);
        rustix::pty::grantpt(&master)?;
        rustix::pty::unlockpt(&master)?;
        let name = {
            let _naming = crate::lock(&NAMING);
            rustix::pty::ptsname(&master, Vec::new())?
        };
        let slave = open(name.as_bytes())?;
        super::set_nonblocking(&master)?;
        let mut initial = termios::tcgetattr(&slave)?;
        initial.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &initial)?;
        let observer = Observer::new(rustix::fs::fstat(&slave)?.st_rdev as _);
        Ok(Self { master, slave, observer, initial })
    }

    /// The program's three streams.
    pub fn streams(&self) -> [Handle<'_>; 3] {
        [self.slave.as_fd(); 3]
    }

    /// Both are height and width. The foreground gets SIGWINCH.
    pub fn resize(&self, cells: [u16; 2], pixels: [u16; 2]) -> io::Result<()> {
        let ([ws_row, ws_col], [ws_ypixel, ws_xpixel]) = (cells, pixels);
        Ok(termios::tcsetwinsize(&self.master, Winsize { ws_row, ws_col, ws_xpixel, ws_ypixel })?)
    }

    /// Gives 0 only if all that the program has written so far has been read.
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        without_blocking(|| (&self.master).read(buffer))
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        without_blocking(|| (&self.master).write(bytes))
    }

    /// Polling first delivers what is still on its way, which asking for a count would miss.
    pub fn has_unread_input(&self) -> io::Result<bool> {
        let mut interest = [Interest::read(&self.slave)];
        super::poll(&mut interest, &mut [], Some(Instant::now()))?;
        Ok(interest[0].ready)
    }

    /// In line mode, whether the system echoes. `None` if the program reads keys itself.
    pub fn line_mode(&self) -> Option<bool> {
        let modes = termios::tcgetattr(&self.master).ok()?.local_modes;
        modes.contains(LocalModes::ICANON).then(|| modes.contains(LocalModes::ECHO))
    }

    /// The settings that differ from those at the start, as `stty` calls them.
    pub fn changed_modes(&self) -> Vec<&'static str> {
        let (before, Ok(now)) = (&self.initial, termios::tcgetattr(&self.master)) else { return Vec::new() };
        let (local, input) = (before.local_modes ^ now.local_modes, before.input_modes ^ now.input_modes);
        let changes = [
            ("echo", local.contains(LocalModes::ECHO)),
            ("icanon", local.contains(LocalModes::ICANON)),
            ("isig", local.contains(LocalModes::ISIG)),
            ("iexten", local.contains(LocalModes::IEXTEN)),
            ("icrnl", input.contains(InputModes::ICRNL)),
            ("inlcr", input.contains(InputModes::INLCR)),
            ("igncr", input.contains(InputModes::IGNCR)),
            ("istrip", input.contains(InputModes::ISTRIP)),
            ("ixon", input.contains(InputModes::IXON)),
            ("opost", before.output_modes != now.output_modes),
        ];
        changes.into_iter().filter_map(|(name, is_changed)| is_changed.then_some(name)).collect()
    }

    pub fn activity(&self) -> Activity {
        match (termios::tcgetsid(&self.master), termios::tcgetpgrp(&self.master)) {
            (Ok(leader), Ok(group)) => self.observer.observe(leader, group),
            // The program has not taken the terminal yet, or is just ending.
            _ if cfg!(target_os = "linux") => Activity::Running,
            _ => Activity::Unknown,
        }
    }
}

impl AsFd for Pty {
    fn as_fd(&self) -> Handle<'_> {
        self.master.as_fd()
    }
}

fn without_blocking(mut call: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            // EIO: the program's side was hung up.
            Err(error)
                if error.kind() == ErrorKind::WouldBlock || error.raw_os_error() == Some(libc::EIO) =>
            {
                return Ok(0);
            }
            result => return result,
        }
    }
}
