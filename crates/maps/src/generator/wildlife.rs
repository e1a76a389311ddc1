//! Creatures and finds in the open country. The further from the town, the fiercer.

use super::{
    canvas::{Canvas, span},
    definitions::*,
    land,
};
use pampa_world::{Area, Ground, Terrain};

const TILES_PER_CREATURE: i32 = 330;
const TILES_PER_ITEM: i32 = 1500;
/// Tiles from the start at which each fiercer kind begins to appear.
const FIERCER_EVERY: f64 = 38.0;

pub(super) fn scatter(canvas: &mut Canvas, plane: Area) {
    let tiles = plane.width * plane.height;
    for _ in 0..tiles / TILES_PER_CREATURE {
        let tile = canvas.somewhere(plane);
        let kinds: &[u32] = match canvas.ground(tile) {
            Ground::Grass => &[RABBIT, SHEEP, RAT, DEER, SNAKE, GOBLIN],
            Ground::Forest => &[DEER, RAT, WOLF, BOAR, SPIDER, BEAR],
            Ground::Sand => &[CRAB, CRAB, SNAKE, SCORPION, SCORPION],
            Ground::Snow => &[RABBIT, DEER, WOLF, WOLF, BEAR],
            Ground::Dirt => &[RAT, BAT, GOBLIN, BANDIT, GOLEM],
            Ground::Shallows if canvas.chance(0.5) => &[FISH],
            Ground::Water if canvas.chance(0.15) => &[FISH, FISH, SHARK],
            _ => continue,
        };
        let world = &canvas.source.world;
        let near_home = tile.around(4).any(|near| world.terrain(near).has(Terrain::SAFE));
        let allowed = 2 + (span(tile, world.start) / FIERCER_EVERY) as usize;
        if !near_home {
            let kind = canvas.pick(&kinds[..allowed.min(kinds.len())]);
            canvas.creature(tile, kind);
        }
    }
    for isle in land::isles(plane) {
        canvas.creature(isle, BANDIT);
        canvas.item(isle, GOLD, 250);
        canvas.item(isle, GEM, 2);
    }
    for _ in 0..tiles / TILES_PER_ITEM {
        let tile = canvas.somewhere(plane);
        let finds: &[(u32, u32)] = match canvas.ground(tile) {
            Ground::Grass | Ground::Forest => &[(APPLE, 1), (APPLE, 2), (GOLD, 5), (POTION, 1)],
            Ground::Sand => &[(BONE, 1), (GOLD, 15), (BOAT, 1)],
            Ground::Snow | Ground::Dirt => &[(BONE, 1), (PELT, 1), (GEM, 1)],
            _ => continue,
        };
        let (item, amount) = canvas.pick(finds);
        canvas.item(tile, item, amount);
    }
}
