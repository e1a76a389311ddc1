//! What a hook asks to have committed, and the store commits.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::Bounce;

use crate::{Direction, EntityId, Item, Kind, LiveTile, Placement, RegionId, Tile, Version};

/// Where an entity was at some version.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub version: Version,
    pub region: RegionId,
    pub tile: Tile,
    pub heading: Direction,
}

/// The part of an entity's row that its owner writes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub id: EntityId,
    pub position: Position,
    /// A `pampa.shard.SavedState` message. Empty for an entity that has never been saved.
    pub saved_state: Bytes,
}

/// Where an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemPlace {
    /// By an entity, or by a [container](EntityId::of_container).
    Held(EntityId),
    Ground(RegionId, Tile),
}

/// Where an item goes, and how it is to fit in there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub place: ItemPlace,
    /// Its name, if the place is a container.
    pub container: Option<String>,
    /// It joins a holder's stack of the same kind, if there is one.
    pub stacks: bool,
    /// The most stacks that a holder may end up with.
    pub capacity: u32,
}

/// A change that must survive a crash once anyone has been told of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Durable {
    Create {
        item: Item,
        /// In milliseconds since 1970. 0 is never.
        expires_ms: u64,
        to: Destination,
    },
    /// `part` says which item, what it must be, and how much of it. A part that is split off gets `split`.
    Move {
        part: Item,
        from: ItemPlace,
        to: Destination,
        split: EntityId,
        alteration: Option<Alteration>,
    },
    Destroy {
        part: Item,
        from: ItemPlace,
    },
    /// Fails unless the record is at `version`, which is 0 for one that does not exist. Empty deletes it.
    SetRecord {
        name: String,
        value: String,
        version: u64,
    },
    Spawn {
        row: Row,
        kind: Kind,
        definition: u32,
        /// Empty unless it is an actor. Fails if another has it.
        name: String,
    },
    /// Fails unless the tile's live tile is `before`.
    SetTile {
        region: RegionId,
        tile: Tile,
        before: Option<EntityId>,
        after: Option<StoredTile>,
    },
    /// Fails if the plane is open already. Each placement has the id for its copy.
    Open {
        instance: Instance,
        placements: Vec<(EntityId, Placement)>,
    },
    /// Fails if there is no such recipient, or too many letters wait for it.
    Post {
        to: Target,
        letter: Letter,
    },
    /// Deletes a letter to the acting entity. Fails if it has gone.
    Handled(EntityId),
    Webhook {
        id: EntityId,
        body: String,
    },
    /// Deletes the acting entity's row, and what it holds.
    Vanish,
    Ban {
        name: String,
        until: u64,
        reason: String,
    },
}

/// What changes about a stack, besides its place.
#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    State(String),
    Expiry(u64),
}

/// An entity, by id or by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Id(EntityId),
    /// A character's.
    Name(String),
    Actor(String),
}

/// A live tile's row. It gets a new id at each change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoredTile {
    pub id: EntityId,
    pub live: LiveTile,
    /// As an item's.
    pub expires_ms: u64,
}

/// An open copy of a plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub plane: u32,
    pub anchor: RegionId,
    /// Where its characters are once it has closed. It is in no instance.
    pub exit: Tile,
    pub exit_region: RegionId,
    /// It closes when no character has been in it for this long.
    pub empty_for: Duration,
}

/// An effect that is stored until its recipient has handled it.
#[derive(Clone, Debug, PartialEq)]
pub struct Letter {
    pub id: EntityId,
    pub sender: EntityId,
    pub payload: Bytes,
    /// Present while it is on its way back to the entity that posted it.
    pub bounce: Option<Bounce>,
}

/// One of the game's world-wide records.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldRecord {
    pub name: String,
    /// JSON, or empty once deleted.
    pub value: String,
    pub version: u64,
}
