//! A key-value store that may lose records and never returns a wrong one.
//!
//! Records are appended to one of several logs, each with a checksum. So there are no locks to wait
//! for, a torn write spoils only itself, and a run reads only the logs that it needs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::digest::{Digest, digest};
use crate::lock;

/// More would make a small first run wait for its files; fewer, one case of a large suite for its log.
const LOGS: u8 = 64;
const MAGIC: [u8; 3] = *b"\xc7\x0c\x01";
/// Magic, whether the value is in a file of its own, length, checksum, key.
const HEADER: usize = 3 + 1 + 4 + 8 + 16;
const LARGEST_INLINE: usize = 4096;
/// A log is written out when this much waits.
const FLUSH_AT: usize = 4096;

pub struct Store {
    dir: PathBuf,
    logs: Vec<Mutex<Option<Log>>>,
    written: AtomicU64,
}

#[derive(Default)]
struct Log {
    bytes: Vec<u8>,
    /// From the first bytes of a key to its newest record.
    index: HashMap<u32, u32>,
    records: usize,
    /// How many of the bytes are on disk.
    saved: usize,
}

impl Store {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, logs: (0..LOGS).map(|_| Mutex::default()).collect(), written: AtomicU64::new(0) }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        postcard::from_bytes(&self.get_bytes(key)?).ok()
    }

    pub fn put(&self, key: &Digest, value: &impl Serialize) {
        postcard::to_stdvec(value).iter().for_each(|bytes| self.put_bytes(key, bytes));
    }

    pub fn get_bytes(&self, key: &Digest) -> Option<Vec<u8>> {
        let (is_pointer, value) =
            self.log(key[0] % LOGS).as_ref()?.find(key).map(|(p, value)| (p, value.to_vec()))?;
        if !is_pointer {
            return Some(value);
        }
        let path = self.blob_path(&value);
        let Some(content) = fs::read(&path).ok().filter(|content| digest(content)[..] == value) else {
            _ = fs::remove_file(path);
            return None;
        };
        // Pruning goes by age, so a blob in use is kept young.
        let age = fs::metadata(&path).and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
        if age.is_ok_and(|age| age.is_ok_and(|age| age > Duration::from_secs(3600))) {
            _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(content)
    }

    pub fn put_bytes(&self, key: &Digest, value: &[u8]) {
        let pointer = (value.len() > LARGEST_INLINE).then(|| digest(value));
        // A blob that is there may be damaged.
        let is_stored = |path: &PathBuf| fs::read(path).is_ok_and(|stored| stored == value);
        if let Some(path) = pointer.map(|name| self.blob_path(&name)).filter(|path| !is_stored(path)) {
            self.written.fetch_add(value.len() as u64, Ordering::Relaxed);
            if replace(&path, value).is_err() {
                return;
            }
        }
        let value = pointer.as_ref().map_or(value, |name| name);
        let mut log = self.log(key[0] % LOGS);
        let Some(log) = log.as_mut().filter(|log| log.find(key) != Some((pointer.is_some(), value))) else {
            return;
        };
        log.append(key, pointer.is_some(), value);
        if log.bytes.len() - log.saved >= FLUSH_AT {
            self.save(key[0] % LOGS, log);
        }
    }

    /// Writes out what waits, and prunes if the store may have passed `limit` bytes.
    pub fn close(&self, limit: u64) {
        for (number, log) in (0..LOGS).zip(&self.logs) {
            lock(log).take().iter_mut().for_each(|log| self.save(number, log));
        }
        let written = self.written.swap(0, Ordering::Relaxed);
        let tally = self.dir.join("size");
        let known = fs::read_to_string(&tally).ok().and_then(|text| text.parse::<u64>().ok());
        match known.map(|size| size.saturating_add(written)).filter(|size| *size <= limit) {
            Some(_) if written == 0 => {}
            Some(size) => _ = fs::write(tally, size.to_string()),
            None if !self.dir.exists() => {}
            None => _ = fs::write(tally, self.prune(limit).to_string()),
        }
    }

    fn log(&self, number: u8) -> MutexGuard<'_, Option<Log>> {
        let mut log = lock(&self.logs[usize::from(number)]);
        log.get_or_insert_with(|| Log::parse(fs::read(self.log_path(number)).unwrap_or_default()));
        log
    }

    fn save(&self, number: u8, log: &mut Log) {
        if log.saved == log.bytes.len() {
            return;
        }
        self.written.fetch_add((log.bytes.len() - log.saved) as u64, Ordering::Relaxed);
        let path = self.log_path(number);
        // A failed write costs a later run some time, and nothing else.
        if log.records > 2 * log.index.len() + 32 {
            *log = Log::parse(log.newest(usize::MAX));
            _ = replace(&path, &log.bytes);
        } else {
            let open = || File::options().append(true).create(true).open(&path);
            let file = open().or_else(|_| fs::create_dir_all(&self.dir).and_then(|()| open()));
            _ = file.and_then(|mut file| file.write_all(&log.bytes[log.saved..]));
            log.saved = log.bytes.len();
        }
    }

    /// Brings the store well under the limit, dropping the oldest first. Gives its size.
    fn prune(&self, limit: u64) -> u64 {
        let list = |dir: &Path| -> Vec<(SystemTime, u64, PathBuf)> {
            let entries = fs::read_dir(dir).into_iter().flatten().flatten();
            let describe = |entry: fs::DirEntry| {
                let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            };
            entries.filter_map(describe).collect()
        };
        let size = |files: &[(SystemTime, u64, PathBuf)]| files.iter().map(|(_, size, _)| size).sum::<u64>();
        let (logs, mut blobs) = (list(&self.dir), list(&self.dir.join("blobs")));
        let mut total = size(&logs) + size(&blobs);
        if total <= limit {
            return total;
        }
        let goal = limit / 4 * 3;
        if size(&logs) > goal / 2 {
            for path in (0..LOGS).map(|number| self.log_path(number)).filter(|path| path.exists()) {
                let log = Log::parse(fs::read(&path).unwrap_or_default());
                _ = replace(&path, &log.newest((goal / 2 / u64::from(LOGS)) as usize));
            }
            total = size(&list(&self.dir)) + size(&blobs);
        }
        blobs.sort();
        for (_, size, path) in blobs {
            if total > goal && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
        total
    }

    fn log_path(&self, number: u8) -> PathBuf {
        self.dir.join(format!("{number:02x}"))
    }

    fn blob_path(&self, name: &[u8]) -> PathBuf {
        self.dir.join("blobs").join(crate::text::hex(name))
    }
}

