//! A small server on loopback. It really runs actions, checks what it is sent, and fails on demand.

mod services;

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use bazel_remote_apis::build::bazel::remote::execution::v2::{self as api, Digest};
use bazel_remote_apis::google::{longrunning::Operation, protobuf, rpc};
use bstr::ByteSlice;
use prost::Message;
use tempfile::TempDir;
use tonic::transport::{Server, ServerTlsConfig, server::TcpIncoming};
use tonic::{Code, Status};

use crate::support::{BINARY, Project, Run};

pub const BATCH_LIMIT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The call fails.
    Refuse(Code),
    /// The call fails, and asks for a delay of an hour.
    Postpone,
    /// The stream ends before the operation has.
    Cut,
    /// The operation stays queued.
    Hang,
    /// The operation ends with this status.
    End(Code),
    /// The store loses everything first.
    Evict,
    /// The sandbox cannot start the command.
    Break,
    /// A download has a wrong byte.
    Corrupt,
    /// One blob of a batch is not stored.
    Drop,
}

#[derive(Default)]
pub struct State {
    pub blobs: HashMap<Digest, Vec<u8>>,
    /// Every blob that a client sent.
    pub uploads: Vec<Digest>,
    pub results: HashMap<Digest, api::ActionResult>,
    /// The method of each call.
    pub calls: Vec<&'static str>,
    pub executions: Vec<api::ExecuteRequest>,
    /// How many actions really ran.
    pub runs: usize,
    pub instance: String,
    /// The `authorization` that every call must have.
    pub credential: Option<String>,
    faults: HashMap<&'static str, VecDeque<Fault>>,
    operations: HashMap<String, Operation>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

pub struct Mock {
    shared: Shared,
    pub url: String,
    /// Holds a script that starts the binary, which is quicker to send than the binary.
    dir: TempDir,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Mock {
    pub fn start() -> Self {
        Self::serve(Server::builder(), "grpc")
    }

    pub fn with_tls(tls: ServerTlsConfig) -> Self {
        Self::serve(Server::builder().tls_config(tls).unwrap(), "grpcs")
    }

    fn serve(server: Server, scheme: &str) -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (shared, dir) = (Shared::default(), tempfile::tempdir().unwrap());
        let incoming = runtime.block_on(async { TcpIncoming::bind(([127, 0, 0, 1], 0).into()) }).unwrap();
        let url = format!("{scheme}://{}", incoming.local_addr().unwrap());
        let incoming = incoming.with_nodelay(Some(true));
        runtime.spawn(services::route(server, &shared).serve_with_incoming(incoming));
        let script = format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_quote(BINARY).unwrap());
        fs::write(dir.path().join("executor"), script).unwrap();
        Self { shared, url, dir, runtime: Some(runtime) }
    }

    pub fn stop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }

    pub fn options(&self) -> String {
        format!("--remote {} --remote-executor {}/executor", self.url, self.dir.path().display())
    }

    pub fn run(&self, project: &Project, arguments: &str) -> Run {
        project.run(&format!("{arguments} {}", self.options()))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }

    /// For the next calls of `method`, one each.
    pub fn inject(&self, method: &'static str, faults: &[Fault]) {
        self.state().faults.entry(method).or_default().extend(faults);
    }

    pub fn count(&self, method: &str) -> usize {
        self.state().calls.iter().filter(|call| **call == method).count()
    }

    pub fn has_seen(&self, text: &str) -> bool {
        self.state().blobs.values().any(|blob| blob.contains_str(text))
    }
}

fn digest_of(bytes: &[u8]) -> Digest {
    let hash = ring::digest::digest(&ring::digest::SHA256, bytes);
    let hash = hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    Digest { hash, size_bytes: bytes.len() as i64 }
}

fn any(kind: &str, value: Vec<u8>) -> protobuf::Any {
    protobuf::Any { type_url: format!("type.googleapis.com/{kind}"), value }
}

