//! The mock's gRPC methods.

use std::pin::Pin;

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    self as api, capabilities_server::*, content_addressable_storage_server::*, execution_server::*,
};
use bazel_remote_apis::google::bytestream::{self, byte_stream_server::*};
use bazel_remote_apis::google::longrunning::{self, Operation, operation, operations_server::*};
use bazel_remote_apis::google::protobuf::Empty;
use prost::Message;
use tokio_stream::{Stream, StreamExt};
use tonic::transport::{Server, server::Router};
use tonic::{Code, Request, Response, Status, Streaming};

use super::{BATCH_LIMIT, Fault, Shared, any, status};

type Answer<T> = Result<Response<T>, Status>;
type Items<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

pub fn route(mut server: Server, shared: &Shared) -> Router {
    server
        .add_service(CapabilitiesServer::new(shared.clone()))
        .add_service(ContentAddressableStorageServer::new(shared.clone()))
        .add_service(ByteStreamServer::new(shared.clone()))
        .add_service(ExecutionServer::new(shared.clone()))
        .add_service(OperationsServer::new(shared.clone()))
}

fn items<T: Send + 'static>(items: Vec<T>) -> Answer<Items<T>> {
    Ok(Response::new(Box::pin(tokio_stream::iter(items).map(Ok))))
}

/// Implements a service, of which the methods in brackets are never called.
macro_rules! serve {
    ($service:ident [$($unused:ident($request:ty) -> $response:ty),*] { $($used:tt)* }) => {
        #[tonic::async_trait]
        impl $service for Shared {
            $(async fn $unused(&self, _: Request<$request>) -> Answer<$response> {
                Err(Status::unimplemented(stringify!($unused)))
            })*
            $($used)*
        }
    };
}

serve!(Capabilities [] {
    async fn get_capabilities(
        &self,
        request: Request<api::GetCapabilitiesRequest>,
    ) -> Answer<api::ServerCapabilities> {
        self.admit("GetCapabilities", &request)?;
        self.check_instance(&request.get_ref().instance_name)?;
        let (mut cache, mut execution) = <(api::CacheCapabilities, api::ExecutionCapabilities)>::default();
        (cache.max_batch_total_size_bytes, execution.exec_enabled) = (BATCH_LIMIT as i64, true);
        Ok(Response::new(api::ServerCapabilities {
            cache_capabilities: Some(cache),
            execution_capabilities: Some(execution),
            ..Default::default()
        }))
    }
});

serve!(ContentAddressableStorage [
    batch_read_blobs(api::BatchReadBlobsRequest) -> api::BatchReadBlobsResponse,
    get_tree(api::GetTreeRequest) -> Self::GetTreeStream,
    split_blob(api::SplitBlobRequest) -> api::SplitBlobResponse,
    splice_blob(api::SpliceBlobRequest) -> api::SpliceBlobResponse,
    get_chunk_mapping(api::GetChunkMappingRequest) -> Self::GetChunkMappingStream,
    register_chunk_mapping(Streaming<api::RegisterChunkMappingRequest>) -> api::RegisterChunkMappingResponse
] {
    type GetTreeStream = Items<api::GetTreeResponse>;
    type GetChunkMappingStream = Items<api::GetChunkMappingResponse>;

    async fn find_missing_blobs(
        &self,
        request: Request<api::FindMissingBlobsRequest>,
    ) -> Answer<api::FindMissingBlobsResponse> {
        self.admit("FindMissingBlobs", &request)?;
        self.check_instance(&request.get_ref().instance_name)?;
        let mut missing_blob_digests = request.into_inner().blob_digests;
        missing_blob_digests.retain(|digest| !self.state().blobs.contains_key(digest));
        Ok(Response::new(api::FindMissingBlobsResponse { missing_blob_digests }))
    }

    async fn batch_update_blobs(
        &self,
        request: Request<api::BatchUpdateBlobsRequest>,
    ) -> Answer<api::BatchUpdateBlobsResponse> {
        let mut fault = self.admit("BatchUpdateBlobs", &request)?;
        self.check_instance(&request.get_ref().instance_name)?;
        if request.get_ref().encoded_len() > BATCH_LIMIT {
            return Err(Status::invalid_argument("the batch is too large"));
        }
        let mut responses = Vec::new();
        for blob in request.into_inner().requests {
            let code = match fault.take() {
                Some(Fault::Drop) => Code::Unavailable,
                _ => self.accept(&blob.digest.as_ref().unwrap().hash, blob.data).map(|()| Code::Ok)?,
            };
            let (digest, status) = (blob.digest, Some(status(code)));
            responses.push(api::batch_update_blobs_response::Response { digest, status });
        }
        Ok(Response::new(api::BatchUpdateBlobsResponse { responses }))
    }
});

