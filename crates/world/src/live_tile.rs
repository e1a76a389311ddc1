//! What a game puts in place of one of the map's tiles.

use pampa_proto::{
    client,
    region::{Feature, Ground},
};

use crate::Terrain;

/// The terrain and look of a tile that a game has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LiveTile {
    /// Replaces all of the tile's flags.
    pub terrain: Terrain,
    /// With `None` the map's ground stays.
    pub ground: Option<Ground>,
    /// Replaces all that stands on the tile.
    pub feature: Feature,
    /// Of the world's own art, drawn in place of `feature`. 0 for none.
    pub graphic: u32,
}

impl LiveTile {
    /// On the map's ground.
    pub fn new(terrain: Terrain, feature: Feature) -> Self {
        Self { terrain, feature, ..Self::default() }
    }
}

impl From<client::LiveTile> for LiveTile {
    fn from(wire: client::LiveTile) -> Self {
        Self {
            terrain: Terrain(wire.terrain as u8),
            ground: wire.ground.and_then(|ground| Ground::try_from(ground as i32).ok()),
            feature: Feature::try_from(wire.feature as i32).unwrap_or_default(),
            graphic: wire.graphic,
        }
    }
}

impl From<LiveTile> for client::LiveTile {
    fn from(LiveTile { terrain, ground, feature, graphic }: LiveTile) -> Self {
        let ground = ground.map(|ground| ground as u32);
        Self { terrain: terrain.0.into(), ground, feature: feature as u32, graphic }
    }
}
