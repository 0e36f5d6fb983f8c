//! One action, from its upload to its reply.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    self as api, execution_client::ExecutionClient, execution_stage,
};
use bazel_remote_apis::google::longrunning::{
    CancelOperationRequest, Operation, operation, operations_client::OperationsClient,
};
use prost::Message;
use tonic::{Code, Status, Streaming};

use super::blobs::{Blob, Uploads};
use super::call::{Call, Fault, TRIES, check, within};
use super::server::Server;
use super::tree::Tree;
use super::wire::{self, Request};
use crate::text;

/// How often an action is started when it keeps getting lost or breaking.
const EXECUTIONS: u32 = 6;
/// A stream that lasted this long was cut for its age, not for a fault.
const HEALTHY_STREAM: Duration = Duration::from_secs(10);
const LONG_QUEUE: Duration = Duration::from_secs(20);
const TIME_TO_CANCEL: Duration = Duration::from_secs(2);

pub struct Action {
    digest: api::Digest,
    /// All that it refers to, and itself.
    pub blobs: Vec<Blob>,
}

pub struct Answer {
    pub reply: Vec<u8>,
    pub is_cached: bool,
}

impl Action {
    /// Has the executor answer `request`, among the files of `tree`.
    pub fn new(server: &Server, request: &Request, mut tree: Tree, is_cacheable: bool) -> Self {
        tree.add_file(wire::EXECUTOR, server.executor.clone(), true);
        tree.add_file(wire::REQUEST, Blob::of(wire::encode(request)), false);
        let mut blobs = Vec::new();
        let input_root_digest = Some(tree.seal(&mut blobs));
        let outputs = |is_used: bool| is_used.then(|| wire::REPLY.to_owned()).into_iter().collect();
        let platform = Some(server.platform.clone()).filter(|platform| !platform.properties.is_empty());
        #[allow(deprecated, reason = "older servers read only these fields")]
        let command = api::Command {
            arguments: vec![format!("./{}", wire::EXECUTOR), wire::ARGUMENT.into(), wire::VERSION.into()],
            output_paths: outputs(!server.lacks_output_paths),
            output_files: outputs(server.lacks_output_paths),
            platform: platform.clone(),
            ..Default::default()
        };
        let command = Blob::of(command.encode_to_vec());
        // No timeout: steps have their own, and their sum could pass what the server allows.
        let action = api::Action {
            command_digest: Some(command.digest.clone()),
            input_root_digest,
            do_not_cache: !is_cacheable,
            platform,
            ..Default::default()
        };
        let action = Blob::of(action.encode_to_vec());
        let digest = action.digest.clone();
        blobs.extend([command, action]);
        Self { digest, blobs }
    }
}

