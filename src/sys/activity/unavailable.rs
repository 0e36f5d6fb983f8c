//! For systems that do not show what a process waits for.

use rustix::process::Pid;

use super::pty::Activity;

pub struct Observer;

impl Observer {
    pub fn new(_device: u64) -> Self {
        Self
    }

    pub fn observe(&self, _leader: Pid, _group: Pid) -> Activity {
        Activity::Unknown
    }
}
