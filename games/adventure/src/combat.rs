//! Blows. The attacker rolls the force of a blow, and the target settles what it does.
//!
//! So all blows to one entity are counted in one place, one by one, and only one can be the last.

use pampa_rules::{EntityId, Kind};

use crate::{
    Ctx, Done, Effect, Event, Happening, Kill,
    blow::{IN_A_FIGHT, may_fight, strike},
    catalogue::{Catalogue, Dice, Thing},
    character, creature, formulas, happenings, is_hidden,
    messages::Blow,
    now, require, spells,
};

const FISTS: Dice = Dice(2, 4);
const PLAYER_BLOW_MS: u64 = 800;
/// A target may have taken a step while the blow was on its way.
const SLACK: u32 = 1;

pub fn attack(ctx: &mut Ctx, catalogue: &Catalogue) -> Done {
    // Those who saw the blow would learn of the one who is hidden.
    require(!is_hidden(ctx), "hidden")?;
    require(now(ctx) >= ctx.private().next_blow, "too_soon")?;
    let front = ctx.tile().toward(ctx.heading());
    let bodies = ctx.at(front).filter(|it| matches!(it.kind(), Kind::Character | Kind::Creature));
    let bodies = bodies.filter(|it| it.seen_by().is_empty());
    // Those who give way must not shield the one who does not.
    let target = bodies.max_by_key(|it| (it.is_solid(), it.id()));
    if let Some(target) = &target {
        require(target.public().max_hp > 0, "not_attackable")?;
        let duel = target.kind() == Kind::Character;
        require(may_fight(ctx, front, duel), "safe_zone")?;
        ctx.stay(IN_A_FIGHT);
    }
    let weapon = ctx.public().weapon;
    let rolled = FISTS.roll(ctx.rng()) + roll(ctx, catalogue, weapon);
    let force = formulas::force(ctx, rolled);
    strike(ctx, target.map(|it| it.id()), force, PLAYER_BLOW_MS);
    Ok(())
}

pub fn suffer(ctx: &mut Ctx, catalogue: &Catalogue, by: EntityId, blow: Blow) {
    let (public, is_player) = (ctx.public().clone(), ctx.kind() == Kind::Character);
    let is_forbidden =
        (is_player || blow.by_player) && !may_fight(ctx, blow.from, is_player && blow.by_player);
    let sheltered = is_forbidden || is_player && is_hidden(ctx);
    let reach = if blow.is_spell { spells::RANGE } else { 1 } + SLACK;
    if public.hp == 0 || sheltered || blow.from.distance(ctx.tile()) > reach {
        return;
    }
    let species = catalogue.species(ctx.definition_number());
    let worn = [public.armour, public.shield, public.helmet];
    let defence = match is_player {
        _ if blow.is_spell => 0,
        true => worn.into_iter().map(|object| roll(ctx, catalogue, object)).sum(),
        false => species.defence,
    };
    let damage = formulas::damage(ctx, blow.force, defence).min(public.hp);
    ctx.public_mut().hp -= damage;
    ctx.emit(Event::Hurt { by, damage });
    if damage == public.hp {
        ctx.emit(Event::Died { by });
        if blow.by_player {
            let xp = if is_player { 0 } else { species.xp };
            let definition = (!is_player).then(|| ctx.definition_number());
            ctx.send(by, Effect::Killed(Kill { name: ctx.name().into(), xp, definition }));
        }
    }
    if is_player {
        ctx.stay(IN_A_FIGHT);
        character::wounded(ctx);
    } else {
        creature::wounded(ctx, species, blow.by_player.then_some(by));
    }
    happenings::note(
        ctx,
        if damage == public.hp { Happening::Died { by } } else { Happening::Hurt { damage, by } },
    );
}

fn roll(ctx: &mut Ctx, catalogue: &Catalogue, equipment: Option<u32>) -> u32 {
    match equipment.map(|object| catalogue.thing(object)) {
        Some(Thing::Equipment(_, dice)) => dice.roll(ctx.rng()),
        _ => 0,
    }
}
