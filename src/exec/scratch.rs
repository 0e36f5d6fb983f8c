//! A job's private directory: `work`, `home` and `tmp`. One that is left clean is used again,
//! because making and removing directories costs as much as a third of a tiny job.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bstr::{BString, ByteSlice};

use super::task::{PRIVATE, Seed, SeedContent};
use crate::sys::{self, files, files::Stamp};
use crate::{lock, paths};

pub const PARTS: [&str; 3] = ["work", "home", "tmp"];
/// Of a file that is planted from bytes, whatever the umask.
pub const SEED_MODE: u32 = 0o644;

/// The directory that holds all private directories of a run.
#[derive(Debug)]
pub struct ScratchSpace {
    dir: PathBuf,
    made: AtomicUsize,
}

impl ScratchSpace {
    pub fn new(parent: &Path) -> io::Result<Arc<Self>> {
        fs::create_dir_all(parent)?;
        let mut builder = tempfile::Builder::new();
        let dir = builder.prefix("crosscheck-").permissions(files::private_permissions());
        let dir = dir.tempdir_in(parent.canonicalize()?)?.keep();
        Ok(Arc::new(Self { dir, made: AtomicUsize::new(0) }))
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }
}

impl Drop for ScratchSpace {
    fn drop(&mut self) {
        _ = remove(&self.dir);
    }
}

/// One worker's clean directories.
#[derive(Debug)]
pub struct ScratchPool {
    space: Arc<ScratchSpace>,
    clean: Mutex<Vec<Private>>,
}

#[derive(Debug, Default)]
struct Private {
    path: PathBuf,
    /// Of the directory and its parts, when they were last known to be clean.
    stamps: Vec<(PathBuf, Stamp)>,
}

impl ScratchPool {
    pub fn new(space: Arc<ScratchSpace>) -> Arc<Self> {
        Arc::new(Self { space, clean: Mutex::default() })
    }

    pub fn take(self: &Arc<Self>) -> io::Result<Scratch> {
        let ready = lock(&self.clean).pop();
        let private = match ready {
            Some(private) => private,
            None => {
                // Names of one length keep the size of output from varying.
                let number = self.space.made.fetch_add(1, Ordering::Relaxed);
                let mut private =
                    Private { path: self.space.dir.join(format!("{number:04}")), stamps: Vec::new() };
                private.reset()?;
                private
            }
        };
        Ok(Scratch { private, pool: self.clone(), used: false })
    }
}

impl Private {
    fn changed(&self) -> impl Iterator<Item = usize> {
        (0..self.stamps.len()).filter(|index| {
            let (dir, stamp) = &self.stamps[*index];
            !fs::symlink_metadata(dir).is_ok_and(|metadata| Stamp::of(&metadata) == *stamp)
        })
    }

    fn reset(&mut self) -> io::Result<()> {
        let changed: Vec<usize> = self.changed().collect();
        if self.stamps.is_empty() || changed.contains(&0) {
            self.stamps.clear();
            remove(&self.path)?;
            let parts = PARTS.map(|part| self.path.join(part));
            parts.iter().try_for_each(fs::create_dir_all)?;
            let dirs = [self.path.clone()].into_iter().chain(parts);
            self.stamps = dirs.map(|dir| seal(&dir).map(|stamp| (dir, stamp))).collect::<io::Result<_>>()?;
            return Ok(());
        }
        for index in changed {
            let (dir, stamp) = &mut self.stamps[index];
            files::set_mode(dir, 0o755)?;
            fs::read_dir(&dir)?.try_for_each(|entry| remove(&entry?.path()))?;
            *stamp = seal(dir)?;
        }
        Ok(())
    }
}

/// Sets the mtime back, so that a change within the same clock tick still shows.
fn seal(dir: &Path) -> io::Result<Stamp> {
    let handle = File::open(dir)?;
    handle.set_modified(SystemTime::now() - Duration::from_secs(3))?;
    Ok(Stamp::of(&handle.metadata()?))
}

#[derive(Debug)]
pub struct Scratch {
    private: Private,
    pool: Arc<ScratchPool>,
    /// Something may have been written here.
    pub used: bool,
}

impl Scratch {
    pub fn path(&self) -> &[u8] {
        sys::bytes(&self.private.path)
    }

    pub fn work_dir(&self) -> PathBuf {
        self.private.path.join(PARTS[0])
    }

    pub fn is_untouched(&mut self) -> bool {
        self.used = self.used && self.private.changed().next().is_some();
        !self.used
    }

