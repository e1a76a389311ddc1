//! What one shard knows of the others: who lives, who owns what, and what should move.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_store::{Directory, Monitor, Ownership, Standing};
use pampa_world::{EntityId, Epoch, Layout, RegionId, ShardId};
use rand::{rngs::SmallRng, seq::IteratorRandom};

use crate::plan::{Loads, Move};

/// A longer wait between two heartbeats may have been an outage that others suffered too.
const REPLY_GAP: Duration = Duration::from_secs(1);
/// The time that the others get to find the database again after an outage.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(2);
/// A shard whose heartbeat has stood this long is given nothing.
const SUSPECT_AFTER: Duration = Duration::from_millis(900);
/// After this long without an owner a region is anybody's, lest two shards each leave it to the other.
const FREE_FOR_ALL: Duration = Duration::from_millis(700);
/// How long loads must be uneven after a shard has come or gone, and at other times.
const QUICK_BALANCE: Duration = Duration::from_millis(250);
const SLOW_BALANCE: Duration = Duration::from_secs(5);
/// Longer than a shard rests between two batches of regions. A plan made amid another's would not fit with it.
const QUIET_TIME: Duration = Duration::from_millis(250);
/// Under a steady load a region stays this long where it has moved to.
const REST: Duration = Duration::from_secs(60);
/// Regions that move this soon after a shard has come or gone do not rest.
const RESCALING: Duration = Duration::from_secs(10);
/// What each shard's share of the world weighs with nobody in it. A load well below it moves nothing.
const IDLE_LOAD: f64 = 500.0;
/// How long a shard is unfit, while another is fit, before it gives its regions away.
const SHED_AFTER: Duration = Duration::from_secs(1);
/// How long a region keeps its old load while its new owner has not reported it.
const REPORT_LAG: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Cluster {
    me: ShardId,
    pub monitor: Monitor,
    /// As of the last heartbeat.
    pub set_aside: Vec<EntityId>,
    /// Whether the next heartbeat should not wait for its time.
    pub wants_refresh: bool,
    layout: Arc<Layout>,
    shards: BTreeMap<ShardId, Member>,
    /// By region id.
    regions: Vec<Known>,
    /// Whether the world has regions that this shard's release has not.
    is_behind: bool,
    last_reply: Option<Duration>,
    /// When the database last came back after an outage.
    last_outage: Duration,
    reachable: bool,
    is_empty_of_players: bool,
    last_empty: Duration,
    members_changed: Duration,
    owners_changed: Duration,
    orphans_since: Option<Duration>,
    uneven_since: Option<Duration>,
    unfit_since: Option<Duration>,
}

/// How a directory differs from the one before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct News {
    /// A shard has come or gone, or has begun or ceased to take regions.
    pub members_changed: bool,
    /// A shard or a gateway has joined.
    pub has_newcomer: bool,
    pub began_draining: bool,
}

#[derive(Clone, Debug)]
struct Member {
    beat: u64,
    draining: bool,
    standing: Standing,
    state_version: u32,
    /// How many regions it knows of.
    regions: usize,
    /// Whether this shard's stream to it is open. Absent until one has been.
    is_connected: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Known {
    ownership: Ownership,
    load: u32,
    moved: Option<Moved>,
}

#[derive(Clone, Copy, Debug)]
struct Moved {
    at: Duration,
    weight: f64,
    world_weight: f64,
}

impl Cluster {
    pub fn new(me: ShardId, layout: Arc<Layout>) -> Self {
        Self {
            me,
            monitor: Monitor::of_shard(me),
            set_aside: Vec::new(),
            wants_refresh: false,
            shards: BTreeMap::new(),
            regions: vec![Known::default(); layout.regions().len()],
            layout,
            is_behind: false,
            last_reply: None,
            last_outage: Duration::ZERO,
            reachable: true,
            is_empty_of_players: false,
            last_empty: Duration::ZERO,
            members_changed: Duration::ZERO,
            owners_changed: Duration::ZERO,
            orphans_since: None,
            uneven_since: None,
            unfit_since: None,
        }
    }

    pub fn set_layout(&mut self, layout: Arc<Layout>) {
        self.regions.resize(layout.regions().len(), Known::default());
        self.layout = layout;
    }

    pub fn handle_outage(&mut self) {
        self.reachable = false;
    }

