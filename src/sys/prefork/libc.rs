//! The part of glibc's interface that the preloaded library needs, for x86-64 and AArch64.
//! The library is built outside Cargo, where the `libc` crate is out of reach.

#![allow(non_camel_case_types, dead_code)]

use core::ffi::{c_char, c_int, c_ulong, c_void};

pub type sighandler_t = usize;
pub type sigset_t = [u64; 16];
pub type cpu_set_t = [u64; 16];

#[repr(C)]
pub struct timespec {
    pub tv_sec: i64,
    pub tv_nsec: i64,
}

#[repr(C)]
pub struct iovec {
    pub iov_base: *mut c_void,
    pub iov_len: usize,
}

#[repr(C)]
pub struct msghdr {
    pub msg_name: *mut c_void,
    pub msg_namelen: u32,
    pub msg_iov: *mut iovec,
    pub msg_iovlen: usize,
    pub msg_control: *mut c_void,
    pub msg_controllen: usize,
    pub msg_flags: c_int,
}

#[repr(C)]
pub struct cmsghdr {
    pub cmsg_len: usize,
    pub cmsg_level: c_int,
    pub cmsg_type: c_int,
}

pub const SIGKILL: c_int = 9;
pub const SIGTERM: c_int = 15;
pub const SIGCHLD: c_int = 17;
pub const SIG_SETMASK: c_int = 2;
pub const WNOHANG: c_int = 1;
pub const TIOCSCTTY: c_ulong = 0x540e;
pub const MSG_WAITALL: c_int = 0x100;
pub const MSG_CMSG_CLOEXEC: c_int = 0x4000_0000;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_ANON: c_int = 0x20;
pub const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub fn __errno_location() -> *mut c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn access(path: *const c_char, mode: c_int) -> c_int;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn close(fd: c_int) -> c_int;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dup(fd: c_int) -> c_int;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fork() -> c_int;
    pub fn getppid() -> c_int;
    pub fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn mmap(at: *mut c_void, size: usize, access: c_int, flags: c_int, fd: c_int, offset: i64) -> *mut c_void;
    pub fn munmap(at: *mut c_void, size: usize) -> c_int;
    pub fn pread(fd: c_int, buffer: *mut c_void, size: usize, offset: i64) -> isize;
    pub fn pselect(
        count: c_int,
        readable: *mut c_void,
        writable: *mut c_void,
        broken: *mut c_void,
        timeout: *const timespec,
        mask: *const sigset_t,
    ) -> c_int;
    pub fn recv(fd: c_int, buffer: *mut c_void, size: usize, flags: c_int) -> isize;
    pub fn recvmsg(fd: c_int, message: *mut msghdr, flags: c_int) -> isize;
    pub fn sched_getaffinity(pid: c_int, size: usize, cores: *mut cpu_set_t) -> c_int;
    pub fn sched_setaffinity(pid: c_int, size: usize, cores: *const cpu_set_t) -> c_int;
    pub fn setsid() -> c_int;
    pub fn sigaddset(set: *mut sigset_t, signal: c_int) -> c_int;
    pub fn signal(signal: c_int, handler: sighandler_t) -> sighandler_t;
    pub fn sigprocmask(how: c_int, set: *const sigset_t, old: *mut sigset_t) -> c_int;
    pub fn strlen(string: *const c_char) -> usize;
    pub fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn write(fd: c_int, buffer: *const c_void, size: usize) -> isize;
}
