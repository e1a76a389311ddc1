//! A connection to NATS, or to its in-process stand-in, that never makes its user wait.

mod authentication;
mod nats;
mod outbox;

use std::sync::Arc;

use pampa_proto::rpc::Credentials;
use pampa_telemetry::{Span, StatsRecorder, metrics};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use self::outbox::Outbox;
pub use self::{
    authentication::{NatsUser, NatsUserError},
    nats::BusError,
};
use crate::message::{BusEvent, BusRequest, Events, Role};

/// Bytes that may wait to be published. Beyond it messages are dropped, and followers resync.
const PUBLISH_LIMIT: usize = 16 << 20;
/// Messages that may wait to be read. Beyond it they are dropped likewise.
const EVENT_LIMIT: usize = 16_384;
/// The largest message that Pampa makes, where the server allows as much.
const PAYLOAD_LIMIT: usize = 128 << 10;

/// One process's connection. Delivery is at most once, and in order for one publisher and subject.
///
/// The [crate's front page](crate) has an example.
#[derive(Debug)]
pub struct Bus {
    outbox: Arc<Outbox>,
    events: mpsc::Receiver<(BusEvent, Span)>,
    bytes_received: u64,
    _task: AbortOnDropHandle<()>,
}

impl Bus {
    /// Connects to one of `urls`, which are separated by commas, for the subjects of `world`.
    /// Nothing is sent until it is told which cluster to [`join`](Self::join).
    ///
    /// It returns at once, and keeps trying for as long as no server answers.
    pub async fn nats(
        urls: &str,
        world: &str,
        credentials: &Credentials,
    ) -> Result<Self, BusError> {
        let (client, connection) = nats::connect(urls, credentials).await?;
        let world = world.to_owned();
        Ok(Self::spawn(|outbox, events| async move {
            tokio::join!(
                nats::watch(&client, connection, &outbox, &events),
                nats::carry(&client, &world, &outbox, &events)
            );
        }))
    }

    pub(crate) fn spawn<F>(carry: impl FnOnce(Arc<Outbox>, Events) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let outbox = Arc::new(Outbox::default());
        let (sender, events) = mpsc::channel(EVENT_LIMIT);
        let _task = AbortOnDropHandle::new(tokio::spawn(carry(outbox.clone(), sender)));
        Self { outbox, events, bytes_received: 0, _task }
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
            let interest = &mut state.work.interest;
            match request {
                BusRequest::Subscribe(subject) => _ = interest.insert(subject, (true, span)),
                BusRequest::Unsubscribe(subject) => _ = interest.insert(subject, (false, span)),
                BusRequest::Publish(..) if state.work.bytes > PUBLISH_LIMIT => {
                    state.dropped += 1;
                    span.fail("dropped");
                }
                BusRequest::Publish(subject, payload) => {
                    state.work.bytes += payload.len();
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
    pub fn report(&mut self, role: &'static str, readings: &mut StatsRecorder) {
        let mut state = self.outbox.lock();
        readings.set(&metrics::QUEUE_DEPTH, &[role, "bus_in"], self.events.len());
        readings.set(&metrics::QUEUE_DEPTH, &[role, "bus_out"], state.work.messages.len());
        let take = |count: &mut u64| std::mem::take(count) as f64;
        metrics::DROPPED.record(&[role], take(&mut state.dropped));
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
}
