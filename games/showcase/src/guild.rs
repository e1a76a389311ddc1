//! A guild: an actor that a player founds.

use std::time::Duration;

use pampa_rules::EntityId;

use crate::game::{Ctx, Done, Effect, Event, Private, short};

const DAY: Duration = Duration::from_secs(10);

pub fn found(ctx: &mut Ctx, name: &str) -> Done {
    let guild = format!("guild/{}", short(name)?);
    ctx.spawn_actor(&guild, Private { owner: Some(ctx.id()), ..Private::default() });
    ctx.post_to_actor(&guild, Effect::Apply);
    Ok(())
}

pub fn ask(ctx: &mut Ctx, name: &str, request: Effect) -> Done {
    ctx.post_to_actor(&format!("guild/{}", short(name)?), request);
    Ok(())
}

/// It counts its days, whether or not any member is in the world.
pub fn begin_day(ctx: &mut Ctx) {
    ctx.private_mut().ticks += 1;
    ctx.after(DAY, Effect::Tick);
}

pub fn admit(ctx: &mut Ctx, member: EntityId) {
    ctx.private_mut().members.push(member);
    ctx.post(member, Effect::Welcome { guild: ctx.name().into() });
}

pub fn welcome(ctx: &mut Ctx, guild: String) {
    ctx.join_channel(&guild);
    ctx.tell(Event::Joined(guild));
}

pub fn disband(ctx: &mut Ctx, by: EntityId) {
    if ctx.private().owner == Some(by) {
        ctx.despawn(None);
    }
}
