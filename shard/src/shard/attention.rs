//! Keeps creatures awake where a player can see, and follows what they can see beyond the border.

use std::{collections::BTreeMap, time::Duration};

use pampa_feed::{BusRequest, Subject};
use pampa_proto::feed::Ask;
use pampa_world::{EntityId, Kind, RegionId, SubregionId};
use prost::Message;
use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shard, hooks::on_grid};
use crate::Output;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// Wishes to keep another shard's subregions awake are repeated, as any can be lost.
const RENEWAL: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_millis(3500);
/// Creatures that wake together must not step in unison.
const WAKING_MS: u64 = 400;

#[derive(Debug, Default)]
pub(super) struct Attention {
    /// This shard's subregions in which creatures take turns.
    pub awake: FxHashSet<SubregionId>,
    /// This shard's subregions that other shards' players see, and until when that holds.
    leases: FxHashMap<SubregionId, Duration>,
    /// Other shards' subregions that this one's players see.
    seen_beyond: FxHashSet<SubregionId>,
    followed: FxHashSet<SubregionId>,
    /// What has come into some player's view since the last tick.
    glimpsed: Vec<SubregionId>,
    /// When it was last all worked out afresh, which is the only time that anything falls asleep.
    last: Duration,
    next: Option<Duration>,
}

impl Attention {
    pub fn next_due(&self) -> Option<Duration> {
        self.next
    }
}

impl Shard {
    /// The block has changed.
    pub(super) fn attend_soon(&mut self) {
        self.attention.next = Some(self.attention.last + SHORTEST_INTERVAL);
    }

    /// A player has come into the subregion.
    pub(super) fn look_from(&mut self, centre: SubregionId) {
        self.attention.glimpsed.extend(self.scene.world.layout.view(centre));
    }

    pub(super) fn keep_awake(&mut self, subregion: SubregionId) {
        if self.attention.leases.insert(subregion, self.now + LEASE).is_none() {
            self.attention.glimpsed.push(subregion);
        }
    }

    pub(super) fn attend(&mut self) {
        if self.attention.next.take_if(|next| *next <= self.now).is_some() {
            self.review();
        }
        let mut asks: BTreeMap<RegionId, Ask> = BTreeMap::new();
        while let Some(seen) = self.attention.glimpsed.pop() {
            self.attention.next.get_or_insert(self.now + RENEWAL);
            if self.scene.owned(seen.region()).is_some() {
                self.wake(seen);
            } else if self.attention.seen_beyond.insert(seen) {
                asks.entry(seen.region()).or_default().wake.push(seen.0);
            }
        }
        self.outputs.extend(asks.into_iter().map(|(region, ask)| {
            Output::Bus(BusRequest::Publish(Subject::Ask(region), ask.encode_to_vec().into()))
        }));
    }

    /// Drops what nobody sees any more, and has the rest glimpsed anew.
    fn review(&mut self) {
        let (scene, attention, now) = (&self.scene, &mut self.attention, self.now);
        let is_mine = |subregion: &SubregionId| scene.owned(subregion.region()).is_some();
        let view = |centre| scene.world.layout.view(centre);
        let players = scene.entities.values().filter(|entity| entity.player.is_some());
        let centres: FxHashSet<SubregionId> = players.map(|entity| entity.subregion).collect();
        let mut seen: FxHashSet<SubregionId> = centres.into_iter().flat_map(view).collect();
        attention.leases.retain(|subregion, until| now < *until && is_mine(subregion));
        seen.extend(attention.leases.keys());
        if !self.rules.0.constants().creatures_sleep {
            seen.extend(scene.block().flat_map(RegionId::subregions));
        }
        attention.last = now;
        attention.seen_beyond.clear();
        attention.awake.retain(|subregion| is_mine(subregion) && seen.contains(subregion));
        attention.glimpsed.extend(seen);

        let beside = attention.awake.iter().copied().flat_map(view);
        let followed: FxHashSet<SubregionId> = beside.filter(|it| !is_mine(it)).collect();
        for subregion in attention.followed.extract_if(|it| !followed.contains(it)) {
            self.scene.replica.unwatch(now, subregion);
        }
        followed.into_iter().for_each(|subregion| self.follow(subregion));
    }

    fn wake(&mut self, subregion: SubregionId) {
        if !self.attention.awake.insert(subregion) {
            return;
        }
        let creatures = self.scene.members_of(subregion).filter(|it| it.kind == Kind::Creature);
        for id in creatures.map(|it| it.id).collect::<Vec<EntityId>>() {
            let delay = Duration::from_millis(self.mint.rng.random_range(0..WAKING_MS));
            self.scene.entity(id).next_turn.get_or_insert(on_grid(self.now, delay));
            self.rouse(id);
        }
        let beside = self.scene.world.layout.view(subregion);
        let beyond = beside.filter(|it| self.scene.owned(it.region()).is_none());
        beyond.collect::<Vec<_>>().into_iter().for_each(|subregion| self.follow(subregion));
    }

    fn follow(&mut self, subregion: SubregionId) {
        if self.attention.followed.insert(subregion) {
            self.scene.replica.watch(self.now, subregion);
        }
    }
}
