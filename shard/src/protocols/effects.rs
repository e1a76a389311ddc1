//! Carries an effect to its target's owner, or back to its sender.

use std::{collections::VecDeque, time::Duration};

use pampa_proto::shard::{Bounce, Effect, effect, peer_message};
use pampa_rules::host::{Cause, Surroundings};
use pampa_store::{Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, Target};

use crate::context::{Context, Waiter};

/// Effects that may wait for one entity. Further ones go back to their senders.
const INBOX_LIMIT: usize = 256;
/// Effects that may wait to look again. Further ones go back likewise.
const SEARCH_LIMIT: usize = 4096;
/// After a few misses the target is likely in a region on the move, so the search slows down.
const QUICK_HOPS: u32 = 3;
const HOP_LIMIT: u32 = 40;
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
pub(crate) struct Effects {
    /// Those that have not found their target, with when to look again.
    searching: VecDeque<(Duration, Effect)>,
}

impl Effects {
    /// Routes all that are in the outbox.
    pub fn send(&mut self, cx: &mut Context) {
        while let Some(effect) = cx.outbox.effects.pop_front() {
            self.route(cx, effect);
        }
    }

    fn route(&mut self, cx: &mut Context, mut effect: Effect) {
        let (id, anchor) = match &effect.target {
            Some(effect::Target::Entity(id)) => (Some(EntityId(*id)), None),
            Some(effect::Target::Actor(name)) => {
                (cx.state.actor(name), Some(cx.state.world().layout.actor_tile(name)))
            }
            _ => (None, None),
        };
        if let Some((id, entity)) = id.zip(id.and_then(|id| cx.state.get(id))) {
            if !entity.is_present && !entity.work.is_unborn {
                return send_back(cx, effect, Bounce::Absent);
            }
            if entity.work.inbox.len() >= INBOX_LIMIT {
                return send_back(cx, effect, Bounce::Unavailable);
            }
            cx.state.work(id).inbox.push_back(match effect.returned.map(|_| effect.returned()) {
                Some(why) => Cause::Undelivered(effect.payload, why),
                None => Cause::Effect { from: EntityId(effect.sender), payload: effect.payload },
            });
            return cx.scheduler.wake(id);
        }

        effect.hops += 1;
        let seen = id.and_then(|id| cx.state.find(id)).map(|info| info.tile).or(anchor);
        let region =
            seen.filter(|_| effect.hops == 1).and_then(|it| cx.state.world().layout.region_at(it));
        match region.and_then(|region| cx.cluster.owner(region)).filter(|&it| it != cx.me) {
            Some(owner) => cx.outbox.peer(owner, peer_message::Message::Effect(effect)),
            None if effect.hops <= QUICK_HOPS => search(cx, effect),
            None if effect.hops <= HOP_LIMIT && self.searching.len() < SEARCH_LIMIT => {
                self.searching.push_back((cx.now() + PAUSE, effect));
            }
            None => send_back(cx, effect, Bounce::Unavailable),
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        while let Some((_, effect)) = self.searching.pop_front_if(|(at, _)| *at <= cx.now()) {
            search(cx, effect);
        }
        self.send(cx);
    }

    pub fn handle_search(
        cx: &mut Context,
        mut effect: Effect,
        verdict: Verdict,
        receipt: &Receipt,
    ) {
        let stored = match verdict {
            Verdict::Found(id) => {
                receipt.entities.get(&id).filter(|it| it.present && !it.is_set_aside)
            }
            _ => None,
        };
        let Some(stored) = stored else { return send_back(cx, effect, Bounce::Absent) };
        effect.target = Some(effect::Target::Entity(stored.row.id.0));
        match stored.owner != cx.me && cx.cluster.is_member(stored.owner) {
            true => cx.outbox.peer(stored.owner, peer_message::Message::Effect(effect)),
            false => cx.outbox.effects.push_back(effect),
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.searching.front().map(|(at, _)| *at)
    }

    pub fn pending(&self) -> usize {
        self.searching.len()
    }
}

/// Asks the database where the target's row is.
fn search(cx: &mut Context, effect: Effect) {
    let target = match effect.target.clone().filter(|_| cx.can_commit(Lane::Travel)) {
        Some(effect::Target::Entity(id)) => Target::Id(EntityId(id)),
        Some(effect::Target::Name(name)) => Target::Name(name),
        Some(effect::Target::Actor(name)) => Target::Actor(name),
        None => return send_back(cx, effect, Bounce::Unavailable),
    };
    cx.commits.push(Operation::Locate(target), Waiter::Search(effect));
}

fn send_back(cx: &mut Context, effect: Effect, why: Bounce) {
    if effect.returned.is_none() {
        cx.outbox.send_back(EntityId(effect.sender), effect.payload, why);
    } else if why == Bounce::Unavailable {
        tracing::warn!("an effect reached neither its target nor its sender, and is lost");
    }
}
