//! Makes a world from a seed: a land in the sea, towns joined by roads, and a dungeon below.

mod canvas;
mod definitions;
mod dungeon;
mod land;
mod roads;
mod sites;
mod town;
mod wildlife;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rustc_hash::FxHashSet;

use self::canvas::Canvas;
use pampa_world::{Area, Cell, Definition, Geometry, Source, SourceMap, World};

/// A world whose surface is `columns` by `rows` regions, with five regions of dungeon below it.
///
/// The same arguments always give the same world. A side is at least one region.
pub fn generate(seed: u64, columns: u32, rows: u32) -> Source {
    generate_with(Geometry::default(), seed, columns, rows)
}

/// The `geometry` may have any window, but towns are drawn for regions of the usual size.
pub fn generate_with(geometry: Geometry, seed: u64, columns: u32, rows: u32) -> Source {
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
