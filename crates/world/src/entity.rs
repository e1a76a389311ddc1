//! All that is public about an entity.

use std::sync::Arc;

use bytes::Bytes;
use pampa_proto::feed;

use crate::{Direction, EntityId, Kind, Tile, Version};

/// An entity as anyone in view may know it. Cloning copies no text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntityInfo {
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

impl From<feed::EntityInfo> for EntityInfo {
    fn from(wire: feed::EntityInfo) -> Self {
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

impl From<&EntityInfo> for feed::EntityInfo {
    fn from(info: &EntityInfo) -> Self {
        Self {
            id: info.id.0,
            incarnation: info.version.incarnation,
            counter: info.version.counter,
            kind: info.kind.into(),
            tile: Some(info.tile.into()),
            heading: info.heading.into(),
            name: String::from(&*info.name),
            definition: info.definition,
            amount: info.amount,
            solid: info.solid,
            state: info.state.clone(),
        }
    }
}