    /// Has the directory read again soon.
    pub fn refresh(&mut self) {
        self.wants_refresh = true;
    }

    pub fn handle_stream(&mut self, now: Duration, shard: ShardId, is_up: bool) {
        self.monitor.handle_stream(now, shard, is_up);
        let member = self.shards.get_mut(&shard).filter(|it| is_up || it.is_connected.is_some());
        self.wants_refresh |=
            member.is_some_and(|it| it.is_connected.replace(is_up) != Some(is_up));
    }

    pub fn handle_probe(&mut self, now: Duration, shard: ShardId) {
        self.wants_refresh |= self.monitor.handle_probe(now, shard);
    }

    pub fn handle_directory(&mut self, now: Duration, directory: &Directory) -> News {
        let (has_newcomer, was_draining) =
            (self.monitor.handle_directory(now, directory), self.is_draining());
        if !self.reachable || self.last_reply.is_some_and(|last| now > last + REPLY_GAP) {
            self.last_outage = now;
        }
        (self.reachable, self.last_reply) = (true, Some(now));
        self.is_empty_of_players = directory.is_empty_of_players();
        if self.is_empty_of_players {
            self.last_empty = now;
        }

        let mut changed = self.shards.len() != directory.shards.len();
        self.shards.retain(|id, _| directory.shards.contains_key(id));
        let standings = self.monitor.standings(now).shards;
        for ((&id, entry), standing) in directory.shards.iter().zip(standings.into_values()) {
            let known = self.shards.get(&id);
            let seen = Member {
                beat: entry.beat,
                draining: entry.draining,
                standing,
                state_version: entry.report.state_version,
                regions: entry.report.regions.max(self.layout.founding()) as usize,
                is_connected: known.and_then(|known| known.is_connected),
            };
            changed |=
                known.is_none_or(|it| (it.draining, it.takes()) != (seen.draining, seen.takes()));
            self.shards.insert(id, seen);
        }
        if changed {
            self.members_changed = now;
        }
        let is_unfit =
            matches!(self.standing(self.me), Standing::Unfit(_)) && !self.takers().is_empty();
        self.unfit_since = self.unfit_since.or(Some(now)).filter(|_| is_unfit);

        let known = self.regions.len();
        let all_refuse = directory
            .shards
            .values()
            .all(|it| it.report.refused_release.is_some() && it.report.regions as usize <= known);
        let is_used = directory.regions.iter().skip(known).any(|it| it.epoch > Epoch(0));
        self.is_behind = directory.regions.len() > known && (is_used || !all_refuse);
        for (region, &ownership) in self.ids().zip(directory.regions.iter()) {
            self.learn(now, region, ownership);
        }
        for (region, known) in (0..).map(RegionId).zip(&mut self.regions) {
            let Some(owner) = directory.shards.get(&known.ownership.holder) else { continue };
            let just_moved = known.moved.is_some_and(|moved| now < moved.at + REPORT_LAG);
            let unreported = if just_moved { known.load } else { 0 };
            known.load = owner.report.load.get(&region).copied().unwrap_or(unreported);
        }
        News {
            members_changed: changed,
            has_newcomer,
            began_draining: self.is_draining() && !was_draining,
        }
    }

    /// A directory can be older than this shard's own last commit, so only later epochs count.
    pub fn learn(&mut self, now: Duration, region: RegionId, ownership: Ownership) {
        let Some(&known) = self.regions.get(region.0 as usize) else { return };
        if ownership.epoch <= known.ownership.epoch {
            return;
        }
        self.owners_changed = now;
        let has_moved = known.ownership.epoch > Epoch(0) || !ownership.loaded;
        let moved = has_moved.then(|| Moved {
            at: now,
            weight: self.weight(&known),
            world_weight: self.regions.iter().map(|it| self.weight(it)).sum(),
        });
        self.regions[region.0 as usize] = Known { ownership, moved, ..known };
    }

    /// Whether the last heartbeat got an answer.
    pub fn is_database_reachable(&self) -> bool {
        self.reachable
    }

    /// Whether no shard had a player at the last heartbeat.
    pub fn is_empty_of_players(&self) -> bool {
        self.is_empty_of_players
    }

    /// Whether another shard may not have seen the first player yet.
    pub fn may_seem_empty(&self, now: Duration) -> bool {
        now < self.last_empty + 2 * REPLY_GAP
    }

