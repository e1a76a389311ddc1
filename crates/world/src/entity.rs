//! All that is public about an entity.

use std::sync::Arc;

use bytes::Bytes;
use pampa_proto::feed;
use pampa_world::{Direction, EntityId, Kind, Tile, Version};

/// An entity as anyone in view may know it. Cloning copies no text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub id: EntityId,
    pub version: Version,
    pub kind: Kind,
    pub tile: Tile,
    pub heading: Direction,
    /// Characters only.
    pub name: Arc<str>,
    pub definition: u32,
    /// Items only.
    pub amount: u32,
    /// No other body can enter its tile.
    pub solid: bool,
    /// The game's public state.
    pub state: Bytes,
}

impl From<feed::Record> for Record {
    fn from(wire: feed::Record) -> Self {
        Self {
            id: EntityId(wire.id),
            version: Version { incarnation: wire.incarnation, counter: wire.counter },
            kind: wire.kind(),
            tile: wire.tile.unwrap_or_default().into(),
            heading: wire.heading(),
            name: wire.name.into(),
            definition: wire.definition,
            amount: wire.amount,
            solid: wire.solid,
            // A slice would keep the whole read buffer alive for as long as the entity.
            state: Bytes::copy_from_slice(&wire.state),
        }
    }
}

impl From<&Record> for feed::Record {
    fn from(record: &Record) -> Self {
        Self {
            id: record.id.0,
            incarnation: record.version.incarnation,
            counter: record.version.counter,
            kind: record.kind.into(),
            tile: Some(record.tile.into()),
            heading: record.heading.into(),
            name: String::from(&*record.name),
            definition: record.definition,
            amount: record.amount,
            solid: record.solid,
            state: record.state.clone(),
        }
    }
}
