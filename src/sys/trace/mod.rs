//! Sees each file that a process tree names, through seccomp user notification.
//!
//! A signal can interrupt a call that waits for us, and the program then gets an `EINTR` that it
//! would never have seen. The kernel numbers notifications in order, so a gap gives that away,
//! and the caller discards the attempt.

mod access;
mod calls;
mod program;

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use bstr::{BString, ByteSlice};

pub use access::{Access, Call, Effect, INTERRUPTED};
use calls::{Follow, Meaning, Operand};
pub use program::interpreter;

const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNC_WAKE_UP: u64 = 1;
const UNREADABLE: &str = "its memory cannot be read";

/// Filters this process and all that it starts, for good.
pub(super) fn install() -> io::Result<OwnedFd> {
    let mut filter = calls::filter();
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // Without WAIT_KILLABLE_RECV (Linux 5.19), interruptions would leave no gap.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: the program outlives the call, whose result is a new descriptor.
    match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) } {
        ..0 => Err(io::Error::last_os_error()),
        fd => Ok(unsafe { OwnedFd::from_raw_fd(fd as i32) }),
    }
}

#[derive(Debug)]
pub struct Listener {
    fd: OwnedFd,
    last: Option<u64>,
    /// The directory of every process, until one moves.
    dir: Option<BString>,
}

impl Listener {
    pub(super) fn new(fd: OwnedFd) -> Self {
        // SAFETY: takes a plain number. Before Linux 6.6 it fails, and wake-ups are slower.
        unsafe { libc::ioctl(fd.as_raw_fd(), SET_FLAGS, SYNC_WAKE_UP) };
        Self { fd, last: None, dir: None }
    }

    /// A tree is about to start in `dir`.
    pub fn begin(&mut self, dir: &[u8]) {
        self.dir = Some(dir.into());
    }