    pub fn owner(&self, region: RegionId) -> Option<ShardId> {
        Some(self.holder(region)).filter(|&holder| self.is_member(holder))
    }

    /// The last shard to have the region, which may be gone.
    pub fn holder(&self, region: RegionId) -> ShardId {
        self.known(region).ownership.holder
    }

    pub fn epoch(&self, region: RegionId) -> Epoch {
        self.known(region).ownership.epoch
    }

    pub fn is_loaded(&self, region: RegionId) -> bool {
        self.known(region).ownership.loaded
    }

    pub fn load(&self, region: RegionId) -> u32 {
        self.known(region).load
    }

    /// A row in the database can name a region that only the next release has.
    fn known(&self, region: RegionId) -> Known {
        self.regions.get(region.0 as usize).copied().unwrap_or_default()
    }

    /// Whether it must load nothing for now, as what it loads could name places that it does not know.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Whether a shard has said that it knows of a region.
    fn has_heard_of(&self, shard: ShardId, region: RegionId) -> bool {
        shard == self.me || self.shards[&shard].regions > region.0 as usize
    }

    /// A region that a release has added gets no owner while that could send a shard what it cannot place.
    fn is_premature(&self, region: RegionId) -> bool {
        let matters = |shard| {
            self.standing(shard).takes_regions() || self.ids().any(|it| self.holder(it) == shard)
        };
        self.epoch(region) == Epoch(0)
            && self.others().any(|shard| !self.has_heard_of(shard, region) && matters(shard))
    }

    pub fn is_member(&self, shard: ShardId) -> bool {
        self.shards.contains_key(&shard)
    }

    pub fn others(&self) -> impl Iterator<Item = ShardId> + '_ {
        self.shards.keys().copied().filter(|&id| id != self.me)
    }

    pub fn is_draining(&self) -> bool {
        self.shards.get(&self.me).is_some_and(|me| me.draining)
    }

    pub fn standing(&self, shard: ShardId) -> &Standing {
        self.shards.get(&shard).map_or(&Standing::Untried, |member| &member.standing)
    }

    /// Whether some shard's game can read state of this version.
    pub fn knows_state(&self, version: u32) -> bool {
        self.shards.values().any(|member| member.state_version >= version)
    }

    /// For each other shard, where its heartbeat stands and when it is dead if that has not moved.
    pub fn deadlines(
        &self,
        limit: Duration,
        once_closed: Duration,
    ) -> Vec<(ShardId, u64, Duration)> {
        let others = self.shards.iter().filter(|(id, _)| **id != self.me);
        let limit = |it: &Member| {
            if it.is_connected == Some(false) { limit.min(once_closed) } else { limit }
        };
        others.map(|(&id, it)| (id, it.beat, self.alive_at(id) + limit(it))).collect()
    }

    /// When a member's heartbeat last moved. After an outage it is in the future, until it moves again.
    fn alive_at(&self, shard: ShardId) -> Duration {
        let last = self.monitor.last_heartbeat(shard).expect("the monitor watches every member");
        // A move that the first reading after an outage shows may be from before the outage.
        if last <= self.last_outage { self.last_outage + OUTAGE_PATIENCE } else { last }
    }

    /// The shards that can be given regions.
    pub fn takers(&self) -> Vec<ShardId> {
        // Time since the last heartbeat does not count, as nothing could have been seen in it.
        let now = self.last_reply.unwrap_or_default();
        let is_live = |id| id == self.me || now < self.alive_at(id) + SUSPECT_AFTER;
        self.shards
            .iter()
            .filter(|(id, it)| it.takes() && is_live(**id))
            .map(|(&id, _)| id)
            .collect()
    }

    /// A region for a new instance: one with little load, of a shard with little load.
    pub fn pick_anchor(&self, rng: &mut SmallRng) -> RegionId {
        let block = |shard| self.ids().filter(move |&it| self.owner(it) == Some(shard));
        let takers = self.takers().into_iter().filter(|&shard| {
            block(shard).next().is_some()
                && self.has_heard_of(shard, RegionId(self.regions.len() as u32 - 1))
        });
        let shard = pick_light(takers.map(|it| (it, block(it).map(|it| self.load(it)).sum())), rng);
        let regions = block(shard.unwrap_or(self.me)).map(|region| (region, self.load(region)));
        pick_light(regions, rng).unwrap_or_default()
    }

