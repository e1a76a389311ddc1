//! The names that things are published under.

use pampa_telemetry::{Context, Span, SpanKind, key};
use pampa_world::{RegionId, SubregionId};

/// A NATS subject of one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// A subregion's feed of `Batch` messages.
    Subregion(SubregionId),
    /// `Ask` messages for a region's owner.
    Ask(RegionId),
    /// Events of the game for every player, as they are to be sent.
    Everyone,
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
    pub fn name(self, world: &str) -> String {
        match self {
            Self::Subregion(id) => format!("pampa.{world}.sub.{id}"),
            Self::Ask(id) => format!("pampa.{world}.ask.{id}"),
            Self::Everyone => format!("pampa.{world}.everyone"),
        }
    }

    /// The span of an operation on the subject, named as the conventions for messaging say.
    pub fn span(self, operation: Operation, causes: impl IntoIterator<Item = Context>) -> Span {
        use Operation::*;
        let name = match (operation, self) {
            (Subscribe, _) => "subscribe pampa.{world}.sub.{id}",
            (Unsubscribe, _) => "unsubscribe pampa.{world}.sub.{id}",
            (Publish, Self::Ask(_)) => "publish pampa.{world}.ask.{id}",
            (Publish, _) => "publish pampa.{world}.sub.{id}",
            (Process, Self::Ask(_)) => "process pampa.{world}.ask.{id}",
            (Process, _) => "process pampa.{world}.sub.{id}",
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
            Self::Everyone => span,
        }
    }
}
