//! Which server to use, and how to be let in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bazel_remote_apis::build::bazel::remote::execution::v2::{Platform, platform::Property};
use clap::Args;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::diagnostic::{Diagnostic, Result};
use crate::text;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

// Values are checked here and not by clap, which would quote a bad one, credential and all.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Remote execution")]
pub struct Settings {
    /// Run jobs on this server: grpc://HOST:PORT, or grpcs://HOST:PORT for TLS
    #[arg(long, value_name = "URL")]
    pub remote: Option<String>,
    /// The server's instance name
    #[arg(long, value_name = "NAME")]
    pub remote_instance: Option<String>,
    /// A platform property that workers must have
    #[arg(long, value_name = "NAME=VALUE")]
    pub remote_platform: Vec<String>,
    /// A header for every request, such as a credential
    #[arg(long, value_name = "NAME=VALUE")]
    pub remote_header: Vec<String>,
    /// Trust these PEM certificates in place of the system's
    #[arg(long, value_name = "FILE")]
    pub remote_ca: Option<PathBuf>,
    /// The client's PEM certificate
    #[arg(long, value_name = "FILE", requires = "remote_key")]
    pub remote_cert: Option<PathBuf>,
    /// The PEM key of that certificate
    #[arg(long, value_name = "FILE", requires = "remote_cert")]
    pub remote_key: Option<PathBuf>,
    /// A crosscheck of this version that the workers can run [default: this one]
    #[arg(long, value_name = "FILE")]
    pub remote_executor: Option<PathBuf>,
    /// The most jobs in one action [default: 256]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub remote_pack: Option<u16>,
}

impl Settings {
    /// For a command that works only on this machine.
    pub fn refuse(&self) -> Result<()> {
        let problem =
            Diagnostic::new("this command runs jobs on this machine only, so it cannot take `--remote`");
        self.remote.as_ref().map_or(Ok(()), |_| Err(problem.help("`run`, `bless`, `ratchet` and `gate` can")))
    }

    pub(super) fn endpoint(&self, url: &str) -> Result<Endpoint> {
        if url.contains(['@', '?']) {
            return Err(Diagnostic::new("the URL of `--remote` cannot hold a credential")
                .help("pass it with `--remote-header`"));
        }
        let malformed = || {
            Diagnostic::new(format!("`{}` is not a server's URL", text::visible(url.as_bytes())))
                .help("write grpc://HOST:PORT, or grpcs://HOST:PORT for TLS")
        };
        let (scheme, address) = url.trim().split_once("://").ok_or_else(malformed)?;
        let address = address.trim_end_matches('/');
        if address.contains('/') {
            return Err(malformed().help("an instance name goes in `--remote-instance`"));
        }
        let endpoint =
            |scheme| Endpoint::from_shared(format!("{scheme}://{address}")).map_err(|_| malformed());
        let endpoint = match &*scheme.to_lowercase() {
            "grpcs" => endpoint("https")?.tls_config(self.tls()?).map_err(|error| {
                Diagnostic::new(format!("cannot set up TLS: {}", super::call::root_cause(&error)))
                    .help("`--remote-ca`, `--remote-cert` and `--remote-key` name PEM files")
            })?,
            "grpc" if self.remote_ca.is_some() || self.remote_cert.is_some() => {
                return Err(Diagnostic::new("certificates are given, but grpc:// does not use TLS")
                    .help(format!("write grpcs://{address}")));
            }
            "grpc" => endpoint("http")?,
            _ => return Err(malformed()),
        };
        Ok(endpoint
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(Some(Duration::from_secs(30)))
            .tcp_keepalive_interval(Some(Duration::from_secs(10)))
            // By default, gRPC servers drop a client that pings more often than every five minutes.
            .http2_keep_alive_interval(Duration::from_secs(330)))
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let read =
            |file: &Path| std::fs::read(file).map_err(|error| Diagnostic::io("read", file.display(), &error));
        let tls = match &self.remote_ca {
            Some(file) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(file)?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        Ok(match self.remote_cert.as_ref().zip(self.remote_key.as_ref()) {
            Some((cert, key)) => tls.identity(Identity::from_pem(read(cert)?, read(key)?)),
            None => tls,
        })
    }

    pub(super) fn headers(&self) -> Result<MetadataMap> {
        let mut headers = MetadataMap::new();
        for line in lines(&self.remote_header) {
            let header = split_header(line).and_then(|(name, value)| {
                Some((name.parse::<AsciiMetadataKey>().ok()?, value.parse::<AsciiMetadataValue>().ok()?))
            });
            let (name, mut value) = header.ok_or_else(|| {
                Diagnostic::new("a `--remote-header` is not NAME=VALUE in ASCII, with a value")
            })?;
            value.set_sensitive(true);
            headers.append(name, value);
        }
        Ok(headers)
    }

    /// The last word of each header: of `Bearer TOKEN`, the token.
    pub(super) fn secrets(&self) -> Vec<String> {
        let values = lines(&self.remote_header).filter_map(split_header).map(|(_, value)| value);
        values.filter_map(|value| value.split_whitespace().last()).map(str::to_owned).collect()
    }

    /// Sorted, as the protocol demands.
    pub(super) fn platform(&self) -> Result<Platform> {
        let split = |line| {
            str::split_once(line, '=').filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
                let line = text::visible(line.as_bytes());
                Diagnostic::new(format!("the `--remote-platform` `{line}` is not NAME=VALUE"))
            })
        };
        let pairs =
            lines(&self.remote_platform).map(split).collect::<Result<std::collections::BTreeSet<_>>>()?;
        let property = |(name, value): (&str, &str)| Property { name: name.into(), value: value.into() };
        Ok(Platform { properties: pairs.into_iter().map(property).collect() })
    }
}

/// One variable can give several values, each on a line.
fn lines(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().flat_map(|value| value.lines()).map(str::trim).filter(|line| !line.is_empty())
}

fn split_header(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(['=', ':'])?;
    Some((name.trim(), value.trim())).filter(|(_, value)| !value.is_empty())
}
