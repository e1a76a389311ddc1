//! One client's stream, and the bytes that wait for it.

use std::{
    io, mem,
    pin::Pin,
    sync::{Mutex, MutexGuard},
    task::{Context, Poll, Waker, ready},
};

use pampa_telemetry::Span;
use tokio::{
    io::{AsyncRead, AsyncWrite, Empty},
    net::TcpStream,
    time::Instant,
};
use tokio_rustls::server::TlsStream;

use crate::{Closing, login::End};

/// Bytes that may wait behind the write in progress. That write is not counted, so that the burst
/// of a crowded view is not taken for slowness.
const BACKLOG_LIMIT: usize = 64 << 10;
/// TLS and WebSocket keep a buffer as large as the largest write.
const WRITE_SIZE: usize = 16 << 10;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {
    /// For a transport that can give a reason when it closes.
    fn explain_shutdown(&mut self, _why: &Closing) {}
}

impl Stream for TcpStream {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for TlsStream<T> {}
impl Stream for Empty {}

/// The driver writes through it without waiting. What the stream does not take at once is left to the
/// connection's task, which most writes therefore never wake.
pub(crate) struct Outbox(Mutex<State>);

pub(crate) struct State {
    pub stream: Box<dyn Stream>,
    pub bytes: Vec<u8>,
    pub end: Option<End>,
    /// The driver has stopped sending, and must be told when all is written.
    pub behind: bool,
    /// Present while the stream takes nothing.
    pub stalled_since: Option<Instant>,
    /// They end when `bytes` are written.
    spans: Vec<Span>,
    writing: Writing,
    /// Nothing is being written, here or in the stream's own buffers.
    flushed: bool,
    waker: Option<Waker>,
}

#[derive(Default)]
struct Writing {
    bytes: Vec<u8>,
    written: usize,
    _spans: Vec<Span>,
}

impl Outbox {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        let (bytes, end, behind, stalled_since, spans, writing, flushed, waker) = <_>::default();
        let state =
            State { stream, bytes, end, behind, stalled_since, spans, writing, flushed, waker };
        Self(Mutex::new(state))
    }

    /// Returns false if the client has fallen behind with this.
    pub fn push(&self, mut bytes: &[u8], end: Option<End>, spans: Vec<Span>) -> bool {
        let mut state = self.lock();
        if state.flushed && state.bytes.is_empty() && end.is_none() && state.write_now(&mut bytes) {
            return true;
        }
        let keeps_up = !state.is_over_limit();
        state.behind |= !keeps_up;
        state.flushed = false;
        state.bytes.extend_from_slice(bytes);
        state.spans.extend(spans);
        state.end = end.or(mem::take(&mut state.end));
        if let Some(waker) = &state.waker {
            waker.wake_by_ref();
        }
        keeps_up
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics while it holds an outbox")
    }
}

impl State {
    pub fn is_over_limit(&self) -> bool {
        self.bytes.len() > BACKLOG_LIMIT
    }

    /// Leaves in `bytes` what was not taken. A failure is left for the task to meet again.
    fn write_now(&mut self, bytes: &mut &[u8]) -> bool {
        let (mut stream, cx) =
            (Pin::new(&mut self.stream), &mut Context::from_waker(Waker::noop()));
        let first = &bytes[..bytes.len().min(WRITE_SIZE)];
        let Poll::Ready(Ok(count)) = stream.as_mut().poll_write(cx, first) else { return false };
        *bytes = &bytes[count..];
        bytes.is_empty() && matches!(stream.poll_flush(cx), Poll::Ready(Ok(())))
    }

    /// Writes all that waits. Only the connection's task calls it.
    pub fn poll_drain(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.flushed && self.bytes.is_empty() {
            return Poll::Ready(Ok(()));
        }
        self.waker.get_or_insert_with(|| cx.waker().clone());
        let outcome = self.poll_write(cx);
        self.flushed = matches!(outcome, Poll::Ready(Ok(())));
        self.stalled_since =
            outcome.is_pending().then(|| self.stalled_since.unwrap_or_else(Instant::now));
        outcome
    }

    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        loop {
            if self.writing.written == self.writing.bytes.len() {
                let (bytes, _spans) = (mem::take(&mut self.bytes), mem::take(&mut self.spans));
                self.writing = Writing { bytes, written: 0, _spans };
            }
            let rest = &self.writing.bytes[self.writing.written..];
            let stream = Pin::new(&mut self.stream);
            if rest.is_empty() {
                self.writing = Writing::default();
                return stream.poll_flush(cx);
            }
            match ready!(stream.poll_write(cx, &rest[..rest.len().min(WRITE_SIZE)]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.writing.written += count,
            }
            self.stalled_since = None;
        }
    }
}
