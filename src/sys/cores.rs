//! Keeps a worker and its wardens on one core. They hand each job back and forth several times,
//! and left alone the scheduler often queues the receiver on a busy core while this one idles.
//! Jobs are not pinned: a warden gives each the cores of crosscheck's main thread.

#[cfg(target_os = "linux")]
mod linux {
    use rustix::process::Pid;
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    /// Only a worker for each core fills the machine evenly, whatever else runs on it.
    pub fn can_pin(workers: usize) -> bool {
        workers > 1 && sched_getaffinity(None).is_ok_and(|cores| cores.count() as usize == workers)
    }

    /// Pins this thread, and so the wardens that it starts.
    pub fn pin(worker: usize) {
        let Ok(cores) = sched_getaffinity(None) else { return };
        let mut one = CpuSet::new();
        (0..CpuSet::MAX_CPU).filter(|core| cores.is_set(*core)).nth(worker).inspect(|core| one.set(*core));
        _ = sched_setaffinity(None, &one);
    }

    /// Gives a process this thread's cores.
    pub fn share_with(process: u32) {
        let Some(process) = Pid::from_raw(process as i32) else { return };
        _ = sched_getaffinity(None).and_then(|cores| sched_setaffinity(Some(process), &cores));
    }
}

#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(not(target_os = "linux"))]
mod other {
    pub fn can_pin(_workers: usize) -> bool {
        false
    }

    pub fn pin(_worker: usize) {}

    pub fn share_with(_process: u32) {}
}

#[cfg(not(target_os = "linux"))]
pub use other::*;
