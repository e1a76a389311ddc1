//! A pet that knows its owner from its first hook, and follows everywhere.

use std::time::Duration;

use pampa_rules::Kind;

use crate::game::{Ctx, DOG, Effect, Event, Private};

/// Farther than this from its owner, it is called.
const LEASH: u32 = 8;

pub fn summon(ctx: &mut Ctx) {
    let private = Private { owner: Some(ctx.id()), ..Private::default() };
    let pet = ctx.spawn_with(Kind::Creature, DOG, ctx.tile(), ((), private));
    ctx.private_mut().pet = Some(pet);
}

pub fn greet(ctx: &mut Ctx) {
    if let Some(owner) = ctx.private().owner {
        ctx.emit(Event::Greets(owner));
    }
}

pub fn follow(ctx: &mut Ctx) -> Option<Duration> {
    let owner = ctx.entity(ctx.private().owner?).map(|owner| owner.tile());
    if let Some(way) =
        owner.filter(|it| it.distance(ctx.tile()) > 2).and_then(|it| ctx.tile().way_to(it))
    {
        ctx.step(way);
    }
    Some(ctx.pace())
}

/// The owner has moved. A pet that nobody sees sleeps, so it cannot notice that by itself.
pub fn call(ctx: &mut Ctx) {
    let is_near = |pet| ctx.entity(pet).is_some_and(|pet| pet.tile().distance(ctx.tile()) <= LEASH);
    if let Some(pet) = ctx.private().pet.filter(|&pet| !is_near(pet)) {
        ctx.send(pet, Effect::Heel(ctx.tile()));
    }
}
