//! Places in the world.

use std::fmt;

use pampa_proto::client::{self, Direction};
use serde::{Deserialize, Serialize};

use crate::way::{DIRECTIONS, WAYS, Way};

/// The planes of instances are numbered from here.
pub(crate) const FIRST_INSTANCE: u32 = 1 << 30;
/// Where the rows of actors are. It has no tiles: `x` is the actor's anchor.
pub const ACTORS_PLANE: u32 = u32::MAX;

/// A place in the world. `x` grows east and `y` south from the plane's top left corner.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ts_rs::TS,
)]
pub struct Tile {
    pub plane: u32,
    pub x: i32,
    pub y: i32,
}

impl Tile {
    pub const fn new(plane: u32, x: i32, y: i32) -> Self {
        Self { plane, x, y }
    }

    pub fn offset(self, east: i32, south: i32) -> Self {
        Self::new(self.plane, self.x.saturating_add(east), self.y.saturating_add(south))
    }

    /// The next tile in a direction, or along a diagonal.
    pub fn toward(self, way: impl Into<Way>) -> Self {
        let [east, south] = way.into().offsets();
        self.offset(east, south)
    }

    /// The one of the eight ways that leads most nearly to `other`. `None` if that is this tile.
    pub fn way_to(self, other: Tile) -> Option<Way> {
        let signs = [other.x.cmp(&self.x) as i32, other.y.cmp(&self.y) as i32];
        WAYS.into_iter().find(|way| way.offsets() == signs)
    }

    /// Whether its plane is an instance, open or not.
    pub fn is_in_instance(self) -> bool {
        (FIRST_INSTANCE..ACTORS_PLANE).contains(&self.plane)
    }

    /// The way to `other`, if it is one step away.
    pub fn direction_to(self, other: Tile) -> Option<Direction> {
        DIRECTIONS.into_iter().find(|&direction| self.toward(direction) == other)
    }

    /// The steps to `other` over open ground, or `u32::MAX` if it is on another plane.
    pub fn distance(self, other: Tile) -> u32 {
        if self.plane != other.plane {
            return u32::MAX;
        }
        self.x.abs_diff(other.x).saturating_add(self.y.abs_diff(other.y))
    }

    /// This tile and then every other within `steps`, nearest first.
    pub fn around(self, steps: i32) -> impl Iterator<Item = Tile> {
        let ring = move |r: i32| {
            (0..r).flat_map(move |i| [(i, i - r), (r - i, i), (-i, r - i), (i - r, -i)])
        };
        let offsets = std::iter::once((0, 0)).chain((1..=steps).flat_map(ring));
        offsets.map(move |(east, south)| self.offset(east, south))
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}) on plane {}", self.x, self.y, self.plane)
    }
}

impl From<client::Tile> for Tile {
    fn from(tile: client::Tile) -> Self {
        Self::new(tile.plane, tile.x, tile.y)
    }
}

impl From<Tile> for client::Tile {
    fn from(tile: Tile) -> Self {
        Self { plane: tile.plane, x: tile.x, y: tile.y }
    }
}
