//! Both ends of a handoff. The source offers, and the destination commits.

use std::{collections::BTreeMap, time::Duration};

use pampa_proto::{
    feed::BatchId,
    shard::{
        Answer, Elsewhere, Empty, Offer, SavedState, answer::Outcome, peer_message, to_gateway,
    },
};
use pampa_rules::host::Cause;
use pampa_store::{Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, EntityInfo, Inventory, ShardId};
use rustc_hash::FxHashMap;

use crate::{
    context::{Context, Waiter},
    entity::{Doing, Entity},
    journal::{Departure, Entry, OfferEnd},
    play::{
        motion::{self, Access, Crossing, Trip},
        presence,
        room::{self, Reach},
    },
    refusal::Refusal,
    saved,
};

/// How long an offer may go unanswered before the database is asked to settle it.
const OFFER_TIME: Duration = Duration::from_millis(1500);
/// How long a shard that did not answer is offered nothing.
const AVOID_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct Handoffs {
    /// The last number given to an offer or an arrival.
    last: u64,
    /// Those that wait for an answer, and so in the order of their deadlines.
    offers: BTreeMap<u64, Outgoing>,
    /// Those that got none, and wait for the database.
    reclaims: BTreeMap<u64, Outgoing>,
    arrivals: BTreeMap<u64, Incoming>,
    avoided_until: FxHashMap<ShardId, Duration>,
}

#[derive(Debug)]
struct Outgoing {
    trip: Trip,
    to: ShardId,
    deadline: Duration,
}

#[derive(Debug)]
struct Incoming {
    source: ShardId,
    attempt: u64,
    entity: Entity,
    events: Vec<BatchId>,
}

/// The source's end.
impl Handoffs {
    /// Freezes the entity, and offers it as it will be on arrival.
    pub fn offer(&mut self, cx: &mut Context, Crossing { trip, region, tile, near }: Crossing) {
        let (id, now) = (trip.id, cx.now());
        self.avoided_until.retain(|_, until| now < *until);
        let Some(to) = cx.cluster.owner(region).filter(|&owner| owner != cx.me) else {
            return trip.stall(cx);
        };
        if !cx.can_commit(Lane::Travel) || self.avoided_until.contains_key(&to) {
            return trip.give_up(cx, Refusal::Unavailable);
        }
        self.last += 1;
        let (attempt, work) = (self.last, cx.state.work(id));
        work.pack_inbox(now);
        work.doing = Doing::Leaving(attempt);
        self.offers.insert(attempt, Outgoing { trip, to, deadline: now + OFFER_TIME });

        let mut after = cx.state.entity(id).clone();
        (after.info.tile, after.info.heading) = (tile, trip.heading);
        after.handoffs += 1;
        trip.complete(&mut after.work, now);
        if let Some((number, player)) = trip.command().zip(after.work.player.as_mut()) {
            player.answer(number);
        }
        let (info, saved_state) = (Some((&after.info).into()), Some(saved::save(cx.time, &after)));
        let needs_items = near || after.player().is_none();
        let inventory = if needs_items { after.inventory.to_wire() } else { Vec::new() };
        // The publisher fills in `events`, once it has numbered this tick's.
        let offer = Offer { info, saved_state, near, attempt, inventory, events: Vec::new() };
        cx.outbox.peer(to, peer_message::Message::Offer(offer));
        cx.state.log(Entry::Offered { id, to, command: trip.command() });
    }

