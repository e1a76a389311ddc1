//! The rules that ship: a small role-playing game, driven by the world's definitions.
//!
//! Of Pampa it uses `pampa_shard::rules` alone, as a studio's game would. `docs/game.md` describes it.

mod adventure;
mod catalogue;
mod character;
mod combat;
mod creature;
mod doors;
mod items;
mod kit;
mod loot;
mod messages;
mod speech;
mod staff;
mod state;
mod ways;

pub use adventure::{Adventure, Settings};
pub use kit::Kit;
pub use messages::{Command, Destination, Effect, Event};
pub use state::{Private, Public};

type Ctx<'a> = pampa_shard::rules::Ctx<'a, Adventure>;
type Seen<'a> = pampa_shard::rules::Seen<'a, Adventure>;
/// What comes of a command.
type Done = Result<(), pampa_shard::rules::Refusal>;

/// Refuses a command with `reason` unless `condition` holds.
fn require(condition: bool, reason: &'static str) -> Done {
    if condition { Ok(()) } else { Err(reason.into()) }
}

/// The time in milliseconds, as state keeps it.
fn now(ctx: &Ctx) -> u64 {
    ctx.now().as_millis() as u64
}
