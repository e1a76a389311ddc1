//! Loading regions, giving them away, and stopping.

use std::{collections::VecDeque, mem, time::Duration};

use pampa_feed::{BusRequest, Subject};
use pampa_proto::shard::{Elsewhere, Empty, peer_message, to_gateway};
use pampa_store::{Lane, Operation, Ownership, Receipt};
use pampa_world::{EntityId, Epoch, Kind, RegionId, ShardId};

use super::{Shard, commits::Then};
use crate::{
    Output, Status,
    entity::{Doing, Entity},
    plan::Move,
    rules::call::Cause,
    scene::{Owned, Phase},
};

/// Regions move a few at a time, as their players wait for the whole commit.
const REGIONS_PER_GIFT: usize = 32;
const ENTITIES_PER_GIFT: usize = 150;
/// How long a shard that begins to drain listens for others that were told to at the same time.
const CONFERRING: Duration = Duration::from_millis(60);
/// While anyone plays, a gift waits for the last to be loaded, and then a little more. Gifts in quick
/// succession would keep the database busy, and every handoff and item change waiting.
const HEIR_PATIENCE: Duration = Duration::from_millis(500);
const BREATHER: Duration = Duration::from_millis(100);
/// A shard that is stopping waits only if it should still be done in this time.
const UNHURRIED_STOP: Duration = Duration::from_secs(4);
const REGIONS_PER_LOAD: usize = 256;
/// How long an emptied shard stays, to redirect those who have not yet heard.
const FAREWELL: Duration = Duration::from_millis(400);
/// The heir of a shard that stops with nobody to take its regions.
const NOBODY: ShardId = ShardId(0);

#[derive(Debug, Default)]
pub(super) struct Moves {
    wanted: Vec<RegionId>,
    promised: VecDeque<Move>,
    /// The regions that are settling or being given, and their heir.
    gift: Option<(Vec<RegionId>, ShardId)>,
    /// The next gift waits until then, which comes sooner once the heir has loaded `last_given`.
    resting_until: Option<Duration>,
    last_given: Option<RegionId>,
    is_draining: bool,
    stopping_since: Option<Duration>,
    stop_at: Option<Duration>,
}

impl Moves {
    pub fn is_stopping(&self) -> bool {
        self.stopping_since.is_some()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.stop_at.into_iter().chain(self.resting_until).min()
    }
}

impl Shard {
    pub(super) fn stop(&mut self) {
        self.moves.stopping_since.get_or_insert(self.now);
        self.beat_soon();
    }

    pub(super) fn plan_moves(&mut self, members_changed: bool) {
        let is_last =
            self.moves.is_stopping() && self.cluster.takers().iter().all(|&it| it == self.id);
        self.moves.wanted = if is_last { Vec::new() } else { self.cluster.inheritance() };
        match &self.settings.block {
            _ if self.moves.is_stopping() => {}
            Some(block) => {
                self.moves
                    .wanted
                    .extend(block.iter().filter(|&&it| self.cluster.owner(it).is_none()));
            }
            None => self.moves.wanted.extend(self.cluster.orphans(self.now)),
        }

        if members_changed {
            self.moves.promised.clear();
        }
        if self.moves.last_given.take_if(|&mut it| self.cluster.is_loaded(it)).is_some() {
            self.moves.resting_until = Some(self.now + BREATHER);
        }
        let was_draining = mem::replace(&mut self.moves.is_draining, self.cluster.is_draining());
        if self.moves.is_draining && !was_draining {
            self.moves.resting_until = (!is_last).then_some(self.now + CONFERRING);
            self.moves.last_given = None;
            self.poke_others();
        }
        if is_last {
            self.moves.promised = self.scene.block().map(|region| (region, NOBODY)).collect();
        } else if self.moves.promised.is_empty()
            && self.moves.gift.is_none()
            && (self.settings.block.is_none() || self.cluster.is_draining())
        {
            self.moves.promised = self.cluster.gifts(self.now).into();
        }
    }

