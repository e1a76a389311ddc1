//! The socket under a client, and the pings that tell a quiet gateway from a dead one.

use std::{io, pin::Pin, time::Duration};

use bytes::{Buf, BytesMut};
use futures::{SinkExt, TryStreamExt, future};
use pampa_proto::client::{ClientMessage, Ping, client_message::Message};
use prost::Message as _;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    time::{Instant, Sleep, sleep},
};
use tokio_tungstenite::{
    client_async_with_config,
    tungstenite::{self, protocol::WebSocketConfig},
};
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

use crate::tls::Tls;

/// A ping goes out when either side has said nothing for this long.
const PING_INTERVAL: Duration = Duration::from_secs(5);
/// Intervals without a byte after which the gateway is given up.
const SILENCE_LIMIT: u32 = 3;
const READ_SIZE: usize = 4096;

trait Socket: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Socket for T {}

pub(crate) struct Connection {
    socket: Box<dyn Socket>,
    /// Kept here, so that a cancelled write never leaves half a message.
    unsent: BytesMut,
    received: Vec<u8>,
    timer: Pin<Box<Sleep>>,
    /// Since the timer last fired.
    spoke: bool,
    /// How often the timer has fired since anything was read.
    silences: u32,
}

impl Connection {
    pub async fn open(address: &str, tls: Option<&Tls>) -> io::Result<Self> {
        Ok(Self {
            socket: match (address.split_once("://"), tls) {
                (None, tls) => dial(address, tls).await?,
                (Some(("ws", host)), None) | (Some(("wss", host)), Some(_)) => {
                    let socket = dial(host.trim_end_matches('/'), tls).await?;
                    websocket(address.trim_end_matches('/'), socket).await?
                }
                _ => {
                    let cause = "a URL is wss://HOST:PORT with a certificate to trust, \
                                 or ws://HOST:PORT without one";
                    return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
                }
            },
            unsent: BytesMut::new(),
            received: Vec::with_capacity(READ_SIZE),
            timer: Box::pin(sleep(PING_INTERVAL)),
            spoke: false,
            silences: 0,
        })
    }

    pub async fn send(&mut self, message: Message) -> io::Result<()> {
        ClientMessage { message: Some(message) }.encode_length_delimited(&mut self.unsent)?;
        self.spoke = true;
        // Not `write_all_buf`, whose vectored write takes a longer way through the kernel.
        while !self.unsent.is_empty() {
            match self.socket.write(&self.unsent).await? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                count => self.unsent.advance(count),
            }
        }
        self.socket.flush().await
    }

    /// The next bytes, of which there is at least one. Safe to cancel.
    pub async fn read(&mut self) -> io::Result<&[u8]> {
        self.received.clear();
        loop {
            tokio::select! {
                biased;
                () = &mut self.timer => self.keep_alive().await?,
                count = self.socket.read_buf(&mut self.received) => {
                    self.silences = 0;
                    return match count? {
                        0 => Err(io::ErrorKind::UnexpectedEof.into()),
                        _ => Ok(&self.received),
                    };
                }
            }
        }
    }

    async fn keep_alive(&mut self) -> io::Result<()> {
        self.timer.as_mut().reset(Instant::now() + PING_INTERVAL);
        self.silences += 1;
        if self.silences > SILENCE_LIMIT {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "the gateway answers no ping"));
        }
        if !self.spoke || self.silences > 1 {
            // If the gateway has gone, its last messages are still to be read.
            _ = self.send(Message::Ping(Ping::default())).await;
        }
        self.spoke = false;
        Ok(())
    }
}

async fn dial(address: &str, tls: Option<&Tls>) -> io::Result<Box<dyn Socket>> {
    let socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    Ok(match tls {
        Some(tls) => Box::new(tls.connect(address, socket).await?),
        None => Box::new(socket),
    })
}

async fn websocket(origin: &str, socket: Box<dyn Socket>) -> io::Result<Box<dyn Socket>> {
    let config = WebSocketConfig::default().read_buffer_size(READ_SIZE);
    let upgrade = client_async_with_config(format!("{origin}/ws"), socket, Some(config));
    let (messages, _) = Box::pin(upgrade).await.map_err(io::Error::other)?;
    let bytes = messages
        .try_filter(|message| future::ready(message.is_binary()))
        .map_ok(tungstenite::Message::into_data)
        .map_err(io::Error::other)
        .sink_map_err(io::Error::other)
        .with(|bytes| future::ok::<_, io::Error>(tungstenite::Message::Binary(bytes)));
    Ok(Box::new(SinkWriter::new(StreamReader::new(CopyToBytes::new(bytes)))))
}
