//! What a tile is like to walk on.

use crate::Direction;

/// The flags of one tile. The low four bits each forbid entering it while heading one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Terrain(pub u8);

impl Terrain {
    pub const OPEN: Self = Self(0);
    pub const WALL: Self = Self(0x0f);
    pub const WATER: Self = Self(0x10);
    /// Nobody fights here.
    pub const SAFE: Self = Self(0x20);
    pub const NO_CREATURES: Self = Self(0x40);
    pub const UNDER_ROOF: Self = Self(0x80);

    /// The flag that forbids entering while heading in `direction`.
    pub fn closed(direction: Direction) -> Self {
        Self(1 << direction as u8)
    }

    /// Whether every one of `flags` is set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub fn with(self, flags: Self) -> Self {
        Self(self.0 | flags.0)
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }

    pub fn is_wall(self) -> bool {
        self.has(Self::WALL)
    }

    pub fn is_water(self) -> bool {
        self.has(Self::WATER)
    }

    /// Neither wall nor water.
    pub fn is_land(self) -> bool {
        !self.is_wall() && !self.is_water()
    }
}
