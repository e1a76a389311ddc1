//! The static world as a shard needs it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    ACTORS_PLANE, Area, Cell, Definition, Definitions, Direction, Geometry, Kind, Layout, OldName,
    PublicKeys, SourceMap, Terrain, Tile, Way, Zone,
};

/// How many steps away [`World::nearest`] looks.
const FURTHEST_MOVE: i32 = 170;

/// Terrain, teleports and definitions. A release replaces it as a whole.
///
/// A tile of an instance reads as the tile that it is a copy of.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    /// Lower-case ASCII letters, digits and `-`, as it is a part of NATS subjects.
    pub name: String,
    /// Changes whenever anything in the stored world does.
    pub version: String,
    /// The version that it had when it was last stored with no cluster running. Processes that agree on this can work together.
    pub base: String,
    pub layout: Arc<Layout>,
    /// In the order of their ids.
    pub regions: Vec<Region>,
    /// Where new characters appear.
    pub start: Tile,
    pub cities: Vec<City>,
    /// Where each teleport leads.
    pub teleports: FxHashMap<Teleport, Tile>,
    pub definitions: Definitions,
    /// What clients may know of definitions and zones. The rules see every key.
    pub public_keys: PublicKeys,
    /// The maps that it was made from. A border that two share belongs to the first.
    pub maps: Vec<SourceMap>,
    /// Where they overlap, the later one wins.
    pub zones: Vec<Zone>,
}

/// One region's tiles, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub terrain: Vec<Terrain>,
    /// The source's trigger numbers. 0 is none.
    pub triggers: Vec<u16>,
    /// Every key of the first source map, such as `name`.
    pub properties: Definition,
    /// Which of [`World::maps`] reach into it. None does if a release has taken its maps away.
    pub maps: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct City {
    pub name: String,
    pub tile: Tile,
}

/// The step that fires a teleport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Teleport {
    /// Any step onto this tile.
    Onto(Tile),
    /// A step from this tile in this direction, whatever lies there.
    Leaving(Tile, Direction),
}

impl Teleport {
    /// Its tile, and the number of its direction or -1.
    pub fn parts(self) -> (Tile, i32) {
        match self {
            Self::Onto(tile) => (tile, -1),
            Self::Leaving(tile, direction) => (tile, direction as i32),
        }
    }

    /// The reverse of [`Teleport::parts`].
    pub fn from_parts(tile: Tile, direction: i32) -> Self {
        Direction::try_from(direction).map_or(Self::Onto(tile), |way| Self::Leaving(tile, way))
    }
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

pub(crate) fn cells_of(geometry: Geometry, maps: &[SourceMap]) -> BTreeSet<Cell> {
    maps.iter().flat_map(|map| map.area.cells(geometry)).collect()
}

impl World {
    /// The nearest tile to `tile`, in the same source map, that is standable and `fits`.
    pub fn nearest(&self, tile: Tile, mut fits: impl FnMut(Tile) -> bool) -> Option<Tile> {
        let area = self.map_at(tile)?.area;
        let mut near = tile.around(FURTHEST_MOVE).filter(|&near| area.contains(near));
        near.find(|&near| self.is_standable(near) && fits(near))
    }

    /// One plane of open land, `columns` by `rows` regions, for tests to build on.
    pub fn flat(geometry: Geometry, columns: i32, rows: i32) -> Self {
        let [width, height] = geometry.region_size();
        let area = Area::new(Tile::default(), columns * width as i32, rows * height as i32);
        let map =
            SourceMap { key: "1".into(), area, first: [0, 0], properties: Definition::default() };
        let mut world = Self::walled("flat", geometry, vec![map]);
        world.regions.iter_mut().for_each(|region| region.terrain.fill(Terrain::OPEN));
        world
    }

    /// The regions that `maps` reach into, all wall, for an importer to fill.
    pub fn walled(name: &str, geometry: Geometry, maps: Vec<SourceMap>) -> Self {
        Self::walled_on(name, Layout::new(geometry, cells_of(geometry, &maps)), maps)
    }

    /// `layout` has every region that `maps` reach into.
    pub(crate) fn walled_on(name: &str, layout: Layout, maps: Vec<SourceMap>) -> Self {
        let geometry = layout.geometry();
        let region = Region {
            terrain: vec![Terrain::WALL; geometry.tiles_in_region()],
            triggers: vec![0; geometry.tiles_in_region()],
            properties: Definition::default(),
            maps: Vec::new(),
        };
        let mut regions = vec![region; layout.regions().len()];
        for (index, map) in maps.iter().enumerate() {
            let ids = map.area.cells(geometry).filter_map(|c| layout.region_at(geometry.origin(c)));
            for id in ids {
                let region = &mut regions[id.0 as usize];
                if region.maps.is_empty() {
                    region.properties = map.properties.clone();
                }
                region.maps.push(index);
            }
        }
        Self {
            name: name.into(),
            version: "0".into(),
            base: "0".into(),
            layout: Arc::new(layout),
            regions,
            start: Tile::new(0, 1, 1),
            cities: Vec::new(),
            teleports: FxHashMap::default(),
            definitions: Definitions::default(),
            public_keys: PublicKeys::default(),
            maps,
            zones: Vec::new(),
        }
    }