    pub fn handle_answer(&mut self, cx: &mut Context, peer: ShardId, answer: Answer) {
        let (id, attempt) = (EntityId(answer.entity), answer.attempt);
        let Some(outcome) = answer.outcome.filter(|_| is_leaving(cx, id, attempt)) else { return };
        match (outcome, self.offers.remove(&attempt)) {
            (Outcome::Accepted(info), _) => depart(cx, id, peer, Departure::To(info.into())),
            (Outcome::Refused(code), Some(offer)) => {
                let refusal = Refusal::of_offer(&code);
                stay(cx, id, OfferEnd::Refused(refusal.clone()));
                offer.trip.give_up(cx, refusal);
            }
            (Outcome::Retry(_), Some(offer)) => {
                stay(cx, id, OfferEnd::Retry);
                offer.trip.stall(cx);
                cx.cluster.refresh();
            }
            (Outcome::Beyond(tile), Some(offer)) => {
                stay(cx, id, OfferEnd::Beyond(tile.into()));
                if let Some(crossing) = offer.trip.go(cx, Some((tile.into(), false))) {
                    self.offer(cx, crossing);
                }
            }
            // It is being reclaimed, and that settles it.
            (_, None) => {}
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        while self.next_due().is_some_and(|due| due <= cx.now()) {
            let (attempt, offer) = self.offers.pop_first().expect("one is due");
            self.reclaim(cx, attempt, offer);
        }
    }

    /// A shard that has left the directory will answer no offer, so its players need not wait for that.
    pub fn handle_members_changed(&mut self, cx: &mut Context) {
        let lost: Vec<_> =
            self.offers.extract_if(.., |_, it| !cx.cluster.is_member(it.to)).collect();
        lost.into_iter().for_each(|(attempt, offer)| self.reclaim(cx, attempt, offer));
    }

    /// The offer may yet commit, so only a write that competes with it can settle the doubt.
    fn reclaim(&mut self, cx: &mut Context, attempt: u64, offer: Outgoing) {
        let id = offer.trip.id;
        if is_leaving(cx, id, attempt) {
            cx.commits.push(Operation::Take(cx.row(id)), Waiter::Reclaim(attempt));
            cx.state.log(Entry::OfferUnanswered(id));
            self.avoided_until.insert(offer.to, cx.now() + AVOID_TIME);
            self.reclaims.insert(attempt, offer);
        }
    }

    pub fn handle_reclaim(&mut self, cx: &mut Context, attempt: u64, verdict: Verdict) {
        let Outgoing { trip, to, .. } =
            self.reclaims.remove(&attempt).expect("it is being reclaimed");
        if !is_leaving(cx, trip.id, attempt) {
            return;
        }
        if verdict != Verdict::Done {
            return depart(cx, trip.id, to, Departure::Unknown);
        }
        cx.state.renew(trip.id);
        cx.state.work(trip.id).saved_in = cx.state.entity(trip.id).subregion;
        stay(cx, trip.id, OfferEnd::Reclaimed);
        trip.give_up(cx, Refusal::Unavailable);
    }

    /// Those that wait for another shard's answer.
    pub fn pending(&self) -> usize {
        self.offers.len()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.offers.first_key_value().map(|(_, offer)| offer.deadline)
    }
}

/// The destination's end.
impl Handoffs {
    pub fn handle_offer(&mut self, cx: &mut Context, source: ShardId, offer: Offer) {
        let Offer { info: Some(info), saved_state: Some(saved), near, attempt, inventory, events } =
            offer
        else {
            return;
        };
        let info = EntityInfo::from(info);
        let id = info.id;
        if let Some(copy) = cx.state.get(id) {
            if copy.info.version.incarnation >= info.version.incarnation {
                return;
            }
            // It left here and is coming back, before word came that it had arrived.
            presence::disown(cx, id);
        }
        match make_room(cx, info, saved, inventory.into(), near) {
            Ok(entity) => {
                self.last += 1;
                cx.commits.push(
                    Operation::Take(saved::row(cx.time, &entity)),
                    Waiter::Arrival(self.last),
                );
                self.arrivals.insert(self.last, Incoming { source, attempt, entity, events });
            }
            Err(end) => {
                let outcome = match &end {
                    OfferEnd::Refused(refusal) => Outcome::Refused(refusal.code().into()),
                    &OfferEnd::Beyond(tile) => Outcome::Beyond(tile.into()),
                    _ => Outcome::Retry(Empty {}),
                };
                answer(cx, source, id, attempt, outcome);
                cx.state.log(Entry::ArrivalEnded(id, end));
            }
        }
    }