fn status(code: Code) -> rpc::Status {
    rpc::Status { code: code as i32, message: "injected".into(), details: Vec::new() }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Logs a call and checks its credential. Gives the fault that it is to have.
    fn admit<T>(&self, method: &'static str, request: &tonic::Request<T>) -> Result<Option<Fault>, Status> {
        let mut state = self.state();
        state.calls.push(method);
        let given = request.metadata().get("authorization").map(|value| value.to_str().unwrap());
        if state.credential.is_some() && given != state.credential.as_deref() {
            return Err(Status::unauthenticated(format!("{given:?} is not known here")));
        }
        let fault = state.faults.get_mut(method).and_then(VecDeque::pop_front);
        match fault {
            Some(Fault::Refuse(code)) => return Err(Status::new(code, "injected")),
            Some(Fault::Postpone) => {
                let mut info = vec![1 << 3 | 2];
                info.extend(protobuf::Duration { seconds: 3600, nanos: 0 }.encode_length_delimited_to_vec());
                let details = rpc::Status {
                    details: vec![any("google.rpc.RetryInfo", info)],
                    ..status(Code::Unavailable)
                };
                return Err(Status::with_details(Code::Unavailable, "later", details.encode_to_vec().into()));
            }
            Some(Fault::Evict) => state.blobs.clear(),
            _ => {}
        }
        Ok(fault)
    }

    fn check_instance(&self, name: &str) -> Result<(), Status> {
        if self.state().instance == name { Ok(()) } else { Err(Status::invalid_argument("no such instance")) }
    }

    fn put(&self, bytes: Vec<u8>) -> Digest {
        let digest = digest_of(&bytes);
        self.state().blobs.insert(digest.clone(), bytes);
        digest
    }

    fn accept(&self, hash: &str, bytes: Vec<u8>) -> Result<(), Status> {
        let digest = self.put(bytes);
        self.state().uploads.push(digest.clone());
        if digest.hash == hash { Ok(()) } else { Err(Status::invalid_argument("wrong digest")) }
    }

    fn get(&self, digest: &Option<Digest>) -> Result<Vec<u8>, Code> {
        let Some(digest) = digest.as_ref().filter(|digest| digest.size_bytes > 0) else {
            return Ok(Vec::new());
        };
        self.state().blobs.get(digest).cloned().ok_or(Code::FailedPrecondition)
    }

    fn message<T: Message + Default>(&self, digest: &Option<Digest>) -> Result<T, Code> {
        Ok(T::decode(&self.get(digest)?[..]).unwrap())
    }

    fn stage(&self, digest: &Option<Digest>, dir: &Path) -> Result<(), Code> {
        let directory: api::Directory = self.message(digest)?;
        assert!(directory.files.is_sorted_by_key(|file| &file.name));
        fs::create_dir_all(dir).unwrap();
        for file in directory.files {
            fs::write(dir.join(&file.name), self.get(&file.digest)?).unwrap();
            let mode = if file.is_executable { 0o555 } else { 0o444 };
            fs::set_permissions(dir.join(&file.name), fs::Permissions::from_mode(mode)).unwrap();
        }
        directory.directories.iter().try_for_each(|child| self.stage(&child.digest, &dir.join(&child.name)))
    }

    fn respond(
        &self,
        request: &api::ExecuteRequest,
        fault: Option<Fault>,
    ) -> Result<api::ExecuteResponse, Code> {
        let key = request.action_digest.clone().unwrap();
        let action: api::Action = self.message(&request.action_digest)?;
        let cached = self.state().results.get(&key).cloned().filter(|_| !request.skip_cache_lookup);
        let cached_result = cached.is_some();
        let result = match (fault, cached) {
            (Some(Fault::End(code)), _) => return Err(code),
            (_, Some(result)) => result,
            (Some(Fault::Break), _) => {
                api::ActionResult { exit_code: 1, stderr_raw: b"no sandbox".into(), ..Default::default() }
            }
            _ => self.run(&action)?,
        };
        // Failures too, as some servers do.
        if !action.do_not_cache {
            self.state().results.insert(key, result.clone());
        }
        Ok(api::ExecuteResponse { result: Some(result), cached_result, ..Default::default() })
    }

    fn run(&self, action: &api::Action) -> Result<api::ActionResult, Code> {
        let (command, dir) =
            (self.message::<api::Command>(&action.command_digest)?, tempfile::tempdir().unwrap());
        self.stage(&action.input_root_digest, dir.path())?;
        self.state().runs += 1;
        let mut executor = Command::new("/bin/sh");
        let output = executor.args(&command.arguments).current_dir(&dir).env_clear().output().unwrap();
        let output_file = |path: &String| {
            let digest = Some(self.put(fs::read(dir.path().join(path)).ok()?));
            Some(api::OutputFile { path: path.clone(), digest, ..Default::default() })
        };
        Ok(api::ActionResult {
            output_files: command.output_paths.iter().filter_map(output_file).collect(),
            exit_code: output.status.code().unwrap_or(128),
            stderr_digest: Some(self.put(output.stderr)),
            ..Default::default()
        })
    }
}