impl Call<'_> {
    pub fn perform(&self, action: &Action, mut skip_cache: bool, uploads: &Uploads) -> Result<Answer, Fault> {
        self.retry(EXECUTIONS, || {
            self.upload(&action.blobs, uploads)?;
            let answer = self.execute(action, skip_cache).and_then(|response| {
                // If this result turns out useless, the cache must not give it again.
                skip_cache |=
                    response.cached_result || response.result.as_ref().is_some_and(|r| r.exit_code != 0);
                self.unpack(response)
            });
            answer.map_err(|fault| match fault {
                // An input, an output or the operation is gone. Not every server says which.
                Fault::Refused(status)
                    if matches!(status.code(), Code::FailedPrecondition | Code::NotFound) =>
                {
                    self.server.ledger.forget(&action.blobs);
                    Fault::Transient(status)
                }
                other => other,
            })
        })
    }

    fn unpack(&self, response: api::ExecuteResponse) -> Result<Answer, Fault> {
        check(response.status).map_err(|status| match status.code() {
            Code::DeadlineExceeded => {
                Fault::Final("the action passed the server's time limit; lower `--remote-pack`".into())
            }
            Code::Cancelled => Fault::Refused(status),
            _ => status.into(),
        })?;
        let result = response.result.ok_or_else(|| Status::internal("it sent no result"))?;
        let reply = result.output_files.into_iter().find(|file| file.path == wire::REPLY);
        if let Some(file) = reply.filter(|_| result.exit_code == 0) {
            let reply = self.download(file.digest, file.contents)?;
            self.server.has_heard_of_workers.store(true, Ordering::Relaxed);
            return Ok(Answer { reply, is_cached: response.cached_result });
        }
        let stderr = self.download(result.stderr_digest, result.stderr_raw).unwrap_or_default();
        Err(Fault::Transient(Status::aborted(format!(
            "crosscheck gave no reply on the worker, and status {}: {}; \
             if the workers' platform differs, set `--remote-executor`",
            result.exit_code,
            text::tail(&stderr, 2).trim()
        ))))
    }

    /// Picks the operation up again when its stream breaks.
    fn execute(&self, action: &Action, skip_cache_lookup: bool) -> Result<api::ExecuteResponse, Fault> {
        let message = api::ExecuteRequest {
            instance_name: self.server.instance.clone(),
            action_digest: Some(action.digest.clone()),
            skip_cache_lookup,
            inline_output_files: vec![wire::REPLY.into()],
            ..Default::default()
        };
        let mut name = String::new();
        let response = self.retry(TRIES, || {
            loop {
                let started = Instant::now();
                match self.wait(self.attend(&message, &mut name)) {
                    Err(Fault::Transient(_)) if !name.is_empty() && started.elapsed() > HEALTHY_STREAM => {}
                    other => return other,
                }
            }
        });
        if matches!(response, Err(Fault::Interrupted | Fault::Final(_))) && !name.is_empty() {
            let mut client = OperationsClient::new(self.server.channel.clone());
            let cancelling = client.cancel_operation(self.server.request(CancelOperationRequest { name }));
            // A server need not offer this.
            _ = self.server.runtime.block_on(within(TIME_TO_CANCEL, cancelling));
        }
        response
    }

    /// Starts the operation, unless it has a `name` already, and follows it to its end.
    async fn attend(
        &self,
        message: &api::ExecuteRequest,
        name: &mut String,
    ) -> Result<api::ExecuteResponse, Fault> {
        let server = self.server;
        let mut client = ExecutionClient::new(server.channel.clone()).max_decoding_message_size(usize::MAX);
        let stream = match name.is_empty() {
            true => client.execute(server.request(message.clone())).await,
            false => {
                client.wait_execution(server.request(api::WaitExecutionRequest { name: name.clone() })).await
            }
        };
        let (mut stream, mut is_queued) = (stream?.into_inner(), false);
        while let Some(operation) = self.next_update(&mut stream, is_queued).await? {
            let metadata =
                operation.metadata.and_then(|any| api::ExecuteOperationMetadata::decode(&*any.value).ok());
            is_queued = metadata.is_some_and(|metadata| metadata.stage() == execution_stage::Value::Queued);
            *name = operation.name;
            match operation.result.filter(|_| operation.done) {
                Some(operation::Result::Response(any)) => {
                    let unreadable = |error| Fault::Final(format!("its response cannot be read: {error}"));
                    return api::ExecuteResponse::decode(&*any.value).map_err(unreadable);
                }
                Some(operation::Result::Error(status)) => {
                    return Ok(api::ExecuteResponse { status: Some(status), ..Default::default() });
                }
                None => {}
            }
        }
        Err(Status::unavailable("it closed the stream before the action had ended").into())
    }

    /// Some servers queue an action for ever if no worker fits it, so a long wait is mentioned.
    async fn next_update(
        &self,
        stream: &mut Streaming<Operation>,
        is_queued: bool,
    ) -> Result<Option<Operation>, Status> {
        if is_queued {
            if let Ok(update) = tokio::time::timeout(LONG_QUEUE, stream.message()).await {
                return update;
            }
            if !self.server.has_heard_of_workers.swap(true, Ordering::Relaxed) {
                eprintln!("note: still waiting for a worker; is there one that fits `--remote-platform`?");
            }
        }
        stream.message().await
    }
}
