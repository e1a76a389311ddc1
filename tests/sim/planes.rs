//! The world of random play, and random places in it.

use pampa_world::{Area, Teleport, Terrain, Tile, World};
use rand::{RngExt, rngs::SmallRng};

use crate::sim::{SIDE, small_world};

/// Three by two regions, and a second plane under the middle two. So both planes have tiles with
/// the same coordinates. Teleports lead down, up, and across.
pub fn two_planes(rng: &mut SmallRng) -> World {
    let flat = small_world(3, 2);
    let mut below = flat.maps[0].clone();
    (below.key, below.area) =
        ("2".into(), Area::new(Tile::new(1, SIDE[0], 0), SIDE[0], 2 * SIDE[1]));
    let mut world = World::walled("planes", flat.geometry(), vec![flat.maps[0].clone(), below]);
    world.regions.iter_mut().for_each(|region| region.terrain.fill(Terrain::OPEN));
    (0..20).for_each(|_| world.set_terrain(somewhere(rng), Terrain::WALL));
    for (from, to) in [(0, 1), (1, 0), (0, 0)] {
        world.teleports.insert(Teleport::Onto(on_plane(from, rng)), on_plane(to, rng));
    }
    world
}

pub fn somewhere(rng: &mut SmallRng) -> Tile {
    on_plane(rng.random_ratio(1, 6).into(), rng)
}

/// Near the line where the two rows of regions meet.
pub fn on_plane(plane: u32, rng: &mut SmallRng) -> Tile {
    let margin = if plane == 0 { 6 } else { 0 };
    let x = rng.random_range(SIDE[0] - margin..2 * SIDE[0] + margin);
    Tile::new(plane, x, SIDE[1] + rng.random_range(-6..6))
}
