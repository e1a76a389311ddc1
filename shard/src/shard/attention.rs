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
    last: Duration,
    renewed: Duration,
    next: Option<Duration>,
}

impl Attention {
    pub fn next_due(&self) -> Option<Duration> {
        self.next
    }
}

impl Shard {
    pub(super) fn attend_soon(&mut self) {
        self.attention.next = Some(self.attention.last + SHORTEST_INTERVAL);
    }

    pub(super) fn keep_awake(&mut self, subregion: SubregionId) {
        if self.attention.leases.insert(subregion, self.now + LEASE).is_none() {
            self.attend_soon();
        }
    }

    pub(super) fn attend(&mut self) {
        if self.attention.next.is_none_or(|next| self.now < next) {
            return;
        }
        let (scene, attention, now) = (&self.scene, &mut self.attention, self.now);
        let is_mine = |subregion: &SubregionId| scene.owned(subregion.region()).is_some();
        let views = |centres: &FxHashSet<SubregionId>| -> FxHashSet<SubregionId> {
            centres.iter().flat_map(|&centre| scene.world.layout.view(centre)).collect()
        };
        let players = scene.entities.values().filter(|entity| entity.player.is_some());
        let seen = views(&players.map(|entity| entity.subregion).collect());
        let (mut awake, seen_beyond): (FxHashSet<_>, _) = seen.into_iter().partition(is_mine);
        attention.leases.retain(|subregion, until| now < *until && is_mine(subregion));
        awake.extend(attention.leases.keys());
        if !self.rules.0.creatures_sleep() {
            awake.extend(scene.block().flat_map(RegionId::subregions));
        }
        let mut followed = views(&awake);
        followed.retain(|subregion| !is_mine(subregion));

        attention.last = now;
        attention.next = (!awake.is_empty()).then_some(now + RENEWAL);
        self.wake(awake);
        self.wake_beyond(seen_beyond);
        self.follow(followed);
    }

    fn wake(&mut self, awake: FxHashSet<SubregionId>) {
        let woken =
            awake.difference(&self.attention.awake).flat_map(|&it| self.scene.members_of(it));
        let creatures: Vec<EntityId> =
            woken.filter(|it| it.kind == Kind::Creature).map(|it| it.id).collect();
        for id in creatures {
            let delay = Duration::from_millis(self.mint.rng.random_range(0..WAKING_MS));
            self.scene.entity(id).next_turn.get_or_insert(on_grid(self.now, delay));
            self.rouse(id);
        }
        self.attention.awake = awake;
    }

    fn wake_beyond(&mut self, seen: FxHashSet<SubregionId>) {
        let attention = &mut self.attention;
        if self.now >= attention.renewed + RENEWAL {
            attention.renewed = self.now;
            attention.seen_beyond.clear();
        }
        let mut asks: BTreeMap<RegionId, Ask> = BTreeMap::new();
        for subregion in seen.difference(&attention.seen_beyond) {
            asks.entry(subregion.region()).or_default().wake.push(subregion.0);
        }
        attention.seen_beyond = seen;
        self.outputs.extend(asks.into_iter().map(|(region, ask)| {
            Output::Bus(BusRequest::Publish(Subject::Ask(region), ask.encode_to_vec().into()))
        }));
    }

    fn follow(&mut self, followed: FxHashSet<SubregionId>) {
        for &subregion in followed.difference(&self.attention.followed) {
            self.scene.replica.watch(self.now, subregion);
        }
        for &subregion in self.attention.followed.difference(&followed) {
            self.scene.replica.unwatch(self.now, subregion);
        }
        self.attention.followed = followed;
    }
}
