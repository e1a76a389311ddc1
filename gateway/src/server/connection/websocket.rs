//! A WebSocket as a stream of bytes.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use bytes::Bytes;
use futures::{Sink, SinkExt, StreamExt};
use pampa_world::{Pace, Rate};
use tokio_tungstenite::tungstenite;
use tokio_util::io::{SinkWriter, StreamReader};

use crate::{Closing, Limits, clock, rate, server::outbox::Stream};

/// What a close frame has room for.
const REASON_BYTES: usize = 123;

struct Socket {
    socket: WebSocket,
    /// Pings and empty messages carry no bytes, so the connection's own limits would not see them.
    empty: (Pace, Rate),
    frame_bytes: usize,
    reason: Option<Box<str>>,
}

pub(crate) fn websocket_stream(socket: WebSocket, limits: &Limits) -> Box<dyn Stream> {
    let empty = (Pace::default(), rate::per_second(limits.messages_per_second.get()));
    let socket = Socket { socket, empty, frame_bytes: limits.frame_bytes as usize, reason: None };
    Box::new(SinkWriter::new(StreamReader::new(socket)))
}

impl Stream for SinkWriter<StreamReader<Socket, Bytes>> {
    /// Godot drops the messages that arrive together with a close frame, and keeps only its reason.
    fn explain_shutdown(&mut self, why: &Closing) {
        let reason = format!("{}: {why}", why.code());
        self.get_mut().get_mut().reason =
            Some(reason[..reason.floor_char_boundary(REASON_BYTES)].into());
    }
}

impl futures::Stream for Socket {
    type Item = io::Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { socket, empty: (empty, rate), frame_bytes, .. } = &mut *self;
        Poll::Ready(ready!(socket.poll_next_unpin(cx)).map(|message| {
            match message.map_err(|error| failure(error, *frame_bytes))? {
                Message::Binary(bytes) if !bytes.is_empty() => Ok(bytes),
                Message::Text(_) => Err(io::Error::other(Closing::Malformed("text, not binary"))),
                _ if empty.try_take(*rate, clock::now(), 1) => Ok(Bytes::new()),
                _ => Err(io::Error::other(Closing::Flood("messages"))),
            }
        }))
    }
}

impl Sink<&[u8]> for Socket {
    type Error = io::Error;

    fn poll_ready(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket.poll_ready_unpin(cx).map_err(io::Error::other)
    }

    fn start_send(mut self: Pin<&mut Self>, bytes: &[u8]) -> io::Result<()> {
        let message = Message::Binary(Bytes::copy_from_slice(bytes));
        self.socket.start_send_unpin(message).map_err(io::Error::other)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.socket.poll_flush_unpin(cx).map_err(io::Error::other)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_ready(cx))?;
        if let Some(reason) = self.reason.take() {
            let frame = CloseFrame { code: close_code::NORMAL, reason: (*reason).into() };
            self.socket.start_send_unpin(Message::Close(Some(frame))).map_err(io::Error::other)?;
        }
        self.socket.poll_close_unpin(cx).map_err(io::Error::other)
    }
}

fn failure(error: axum::Error, frame_bytes: usize) -> io::Error {
    match error.into_inner().downcast_ref() {
        Some(tungstenite::Error::Capacity(_)) => io::Error::other(Closing::TooLarge(frame_bytes)),
        _ => io::ErrorKind::ConnectionAborted.into(),
    }
}
