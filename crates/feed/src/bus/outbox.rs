//! What a bus shares with the task that does its I/O.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard},
};

use bytes::Bytes;
use pampa_telemetry::Span;
use tokio::sync::Notify;

use crate::{Role, Subject};

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    state: Mutex<State>,
    pub wake: Notify,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub work: Work,
    pub bytes_sent: u64,
    /// Messages that were never published, for want of room or of a connection.
    pub dropped: u64,
    pub cluster: Option<(u64, Role)>,
    pub connected: bool,
    /// How many connections have been made.
    pub connections: u64,
    pub fault: Option<String>,
    pub server_limit: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Only the last request for each subject, so that an outage cannot make it grow without end.
    pub interest: BTreeMap<Subject, (bool, Span)>,
    pub messages: VecDeque<(Subject, Bytes, Span)>,
    /// In those messages.
    pub bytes: usize,
}

impl Outbox {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the outbox")
    }

    pub fn take(&self) -> Work {
        std::mem::take(&mut self.lock().work)
    }
}
