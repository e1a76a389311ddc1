//! A WebSocket as a stream of bytes.

use std::io;

use axum::extract::ws::{Message, WebSocket};
use bytes::Bytes;
use futures::{SinkExt, StreamExt, future};
use pampa_world::Pace;
use tokio_tungstenite::tungstenite;
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

use crate::{Closing, Limits, clock, rate, server::outbox::Stream};

pub(crate) fn websocket_stream(socket: WebSocket, limits: &Limits) -> Box<dyn Stream> {
    // Pings and empty messages carry no bytes, so the connection's own limits would not see them.
    let (mut empty, rate) = (Pace::default(), rate::per_second(limits.messages_per_second.get()));
    let frame_bytes = limits.frame_bytes as usize;
    let bytes = socket
        .map(move |message| match message.map_err(|error| failure(error, frame_bytes))? {
            Message::Binary(bytes) if !bytes.is_empty() => Ok(bytes),
            Message::Text(_) => Err(io::Error::other(Closing::Malformed("text, not binary"))),
            _ if empty.try_take(rate, clock::now(), 1) => Ok(Bytes::new()),
            _ => Err(io::Error::other(Closing::Flood("messages"))),
        })
        .sink_map_err(io::Error::other)
        .with(|bytes| future::ok::<_, io::Error>(Message::Binary(bytes)));
    Box::new(SinkWriter::new(StreamReader::new(CopyToBytes::new(bytes))))
}

fn failure(error: axum::Error, frame_bytes: usize) -> io::Error {
    match error.into_inner().downcast_ref() {
        Some(tungstenite::Error::Capacity(_)) => io::Error::other(Closing::TooLarge(frame_bytes)),
        _ => io::ErrorKind::ConnectionAborted.into(),
    }
}
