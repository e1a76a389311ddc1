//! Rows, items and records: what a hook asks to have committed, and the store commits.

use bytes::Bytes;
use pampa_proto::client;
use serde::{Deserialize, Serialize};

use crate::{Direction, EntityId, Kind, RegionId, Tile, Version};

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

/// A stack of one kind of thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub id: EntityId,
    /// The number of its object definition.
    pub definition: u32,
    pub amount: u32,
    /// The game's own data about it, as JSON, or empty.
    pub state: String,
}

impl From<&Item> for client::Item {
    fn from(item: &Item) -> Self {
        let Item { id, definition, amount, state } = item.clone();
        Self { id: id.0, definition, amount, state: state.into() }
    }
}

impl From<client::Item> for Item {
    fn from(client::Item { id, definition, amount, state }: client::Item) -> Self {
        Self { id: EntityId(id), definition, amount, state: String::from_utf8_lossy(&state).into() }
    }
}

/// Where an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemPlace {
    Held(EntityId),
    Ground(RegionId, Tile),
}

/// Where an item goes, and how it is to fit in there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub place: ItemPlace,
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
        to: Destination,
    },
    /// `part` says which item, what it must be, and how much of it. A part that is split off gets `split`.
    Move {
        part: Item,
        from: ItemPlace,
        to: Destination,
        split: EntityId,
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
    },
    /// Deletes the acting entity's row, and what it holds.
    Vanish,
    Ban {
        name: String,
        until: u64,
        reason: String,
    },
}

/// An entity, by id or by a character's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Id(EntityId),
    Name(String),
}

/// One of the game's world-wide records.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldRecord {
    pub name: String,
    /// JSON, or empty once deleted.
    pub value: String,
    pub version: u64,
}
