//! The interest set: creatures are awake where a player can see, and the shard follows what they
//! can see beyond its border.

use std::{collections::BTreeMap, time::Duration};

use pampa_feed::{BusRequest, Subject};
use pampa_proto::feed::Ask;
use pampa_world::{EntityId, Kind, RegionId, SubregionId};
use prost::Message;
use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{context::Context, journal::Entry, scheduler::turn_time};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// Asks to keep another shard's subregions awake are repeated, as any can be lost.
const RENEWAL: Duration = Duration::from_secs(1);
const ASK_LASTS: Duration = Duration::from_millis(3500);
/// Creatures that wake together must not step in unison.
const WAKING_MS: u64 = 400;

#[derive(Debug, Default)]
pub(crate) struct Interest {
    /// This shard's subregions in which creatures take turns.
    awake: FxHashSet<SubregionId>,
    /// This shard's subregions that other shards' players see, and until when that holds.
    asked_for: FxHashMap<SubregionId, Duration>,
    /// Other shards' subregions that this one's players see.
    seen_beyond: FxHashSet<SubregionId>,
    followed: FxHashSet<SubregionId>,
    /// What has come into some player's view since the last tick.
    newly_seen: Vec<SubregionId>,
    /// Creatures whose subregion has woken, or that have come into one that is awake.
    to_wake: Vec<EntityId>,
    /// When it was last all worked out afresh, which is the only time that anything falls asleep.
    last: Duration,
    next: Option<Duration>,
}

impl Interest {
    /// A player of another shard sees the subregion.
    pub fn keep_awake(&mut self, now: Duration, subregion: SubregionId) {
        if self.asked_for.insert(subregion, now + ASK_LASTS).is_none() {
            self.newly_seen.push(subregion);
        }
    }

    /// Gives a turn to the creatures that rest, as new rules may have more for them to do.
    pub fn wake_all(&mut self, cx: &Context) {
        let members = self.awake.iter().flat_map(|&at| cx.state.members(at));
        self.to_wake.extend(members.filter(|it| it.kind == Kind::Creature).map(|it| it.id));
    }

    pub fn read(&mut self, cx: &Context, entry: &Entry) {
        let centre = match *entry {
            Entry::Entered { at, ref info } if info.kind == Kind::Character => at,
            Entry::ChangedSubregion { to, ref info, .. } if info.kind == Kind::Character => to,
            Entry::ChangedSubregion { from, to, ref info } if info.kind == Kind::Creature => {
                let wakes = self.is_awake(to) && !self.is_awake(from);
                return self.to_wake.extend(wakes.then_some(info.id));
            }
            Entry::RegionAdded(_) | Entry::RegionRemoved(_) => {
                return self.next = Some(self.last + SHORTEST_INTERVAL);
            }
            _ => return,
        };
        self.newly_seen.extend(cx.state.world().layout.view(centre));
    }

    pub fn flush(&mut self, cx: &mut Context) {
        if self.next.take_if(|next| *next <= cx.now()).is_some() {
            self.review(cx);
        }
        let mut asks: BTreeMap<RegionId, Ask> = BTreeMap::new();
        while let Some(seen) = self.newly_seen.pop() {
            self.next.get_or_insert(cx.now() + RENEWAL);
            if cx.state.regions().owns(seen.region()) {
                self.wake(cx, seen);
            } else if self.seen_beyond.insert(seen) {
                asks.entry(seen.region()).or_default().wake.push(seen.0);
            }
        }
        for id in self.to_wake.drain(..) {
            if cx.state.get(id).is_some() {
                let delay = Duration::from_millis(cx.game.rng().random_range(0..WAKING_MS));
                cx.state.work(id).next_turn.get_or_insert(turn_time(cx.time.now, delay));
                cx.scheduler.wake(id);
            }
        }
        for (region, ask) in asks {
            cx.outbox.bus(BusRequest::Publish(Subject::Ask(region), ask.encode_to_vec().into()));
        }
        cx.state.replica_mut().handle_timeout(cx.time.now);
        cx.state.follow_replica(cx.time.now);
        let replica = cx.state.replica_mut();
        std::iter::from_fn(|| replica.poll_request()).for_each(|request| cx.outbox.bus(request));
    }

    /// Drops what nobody sees any more, and counts the rest as newly seen.
    fn review(&mut self, cx: &mut Context) {
        let (state, now) = (&cx.state, cx.now());
        let is_mine = |subregion: &SubregionId| state.regions().owns(subregion.region());
        let view = |centre| state.world().layout.view(centre);
        let players = state.characters();
        let centres: FxHashSet<SubregionId> = players.map(|entity| entity.subregion).collect();
        let mut seen: FxHashSet<SubregionId> = centres.into_iter().flat_map(view).collect();
        self.asked_for.retain(|subregion, until| now < *until && is_mine(subregion));
        seen.extend(self.asked_for.keys());
        if !cx.game.constants().creatures_sleep {
            seen.extend(state.regions().block().flat_map(RegionId::subregions));
            let entered = state.regions().instances().filter(|open| open.characters > 0);
            seen.extend(
                entered.flat_map(|it| state.world().layout.subregions_on(it.instance.plane)),
            );
        }
        self.last = now;
        self.seen_beyond.clear();
        self.awake.retain(|subregion| is_mine(subregion) && seen.contains(subregion));
        self.newly_seen.extend(seen);

        let beside = self.awake.iter().copied().flat_map(view);
        let followed: FxHashSet<SubregionId> = beside.filter(|it| !is_mine(it)).collect();
        for subregion in self.followed.extract_if(|it| !followed.contains(it)) {
            cx.state.replica_mut().unwatch(now, subregion);
        }
        followed.into_iter().for_each(|subregion| self.follow(cx, subregion));
    }

    fn wake(&mut self, cx: &mut Context, subregion: SubregionId) {
        if !self.awake.insert(subregion) {
            return;
        }
        let creatures = cx.state.members(subregion).filter(|it| it.kind == Kind::Creature);
        self.to_wake.extend(creatures.map(|it| it.id));
        let beyond = cx
            .state
            .world()
            .layout
            .view(subregion)
            .filter(|it| !cx.state.regions().owns(it.region()));
        beyond.collect::<Vec<_>>().into_iter().for_each(|subregion| self.follow(cx, subregion));
    }

    fn follow(&mut self, cx: &mut Context, subregion: SubregionId) {
        if self.followed.insert(subregion) {
            cx.state.replica_mut().watch(cx.time.now, subregion);
        }
    }

    pub fn is_awake(&self, subregion: SubregionId) -> bool {
        self.awake.contains(&subregion)
    }

    pub fn awake(&self) -> usize {
        self.awake.len()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.next
    }
}
