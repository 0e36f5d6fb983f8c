//! Tracing, on the platforms that have none.

#[allow(dead_code, reason = "only a tracer makes these")]
mod access;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

pub use access::{Access, Call, Effect, INTERRUPTED};

#[derive(Debug)]
pub struct Listener(OwnedFd);

pub(super) fn install() -> io::Result<OwnedFd> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Listener {
    pub(super) fn new(fd: OwnedFd) -> Self {
        Self(fd)
    }

    pub fn begin(&mut self, _dir: &[u8]) {}

    pub fn serve(&mut self, _allow: impl FnOnce(Call) -> bool) {}
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

pub fn interpreter(_program: &std::path::Path) -> Result<Option<bstr::BString>, &'static str> {
    Ok(None)
}
