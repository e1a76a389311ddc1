//! Merges what the followed subregions say of each entity into one place where it is shown.

use std::{
    collections::{VecDeque, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use pampa_proto::feed::{self, change::Change};
use pampa_world::{EntityId, EntityInfo, Layout, SubregionId, Tags, Tile, Version};
use rustc_hash::{FxHashMap, FxHashSet};

/// How long an entity stays shown while no subregion lists it, and how long a tombstone is kept.
pub const GRACE: Duration = Duration::from_secs(1);

/// What became of one entity between two calls of [`Replica::take_deltas`](crate::Replica::take_deltas).
///
/// At least one of `before` and `after` is present. They may be equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Delta {
    pub id: EntityId,
    pub before: Option<(SubregionId, EntityInfo)>,
    pub after: Option<(SubregionId, EntityInfo)>,
    /// Where it went, if `after` is absent because that place is not followed, and its tags are the same.
    pub left_for: Option<Tile>,
    /// Its passing events, oldest first.
    pub events: Vec<PassingEvent>,
}

/// A passing event. Only those hear it who saw the entity where and when it happened.
#[derive(Clone, Debug, PartialEq)]
pub struct PassingEvent {
    pub at: SubregionId,
    pub seen_by: Tags,
    pub payload: Bytes,
}

#[derive(Debug)]
pub(crate) struct Entities {
    pub layout: Arc<Layout>,
    areas: FxHashMap<SubregionId, Area>,
    all: FxHashMap<EntityId, Tracked>,
    expiries: VecDeque<(Duration, EntityId)>,
    /// `after` is filled in when they are taken.
    deltas: FxHashMap<EntityId, Delta>,
}

#[derive(Debug, Default)]
struct Area {
    /// As the subregion's own feed has it.
    members: FxHashSet<EntityId>,
    shown: FxHashSet<EntityId>,
}

#[derive(Debug, Default)]
struct Tracked {
    version: Version,
    /// `None` is a tombstone.
    newest: Option<EntityInfo>,
    listings: u32,
    shown: Option<(SubregionId, EntityInfo)>,
    /// Set while the subregion that its newest info names does not list it.
    expires: Option<Duration>,
    /// How many of its arrivals wait for its earlier events. Meanwhile it is shown where it was.
    early_arrivals: u32,
}

impl Entities {
    pub fn new(layout: Arc<Layout>) -> Self {
        let (areas, all, expiries, deltas) = Default::default();
        Self { layout, areas, all, expiries, deltas }
    }

    pub fn add_area(&mut self, subregion: SubregionId) {
        self.areas.entry(subregion).or_default();
    }

    pub fn remove_area(&mut self, now: Duration, subregion: SubregionId) {
        let Some(area) = self.areas.remove(&subregion) else { return };
        for id in &area.members {
            self.all.get_mut(id).expect("a member is tracked").listings -= 1;
        }
        for &id in area.members.union(&area.shown) {
            self.settle(now, id);
        }
    }

    pub fn apply_snapshot(
        &mut self,
        now: Duration,
        at: SubregionId,
        entities: Vec<feed::EntityInfo>,
    ) {
        let mut absent = self.areas[&at].members.clone();
        for info in entities {
            absent.remove(&EntityId(info.id));
            self.apply(now, at, Change::Put(info));
        }
        for id in absent {
            self.apply(now, at, Change::Unlisted(id.0));
        }
    }

    pub fn apply(&mut self, now: Duration, at: SubregionId, change: Change) {
        let id = match change {
            Change::Moved(moved) => self.moved(moved),
            Change::Put(info) => self.learn(at, true, info.into()),
            Change::Departed(info) => self.learn(at, false, info.into()),
            Change::Removed(feed::Tombstone { id, incarnation, counter }) => {
                let version = Version { incarnation, counter };
                let tracked = self.list(at, EntityId(id), false);
                if version > tracked.version {
                    (tracked.version, tracked.newest) = (version, None);
                }
                EntityId(id)
            }
            Change::Unlisted(id) => {
                self.list(at, EntityId(id), false);
                EntityId(id)
            }
            Change::Event(event) => return self.event(now, at, event),
        };
        self.settle(now, id);
    }

    fn moved(&mut self, moved: feed::Moved) -> EntityId {
        let version = Version { incarnation: moved.incarnation, counter: moved.counter };
        if let Some(tracked) = self.all.get_mut(&EntityId(moved.id))
            && let Some(info) = &mut tracked.newest
            && version > tracked.version
        {
            (tracked.version, info.version) = (version, version);
            (info.tile.x, info.tile.y, info.heading) = (moved.x, moved.y, moved.heading());
        }
        EntityId(moved.id)
    }

    fn learn(&mut self, at: SubregionId, member: bool, info: EntityInfo) -> EntityId {
        let id = info.id;
        let tracked = self.list(at, id, member);
        if info.version > tracked.version {
            (tracked.version, tracked.newest) = (info.version, Some(info));
        }
        id
    }

    fn list(&mut self, at: SubregionId, id: EntityId, member: bool) -> &mut Tracked {
        let members = &mut self.areas.get_mut(&at).expect("changes are of followed areas").members;
        let tracked = self.all.entry(id).or_default();
        if member {
            tracked.listings += u32::from(members.insert(id));
        } else {
            tracked.listings -= u32::from(members.remove(&id));
        }
        tracked
    }

    /// The event has to wait. An empty one holds back the arrival that follows it.
    pub fn hold(&mut self, event: &feed::Event) {
        if let Some(tracked) = self.all.get_mut(&EntityId(event.entity)) {
            tracked.early_arrivals += u32::from(event.payload.is_empty());
        }
    }

    pub fn event(&mut self, now: Duration, at: SubregionId, event: feed::Event) {
        let (id, payload) = (EntityId(event.entity), event.payload);
        if payload.is_empty() {
            self.all
                .entry(id)
                .and_modify(|it| it.early_arrivals = it.early_arrivals.saturating_sub(1));
            return self.settle(now, id);
        }
        let shown = self.all.get(&id).and_then(|tracked| tracked.shown.as_ref());
        let delta = self.deltas.entry(id).or_insert_with(|| Delta::of(id, shown.cloned()));
        delta.events.push(PassingEvent { at, seen_by: Tags::from_iter(event.seen_by), payload });
    }

    /// Decides anew where an entity is shown.
    fn settle(&mut self, now: Duration, id: EntityId) {
        let Entry::Occupied(mut entry) = self.all.entry(id) else { return };
        let tracked = entry.get_mut();
        let home = tracked.newest.as_ref().and_then(|info| self.layout.subregion_at(info.tile));
        let listed = home.and_then(|home| self.areas.get(&home)).map(|a| a.members.contains(&id));
        let expired = tracked.expires.is_some_and(|at| at <= now);
        let holdable = tracked.shown.as_ref().is_some_and(|(at, _)| self.areas.contains_key(at));

        // A departure can outrun its arrival, so the entity waits where it was for the arrival.
        let waits = listed == Some(false) || tracked.early_arrivals > 0;
        if !(waits && holdable && !expired) {
            let show = home.zip(tracked.newest.clone()).filter(|_| listed == Some(true));
            let (from, to) = (tracked.shown.as_ref().map(|s| s.0), show.as_ref().map(|s| s.0));
            let before = std::mem::replace(&mut tracked.shown, show);
            if from != to {
                from.and_then(|from| self.areas.get_mut(&from)).map(|area| area.shown.remove(&id));
                to.and_then(|to| self.areas.get_mut(&to)).map(|area| area.shown.insert(id));
            }
            if from.is_some() || to.is_some() {
                let delta = self.deltas.entry(id).or_insert_with(|| Delta::of(id, before));
                let is_as_seen = |now: &&EntityInfo| {
                    delta.before.as_ref().is_some_and(|(_, then)| then.seen_by == now.seen_by)
                };
                let beyond = tracked.newest.as_ref().filter(|_| listed.is_none());
                delta.left_for = beyond.filter(is_as_seen).map(|info| info.tile);
            }
        }

        if listed == Some(true) {
            tracked.expires = None;
        } else if expired && tracked.listings == 0 {
            entry.remove();
        } else if expired || tracked.expires.is_none() {
            tracked.expires = Some(now + GRACE);
            self.expiries.push_back((now + GRACE, id));
        }
    }

    pub fn expire(&mut self, now: Duration) {
        while let Some((at, id)) = self.expiries.pop_front_if(|(at, _)| *at <= now) {
            if self.all.get(&id).is_some_and(|tracked| tracked.expires == Some(at)) {
                self.settle(now, id);
            }
        }
    }

    pub fn has_deltas(&self) -> bool {
        !self.deltas.is_empty()
    }

    pub fn take_deltas(&mut self) -> Vec<Delta> {
        let finish = |(id, mut delta): (EntityId, Delta)| {
            delta.after = self.all.get(&id).and_then(|tracked| tracked.shown.clone());
            (delta.before.is_some() || delta.after.is_some()).then_some(delta)
        };
        self.deltas.drain().filter_map(finish).collect()
    }

    pub fn shown(&self, id: EntityId) -> Option<&EntityInfo> {
        self.all.get(&id)?.shown.as_ref().map(|(_, info)| info)
    }

    pub fn shown_in(&self, subregion: SubregionId) -> impl Iterator<Item = &EntityInfo> {
        let ids = self.areas.get(&subregion).into_iter().flat_map(|area| &area.shown);
        ids.map(|&id| self.shown(id).expect("an area shows only what is shown"))
    }

    pub fn tracked(&self) -> usize {
        self.all.len()
    }
}

impl Delta {
    fn of(id: EntityId, before: Option<(SubregionId, EntityInfo)>) -> Self {
        Self { id, before, after: None, left_for: None, events: Vec::new() }
    }
}
