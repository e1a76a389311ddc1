//! The bytes that wait for one client.

use std::{
    mem,
    sync::{Mutex, MutexGuard},
    task::Waker,
};

use pampa_telemetry::Span;

use crate::End;

/// Bytes that may wait behind the write in progress. That write is not counted, so that the burst
/// of a crowded view is not taken for slowness.
const BACKLOG_LIMIT: usize = 64 << 10;

/// Filled by the hub without waiting, and emptied by the connection's task.
#[derive(Default)]
pub(crate) struct Outbox(Mutex<Mail>);

#[derive(Default)]
pub(super) struct Mail {
    pub bytes: Vec<u8>,
    pub end: Option<End>,
    /// They end when `bytes` are written.
    pub spans: Vec<Span>,
    /// The hub has stopped sending, and must be told when all is written.
    pub behind: bool,
    pub waker: Option<Waker>,
}

impl Outbox {
    /// Returns false if the client has fallen behind with this.
    pub fn push(&self, bytes: &[u8], end: Option<End>, spans: Vec<Span>) -> bool {
        let mut mail = self.lock();
        let keeps_up = !mail.is_over_limit();
        mail.behind |= !keeps_up;
        mail.bytes.extend_from_slice(bytes);
        mail.spans.extend(spans);
        mail.end = end.or(mem::take(&mut mail.end));
        if let Some(waker) = &mail.waker {
            waker.wake_by_ref();
        }
        keeps_up
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Mail> {
        self.0.lock().expect("nothing panics while it holds an outbox")
    }
}

impl Mail {
    pub fn is_over_limit(&self) -> bool {
        self.bytes.len() > BACKLOG_LIMIT
    }
}