impl Log {
    fn parse(bytes: Vec<u8>) -> Self {
        let mut log = Self { saved: bytes.len(), bytes, ..Self::default() };
        let mut at = 0;
        while at < log.bytes.len().min(u32::MAX as usize) {
            let next = log.record(at).map(|record| at + record.len());
            // A record that no other follows directly may be torn, with a good one inside it.
            match next.filter(|next| *next == log.bytes.len() || log.bytes[*next..].starts_with(&MAGIC)) {
                Some(next) => {
                    log.index.insert(slot(&log.bytes[at + 16..]), at as u32);
                    at = next;
                }
                None => at = log.bytes[at + 1..].find(MAGIC).map_or(usize::MAX, |skip| at + 1 + skip),
            }
            log.records += 1;
        }
        log
    }

    fn record(&self, at: usize) -> Option<&[u8]> {
        let rest = self.bytes.get(at..).filter(|rest| rest.starts_with(&MAGIC))?;
        let length = u32::from_le_bytes(*rest.get(4..)?.first_chunk()?);
        rest.get(..HEADER + length as usize)
    }

    fn find(&self, key: &Digest) -> Option<(bool, &[u8])> {
        let record = self.record(*self.index.get(&slot(key))? as usize)?;
        let is_sound = record[16..HEADER] == *key && record[8..16] == checksum(record[3], &record[16..]);
        is_sound.then(|| (record[3] == 1, &record[HEADER..]))
    }

    fn append(&mut self, key: &Digest, is_pointer: bool, value: &[u8]) {
        let Ok(at) = u32::try_from(self.bytes.len()) else { return };
        let (flag, body) = (u8::from(is_pointer), [key, value].concat());
        // Doubling would waste as much memory as a large run's records take.
        if self.bytes.capacity() - self.bytes.len() < HEADER + value.len() {
            self.bytes.reserve_exact(HEADER + value.len() + self.bytes.len() / 8);
        }
        for part in [&MAGIC[..], &[flag], &(value.len() as u32).to_le_bytes(), &checksum(flag, &body), &body]
        {
            self.bytes.extend_from_slice(part);
        }
        self.index.insert(slot(key), at);
        self.records += 1;
    }

    /// The newest live records that fit in `room` bytes.
    fn newest(&self, mut room: usize) -> Vec<u8> {
        let mut offsets: Vec<u32> = self.index.values().copied().collect();
        offsets.sort_unstable();
        let records = offsets.iter().rev().filter_map(|at| self.record(*at as usize));
        let mut kept: Vec<&[u8]> = records
            .take_while(|record| room.checked_sub(record.len()).map(|left| room = left).is_some())
            .collect();
        kept.reverse();
        kept.concat()
    }
}

fn slot(key: &[u8]) -> u32 {
    u32::from_le_bytes([key[1], key[2], key[3], key[4]])
}

fn checksum(flag: u8, body: &[u8]) -> [u8; 8] {
    let digest = digest(body);
    std::array::from_fn(|index| digest[index] ^ flag)
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    let create =
        || tempfile::Builder::new().permissions(crate::sys::files::default_permissions()).tempfile_in(dir);
    let mut file = create().or_else(|_| fs::create_dir_all(dir).and_then(|()| create()))?;
    file.write_all(content)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
