//! File attributes that the standard library leaves to each platform.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Serialize;

pub use std::os::unix::fs::symlink;

/// Changes whenever a file does: unlike the mtime, nobody can set the ctime back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    pub size: u64,
    modified: i64,
    changed: i64,
}

const NANOS: i64 = 1_000_000_000;

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(NANOS).wrapping_add(nanos);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Whether the clock has moved on far enough that a further edit must change the stamp.
    pub fn is_settled(&self) -> bool {
        let tick = Duration::from_millis(if self.changed % NANOS == 0 { 2100 } else { 25 });
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64);
        changed.elapsed().is_ok_and(|age| age > tick)
    }
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

/// The bits of the mode that bind this user, so that another umask gives the same value.
pub fn access(metadata: &Metadata) -> u32 {
    use std::sync::LazyLock;
    static USER: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());
    let mode = mode(metadata);
    if metadata.uid() == *USER { mode & 0o7711 } else { mode | metadata.gid().wrapping_mul(0o10000) }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Lets the owner change the file, and enter it if it is a directory.
pub fn make_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let needed = if metadata.is_dir() { 0o700 } else { 0o600 };
    if mode(metadata) & needed == needed { Ok(()) } else { set_mode(path, mode(metadata) | needed) }
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

/// The permissions of a new file of the user's, before the umask.
pub fn default_permissions() -> Permissions {
    Permissions::from_mode(0o666)
}

pub fn private_permissions() -> Permissions {
    Permissions::from_mode(0o700)
}

pub fn has_other_names(metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}
