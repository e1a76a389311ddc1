//! A horse, a slowing poison, and a blow that knocks its target back.

use std::time::Duration;

use pampa_rules::{EntityId, USUAL_PACE};

use crate::game::{Ctx, Done, Effect};

pub fn ride(ctx: &mut Ctx, is_riding: bool) {
    ctx.private_mut().is_riding = is_riding;
    set_pace(ctx);
}

pub fn poison(ctx: &mut Ctx, is_poisoned: bool) {
    if is_poisoned {
        ctx.after(Duration::from_secs(5), Effect::Cure);
    }
    ctx.private_mut().is_poisoned = is_poisoned;
    set_pace(ctx);
}

fn set_pace(ctx: &mut Ctx) {
    let pace = if ctx.private().is_riding { USUAL_PACE / 2 } else { USUAL_PACE };
    ctx.set_pace(if ctx.private().is_poisoned { pace * 3 } else { pace });
}

pub fn knock(ctx: &mut Ctx, target: EntityId) -> Done {
    let there = ctx.entity(target).ok_or("nobody")?.tile();
    ctx.send(target, Effect::Knock(ctx.tile().way_to(there).ok_or("too_close")?));
    Ok(())
}
