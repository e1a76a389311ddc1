//! What is known of another entity.

use bytes::Bytes;
use pampa_world::{Direction, Kind, LiveTile, Tile};

/// Another entity in view.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub kind: Kind,
    pub tile: Tile,
    pub heading: Direction,
    /// Characters only.
    pub name: Box<str>,
    pub definition: u32,
    /// Items only.
    pub amount: u32,
    /// No other body can enter its tile.
    pub solid: bool,
    /// The game's public state.
    pub state: Bytes,
    /// The time of its step. 0 is the welcome's.
    pub step_ms: u32,
    /// Only some can see it.
    pub hidden: bool,
    /// Present if this fixture replaces the map's tile.
    pub live_tile: Option<LiveTile>,
    /// When an item or a live tile ceases to exist, in milliseconds since 1970. 0 is never.
    pub expires_ms: u64,
}
