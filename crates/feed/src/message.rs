//! What passes between a state machine and the bus.

use bytes::Bytes;
use pampa_world::ShardId;

use crate::subject::Subject;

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

/// Where a bus's task puts its events, each with the span of its handling.
pub(crate) type Events = tokio::sync::mpsc::Sender<(BusEvent, pampa_telemetry::Span)>;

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
