//! A character's part in a party. It keeps a copy of the roster that the party's actor sends it.

use pampa_rules::{Bounce, EntityId};

use crate::{
    Ctx, Done, Effect, Event, Member, PartyRequest, Roster, is_hidden, party_actor, require,
    social, speech,
};

const INVITATIONS_KEPT: usize = 5;

/// With the character itself. Empty if it is in no party.
pub fn members<'a>(ctx: &'a Ctx) -> &'a [Member] {
    formed(ctx).map_or(&[], |roster| &roster.members)
}

/// The other members that the character sees.
pub fn companions(ctx: &Ctx) -> Vec<EntityId> {
    let ids = members(ctx).iter().map(|member| member.id);
    ids.filter(|&id| id != ctx.id() && ctx.entity(id).is_some()).collect()
}

pub fn invite(ctx: &mut Ctx, name: &str) -> Done {
    require(!is_hidden(ctx), "hidden")?;
    let name = speech::clean(name)?;
    speech::count_message(ctx)?;
    let Some(guest) = ctx.online(&name) else {
        ctx.tell(Event::Absent { name });
        return Ok(());
    };
    require(guest.id != ctx.id(), "nobody")?;
    if members(ctx).len() >= party_actor::MOST_MEMBERS {
        ctx.tell(Event::PartyFull);
        return Ok(());
    }
    // That gives a party of one more time to wait for this guest.
    ask(ctx);
    let party = ctx.private().party.as_ref().map(|roster| roster.party.clone());
    let party = party.unwrap_or_else(|| found(ctx));
    ctx.send(guest.id, Effect::Invite { party, name: ctx.name().into() });
    ctx.tell(Event::InviteSent { name: guest.name.clone() });
    Ok(())
}

pub fn invited(ctx: &mut Ctx, party: String, name: String) {
    let kept = &mut ctx.private_mut().invitations;
    kept.retain(|(host, _)| *host != name);
    kept.push((name.clone(), party));
    kept.drain(..kept.len().saturating_sub(INVITATIONS_KEPT));
    ctx.tell(Event::Invited { name });
}

/// Takes the invitation of `host`, or else the last one.
pub fn join(ctx: &mut Ctx, host: Option<&str>) -> Done {
    require(formed(ctx).is_none(), "in_party")?;
    let mut invitations = std::mem::take(&mut ctx.private_mut().invitations).into_iter();
    let is_meant = |(name, _): &(String, _)| {
        host.is_none_or(|host| host.to_lowercase() == name.to_lowercase())
    };
    let (_, party) = invitations.rfind(is_meant).ok_or("not_invited")?;
    if let Some(own) = ctx.private().party.clone().filter(|own| own.party != party) {
        request(ctx, own.party, PartyRequest::Leave);
    }
    keep(ctx, Some(Roster { party: party.clone(), ..Roster::default() }));
    request(ctx, party, PartyRequest::Join { name: ctx.name().into() });
    ctx.save();
    Ok(())
}

pub fn leave(ctx: &mut Ctx) -> Done {
    let party = formed(ctx).ok_or("no_party")?.party.clone();
    keep(ctx, None);
    request(ctx, party, PartyRequest::Leave);
    Ok(())
}

pub fn chat(ctx: &mut Ctx, text: &str) -> Done {
    let channel = social::own_channel(&formed(ctx).ok_or("no_party")?.party);
    let text = speech::utter(ctx, text)?;
    ctx.publish(&channel, Event::PartyChat { name: ctx.name().into(), text });
    Ok(())
}

/// Asks for the roster, which may have changed while the character was away.
pub fn ask(ctx: &mut Ctx) {
    if let Some(roster) = &ctx.private().party {
        request(ctx, roster.party.clone(), PartyRequest::Ask);
    }
}

pub fn show(ctx: &mut Ctx) {
    if formed(ctx).is_some() {
        tell(ctx);
    }
}

pub fn hear(ctx: &mut Ctx, roster: Roster) {
    let is_member = roster.has(ctx.id());
    match ctx.private().party.as_ref().filter(|own| own.party == roster.party) {
        Some(own) if roster.version < own.version => {}
        Some(_) => keep(ctx, is_member.then_some(roster)),
        None if is_member => request(ctx, roster.party, PartyRequest::Leave),
        None => {}
    }
}

/// A request has come back. An actor that is only out of reach still has its party.
pub fn unanswered(ctx: &mut Ctx, party: &str, request: &PartyRequest) {
    let is_own = ctx.private().party.as_ref().is_some_and(|own| own.party == party);
    let was_joining = matches!(request, PartyRequest::Join { .. });
    if is_own && (was_joining || ctx.bounce() == Some(Bounce::Absent)) {
        keep(ctx, None);
        if was_joining {
            tell(ctx);
        }
    }
}

fn found(ctx: &mut Ctx) -> String {
    let roster = party_actor::spawn(ctx);
    keep(ctx, Some(roster.clone()));
    roster.party
}

/// Replaces the copy, and has the chat channel and the player follow it.
fn keep(ctx: &mut Ctx, roster: Option<Roster>) {
    let before = members(ctx).to_vec();
    if let Some(old) = formed(ctx) {
        ctx.leave_channel(&social::own_channel(&old.party));
    }
    ctx.private_mut().party = roster.map(Box::new);
    if let Some(new) = formed(ctx) {
        ctx.join_channel(&social::own_channel(&new.party));
    }
    if members(ctx) != before {
        // No hook runs after a crash, so nothing would ask again.
        ctx.save();
        tell(ctx);
    }
}

fn tell(ctx: &mut Ctx) {
    ctx.tell(Event::Party { members: members(ctx).to_vec() });
}

fn request(ctx: &mut Ctx, party: String, request: PartyRequest) {
    ctx.send_to_actor(&party, Effect::Party { party: party.clone(), request });
}

fn formed<'a>(ctx: &'a Ctx) -> Option<&'a Roster> {
    ctx.private().party.as_deref().filter(|roster| roster.is_formed())
}
