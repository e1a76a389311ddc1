//! Finds a free tile for one who comes to a tile that is taken.

use std::collections::VecDeque;

use pampa_world::{DIRECTIONS, EntityId, Kind, Step, Tile};
use rustc_hash::FxHashSet;

use crate::scene::{Phase, Scene};

/// How many tiles are walked through in search of a free one.
const SEARCH_TILES: usize = 8192;
/// How far from a tile that cannot be stood on another is looked for.
pub(crate) const SEARCH_RADIUS: i32 = 64;

/// The nearest free tile of this shard's that `who` could walk to from `near`, if the characters
/// in the way stepped aside. So it is never beyond a wall, a closed door or the shore.
pub(crate) fn free_tile(
    scene: &Scene,
    near: Tile,
    who: EntityId,
    mut can_enter: impl FnMut(Tile) -> bool,
) -> Option<Tile> {
    let terrain = scene.world.terrain(near);
    let is_open = |tile: Tile| {
        let phase = scene.world.layout.region_at(tile).and_then(|region| scene.phase(region));
        phase.is_some_and(|phase| phase != Phase::Giving)
            && scene.world.is_standable(tile)
            && scene.world.terrain(tile).is_water() == (terrain.is_water() && !terrain.is_wall())
    };
    let body = |tile: Tile| scene.bodies.get(&tile).filter(|&&body| body != who);
    let around = || near.around(SEARCH_RADIUS).filter(|&tile| is_open(tile));
    let start = Some(near).filter(|&near| is_open(near));
    let start =
        start.or_else(|| around().find(|&tile| can_enter(tile))).or_else(|| around().next())?;
    if body(start).is_none() {
        return Some(start);
    }

    // A game that forbids even this tile, as for one who cannot move, says nothing about the way.
    let has_rules = can_enter(start);
    // A creature may be guarding a way, so it is passed only where there is no other room.
    [false, true].into_iter().find_map(|passes_creatures| {
        let mut visited = FxHashSet::from_iter([start]);
        let mut frontier = VecDeque::from([start]);
        while let Some(from) = frontier.pop_front().filter(|_| visited.len() < SEARCH_TILES) {
            for direction in DIRECTIONS {
                let Step::Walk(tile) = scene.world.step(from, direction) else { continue };
                if !visited.insert(tile) || !is_open(tile) || (has_rules && !can_enter(tile)) {
                    continue;
                }
                let Some(body) = body(tile) else { return Some(tile) };
                match scene.entities.get(body).map(|entity| entity.record.kind) {
                    Some(Kind::Fixture) => {}
                    Some(Kind::Creature) if !passes_creatures => {}
                    _ => frontier.push_back(tile),
                }
            }
        }
        None
    })
}
