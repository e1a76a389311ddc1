//! A connection to NATS, or to its in-process stand-in, that never makes its user wait.

mod authentication;
mod local;
mod nats;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

pub use authentication::{NatsUser, NatsUserError};
use bytes::Bytes;
pub use local::LocalBus;
use pampa_telemetry::{Readings, Span, metrics};
use pampa_world::ShardId;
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

/// What a process does on the bus, and so needs permission for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Shard,
    Gateway,
}

impl BusRequest {
    /// Says that `shard` can be heard.
    pub fn probe(shard: ShardId) -> Self {
        Self::Publish(Subject::Probe, Bytes::copy_from_slice(&shard.0.to_be_bytes()))
    }
}

impl BusEvent {
    /// The shard whose probe it is, if it is one.
    pub fn prober(&self) -> Option<ShardId> {
        let Self::Message(Subject::Probe, id) = self else { return None };
        Some(ShardId(u64::from_be_bytes(id[..].try_into().ok()?)))
    }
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
    events: mpsc::Receiver<(BusEvent, Span)>,
    bytes_received: u64,
    dropped_reported: u64,
    task: AbortHandle,
}

impl Bus {
    fn spawn<F>(carry: impl FnOnce(Arc<Outbox>, mpsc::Sender<(BusEvent, Span)>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let outbox = Arc::new(Outbox::default());
        let (sender, events) = mpsc::channel(EVENT_LIMIT);
        let task = tokio::spawn(carry(outbox.clone(), sender)).abort_handle();
        Self { outbox, events, bytes_received: 0, dropped_reported: 0, task }
    }

    /// Says whose subjects to use. Subscriptions are kept, and move to those of the new cluster.
    pub fn join(&self, cluster: u64, role: Role) {
        let mut state = self.outbox.lock();
        if state.cluster.replace((cluster, role)) != state.cluster {
            self.outbox.wake.notify_one();
        }
    }

    /// Queues requests. A subscription takes effect before any message that is queued after it.
    pub fn send(&self, requests: impl IntoIterator<Item = BusRequest>) {
        self.send_traced(requests.into_iter().map(|request| (request, Span::default())));
    }

    /// Each span ends when its request has gone out, and a message carries its context.
    pub fn send_traced(&self, requests: impl IntoIterator<Item = (BusRequest, Span)>) {
        let mut requests = requests.into_iter().peekable();
        if requests.peek().is_none() {
            return;
        }
        let mut state = self.outbox.lock();
        for (request, mut span) in requests {
            match request {
                BusRequest::Subscribe(subject) => {
                    _ = state.work.interest.insert(subject, (true, span))
                }
                BusRequest::Unsubscribe(subject) => {
                    _ = state.work.interest.insert(subject, (false, span))
                }
                BusRequest::Publish(..) if state.queued_bytes > PUBLISH_LIMIT => {
                    state.dropped += 1;
                    span.fail("dropped");
                }
                BusRequest::Publish(subject, payload) => {
                    state.queued_bytes += payload.len();
                    state.bytes_sent += payload.len() as u64;
                    state.work.messages.push_back((subject, payload, span));
                }
            }
        }
        self.outbox.wake.notify_one();
    }

    /// Waits for the next event. Safe to cancel.
    pub async fn recv(&mut self) -> BusEvent {
        self.recv_traced().await.0
    }

    /// With the span of the message's handling, which began when it came in.
    pub async fn recv_traced(&mut self) -> (BusEvent, Span) {
        let received = self.events.recv().await.expect("the bus's task lives as long as the bus");
        self.count(received)
    }

    pub fn try_recv(&mut self) -> Option<(BusEvent, Span)> {
        self.events.try_recv().ok().map(|received| self.count(received))
    }

    /// How many events there are to take.
    pub fn waiting(&self) -> usize {
        self.events.len()
    }

    fn count(&mut self, received: (BusEvent, Span)) -> (BusEvent, Span) {
        if let BusEvent::Message(_, payload) = &received.0 {
            self.bytes_received += payload.len() as u64;
        }
        received
    }

    /// Reports its queues, and its counts since the last report.
    pub fn report(&mut self, role: &'static str, readings: &mut Readings) {
        let mut state = self.outbox.lock();
        readings.set(&metrics::QUEUE_DEPTH, &[role, "bus_in"], self.events.len());
        readings.set(&metrics::QUEUE_DEPTH, &[role, "bus_out"], state.work.messages.len());
        let dropped = state.dropped - std::mem::replace(&mut self.dropped_reported, state.dropped);
        metrics::DROPPED.record(&[role], dropped as f64);
        let take = |count: &mut u64| std::mem::take(count) as f64;
        metrics::BUS_BYTES.record(&[role, "transmit"], take(&mut state.bytes_sent));
        metrics::BUS_BYTES.record(&[role, "receive"], take(&mut self.bytes_received));
    }

    /// The largest message to publish. It can change with each [`BusEvent::Connected`].
    pub fn payload_limit(&self) -> usize {
        self.outbox.lock().server_limit.map_or(PAYLOAD_LIMIT, |limit| limit.min(PAYLOAD_LIMIT))
    }

    /// Why the connection is not working, if it is not.
    pub fn fault(&self) -> Option<String> {
        let state = self.outbox.lock();
        state.fault.clone().or_else(|| (!state.connected).then(|| "it is not made yet".into()))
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
    bytes_sent: u64,
    dropped: u64,
    cluster: Option<(u64, Role)>,
    connected: bool,
    /// How many connections have been made.
    connections: u64,
    fault: Option<String>,
    server_limit: Option<usize>,
}

#[derive(Debug, Default)]
struct Work {
    /// Only the last wish for each subject, so that an outage cannot make it grow without end.
    interest: BTreeMap<Subject, (bool, Span)>,
    messages: VecDeque<(Subject, Bytes, Span)>,
}

impl Outbox {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the outbox")
    }

    fn take(&self) -> Work {
        let mut state = self.lock();
        state.queued_bytes = 0;
        std::mem::take(&mut state.work)
    }
}
