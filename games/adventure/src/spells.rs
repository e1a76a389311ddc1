//! Learning and casting spells, and the mana that they cost.

use std::time::Duration;

use pampa_rules::{EntityId, Kind, Refusal};
use pampa_scripts::Entity;

use crate::{
    Ctx, Done, Effect, Event, Private, blow,
    catalogue::{Catalogue, Power, Spell},
    formulas, handlers, health, hotbar, is_hidden, now, require, scripts,
    state::Shortcut,
};

pub const RANGE: u32 = 8;
const CAST_MS: u64 = 1000;
const MEDITATE: Duration = Duration::from_secs(2);

pub fn teach(ctx: &mut Ctx, catalogue: &Catalogue, spell: u32) -> Done {
    require(catalogue.spell(spell).is_some(), "unusable")?;
    require(!ctx.private().spells.contains(&spell), "known")?;
    ctx.private_mut().spells.push(spell);
    hotbar::add(ctx, Shortcut::Spell(spell));
    ctx.tell(Event::Learned { spell });
    Ok(())
}

pub fn cast(ctx: &mut Ctx, catalogue: &Catalogue, number: u32, target: Option<EntityId>) -> Done {
    let spell = begin_cast(ctx, catalogue, number, target)?;
    if scripts(ctx).has(&handlers::CAST, number) {
        let seen = target
            .map(|id| ctx.entity(id).filter(|it| it.seen_by().is_empty()).ok_or("nobody"))
            .transpose()?;
        require(seen.as_ref().is_none_or(|it| it.tile().distance(ctx.tile()) <= RANGE), "too_far")?;
        let inputs = |_: &_| Ok((seen.as_ref().map(Entity::new),));
        return scripts(ctx).try_run(ctx, &handlers::CAST, number, inputs).map(drop);
    }
    let power = spell.power.ok_or("unusable")?;
    let target = target.unwrap_or(ctx.id());
    check_target(ctx, spell, target)?;
    let amount = spell.dice.roll(ctx.rng());
    match power {
        Power::Heals if target == ctx.id() => health::heal(ctx, amount),
        Power::Heals => ctx.send(target, Effect::Heal(amount)),
        Power::Hurts => {
            ctx.stay(blow::IN_A_FIGHT);
            blow::send(ctx, target, amount, true);
        }
    }
    Ok(())
}

/// What every spell needs and costs, whatever it does. A later refusal undoes it.
fn begin_cast(
    ctx: &mut Ctx,
    catalogue: &Catalogue,
    number: u32,
    target: Option<EntityId>,
) -> Result<Spell, Refusal> {
    let known = catalogue.spell(number).filter(|_| ctx.private().spells.contains(&number));
    let spell = known.ok_or("no_spell")?;
    require(!is_hidden(ctx), "hidden")?;
    require(now(ctx) >= ctx.private().next_cast, "too_soon")?;
    spend_mana(ctx, spell.mana)?;
    ctx.private_mut().next_cast = now(ctx) + CAST_MS;
    ctx.emit(Event::Cast { spell: number, target });
    Ok(spell)
}

fn check_target(ctx: &Ctx, spell: Spell, target: EntityId) -> Done {
    let hurts = spell.power == Some(Power::Hurts);
    let body =
        ctx.entity(target).filter(|it| matches!(it.kind(), Kind::Character | Kind::Creature));
    let body =
        body.filter(|it| it.seen_by().is_empty() && it.public().is_alive()).ok_or("nobody")?;
    require(!hurts || target != ctx.id(), "nobody")?;
    require(body.tile().distance(ctx.tile()) <= RANGE, "too_far")?;
    let suits = spell.only_on.is_none_or(|kind| kind == body.kind());
    require(suits && body.public().max_hp > 0, "not_attackable")?;
    // Nor may a healer take part in a fight from where nobody can strike back.
    let duel = hurts && body.kind() == Kind::Character;
    require(blow::may_fight(ctx, body.tile(), duel), "safe_zone")
}

/// What the character has, and the most that it can have.
pub fn mana(private: &Private) -> (u32, u32) {
    let most = formulas::rank(private).max_mana;
    (most.saturating_sub(private.mana_spent), most)
}

pub fn spend_mana(ctx: &mut Ctx, amount: u32) -> Done {
    require(amount <= mana(ctx.private()).0, "no_mana")?;
    // The timer runs exactly while some mana is spent.
    if ctx.private().mana_spent == 0 && amount > 0 {
        ctx.after(MEDITATE, Effect::Meditate);
    }
    ctx.private_mut().mana_spent += amount;
    Ok(())
}

pub fn meditate(ctx: &mut Ctx) {
    let private = ctx.private_mut();
    private.mana_spent = private.mana_spent.saturating_sub(mana(private).1.div_ceil(25));
    if private.mana_spent > 0 {
        ctx.after(MEDITATE, Effect::Meditate);
    }
}
