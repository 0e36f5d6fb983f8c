//! The operating system: the only `unsafe`, and the only code that knows Unix.

#![allow(unsafe_code)]

#[cfg_attr(not(target_os = "linux"), path = "activity/unavailable.rs")]
mod activity;
pub mod cores;
pub mod files;
pub mod prefork;
pub mod pty;
mod serve;
pub mod signals;
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "trace/unavailable.rs"
)]
pub mod trace;
pub mod warden;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};

pub use std::os::fd::{AsFd as AsHandle, BorrowedFd as Handle};

pub const NULL_DEVICE: &str = "/dev/null";
pub const LIBRARY_PATH: &str =
    if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
pub const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn bytes(text: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    text.as_ref().as_bytes()
}

pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// Something to wait for, and whether it came.
pub struct Interest<'a> {
    handle: Handle<'a>,
    flags: PollFlags,
    pub ready: bool,
}

impl<'a> Interest<'a> {
    pub fn read(source: &'a impl AsHandle) -> Self {
        Self { handle: source.as_fd(), flags: PollFlags::IN, ready: false }
    }

    pub fn write(sink: &'a impl AsHandle) -> Self {
        Self { handle: sink.as_fd(), flags: PollFlags::OUT, ready: false }
    }
}

/// Waits until something in either list is ready, or the deadline passes. It may return early.
pub fn poll(first: &mut [Interest], second: &mut [Interest], deadline: Option<Instant>) -> io::Result<()> {
    let mut fds: Vec<PollFd> = Vec::with_capacity(first.len() + second.len());
    fds.extend(first.iter().map(|i| PollFd::from_borrowed_fd(i.handle, i.flags)));
    fds.extend(second.iter().map(|i| PollFd::from_borrowed_fd(i.handle, i.flags)));
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = left.and_then(|left| Timespec::try_from(left).ok());
    match rustix::event::poll(&mut fds, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let flags = first.iter_mut().map(|i| &mut i.ready).chain(second.iter_mut().map(|i| &mut i.ready));
    flags.zip(&fds).for_each(|(ready, fd)| *ready = !fd.revents().is_empty());
    Ok(())
}

pub fn set_nonblocking(handle: &impl AsHandle) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(handle, true)?)
}

/// The jobserver of a parent `make`, if there is one. Call it before any file is opened.
pub fn jobserver() -> Option<jobserver::Client> {
    // SAFETY: the descriptors are checked to be pipes, and nothing else here uses them.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}

/// What every result on this machine depends on, besides files.
pub fn identity() -> String {
    use rustix::process::{Resource, geteuid, getrlimit};
    let user = geteuid().as_raw();
    // Jobs inherit these, and a test of deep recursion passes or crashes by the first.
    let limits =
        [Resource::Stack, Resource::Data, Resource::Cpu, Resource::Fsize, Resource::Nofile, Resource::As];
    let limits = limits.map(|resource| getrlimit(resource).current);
    format!("{} {} user {user} {} {limits:?}", std::env::consts::OS, std::env::consts::ARCH, processor())
}

#[cfg(target_arch = "x86_64")]
fn processor() -> String {
    use std::arch::x86_64::__cpuid_count;
    let (basic, extended) = (__cpuid_count(1, 0), __cpuid_count(7, 0));
    format!("{:x} {:x} {:x} {:x}", basic.ecx, basic.edx, extended.ebx, extended.ecx)
}

#[cfg(not(target_arch = "x86_64"))]
fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    info.lines().find(|line| line.starts_with("Features")).unwrap_or_default().to_owned()
}