    pub(super) fn end_rest(&mut self) {
        self.moves.resting_until.take_if(|until| *until <= self.now);
    }

    /// Whether a load or a gift is ready.
    pub(super) fn has_move(&mut self) -> bool {
        if self.moves.gift.is_none() && self.moves.resting_until.is_none() {
            self.begin_gift();
        }
        self.moves.wanted.retain(|&region| self.scene.owned(region).is_none());
        !self.moves.wanted.is_empty() || self.is_gift_settled()
    }

    /// Follows [`has_move`](Self::has_move). Nothing may be in flight.
    pub(super) fn take_move(&mut self) -> (Operation, Then) {
        if let Some((regions, heir)) = self.moves.gift.clone().filter(|_| self.is_gift_settled()) {
            return self.give(regions, heir);
        }
        let count = self.moves.wanted.len().min(REGIONS_PER_LOAD);
        let wanted = self.moves.wanted.drain(..count).map(|it| (it, self.cluster.epoch(it)));
        (Operation::Load(wanted.collect()), Then::Loaded)
    }

    fn begin_gift(&mut self) {
        self.moves.promised.retain(|&(region, _)| self.scene.owned(region).is_some());
        let Some(&(_, heir)) = self.moves.promised.front().filter(|_| self.can_commit(Lane::State))
        else {
            return;
        };
        if heir != NOBODY && !self.cluster.takers().contains(&heir) {
            return self.moves.promised.clear();
        }
        let (mut regions, mut entities) = (Vec::new(), 0);
        while regions.len() < REGIONS_PER_GIFT
            && entities < ENTITIES_PER_GIFT
            && let Some((region, _)) = self.moves.promised.pop_front_if(|(_, to)| *to == heir)
        {
            entities += region
                .subregions()
                .map(|it| self.scene.members[it.0 as usize].len())
                .sum::<usize>();
            self.scene.owned_mut(region).phase = Phase::Settling;
            regions.push(region);
        }
        self.moves.gift = Some((regions, heir));
    }

    fn is_gift_settled(&self) -> bool {
        let Some((regions, _)) = &self.moves.gift else { return false };
        let is_busy = |it: &Entity| {
            it.doing != Doing::Nothing || it.inbox.front().is_some_and(Cause::cannot_travel)
        };
        regions.iter().all(|&it| self.scene.owned(it).is_some_and(|it| it.arrivals == 0))
            && !self.scene.entities.values().any(|it| is_busy(it) && regions.contains(&it.region()))
    }

    fn give(&mut self, regions: Vec<RegionId>, heir: ShardId) -> (Operation, Then) {
        let within = |region| regions.contains(&region);
        // A row left behind by an entity that has walked on would come to life at the heir.
        let going = self
            .scene
            .entities
            .values_mut()
            .filter(|it| within(it.region()) || within(it.saved_region));
        let rows = going.map(|entity| {
            entity.saved_region = entity.region();
            if within(entity.region()) {
                entity.pack_inbox(self.now);
            }
            entity.row(self.clock.at(self.now))
        });
        let give = Operation::Give { regions: regions.clone(), heir, rows: rows.collect() };
        regions.iter().for_each(|&region| self.scene.owned_mut(region).phase = Phase::Giving);
        (give, Then::Given { regions, heir })
    }

