//! The names that things are published under.

use pampa_telemetry::{Context, Span, SpanKind, key};
use pampa_world::{RegionId, SubregionId, hash_name};

/// A NATS subject of one cluster.
///
/// ```
/// let subject = pampa_feed::Subject::Subregion(pampa_world::SubregionId(17));
/// assert_eq!(subject.name("pampa.island.3f"), "pampa.island.3f.sub.17");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// A subregion's feed of `Batch` messages.
    Subregion(SubregionId),
    /// `Ask` messages for a region's owner.
    Ask(RegionId),
    /// Events of the game for every player, as they are to be sent.
    Everyone,
    /// `Line` messages of the channels whose names have this hash. So no user's text is in a subject.
    Channel(u64),
    /// `Roster` messages, which say who is online.
    Online,
    /// Each shard's id, once a second, by which others know that they hear it.
    Probe,
}

/// What can be done with a subject.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Subscribe,
    Unsubscribe,
    Publish,
    Process,
}

impl Subject {
    pub fn of_channel(name: &str) -> Self {
        Self::Channel(hash_name(name))
    }

    /// `prefix` is `pampa.<world>.<cluster>`.
    pub fn name(self, prefix: &str) -> String {
        match self {
            Self::Subregion(id) => format!("{prefix}.sub.{id}"),
            Self::Ask(id) => format!("{prefix}.ask.{id}"),
            Self::Everyone => format!("{prefix}.everyone"),
            Self::Channel(hash) => format!("{prefix}.channel.{hash:x}"),
            Self::Online => format!("{prefix}.online"),
            Self::Probe => format!("{prefix}.probe"),
        }
    }

    /// The span of an operation on the subject, named as the conventions for messaging say.
    pub fn span(self, operation: Operation, causes: impl IntoIterator<Item = Context>) -> Span {
        use Operation::*;
        let name = match (operation, self) {
            (Subscribe, _) => "subscribe pampa.{world}.{cluster}.sub.{id}",
            (Unsubscribe, _) => "unsubscribe pampa.{world}.{cluster}.sub.{id}",
            (Publish, Self::Ask(_)) => "publish pampa.{world}.{cluster}.ask.{id}",
            (Publish, _) => "publish pampa.{world}.{cluster}.sub.{id}",
            (Process, Self::Ask(_)) => "process pampa.{world}.{cluster}.ask.{id}",
            (Process, _) => "process pampa.{world}.{cluster}.sub.{id}",
        };
        let (verb, template) = name.split_once(' ').expect("a name has two words");
        let span = Span::batch(causes, name).with("messaging.operation.name", verb);
        let span = span.with("messaging.destination.template", template);
        let span = match operation {
            Publish => span.kind(SpanKind::Producer).with("messaging.operation.type", "send"),
            Process => span.kind(SpanKind::Consumer).with("messaging.operation.type", "process"),
            Subscribe | Unsubscribe => span.kind(SpanKind::Client),
        };
        match self {
            Self::Subregion(id) => {
                span.with_number(key::SUBREGION, id.0).with_number(key::REGION, id.region().0)
            }
            Self::Ask(id) => span.with_number(key::REGION, id.0),
            _ => span,
        }
    }
}