    /// Takes a waiting call, and lets it go on if `allow` says so. Call it only when ready.
    pub fn serve(&mut self, allow: impl FnOnce(Call) -> bool) {
        // SAFETY: the kernel wants a zeroed structure, and fills it in.
        let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        if unsafe { libc::ioctl(self.fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) } != 0 {
            return;
        }
        let call = match self.last.replace(notice.id) {
            Some(last) if last.wrapping_add(1) != notice.id => Call::Opaque(INTERRUPTED),
            _ => self.decode(&notice).unwrap_or_else(Call::Opaque),
        };
        let (error, flags) =
            if allow(call) { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE) } else { (-libc::ENOSYS, 0) };
        let answer = libc::seccomp_notif_resp { id: notice.id, val: 0, error, flags: flags as u32 };
        // SAFETY: a valid structure. It fails only if the caller has been killed.
        unsafe { libc::ioctl(self.fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    fn decode(&mut self, notice: &libc::seccomp_notif) -> Result<Call, &'static str> {
        let (pid, args) = (notice.pid, notice.data.args);
        let meaning = calls::meaning(notice.data.nr.into()).filter(|_| notice.data.arch == calls::ARCH);
        let (first, second) = match meaning.ok_or("it makes a system call that tracing does not know")? {
            Meaning::One(operand) => (self.access(pid, args, operand)?, None),
            Meaning::Two(from, to) => (self.access(pid, args, from)?, self.access(pid, args, to)?),
            Meaning::ChangeDirectory(operand) => {
                let access = self.access(pid, args, operand)?;
                if access.as_ref().map(|access| &access.path) != self.dir.as_ref() {
                    self.dir = None;
                }
                (access, None)
            }
            Meaning::Socket
                if args[0] as i32 == libc::AF_UNIX && args[1] as i32 & 0xf == libc::SOCK_STREAM =>
            {
                (None, None)
            }
            Meaning::Socket => return Err("it opens a network socket"),
            Meaning::Connect => {
                let path = read_string(pid, args[1] + 2)?.filter(|path| path.starts_with(b"/"));
                return path.map(Call::Connect).ok_or("it connects to a socket");
            }
            Meaning::Prctl => match args[0] as i32 {
                libc::PR_GET_SECCOMP | libc::PR_GET_NO_NEW_PRIVS => {
                    return Err("it asks whether it is confined");
                }
                _ => (None, None),
            },
            Meaning::Opaque(reason) => return Err(reason),
        };
        Ok(match (first, second) {
            (Some(first), second) | (second @ None, Some(first)) => Call::Access(first, second),
            (None, None) => Call::Harmless,
        })
    }

    fn access(&self, pid: u32, args: [u64; 6], operand: Operand) -> Result<Option<Access>, &'static str> {
        let pointer = operand.path.map(|index| args[index]).filter(|pointer| *pointer != 0);
        let name = match pointer {
            Some(pointer) => read_string(pid, pointer)?,
            None => Some(BString::default()),
        };
        // A bad pointer, or a look at a file that is already open.
        let changes = matches!(operand.effect, Effect::Write | Effect::Execute);
        let Some(name) = name.filter(|name| !name.is_empty() || (changes && operand.dir.is_some())) else {
            return Ok(None);
        };
        let (follow, effect) = match operand.follow {
            Follow::Yes => (true, operand.effect),
            Follow::No => (false, operand.effect),
            Follow::ByFlags(index) => (args[index] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0, operand.effect),
            Follow::ByOpenFlags(index) => opening(args[index] as i32),
            Follow::ByOpenHow(index) => {
                let mut how = [0; 24];
                read_memory(pid, args[index], &mut how)?;
                let [flags, _, resolve] = std::array::from_fn(|at| u64::from_ne_bytes(how.as_chunks().0[at]));
                if resolve & libc::RESOLVE_IN_ROOT != 0 {
                    return Err("it changes its view of the file system");
                }
                opening(flags as i32)
            }
        };
        if name.starts_with(b"/") {
            return Ok(Some(Access { path: name, follow, effect }));
        }
        let link = |name: String| {
            let target = std::fs::read_link(format!("/proc/{pid}/{name}")).ok()?;
            Some(BString::from(super::bytes(&target)))
        };
        let base = match operand.dir.map_or(libc::AT_FDCWD, |index| args[index] as i32) {
            libc::AT_FDCWD => Some(self.dir.clone().or_else(|| link("cwd".into())).ok_or(UNREADABLE)?),
            fd => link(format!("fd/{fd}")),
        };
        // Anything else is a closed descriptor, a pipe or memory.
        let base = base.filter(|base| base.starts_with(b"/") && !base.starts_with(b"/memfd:"));
        Ok(base.map(|mut path| {
            if !name.is_empty() {
                path.push(b'/');
                path.extend_from_slice(&name);
            }
            Access { path, follow, effect }
        }))
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

fn opening(flags: i32) -> (bool, Effect) {
    let effect = match flags {
        _ if flags & libc::O_PATH != 0 || flags & libc::O_TMPFILE == libc::O_TMPFILE => Effect::Inspect,
        _ if flags & libc::O_CREAT != 0 && flags & libc::O_EXCL != 0 => return (false, Effect::CreateFile),
        _ if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0 => Effect::Write,
        _ => Effect::Open,
    };
    (flags & libc::O_NOFOLLOW == 0, effect)
}

/// `None` where the kernel will refuse the pointer or the length too.
fn read_string(pid: u32, mut address: u64) -> Result<Option<BString>, &'static str> {
    let mut string = Vec::new();
    let mut chunk = [0; 256];
    while string.len() < libc::PATH_MAX as usize {
        // The next page may be unmapped.
        let wanted = chunk.len().min(4096 - address as usize % 4096);
        let length = read_memory(pid, address, &mut chunk[..wanted])?;
        let end = chunk[..length].find_byte(0);
        string.extend_from_slice(&chunk[..end.unwrap_or(length)]);
        if end.is_some() || length == 0 {
            return Ok(end.map(|_| string.into()));
        }
        address += length as u64;
    }
    Ok(None)
}

fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> Result<usize, &'static str> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: only the local buffer is written, within its length.
    match unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) } {
        length @ 0.. => Ok(length as usize),
        _ if io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) => Ok(0),
        _ => Err(UNREADABLE),
    }
}
