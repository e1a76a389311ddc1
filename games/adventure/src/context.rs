//! Short names for what every hook uses.

use crate::{adventure::Adventure, catalogue::Catalogue};

pub type Ctx<'a> = pampa_rules::Ctx<'a, Adventure>;
pub type Seen<'a> = pampa_rules::Seen<'a, Adventure>;
/// What comes of a command.
pub type Done = Result<(), pampa_rules::Refusal>;

/// Refuses a command with `reason` unless `condition` holds.
pub fn require(condition: bool, reason: &'static str) -> Done {
    if condition { Ok(()) } else { Err(reason.into()) }
}

pub fn is_staff(ctx: &Ctx) -> bool {
    ctx.role() == "staff"
}

/// The time in milliseconds, as state keeps it.
pub fn now(ctx: &Ctx) -> u64 {
    ctx.now().as_millis() as u64
}

pub fn is_hidden(ctx: &Ctx) -> bool {
    !ctx.seen_by().is_empty()
}

/// What all of a player's characters share is named by this.
pub fn account(ctx: &Ctx) -> pampa_rules::EntityId {
    ctx.account().unwrap_or(ctx.id())
}

pub fn scripts<'a>(ctx: &Ctx<'a>) -> &'a pampa_scripts::Scripts<Adventure> {
    &ctx.game().scripts
}

pub fn catalogue<'a>(ctx: &Ctx<'a>) -> &'a Catalogue {
    ctx.game().catalogue(ctx.world())
}
