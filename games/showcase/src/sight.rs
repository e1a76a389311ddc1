//! An invisible player, and a quest giver whom only some see.

use pampa_rules::{Kind, Newcomer};

use crate::game::{Ctx, Event};

pub const TRUE_SIGHT: &str = "true_sight";
pub const ON_QUEST: &str = "quest/hermit";

pub fn turn_invisible(ctx: &mut Ctx, on: bool) {
    ctx.set_seen_by(on.then_some(TRUE_SIGHT));
}

pub fn first_seen_by(newcomer: &Newcomer) -> Vec<String> {
    let is_hermit = newcomer.kind == Kind::Creature && newcomer.definition.name() == "Hermit";
    Vec::from_iter(is_hermit.then(|| ON_QUEST.into()))
}

pub fn look(ctx: &mut Ctx) {
    let mut names = Vec::from_iter(ctx.nearby().map(|seen| seen.name().to_owned()));
    names.sort();
    ctx.tell(Event::Saw(names));
}
