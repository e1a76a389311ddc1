//! The admin port's socket, with TLS where the cluster has it.

use std::{net::SocketAddr, path::Path, sync::Arc, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use pampa_proto::rpc::Credentials;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::AdminError;

/// Further clients wait in the backlog, so that they cannot use up the players' descriptors.
const CONNECTION_LIMIT: usize = 64;
/// For a handshake, and for each request's head.
const READ_LIMIT: Duration = Duration::from_secs(10);
const FAILURE_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub fn bind(address: SocketAddr, credentials: &Credentials) -> Result<Self, AdminError> {
        let tls = match (&credentials.authority, &credentials.identity) {
            _ if address.ip().is_loopback() => None,
            (_, Some((certificate, key))) => Some(acceptor(certificate, key)?),
            (Some(_), None) => return Err(AdminError::NoCertificate(address)),
            (None, None) => None,
        };
        let bound = std::net::TcpListener::bind(address).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket, tls })
        });
        bound.map_err(|cause| AdminError::Listen { address, cause })
    }

    pub fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        if !self.address.ip().is_unspecified() {
            return format!("{scheme}://{}/", self.address);
        }
        format!("{scheme}://{}:{}/", gethostname::gethostname().display(), self.address.port())
    }

    pub async fn serve(self, routes: Router) {
        let listener = TcpListener::from_std(self.socket).expect("it is called in a runtime");
        let room = Arc::new(Semaphore::new(CONNECTION_LIMIT));
        while let Ok(place) = room.clone().acquire_owned().await {
            let Ok((socket, _)) = listener.accept().await else {
                sleep(FAILURE_PAUSE).await;
                continue;
            };
            let (tls, routes) = (self.tls.clone(), routes.clone());
            tokio::spawn(async move {
                match tls {
                    None => serve_http(socket, routes).await,
                    Some(tls) => {
                        if let Ok(Ok(secure)) = timeout(READ_LIMIT, tls.accept(socket)).await {
                            serve_http(secure, routes).await;
                        }
                    }
                }
                drop(place);
            });
        }
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, routes: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_LIMIT).half_close(true);
    _ = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)).await;
}

fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, AdminError> {
    let bad = |path: &Path, cause: &dyn std::error::Error| AdminError::Certificate {
        path: path.into(),
        cause: cause.to_string(),
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| bad(certificate, &cause))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| bad(key, &cause))?;
    #[expect(deprecated, reason = "NATS and the database use ring, and two providers clash")]
    let provider = ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    Ok(Arc::new(config.map_err(|cause| bad(certificate, &cause))?).into())
}
