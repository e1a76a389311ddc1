//! Carries an effect to its target's owner, or back to its sender.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use pampa_proto::shard::{Bounce, Effect, effect, peer_message};
use pampa_store::{Lane, Operation, Receipt, Target, Verdict};
use pampa_world::EntityId;

use super::{Shard, commits::Then};
use crate::rules::call::Cause;

/// Effects that may wait for one entity. Further ones go back to their senders.
const INBOX_LIMIT: usize = 256;
/// Effects that may wait to look again. Further ones go back likewise.
const WANDERING_LIMIT: usize = 4096;
/// After a few misses the target is likely in a region on the move, so the search slows down.
const QUICK_HOPS: u32 = 3;
const HOP_LIMIT: u32 = 40;
const PAUSE: Duration = Duration::from_millis(50);

impl Shard {
    pub(super) fn send_effect(&mut self, sender: EntityId, target: Target, payload: Bytes) {
        let target = match target {
            Target::Id(id) => effect::Target::Entity(id.0),
            Target::Name(name) => effect::Target::Name(name),
        };
        self.route(Effect { target: Some(target), sender: sender.0, payload, ..Effect::default() });
    }

    /// Sends on the effects that an entity had not yet taken when it went.
    pub(super) fn forward(&mut self, id: EntityId, inbox: VecDeque<Cause>) {
        for cause in inbox {
            let (sender, payload, returned) = match cause {
                Cause::Effect { from, payload } => (from.0, payload, None),
                Cause::Undelivered(payload, why) => (0, payload, Some(why.into())),
                _ => continue,
            };
            let target = Some(effect::Target::Entity(id.0));
            self.route(Effect { target, sender, payload, hops: 1, returned });
        }
    }

    pub(super) fn route(&mut self, mut effect: Effect) {
        let id = match effect.target {
            Some(effect::Target::Entity(id)) => Some(EntityId(id)),
            _ => None,
        };
        if let Some(id) = id
            && let Some(entity) = self.scene.entities.get_mut(&id)
        {
            if !entity.is_present() && !entity.is_unborn {
                return self.send_back(effect, Bounce::Absent);
            }
            if entity.inbox.len() >= INBOX_LIMIT {
                return self.send_back(effect, Bounce::Unavailable);
            }
            entity.inbox.push_back(match effect.returned.map(|_| effect.returned()) {
                Some(why) => Cause::Undelivered(effect.payload, why),
                None => Cause::Effect { from: EntityId(effect.sender), payload: effect.payload },
            });
            return self.rouse(id);
        }

        effect.hops += 1;
        let seen = id.filter(|_| effect.hops == 1).and_then(|id| self.scene.seen(id));
        let region = seen.and_then(|record| self.scene.world.layout.region_at(record.tile));
        match region.and_then(|region| self.cluster.owner(region)).filter(|&it| it != self.id) {
            Some(owner) => self.tell_peer(owner, peer_message::Message::Effect(effect)),
            None if effect.hops <= QUICK_HOPS => self.locate(effect),
            None if effect.hops <= HOP_LIMIT && self.wandering.len() < WANDERING_LIMIT => {
                self.wandering.push_back((self.now + PAUSE, effect));
            }
            None => self.send_back(effect, Bounce::Unavailable),
        }
    }

    pub(super) fn retry_effects(&mut self) {
        while let Some((_, effect)) = self.wandering.pop_front_if(|(at, _)| *at <= self.now) {
            self.locate(effect);
        }
    }

    fn locate(&mut self, effect: Effect) {
        let target = match effect.target.clone().filter(|_| self.can_commit(Lane::Travel)) {
            Some(effect::Target::Entity(id)) => Target::Id(EntityId(id)),
            Some(effect::Target::Name(name)) => Target::Name(name),
            None => return self.send_back(effect, Bounce::Unavailable),
        };
        self.commits.push(Operation::Locate(target), Then::Located(effect));
    }

    pub(super) fn located(&mut self, mut effect: Effect, verdict: Verdict, receipt: &Receipt) {
        let stored = match verdict {
            Verdict::Found(id) => {
                receipt.entities.get(&id).filter(|it| it.present && !it.is_set_aside)
            }
            _ => None,
        };
        let Some(stored) = stored else { return self.send_back(effect, Bounce::Absent) };
        effect.target = Some(effect::Target::Entity(stored.row.id.0));
        if stored.owner != self.id && self.cluster.is_member(stored.owner) {
            self.tell_peer(stored.owner, peer_message::Message::Effect(effect));
        } else {
            self.route(effect);
        }
    }

    pub(super) fn send_back(&mut self, effect: Effect, why: Bounce) {
        if effect.returned.is_none() {
            let target = Some(effect::Target::Entity(effect.sender));
            self.route(Effect { target, hops: 0, returned: Some(why.into()), ..effect });
        } else if why == Bounce::Unavailable {
            tracing::warn!("an effect reached neither its target nor its sender, and is lost");
        }
    }
}
