//! The faults that can be seen in a finished world.

use std::collections::BTreeMap;

use crate::{findings::Findings, reach::Reach};
use pampa_world::{Direction, Finding, SourceMap, Terrain, Tile, Topic, World};

/// A difference across a seam is taken for a fault once it runs for this many tiles.
const SHORTEST_MISMATCH: usize = 12;
/// No coast follows a seam for this many by chance.
const SURE_MISMATCH: usize = 24;
/// Smaller closed spaces are the gaps in hedges and behind counters.
const SMALLEST_AREA: usize = 12;

/// Seams whose two sides differ, and areas that nobody can get to, with doors open and a boat.
pub fn check(world: &World) -> Vec<Finding> {
    let mut findings = Findings::default();
    for map in &world.maps {
        mismatches(world, map, Direction::East, &mut findings);
        mismatches(world, map, Direction::South, &mut findings);
    }
    unreachable(world, &mut findings);
    findings.0
}

fn mismatches(world: &World, map: &SourceMap, way: Direction, findings: &mut Findings) {
    let facing = |tile: Tile| {
        let other = world.map_at(tile.toward(way))?;
        let [here, there] = sides(world, tile, way);
        (here != there).then_some((here, there, &other.key))
    };
    let tiles: Vec<_> = map.area.edge(way).tiles().map(|tile| (tile, facing(tile))).collect();
    for run in tiles.chunk_by(|a, b| a.1 == b.1).filter(|run| run.len() >= SHORTEST_MISMATCH) {
        if let (tile, Some((here, there, other))) = run[0]
            && (run.len() >= SURE_MISMATCH || !wanders_off(world, tile, run[run.len() - 1].0, way))
        {
            let side = way.as_str_name().to_lowercase();
            let text = format!(
                "for {} tiles of its {side} edge, {here} meets {there} in map {other}",
                run.len()
            );
            findings.named(Topic::Seam, map.name_of(tile), text);
        }
    }
}

/// Whether the line between two terrains goes on past an end of a run, just beside the seam.
/// Then it is a coast or a wall that happens to touch the seam.
fn wanders_off(world: &World, first: Tile, last: Tile, way: Direction) -> bool {
    let Tile { x, y, .. } = Tile::default().toward(way);
    let is_alike = |tile| sides(world, tile, way) == sides(world, first, way);
    let goes_on =
        |end: Tile| [-3, -2, -1, 1, 2, 3].iter().any(|by| is_alike(end.offset(x * by, y * by)));
    // A tree may stand on the very next tile.
    (1..=3).any(|by| goes_on(first.offset(-y * by, -x * by)))
        || (1..=3).any(|by| goes_on(last.offset(y * by, x * by)))
}

/// A word for `tile`, and one for the next tile along `way`.
fn sides(world: &World, tile: Tile, way: Direction) -> [&'static str; 2] {
    [tile, tile.toward(way)].map(|tile| match world.terrain(tile) {
        terrain if terrain.is_wall() => "wall",
        terrain if terrain.is_water() => "water",
        _ => "land",
    })
}

fn unreachable(world: &World, findings: &mut Findings) {
    let mut reach = Reach::new(world);
    let open = |terrain: Terrain| !terrain.is_wall();
    reach.spread(world, world.start, open, drop);
    for map in &world.maps {
        for tile in map.area.tiles().filter(|&tile| world.is_standable(tile)) {
            let mut sizes = BTreeMap::<&str, usize>::new();
            reach.spread(world, tile, open, |tile| {
                *sizes.entry(world.old_name(tile).map_or("", |name| name.map)).or_default() += 1;
            });
            let size: usize = sizes.values().sum();
            if size >= SMALLEST_AREA {
                let mut text = format!("{size} tiles cannot be reached from the start");
                if sizes.len() > 1 {
                    text += &format!(", in maps {}", Vec::from_iter(sizes.into_keys()).join(", "));
                }
                findings.named(Topic::Unreachable, map.name_of(tile), text);
            }
        }
    }
}
