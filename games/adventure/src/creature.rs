//! A creature's turn: notice, chase, strike, flee, wander and go home.
//!
//! This is the server's hottest game code. An idle creature takes few turns and changes no state.

use std::{mem::take, time::Duration};

use pampa_rules::{DIRECTIONS, EntityId, Kind};
use rand::RngExt;

use crate::{
    Ctx, Effect, Private, Public, Seen, blow,
    catalogue::{Catalogue, Species, Temper},
    health, items, now, scripts,
    ways::Habitat,
};

/// Distances, in steps over open ground.
const NOTICES_WITHIN: u32 = 7;
const FORGETS_BEYOND: u32 = 12;
const ROAMS_WITHIN: u32 = 8;
const CHASES_WITHIN: u32 = 24;

const STEP: Duration = Duration::from_millis(380);
const BLOW_MS: u64 = 1600;
/// After a search that found no way, which is the costliest kind.
const BAFFLED: Duration = Duration::from_millis(1500);
const LIES_DEAD: Duration = Duration::from_millis(500);
/// Turns without a way home, after which it is put there.
const LOST_TURNS: u8 = 10;

pub fn appear(ctx: &mut Ctx, species: &Species) {
    // What scripts keep outlasts a death, as a pet's owner must.
    let (shown, script) = (take(&mut ctx.public_mut().script), take(&mut ctx.private_mut().script));
    *ctx.public_mut() = Public { script: shown, ..Public::whole(species.hp) };
    *ctx.private_mut() = Private { script, ..Private::default() };
}

/// After a blow. Only a player's earns revenge or loot, so guards do not litter the world.
pub fn wounded(ctx: &mut Ctx, species: &Species, player: Option<EntityId>) {
    if ctx.public().is_alive() {
        if player.is_some() {
            ctx.private_mut().foe = player;
        }
        return;
    }
    if player.is_some() {
        items::scatter(ctx, &species.loot);
    }
    ctx.after(LIES_DEAD, Effect::Decay);
}

pub fn turn(ctx: &mut Ctx, catalogue: &Catalogue) -> Option<Duration> {
    if !ctx.public().is_alive() {
        return None;
    }
    let species = catalogue.species(ctx.definition_number());
    // Its definition can change while it lives.
    if ctx.public().max_hp != species.hp {
        health::fit(ctx, species.hp);
    }
    scripts(ctx).turn(ctx).unwrap_or_else(|| usual_turn(ctx, catalogue, species))
}

pub fn usual_turn(ctx: &mut Ctx, catalogue: &Catalogue, species: &Species) -> Option<Duration> {
    let foe = old_foe(ctx, species).or_else(|| notice(ctx, catalogue, species));
    remember(ctx, foe.as_ref().map(Seen::id));
    match foe {
        Some(foe) if species.force.1 > 0 => Some(fight(ctx, species, &foe)),
        Some(foe) if species.moves => Some(flee(ctx, species, &foe)),
        _ => idle(ctx, species),
    }
}

fn remember(ctx: &mut Ctx, foe: Option<EntityId>) {
    if ctx.private().foe != foe {
        ctx.private_mut().foe = foe;
    }
}

fn old_foe<'a>(ctx: &Ctx<'a>, species: &Species) -> Option<Seen<'a>> {
    let foe = ctx.entity(ctx.private().foe?)?;
    let range = if species.moves { FORGETS_BEYOND } else { 1 };
    (foe.tile().distance(ctx.tile()) <= range && is_fair_game(ctx, &foe)).then_some(foe)
}

fn notice<'a>(ctx: &Ctx<'a>, catalogue: &Catalogue, species: &Species) -> Option<Seen<'a>> {
    let prey = match species.temper {
        Temper::Hostile if species.force.1 > 0 => Kind::Character,
        Temper::Guard => Kind::Creature,
        _ => return None,
    };
    let is_prey = |it: &Seen| {
        let other = || catalogue.species(it.definition_number());
        prey == Kind::Character || other().temper == Temper::Hostile && other().hp > 0
    };
    let (here, range) = (ctx.tile(), if species.moves { NOTICES_WITHIN } else { 1 });
    let near = ctx.within(range).filter(|it| it.kind() == prey);
    let exposed = near.filter(|it| !blow::is_safe(ctx, it.tile()));
    let fair = exposed.filter(|it| is_prey(it) && is_fair_game(ctx, it));
    fair.min_by_key(|it| (it.tile().distance(here), it.id()))
}

