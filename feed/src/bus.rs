//! A connection to NATS, or to its in-process stand-in, that never makes its user wait.

mod local;
mod nats;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use bytes::Bytes;
pub use local::LocalBus;
use tokio::{
    sync::{Notify, mpsc},
    task::AbortHandle,
};

use crate::Subject;

/// Bytes that may wait to be published. Beyond it messages are dropped, and followers resync.
const PUBLISH_LIMIT: usize = 16 << 20;
/// Messages that may wait to be read. Beyond it they are dropped likewise.
const EVENT_LIMIT: usize = 16_384;
/// The largest message that Pampa makes, where the server allows as much.
const PAYLOAD_LIMIT: usize = 128 << 10;

/// What a state machine wants of the bus.
#[derive(Clone, Debug, PartialEq)]
pub enum BusRequest {
    Subscribe(Subject),
    Unsubscribe(Subject),
    Publish(Subject, Bytes),
}

/// What the bus has for a state machine.
#[derive(Clone, Debug, PartialEq)]
pub enum BusEvent {
    Message(Subject, Bytes),
    /// The connection is made, or made again. Anything sent before may have been lost.
    Connected,
}

/// Why there is no bus.
#[derive(Debug, thiserror::Error)]
pub enum BusError {
    /// The URL cannot be read.
    #[error("bad NATS URL: {0}")]
    Url(std::io::Error),
    /// The client cannot be set up. A server that is away is waited for instead.
    #[error("connecting to NATS: {0}")]
    Connect(async_nats::ConnectError),
}

/// One process's connection. Delivery is at most once, and in order for one publisher and subject.
#[derive(Debug)]
pub struct Bus {
    outbox: Arc<Outbox>,
    events: mpsc::Receiver<BusEvent>,
    task: AbortHandle,
}

impl Bus {
    fn spawn<F>(carry: impl FnOnce(Arc<Outbox>, mpsc::Sender<BusEvent>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let outbox = Arc::new(Outbox::default());
        let (sender, events) = mpsc::channel(EVENT_LIMIT);
        let task = tokio::spawn(carry(outbox.clone(), sender)).abort_handle();
        Self { outbox, events, task }
    }

    /// Queues requests. A subscription takes effect before any message that is queued after it.
    pub fn send(&self, requests: impl IntoIterator<Item = BusRequest>) {
        let mut requests = requests.into_iter().peekable();
        if requests.peek().is_none() {
            return;
        }
        let mut state = self.outbox.lock();
        for request in requests {
            match request {
                BusRequest::Subscribe(subject) => _ = state.work.interest.insert(subject, true),
                BusRequest::Unsubscribe(subject) => _ = state.work.interest.insert(subject, false),
                BusRequest::Publish(..) if state.queued_bytes > PUBLISH_LIMIT => state.dropped += 1,
                BusRequest::Publish(subject, payload) => {
                    state.queued_bytes += payload.len();
                    state.work.messages.push_back((subject, payload));
                }
            }
        }
        self.outbox.wake.notify_one();
    }

    /// Waits for the next event. Safe to cancel.
    pub async fn recv(&mut self) -> BusEvent {
        self.events.recv().await.expect("the bus's task lives as long as the bus")
    }

    pub fn try_recv(&mut self) -> Option<BusEvent> {
        self.events.try_recv().ok()
    }

    /// The largest message to publish. It can change with each [`BusEvent::Connected`].
    pub fn payload_limit(&self) -> usize {
        self.outbox.lock().server_limit.map_or(PAYLOAD_LIMIT, |limit| limit.min(PAYLOAD_LIMIT))
    }

    pub fn is_connected(&self) -> bool {
        self.outbox.lock().connected
    }

    /// Messages that were never published, for want of room or of a connection.
    pub fn dropped(&self) -> u64 {
        self.outbox.lock().dropped
    }
}

impl Drop for Bus {
    fn drop(&mut self) {
        self.task.abort();
    }
}

#[derive(Debug, Default)]
struct Outbox {
    state: Mutex<State>,
    wake: Notify,
}

#[derive(Debug, Default)]
struct State {
    work: Work,
    queued_bytes: usize,
    dropped: u64,
    connected: bool,
    server_limit: Option<usize>,
}

#[derive(Debug, Default)]
struct Work {
    /// Only the last wish for each subject, so that an outage cannot make it grow without end.
    interest: BTreeMap<Subject, bool>,
    messages: VecDeque<(Subject, Bytes)>,
}

impl Outbox {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the outbox")
    }

    async fn take(&self) -> Work {
        self.wake.notified().await;
        let mut state = self.lock();
        state.queued_bytes = 0;
        std::mem::take(&mut state.work)
    }
}
