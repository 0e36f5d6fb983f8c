//! Whether a program waits for its terminal, from the system calls that its threads sleep in.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use foldhash::HashMap;
use rustix::process::Pid;

use super::pty::Activity;

/// A wait for more descriptors than this is not read.
const MOST_DESCRIPTORS: u64 = 4096;
/// Every worker has a share of the limit on open files.
const MOST_OPEN: usize = 8;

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

/// Watches the processes of one terminal.
pub struct Observer {
    device: u64,
    /// Opening a file of `/proc` costs several times as much as reading it again.
    files: RefCell<HashMap<String, File>>,
}

struct Thread<'a> {
    observer: &'a Observer,
    /// Its directory in `/proc`.
    dir: String,
}

fn is_supported() -> bool {
    ["children", "syscall"].iter().all(|name| File::open(format!("/proc/thread-self/{name}")).is_ok())
}

impl Observer {
    pub fn new(device: u64) -> Self {
        Self { device, files: RefCell::default() }
    }

    /// Looks at the processes of `group` below the session's `leader`.
    pub fn observe(&self, leader: Pid, group: Pid) -> Activity {
        self.survey(leader, group).unwrap_or_else(|error| {
            // Most often, something ended or became another program while we looked.
            self.files.borrow_mut().clear();
            let is_hidden = error.kind() == ErrorKind::PermissionDenied || !is_supported();
            if is_hidden { Activity::Unknown } else { Activity::Running }
        })
    }

    fn survey(&self, leader: Pid, group: Pid) -> io::Result<Activity> {
        let threads = self.foreground(leader, group)?;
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

    fn foreground(&self, leader: Pid, group: Pid) -> io::Result<Vec<Thread<'_>>> {
        let (mut threads, mut processes) = (Vec::new(), vec![leader]);
        while let Some(process) = processes.pop() {
            let is_in_front = process == group || rustix::process::getpgid(Some(process)) == Ok(group);
            // Jobs in the background come and go as they please.
            match self.threads_of(process, &mut processes) {
                Ok(own) if is_in_front => threads.extend(own),
                Err(error) if is_in_front || process == leader => return Err(error),
                _ => {}
            }
        }
        Ok(threads)
    }

    /// Also adds the process's children to `children`.
    fn threads_of(&self, process: Pid, children: &mut Vec<Pid>) -> io::Result<Vec<Thread<'_>>> {
        let id = process.as_raw_nonzero();
        let tasks = format!("/proc/{id}/task");
        // Like any directory, it has two links and one for each directory in it.
        let dirs = match self.with_file(&tasks, File::metadata)?.nlink() {
            3 => vec![format!("{tasks}/{id}")],
            _ => fs::read_dir(&tasks)?
                .map(|entry| Ok(entry?.path().to_string_lossy().into_owned()))
                .collect::<io::Result<_>>()?,
        };
        let threads: Vec<Thread> = dirs.into_iter().map(|dir| Thread { observer: self, dir }).collect();
        for thread in &threads {
            let listed = thread.read("children")?;
            children.extend(listed.split_whitespace().filter_map(|word| Pid::from_raw(word.parse().ok()?)));
        }
        Ok(threads)
    }

    fn with_file<T>(&self, path: &str, act: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let mut files = self.files.borrow_mut();
        if !files.contains_key(path) {
            if files.len() >= MOST_OPEN {
                files.clear();
            }
            files.insert(path.to_owned(), File::open(path)?);
        }
        act(&files[path])
    }
}

impl Thread<'_> {
    /// One read gives these files whole, up to a page.
    fn read(&self, name: &str) -> io::Result<String> {
        let mut page = [0; 4096];
        let length =
            self.observer.with_file(&format!("{}/{name}", self.dir), |file| file.read_at(&mut page, 0))?;
        Ok(String::from_utf8_lossy(&page[..length]).into_owned())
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
        self.observer
            .with_file(&format!("{}/mem", self.dir), |file| file.read_exact_at(&mut bytes, address))?;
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
        Ok(fs::read_to_string(format!("{}/fdinfo/{epoll}", self.dir))?.lines().filter_map(to_read).collect())
    }

    fn is_terminal(&self, descriptor: i32) -> bool {
        let dev_tty = rustix::fs::makedev(5, 0);
        fs::metadata(format!("{}/fd/{descriptor}", self.dir)).is_ok_and(|file| {
            file.file_type().is_char_device() && [self.observer.device, dev_tty].contains(&file.rdev())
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
