//! Loading regions, giving them away, and stopping.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use pampa_proto::shard::{Elsewhere, to_gateway::Message};
use pampa_store::{Lane, Notice, Operation, Ownership, Receipt, Stored};
use pampa_world::{EntityId, Epoch, Kind, RegionId, ShardId};

use super::handoffs::Handoffs;
use crate::{
    cluster::News,
    context::{Context, Waiter},
    entity::{Doing, Entity},
    io::Output,
    journal::{Departure, Entry},
    plan::Move,
    play::presence,
    state::Phase,
};

/// Regions are given a few at a time, as their players wait for the whole commit.
const REGIONS_PER_BATCH: usize = 32;
const ENTITIES_PER_BATCH: usize = 150;
/// How long a shard that begins to drain listens for others that were told to at the same time.
const DRAIN_DELAY: Duration = Duration::from_millis(60);
/// While anyone plays, a batch waits up to this long for the last to be loaded, and then pauses.
/// Batches in quick succession would keep the database busy, and every handoff and item change waiting.
const LOAD_PATIENCE: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_millis(100);
/// A shard that is stopping pauses only if it should still be done in this time.
const UNHURRIED_STOP: Duration = Duration::from_secs(4);
const REGIONS_PER_LOAD: usize = 256;
/// How long an emptied shard stays, to redirect those who have not yet heard.
const LINGER: Duration = Duration::from_millis(400);
/// The new owner of regions that nobody can take.
const NOBODY: ShardId = ShardId(0);

#[derive(Debug, Default)]
pub(crate) struct RegionMoves {
    /// As [`Settings::block`](crate::Settings::block).
    fixed_block: Option<Vec<RegionId>>,
    to_load: Vec<RegionId>,
    to_give: VecDeque<Move>,
    /// The regions that are settling or being given, and their new owner.
    batch: Option<(Vec<RegionId>, ShardId)>,
    /// The next batch waits until then, which comes sooner once `last_given` has been loaded.
    paused_until: Option<Duration>,
    last_given: Option<RegionId>,
    stopping_since: Option<Duration>,
    stop_at: Option<Duration>,
    /// The rows of creatures and fixtures in its regions that are set aside, or that wait for the release given.
    set_aside: BTreeMap<EntityId, (Stored, u64)>,
}

impl RegionMoves {
    pub fn new(fixed_block: Option<Vec<RegionId>>) -> Self {
        Self { fixed_block, ..Self::default() }
    }

    pub fn handle_stop(&mut self, cx: &mut Context) {
        self.stopping_since.get_or_insert(cx.now());
        cx.cluster.refresh();
    }

    /// Works out anew what to load and what to give.
    pub fn handle_directory(&mut self, cx: &mut Context, news: News) {
        self.bring_back(cx);
        let (now, cluster) = (cx.time.now, &mut cx.cluster);
        let is_last = self.is_stopping() && cluster.takers().iter().all(|&it| it == cx.me);
        self.to_load = if is_last { Vec::new() } else { cluster.given_to_me() };
        match &self.fixed_block {
            _ if self.is_stopping() => {}
            Some(block) => {
                self.to_load.extend(block.iter().filter(|&&it| cluster.owner(it).is_none()))
            }
            None => self.to_load.extend(cluster.orphans(now)),
        }
        if cluster.is_behind() {
            self.to_load.clear();
        }

        if news.members_changed {
            self.to_give.clear();
        }
        if self.last_given.take_if(|&mut it| cluster.is_loaded(it)).is_some() {
            self.paused_until = Some(now + PAUSE);
        }
        if news.began_draining {
            (self.paused_until, self.last_given) = ((!is_last).then_some(now + DRAIN_DELAY), None);
            cluster.others().for_each(|peer| cx.outbox.refresh(peer));
        }
        let may_give = self.fixed_block.is_none() || cluster.is_draining();
        if is_last {
            self.to_give = cx.state.regions().block().map(|region| (region, NOBODY)).collect();
        } else if may_give && self.to_give.is_empty() && self.batch.is_none() {
            self.to_give = cluster.plan_moves(now).into();
        }
    }

