//! The system calls that name files, and the filter that stops at them.

use libc::{c_long, sock_filter};

use super::Effect::{self, Create, Execute, Inspect, Open, ReadLink, Remove, Write};

/// Which arguments name a file.
#[derive(Clone, Copy)]
pub struct Operand {
    pub dir: Option<usize>,
    pub path: Option<usize>,
    pub follow: Follow,
    pub effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Follow {
    Yes,
    No,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
    /// This argument has `open`'s flags, which also tell a read from a write.
    ByOpenFlags(usize),
    /// This argument points to them.
    ByOpenHow(usize),
}

#[derive(Clone, Copy)]
pub enum Meaning {
    One(Operand),
    Two(Operand, Operand),
    ChangeDirectory(Operand),
    Socket,
    Connect,
    Prctl,
    Opaque(&'static str),
}

const fn plain(path: usize, follow: Follow, effect: Effect) -> Operand {
    Operand { dir: None, path: Some(path), follow, effect }
}

const fn at(dir: usize, follow: Follow, effect: Effect) -> Operand {
    Operand { dir: Some(dir), path: Some(dir + 1), follow, effect }
}

const fn descriptor(effect: Effect) -> Operand {
    Operand { dir: Some(0), path: None, follow: Follow::Yes, effect }
}

use Follow::{ByFlags, ByOpenFlags, ByOpenHow, No, Yes};
use Meaning::{One, Two};

const FCHMODAT2: c_long = 452;
/// Calls above this one are newer than this table.
const LAST_KNOWN: u32 = 462;

pub fn meaning(number: c_long) -> Option<Meaning> {
    Some(match number {
        libc::SYS_openat => One(at(0, ByOpenFlags(2), Open)),
        libc::SYS_openat2 => One(at(0, ByOpenHow(2), Open)),
        libc::SYS_newfstatat | libc::SYS_faccessat2 => One(at(0, ByFlags(3), Inspect)),
        libc::SYS_statx => One(at(0, ByFlags(2), Inspect)),
        libc::SYS_faccessat => One(at(0, Yes, Inspect)),
        libc::SYS_readlinkat => One(at(0, No, ReadLink)),
        libc::SYS_execve => One(plain(0, Yes, Execute)),
        libc::SYS_execveat => One(at(0, ByFlags(4), Execute)),
        libc::SYS_chdir => Meaning::ChangeDirectory(plain(0, Yes, Inspect)),
        libc::SYS_fchdir => Meaning::ChangeDirectory(descriptor(Inspect)),
        libc::SYS_statfs | libc::SYS_getxattr | libc::SYS_listxattr => One(plain(0, Yes, Inspect)),
        libc::SYS_lgetxattr | libc::SYS_llistxattr => One(plain(0, No, Inspect)),
        libc::SYS_inotify_add_watch => One(plain(1, Yes, Inspect)),
        libc::SYS_truncate | libc::SYS_setxattr | libc::SYS_removexattr => One(plain(0, Yes, Write)),
        libc::SYS_lsetxattr | libc::SYS_lremovexattr => One(plain(0, No, Write)),
        libc::SYS_fchmod | libc::SYS_fchown | libc::SYS_fsetxattr | libc::SYS_fremovexattr => {
            One(descriptor(Write))
        }
        libc::SYS_mkdirat | libc::SYS_mknodat => One(at(0, No, Create)),
        libc::SYS_unlinkat => One(at(0, No, Remove)),
        libc::SYS_fchmodat => One(at(0, Yes, Write)),
        libc::SYS_utimensat | FCHMODAT2 => One(at(0, ByFlags(3), Write)),
        libc::SYS_fchownat => One(at(0, ByFlags(4), Write)),
        libc::SYS_symlinkat => One(at(1, No, Write)),
        libc::SYS_linkat => Two(at(0, Yes, Write), at(2, No, Write)),
        libc::SYS_renameat | libc::SYS_renameat2 => Two(at(0, No, Write), at(2, No, Write)),
        libc::SYS_socket => Meaning::Socket,
        libc::SYS_connect => Meaning::Connect,
        libc::SYS_prctl => Meaning::Prctl,
        libc::SYS_bind => Meaning::Opaque("it listens on a socket"),
        libc::SYS_io_uring_setup => Meaning::Opaque("it uses io_uring"),
        libc::SYS_seccomp => Meaning::Opaque("it filters system calls itself"),
        libc::SYS_shmget | libc::SYS_semget | libc::SYS_msgget | libc::SYS_mq_open | libc::SYS_keyctl => {
            Meaning::Opaque("it shares state with other processes")
        }
        libc::SYS_mount
        | libc::SYS_umount2
        | libc::SYS_chroot
        | libc::SYS_pivot_root
        | libc::SYS_unshare
        | libc::SYS_setns
        | libc::SYS_open_tree
        | libc::SYS_move_mount
        | libc::SYS_fsopen
        | libc::SYS_name_to_handle_at
        | libc::SYS_open_by_handle_at => Meaning::Opaque("it changes its view of the file system"),
        _ => return legacy(number),
    })
}

#[cfg(target_arch = "x86_64")]
fn legacy(number: c_long) -> Option<Meaning> {
    Some(match number {
        libc::SYS_open => One(plain(0, ByOpenFlags(1), Open)),
        libc::SYS_stat | libc::SYS_access => One(plain(0, Yes, Inspect)),
        libc::SYS_lstat => One(plain(0, No, Inspect)),
        libc::SYS_readlink => One(plain(0, No, ReadLink)),
        libc::SYS_creat | libc::SYS_chmod | libc::SYS_chown | libc::SYS_utime | libc::SYS_utimes => {
            One(plain(0, Yes, Write))
        }
        libc::SYS_mkdir | libc::SYS_mknod => One(plain(0, No, Create)),
        libc::SYS_rmdir | libc::SYS_unlink => One(plain(0, No, Remove)),
        libc::SYS_lchown => One(plain(0, No, Write)),
        libc::SYS_futimesat => One(at(0, Yes, Write)),
        libc::SYS_symlink => One(plain(1, No, Write)),
        libc::SYS_link | libc::SYS_rename => Two(plain(0, No, Write), plain(1, No, Write)),
        _ => return None,
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn legacy(_: c_long) -> Option<Meaning> {
    None
}

/// `AUDIT_ARCH_*` of this build.
pub const ARCH: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

/// Stops at every call that has a meaning, at newer ones, and at those of another ABI.
pub fn filter() -> Vec<sock_filter> {
    let numbers: Vec<u32> =
        (0..=LAST_KNOWN).filter(|number| meaning(c_long::from(*number)).is_some()).collect();
    let op =
        |code: u32, k, jt: usize, jf: usize| sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k };
    let load = |offset| op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let (equal, above) = (libc::BPF_JMP | libc::BPF_JEQ, libc::BPF_JMP | libc::BPF_JGT);
    let count = numbers.len();
    let mut program =
        vec![load(4), op(equal, ARCH, 0, count + 3), load(0), op(above, LAST_KNOWN, count + 1, 0)];
    program.extend(numbers.iter().enumerate().map(|(index, number)| op(equal, *number, count - index, 0)));
    program.push(op(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0));
    program.push(op(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0));
    program
}
