//! The warden's loop: start one process, wait for it, and kill whatever it leaves behind.
//!
//! The prefork library compiles this file too, so it uses only `core` and `libc`. Everything here
//! assumes a process with one thread.

use core::ffi::{c_char, c_int};
use core::mem::{size_of, zeroed};
use core::ptr::{null, null_mut};

#[cfg(preload)]
use crate::libc;

/// High enough that a preforked program's own files do not meet them.
pub const CONTROL: c_int = 63;
pub const CHILDREN: c_int = 62;

pub const START: u32 = 1;
pub const START_ON_TERMINAL: u32 = 2;
/// Become the program, which has the prefork library loaded.
pub const BECOME: u32 = 3;
pub const TERMINATE: u32 = 4;
pub const KILL: u32 = 5;

/// Sent with three descriptors, and followed by the directory, the program, the arguments and
/// the environment as C strings: kind, length, argument count, variable count.
pub type Header = [u32; 4];
/// Wait status, the error of a failed start, processes killed afterwards, and 1 if any survived.
pub type Reply = [c_int; 4];

/// Stragglers such as a `tee` get this many ticks to finish before they count as left behind.
const PATIENCE: u32 = 10;
const TICKS_TO_DIE: u32 = 300;
const TICK: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 10_000_000 };

pub struct Request {
    pub kind: u32,
    pub streams: [c_int; 3],
    pub dir: *const c_char,
    pub program: *const c_char,
    #[cfg_attr(not(preload), expect(dead_code))]
    pub argc: c_int,
    pub argv: *mut *mut c_char,
    pub envp: *mut *mut c_char,
    /// Shared with the child, which leaves `errno` there if it cannot start.
    failure: *mut c_int,
    /// crosscheck's process id.
    #[cfg(target_os = "linux")]
    owner: c_int,
}

impl Request {
    /// In the child: takes on the job's session, streams, directory and signal mask.
    pub unsafe fn enter(&self) {
        unsafe {
            libc::setsid();
            #[cfg(target_os = "linux")]
            {
                // The warden may be pinned to a core. Its parent's main thread is not.
                let mut cores: libc::cpu_set_t = zeroed();
                if libc::sched_getaffinity(self.owner, size_of::<libc::cpu_set_t>(), &mut cores) == 0 {
                    libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &cores);
                }
            }
            for (target, stream) in (0..).zip(self.streams) {
                libc::dup2(stream, target);
            }
            if self.kind == START_ON_TERMINAL {
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
            }
            if libc::chdir(self.dir) != 0 {
                self.fail(-errno());
            }
            libc::sigprocmask(libc::SIG_SETMASK, &zeroed(), null_mut());
        }
    }

    pub unsafe fn close_streams(&self) {
        for stream in self.streams {
            unsafe { libc::close(stream) };
        }
    }

    /// A negative code is about the directory.
    pub unsafe fn fail(&self, code: c_int) -> ! {
        unsafe {
            self.failure.write_volatile(code);
            libc::_exit(127)
        }
    }
}

/// Serves until the other end closes. Returns only in a child for which `start` gave 0.
pub unsafe fn serve(traced: bool, start: &mut dyn FnMut(&Request) -> c_int) -> Request {
    extern "C" fn wake(_: c_int) {}
    unsafe {
        let mut blocked = zeroed();
        libc::sigaddset(&mut blocked, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_SETMASK, &blocked, null_mut());
        libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
        let mut inbox = Inbox { buffer: null_mut(), size: 0, failure: map(4096, libc::MAP_SHARED).cast() };
        loop {
            let Some(request) = inbox.receive() else { libc::_exit(0) };
            if request.kind >= TERMINATE {
                continue;
            }
            request.failure.write_volatile(0);
            let child = start(&request);
            if child == 0 {
                return request;
            }
            let refusal = errno();
            request.close_streams();
            let reply = if child < 0 {
                [0, refusal, 0, 0]
            } else {
                let (status, killed) = inbox.await_child(child);
                let (leaked, survivors) = sweep(child, if killed { 0 } else { PATIENCE });
                [status, request.failure.read_volatile(), leaked, c_int::from(survivors)]
            };
            answer(traced, reply);
        }
    }
}

pub unsafe fn answer(traced: bool, reply: Reply) {
    unsafe {
        if traced {
            // One last traced call, so that a gap in the numbering before it shows.
            libc::access(c"".as_ptr(), 0);
        }
        libc::write(CONTROL, reply.as_ptr().cast(), size_of::<Reply>());
    }
}

struct Inbox {
    buffer: *mut u8,
    size: usize,
    failure: *mut c_int,
}

