//! The socket under a client, and the pings that tell a quiet gateway from a dead one.

use std::{io, pin::Pin, time::Duration};

use bytes::BytesMut;
use pampa_proto::client::{ClientMessage, Ping, client_message::Message};
use prost::Message as _;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    time::{Instant, Sleep, sleep},
};

use crate::Tls;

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
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        Ok(Self {
            socket: match tls {
                Some(tls) => Box::new(tls.connect(address, socket).await?),
                None => Box::new(socket),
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
        self.socket.write_all_buf(&mut self.unsent).await?;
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
            // If the gateway has gone, its last words are still to be read.
            _ = self.send(Message::Ping(Ping::default())).await;
        }
        self.spoke = false;
        Ok(())
    }
}