fn is_fair_game(ctx: &Ctx, foe: &Seen) -> bool {
    let truce = foe.kind() == Kind::Character && !blow::may_fight(ctx, foe.tile(), false);
    !truce && foe.tile().distance(ctx.home()) <= CHASES_WITHIN && foe.public().is_alive()
}

fn fight(ctx: &mut Ctx, species: &Species, foe: &Seen) -> Duration {
    if let Some(direction) = ctx.tile().direction_to(foe.tile()) {
        ctx.face(direction);
        if now(ctx) >= ctx.private().next_blow {
            let force = species.force.roll(ctx.rng());
            blow::strike(ctx, Some(foe.id()), force, BLOW_MS);
        }
        return STEP;
    }
    let habitat = Habitat::of(ctx, species);
    // A foe that is surrounded, or out of the habitat, is not worth a search.
    let has_a_free_side = habitat.ways_from(ctx, foe.tile()).next().is_some();
    let Some(direction) = has_a_free_side.then(|| habitat.way_to(ctx, foe.tile(), 1)).flatten()
    else {
        remember(ctx, None);
        return BAFFLED;
    };
    ctx.step(direction);
    STEP
}

/// Slower than a chase, so that a hunter can keep up.
fn flee(ctx: &mut Ctx, species: &Species, foe: &Seen) -> Duration {
    let distance = |tile| foe.tile().distance(tile);
    let ways = Habitat::of(ctx, species).ways_from(ctx, ctx.tile());
    match ways.max_by_key(|&(_, tile)| distance(tile)) {
        Some((direction, tile)) if distance(tile) <= NOTICES_WITHIN => ctx.step(direction),
        _ => remember(ctx, None),
    }
    3 * STEP
}

fn idle(ctx: &mut Ctx, species: &Species) -> Option<Duration> {
    if ctx.public().is_hurt() {
        ctx.public_mut().heal(species.hp.div_ceil(20));
    }
    let watches = species.temper != Temper::Peaceful;
    if !species.moves {
        return (watches || ctx.public().is_hurt()).then_some(Duration::from_secs(1));
    }
    if ctx.tile().distance(ctx.home()) > ROAMS_WITHIN {
        return Some(go_home(ctx, species));
    }
    // One that watches looks about more often than it steps.
    if !watches || ctx.rng().random_ratio(1, 2) {
        wander(ctx, species);
    }
    let pause = if watches { 700..1300 } else { 1200..3600 };
    Some(Duration::from_millis(ctx.rng().random_range(pause)))
}

fn wander(ctx: &mut Ctx, species: &Species) {
    let keeps_on = ctx.rng().random_ratio(1, 3);
    let direction = if keeps_on { ctx.heading() } else { DIRECTIONS[ctx.rng().random_range(0..4)] };
    let next = Habitat::of(ctx, species).step(ctx, ctx.tile(), direction);
    if next.is_some_and(|tile| tile.distance(ctx.home()) <= ROAMS_WITHIN) {
        ctx.step(direction);
    }
}

fn go_home(ctx: &mut Ctx, species: &Species) -> Duration {
    let Some(direction) = Habitat::of(ctx, species).way_to(ctx, ctx.home(), ROAMS_WITHIN) else {
        let lost = (ctx.private().lost + 1) % LOST_TURNS;
        ctx.private_mut().lost = lost;
        if lost == 0 {
            ctx.teleport(ctx.home());
        }
        return BAFFLED;
    };
    if ctx.private().lost > 0 {
        ctx.private_mut().lost = 0;
    }
    ctx.step(direction);
    2 * STEP
}