impl Inbox {
    unsafe fn receive(&mut self) -> Option<Request> {
        unsafe {
            let mut header: Header = [0; 4];
            let mut rights = [0usize; 8];
            let mut part = libc::iovec { iov_base: header.as_mut_ptr().cast(), iov_len: size_of::<Header>() };
            let mut message: libc::msghdr = zeroed();
            message.msg_iov = &mut part;
            message.msg_iovlen = 1;
            message.msg_control = rights.as_mut_ptr().cast();
            message.msg_controllen = size_of::<[usize; 8]>() as _;
            if libc::recvmsg(CONTROL, &mut message, libc::MSG_WAITALL | CLOSE_ON_EXEC)
                != size_of::<Header>() as isize
            {
                return None;
            }
            let streams =
                rights.as_ptr().cast::<u8>().add(size_of::<libc::cmsghdr>()).cast::<[c_int; 3]>().read();
            let [kind, length, argc, envc] = header;
            let (length, argc, envc) = (length as usize, argc as usize, envc as usize);

            // As the kernel lays it out: argv, null, envp, null, and an empty auxiliary vector.
            let table = (argc + envc + 4) * size_of::<usize>();
            if table + length > self.size {
                libc::munmap(self.buffer.cast(), self.size);
                self.size = (table + length).next_power_of_two().max(1 << 16);
                self.buffer = map(self.size, libc::MAP_PRIVATE);
            }
            let mut text = self.buffer.add(table).cast::<c_char>();
            if length > 0 && libc::recv(CONTROL, text.cast(), length, libc::MSG_WAITALL) != length as isize {
                return None;
            }
            let mut next = || {
                let string = text;
                text = text.add(libc::strlen(string) + 1);
                string
            };
            let argv = self.buffer.cast::<*mut c_char>();
            let (dir, program) = if length > 0 { (next(), next()) } else { (null_mut(), null_mut()) };
            for index in 0..argc + envc + 4 {
                let is_string = index != argc && index <= argc + envc;
                argv.add(index).write(if is_string { next() } else { null_mut() });
            }
            let envp = argv.add(argc + 1);
            Some(Request {
                kind,
                streams,
                dir,
                program,
                argc: argc as c_int,
                argv,
                envp,
                failure: self.failure,
                #[cfg(target_os = "linux")]
                owner: libc::getppid(),
            })
        }
    }

    /// The child's wait status, and whether we killed it.
    unsafe fn await_child(&mut self, child: c_int) -> (c_int, bool) {
        let mut killed = false;
        unsafe {
            loop {
                if pause(true, null()) {
                    let kind = self.receive().map(|request| request.kind);
                    killed |= kind != Some(TERMINATE);
                    signal_all(child, if killed { libc::SIGKILL } else { libc::SIGTERM });
                    if kind.is_none() {
                        // crosscheck itself is gone.
                        sweep(child, 0);
                        libc::_exit(0);
                    }
                }
                let mut status = 0;
                loop {
                    match libc::waitpid(-1, &mut status, libc::WNOHANG) {
                        ended if ended == child => return (status, killed),
                        ended if ended <= 0 => break,
                        _ => {}
                    }
                }
            }
        }
    }
}

/// Ends every descendant. Gives how many were there to kill, and whether any could not be.
unsafe fn sweep(leader: c_int, patience: u32) -> (c_int, bool) {
    let mut leaked = 0;
    unsafe {
        for tick in 0..patience + TICKS_TO_DIE {
            let mut ended = 1;
            while ended > 0 {
                ended = libc::waitpid(-1, null_mut(), libc::WNOHANG);
            }
            // Without a subreaper, orphans are found only through their process group.
            if ended < 0 && (cfg!(target_os = "linux") || libc::kill(-leader, 0) != 0) {
                return (leaked, false);
            }
            if tick >= patience {
                leaked = leaked.max(signal_all(leader, libc::SIGKILL)).max(1);
            }
            pause(false, &TICK);
        }
    }
    (leaked, true)
}

/// Signals the leader's group, and each of our children with its group. Counts the children.
unsafe fn signal_all(leader: c_int, signal: c_int) -> c_int {
    let mut list = [0u8; 16384];
    let (mut count, mut child) = (0, 0);
    unsafe {
        let length = libc::pread(CHILDREN, list.as_mut_ptr().cast(), list.len(), 0);
        libc::kill(-leader, signal);
        for byte in list.iter().take(length.max(0) as usize) {
            if byte.is_ascii_digit() {
                child = child * 10 + c_int::from(byte - b'0');
            } else if child > 1 {
                if child != leader || signal == libc::SIGKILL {
                    libc::kill(-child, signal);
                    libc::kill(child, signal);
                }
                (count, child) = (count + 1, 0);
            }
        }
    }
    count
}

/// Sleeps until a child changes, the time is up or, if `listen`, a request comes; true for that.
unsafe fn pause(listen: bool, timeout: *const libc::timespec) -> bool {
    let mut readable = [0u64; 16];
    readable[0] = u64::from(listen) << CONTROL;
    unsafe {
        libc::pselect(CONTROL + 1, readable.as_mut_ptr().cast(), null_mut(), null_mut(), timeout, &zeroed())
            > 0
    }
}

unsafe fn map(size: usize, sharing: c_int) -> *mut u8 {
    unsafe {
        let memory =
            libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, sharing | libc::MAP_ANON, -1, 0);
        if memory as isize == -1 {
            libc::_exit(1);
        }
        memory.cast()
    }
}

#[cfg(target_os = "linux")]
const CLOSE_ON_EXEC: c_int = libc::MSG_CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const CLOSE_ON_EXEC: c_int = 0;

pub unsafe fn errno() -> c_int {
    #[cfg(target_os = "linux")]
    return unsafe { *libc::__errno_location() };
    #[cfg(not(target_os = "linux"))]
    return unsafe { *libc::__error() };
}
