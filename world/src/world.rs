//! The static world as a shard needs it.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Cell, Definition, Definitions, Direction, Geometry, Kind, Layout, Terrain, Tile};

/// Terrain, teleports and definitions. Nothing in it changes while a cluster runs.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    /// Lower-case ASCII letters, digits and `-`, as it is a part of NATS subjects.
    pub name: String,
    /// Changes whenever anything in the stored world does.
    pub version: String,
    pub layout: Arc<Layout>,
    /// In the order of their ids.
    pub regions: Vec<Region>,
    /// Where new characters appear.
    pub start: Tile,
    pub cities: Vec<City>,
    /// Where each teleport leads.
    pub teleports: BTreeMap<Teleport, Tile>,
    pub definitions: Definitions,
}

/// One region's tiles, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub terrain: Vec<Terrain>,
    /// The source's trigger numbers. 0 is none.
    pub triggers: Vec<u16>,
    /// Every key of the source map, such as `name`.
    pub properties: Definition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct City {
    pub name: String,
    pub tile: Tile,
}

/// The step that fires a teleport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Teleport {
    /// Any step onto this tile.
    Onto(Tile),
    /// A step from this tile in this direction, whatever lies there.
    Leaving(Tile, Direction),
}

/// An entity that the world begins with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub kind: Kind,
    pub definition: u32,
    /// Items only.
    pub amount: u32,
    pub tile: Tile,
}

/// What the static world makes of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Blocked,
    /// Onto the next tile, which may be water.
    Walk(Tile),
    Teleport(Tile),
}

impl World {
    /// One plane of open land, `columns` by `rows` regions, for tests to build on.
    pub fn flat(geometry: Geometry, columns: i32, rows: i32) -> Self {
        let cells =
            (0..columns * rows).map(|i| Cell { plane: 0, column: i % columns, row: i / columns });
        let layout = Layout::new(geometry, cells);
        let region = Region {
            terrain: vec![Terrain::OPEN; geometry.tiles_in_region()],
            triggers: vec![0; geometry.tiles_in_region()],
            properties: Definition::default(),
        };
        Self {
            name: "flat".into(),
            version: "0".into(),
            regions: vec![region; layout.regions().len()],
            layout: Arc::new(layout),
            start: Tile::new(0, 1, 1),
            cities: Vec::new(),
            teleports: BTreeMap::new(),
            definitions: Definitions::default(),
        }
    }

    pub fn geometry(&self) -> Geometry {
        self.layout.geometry()
    }

    pub fn region(&self, tile: Tile) -> Option<&Region> {
        self.layout.region_at(tile).map(|id| &self.regions[id.0 as usize])
    }

    /// A wall where there is no region.
    pub fn terrain(&self, tile: Tile) -> Terrain {
        let index = self.geometry().index_in_region(tile);
        self.region(tile).map_or(Terrain::WALL, |region| region.terrain[index])
    }

    /// Does nothing where there is no region.
    pub fn set_terrain(&mut self, tile: Tile, terrain: Terrain) {
        if let Some(id) = self.layout.region_at(tile) {
            let index = self.geometry().index_in_region(tile);
            self.regions[id.0 as usize].terrain[index] = terrain;
        }
    }

    pub fn trigger(&self, tile: Tile) -> u16 {
        let index = self.geometry().index_in_region(tile);
        self.region(tile).map_or(0, |region| region.triggers[index])
    }

    /// Where a step leads, before bodies and the game's rules on water have their say.
    pub fn step(&self, from: Tile, direction: Direction) -> Step {
        if let Some(&to) = self.teleports.get(&Teleport::Leaving(from, direction)) {
            return Step::Teleport(to);
        }
        let next = from.toward(direction);
        if self.terrain(next).has(Terrain::closed(direction)) {
            return Step::Blocked;
        }
        self.teleports.get(&Teleport::Onto(next)).map_or(Step::Walk(next), |&to| Step::Teleport(to))
    }

    /// Whether a body may be put on `tile` other than by a step: no wall, and no teleport.
    pub fn is_standable(&self, tile: Tile) -> bool {
        !self.terrain(tile).is_wall() && !self.teleports.contains_key(&Teleport::Onto(tile))
    }
}
