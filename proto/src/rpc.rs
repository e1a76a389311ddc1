//! How calls to shards are carried: the one place that makes gRPC clients and servers.

use std::{
    fmt, io,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use futures::future::BoxFuture;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{
        Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Server, ServerTlsConfig,
        server::Router,
    },
};

use crate::shard::{
    shard_client,
    shard_server::{Shard, ShardServer},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

// A host that is cut off closes nothing, so only pings can end its streams.
const PING_INTERVAL: Duration = Duration::from_secs(2);
const PING_TIMEOUT: Duration = Duration::from_secs(5);

const SHORTEST_SECRET: usize = 16;
/// Shards come and go at any address, so their certificate is checked for this name instead.
const SHARD_NAME: &str = "pampa-shard";

/// A connection to one shard.
pub type ShardClient = shard_client::ShardClient<InterceptedService<Channel, Bearer>>;

/// What proves that a process belongs to the cluster. The default is for loopback only.
#[derive(Clone, Default)]
pub struct Credentials {
    pub secret: Option<String>,
    /// The authority that signed the certificates of shards and NATS. It turns TLS on.
    pub authority: Option<PathBuf>,
    /// A shard's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// A NATS credentials file. With it, NATS is not sent the secret.
    pub nats_file: Option<PathBuf>,
}

/// The settings that all processes of a cluster share for calls to shards.
#[derive(Clone, Default)]
pub struct Rpc {
    credentials: Credentials,
    bearer: Bearer,
    authority: Option<Certificate>,
    identity: Option<Identity>,
}

/// Why calls to shards cannot be made or served.
#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    /// The secret could be guessed, or cannot go in a header.
    #[error("the cluster secret needs {SHORTEST_SECRET} or more ASCII letters, digits or signs")]
    WeakSecret,
    /// A certificate or key cannot be read.
    #[error("reading {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// It is of another format, or an editor has changed its encoding.
    #[error("{} is not PEM: save it as ASCII, with no byte order mark", .0.display())]
    NotPem(PathBuf),
    /// Anyone on the network could drive the shard.
    #[error("{0} is not a loopback address, so it needs --cluster-secret-file")]
    Exposed(SocketAddr),
    /// Callers would speak TLS and the shard would not, or the other way round.
    #[error("a shard needs all of --cluster-ca, --cluster-cert and --cluster-key, or none")]
    HalfTls,
    /// The port is taken or not allowed.
    #[error("listening on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    /// The shard is away, or a certificate is refused.
    #[error("{0}")]
    Transport(String),
}

impl From<tonic::transport::Error> for RpcError {
    fn from(error: tonic::transport::Error) -> Self {
        // Its own text is only "transport error".
        let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        Self::Transport(chain.last().map(ToString::to_string).unwrap_or_default())
    }
}

impl Rpc {
    pub fn new(credentials: Credentials) -> Result<Self, RpcError> {
        let read = |path: &Path| {
            let pem = std::fs::read(path);
            let pem = pem.map_err(|cause| RpcError::File { path: path.into(), cause })?;
            // The libraries would find nothing in it, and then fail every handshake in silence.
            let is_pem =
                pem.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"-----BEGIN"));
            is_pem.then_some(pem).ok_or_else(|| RpcError::NotPem(path.into()))
        };
        let mut loaded = Self::default();
        if let Some(secret) = &credentials.secret {
            loaded.bearer = Bearer::new(secret).ok_or(RpcError::WeakSecret)?;
        }
        if let Some(authority) = &credentials.authority {
            loaded.authority = Some(Certificate::from_pem(read(authority)?));
        }
        if let Some((certificate, key)) = &credentials.identity {
            loaded.identity = Some(Identity::from_pem(read(certificate)?, read(key)?));
        }
        Ok(Self { credentials, ..loaded })
    }

    /// The same credentials open NATS.
    pub fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Connects to the shard that registered `address`, a host and port.
    pub fn connect<'a>(&'a self, address: &'a str) -> BoxFuture<'a, Result<ShardClient, RpcError>> {
        Box::pin(async move {
            let endpoint = match self.authority.clone() {
                None => Endpoint::from_shared(format!("http://{address}"))?,
                Some(authority) => Endpoint::from_shared(format!("https://{address}"))?
                    .tls_config(
                        ClientTlsConfig::new()
                            .ca_certificate(authority)
                            .domain_name(SHARD_NAME)
                            .timeout(PING_TIMEOUT),
                    )?,
            };
            let channel = endpoint
                .connect_timeout(CONNECT_TIMEOUT)
                .http2_keep_alive_interval(PING_INTERVAL)
                .keep_alive_timeout(PING_TIMEOUT)
                .connect()
                .await?;
            Ok(shard_client::ShardClient::with_interceptor(channel, self.bearer.clone()))
        })
    }

    /// Opens a shard's port. Beyond loopback that takes a secret.
    pub async fn listen(&self, address: SocketAddr) -> Result<TcpListener, RpcError> {
        if self.credentials.secret.is_none() && !address.ip().is_loopback() {
            return Err(RpcError::Exposed(address));
        }
        TcpListener::bind(address).await.map_err(|cause| RpcError::Listen { address, cause })
    }

    /// A server for a shard's calls, all of which need the secret if there is one.
    pub fn server(&self, shard: impl Shard) -> Result<Router, RpcError> {
        let server = match (&self.authority, self.identity.clone()) {
            (None, None) => Server::builder(),
            (Some(_), Some(identity)) => Server::builder()
                .tls_config(ServerTlsConfig::new().identity(identity).timeout(PING_TIMEOUT))?,
            _ => return Err(RpcError::HalfTls),
        };
        let bearer = self.bearer.clone();
        Ok(server
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .http2_keepalive_timeout(Some(PING_TIMEOUT))
            .add_service(ShardServer::with_interceptor(shard, move |call| bearer.check(call))))
    }
}

impl fmt::Debug for Rpc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rpc").finish_non_exhaustive()
    }
}

/// Puts the cluster's secret on each call.
#[derive(Clone, Debug, Default)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Bearer {
    fn new(secret: &str) -> Option<Self> {
        if secret.len() < SHORTEST_SECRET || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return None;
        }
        let mut value: AsciiMetadataValue = format!("Bearer {secret}").parse().ok()?;
        value.set_sensitive(true);
        Some(Self(Some(value)))
    }

    fn check(&self, call: Request<()>) -> Result<Request<()>, Status> {
        let Some(expected) = &self.0 else { return Ok(call) };
        match call.metadata().get("authorization") {
            Some(given) if given.as_bytes().ct_eq(expected.as_bytes()).into() => Ok(call),
            _ => Err(Status::unauthenticated("the cluster secret is missing or wrong")),
        }
    }
}

impl Interceptor for Bearer {
    fn call(&mut self, mut call: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            call.metadata_mut().insert("authorization", value.clone());
        }
        Ok(call)
    }
}
