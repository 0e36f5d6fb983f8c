//! A warden is a small process that runs one process tree at a time. As that tree's subreaper it
//! knows whose orphans it catches, and it cleans up even when crosscheck is killed.

use std::ffi::{c_int, c_void};
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use bstr::BString;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use rustix::process::{Resource, Rlimit};

use super::serve::{self, CONTROL, Header, Reply, Request};
use super::trace::{self, Listener};
use super::{AsHandle, Handle};

/// The first argument that makes this binary a warden.
const ARGUMENT: &str = "__warden";

/// A process to start. No string in it may hold a NUL.
pub struct Launch<'a> {
    pub program: &'a [u8],
    pub argv: &'a [BString],
    pub env: &'a [BString],
    pub dir: &'a [u8],
    /// The streams are a terminal, which becomes the controlling one.
    pub terminal: bool,
}

#[derive(Debug)]
pub struct Exit {
    pub status: Status,
    /// How many processes were still running after it, and were killed.
    pub leaked: u32,
    /// Something could not be killed, so this warden must not serve again.
    pub survivors: bool,
}

#[derive(Debug)]
pub enum Status {
    Code(i32),
    Signal(i32),
    NoDirectory(io::Error),
    NotStarted(io::Error),
}

#[derive(Debug)]
pub struct Warden {
    socket: UnixStream,
    process: Child,
    pub listener: Option<Listener>,
}

impl Warden {
    /// Has no listener if tracing is unavailable.
    pub fn start(traced: bool) -> io::Result<Self> {
        if rustix::process::getrlimit(Resource::Nofile).maximum.is_some_and(|most| most <= CONTROL as u64) {
            return Err(io::Error::other(format!("`ulimit -n` must be above {CONTROL}")));
        }
        let (socket, theirs) = UnixStream::pair()?;
        // The link outlives a rebuild that replaces the file.
        let own = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let process = Command::new(own)
            .arg0("crosscheck")
            .arg(ARGUMENT)
            .args(traced.then_some("traced"))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut warden = Self { socket, process, listener: None };
        if traced {
            warden.listener = receive_descriptor(&warden.socket)?.map(Listener::new);
        }
        Ok(warden)
    }

    pub fn launch(&mut self, launch: &Launch, streams: [Handle; 3]) -> io::Result<()> {
        self.request(if launch.terminal { serve::START_ON_TERMINAL } else { serve::START }, launch, streams)
    }

    /// Replaces the warden with the program, whose preloaded library then serves in its place.
    pub(super) fn turn_into(&mut self, launch: &Launch, streams: [Handle; 3]) -> io::Result<()> {
        self.request(serve::BECOME, launch, streams)
    }

    fn request(&mut self, kind: u32, launch: &Launch, streams: [Handle; 3]) -> io::Result<()> {
        let mut message = Vec::with_capacity(2048);
        message.resize(size_of::<Header>(), 0);
        let strings = launch.argv.iter().chain(launch.env).map(|string| string.as_slice());
        for string in [launch.dir, launch.program].into_iter().chain(strings) {
            if string.contains(&0) {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    "an argument or a variable holds a NUL byte",
                ));
            }
            message.extend_from_slice(string);
            message.push(0);
        }
        let sizes = [message.len() - size_of::<Header>(), launch.argv.len(), launch.env.len()];
        let [length, argc, envc] = sizes.map(|size| size as u32);
        message[..size_of::<Header>()].copy_from_slice(&encode([kind, length, argc, envc]));
        let sent = send_descriptors(&self.socket, &message, &streams)?;
        self.socket.write_all(&message[sent..])
    }

    pub fn terminate(&mut self) {
        // A dead warden shows when its reply is read.
        _ = self.socket.write_all(&encode([serve::TERMINATE, 0, 0, 0]));
    }

    pub fn kill(&mut self) {
        _ = self.socket.write_all(&encode([serve::KILL, 0, 0, 0]));
    }

    /// Blocks until the whole tree is gone.
    pub fn exit(&mut self) -> io::Result<Exit> {
        let mut bytes = [0; size_of::<Reply>()];
        self.socket.read_exact(&mut bytes)?;
        let [status, failure, leaked, survivors]: Reply =
            std::array::from_fn(|index| c_int::from_ne_bytes(bytes.as_chunks().0[index]));
        let status = match failure {
            0 if libc::WIFSIGNALED(status) => Status::Signal(libc::WTERMSIG(status)),
            0 => Status::Code(libc::WEXITSTATUS(status)),
            ..0 => Status::NoDirectory(io::Error::from_raw_os_error(-failure)),
            _ => Status::NotStarted(io::Error::from_raw_os_error(failure)),
        };
        Ok(Exit { status, leaked: leaked as u32, survivors: survivors != 0 })
    }

    /// A fork server starts like a job, on all cores, and then goes back to its worker's.
    pub(super) fn come_back(&self) {
        super::cores::share_with(self.process.id());
    }

    /// For a program that took the warden's place and does not serve.
    pub(super) fn destroy(&mut self) {
        _ = self.process.kill();
    }
}

