//! Signal names, and Ctrl-C.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{AsHandle, Handle};

/// What a shell prints when its child is killed.
pub static SHELL_REPORT: LazyLock<Regex> = LazyLock::new(|| {
    let causes = "Segmentation fault|Aborted|Illegal instruction|Bus error|Floating point exception|Killed";
    Regex::new(&format!(r"(?m-u)(^|\d )({causes})\b")).expect("a valid regex")
});

/// Ends this process by the signal that ended a child. Gives an exit status if that fails.
pub fn die_like(child: ExitStatus) -> u8 {
    child.signal().inspect(|signal| _ = signal_hook::low_level::emulate_default_handler(*signal));
    1
}

pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("SIG{signal}"), str::to_owned)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    (1..32).filter_map(signal_hook::low_level::signal_name)
}

/// A request to stop, which a thread can test or wait for.
#[derive(Clone, Debug)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    pipe: Arc<(PipeReader, PipeWriter)>,
}

impl Cancel {
    pub fn new() -> io::Result<Self> {
        Ok(Self { flag: Arc::default(), pipe: Arc::new(io::pipe()?) })
    }

    /// Raised by Ctrl-C, a hangup or SIGTERM. A second one ends the process at once.
    pub fn on_interrupt() -> io::Result<Self> {
        let cancel = Self::new()?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Under `nohup` a hangup is not meant for us.
            if signal == SIGHUP && is_ignored(signal) {
                continue;
            }
            signal_hook::flag::register_conditional_shutdown(signal, 130, cancel.flag.clone())?;
            signal_hook::flag::register(signal, cancel.flag.clone())?;
            signal_hook::low_level::pipe::register(signal, cancel.pipe.1.try_clone()?)?;
        }
        Ok(cancel)
    }

    pub fn raise(&self) {
        if !self.flag.swap(true, Ordering::SeqCst) {
            _ = (&self.pipe.1).write(b"!");
        }
    }

    pub fn is_raised(&self) -> bool {
        self.flag.load(Ordering::SeqCst)
    }
}

impl AsHandle for Cancel {
    fn as_fd(&self) -> Handle<'_> {
        self.pipe.0.as_fd()
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
