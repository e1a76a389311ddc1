//! Makes a world from a seed: a land in the sea, towns joined by roads, and a dungeon below.

mod definitions;
mod dungeon;
mod land;
mod roads;
mod sites;
mod town;
mod wildlife;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rustc_hash::FxHashSet;

use crate::{
    Area, Cell, Definition, Feature, Geometry, Ground, Source, SourceMap, Teleport, Terrain, Tile,
    World, Zone, reach::Reach,
};

/// A world whose surface is `columns` by `rows` regions, with five regions of dungeon below it.
///
/// The same arguments always give the same world. A side is at least one region.
pub fn generate(seed: u64, columns: u32, rows: u32) -> Source {
    let geometry = Geometry::default();
    let sizes = [(columns.max(1) as i32, rows.max(1) as i32), (2, 2), (1, 1)];
    let (mut planes, mut maps) = (Vec::new(), Vec::new());
    for ((plane, (columns, rows)), name) in (0..).zip(sizes).zip(PLANE_NAMES) {
        let region = Area::of_region(geometry, Cell { plane, column: 0, row: 0 });
        let whole = Area::new(region.corner, region.width * columns, region.height * rows);
        // The surface has a map for each region, so that it can be exported at any size.
        let regions = whole.cells(geometry).map(|cell| Area::of_region(geometry, cell));
        for area in if plane == 0 { regions.collect() } else { vec![whole] } {
            maps.push(SourceMap {
                key: (maps.len() + 1).to_string(),
                area,
                first: [0, 0],
                properties: Definition::from_iter([("name", name)]),
            });
        }
        planes.push(whole);
    }
    let world = World { definitions: definitions::all(), ..World::walled("pampa", geometry, maps) };
    let mut canvas = Canvas {
        source: Source::new(world),
        rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        taken: FxHashSet::default(),
    };

    let sites = sites::plan(&mut canvas, planes[0]);
    land::raise(&mut canvas, planes[0], &sites);
    roads::lay(&mut canvas, &sites);
    let stairs = sites::build(&mut canvas, &sites);
    dungeon::dig(&mut canvas, planes[1], planes[2], &stairs);
    canvas.fill_pockets(&planes);
    wildlife::scatter(&mut canvas, planes[0]);
    canvas.source.sort();
    canvas.source
}

const PLANE_NAMES: [&str; 3] = ["The Pampa", "The Crypt", "The Ember Cave"];

/// The world being made.
struct Canvas {
    source: Source,
    rng: Xoshiro256PlusPlus,
    /// Tiles that have an entity or must stay clear.
    taken: FxHashSet<Tile>,
}

impl Canvas {
    /// Sets a tile's look, and the terrain that follows from it.
    fn paint(&mut self, tile: Tile, ground: Ground, feature: Feature) {
        let terrain = match (ground, feature) {
            (Ground::Water | Ground::Shallows, Feature::None) => Terrain::WATER,
            (Ground::Lava, _) => Terrain::WALL,
            (_, Feature::None | Feature::Flowers | Feature::Teleport) => Terrain::OPEN,
            _ => Terrain::WALL,
        };
        self.source.paint(tile, terrain, ground, feature);
    }

    fn fill(&mut self, area: Area, ground: Ground, feature: Feature) {
        area.tiles().for_each(|tile| self.paint(tile, ground, feature));
    }

    fn ground(&self, tile: Tile) -> Ground {
        self.source.look(tile).0
    }

    /// Stands `feature` on whatever ground is there.
    fn put(&mut self, tile: Tile, feature: Feature) {
        self.paint(tile, self.ground(tile), feature);
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability.clamp(0.0, 1.0))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    fn somewhere(&mut self, area: Area) -> Tile {
        let east = self.rng.random_range(0..area.width);
        area.corner.offset(east, self.rng.random_range(0..area.height))
    }

    /// Takes the free tile nearest to `tile` that is water if it is, and land if not.
    fn claim(&mut self, tile: Tile) -> Option<Tile> {
        let world = &self.source.world;
        let water = world.terrain(tile).is_water();
        let fits = |near| world.is_standable(near) && world.terrain(near).is_water() == water;
        tile.around(3).find(|&near| fits(near) && self.taken.insert(near))
    }

    fn creature(&mut self, near: Tile, definition: u32) {
        if let Some(tile) = self.claim(near) {
            self.source.add_creature(tile, definition);
        }
    }

    fn item(&mut self, near: Tile, definition: u32, amount: u32) {
        if let Some(tile) = self.claim(near) {
            self.source.add_object(tile, definition, amount);
        }
    }

    /// Joins two tiles by teleports. Each lands on the tile south of the other.
    fn stairs(&mut self, one: Tile, other: Tile) {
        for (from, to) in [(one, other), (other, one)] {
            self.source.set_feature(from, Feature::Teleport);
            self.source.world.teleports.insert(Teleport::Onto(from), to.offset(0, 1));
            self.taken.extend([from, from.offset(0, 1)]);
        }
    }

    fn zone(&mut self, area: Area, properties: &[(&str, &str)]) {
        let properties = properties.iter().copied().collect();
        self.source.world.zones.push(Zone { area, properties });
    }

    /// Fills what chance has walled in, so that every open tile can be walked or sailed to.
    fn fill_pockets(&mut self, planes: &[Area]) {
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
fn rim(area: Area) -> impl Iterator<Item = Tile> {
    area.tiles().filter(move |&tile| !area.grown(-1).contains(tile))
}

/// As the crow flies.
fn span(a: Tile, b: Tile) -> f64 {
    f64::from(a.x - b.x).hypot(f64::from(a.y - b.y))
}
