//! Finds a free tile for one who comes to a tile that is taken.

use std::collections::VecDeque;

use pampa_rules::host::Surroundings;
use pampa_world::{DIRECTIONS, EntityId, Kind, Step, Tile};
use rustc_hash::FxHashSet;

use crate::{
    clock::Time,
    entity::Entity,
    host::Host,
    running::SharedState,
    state::{Phase, State},
};

/// How many tiles are walked through in search of a free one.
const SEARCH_TILES: usize = 8192;
/// How far from a tile that cannot be stood on another is looked for.
pub(crate) const SEARCH_RADIUS: i32 = 64;

/// How far from its goal an entity may be put.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Exact,
    Shard,
    /// Where this shard has no room, also on a tile just beyond its border that seems to be free.
    World,
}

/// The tile that an entity would get by going to `tile`, which is this shard's. One that is not
/// solid needs no room, unless it walks.
///
/// The error has the tile that it would have got if that were not taken.
pub(crate) fn find(
    state: &SharedState,
    game: &mut Host,
    time: Time,
    entity: &Entity,
    tile: Tile,
    reach: Reach,
) -> Result<Tile, Option<Tile>> {
    match reach {
        _ if entity.info.is_actor() => Ok(tile),
        Reach::Exact if state.body_at(tile).is_none_or(|it| it == entity.info.id) => Ok(tile),
        Reach::Exact => Err(Some(tile)),
        _ if !entity.needs_room() && state.is_standable(tile) => Ok(tile),
        _ => {
            let can_enter = |it| game.can_enter(state, time, entity, it);
            free_tile(state, tile, entity.info.id, reach, can_enter)
        }
    }
}

/// The nearest free tile that `who` could walk to from `near`, if the characters in the way
/// stepped aside. So it is never beyond a wall, a closed door or the shore.
fn free_tile(
    state: &State,
    near: Tile,
    who: EntityId,
    reach: Reach,
    mut can_enter: impl FnMut(Tile) -> bool,
) -> Result<Tile, Option<Tile>> {
    let terrain = state.terrain(near);
    let phase = |tile| {
        state.world().layout.region_at(tile).and_then(|region| state.regions().phase(region))
    };
    let is_open = |tile: Tile| {
        phase(tile) != Some(Phase::Giving)
            && state.is_standable(tile)
            && state.terrain(tile).is_water() == (terrain.is_water() && !terrain.is_wall())
    };
    let body = |tile: Tile| state.body_at(tile).filter(|&body| body != who);
    let can_start = |&tile: &Tile| state.regions().owns_tile(tile) && is_open(tile);
    let around = || near.around(SEARCH_RADIUS).filter(can_start);
    let start = Some(near).filter(can_start);
    let start =
        start.or_else(|| around().find(|&tile| can_enter(tile))).or_else(|| around().next());
    let start = start.ok_or(None)?;
    if body(start).is_none() {
        return Ok(start);
    }

    // A game that forbids even this tile, as for one who cannot move, says nothing about the way.
    let has_rules = can_enter(start);
    let mut beyond = None;
    // A creature may be guarding a way, so it is passed only where there is no other room.
    let free = [false, true].into_iter().find_map(|passes_creatures| {
        let mut visited = FxHashSet::from_iter([start]);
        let mut frontier = VecDeque::from([start]);
        while let Some(from) = frontier.pop_front().filter(|_| visited.len() < SEARCH_TILES) {
            for direction in DIRECTIONS {
                let Step::Walk(tile) = state.step(from, direction.into()) else { continue };
                if !visited.insert(tile) || !is_open(tile) || (has_rules && !can_enter(tile)) {
                    continue;
                }
                // The search ends at the border, as a door may be there that this shard cannot see.
                if !state.regions().owns_tile(tile) {
                    let is_own = state.find(who).is_some_and(|it| it.tile == tile);
                    beyond =
                        beyond.or((is_own || !state.is_occupied(tile, &|_| true)).then_some(tile));
                    continue;
                }
                let Some(body) = body(tile) else { return Some(tile) };
                match state.get(body).map(|entity| entity.info.kind) {
                    Some(Kind::Fixture) => {}
                    Some(Kind::Creature) if !passes_creatures => {}
                    _ => frontier.push_back(tile),
                }
            }
        }
        None
    });
    free.or(beyond.filter(|_| reach == Reach::World)).ok_or(Some(start))
}
