//! What has happened in one tick, in order.
//!
//! Code that changes something appends an entry, and calls no reader. At the end of the tick each
//! of the `readers` goes through the same entries.

use bytes::Bytes;
use pampa_proto::{feed::BatchId, shard::to_gateway};
use pampa_rules::Hook;
use pampa_store::Verdict;
use pampa_world::{
    EntityId, EntityInfo, Instance, Kind, Position, RegionId, ShardId, SubregionId, Tags, Tile,
    Version,
};

use crate::{
    entity::{Dirty, Session},
    refusal::Refusal,
};

#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    // What `State` appends. `info` is the entity or item just after the change.
    Entered {
        at: SubregionId,
        info: EntityInfo,
    },
    /// Inside one subregion. Most entries are these, so it has no copy of the whole entity.
    Moved {
        at: SubregionId,
        id: EntityId,
        kind: Kind,
        position: Position,
    },
    ChangedSubregion {
        from: SubregionId,
        to: SubregionId,
        info: EntityInfo,
    },
    Changed {
        at: SubregionId,
        info: EntityInfo,
        dirty: Dirty,
    },
    Left {
        at: SubregionId,
        id: EntityId,
        how: Departure,
    },
    Emitted {
        at: SubregionId,
        id: EntityId,
        incarnation: u64,
        number: u32,
        payload: Bytes,
        seen_by: Tags,
    },
    Answered {
        id: EntityId,
        region: RegionId,
        number: u32,
        is_refused: bool,
    },
    RegionAdded(RegionId),
    RegionRemoved(RegionId),
    InstanceAdded(Instance),
    /// Its last character has gone from the instance with this plane.
    InstanceEmptied(u32),
    InstanceRemoved,

    // What hooks say, and how they end.
    Broadcast(Bytes),
    Line {
        channel: String,
        payload: Bytes,
    },
    LetterHandled,
    TurnTaken(RegionId),
    HookUndone,
    HookFailed {
        id: EntityId,
        hook: Hook,
        command: Option<u32>,
        error: String,
    },
    TransactionBegun {
        id: EntityId,
        command: Option<u32>,
        changes: usize,
    },
    TransactionEnded {
        id: EntityId,
        verdict: Verdict,
    },

    // Sessions.
    /// The shard now serves this character to its gateway.
    Attached(EntityId),
    /// Boxed, or it would set the size of every entry.
    Told(Session, Box<to_gateway::Message>),

    // Handoffs, at the source and then at the destination.
    Offered {
        id: EntityId,
        to: ShardId,
        command: Option<u32>,
    },
    OfferUnanswered(EntityId),
    OfferEnded(EntityId, OfferEnd),
    /// Where the entity's latest events were published, on other shards.
    OfferTaken {
        id: EntityId,
        events: Vec<BatchId>,
    },
    ArrivalEnded(EntityId, OfferEnd),

    // Region moves, as their commits begin.
    Giving {
        regions: Vec<RegionId>,
        to: ShardId,
    },
    Loading(Vec<RegionId>),
}

/// How an entity or item ceased to be in a subregion.
#[derive(Debug, PartialEq)]
pub(crate) enum Departure {
    /// It has left the world, at this version.
    Removed(Version),
    /// It is now as another shard has it.
    To(EntityInfo),
    /// This shard does not know where it is.
    Unknown,
}

/// What came of an offer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OfferEnd {
    Accepted,
    Refused(Refusal),
    /// The region is on the move, or belongs to another shard.
    Retry,
    /// The destination has no room, but this tile beyond its border seems to be free.
    Beyond(Tile),
    /// The source has taken the entity back.
    Reclaimed,
}

impl Entry {
    /// The entity or item that it is about, if there is one.
    pub fn entity(&self) -> Option<EntityId> {
        match *self {
            Self::Entered { ref info, .. }
            | Self::ChangedSubregion { ref info, .. }
            | Self::Changed { ref info, .. } => Some(info.id),
            Self::Moved { id, .. }
            | Self::Left { id, .. }
            | Self::Emitted { id, .. }
            | Self::Answered { id, .. }
            | Self::TransactionBegun { id, .. }
            | Self::TransactionEnded { id, .. }
            | Self::Attached(id)
            | Self::Told(Session { id, .. }, _)
            | Self::Offered { id, .. }
            | Self::OfferUnanswered(id)
            | Self::OfferEnded(id, _)
            | Self::OfferTaken { id, .. }
            | Self::ArrivalEnded(id, _) => Some(id),
            _ => None,
        }
    }
}
