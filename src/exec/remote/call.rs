//! Waiting for the server, and trying again.

use std::fmt;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use tonic::{Code, Response, Status};

use super::server::Server;
use crate::sys::signals::Cancel;
use crate::text;

/// With the delays between them, these outlast a server's restart of about twenty seconds.
pub const TRIES: u32 = 10;
const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const LONGEST_ASKED_DELAY: Duration = Duration::from_secs(60);
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Fault {
    Interrupted,
    /// Worth another try.
    Transient(Status),
    Refused(Status),
    Final(String),
}

/// The server, for a run that may be asked to stop.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub server: &'a Server,
    pub cancel: &'a Cancel,
}

impl Call<'_> {
    pub fn wait<T>(&self, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        let interrupt = async {
            while !self.cancel.is_raised() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        self.server.runtime.block_on(async {
            tokio::select! {
                biased;
                () = interrupt => Err(Fault::Interrupted),
                result = work => result,
            }
        })
    }

    /// One request with one answer, tried until it works.
    pub fn ask<T, F>(&self, send: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.retry(TRIES, || Ok(self.wait(within(PATIENCE, send()))?.into_inner()))
    }

    /// Never gives [`Fault::Transient`], so retries do not multiply when they nest.
    pub fn retry<T>(&self, tries: u32, mut attempt: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
        let (mut tried, mut delay) = (0, FIRST_DELAY);
        loop {
            let status = match attempt() {
                Err(Fault::Transient(status)) => status,
                other => return other.inspect(|_| self.server.is_down.store(false, Ordering::Relaxed)),
            };
            tried += 1;
            if tried >= tries || self.server.is_down.load(Ordering::Relaxed) {
                let is_unreachable = std::error::Error::source(&status).is_some()
                    || matches!(status.code(), Code::Unavailable | Code::DeadlineExceeded);
                self.server.is_down.fetch_or(is_unreachable, Ordering::Relaxed);
                return Err(Fault::Final(Fault::Transient(status).to_string()));
            }
            let pause =
                delay.mul_f64(0.75 + fastrand::f64() / 2.0).max(asked_delay(&status).unwrap_or_default());
            self.wait(async {
                tokio::time::sleep(pause).await;
                Ok(())
            })?;
            delay = (delay * 2).min(LONGEST_DELAY);
        }
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Status>>) -> Result<T, Fault> {
    let late = |_| Status::deadline_exceeded(format!("no answer in {}", text::seconds(limit)));
    Ok(tokio::time::timeout(limit, work).await.map_err(late)??)
}

/// For a status that comes inside a message.
pub fn check(status: Option<rpc::Status>) -> Result<(), Status> {
    let Some(status) = status.filter(|status| status.code != Code::Ok as i32) else { return Ok(()) };
    Err(Status::with_details(status.code.into(), &status.message, status.encode_to_vec().into()))
}

#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    delay: Option<protobuf::Duration>,
}

fn asked_delay(status: &Status) -> Option<Duration> {
    let details = rpc::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|any| any.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&info.value[..]).ok()?.delay?;
    let delay = Duration::new(delay.seconds.try_into().ok()?, delay.nanos.try_into().ok()?);
    Some(delay.min(LONGEST_ASKED_DELAY))
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        match status.code() {
            // A broken connection shows as any of the first four.
            Code::Unavailable
            | Code::Unknown
            | Code::Internal
            | Code::Cancelled
            | Code::Aborted
            | Code::DataLoss
            | Code::DeadlineExceeded
            | Code::ResourceExhausted => Self::Transient(status),
            _ => Self::Refused(status),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = match self {
            Self::Interrupted => return f.write_str("it was interrupted"),
            Self::Final(message) => return f.write_str(message),
            Self::Transient(status) | Self::Refused(status) => status,
        };
        if let Some(source) = std::error::Error::source(status) {
            return write!(f, "the connection failed: {}", root_cause(source));
        }
        if matches!(status.code(), Code::Unauthenticated | Code::PermissionDenied) {
            f.write_str("the credentials are missing or wrong (`--remote-header`, `--remote-cert`): ")?;
        }
        write!(f, "{} ({:?})", status.message(), status.code())
    }
}
