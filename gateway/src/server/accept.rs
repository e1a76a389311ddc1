//! From a new socket to a stream whose client is known, counted and, if need be, encrypted.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use pampa_world::{Pace, Rate};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    time::{sleep, timeout_at},
};

use super::{
    connection::{self, Wire},
    http::Site,
    outbox::Stream,
    proxy::{has_proxy_header, read_proxy_header},
    shared::Shared,
};
use crate::{Closing, admission::Permit, clock, rate};

/// Room for everyone who comes back at once after a restart, as far as the kernel allows.
const BACKLOG: u32 = 8192;
/// Left to itself the kernel would hold megabytes for a client that does not read.
const SEND_BUFFER: u32 = 64 << 10;
const FAILURE_PAUSE: Duration = Duration::from_millis(50);
const LOG_RATE: Rate = rate::every(10, 1);
/// The first byte of TLS.
const HANDSHAKE_RECORD: u8 = 0x16;

#[derive(Clone)]
pub(super) enum Port {
    Tcp,
    Http(Arc<Site>),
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
    let mut logs = Pace::default();
    loop {
        let (socket, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => continue,
            // Out of descriptors, most likely. New clients wait in the backlog meanwhile.
            Err(cause) => {
                if logs.try_take(LOG_RATE, clock::now(), 1) {
                    tracing::error!(%cause, "cannot accept connections");
                }
                sleep(FAILURE_PAUSE).await;
                continue;
            }
        };
        let peer = peer.ip().to_canonical();
        let is_proxy = shared.settings.proxy_from.iter().any(|network| network.contains(&peer));
        if let Some(permit) = shared.admission.admit(peer, is_proxy) {
            tokio::spawn(serve(socket, permit, port.clone(), shared.clone()));
        }
    }
}

async fn serve(socket: TcpStream, permit: Permit, port: Port, shared: Arc<Shared>) {
    let opening = timeout_at(permit.deadline, open(socket, permit, &port, &shared));
    let (stream, permit, lacks_tls) = match opening.await {
        Ok(Ok(opened)) => opened,
        Ok(Err(cause)) => return tracing::debug!(%cause, "a handshake failed"),
        Err(_) => return tracing::debug!("a handshake took too long"),
    };
    match port {
        Port::Http(site) => site.serve(stream, permit, lacks_tls).await,
        Port::Tcp if lacks_tls => {
            Wire::new(stream, &shared.settings.limits).close(Closing::TlsRequired.into()).await;
        }
        // A task of its own, which need not keep the room that a handshake takes.
        Port::Tcp => {
            let (deadline, permit) = (permit.deadline, Arc::new(permit));
            shared.connections.spawn(connection::serve(stream, permit, deadline, shared.clone()));
        }
    }
}

/// Also says whether the port speaks TLS and the client does not.
async fn open(
    mut socket: TcpStream,
    mut permit: Permit,
    port: &Port,
    shared: &Shared,
) -> io::Result<(Box<dyn Stream>, Permit, bool)> {
    socket.set_nodelay(true)?;
    let (settings, is_http) = (&shared.settings, matches!(port, Port::Http(_)));
    if permit.proxy.is_some() && (!is_http || has_proxy_header(&socket).await?) {
        // A proxy that sends a PROXY header may pass on the client's own `X-Forwarded-For` unread.
        permit.proxy = None;
        if let Some(client) = read_proxy_header(&mut socket).await? {
            drop(permit);
            let admitted = shared.admission.admit(client.to_canonical(), false);
            permit = admitted.ok_or(io::ErrorKind::ConnectionRefused)?;
        }
    }
    if !settings.uses_tls(if is_http { settings.http } else { settings.listen }) {
        return Ok((Box::new(socket), permit, false));
    }
    let mut first = [0];
    timeout_at(permit.deadline, socket.peek(&mut first)).await??;
    if first != [HANDSHAKE_RECORD] {
        return Ok((Box::new(socket), permit, true));
    }
    let secure = timeout_at(permit.deadline, shared.tls.accept(socket)).await??;
    Ok((Box::new(secure), permit, false))
}