    pub fn handle_arrival(
        &mut self,
        cx: &mut Context,
        number: u64,
        verdict: Verdict,
        receipt: &Receipt,
    ) {
        let Incoming { source, attempt, mut entity, events } =
            self.arrivals.remove(&number).expect("it is arriving");
        let EntityInfo { id, tile, version, .. } = entity.info;
        if verdict != Verdict::Done {
            // The source has taken it back or is dead, and needs no answer. Its next offer may be here already.
            if !self
                .arrivals
                .values()
                .any(|it| (it.entity.info.id, it.entity.info.tile) == (id, tile))
            {
                cx.state.unreserve(tile, id);
            }
            return cx.state.log(Entry::ArrivalEnded(id, OfferEnd::Reclaimed));
        }
        entity.info.version = version.next_incarnation();
        let stored = receipt.inventories.get(&id).cloned().unwrap_or_default();
        if entity.is_present {
            entity.work.inbox.push_back(Cause::Stepped);
            // A character gets this hook whenever it is admitted.
            if entity.player().is_none() && entity.inventory != stored {
                entity.work.inbox.push_back(Cause::InventoryChanged);
            }
        }
        entity.inventory = stored;
        answer(cx, source, id, attempt, Outcome::Accepted((&entity.info).into()));
        cx.state.log(Entry::OfferTaken { id, events });
        presence::admit(cx, entity);
        cx.state.log(Entry::ArrivalEnded(id, OfferEnd::Accepted));
    }

    /// The entities whose handoffs to this shard are being committed.
    pub fn arriving(&self) -> impl Iterator<Item = &Entity> {
        self.arrivals.values().map(|it| &it.entity)
    }
}

fn is_leaving(cx: &Context, id: EntityId, attempt: u64) -> bool {
    cx.state.get(id).is_some_and(|entity| entity.work.doing == Doing::Leaving(attempt))
}

fn stay(cx: &mut Context, id: EntityId, end: OfferEnd) {
    cx.state.work(id).doing = Doing::Nothing;
    cx.state.log(Entry::OfferEnded(id, end));
    cx.scheduler.wake(id);
}

fn depart(cx: &mut Context, id: EntityId, to: ShardId, how: Departure) {
    cx.state.tell(id, to_gateway::Message::Elsewhere(Elsewhere { shard: to.0, has_region: false }));
    presence::release(cx, id, how);
    cx.state.log(Entry::OfferEnded(id, OfferEnd::Accepted));
}

/// Makes the entity of an offer, and reserves its tile.
fn make_room(
    cx: &mut Context,
    info: EntityInfo,
    saved: SavedState,
    inventory: Inventory,
    near: bool,
) -> Result<Entity, OfferEnd> {
    let region = cx.state.world().layout.region_at(info.tile).ok_or(OfferEnd::Retry)?;
    match motion::access(cx, region, info.tile) {
        // A shard whose game is the older is about to give its regions away.
        Access::Open if saved.state_version <= cx.game.constants().state_version => {}
        Access::Closed => return Err(OfferEnd::Refused(Refusal::Blocked)),
        _ => return Err(OfferEnd::Retry),
    }
    // The source may not have heard of a new wall yet.
    if !near && cx.state.terrain(info.tile).is_wall() {
        return Err(OfferEnd::Refused(Refusal::Blocked));
    }
    // One that is set aside may have stopped this shard before, on its way in.
    if !cx.can_commit(Lane::Travel) || cx.cluster.set_aside.contains(&info.id) {
        return Err(OfferEnd::Refused(Refusal::Unavailable));
    }
    let mut entity =
        presence::unpack(cx, info, saved).or(Err(OfferEnd::Refused(Refusal::Unavailable)))?;
    entity.inventory = inventory;
    // One that is out of the world takes no tile until it respawns.
    if entity.is_present {
        let (goal, reach) = (entity.info.tile, if near { Reach::World } else { Reach::Exact });
        let tile = room::find(&cx.state, &mut cx.game, cx.time, &entity, goal, reach);
        let tile = tile.or(Err(OfferEnd::Refused(Refusal::Occupied)))?;
        if !cx.state.regions().owns_tile(tile) {
            return Err(OfferEnd::Beyond(tile));
        }
        (entity.info.tile, entity.subregion) = (tile, cx.state.subregion_at(tile));
        entity.work.saved_in = entity.subregion;
        if entity.info.solid {
            cx.state.reserve(tile, entity.info.id);
        }
    }
    Ok(entity)
}

fn answer(cx: &mut Context, source: ShardId, id: EntityId, attempt: u64, outcome: Outcome) {
    let answer = Answer { entity: id.0, attempt, outcome: Some(outcome) };
    cx.outbox.peer(source, peer_message::Message::Answer(answer));
}

#[cfg(test)]
mod tests;