    /// Commits a load or a batch, if one is ready. Returns whether one is, as no other commit may
    /// begin until it has gone.
    pub fn poll(&mut self, cx: &mut Context, handoffs: &Handoffs) -> bool {
        self.paused_until.take_if(|until| *until <= cx.now());
        if !cx.commits.is_open_to_a_move() {
            return false;
        }
        if self.batch.is_none() && self.paused_until.is_none() {
            self.begin_batch(cx);
        }
        self.to_load.retain(|&region| !cx.state.regions().owns(region));
        let settled = self.batch.as_ref().filter(|(regions, _)| is_settled(cx, handoffs, regions));
        let is_ready = settled.is_some() || !self.to_load.is_empty();
        if is_ready && cx.commits.is_all_idle() {
            let (operation, waiter) = match settled {
                Some((regions, to)) => (give(cx, regions, *to), Waiter::Give),
                None => (self.load(cx), Waiter::Load),
            };
            cx.outbox.push(Output::Commit(cx.commits.send_move(cx.time, operation, waiter)));
        }
        is_ready
    }

    fn begin_batch(&mut self, cx: &mut Context) {
        self.to_give.retain(|&(region, _)| cx.state.regions().owns(region));
        let Some(&(_, to)) = self.to_give.front().filter(|_| cx.can_commit(Lane::State)) else {
            return;
        };
        if to != NOBODY && !cx.cluster.takers().contains(&to) {
            return self.to_give.clear();
        }
        let (mut regions, mut entities) = (Vec::new(), 0);
        while regions.len() < REGIONS_PER_BATCH
            && entities < ENTITIES_PER_BATCH
            && let Some((region, _)) = self.to_give.pop_front_if(|(_, it)| *it == to)
        {
            entities +=
                cx.state.regions().subregions(region).flat_map(|at| cx.state.members(at)).count();
            cx.state.regions_mut().set_phase(region, Phase::Settling);
            regions.push(region);
        }
        self.batch = Some((regions, to));
    }

    pub fn handle_given(&mut self, cx: &mut Context) {
        let (regions, to) = self.batch.take().expect("a batch was being given");
        if to != NOBODY && !cx.cluster.is_empty_of_players() && !self.must_hurry(cx) {
            self.paused_until = Some(cx.now() + LOAD_PATIENCE);
            self.last_given = regions.first().copied();
        }
        for id in cx.state.select(|entity| regions.contains(&entity.region())) {
            cx.state.tell(id, Message::Elsewhere(Elsewhere { shard: to.0, has_region: true }));
            presence::release(cx, id, Departure::Unknown);
        }
        for &region in &regions {
            let epoch = Epoch(cx.state.remove_region(region).0 + 1);
            cx.cluster.learn(cx.time.now, region, Ownership { holder: to, epoch, loaded: false });
        }
        self.set_aside.retain(|_, (stored, _)| !regions.contains(&stored.row.position.region));
        tracing::debug!(regions = regions.len(), new_owner = %to, "gave regions away");
        announce(cx);
    }

    fn must_hurry(&self, cx: &Context) -> bool {
        let batches =
            cx.state.entities().len() / ENTITIES_PER_BATCH + self.to_give.len() / REGIONS_PER_BATCH;
        let done = cx.now() + 2 * PAUSE * batches as u32;
        self.stopping_since.is_some_and(|since| done > since + UNHURRIED_STOP)
    }

    fn load(&mut self, cx: &mut Context) -> Operation {
        let regions: Vec<_> =
            self.to_load.drain(..self.to_load.len().min(REGIONS_PER_LOAD)).collect();
        let wanted = regions.iter().map(|&region| (region, cx.cluster.epoch(region))).collect();
        cx.state.log(Entry::Loading(regions));
        Operation::Load(wanted)
    }

