//! Follows a set of subregions.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use pampa_proto::feed::{Ask, Batch, BatchId, change::Change};
use pampa_world::{EntityId, EntityInfo, Layout, Pace, Rate, RegionId, SubregionId};
use prost::Message;
use rustc_hash::FxHashMap;

use crate::{
    BusRequest, Subject,
    entities::{Delta, Entities},
    follower::{Follower, Outcome},
    order::EventOrder,
};

/// How long a subregion is followed after its last watcher has gone.
pub const LINGER: Duration = Duration::from_secs(5);

const SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// 512 in each scan. It spreads out the recovery from an outage, when every feed has a gap at once.
const SNAPSHOT_RATE: Rate = Rate { period: Duration::from_nanos(100_000_000 / 512), burst: 512 };

/// A well-formed copy of the watched subregions, made from feeds that can be late, lost or out of
/// order among themselves.
///
/// It does no I/O and reads no clock. After any `handle_*` or [`watch`](Self::watch), the caller
/// drains [`poll_request`](Self::poll_request) to the bus in order, and calls
/// [`handle_timeout`](Self::handle_timeout) at [`next_timeout`](Self::next_timeout).
///
/// Whatever arrives, an entity is shown in at most one subregion, and the deltas lead exactly from
/// what was shown at one [`take_deltas`](Self::take_deltas) to what is shown at the next.
///
/// ```
/// # use std::time::Duration;
/// # use pampa_feed::{BusRequest, Replica, Subject};
/// # use pampa_proto::feed::{Batch, SnapshotPart};
/// # use pampa_world::{Geometry, SubregionId, World};
/// # use prost::Message;
/// let mut replica = Replica::new(World::flat(Geometry::default(), 1, 1).layout);
/// let (now, at) = (Duration::ZERO, SubregionId(0));
/// replica.watch(now, at);
/// assert_eq!(replica.poll_request(), Some(BusRequest::Subscribe(Subject::Subregion(at))));
/// assert!(matches!(replica.poll_request(), Some(BusRequest::Publish(Subject::Ask(_), _))));
///
/// // The owner answers with a snapshot, here of an empty subregion.
/// let snapshot = Some(SnapshotPart { parts: 1, ..SnapshotPart::default() });
/// let batch = Batch { subregion: at.0, epoch: 1, snapshot, ..Batch::default() };
/// replica.handle_message(now, batch.encode_to_vec().into());
/// assert!(replica.is_synced(at));
/// ```
#[derive(Debug)]
pub struct Replica {
    entities: Entities,
    events: EventOrder,
    followed: FxHashMap<SubregionId, Followed>,
    requests: VecDeque<BusRequest>,
    asks: BTreeMap<RegionId, Ask>,
    snapshots: Pace,
    next_scan: Duration,
    stats: ReplicaStats,
}

#[derive(Debug, Default)]
struct Followed {
    feed: Follower,
    watchers: u32,
    drop_at: Duration,
}

/// Sizes now, and counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicaStats {
    pub subscriptions: usize,
    /// Subregions that wait for a snapshot.
    pub loading: usize,
    pub entities: usize,
    /// Subscriptions made and dropped.
    pub subscription_changes: u64,
    pub snapshots: u64,
    /// Times that a feed was found to have missed something. None while nothing fails.
    pub resyncs: u64,
}