    /// Puts this directory's path in place of [`PRIVATE`].
    pub fn fill<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        if text.contains(&0) { text.replace(PRIVATE, self.path()).into() } else { text.into() }
    }

    pub fn fill_all(&self, texts: &[BString]) -> Vec<BString> {
        texts.iter().map(|text| self.fill(text).into_owned().into()).collect()
    }

    pub fn plant(&mut self, seed: &Seed) -> io::Result<()> {
        self.used = true;
        let path = paths::tidy(&self.work_dir().join(sys::path(&seed.path)));
        if seed.path.contains(&b'/') {
            self.make_parents(&path)?;
        }
        match &seed.content {
            SeedContent::Bytes(bytes) => {
                unlink(&path)?;
                fs::write(&path, self.fill(bytes))?;
                files::set_mode(&path, SEED_MODE)
            }
            SeedContent::Copy(from) => copy(&sys::path(from).canonicalize()?, &path, 0),
            SeedContent::Link(target) => {
                fs::metadata(sys::path(target))?;
                files::symlink(sys::path(target), &path)
            }
        }
    }

    /// Refuses a path that leads out, by its name or through a link: the user's files are there.
    fn make_parents(&self, path: &Path) -> io::Result<()> {
        let nearest = path.ancestors().skip(1).find_map(|dir| dir.canonicalize().ok());
        if !nearest.is_some_and(|dir| dir.starts_with(&self.private.path)) {
            return Err(io::Error::other("its path leads outside the scratch directory"));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)
    }

    /// Saves what the job left in its scratch directory. False if that is nothing.
    pub fn keep(&self, destination: &Path) -> io::Result<bool> {
        if fs::read_dir(self.work_dir())?.next().is_none() {
            return Ok(false);
        }
        destination.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(self.work_dir(), destination).or_else(|_| copy(&self.work_dir(), destination, 0))?;
        Ok(true)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut private = std::mem::take(&mut self.private);
        // One that cannot be cleaned is never used again.
        if !self.used || private.reset().is_ok() {
            lock(&self.pool.clean).push(private);
        }
    }
}

/// Takes a link away, so that what is put there next does not land in its target.
fn unlink(path: &Path) -> io::Result<()> {
    if path.is_symlink() { fs::remove_file(path) } else { Ok(()) }
}

/// Copies files, directories and links, and makes the copies writable. `depth` counts from the top.
fn copy(from: &Path, to: &Path, depth: usize) -> io::Result<()> {
    let metadata = fs::symlink_metadata(from)?;
    unlink(to)?;
    if metadata.is_symlink() {
        let target = fs::read_link(from)?;
        // A link that climbs out of what is copied would dangle, and look like a rejected program.
        let climbs_out = target.iter().take_while(|part| *part == "." || *part == "..");
        let climbs_out = climbs_out.filter(|part| *part == "..").count() >= depth;
        match from.canonicalize().ok().filter(|_| climbs_out) {
            Some(real) if real.is_file() => copy(&real, to, depth),
            real => files::symlink(real.unwrap_or(target), to),
        }
    } else if metadata.is_dir() {
        fs::create_dir_all(to)?;
        fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name), depth + 1)
        })
    } else if metadata.is_file() {
        fs::copy(from, to)?;
        files::make_writable(to, &metadata)
    } else {
        Ok(())
    }
}

/// Removes whatever is at `path`, even where a job took its own permissions away.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            files::make_writable(path, &metadata)?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Gives the private directory and the root the names that expectations use.
pub fn stabilize(text: &mut BString, private: &[u8], root: &[u8]) {
    if !text.contains(&b'/') {
        return;
    }
    if text.contains_str(private) {
        for (part, name) in [("/work", "$TMP"), ("/home", "$HOME"), ("/tmp", "$TMPDIR"), ("", "$TMP/..")] {
            replace_path(text, &[private, part.as_bytes()].concat(), name);
        }
    }
    if root != b"/" {
        replace_path(text, root, "$ROOT");
    }
}

/// Leaves alone a longer path that merely contains `path`, as `/usr/src2` does `/src`.
pub fn replace_path(text: &mut BString, path: &[u8], name: &str) {
    let continues = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (mut replaced, mut done) = (Vec::new(), 0);
    for start in text.find_iter(path) {
        let end = start + path.len();
        let word = text[..start].iter().rev().take(255).take_while(|byte| continues(byte)).count();
        let is_tail = word > 0 && text[..start - word].last() == Some(&b'/');
        if !is_tail && !text.get(end).is_some_and(continues) {
            replaced.extend_from_slice(&text[done..start]);
            replaced.extend_from_slice(name.as_bytes());
            done = end;
        }
    }
    if done > 0 {
        replaced.extend_from_slice(&text[done..]);
        *text = replaced.into();
    }
}
