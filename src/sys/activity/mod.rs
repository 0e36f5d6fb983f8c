//! Whether a program waits for its terminal, from the system calls that its threads sleep in.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use rustix::process::Pid;

use super::pty::Activity;

/// A wait for more descriptors than this is not read.
const MOST_DESCRIPTORS: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    OnTerminal,
    Elsewhere,
    Running,
    /// In a call that is not known to be a wait.
    Unrecognised,
}

/// How a system call names what it waits for.
enum Wait {
    Read,
    Poll,
    Select,
    Epoll,
    NoDescriptor,
}

struct Thread {
    /// Its directory in `/proc`.
    dir: String,
    device: u64,
}

/// Looks at the processes of `group` below the session's `leader`. `device` is the terminal.
pub fn observe(leader: Pid, group: Pid, device: u64) -> Activity {
    match survey(leader, group, device) {
        Ok(activity) => activity,
        Err(error) if error.kind() == ErrorKind::PermissionDenied || !is_supported() => Activity::Unknown,
        // Something ended while we looked.
        Err(_) => Activity::Running,
    }
}

fn is_supported() -> bool {
    ["children", "syscall"].iter().all(|name| File::open(format!("/proc/thread-self/{name}")).is_ok())
}

fn survey(leader: Pid, group: Pid, device: u64) -> io::Result<Activity> {
    let threads = foreground(leader, group, device)?;
    // Threads are read one after another. The picture is whole only if none ran meanwhile.
    let clocks = || threads.iter().map(|thread| thread.read("schedstat").ok()).collect::<Vec<_>>();
    let before = (threads.len() > 1).then(clocks);
    let states = threads.iter().map(Thread::state).collect::<io::Result<Vec<_>>>()?;
    let is_running = states.contains(&State::Running) || before.is_some_and(|before| before != clocks());
    let is_unrecognised = states.contains(&State::Unrecognised);
    Ok(match states.contains(&State::OnTerminal) {
        true if is_running || is_unrecognised => Activity::Unclear,
        true => Activity::Waiting,
        false if is_running || states.is_empty() => Activity::Running,
        false if is_unrecognised => Activity::Unclear,
        false => Activity::Blocked,
    })
}

fn foreground(leader: Pid, group: Pid, device: u64) -> io::Result<Vec<Thread>> {
    let (mut threads, mut processes) = (Vec::new(), vec![leader]);
    while let Some(process) = processes.pop() {
        let is_in_front = rustix::process::getpgid(Some(process)) == Ok(group);
        // Jobs in the background come and go as they please.
        match threads_of(process, device, &mut processes) {
            Ok(own) if is_in_front => threads.extend(own),
            Err(error) if is_in_front || process == leader => return Err(error),
            _ => {}
        }
    }
    Ok(threads)
}

/// Also adds the process's children to `children`.
fn threads_of(process: Pid, device: u64, children: &mut Vec<Pid>) -> io::Result<Vec<Thread>> {
    let mut threads = Vec::new();
    for entry in fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()))? {
        let thread = Thread { dir: entry?.path().to_string_lossy().into_owned(), device };
        let listed = thread.read("children")?;
        children.extend(listed.split_whitespace().filter_map(|word| Pid::from_raw(word.parse().ok()?)));
        threads.push(thread);
    }
    Ok(threads)
}

impl Thread {
    fn open(&self, name: &str) -> io::Result<File> {
        File::open(format!("{}/{name}", self.dir))
    }

    fn read(&self, name: &str) -> io::Result<String> {
        // Through `take`, so that no call is spent on asking for a size that `/proc` does not know.
        let mut text = String::with_capacity(256);
        self.open(name)?.take(u64::MAX).read_to_string(&mut text)?;
        Ok(text)
    }

