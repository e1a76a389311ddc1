//! A server on loopback, for standing in for other people's services.

use axum::Router;
use tokio::task::JoinSet;
use tonic::transport::{Server, ServerTlsConfig, server::TcpIncoming};

/// It speaks HTTP/1.1 and gRPC until it is dropped.
pub struct WebServer {
    pub url: String,
    _task: JoinSet<Result<(), tonic::transport::Error>>,
}

impl WebServer {
    pub fn start(router: Router, tls: Option<ServerTlsConfig>) -> Self {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).expect("a port");
        let (scheme, server) = match tls {
            Some(tls) => ("https", Server::builder().tls_config(tls).expect("a certificate")),
            None => ("http", Server::builder()),
        };
        let url = format!("{scheme}://{}", incoming.local_addr().expect("its address"));
        let mut task = JoinSet::new();
        task.spawn(
            server.accept_http1(true).add_routes(router.into()).serve_with_incoming(incoming),
        );
        Self { url, _task: task }
    }
}
