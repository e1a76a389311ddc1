//! A bare connection to a gateway, for tests of what the client library would never send.

use std::net::{IpAddr, SocketAddr};

use bytes::{Buf, BytesMut};
use pampa_proto::{
    CLIENT_VERSION,
    client::{
        ClientMessage, Credentials, Hello, LoggedIn, Resume, ServerMessage,
        client_message::Message as Request, server_message::Message as Reply,
    },
};
use prost::Message;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use crate::within;

/// Small, so that a probe that stops reading soon fills it.
const RECEIVE_BUFFER: u32 = 16 << 10;

/// 127.0.0.`host`. Under default settings only 127.0.0.1 is spared the limits for each address.
pub fn loopback(host: u8) -> IpAddr {
    [127, 0, 0, host].into()
}

/// Connects from [`loopback`]`(host)`.
pub async fn socket_from(host: u8, to: SocketAddr) -> TcpStream {
    let socket = TcpSocket::new_v4().expect("a socket");
    socket.set_recv_buffer_size(RECEIVE_BUFFER).expect("a buffer size");
    socket.bind(SocketAddr::new(loopback(host), 0)).expect("a loopback address");
    let socket = socket.connect(to).await.expect("connecting to a gateway");
    socket.set_nodelay(true).expect("a socket option");
    socket
}

pub fn frame(request: Request) -> Vec<u8> {
    ClientMessage { message: Some(request) }.encode_length_delimited_to_vec()
}

pub fn hello() -> Vec<u8> {
    frame(Request::Hello(Hello { version: CLIENT_VERSION }))
}

pub fn credentials(name: &str, password: &str) -> Credentials {
    Credentials { name: name.into(), password: password.into() }
}

pub struct Probe {
    pub socket: TcpStream,
    received: BytesMut,
}

impl Probe {
    /// Connects from [`loopback`]`(host)`, and sends `bytes`.
    pub async fn open(host: u8, to: SocketAddr, bytes: &[u8]) -> Self {
        let mut probe = Self { socket: socket_from(host, to).await, received: BytesMut::new() };
        probe.write(bytes).await;
        probe
    }

    /// Connects, and waits for the welcome.
    pub async fn greeted(host: u8, to: SocketAddr) -> Self {
        let mut probe = Self::open(host, to, &hello()).await;
        let first = within("a welcome", probe.next()).await;
        assert!(matches!(first, Some(Reply::Welcome(_))), "{first:?}");
        probe
    }

    /// False if the connection is gone.
    pub async fn write(&mut self, bytes: &[u8]) -> bool {
        self.socket.write_all(bytes).await.is_ok()
    }

    /// `None` at the end of the connection. Safe to cancel.
    pub async fn next(&mut self) -> Option<Reply> {
        loop {
            let mut rest = &self.received[..];
            if let Ok(reply) = ServerMessage::decode_length_delimited(&mut rest) {
                self.received.advance(self.received.len() - rest.len());
                return reply.message;
            }
            self.received.reserve(4096);
            self.socket.read_buf(&mut self.received).await.ok().filter(|&count| count > 0)?;
        }
    }

    /// Sends a login of any kind. A failure gives its code.
    pub async fn log_in(&mut self, request: Request) -> Result<LoggedIn, String> {
        self.write(&frame(request)).await;
        loop {
            match within("a login's answer", self.next()).await {
                Some(Reply::LoggedIn(logged_in)) => return Ok(logged_in),
                Some(Reply::LoginFailed(failure) | Reply::Closed(failure)) => {
                    return Err(failure.code);
                }
                Some(_) => {}
                None => return Err("no answer".into()),
            }
        }
    }

    pub async fn resume(&mut self, token: &str) -> Result<LoggedIn, String> {
        self.log_in(Request::Resume(Resume { token: token.into() })).await
    }

    /// Reads to the end, and returns the code that the gateway gave, if it gave one.
    pub async fn closing(&mut self) -> Option<String> {
        let mut code = None;
        while let Some(reply) = within("the gateway to close", self.next()).await {
            if let Reply::Closed(failure) = reply {
                code = Some(failure.code);
            }
        }
        code
    }
}