    fn state(&self) -> io::Result<State> {
        let line = match self.read("syscall") {
            // Only root may open the files of a process that has exited.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && self.has_exited() => "-1".into(),
            line => line?,
        };
        let mut words = line.split_whitespace();
        let number = match words.next().map(str::parse) {
            // In no call at all: stopped, or exited.
            Some(Ok(-1)) => return Ok(State::Elsewhere),
            Some(Ok(number)) => number,
            _ => return Ok(State::Running),
        };
        let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        let [first, second] = [argument(), argument()].map(Option::unwrap_or_default);
        let descriptors = match wait_of(number) {
            None => return Ok(State::Unrecognised),
            Some(Wait::NoDescriptor) => Vec::new(),
            Some(Wait::Read) => vec![first as i32],
            Some(Wait::Poll) => self.polled(first, u64::from(second as u32))?,
            Some(Wait::Select) => self.selected(second, u64::from(first as u32))?,
            Some(Wait::Epoll) => self.watched(first as i32)?,
        };
        let is_on_terminal = descriptors.into_iter().any(|descriptor| self.is_terminal(descriptor));
        Ok(if is_on_terminal { State::OnTerminal } else { State::Elsewhere })
    }

    fn has_exited(&self) -> bool {
        let is_zombie = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('Z'));
        self.read("stat").map_or(true, is_zombie)
    }

    fn memory(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; if address == 0 { 0 } else { length as usize }];
        self.open("mem")?.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }

    /// The descriptors to read in an array of `pollfd`.
    fn polled(&self, address: u64, count: u64) -> io::Result<Vec<i32>> {
        let bytes = self.memory(address, count.min(MOST_DESCRIPTORS) * 8)?;
        let to_read = |&[a, b, c, d, e, f, _, _]: &[u8; 8]| {
            let wants_input = i16::from_ne_bytes([e, f]) & (libc::POLLIN | libc::POLLRDNORM) != 0;
            wants_input.then(|| i32::from_ne_bytes([a, b, c, d]))
        };
        Ok(bytes.as_chunks().0.iter().filter_map(to_read).collect())
    }

    /// The descriptors in an `fd_set`.
    fn selected(&self, address: u64, count: u64) -> io::Result<Vec<i32>> {
        let bytes = self.memory(address, count.min(MOST_DESCRIPTORS).div_ceil(8))?;
        let is_set = |bit: &usize| bytes[bit / 8] & (1 << (bit % 8)) != 0;
        Ok((0..bytes.len() * 8).filter(is_set).map(|bit| bit as i32).collect())
    }

    /// The descriptors to read in an epoll set, from lines like `tfd: 0 events: 19 ...`.
    fn watched(&self, epoll: i32) -> io::Result<Vec<i32>> {
        let to_read = |line: &str| {
            let mut words = line.strip_prefix("tfd:")?.split_whitespace();
            let (descriptor, events) = (words.next()?, u32::from_str_radix(words.nth(1)?, 16).ok()?);
            descriptor.parse().ok().filter(|_| events & libc::EPOLLIN as u32 != 0)
        };
        Ok(self.read(&format!("fdinfo/{epoll}"))?.lines().filter_map(to_read).collect())
    }

    fn is_terminal(&self, descriptor: i32) -> bool {
        let dev_tty = rustix::fs::makedev(5, 0);
        fs::metadata(format!("{}/fd/{descriptor}", self.dir)).is_ok_and(|file| {
            file.file_type().is_char_device() && [self.device, dev_tty].contains(&file.rdev())
        })
    }
}

fn wait_of(number: libc::c_long) -> Option<Wait> {
    Some(match number {
        libc::SYS_read | libc::SYS_readv => Wait::Read,
        libc::SYS_ppoll => Wait::Poll,
        libc::SYS_pselect6 => Wait::Select,
        libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => Wait::Epoll,
        libc::SYS_futex | libc::SYS_nanosleep | libc::SYS_clock_nanosleep => Wait::NoDescriptor,
        libc::SYS_wait4 | libc::SYS_waitid => Wait::NoDescriptor,
        libc::SYS_rt_sigsuspend | libc::SYS_rt_sigtimedwait => Wait::NoDescriptor,
        libc::SYS_recvfrom | libc::SYS_recvmsg | libc::SYS_accept | libc::SYS_accept4 => Wait::NoDescriptor,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => Wait::Poll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select => Wait::Select,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => Wait::Epoll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_pause => Wait::NoDescriptor,
        _ => return None,
    })
}