    /// Whether `next` can take its place while a cluster runs: every region keeps its id, and no map moves.
    pub fn can_become(&self, next: &World) -> bool {
        let stays = |map: &SourceMap| {
            next.map(&map.key).is_none_or(|same| same.tile(0, 0) == map.tile(0, 0))
        };
        self.name == next.name && next.layout.extends(&self.layout) && self.maps.iter().all(stays)
    }

    pub fn geometry(&self) -> Geometry {
        self.layout.geometry()
    }

    pub fn region(&self, tile: Tile) -> Option<&Region> {
        self.locate(tile).map(|(region, _)| &self.regions[region])
    }

    /// The index of the region that holds `tile`, and the tile's place in it.
    pub fn locate(&self, tile: Tile) -> Option<(usize, usize)> {
        let source = Some(self.layout.source_tile(tile)).filter(|it| it.plane != ACTORS_PLANE)?;
        Some((self.layout.region_at(source)?.0 as usize, self.geometry().index_in_region(tile)))
    }

    /// A wall where there is no region.
    pub fn terrain(&self, tile: Tile) -> Terrain {
        self.locate(tile).map_or(Terrain::WALL, |(region, at)| self.regions[region].terrain[at])
    }

    /// Does nothing where there is no region.
    pub fn set_terrain(&mut self, tile: Tile, terrain: Terrain) {
        if let Some((region, at)) = self.locate(tile) {
            self.regions[region].terrain[at] = terrain;
        }
    }

    pub fn trigger(&self, tile: Tile) -> u16 {
        self.locate(tile).map_or(0, |(region, at)| self.regions[region].triggers[at])
    }

    /// The zones that hold `tile`, the one that wins first.
    pub fn zones_at(&self, tile: Tile) -> impl Iterator<Item = &Zone> {
        let tile = self.layout.source_tile(tile);
        self.zones.iter().rev().filter(move |zone| zone.area.contains(tile))
    }

    /// The value of `key`, such as `name` or `music`, in the zones at `tile` or else in its map.
    pub fn property(&self, tile: Tile, key: &str) -> &str {
        let zones = self.zones_at(tile).map(|zone| &zone.properties);
        let mut all = zones.chain(self.map_at(tile).map(|map| &map.properties));
        all.find_map(|properties| properties.0.get(key)).map_or("", String::as_str)
    }

    /// The source map with this number or file name, in any letter case.
    pub fn map(&self, key: &str) -> Option<&SourceMap> {
        self.maps.iter().find(|map| map.key.eq_ignore_ascii_case(key))
    }

    pub fn map_at(&self, tile: Tile) -> Option<&SourceMap> {
        let mut near = self.region(tile)?.maps.iter().map(|&index| &self.maps[index]);
        near.find(|map| map.area.contains(self.layout.source_tile(tile)))
    }

    /// The tile that a source map knows as (`x`, `y`), unless that was cut away with its margin.
    pub fn place(&self, map: &str, x: i32, y: i32) -> Option<Tile> {
        self.map(map).and_then(|map| Some(map.tile(x, y)).filter(|&tile| map.area.contains(tile)))
    }

    /// The reverse of [`World::place`].
    pub fn old_name(&self, tile: Tile) -> Option<OldName<'_>> {
        self.map_at(tile).map(|map| map.name_of(tile))
    }

    /// Where a step leads, ignoring bodies, live tiles and the game's rules on water.
    pub fn step(&self, from: Tile, way: impl Into<Way>) -> Step {
        self.step_over(from, way.into(), |tile| self.terrain(tile))
    }

    /// As [`step`](Self::step), where tiles have the `terrain` given.
    pub fn step_over(&self, from: Tile, way: Way, terrain: impl Fn(Tile) -> Terrain) -> Step {
        let leaving = |from, way| self.teleport(from, |from| Teleport::Leaving(from, way));
        let is_open = |from: Tile, way| !terrain(from.toward(way)).has(Terrain::closed(way));
        let may_go = match way.parts() {
            None if let Some(to) = leaving(from, way.heading()) => return Step::Teleport(to),
            None => is_open(from, way.heading()),
            Some([a, b]) => [(from, a), (from.toward(a), b), (from, b), (from.toward(b), a)]
                .into_iter()
                .all(|(from, way)| is_open(from, way) && leaving(from, way).is_none()),
        };
        let next = from.toward(way);
        match may_go {
            true => self.teleport(next, Teleport::Onto).map_or(Step::Walk(next), Step::Teleport),
            false => Step::Blocked,
        }
    }

    /// Whether a body may be put on `tile` other than by a step: no wall, and no teleport.
    pub fn is_standable(&self, tile: Tile) -> bool {
        !self.terrain(tile).is_wall() && !self.is_teleport(tile)
    }

    pub fn teleports_in_order(&self) -> BTreeMap<Teleport, Tile> {
        self.teleports.iter().map(|(&from, &to)| (from, to)).collect()
    }

    /// Whether a step onto `tile` leads somewhere else.
    pub fn is_teleport(&self, tile: Tile) -> bool {
        self.teleport(tile, Teleport::Onto).is_some()
    }

    /// A teleport that stays on its plane also stays in an instance of that plane.
    fn teleport(&self, at: Tile, kind: impl FnOnce(Tile) -> Teleport) -> Option<Tile> {
        let source = self.layout.source_tile(at);
        let to = *self.teleports.get(&kind(source))?;
        Some(if to.plane == source.plane { Tile { plane: at.plane, ..to } } else { to })
    }
}
