//! Tells scripts of what the core has done.

use std::time::Duration;

use pampa_rules::Kind;

use crate::{Ctx, Effect, Happening, handlers, scripts};

/// It costs nothing unless a script is listening.
pub fn note(ctx: &mut Ctx, happening: Happening) {
    let (scripts, creature, is_player) =
        (scripts(ctx), ctx.definition_number(), ctx.kind() == Kind::Character);
    let is_awaited = match happening {
        // A rank that an earlier release's formulas gave must be worked out again.
        Happening::Entered => scripts.awaits(ctx) || is_player && ctx.private().rank.is_some(),
        Happening::InventoryChanged => is_player && scripts.watches_inventories(),
        Happening::Killed { .. } => scripts.has(&handlers::KILL, ()),
        Happening::Levelled(_) => scripts.has(&handlers::LEVEL, ()),
        Happening::Hurt { .. } => !is_player && scripts.has(&handlers::HURT, creature),
        Happening::Died { .. } if is_player => scripts.has(&handlers::DEATH, ()),
        Happening::Died { .. } => scripts.has(&handlers::SLAIN, creature),
    };
    let effect = Effect::Happened(happening);
    match happening {
        _ if !is_awaited => {}
        // An effect from `enter` would take a commit.
        Happening::Entered => {
            ctx.cancel_timers(|timer| timer == effect);
            ctx.after(Duration::ZERO, effect);
        }
        _ => ctx.send(ctx.id(), effect),
    }
}

pub fn tell_scripts(ctx: &mut Ctx, happening: Happening) {
    let (scripts, own) = (scripts(ctx), ctx.definition_number());
    match happening {
        Happening::Entered => scripts.enter(ctx),
        Happening::InventoryChanged => scripts.inventory_changed(ctx),
        Happening::Killed { creature } => {
            _ = scripts.run(ctx, &handlers::KILL, (), |_| Ok((creature,)))
        }
        Happening::Levelled(level) => _ = scripts.run(ctx, &handlers::LEVEL, (), |_| Ok((level,))),
        Happening::Hurt { damage, by } => {
            _ = scripts.run(ctx, &handlers::HURT, own, |_| Ok((damage, by)))
        }
        Happening::Died { by } if ctx.kind() == Kind::Character => {
            _ = scripts.run(ctx, &handlers::DEATH, (), |_| Ok((by,)))
        }
        Happening::Died { by } => _ = scripts.run(ctx, &handlers::SLAIN, own, |_| Ok((by,))),
    }
}
