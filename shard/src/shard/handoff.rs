//! Both ends of a handoff. The source offers, and the destination commits.

use std::time::Duration;

use pampa_feed::{GRACE, Record};
use pampa_proto::{
    feed::change::Change,
    shard::{Answer, Elsewhere, Empty, Offer, answer, peer_message, to_gateway},
};
use pampa_store::{Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, RegionId, ShardId, Version};
use rustc_hash::FxHashMap;

use super::{Shard, commits::Then, motion::Goal, schedule::paced};
use crate::{
    entity::{Doing, Entity, Trip},
    rules::call::Cause,
    scene::Phase,
};

/// How long an offer may go unanswered before the database is asked to settle it.
const OFFER_TIME: Duration = Duration::from_millis(1500);
/// How long a shard that did not answer is offered nothing.
const SHUN_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Handoffs {
    attempts: u64,
    shunned: FxHashMap<ShardId, Duration>,
}

impl Shard {
    pub(super) fn offer(&mut self, id: EntityId, region: RegionId, goal: Goal, trip: Trip) {
        self.handoffs.shunned.retain(|_, until| self.now < *until);
        let Some(to) = self.cluster.owner(region).filter(|&owner| owner != self.id) else {
            return self.stall(id, trip, goal.heading);
        };
        if !self.can_commit(Lane::Travel) || self.handoffs.shunned.contains_key(&to) {
            return self.give_up(id, trip, goal.heading, "unavailable");
        }
        self.handoffs.attempts += 1;
        let attempt = self.handoffs.attempts;
        let entity = self.scene.entity(id);
        entity.pack_inbox(self.now);
        let mut after = entity.clone();
        (after.record.tile, after.record.heading) = (goal.tile, goal.heading);
        after.handoffs += 1;
        match (trip, &mut after.player) {
            (Trip::Command(number), Some(player)) => {
                player.answer(number);
            }
            (Trip::Teleport, _) => after.bound_for = None,
            _ => {}
        }
        if trip.is_paced() {
            after.pace = paced(after.pace, self.now);
        }
        let deadline = self.now + OFFER_TIME;
        entity.doing = Doing::Offered { trip, heading: goal.heading, to, attempt, deadline };
        let (record, carried) =
            (Some((&after.record).into()), Some(after.carried(self.clock.at(self.now))));
        let events =
            after.event_batches.iter().filter(|it| self.now < it.0).map(|it| it.1).collect();
        let offer = Offer { record, carried, near: goal.near, attempt, events };
        self.tell_peer(to, peer_message::Message::Offer(offer));
    }

    pub(super) fn handle_offer(&mut self, source: ShardId, offer: Offer) {
        let Offer { record: Some(record), carried: Some(carried), near, attempt, events } = offer
        else {
            return;
        };
        let record = Record::from(record);
        let id = record.id;
        if let Some(copy) = self.scene.entities.get(&id) {
            if copy.record.version.incarnation >= record.version.incarnation {
                return;
            }
            // It left here and is coming back, before word came that it had arrived.
            self.disown(id);
        }
        let region = self.scene.world.layout.region_at(record.tile);
        // A shard whose game is the older is about to give its regions away.
        let is_too_new = carried.state_version > self.rules.0.constants().state_version;
        if is_too_new || region.and_then(|region| self.scene.phase(region)) != Some(Phase::Serving)
        {
            return self.reply(source, id, attempt, answer::Outcome::Retry(Empty {}));
        }
        let refuse = |reason: &str| answer::Outcome::Refused(reason.into());
        // One that is set aside may have been the end of this shard's last life, on its way in.
        if !self.can_commit(Lane::Travel) || self.cluster.set_aside.contains(&id) {
            return self.reply(source, id, attempt, refuse("unavailable"));
        }
        let goal = Goal { tile: record.tile, near, heading: record.heading };
        let Ok(mut entity) = self.unpack(record, carried) else {
            return self.reply(source, id, attempt, refuse("unavailable"));
        };
        entity.event_batches = events.into_iter().map(|batch| (self.now + GRACE, batch)).collect();
        // One that is out of the world takes no tile until it respawns.
        if entity.is_present() {
            let Some(tile) = self.scout().find_room(&entity, goal) else {
                return self.reply(source, id, attempt, refuse("occupied"));
            };
            (entity.record.tile, entity.subregion) = (tile, self.scene.subregion_at(tile));
            entity.saved_region = entity.region();
            if entity.record.solid {
                self.scene.bodies.insert(tile, id);
            }
        }
        self.scene.owned_mut(entity.region()).arrivals += 1;
        let take = Operation::Take(entity.row(self.clock.at(self.now)));
        self.commits.push(take, Then::Arrived { source, attempt, entity: Box::new(entity) });
    }

