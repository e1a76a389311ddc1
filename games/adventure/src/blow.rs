//! How characters and creatures alike strike a blow, and where they may not.

use std::time::Duration;

use pampa_rules::{EntityId, Kind, Terrain, Tile};

use crate::{Ctx, Effect, Event, messages::Blow, now};

/// For this long after a blow, given or taken, a player cannot flee by closing the connection.
pub const IN_A_FIGHT: Duration = Duration::from_secs(10);

pub fn strike(ctx: &mut Ctx, target: Option<EntityId>, force: u32, rest_ms: u64) {
    ctx.private_mut().next_blow = now(ctx) + rest_ms;
    ctx.emit(Event::Swung { target });
    if let Some(target) = target {
        send(ctx, target, force, false);
    }
}

/// The target settles what it does.
pub fn send(ctx: &mut Ctx, target: EntityId, force: u32, is_spell: bool) {
    let by_player = ctx.kind() == Kind::Character;
    ctx.send(target, Effect::Blow(Blow { force, from: ctx.tile(), by_player, is_spell }));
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
