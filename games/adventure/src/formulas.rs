//! The numbers that balance the game. A script can replace each formula.

use pampa_scripts::{Handler, Inputs};

use crate::{Ctx, Private, handlers, scripts, state::Rank};

const TOP_LEVEL: u32 = 99;

/// What the player does in a shop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deal {
    Buy,
    Sell,
}

/// Gold for one object whose `valor` is `value`.
pub fn price(ctx: &Ctx, object: u32, value: u32, deal: Deal) -> u32 {
    let is_sale = deal == Deal::Sell;
    whole(
        scripted(ctx, &handlers::PRICE, (object, value, is_sale)),
        if is_sale { value / 3 } else { value },
    )
}

/// Of a character's blow. `roll` is that of its fists and its weapon.
pub fn force(ctx: &Ctx, roll: u32) -> u32 {
    let level = rank(ctx.private()).level;
    whole(scripted(ctx, &handlers::FORCE, (roll, level)), roll + level - 1)
}

pub fn damage(ctx: &Ctx, force: u32, defence: u32) -> u32 {
    whole(scripted(ctx, &handlers::DAMAGE, (force, defence)), force.saturating_sub(defence).max(1))
}

/// What each of `sharers` earns for a creature whose `giveexp` is `worth`.
pub fn experience(ctx: &Ctx, worth: u32, sharers: u32) -> u32 {
    whole(scripted(ctx, &handlers::EXPERIENCE, (worth, sharers)), worth.div_ceil(sharers))
}

/// As it was last worked out.
pub fn rank(private: &Private) -> Rank {
    private.rank.unwrap_or_else(|| usual_rank(private.xp))
}

pub fn usual_rank(xp: u64) -> Rank {
    work_out(xp, |_, _| None)
}

/// By the formulas of this release.
pub fn new_rank(ctx: &Ctx) -> Rank {
    work_out(ctx.private().xp, |formula, level| scripted(ctx, formula, (level,)))
}

fn work_out(xp: u64, scripted: impl Fn(&Handler<(u32,), f64>, u32) -> Option<f64>) -> Rank {
    let xp_for = |level| {
        scripted(&handlers::XP_FOR, level).map_or(100 * u64::from(level - 1).pow(3), |it| it as u64)
    };
    let level = (2..=TOP_LEVEL).take_while(|&level| xp >= xp_for(level)).last().unwrap_or(1);
    Rank {
        level,
        next_level_xp: xp_for(level + 1),
        max_hp: whole(scripted(&handlers::MAX_HP, level), 90 + 10 * level).max(1),
        max_mana: whole(scripted(&handlers::MAX_MANA, level), 25 + 25 * level),
    }
}

fn scripted<A: Inputs>(ctx: &Ctx, formula: &Handler<A, f64>, inputs: A) -> Option<f64> {
    scripts(ctx).ask(ctx, formula, (), |_| Ok(inputs))
}

fn whole(scripted: Option<f64>, usual: u32) -> u32 {
    scripted.map_or(usual, |it| it as u32)
}
