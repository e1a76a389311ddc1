//! Cuts a client's bytes into messages.

use bytes::{Buf, BytesMut};
use pampa_proto::client::{ClientMessage, client_message};
use prost::Message;

use crate::closing::Closing;

/// The room that is kept between messages, which is enough for the usual command.
const KEPT_CAPACITY: usize = 128;
/// The bytes of a length that is over any limit.
const LONGEST_PREFIX: usize = 4;

/// A decoder of length-prefixed messages that never sets room aside for an announced length.
///
/// ```
/// # use pampa_proto::client::{ClientMessage, Ping, client_message::Message};
/// # use prost::Message as _;
/// let ping = Message::Ping(Ping { value: 7 });
/// let bytes = ClientMessage { message: Some(ping.clone()) }.encode_length_delimited_to_vec();
/// let mut frames = pampa_gateway::Frames::new(4096);
/// frames.push(&bytes[..2]);
/// assert_eq!(frames.pop(), Ok(None));
/// frames.push(&bytes[2..]);
/// assert_eq!(frames.pop(), Ok(Some((ping, bytes.len()))));
/// ```
#[derive(Debug)]
pub struct Frames {
    buffer: BytesMut,
    limit: usize,
}

impl Frames {
    /// `limit` is the largest message, in bytes.
    pub fn new(limit: usize) -> Self {
        Self { buffer: BytesMut::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The next message and its size, if all of it has come.
    pub fn pop(&mut self) -> Result<Option<(client_message::Message, usize)>, Closing> {
        let mut rest = &self.buffer[..];
        let is_last = |byte: &u8| byte & 0x80 == 0;
        if !rest.iter().take(LONGEST_PREFIX).any(is_last) {
            let too_large = rest.len() >= LONGEST_PREFIX;
            return if too_large { Err(Closing::TooLarge(self.limit)) } else { Ok(None) };
        }
        let length = prost::decode_length_delimiter(&mut rest).ok().filter(|&n| n <= self.limit);
        let length = length.ok_or(Closing::TooLarge(self.limit))?;
        let Some(body) = rest.get(..length) else { return Ok(None) };
        let message = ClientMessage::decode(body).ok().and_then(|decoded| decoded.message);
        let message = message.ok_or(Closing::Malformed("something that is no message"))?;
        let size = self.buffer.len() - rest.len() + length;
        self.buffer.advance(size);
        if self.buffer.is_empty() && self.buffer.try_reclaim(KEPT_CAPACITY + 1) {
            self.buffer = BytesMut::new();
        }
        Ok(Some((message, size)))
    }
}