impl Replica {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            entities: Entities::new(layout),
            events: EventOrder::default(),
            followed: FxHashMap::default(),
            requests: VecDeque::new(),
            asks: BTreeMap::new(),
            snapshots: Pace::default(),
            next_scan: Duration::ZERO,
            stats: ReplicaStats::default(),
        }
    }

    /// The world has grown.
    pub fn set_layout(&mut self, layout: Arc<Layout>) {
        self.entities.layout = layout;
    }

    /// Counts one more watcher of a subregion. The first makes it followed.
    pub fn watch(&mut self, now: Duration, subregion: SubregionId) {
        let is_new = !self.followed.contains_key(&subregion);
        self.followed.entry(subregion).or_default().watchers += 1;
        if is_new {
            self.entities.add_area(subregion);
            self.requests.push_back(BusRequest::Subscribe(Subject::Subregion(subregion)));
            self.stats.subscription_changes += 1;
            self.ask(now, subregion);
        }
    }

    /// Undoes one [`watch`](Self::watch). The subregion is dropped [`LINGER`] after the last.
    pub fn unwatch(&mut self, now: Duration, subregion: SubregionId) {
        let followed = self.followed.get_mut(&subregion).expect("unwatch follows watch");
        followed.watchers -= 1;
        followed.drop_at = now + LINGER;
    }

    /// Takes a message from a subregion's subject. One that cannot be read counts as lost.
    pub fn handle_message(&mut self, now: Duration, message: bytes::Bytes) {
        let Ok(batch) = Batch::decode(message) else { return };
        let subregion = SubregionId(batch.subregion);
        let Some(followed) = self.followed.get_mut(&subregion) else { return };
        match followed.feed.handle(now, batch) {
            Outcome::Nothing => {}
            Outcome::Changes(changes) => {
                for change in changes.into_iter().filter_map(|change| change.change) {
                    match change {
                        Change::Event(event) if self.events.must_wait(&event) => {
                            self.entities.hold(&event);
                            self.events.hold(now, subregion, event);
                        }
                        change => self.entities.apply(now, subregion, change),
                    }
                }
            }
            Outcome::Snapshot(entities) => {
                self.stats.snapshots += 1;
                self.entities.apply_snapshot(now, subregion, entities);
            }
            Outcome::Gap => {
                self.stats.resyncs += 1;
                self.ask(now, subregion);
            }
        }
        self.release_events(now);
    }

    fn release_events(&mut self, now: Duration) {
        let is_past = |batch: &BatchId| {
            self.followed.get(&SubregionId(batch.subregion)).is_none_or(|it| it.feed.is_past(batch))
        };
        self.events.release(now, is_past, |at, event| self.entities.event(now, at, event));
    }

    /// The bus was away, so any feed may have missed something.
    pub fn handle_reconnect(&mut self, now: Duration) {
        self.followed.values_mut().for_each(|followed| followed.feed.ask_at = now);
        self.next_scan = now;
    }

    /// `None` while nothing is followed or remembered.
    pub fn next_timeout(&self) -> Option<Duration> {
        (!self.followed.is_empty() || self.entities.tracked() > 0).then_some(self.next_scan)
    }

    /// Harmless to call early.
    pub fn handle_timeout(&mut self, now: Duration) {
        if now < self.next_scan {
            return;
        }
        self.next_scan = now + SCAN_INTERVAL;

        let mut due = Vec::new();
        self.followed.retain(|&subregion, followed| {
            let keep = followed.watchers > 0 || now < followed.drop_at;
            if !keep {
                self.entities.remove_area(now, subregion);
                self.requests.push_back(BusRequest::Unsubscribe(Subject::Subregion(subregion)));
                self.stats.subscription_changes += 1;
            } else if followed.feed.ask_at <= now {
                due.push((followed.feed.ask_at, subregion));
            }
            keep
        });
        due.sort_unstable();
        for (_, subregion) in due {
            self.ask(now, subregion);
        }
        self.release_events(now);
        self.entities.expire(now);
    }

    fn ask(&mut self, now: Duration, subregion: SubregionId) {
        let feed = &mut self.followed.get_mut(&subregion).expect("it is followed").feed;
        if feed.is_synced() {
            self.asks.entry(subregion.region()).or_default().keepalives.push(subregion.0);
        } else if self.snapshots.try_take(SNAPSHOT_RATE, now, 1) {
            self.asks.entry(subregion.region()).or_default().snapshots.push(subregion.0);
        } else {
            feed.ask_at = feed.ask_at.min(now);
            return;
        }
        feed.asked(now);
    }

    /// The next thing for the bus to do. A subscription comes before the ask for its snapshot.
    pub fn poll_request(&mut self) -> Option<BusRequest> {
        self.requests.pop_front().or_else(|| {
            let (region, ask) = self.asks.pop_first()?;
            Some(BusRequest::Publish(Subject::Ask(region), ask.encode_to_vec().into()))
        })
    }

    /// Whether a subregion is followed, and waits for no snapshot.
    pub fn is_synced(&self, subregion: SubregionId) -> bool {
        self.followed.get(&subregion).is_some_and(|followed| followed.feed.is_synced())
    }

    /// As in [`stats`](Self::stats), at no cost.
    pub fn resyncs(&self) -> u64 {
        self.stats.resyncs
    }

    pub fn has_deltas(&self) -> bool {
        self.entities.has_deltas()
    }

    /// What has changed since the last call: at most one delta for each entity.
    pub fn take_deltas(&mut self) -> Vec<Delta> {
        self.entities.take_deltas()
    }

    /// An entity, if it is shown anywhere.
    pub fn shown(&self, id: EntityId) -> Option<&EntityInfo> {
        self.entities.shown(id)
    }

    /// The entities shown in a subregion, with every delta up to now applied, taken or not.
    pub fn shown_in(&self, subregion: SubregionId) -> impl Iterator<Item = &EntityInfo> {
        self.entities.shown_in(subregion)
    }

    /// Takes time in proportion to the subscriptions.
    pub fn stats(&self) -> ReplicaStats {
        ReplicaStats {
            subscriptions: self.followed.len(),
            loading: self.followed.values().filter(|f| !f.feed.is_synced()).count(),
            entities: self.entities.tracked(),
            ..self.stats
        }
    }
}
