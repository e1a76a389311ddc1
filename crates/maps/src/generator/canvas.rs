//! The world being generated, and the ways to draw on it.

use pampa_world::{Area, Feature, Ground, Source, Teleport, Terrain, Tile, Zone};
use rand::{RngExt, rngs::Xoshiro256PlusPlus};
use rustc_hash::FxHashSet;

use crate::reach::Reach;

pub struct Canvas {
    pub source: Source,
    pub rng: Xoshiro256PlusPlus,
    /// Tiles that have an entity or must stay clear.
    pub taken: FxHashSet<Tile>,
}

impl Canvas {
    /// Sets a tile's look, and the terrain that follows from it.
    pub fn paint(&mut self, tile: Tile, ground: Ground, feature: Feature) {
        let terrain = match (ground, feature) {
            (Ground::Water | Ground::Shallows, Feature::None) => Terrain::WATER,
            (Ground::Lava, _) => Terrain::WALL,
            (_, Feature::None | Feature::Flowers | Feature::Teleport) => Terrain::OPEN,
            _ => Terrain::WALL,
        };
        self.source.paint(tile, terrain, ground, feature);
    }

    pub fn fill(&mut self, area: Area, ground: Ground, feature: Feature) {
        area.tiles().for_each(|tile| self.paint(tile, ground, feature));
    }

    pub fn ground(&self, tile: Tile) -> Ground {
        self.source.look(tile).0
    }

    /// Stands `feature` on whatever ground is there.
    pub fn put(&mut self, tile: Tile, feature: Feature) {
        self.paint(tile, self.ground(tile), feature);
    }

    /// Stands `feature` at each of `offsets`, east and south, from `origin`.
    pub fn put_around(&mut self, origin: Tile, feature: Feature, offsets: &[(i32, i32)]) {
        offsets.iter().for_each(|&(east, south)| self.put(origin.offset(east, south), feature));
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability.clamp(0.0, 1.0))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    pub fn somewhere(&mut self, area: Area) -> Tile {
        let east = self.rng.random_range(0..area.width);
        area.corner.offset(east, self.rng.random_range(0..area.height))
    }

    /// Takes the free tile nearest to `tile` that is water if it is, and land if not.
    pub fn claim(&mut self, tile: Tile) -> Option<Tile> {
        let world = &self.source.world;
        let water = world.terrain(tile).is_water();
        let fits = |near| world.is_standable(near) && world.terrain(near).is_water() == water;
        tile.around(3).find(|&near| fits(near) && self.taken.insert(near))
    }

    pub fn creature(&mut self, near: Tile, definition: u32) {
        if let Some(tile) = self.claim(near) {
            self.source.add_creature(tile, definition);
        }
    }

    /// Puts each of `creatures` somewhere in `area`.
    pub fn populate(&mut self, area: Area, creatures: &[u32]) {
        for &definition in creatures {
            let tile = self.somewhere(area);
            self.creature(tile, definition);
        }
    }

    pub fn item(&mut self, near: Tile, definition: u32, amount: u32) {
        if let Some(tile) = self.claim(near) {
            self.source.add_object(tile, definition, amount);
        }
    }

    /// Joins two tiles by teleports. Each lands on the tile south of the other.
    pub fn stairs(&mut self, one: Tile, other: Tile) {
        for (from, to) in [(one, other), (other, one)] {
            self.source.set_feature(from, Feature::Teleport);
            self.source.world.teleports.insert(Teleport::Onto(from), to.offset(0, 1));
            self.taken.extend([from, from.offset(0, 1)]);
        }
    }

    pub fn zone(&mut self, area: Area, properties: &[(&str, &str)]) {
        let properties = properties.iter().copied().collect();
        self.source.world.zones.push(Zone { area, properties });
    }

    /// Fills what chance has walled in, so that every open tile can be walked or sailed to.
    pub fn fill_pockets(&mut self, planes: &[Area]) {
        let world = &self.source.world;
        let mut reach = Reach::new(world);
        reach.spread(world, world.start, |_| true, drop);
        for tile in planes.iter().flat_map(|plane| plane.tiles()) {
            if !reach.has(&self.source.world, tile) && self.source.world.is_standable(tile) {
                match self.ground(tile) {
                    Ground::Grass | Ground::Forest => self.put(tile, Feature::Bush),
                    Ground::Water | Ground::Shallows => self.put(tile, Feature::Rock),
                    _ => self.put(tile, Feature::Cliff),
                }
            }
        }
        let world = &self.source.world;
        self.source.placements.retain(|placement| reach.has(world, placement.tile));
    }
}

/// The outermost tiles of `area`.
pub fn rim(area: Area) -> impl Iterator<Item = Tile> {
    area.tiles().filter(move |&tile| !area.grown(-1).contains(tile))
}

/// The distance in a straight line.
pub fn span(a: Tile, b: Tile) -> f64 {
    f64::from(a.x - b.x).hypot(f64::from(a.y - b.y))
}
