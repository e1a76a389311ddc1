//! Tiles, steps and subregions.

use std::num::NonZeroU16;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

const SUBREGIONS_A_SIDE: i32 = 4;

/// Where a player stands: the only replicated component.
#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub struct Tile {
    pub x: i32,
    pub y: i32,
}

impl Tile {
    pub fn after(self, step: Step) -> Self {
        let Self { x, y } = self;
        match step {
            Step::North => Self { x, y: y - 1 },
            Step::East => Self { x: x + 1, y },
            Step::South => Self { x, y: y + 1 },
            Step::West => Self { x: x - 1, y },
        }
    }
}

/// The only command that a client sends.
#[derive(Message, Serialize, Deserialize, Clone, Copy)]
pub enum Step {
    North,
    East,
    South,
    West,
}

/// A region's width and height in tiles.
#[derive(Deserialize, Clone, Copy)]
pub struct RegionSize(NonZeroU16, NonZeroU16);

impl RegionSize {
    pub fn subregion(self, tile: Tile) -> Subregion {
        let along = |at: i32, size: NonZeroU16| {
            let size = i32::from(size.get());
            at.div_euclid(size) * SUBREGIONS_A_SIDE + SUBREGIONS_A_SIDE * at.rem_euclid(size) / size
        };
        Subregion { column: along(tile.x, self.0), row: along(tile.y, self.1) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Subregion {
    column: i32,
    row: i32,
}

impl Subregion {
    /// Whether `other` is among the nine subregions round this one. It is symmetric.
    pub fn sees(self, other: Self) -> bool {
        self.column.abs_diff(other.column) <= 1 && self.row.abs_diff(other.row) <= 1
    }
}
