//! Content to and from the server's store. Each blob is sent once.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    self as api, Digest, batch_update_blobs_request,
    content_addressable_storage_client::ContentAddressableStorageClient as Store,
};
use bazel_remote_apis::google::bytestream::{
    ReadRequest, WriteRequest, byte_stream_client::ByteStreamClient,
};
use foldhash::{HashMap, HashSet};
use ring::digest::{Context, SHA256};
use tonic::Status;

use super::call::{Call, Fault, PATIENCE, TRIES, check, within};
use super::server::uuid;
use crate::lock;

const CHUNK: usize = 1 << 20;
/// What a batch spends on each blob besides its content.
const FRAMING: usize = 128;
const MOST_DIGESTS: usize = 10_000;
const SLOWEST_BYTES_A_SECOND: u64 = 50_000;

#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Bytes(Arc<[u8]>),
    File(PathBuf),
}

/// For each blob, whether the server is known to have it. Whoever finds out holds its lock.
#[derive(Default)]
pub struct Ledger(Mutex<HashMap<Digest, Arc<Mutex<bool>>>>);

#[derive(Default)]
pub struct Uploads {
    pub blobs: AtomicUsize,
    pub bytes: AtomicU64,
}

impl Blob {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { digest: digest_of(&bytes), content: Content::Bytes(bytes.into()) }
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        let (mut file, mut context, mut size) = (File::open(path)?, Context::new(&SHA256), 0);
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = file.read(&mut buffer)? {
            context.update(&buffer[..length]);
            size += length;
        }
        Ok(Self { digest: finish(context, size), content: Content::File(path.to_owned()) })
    }

    fn size(&self) -> usize {
        self.digest.size_bytes as usize
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.content {
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::File(path) => Box::new(File::open(path)?),
        })
    }

    /// Not every server checks what it is sent, and a wrong blob would poison its store.
    fn read(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::with_capacity(self.size());
        let read = self.open().and_then(|mut content| content.read_to_end(&mut bytes));
        if read.is_ok() && digest_of(&bytes) == self.digest { Ok(bytes) } else { Err(self.changed()) }
    }

    fn changed(&self) -> Fault {
        let name = if let Content::File(path) = &self.content { path } else { Path::new("an input") };
        Fault::Final(format!("`{}` changed during the run", name.display()))
    }
}

fn digest_of(bytes: &[u8]) -> Digest {
    let mut context = Context::new(&SHA256);
    context.update(bytes);
    finish(context, bytes.len())
}

fn finish(context: Context, size: usize) -> Digest {
    let hash = crate::text::hex(context.finish().as_ref());
    Digest { hash, size_bytes: size as i64 }
}

impl Ledger {
    /// In one order, so that two threads can lock theirs.
    fn entries<'b>(&self, blobs: &'b [Blob]) -> Vec<(&'b Blob, Arc<Mutex<bool>>)> {
        // Every server has the empty blob.
        let mut blobs: Vec<&Blob> = blobs.iter().filter(|blob| blob.size() > 0).collect();
        blobs.sort_unstable_by_key(|blob| &blob.digest.hash);
        blobs.dedup_by_key(|blob| &blob.digest.hash);
        let mut known = lock(&self.0);
        blobs.into_iter().map(|blob| (blob, known.entry(blob.digest.clone()).or_default().clone())).collect()
    }

    /// The server may have evicted them.
    pub fn forget(&self, blobs: &[Blob]) {
        self.entries(blobs).iter().for_each(|(_, is_there)| *lock(is_there) = false);
    }
}

