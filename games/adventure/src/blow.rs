//! How characters and creatures alike strike a blow, and where they may not.

use pampa_rules::{EntityId, Kind, Terrain, Tile};

use crate::{Ctx, Effect, Event, messages::Blow, now};

pub fn strike(ctx: &mut Ctx, target: Option<EntityId>, force: u32, rest_ms: u64) {
    ctx.private_mut().next_blow = now(ctx) + rest_ms;
    ctx.emit(Event::Swung { target });
    if let Some(target) = target {
        let blow = Blow { force, from: ctx.tile(), by_player: ctx.kind() == Kind::Character };
        ctx.send(target, Effect::Blow(blow));
    }
}

/// No blow crosses the edge of a safe zone, and players do not `duel` in one. Creatures can be
/// fought there, as Argentum's beginners hunt in town and in a dungeon that is all safe.
pub fn may_fight(ctx: &Ctx, other: Tile, duel: bool) -> bool {
    let (here, there) = (is_safe(ctx, ctx.tile()), is_safe(ctx, other));
    here == there && !(here && duel)
}

pub fn is_safe(ctx: &Ctx, tile: Tile) -> bool {
    ctx.terrain(tile).has(Terrain::SAFE)
}