    pub(super) fn given(&mut self, regions: &[RegionId], heir: ShardId) {
        self.moves.gift = None;
        if heir != NOBODY && !self.cluster.is_empty_of_players() && !self.must_hurry() {
            self.moves.resting_until = Some(self.now + HEIR_PATIENCE);
            self.moves.last_given = regions.first().copied();
        }
        for &region in regions {
            let owned = self.scene.regions[region.0 as usize].take().expect("it was being given");
            let ownership =
                Ownership { holder: heir, epoch: Epoch(owned.epoch.0 + 1), loaded: false };
            self.cluster.learn(self.now, region, ownership);
            self.outputs.push(Output::Bus(BusRequest::Unsubscribe(Subject::Ask(region))));
        }
        let gone = self.scene.entities.iter().filter(|(_, it)| regions.contains(&it.region()));
        for id in gone.map(|(&id, _)| id).collect::<Vec<EntityId>>() {
            let elsewhere = Elsewhere { shard: heir.0, inherits: true };
            self.tell_player(id, to_gateway::Message::Elsewhere(elsewhere));
            self.release(id, None);
        }
        for subregion in regions.iter().flat_map(|region| region.subregions()) {
            for item in mem::take(&mut self.scene.members[subregion.0 as usize]) {
                self.scene.ground.remove(&item);
                self.expiries.set(item, None);
            }
        }
        self.set_aside.retain(|_, stored| !regions.contains(&stored.row.spot.region));
        tracing::debug!(regions = regions.len(), %heir, "gave regions away");
        self.stats.regions_given += regions.len() as u64;
        self.block_changed();
    }

    fn must_hurry(&self) -> bool {
        let gifts = self.scene.entities.len() / ENTITIES_PER_GIFT
            + self.moves.promised.len() / REGIONS_PER_GIFT;
        let done = self.now + 2 * BREATHER * gifts as u32;
        self.moves.stopping_since.is_some_and(|since| done > since + UNHURRIED_STOP)
    }

    pub(super) fn loaded(&mut self, receipt: &Receipt) {
        for &(region, epoch) in &receipt.regions {
            let owned = Owned { epoch, phase: Phase::Serving, arrivals: 0 };
            self.scene.regions[region.0 as usize] = Some(owned);
            self.cluster.learn(
                self.now,
                region,
                Ownership { holder: self.id, epoch, loaded: true },
            );
            self.heartbeat.inherit(region, self.cluster.load(region));
            self.outputs.push(Output::Bus(BusRequest::Subscribe(Subject::Ask(region))));
        }
        // Rows saved at different moments can name one tile. A door must be the one to keep it.
        let mut rows: Vec<_> = receipt.entities.values().collect();
        rows.sort_by_key(|stored| stored.kind != Kind::Fixture);
        for stored in rows {
            match self.restore(stored, receipt) {
                Ok(entity) => self.admit(entity),
                Err(_) if stored.kind == Kind::Character => {
                    let leave = Operation::Leave { row: stored.row.clone(), ended_session: None };
                    self.commits.push(leave, Then::Nothing);
                }
                Err(_) => self
                    .set_aside
                    .extend(stored.is_set_aside.then(|| (stored.row.id, stored.clone()))),
            }
        }
        self.absorb_items(receipt);
        receipt.regions.iter().for_each(|&(region, _)| self.publisher.begin(region));
        if !receipt.regions.is_empty() {
            tracing::debug!(regions = receipt.regions.len(), "loaded regions");
            self.stats.regions_loaded += receipt.regions.len() as u64;
            self.block_changed();
        }
    }

    fn block_changed(&mut self) {
        self.attend_soon();
        self.beat_soon();
        self.poke_others();
    }

    fn poke_others(&mut self) {
        for peer in self.cluster.others().collect::<Vec<_>>() {
            self.tell_peer(peer, peer_message::Message::Poke(Empty {}));
        }
    }

    pub(super) fn finish_stopping(&mut self) {
        let is_empty = self.moves.is_stopping()
            && self.cluster.is_draining()
            && self.scene.block().next().is_none()
            && self.moves.wanted.is_empty();
        if !is_empty {
            self.moves.stop_at = None;
            return;
        }
        let farewell = if self.cluster.takers().is_empty() { Duration::ZERO } else { FAREWELL };
        if self.now >= *self.moves.stop_at.get_or_insert(self.now + farewell) {
            self.status = Status::Stopped;
        }
    }
}
