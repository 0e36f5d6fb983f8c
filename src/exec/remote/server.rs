//! The connection to a server, which lasts for one command.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    self as api, capabilities_client::CapabilitiesClient, digest_function,
};
use prost::Message;
use tokio::runtime::Runtime;
use tonic::metadata::{BinaryMetadataValue, MetadataMap};
use tonic::transport::Channel;
use tonic::{Code, Request};

use super::blobs::{Blob, Ledger};
use super::call::{Call, Fault, root_cause};
use super::settings::{CONNECT_TIMEOUT, Settings};
use super::wire::VERSION;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::signals::Cancel;
use crate::text;

/// gRPC's usual limit on a message is 4 MiB, whatever the server says of batches.
const LARGEST_BATCH: usize = 3 << 20;
const TRIES_TO_GREET: u32 = 5;

pub struct Server {
    url: String,
    pub(super) runtime: Runtime,
    pub(super) channel: Channel,
    headers: MetadataMap,
    pub(super) secrets: Vec<String>,
    /// The client's key, which is never shipped.
    pub(super) key: Option<PathBuf>,
    pub(super) instance: String,
    pub(super) platform: api::Platform,
    pub(super) executor: Blob,
    pub(super) batch_limit: usize,
    /// It predates version 2.1 of the protocol.
    pub(super) lacks_output_paths: bool,
    pub(super) ledger: Ledger,
    /// Retrying has lately been of no use, so other calls need not wait as long.
    pub(super) is_down: AtomicBool,
    /// An action has ended, or the user was told that none has.
    pub(super) has_heard_of_workers: AtomicBool,
    /// The most jobs in one action.
    pub pack: usize,
}

impl Server {
    /// `None` unless the settings name one.
    pub fn connect(settings: &Settings, cancel: &Cancel) -> Result<Option<Self>> {
        let Some(url) = &settings.remote else { return Ok(None) };
        let (endpoint, mut headers) = (settings.endpoint(url)?, settings.headers()?);
        let platform = settings.platform()?;
        headers.insert_bin("build.bazel.remote.execution.v2.requestmetadata-bin", introduction());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let runtime = runtime.map_err(|error| Diagnostic::io("start", "the remote client", &error))?;
        let unreachable = |why| Diagnostic::new(format!("cannot reach {url}: {why}"));
        let channel = runtime
            .block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await })
            .map_err(|_| unreachable(format!("no answer in {}", text::seconds(CONNECT_TIMEOUT))))?
            .map_err(|error| unreachable(root_cause(&error)))?;
        let mut server = Self {
            url: url.clone(),
            runtime,
            channel,
            headers,
            secrets: settings.secrets(),
            key: settings.remote_key.as_ref().and_then(|file| file.canonicalize().ok()),
            instance: settings.remote_instance.clone().unwrap_or_default(),
            platform,
            executor: executor(settings)?,
            batch_limit: LARGEST_BATCH,
            lacks_output_paths: false,
            ledger: Ledger::default(),
            is_down: AtomicBool::new(false),
            has_heard_of_workers: AtomicBool::new(false),
            pack: settings.remote_pack.map_or(256, usize::from),
        };
        server.greet(cancel).map_err(|fault| Diagnostic::new(server.describe(&fault)))?;
        Ok(Some(server))
    }

    fn greet(&mut self, cancel: &Cancel) -> Result<(), Fault> {
        let call = Call { server: self, cancel };
        let answer = call.retry(TRIES_TO_GREET, || {
            let mut client = CapabilitiesClient::new(self.channel.clone());
            let request = self.request(api::GetCapabilitiesRequest { instance_name: self.instance.clone() });
            let answer = call.wait(async {
                Ok(tokio::time::timeout(CONNECT_TIMEOUT, client.get_capabilities(request)).await)
            });
            Ok(answer?.map_err(|_| Fault::Final("it does not answer".into()))??.into_inner())
        });
        let capabilities = match answer {
            Err(Fault::Refused(status)) if status.code() == Code::Unimplemented => return Ok(()),
            other => other?,
        };
        if !capabilities.execution_capabilities.is_some_and(|execution| execution.exec_enabled) {
            return Err(Fault::Final("it is only a cache, and runs no actions".into()));
        }
        let cache = capabilities.cache_capabilities.unwrap_or_default();
        if !cache.digest_functions.is_empty()
            && !cache.digest_functions().any(|f| f == digest_function::Value::Sha256)
        {
            return Err(Fault::Final("it does not take SHA-256 digests".into()));
        }
        if let Ok(limit @ 1..) = usize::try_from(cache.max_batch_total_size_bytes) {
            self.batch_limit = limit.min(LARGEST_BATCH);
        }
        self.lacks_output_paths = capabilities.high_api_version.is_some_and(|v| (v.major, v.minor) < (2, 1));
        Ok(())
    }

    pub(super) fn request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.headers.clone(), Default::default(), message)
    }

    /// Safe to show, even if the server quotes a credential back.
    pub(super) fn describe(&self, fault: &Fault) -> String {
        let message = self.secrets.iter().fold(fault.to_string(), |text, secret| text.replace(secret, "***"));
        text::brief(format!("remote execution on {} failed: {message}", self.url).as_bytes(), 600)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.url)
    }
}

fn executor(settings: &Settings) -> Result<Blob> {
    let file = settings.remote_executor.clone().map_or_else(std::env::current_exe, Ok);
    let file = file.map_err(|error| Diagnostic::io("find", "crosscheck itself", &error))?;
    Blob::of_file(&file).map_err(|error| Diagnostic::io("read", file.display(), &error))
}

/// Lets a server group the actions of one command.
fn introduction() -> BinaryMetadataValue {
    let tool = api::ToolDetails { tool_name: "crosscheck".into(), tool_version: VERSION.into() };
    let metadata =
        api::RequestMetadata { tool_details: Some(tool), tool_invocation_id: uuid(), ..Default::default() };
    BinaryMetadataValue::from_bytes(&metadata.encode_to_vec())
}

/// Of version 4.
pub(super) fn uuid() -> String {
    let mut bytes = [0; 16];
    // fastrand's own seed is the time and the thread, which two machines can share.
    _ = ring::rand::SecureRandom::fill(&ring::rand::SystemRandom::new(), &mut bytes);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
