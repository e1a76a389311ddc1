//! Hit points, of characters and creatures alike.

use crate::{Ctx, Event};

/// Heals for all to see. It does not raise the dead.
pub fn heal(ctx: &mut Ctx, amount: u32) {
    if ctx.public().hp > 0 {
        let amount = ctx.public_mut().heal(amount);
        ctx.emit(Event::Healed { amount });
    }
}

/// Gives one who is alive another maximum, and the same share of it as before.
pub fn fit(ctx: &mut Ctx, max_hp: u32) {
    let public = ctx.public_mut();
    public.hp = match u64::from(public.max_hp) {
        0 => max_hp,
        before => (u64::from(public.hp) * u64::from(max_hp)).div_ceil(before) as u32,
    };
    public.max_hp = max_hp;
}