impl AsHandle for Warden {
    fn as_fd(&self) -> Handle<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        self.listener = None;
        _ = self.socket.shutdown(std::net::Shutdown::Both);
        _ = self.process.wait();
    }
}

fn encode(header: Header) -> Vec<u8> {
    header.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn send_descriptors(socket: impl AsFd, bytes: &[u8], fds: &[Handle]) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(fds));
    let parts = [IoSlice::new(bytes)];
    Ok(rustix::io::retry_on_intr(|| rustix::net::sendmsg(&socket, &parts, &mut rights, SendFlags::empty()))?)
}

fn receive_descriptor(socket: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let mut parts = [IoSliceMut::new(&mut byte)];
    rustix::io::retry_on_intr(|| rustix::net::recvmsg(socket, &mut parts, &mut rights, RecvFlags::empty()))?;
    let fd = rights.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
        _ => None,
    });
    fd.iter().try_for_each(|fd| rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::CLOEXEC))?;
    Ok(fd)
}

/// Never returns if this process was started as a warden. Call it first in `main`.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != ARGUMENT) {
        return;
    }
    // SAFETY: this process has one thread, and owns all its descriptors.
    unsafe {
        settle();
        let mut traced = false;
        if arguments.next().is_some() {
            let listener = trace::install().ok();
            let fds: Vec<Handle> = listener.iter().map(AsFd::as_fd).collect();
            traced = send_descriptors(Handle::borrow_raw(CONTROL), b"!", &fds).is_ok() && !fds.is_empty();
        }
        let mut stack = vec![0u128; 4096];
        serve::serve(traced, &mut |request| start(request, &mut stack));
    }
}

/// Puts this process in the state that every job inherits.
unsafe fn settle() {
    let inherited = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<c_int> =
        inherited.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    raise_limit(Resource::Nofile, CONTROL as u64 + 1);
    // A limit of 0 still lets the kernel pipe a core to a handler; 1 stops that too.
    let core = rustix::process::getrlimit(Resource::Core);
    let none = u64::from(cfg!(target_os = "linux")).min(core.maximum.unwrap_or(1));
    _ = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(none), ..core });
    unsafe {
        for fd in inherited.into_iter().filter(|fd| *fd > 2) {
            libc::close(fd);
        }
        libc::setsid();
        libc::umask(0o022);
        for signal in 1..65 {
            libc::signal(signal, libc::SIG_DFL);
        }
        if libc::fcntl(0, libc::F_DUPFD_CLOEXEC, CONTROL) != CONTROL {
            libc::_exit(1);
        }
        libc::dup2(1, 0);
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            let children = libc::open(c"/proc/thread-self/children".as_ptr(), libc::O_RDONLY);
            libc::dup3(children, serve::CHILDREN, libc::O_CLOEXEC);
            libc::close(children);
        }
    }
}

fn raise_limit(resource: Resource, least: u64) {
    let limit = rustix::process::getrlimit(resource);
    if limit.current.is_some_and(|current| current < least) {
        _ = rustix::process::setrlimit(resource, Rlimit { current: Some(least), ..limit });
    }
}

unsafe fn start(request: &Request, stack: &mut [u128]) -> c_int {
    let argument = std::ptr::from_ref(request).cast_mut().cast::<c_void>();
    unsafe {
        if request.kind == serve::BECOME {
            libc::fcntl(CONTROL, libc::F_SETFD, 0);
            libc::fcntl(serve::CHILDREN, libc::F_SETFD, 0);
            run(argument);
        }
        #[cfg(target_os = "linux")]
        let child = {
            let top = stack.as_mut_ptr_range().end.cast();
            libc::clone(run, top, libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD, argument)
        };
        #[cfg(not(target_os = "linux"))]
        let child = {
            _ = stack;
            for stream in request.streams {
                libc::fcntl(stream, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            match libc::fork() {
                0 => run(argument),
                child => child,
            }
        };
        child
    }
}

extern "C" fn run(request: *mut c_void) -> c_int {
    // SAFETY: the request outlives the child's exec, and only system calls are made here.
    unsafe {
        let request = &*request.cast::<Request>();
        request.enter();
        // A process that crosscheck is just starting can hold a fresh script open for a moment.
        for _ in 0..500 {
            libc::execve(request.program, request.argv.cast(), request.envp.cast());
            if serve::errno() != libc::ETXTBSY {
                break;
            }
            libc::usleep(2000);
        }
        request.fail(serve::errno())
    }
}
