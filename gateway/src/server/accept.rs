//! From a new socket to a stream whose client is known, counted and, if need be, encrypted.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    time::{Instant, sleep, timeout_at},
};

use super::{Pass, Shared, http::Site, proxy::has_proxy_header, read_proxy_header};
use crate::{
    Closing,
    connection::{self, Stream, Wire},
};

/// Room for everyone who comes back at once after a restart, as far as the kernel allows.
const BACKLOG: u32 = 8192;
/// Left to itself the kernel would hold megabytes for a client that does not read.
const SEND_BUFFER: u32 = 64 << 10;
const FAILURE_PAUSE: Duration = Duration::from_millis(50);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// The first byte of TLS.
const HANDSHAKE_RECORD: u8 = 0x16;

#[derive(Clone)]
pub(super) enum Port {
    Tcp,
    Http(Site),
}

struct Opened {
    stream: Box<dyn Stream>,
    pass: Pass,
    /// The port speaks TLS, and the client does not.
    lacks_tls: bool,
    /// The peer, if it is a proxy that names a client in each request.
    http_proxy: Option<IpAddr>,
}

pub(super) fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another process take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_send_buffer_size(SEND_BUFFER)?;
    socket.bind(address)?;
    let bound = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, bound))
}

pub(super) async fn run(listener: TcpListener, port: Port, shared: Arc<Shared>) {
    let mut quiet_until = Instant::now();
    loop {
        let (socket, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => continue,
            // Out of descriptors, most likely. New clients wait in the backlog meanwhile.
            Err(cause) => {
                if quiet_until <= Instant::now() {
                    quiet_until = Instant::now() + LOG_INTERVAL;
                    tracing::error!(%cause, "cannot accept connections");
                }
                sleep(FAILURE_PAUSE).await;
                continue;
            }
        };
        let peer = peer.ip().to_canonical();
        let is_proxy = shared.settings.proxy_from.iter().any(|network| network.contains(&peer));
        if let Some(pass) = shared.admission.admit(peer, is_proxy) {
            tokio::spawn(serve(
                socket,
                pass,
                is_proxy.then_some(peer),
                port.clone(),
                shared.clone(),
            ));
        }
    }
}

async fn serve(
    socket: TcpStream,
    pass: Pass,
    proxy: Option<IpAddr>,
    port: Port,
    shared: Arc<Shared>,
) {
    let opening = timeout_at(pass.deadline, open(socket, pass, proxy, &port, &shared));
    let Opened { stream, pass, lacks_tls, http_proxy } = match opening.await {
        Ok(Ok(opened)) => opened,
        Ok(Err(cause)) => return tracing::debug!(%cause, "a handshake failed"),
        Err(_) => return tracing::debug!("a handshake took too long"),
    };
    match port {
        Port::Http(site) => site.serve(stream, pass, lacks_tls, http_proxy).await,
        Port::Tcp if lacks_tls => {
            Wire::new(stream, &shared.settings.limits).close(Closing::TlsRequired.into()).await;
        }
        // A task of its own, which need not keep the room that a handshake takes.
        Port::Tcp => {
            let (deadline, pass) = (pass.deadline, Arc::new(pass));
            shared.connections.spawn(connection::serve(stream, pass, deadline, shared.clone()));
        }
    }
}

async fn open(
    mut socket: TcpStream,
    mut pass: Pass,
    proxy: Option<IpAddr>,
    port: &Port,
    shared: &Shared,
) -> io::Result<Opened> {
    socket.set_nodelay(true)?;
    let is_http = matches!(port, Port::Http(_));
    // A proxy that sends a PROXY header may pass on the client's own `X-Forwarded-For` unread.
    let http_proxy = match proxy {
        Some(_) if is_http && !has_proxy_header(&socket).await? => proxy,
        _ => None,
    };
    if proxy.is_some()
        && http_proxy.is_none()
        && let Some(client) = read_proxy_header(&mut socket).await?
    {
        drop(pass);
        let admitted = shared.admission.admit(client.to_canonical(), false);
        pass = admitted.ok_or(io::ErrorKind::ConnectionRefused)?;
    }
    if !shared.uses_tls(if is_http { shared.http_address } else { shared.tcp_address }) {
        return Ok(Opened { stream: Box::new(socket), pass, lacks_tls: false, http_proxy });
    }
    let secure = async {
        let mut first = [0];
        socket.peek(&mut first).await?;
        io::Result::<(Box<dyn Stream>, _)>::Ok(match first {
            [HANDSHAKE_RECORD] => (Box::new(shared.tls.accept(socket).await?), false),
            _ => (Box::new(socket), true),
        })
    };
    let (stream, lacks_tls) = timeout_at(pass.deadline, secure).await??;
    Ok(Opened { stream, pass, lacks_tls, http_proxy })
}
