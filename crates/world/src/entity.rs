//! All that is public about an entity.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use pampa_proto::{STEP_MS, feed};

use crate::{Direction, EntityId, Kind, LiveTile, Tags, Tile, Version};

/// An entity as anyone in view may know it. Cloning copies no text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntityInfo {
    pub id: EntityId,
    pub version: Version,
    pub kind: Kind,
    pub tile: Tile,
    pub heading: Direction,
    /// Characters and actors only.
    pub name: Arc<str>,
    pub definition: u32,
    /// Items only.
    pub amount: u32,
    /// No other body can enter its tile.
    pub solid: bool,
    /// The game's public state.
    pub state: Bytes,
    /// The time of its step. 0 is the usual one.
    pub step_ms: u32,
    /// Only those who hold one of these see it. With none, all do.
    pub seen_by: Tags,
    /// Present if it is a live tile, which travels as a fixture does.
    pub live_tile: Option<LiveTile>,
    /// When an item or a live tile ceases to exist, in milliseconds since 1970. 0 is never.
    pub expires_ms: u64,
}

impl EntityInfo {
    /// The time of one straight step.
    pub fn pace(&self) -> Duration {
        Duration::from_millis(if self.step_ms == 0 { STEP_MS } else { self.step_ms }.into())
    }

    /// An actor is a fixture with a name.
    pub fn is_actor(&self) -> bool {
        self.kind == Kind::Fixture && !self.name.is_empty()
    }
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
            step_ms: wire.step_ms,
            seen_by: Tags::from_iter(wire.seen_by),
            live_tile: wire.live_tile.map(Into::into),
            expires_ms: wire.expires_ms,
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
            step_ms: info.step_ms,
            seen_by: info.seen_by.to_vec(),
            live_tile: info.live_tile.map(Into::into),
            expires_ms: info.expires_ms,
        }
    }
}