serve!(ByteStream [
    query_write_status(bytestream::QueryWriteStatusRequest) -> bytestream::QueryWriteStatusResponse
] {
    type ReadStream = Items<bytestream::ReadResponse>;

    async fn read(&self, request: Request<bytestream::ReadRequest>) -> Answer<Self::ReadStream> {
        let fault = self.admit("Read", &request)?;
        let (instance, name) = request.get_ref().resource_name.split_once("blobs/").unwrap();
        self.check_instance(instance.trim_end_matches('/'))?;
        let (hash, size) = name.split_once('/').unwrap();
        let digest = api::Digest { hash: hash.into(), size_bytes: size.parse().unwrap() };
        let mut data = self.get(&Some(digest)).map_err(|_| Status::not_found("no such blob"))?;
        data[0] ^= u8::from(fault == Some(Fault::Corrupt));
        let chunks = data[request.get_ref().read_offset as usize..].chunks(BATCH_LIMIT);
        items(chunks.map(|chunk| bytestream::ReadResponse { data: chunk.into() }).collect())
    }

    async fn write(
        &self,
        request: Request<Streaming<bytestream::WriteRequest>>,
    ) -> Answer<bytestream::WriteResponse> {
        self.admit("Write", &request)?;
        let (mut stream, mut name, mut data) = (request.into_inner(), String::new(), Vec::new());
        while let Some(chunk) = stream.message().await?.filter(|it| it.write_offset == data.len() as i64) {
            name += &chunk.resource_name;
            data.extend(chunk.data);
            if chunk.finish_write {
                let (instance, rest) = name.split_once("uploads/").unwrap();
                self.check_instance(instance.trim_end_matches('/'))?;
                let committed_size = data.len() as i64;
                self.accept(rest.split('/').nth(2).unwrap(), data)?;
                return Ok(Response::new(bytestream::WriteResponse { committed_size }));
            }
        }
        Err(Status::invalid_argument("the write was not finished"))
    }
});

serve!(Execution [] {
    type ExecuteStream = Items<Operation>;
    type WaitExecutionStream = Items<Operation>;

    async fn execute(&self, request: Request<api::ExecuteRequest>) -> Answer<Self::ExecuteStream> {
        let (fault, request) = (self.admit("Execute", &request)?, request.into_inner());
        self.check_instance(&request.instance_name)?;
        let queued = {
            let mut state = self.state();
            state.executions.push(request.clone());
            Operation { name: format!("operations/{}", state.executions.len()), ..Default::default() }
        };
        if fault == Some(Fault::Hang) {
            return Ok(Response::new(Box::pin(tokio_stream::once(Ok(queued)).chain(tokio_stream::pending()))));
        }
        let shared = self.clone();
        let response = tokio::task::spawn_blocking(move || shared.respond(&request, fault)).await.unwrap();
        let failed = |code| api::ExecuteResponse { status: Some(status(code)), ..Default::default() };
        let response = response.unwrap_or_else(failed).encode_to_vec();
        let response = any("build.bazel.remote.execution.v2.ExecuteResponse", response);
        let done = Operation { done: true, result: Some(operation::Result::Response(response)), ..queued.clone() };
        self.state().operations.insert(done.name.clone(), done.clone());
        items(if fault == Some(Fault::Cut) { vec![queued] } else { vec![queued, done] })
    }

    async fn wait_execution(&self, request: Request<api::WaitExecutionRequest>) -> Answer<Items<Operation>> {
        if self.admit("WaitExecution", &request)? == Some(Fault::Hang) {
            return Ok(Response::new(Box::pin(tokio_stream::pending())));
        }
        items(vec![self.state().operations[&request.get_ref().name].clone()])
    }
});

serve!(Operations [
    list_operations(longrunning::ListOperationsRequest) -> longrunning::ListOperationsResponse,
    get_operation(longrunning::GetOperationRequest) -> Operation,
    delete_operation(longrunning::DeleteOperationRequest) -> Empty,
    wait_operation(longrunning::WaitOperationRequest) -> Operation
] {
    async fn cancel_operation(&self, request: Request<longrunning::CancelOperationRequest>) -> Answer<Empty> {
        self.admit("CancelOperation", &request).map(|_| Response::new(Empty {}))
    }
});