impl Call<'_> {
    /// Sends those that the server lacks.
    pub fn upload(&self, blobs: &[Blob], uploads: &Uploads) -> Result<(), Fault> {
        let entries = self.server.ledger.entries(blobs);
        let locked = entries.iter().map(|(blob, is_there)| (*blob, lock(is_there)));
        let mut unknown: Vec<_> = locked.filter(|(_, is_there)| !**is_there).collect();
        for group in unknown.chunks_mut(MOST_DIGESTS) {
            let missing = self.find_missing(group.iter().map(|(blob, _)| blob.digest.clone()).collect())?;
            let blobs = group.iter().map(|(blob, _)| *blob).filter(|blob| missing.contains(&blob.digest));
            for batch in batches(blobs, self.server.batch_limit) {
                match batch[..] {
                    [blob] if blob.size() + FRAMING > self.server.batch_limit => self.send_stream(blob)?,
                    _ => self.send_batch(&batch)?,
                }
                uploads.blobs.fetch_add(batch.len(), Ordering::Relaxed);
                uploads.bytes.fetch_add(batch.iter().map(|blob| blob.size() as u64).sum(), Ordering::Relaxed);
            }
            group.iter_mut().for_each(|(_, is_there)| **is_there = true);
        }
        Ok(())
    }

    fn find_missing(&self, blob_digests: Vec<Digest>) -> Result<HashSet<Digest>, Fault> {
        let server = self.server;
        let message = api::FindMissingBlobsRequest {
            instance_name: server.instance.clone(),
            blob_digests,
            digest_function: 0,
        };
        let answer = self.ask(|| async {
            Store::new(server.channel.clone()).find_missing_blobs(server.request(message.clone())).await
        });
        Ok(answer?.missing_blob_digests.into_iter().collect())
    }

    fn send_batch(&self, blobs: &[&Blob]) -> Result<(), Fault> {
        let server = self.server;
        let entry = |blob: &&Blob| {
            let digest = Some(blob.digest.clone());
            Ok(batch_update_blobs_request::Request { digest, data: blob.read()?, compressor: 0 })
        };
        let requests = blobs.iter().map(entry).collect::<Result<_, Fault>>()?;
        let mut message = api::BatchUpdateBlobsRequest {
            instance_name: server.instance.clone(),
            requests,
            digest_function: 0,
        };
        self.retry(TRIES, || {
            let mut store = Store::new(server.channel.clone());
            let sending = store.batch_update_blobs(server.request(message.clone()));
            let answer = self.wait(within(time_for(server.batch_limit), sending))?.into_inner();
            // Each blob has a status of its own, and only those that failed are sent again.
            let (mut stored, mut failure) = (HashSet::default(), None);
            for response in answer.responses {
                match check(response.status) {
                    Ok(()) => _ = stored.insert(response.digest),
                    Err(status) => failure = Some(status),
                }
            }
            message.requests.retain(|request| !stored.contains(&request.digest));
            failure.map_or(Ok(()), |status| Err(status.into()))
        })
    }

    fn send_stream(&self, blob: &Blob) -> Result<(), Fault> {
        self.retry(TRIES, || {
            let name = self.resource(&format!("uploads/{}/", uuid()), &blob.digest);
            let content = blob.open().map_err(|_| blob.changed())?;
            let has_changed = Arc::new(Mutex::new(false));
            let chunks = chunks(name, content, blob.digest.clone(), has_changed.clone());
            let mut client = ByteStreamClient::new(self.server.channel.clone());
            let sending = client.write(self.server.request(tokio_stream::iter(chunks)));
            let answer = self.wait(within(time_for(blob.size()), sending));
            if *lock(&has_changed) {
                return Err(blob.changed());
            }
            match answer?.into_inner().committed_size {
                size if size == blob.digest.size_bytes => Ok(()),
                size => Err(Status::data_loss(format!("it stored {size} of {} bytes", blob.size())).into()),
            }
        })
    }

    /// `inline` is what came with the digest, which may be all of it.
    pub fn download(&self, digest: Option<Digest>, inline: Vec<u8>) -> Result<Vec<u8>, Fault> {
        let Some(digest) = digest.filter(|digest| *digest != digest_of(&inline)) else { return Ok(inline) };
        let mut bytes = Vec::new();
        self.retry(TRIES, || {
            let (resource_name, read_offset) = (self.resource("", &digest), bytes.len() as i64);
            let request = self.server.request(ReadRequest { resource_name, read_offset, read_limit: 0 });
            let client = ByteStreamClient::new(self.server.channel.clone());
            let mut client = client.max_decoding_message_size(usize::MAX);
            self.wait(async {
                let mut stream = within(PATIENCE, client.read(request)).await?.into_inner();
                while bytes.len() as i64 <= digest.size_bytes
                    && let Some(chunk) = within(PATIENCE, stream.message()).await?
                {
                    bytes.extend(chunk.data);
                }
                Ok(())
            })?;
            let whole = Some(std::mem::take(&mut bytes)).filter(|bytes| digest_of(bytes) == digest);
            whole.ok_or_else(|| Status::data_loss("a download does not match its digest").into())
        })
    }

    fn resource(&self, prefix: &str, digest: &Digest) -> String {
        let instance = &self.server.instance;
        let slash = if instance.is_empty() { "" } else { "/" };
        format!("{instance}{slash}{prefix}blobs/{}/{}", digest.hash, digest.size_bytes)
    }
}

fn time_for(bytes: usize) -> Duration {
    PATIENCE + Duration::from_secs(bytes as u64 / SLOWEST_BYTES_A_SECOND)
}

/// A blob that fits no batch is alone in its group.
fn batches<'b>(blobs: impl Iterator<Item = &'b Blob>, limit: usize) -> Vec<Vec<&'b Blob>> {
    let (mut batches, mut room) = (Vec::<Vec<&Blob>>::new(), 0);
    for blob in blobs {
        let size = blob.size() + FRAMING;
        match batches.last_mut() {
            Some(batch) if size <= room => batch.push(blob),
            _ => {
                batches.push(vec![blob]);
                room = limit;
            }
        }
        room = room.saturating_sub(size);
    }
    batches
}

/// Stops short of finishing the write if the content is no longer what `digest` names.
fn chunks(
    mut name: String,
    mut content: Box<dyn Read + Send>,
    digest: Digest,
    has_changed: Arc<Mutex<bool>>,
) -> impl Iterator<Item = WriteRequest> {
    let (size, mut context) = (digest.size_bytes as usize, Context::new(&SHA256));
    (0..size).step_by(CHUNK).map_while(move |offset| {
        let mut data = vec![0; CHUNK.min(size - offset)];
        let is_read = content.read_exact(&mut data).is_ok();
        context.update(&data);
        let finish_write = offset + data.len() == size;
        if !is_read || (finish_write && finish(context.clone(), size) != digest) {
            *lock(&has_changed) = true;
            return None;
        }
        let resource_name = std::mem::take(&mut name);
        Some(WriteRequest { resource_name, write_offset: offset as i64, finish_write, data })
    })
}
