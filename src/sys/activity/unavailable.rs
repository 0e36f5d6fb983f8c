//! For systems that do not show what a process waits for.

use rustix::process::Pid;

use super::pty::Activity;

pub fn observe(_leader: Pid, _group: Pid, _device: u64) -> Activity {
    Activity::Unknown
}