    pub(super) fn arrived(
        &mut self,
        source: ShardId,
        attempt: u64,
        mut entity: Entity,
        verdict: Verdict,
        receipt: &Receipt,
    ) {
        let id = entity.record.id;
        self.scene.owned_mut(entity.region()).arrivals -= 1;
        if verdict != Verdict::Done {
            // The source has taken it back or is dead, and needs no answer.
            if self.scene.entities.get(&id).is_none_or(|it| it.record.tile != entity.record.tile) {
                self.scene.vacate(entity.record.tile, id);
            }
            return;
        }
        entity.record.version = next_incarnation(entity.record.version);
        if entity.is_present() {
            entity.inbox.push_back(Cause::Stepped);
        }
        self.stats.handoffs_in += 1;
        self.reply(source, id, attempt, answer::Outcome::Accepted((&entity.record).into()));
        entity.inventory = receipt.inventories.get(&id).cloned().unwrap_or_default();
        self.admit(entity);
    }

    fn reply(&mut self, source: ShardId, id: EntityId, attempt: u64, outcome: answer::Outcome) {
        let answer = Answer { entity: id.0, attempt, outcome: Some(outcome) };
        self.tell_peer(source, peer_message::Message::Answer(answer));
    }

    pub(super) fn handle_answer(&mut self, peer: ShardId, answer: Answer) {
        let id = EntityId(answer.entity);
        let Some(entity) = self.scene.entities.get_mut(&id) else { return };
        let (Doing::Offered { trip, heading, attempt, .. }
        | Doing::Reclaiming { trip, heading, attempt, .. }) = entity.doing
        else {
            return;
        };
        let is_open = matches!(entity.doing, Doing::Offered { .. });
        match answer.outcome.filter(|_| attempt == answer.attempt) {
            Some(answer::Outcome::Accepted(record)) => {
                self.depart(id, peer, Change::Departed(record))
            }
            Some(answer::Outcome::Refused(reason)) if is_open => {
                entity.doing = Doing::Nothing;
                self.give_up(id, trip, heading, &reason);
            }
            Some(answer::Outcome::Retry(_)) if is_open => {
                entity.doing = Doing::Nothing;
                self.stall(id, trip, heading);
                self.beat_soon();
            }
            _ => {}
        }
        self.rouse(id);
    }

    /// A shard that has left the directory will answer no offer, so its players need not wait for that.
    pub(super) fn end_offers_to_the_gone(&mut self) {
        let mut ended = Vec::new();
        for (&id, entity) in &mut self.scene.entities {
            if let Doing::Offered { to, deadline, .. } = &mut entity.doing
                && !self.cluster.is_member(*to)
            {
                *deadline = self.now;
                ended.push(id);
            }
        }
        ended.into_iter().for_each(|id| self.rouse(id));
    }

    /// The offer may yet commit, so only a write that competes with it can settle the doubt.
    pub(super) fn reclaim(&mut self, id: EntityId) {
        let entity = self.scene.entity(id);
        let Doing::Offered { trip, heading, to, attempt, .. } = entity.doing else { return };
        entity.doing = Doing::Reclaiming { trip, heading, to, attempt };
        self.commits.push(
            Operation::Take(entity.row(self.clock.at(self.now))),
            Then::Reclaimed { id, attempt },
        );
        self.stats.handoffs_in_doubt += 1;
        self.handoffs.shunned.insert(to, self.now + SHUN_TIME);
    }

    pub(super) fn reclaimed(&mut self, id: EntityId, of_attempt: u64, verdict: Verdict) {
        let Some(entity) = self.scene.entities.get_mut(&id) else { return };
        let Doing::Reclaiming { trip, heading, to, attempt } = entity.doing else { return };
        if attempt != of_attempt {
            return;
        }
        if verdict != Verdict::Done {
            return self.depart(id, to, Change::Unlisted(id.0));
        }
        entity.doing = Doing::Nothing;
        entity.record.version = next_incarnation(entity.record.version);
        entity.saved_region = entity.region();
        if entity.is_present() {
            self.publisher.put(entity.subregion, &entity.record);
        }
        self.give_up(id, trip, heading, "unavailable");
        self.rouse(id);
    }

    fn depart(&mut self, id: EntityId, to: ShardId, change: Change) {
        self.stats.handoffs_out += 1;
        self.tell_player(
            id,
            to_gateway::Message::Elsewhere(Elsewhere { shard: to.0, inherits: false }),
        );
        self.release(id, Some(change));
    }
}

fn next_incarnation(version: Version) -> Version {
    Version { incarnation: version.incarnation + 1, counter: 0 }
}
