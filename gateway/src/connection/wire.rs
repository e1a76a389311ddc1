//! Reads and writes a client's stream at once, within the limits.

use std::{
    future::{pending, poll_fn},
    io, mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use pampa_proto::client::{client_message, server_message};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf, copy, sink},
    time::{Instant, Sleep, sleep, timeout},
};

use super::{Frames, Outbox};
use crate::{
    Closing, End, Limits,
    machine::encode,
    rate::{Bucket, Rate},
};

/// TLS and WebSocket keep a buffer as large as the largest write.
const WRITE_SIZE: usize = 16 << 10;
const READ_SIZE: usize = 1024;
/// How long a client has to take its last message.
const FAREWELL: Duration = Duration::from_secs(1);
/// How much is read and dropped meanwhile, to see the client close. Closing first, on unread bytes,
/// could destroy that message.
const FAREWELL_BYTES: u64 = 64 << 10;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(crate) struct Wire {
    stream: Box<dyn Stream>,
    frames: Frames,
    messages: Bucket,
    bytes: Bucket,
    outbox: Arc<Outbox>,
    writing: Vec<u8>,
    written: usize,
    /// They end when all of `writing` is written.
    spans: Vec<pampa_telemetry::Span>,
    /// Present while the socket takes nothing.
    stalls_at: Option<Instant>,
    stall: Duration,
    /// When the client must have done something, and what.
    deadline: (Instant, &'static str),
    timer: Pin<Box<Sleep>>,
}

pub(super) enum Heard {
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

impl From<io::Error> for Hangup {
    fn from(_: io::Error) -> Self {
        Self::Gone
    }
}

impl Wire {
    pub fn new(stream: Box<dyn Stream>, limits: &Limits) -> Self {
        let now = Instant::now();
        let messages = limits.messages_per_second.get();
        // Room for that many short commands, should it have been raised.
        let bytes = limits.frame_bytes.max(messages.saturating_mul(64));
        Self {
            stream,
            frames: Frames::new(limits.frame_bytes as usize),
            messages: Bucket::new(Rate::per_second(messages), now),
            bytes: Bucket::new(Rate::per_second(bytes), now),
            outbox: Arc::default(),
            writing: Vec::new(),
            written: 0,
            spans: Vec::new(),
            stalls_at: None,
            stall: limits.stall(),
            deadline: (now, ""),
            timer: Box::pin(sleep(limits.handshake())),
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
    pub(super) async fn next(&mut self) -> Result<Heard, Hangup> {
        poll_fn(|cx| self.poll_next(cx)).await
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Result<Heard, Hangup>> {
        let drained = self.poll_write(cx)?.is_ready();
        let backlogged = {
            let mut mail = self.outbox.lock();
            if let Some(end) = mail.end.take() {
                return Poll::Ready(Ok(Heard::Ended(end)));
            }
            if drained && mail.bytes.is_empty() && mem::take(&mut mail.behind) {
                return Poll::Ready(Ok(Heard::CaughtUp));
            }
            mail.is_over_limit()
        };
        // Requests make answers, so one who does not take the answers is not listened to.
        if !backlogged && let Poll::Ready(request) = self.poll_read(cx)? {
            return Poll::Ready(Ok(Heard::Request(request)));
        }
        self.poll_deadline(cx).map(|why| Err(why.into()))
    }

    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let outcome = self.poll_drain(cx);
        self.stalls_at = match outcome {
            Poll::Pending => self.stalls_at.or_else(|| Some(Instant::now() + self.stall)),
            Poll::Ready(_) => None,
        };
        outcome
    }

    fn poll_drain(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        loop {
            if self.written == self.writing.len() {
                let mut mail = self.outbox.lock();
                mail.waker.get_or_insert_with(|| cx.waker().clone());
                (self.writing, self.written) = (mem::take(&mut mail.bytes), 0);
                self.spans = mem::take(&mut mail.spans);
            }
            let rest = &self.writing[self.written..];
            let stream = Pin::new(&mut self.stream);
            if rest.is_empty() {
                return stream.poll_flush(cx);
            }
            match ready!(stream.poll_write(cx, &rest[..rest.len().min(WRITE_SIZE)]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => (self.written, self.stalls_at) = (self.written + count, None),
            }
        }
    }

    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Result<client_message::Message, Hangup>> {
        loop {
            if let Some((message, size)) = self.frames.pop()? {
                let now = Instant::now();
                return Poll::Ready(if !self.messages.take(now, 1) {
                    Err(Closing::Flood("messages").into())
                } else if !self.bytes.take(now, size as u32) {
                    Err(Closing::Flood("bytes").into())
                } else {
                    Ok(message)
                });
            }
            let mut room = [mem::MaybeUninit::uninit(); READ_SIZE];
            let mut read = ReadBuf::uninit(&mut room);
            ready!(Pin::new(&mut self.stream).poll_read(cx, &mut read)).map_err(read_failure)?;
            if read.filled().is_empty() {
                return Poll::Ready(Err(Hangup::Gone));
            }
            self.frames.push(read.filled());
        }
    }

    /// The timer is left to fire early and then set again, so a message costs it no work.
    fn poll_deadline(&mut self, cx: &mut Context<'_>) -> Poll<Closing> {
        let stall = self.stalls_at.filter(|&at| at < self.deadline.0);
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

    pub async fn close(mut self, hangup: Hangup) {
        let why = match hangup {
            Hangup::Gone => return crate::observed::count_disconnect("gone"),
            Hangup::Told(why) => why,
            Hangup::Tell(why) => {
                self.send(server_message::Message::Closed((&why).into()));
                why
            }
        };
        crate::observed::count_disconnect(why.code());
        tracing::debug!(code = why.code(), "closing a connection");
        let farewell = async {
            poll_fn(|cx| self.poll_drain(cx)).await?;
            self.stream.shutdown().await?;
            match copy(&mut (&mut self.stream).take(FAREWELL_BYTES), &mut sink()).await {
                Ok(dropped) if dropped < FAREWELL_BYTES => io::Result::Ok(()),
                _ => pending().await,
            }
        };
        _ = timeout(FAREWELL, farewell).await;
    }
}

/// A WebSocket reports its own broken limits through the error.
fn read_failure(error: io::Error) -> Hangup {
    error.downcast::<Closing>().map_or(Hangup::Gone, Hangup::Tell)
}
