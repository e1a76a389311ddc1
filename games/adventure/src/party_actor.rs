//! The actor that each party has. It alone decides who is a member.

use std::time::Duration;

use pampa_rules::EntityId;
use rand::RngExt;

use crate::{Ctx, Effect, Event, Member, PartyRequest, Private, Roster};

pub const MOST_MEMBERS: usize = 6;
const PREFIX: &str = "party/";
/// Also how long a first invitation lasts.
const CHECK: Duration = Duration::from_secs(2 * 60);
const MOST_EMPTY_CHECKS: u32 = 3;

/// Starts a party whose only member is this character.
pub fn spawn(ctx: &mut Ctx) -> Roster {
    let party = format!("{PREFIX}{}", ctx.rng().random::<u64>());
    let members = vec![Member { id: ctx.id(), name: ctx.name().into() }];
    let roster = Roster { party, version: 0, members };
    ctx.spawn_actor(
        &roster.party,
        Private { party: Some(Box::new(roster.clone())), ..Private::default() },
    );
    roster
}

pub fn is_one(ctx: &Ctx) -> bool {
    ctx.actor().is_some_and(|name| name.starts_with(PREFIX))
}

pub fn appear(ctx: &mut Ctx) {
    put_off_check(ctx);
    // Without its timer it would never end.
    ctx.save();
}

pub fn serve(ctx: &mut Ctx, from: EntityId, request: PartyRequest) {
    let mut roster = roster(ctx);
    match request {
        PartyRequest::Join { .. } if !roster.has(from) && roster.members.len() >= MOST_MEMBERS => {
            ctx.send(from, Effect::Notice(Event::PartyFull));
            ctx.send(from, Effect::Roster(roster));
        }
        PartyRequest::Join { name } if !roster.has(from) => {
            roster.members.push(Member { id: from, name });
            change(ctx, roster);
        }
        PartyRequest::Leave if roster.has(from) => {
            roster.members.retain(|member| member.id != from);
            if roster.is_formed() { change(ctx, roster) } else { disband(ctx, roster) }
        }
        PartyRequest::Leave => {}
        PartyRequest::Join { .. } | PartyRequest::Ask => {
            put_off_check(ctx);
            ctx.send(from, Effect::Roster(roster));
        }
    }
}

pub fn check(ctx: &mut Ctx, empty_checks: u32) {
    let roster = roster(ctx);
    let is_empty = roster.members.iter().all(|member| ctx.online(&member.name).is_none());
    let empty_checks = if is_empty { empty_checks + 1 } else { 0 };
    if !roster.is_formed() || empty_checks >= MOST_EMPTY_CHECKS {
        return disband(ctx, roster);
    }
    // A crash may have lost a roster, or a member's word that it has left.
    send_to(ctx, &roster.members, &roster);
    ctx.after(CHECK, Effect::CheckParty(empty_checks));
}

fn put_off_check(ctx: &mut Ctx) {
    ctx.cancel_timers(|timer| matches!(timer, Effect::CheckParty(_)));
    ctx.after(CHECK, Effect::CheckParty(0));
}

fn change(ctx: &mut Ctx, mut roster: Roster) {
    roster.version += 1;
    send_to(ctx, &roster.members, &roster);
    ctx.private_mut().party = Some(Box::new(roster));
    ctx.save();
}

fn disband(ctx: &mut Ctx, Roster { party, version, members }: Roster) {
    send_to(ctx, &members, &Roster { party, version: version + 1, members: Vec::new() });
    ctx.despawn(None);
}

fn send_to(ctx: &mut Ctx, members: &[Member], roster: &Roster) {
    members.iter().for_each(|member| ctx.send(member.id, Effect::Roster(roster.clone())));
}

fn roster(ctx: &Ctx) -> Roster {
    *ctx.private().party.clone().expect("a party's actor is spawned with its roster")
}
