//! A character: where it can go, its wounds, its death and its levels.

use std::time::Duration;

use pampa_rules::Tile;

use crate::{
    Ctx, Effect, Event, Happening, Kill, blow, catalogue::Catalogue, formulas, happenings, health,
    is_hidden, items, menu, party, scripts, trade,
};

const FIRST_MEND: Duration = Duration::from_secs(6);
const NEXT_MEND: Duration = Duration::from_secs(2);
const LIES_DEAD: Duration = Duration::from_secs(2);

pub fn can_enter(ctx: &Ctx, catalogue: &Catalogue, tile: Tile) -> bool {
    let water = |tile| ctx.terrain(tile).is_water();
    // One who was put on water without a boat may swim ashore.
    let floats = || items::boats(ctx, catalogue) > 0 || water(ctx.tile());
    scripts(ctx).can_enter(ctx, tile).unwrap_or_else(|| !water(tile) || floats())
        && ctx.public().is_alive()
}

/// From a safe zone nobody can strike a player who is in the way, so in and beside one players walk
/// through each other. Nobody bumps into hidden staff either.
pub fn give_way(ctx: &mut Ctx) {
    let is_sheltered = ctx.tile().around(1).any(|tile| blow::is_safe(ctx, tile));
    ctx.set_solid(!is_sheltered && !is_hidden(ctx));
}

/// Starts the wait to mend or to revive afresh, after a blow.
pub fn wounded(ctx: &mut Ctx) {
    ctx.cancel_timers(|timer| matches!(timer, Effect::Mend | Effect::Revive));
    if ctx.public().is_alive() {
        ctx.after(FIRST_MEND, Effect::Mend);
    } else {
        ctx.after(LIES_DEAD, Effect::Revive);
        break_off(ctx);
    }
}

/// Ends its dealings, at a death, a logout or a login. A crash can skip the logout.
pub fn break_off(ctx: &mut Ctx) {
    menu::close(ctx);
    trade::cancel(ctx);
}

pub fn mend(ctx: &mut Ctx) {
    let public = ctx.public_mut();
    public.heal(public.max_hp / 50);
    if public.is_hurt() {
        ctx.after(NEXT_MEND, Effect::Mend);
    }
}

pub fn revive(ctx: &mut Ctx) {
    ctx.public_mut().heal(u32::MAX);
    let (world, here) = (ctx.world(), ctx.exit().unwrap_or(ctx.tile()));
    let cities = world.cities.iter().map(|city| city.tile).filter(|it| it.plane == here.plane);
    // The fight is over.
    ctx.stay(Duration::ZERO);
    ctx.tell(Event::Revived);
    ctx.force_teleport(cities.min_by_key(|city| city.distance(here)).unwrap_or(world.start));
}

/// The character has made the last blow. Its party shares a creature, but not a player.
pub fn killed(ctx: &mut Ctx, kill: Kill) {
    let others = kill.definition.map(|_| party::companions(ctx)).unwrap_or_default();
    let share = Kill { xp: formulas::experience(ctx, kill.xp, 1 + others.len() as u32), ..kill };
    others.into_iter().for_each(|other| ctx.send(other, Effect::Share(share.clone())));
    reward(ctx, share);
}

/// Runs once for each character who shares in a kill, the killer too.
pub fn reward(ctx: &mut Ctx, Kill { name, xp, definition }: Kill) {
    ctx.tell(Event::Killed { name, xp });
    give_experience(ctx, xp.into());
    if let Some(creature) = definition {
        happenings::note(ctx, Happening::Killed { creature });
    }
}

pub fn give_experience(ctx: &mut Ctx, xp: u64) {
    let before = formulas::rank(ctx.private()).level;
    ctx.private_mut().xp = ctx.private().xp.saturating_add(xp);
    let level = fit_rank(ctx);
    if level > before {
        if ctx.public().is_alive() {
            ctx.public_mut().heal(u32::MAX);
        }
        ctx.emit(Event::Levelled { level });
        happenings::note(ctx, Happening::Levelled(level));
    }
}

/// Brings the character in line with its experience and this release's formulas. Returns its level.
pub fn fit_rank(ctx: &mut Ctx) -> u32 {
    let rank = formulas::new_rank(ctx);
    ctx.private_mut().rank = Some(rank).filter(|&it| it != formulas::usual_rank(ctx.private().xp));
    if ctx.public().max_hp != rank.max_hp {
        health::fit(ctx, rank.max_hp);
    }
    rank.level
}
