//! Reads and writes a client's stream at once, within the limits.

use std::{
    future::poll_fn,
    io, mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use pampa_proto::client::{client_message, server_message};
use pampa_telemetry::{Words, metrics::DISCONNECTS};
use pampa_world::{Pace, Rate};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, ReadBuf, copy, empty, sink},
    time::{Instant, Sleep, sleep, timeout},
};

use super::frames::Frames;
use crate::{
    Closing, End, Limits, clock, encode, rate,
    server::outbox::{Outbox, Stream},
};

const READ_SIZE: usize = 1024;
/// How long a client has to take its last message.
const CLOSE_LIMIT: Duration = Duration::from_secs(1);
/// The same for a player who must not resume. Godot loses that message over TLS if it finds the
/// socket closed behind it, as after a slow frame, and would come back.
const PUT_OUT_LIMIT: Duration = Duration::from_secs(30);
/// How much is read and dropped meanwhile, to see the client close. Closing first, on unread bytes,
/// could destroy that message.
const DRAIN_BYTES: u64 = 64 << 10;

static REASONS: Words = Words::new();

pub(crate) struct Wire {
    frames: Frames,
    messages: (Pace, Rate),
    bytes: (Pace, Rate),
    outbox: Arc<Outbox>,
    stall: Duration,
    /// When the client must have done something, and what.
    deadline: (Instant, &'static str),
    timer: Pin<Box<Sleep>>,
}

pub(super) enum Incoming {
    Request(client_message::Message),
    /// All that waited is written, after the client had fallen behind.
    CaughtUp,
    Ended(End),
}

pub(crate) enum Hangup {
    /// The client has closed, or the network has failed.
    Gone,
    Tell(Closing),
    /// The reason is in the outbox already.
    Told(Closing),
}

impl From<Closing> for Hangup {
    fn from(why: Closing) -> Self {
        Self::Tell(why)
    }
}

/// A WebSocket reports its own broken limits through the error.
impl From<io::Error> for Hangup {
    fn from(error: io::Error) -> Self {
        error.downcast::<Closing>().map_or(Self::Gone, Self::Tell)
    }
}

impl Wire {
    pub fn new(stream: Box<dyn Stream>, limits: &Limits) -> Self {
        let messages = limits.messages_per_second.get();
        // Room for that many short commands, should it have been raised.
        let bytes = limits.frame_bytes.max(messages.saturating_mul(64));
        Self {
            frames: Frames::new(limits.frame_bytes as usize),
            messages: (Pace::default(), rate::per_second(messages)),
            bytes: (Pace::default(), rate::per_second(bytes)),
            outbox: Arc::new(Outbox::new(stream)),
            stall: limits.stall,
            deadline: (Instant::now(), ""),
            timer: Box::pin(sleep(limits.handshake)),
        }
    }

    pub fn outbox(&self) -> Arc<Outbox> {
        self.outbox.clone()
    }

    pub fn set_deadline(&mut self, at: Instant, to: &'static str) {
        self.deadline = (at, to);
    }

    /// It is written during [`next`](Self::next).
    pub fn send(&self, message: server_message::Message) {
        encode::frame(message, &mut self.outbox.lock().bytes);
    }

    /// Writes what waits, until there is something to act on. Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Incoming, Hangup> {
        poll_fn(|cx| self.poll_next(cx)).await
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Result<Incoming, Hangup>> {
        let (backlogged, stalled_since) = {
            let mut outbox = self.outbox.lock();
            let drained = outbox.poll_drain(cx)?.is_ready();
            if let Some(end) = outbox.end.take() {
                return Poll::Ready(Ok(Incoming::Ended(end)));
            }
            if drained && mem::take(&mut outbox.behind) {
                return Poll::Ready(Ok(Incoming::CaughtUp));
            }
            (outbox.is_over_limit(), outbox.stalled_since)
        };
        // Requests make answers, so one who does not take the answers is not listened to.
        if !backlogged && let Poll::Ready(request) = self.poll_read(cx)? {
            return Poll::Ready(Ok(Incoming::Request(request)));
        }
        self.poll_deadline(cx, stalled_since).map(|why| Err(why.into()))
    }

    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Result<client_message::Message, Hangup>> {
        loop {
            if let Some((message, size)) = self.frames.pop()? {
                let now = clock::now();
                let take =
                    |(pace, rate): &mut (Pace, Rate), count| pace.try_take(*rate, now, count);
                return Poll::Ready(if !take(&mut self.messages, 1) {
                    Err(Closing::Flood("messages").into())
                } else if !take(&mut self.bytes, size as u32) {
                    Err(Closing::Flood("bytes").into())
                } else {
                    Ok(message)
                });
            }
            let mut room = [mem::MaybeUninit::uninit(); READ_SIZE];
            let mut read = ReadBuf::uninit(&mut room);
            ready!(Pin::new(&mut self.outbox.lock().stream).poll_read(cx, &mut read))?;
            if read.filled().is_empty() {
                return Poll::Ready(Err(Hangup::Gone));
            }
            self.frames.push(read.filled());
        }
    }

    /// The timer is left to fire early and then set again, so a message costs it no work.
    fn poll_deadline(&mut self, cx: &mut Context<'_>, stalled: Option<Instant>) -> Poll<Closing> {
        let stall = stalled.map(|since| since + self.stall).filter(|&at| at < self.deadline.0);
        let due = stall.unwrap_or(self.deadline.0);
        if due < self.timer.deadline() {
            self.timer.as_mut().reset(due);
        }
        loop {
            ready!(self.timer.as_mut().poll(cx));
            if due <= self.timer.deadline() {
                return Poll::Ready(
                    stall.map_or(Closing::Timeout(self.deadline.1), |_| Closing::Slow),
                );
            }
            self.timer.as_mut().reset(due);
        }
    }

    pub async fn close(self, hangup: Hangup) {
        let why = match hangup {
            Hangup::Gone => return DISCONNECTS.record(&["gone"], 1.0),
            Hangup::Told(why) => why,
            Hangup::Tell(why) => {
                self.send(server_message::Message::Closed((&why).into()));
                why
            }
        };
        DISCONNECTS.record(&[REASONS.label(why.code())], 1.0);
        tracing::debug!(code = why.code(), "closing a connection");
        let limit = match why {
            Closing::Displaced | Closing::Kicked(_) => PUT_OUT_LIMIT,
            _ => CLOSE_LIMIT,
        };
        let closing = async {
            poll_fn(|cx| self.outbox.lock().poll_drain(cx)).await?;
            let mut stream = self.take_stream();
            stream.explain_shutdown(&why);
            stream.shutdown().await?;
            match copy(&mut stream.take(DRAIN_BYTES), &mut sink()).await {
                Ok(dropped) if dropped < DRAIN_BYTES => io::Result::Ok(()),
                _ => {
                    sleep(CLOSE_LIMIT).await;
                    Ok(())
                }
            }
        };
        _ = timeout(limit, closing).await;
    }

    fn take_stream(&self) -> Box<dyn Stream> {
        mem::replace(&mut self.outbox.lock().stream, Box::new(empty()))
    }
}

/// The driver may hold the outbox a little longer, and must not keep the socket open.
impl Drop for Wire {
    fn drop(&mut self) {
        self.take_stream();
    }
}