    pub fn handle_loaded(&mut self, cx: &mut Context, receipt: &Receipt) {
        for &(region, epoch) in &receipt.regions {
            cx.state.add_region(region, epoch);
            cx.cluster.learn(cx.time.now, region, Ownership { holder: cx.me, epoch, loaded: true });
        }
        receipt.instances.values().flatten().for_each(|&instance| cx.state.add_instance(instance));
        receipt.tiles.iter().for_each(|(&tile, &stored)| cx.state.set_tile(tile, stored));
        // Rows saved at different moments can name one tile. A door must be the one to keep it.
        let mut rows: Vec<_> = receipt.entities.values().collect();
        rows.sort_by_key(|stored| stored.kind != Kind::Fixture);
        for stored in rows {
            // Only the release that has placed it knows what it is.
            if receipt.release > cx.release
                && stored.row.saved_state.is_empty()
                && stored.kind != Kind::Character
            {
                self.set_aside.insert(stored.row.id, (stored.clone(), receipt.release));
                continue;
            }
            match presence::restore(cx, stored, receipt, true) {
                Ok(entity) => presence::admit(cx, entity),
                Err(_) if stored.kind == Kind::Character => {
                    let leave = Operation::Leave { row: stored.row.clone(), ended_session: None };
                    cx.commits.push(leave, Waiter::Nobody);
                }
                Err(_) if stored.is_set_aside => {
                    _ = self.set_aside.insert(stored.row.id, (stored.clone(), 0))
                }
                Err(_) => {}
            }
        }
        if !receipt.regions.is_empty() {
            presence::start_actors(cx, |region| receipt.regions.iter().any(|it| it.0 == region));
            tracing::debug!(regions = receipt.regions.len(), "loaded regions");
            announce(cx);
        }
    }

    /// Admits those that were set aside, and are so no longer.
    fn bring_back(&mut self, cx: &mut Context) {
        let is_back = |id: &EntityId, (stored, release): &mut (Stored, u64)| {
            cx.release >= *release
                && !cx.cluster.set_aside.contains(id)
                && cx.state.regions().phase(stored.row.position.region) == Some(Phase::Serving)
        };
        for (id, (stored, _)) in self.set_aside.extract_if(.., is_back).collect::<Vec<_>>() {
            let stored = Stored { is_set_aside: false, ..stored };
            presence::admit_stored(cx, &stored, &Receipt::default());
            cx.commits.reread(Notice::Inventory(id));
        }
    }

    /// Whether the shard was told to stop, and now may.
    pub fn poll_stopped(&mut self, cx: &Context) -> bool {
        let is_empty = self.is_stopping()
            && cx.cluster.is_draining()
            && cx.state.regions().block().next().is_none()
            && self.to_load.is_empty();
        let linger = || if cx.cluster.takers().is_empty() { Duration::ZERO } else { LINGER };
        self.stop_at = is_empty.then(|| self.stop_at.unwrap_or_else(|| cx.now() + linger()));
        self.stop_at.is_some_and(|at| at <= cx.now())
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping_since.is_some()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.stop_at.into_iter().chain(self.paused_until).min()
    }
}

/// Whether no handoff, transaction, logout or closing is under way in the regions.
fn is_settled(cx: &Context, handoffs: &Handoffs, regions: &[RegionId]) -> bool {
    let is_busy = |it: &Entity| it.work.doing != Doing::Nothing || it.work.has_local_hook();
    !handoffs.arriving().any(|it| regions.contains(&it.region()))
        && !cx
            .state
            .regions()
            .instances()
            .any(|it| it.is_closing && regions.contains(&it.instance.anchor))
        && !cx.state.entities().any(|it| is_busy(it) && regions.contains(&it.region()))
}

fn give(cx: &mut Context, regions: &[RegionId], to: ShardId) -> Operation {
    let within = |region| regions.contains(&region);
    // A row left behind by an entity that has walked on would come to life at the new owner.
    let going = cx.state.select(|it| within(it.region()) || within(it.work.saved_in.region()));
    let row = |id| {
        let subregion = cx.state.entity(id).subregion;
        cx.state.work(id).saved_in = subregion;
        if within(subregion.region()) {
            cx.state.work(id).pack_inbox(cx.time.now);
        }
        cx.row(id)
    };
    let rows = going.into_iter().map(row).collect();
    regions.iter().for_each(|&region| cx.state.regions_mut().set_phase(region, Phase::Giving));
    cx.state.log(Entry::Giving { regions: regions.to_vec(), to });
    Operation::Give { regions: regions.to_vec(), new_owner: to, rows }
}

/// Has every shard read the directory again.
fn announce(cx: &mut Context) {
    cx.cluster.refresh();
    cx.cluster.others().for_each(|peer| cx.outbox.refresh(peer));
}

#[cfg(test)]
mod tests;