    /// The regions that have been given to this shard, and that it has yet to load.
    pub fn given_to_me(&self) -> Vec<RegionId> {
        let is_given = |it: &Known| it.ownership.holder == self.me && !it.ownership.loaded;
        self.ids().filter(|region| is_given(&self.regions[region.0 as usize])).collect()
    }

    /// The unowned regions that are this shard's to take.
    pub fn orphans(&mut self, now: Duration) -> Vec<RegionId> {
        let is_orphan = |it: &RegionId| self.owner(*it).is_none() && !self.is_premature(*it);
        let orphans: Vec<RegionId> = self.ids().filter(is_orphan).collect();
        if orphans.is_empty() || !self.shards[&self.me].takes() {
            self.orphans_since = None;
            return Vec::new();
        }
        if now >= *self.orphans_since.get_or_insert(now) + FREE_FOR_ALL {
            return orphans;
        }
        let mine = |&(region, new_owner): &Move| {
            new_owner == self.me && orphans.binary_search(&region).is_ok()
        };
        self.loads().share_out().into_iter().filter(mine).map(|(region, _)| region).collect()
    }

    /// The regions that this shard should give away, and to whom.
    pub fn plan_moves(&mut self, now: Duration) -> Vec<Move> {
        let loads = self.loads();
        let sheds = self.unfit_since.is_some_and(|since| now >= since + SHED_AFTER);
        let moves =
            if self.is_draining() || sheds { loads.share_out() } else { self.balance(now, loads) };
        moves.into_iter().filter(|&(region, _)| self.owner(region) == Some(self.me)).collect()
    }

    fn balance(&mut self, now: Duration, loads: Loads) -> Vec<Move> {
        let is_calm = self.regions.iter().all(|known| known.ownership.loaded)
            && loads.owners.iter().all(|it| it.is_some_and(|owner| loads.takers.contains(&owner)));
        if !is_calm || (now < self.owners_changed + QUIET_TIME && !self.is_empty_of_players) {
            return Vec::new();
        }
        let world_weight: f64 = loads.weights.iter().sum();
        let share = world_weight / loads.takers.len() as f64;
        let moves = loads.balance(&self.layout, |region| {
            let known = &self.regions[region.0 as usize];
            known.moved.is_none_or(|moved| {
                now >= moved.at + REST
                    || moved.at <= self.members_changed + RESCALING
                    || (self.weight(known) - moved.weight).abs() > share / 4.0
                    || (world_weight / moved.world_weight).log2().abs() > 1.0
            })
        });
        if moves.is_empty() {
            self.uneven_since = None;
            return moves;
        }
        let is_rescaling = now < self.members_changed + SLOW_BALANCE;
        let since = (*self.uneven_since.get_or_insert(now)).max(self.members_changed);
        let wait = if is_rescaling { QUICK_BALANCE } else { SLOW_BALANCE };
        if now < since + wait { Vec::new() } else { moves }
    }

    fn loads(&self) -> Loads {
        let keeps = |it: &Member| !it.draining && !matches!(it.standing, Standing::Unfit(_));
        let keeper = |region| self.owner(region).filter(|owner| keeps(&self.shards[owner]));
        Loads {
            owners: self.ids().map(keeper).collect(),
            weights: self.regions.iter().map(|it| self.weight(it)).collect(),
            takers: self.takers(),
        }
    }

    fn weight(&self, known: &Known) -> f64 {
        IDLE_LOAD * self.shards.len().max(1) as f64 / self.regions.len() as f64
            + f64::from(known.load)
    }

    fn ids(&self) -> impl Iterator<Item = RegionId> + use<> {
        (0..self.regions.len() as u32).map(RegionId)
    }
}

/// Any whose load is near the least. Loads are a second old, so a burst must not all go to one.
fn pick_light<T>(loads: impl Iterator<Item = (T, u32)>, rng: &mut SmallRng) -> Option<T> {
    let loads = Vec::from_iter(loads);
    let least = loads.iter().map(|it| it.1).min()?;
    loads.into_iter().filter(|it| it.1 <= least + least / 5 + 10).choose(rng).map(|it| it.0)
}

impl Member {
    fn takes(&self) -> bool {
        !self.draining && self.standing.takes_regions()
    }
}
