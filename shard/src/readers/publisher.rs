//! Turns a tick's changes into numbered batches, one feed for each subregion.

use std::{ops::Range, time::Duration};

use bytes::BytesMut;
use pampa_feed::{BusRequest, GRACE, Subject};
use pampa_proto::feed::{
    self, Batch, BatchId, Event, Line, SnapshotPart, Tombstone, change::Change,
};
use pampa_world::{
    Direction, EntityId, EntityInfo, Instance, Position, RegionId, Sequence, SubregionId, Tile,
    Version,
};
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    context::Context,
    entity::Dirty,
    journal::{Departure, Entry},
    split::split,
};

/// The number of `Batch.changes`.
const CHANGES: u32 = 4;
/// Room in a message for a batch's numbers and for headers.
const OVERHEAD: usize = 192;
const BUFFER: usize = 4096;
const SMALL_BATCH: usize = 256;
/// Regions can come with thousands of empty instances, and only so many get snapshots unasked.
const EMPTY_ANNOUNCED: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Publisher {
    feeds: FxHashMap<SubregionId, Feed>,
    /// Where a feed's numbers begin. An instance's may have been used before, and a follower must then meet a gap.
    first_sequence: Sequence,
    pending: Vec<(SubregionId, Pending)>,
    /// This tick's changes, each encoded as an element of a batch.
    changes: Vec<u8>,
    /// Batches are cut from it, as most are a few dozen bytes.
    buffer: BytesMut,
    /// The regions whose feeds begin in this tick.
    added: FxHashSet<RegionId>,
    /// Likewise the instances, by plane.
    opened: FxHashSet<u32>,
    /// How many empty instances have come with this tick's regions.
    empty_added: usize,
    /// Whether any feeds end with this tick.
    has_ended: bool,
    /// For each entity, the last batch of each subregion that had one of its events, with when that
    /// ceases to matter. Its next event waits for those.
    events: FxHashMap<EntityId, Vec<(Duration, BatchId)>>,
    swept: Duration,
    pub payload_limit: usize,
}

#[derive(Clone, Copy, Debug)]
struct Feed {
    published: Sequence,
    /// How many batches this tick's changes fill, and the bytes in the last of them.
    batches: u32,
    bytes: u32,
}

impl Feed {
    fn new(published: Sequence) -> Self {
        Self { published, batches: 0, bytes: 0 }
    }
}

#[derive(Debug, PartialEq)]
enum Pending {
    /// With its batch, counted from 1 in this tick.
    Change(Range<usize>, u32),
    Snapshot,
    Keepalive,
}

impl Publisher {
    pub fn new() -> Self {
        Self { payload_limit: 128 << 10, ..Self::default() }
    }

    pub fn send_snapshot(&mut self, at: SubregionId) {
        self.pending.push((at, Pending::Snapshot));
    }

    pub fn send_keepalive(&mut self, at: SubregionId) {
        self.pending.push((at, Pending::Keepalive));
    }

    pub fn read(&mut self, cx: &mut Context, entry: &Entry) {
        match *entry {
            Entry::Moved { at, id, position: Position { version, tile, heading, .. }, .. } => {
                self.add(at, moved(id, version, tile, heading))
            }
            Entry::ChangedSubregion { from, to, ref info } => {
                self.arrive(cx, to, info);
                self.add(from, Change::Departed(info.into()));
            }
            Entry::Entered { at, ref info }
                if !self.added.contains(&at.region())
                    && !self.opened.contains(&info.tile.plane) =>
            {
                self.arrive(cx, at, info);
            }
            Entry::Changed { at, ref info, dirty } if dirty.contains(Dirty::INFO) => {
                self.add(at, Change::Put(info.into()));
            }
            Entry::Changed { at, ref info, dirty } if dirty.contains(Dirty::HEADING) => {
                self.add(at, moved(info.id, info.version, info.tile, info.heading))
            }
            Entry::Left { at, id: EntityId(id), ref how } => match *how {
                Departure::Removed(Version { incarnation, counter }) => {
                    self.add(at, Change::Removed(Tombstone { id, incarnation, counter }));
                }
                Departure::To(ref info) => self.add(at, Change::Departed(info.into())),
                Departure::Unknown => self.add(at, Change::Unlisted(id)),
            },
            Entry::Emitted { at, id, incarnation, number, ref payload, ref seen_by }
                if !at.is_of_actors() =>
            {
                let (after, payload) =
                    (self.recent_events(cx.now(), id, Some(at)), payload.clone());
                let event = Event {
                    entity: id.0,
                    payload,
                    incarnation,
                    number,
                    after,
                    seen_by: seen_by.to_vec(),
                };
                self.add(at, Change::Event(event));
                self.note_event(cx, id, at);
            }
            Entry::OfferTaken { id, ref events } if !events.is_empty() => {
                self.events
                    .insert(id, events.iter().map(|&batch| (cx.now() + GRACE, batch)).collect());
            }
            Entry::Broadcast(ref payload) => {
                cx.outbox.bus(BusRequest::Publish(Subject::Everyone, payload.clone()))
            }
            Entry::Line { ref channel, ref payload } => {
                let line = Line { channel: channel.clone(), payload: payload.clone() };
                cx.outbox.bus(BusRequest::Publish(
                    Subject::of_channel(channel),
                    line.encode_to_vec().into(),
                ))
            }
            // Nobody knows who watches, so all get a snapshot.
            Entry::RegionAdded(region) => {
                cx.outbox.bus(BusRequest::Subscribe(Subject::Ask(region)));
                self.added.insert(region);
                region.subregions().for_each(|at| self.send_snapshot(at));
            }
            Entry::InstanceAdded(Instance { plane, anchor, .. })
                if self.added.contains(&anchor) =>
            {
                let is_empty =
                    cx.state.regions().open_instance(plane).is_none_or(|open| open.characters == 0);
                self.empty_added += usize::from(is_empty);
                let is_skipped = is_empty && self.empty_added > EMPTY_ANNOUNCED;
                let subregions = cx.state.world().layout.subregions_on(plane);
                subregions.filter(|_| !is_skipped).for_each(|at| self.send_snapshot(at));
            }
            // Nobody has been in it yet, so nobody watches.
            Entry::InstanceAdded(instance) => _ = self.opened.insert(instance.plane),
            Entry::InstanceRemoved => self.has_ended = true,
            Entry::RegionRemoved(region) => {
                cx.outbox.bus(BusRequest::Unsubscribe(Subject::Ask(region)));
                self.has_ended = true;
            }
            _ => {}
        }
    }

    fn add(&mut self, at: SubregionId, change: Change) {
        if at.is_of_actors() {
            return;
        }
        let (start, change) = (self.changes.len(), feed::Change { change: Some(change) });
        prost::encoding::message::encode(CHANGES, &change, &mut self.changes);
        let (size, room) = (self.changes.len() - start, self.room());
        let feed = self.feeds.entry(at).or_insert(Feed::new(self.first_sequence));
        if feed.batches == 0 || feed.bytes as usize + size > room {
            (feed.batches, feed.bytes) = (feed.batches + 1, 0);
        }
        feed.bytes += size as u32;
        self.pending.push((at, Pending::Change(start..self.changes.len(), feed.batches)));
    }

    /// For the changes or entities of one batch.
    pub fn room(&self) -> usize {
        self.payload_limit.saturating_sub(OVERHEAD)
    }

    /// Those who see only its last place must hear its events there before they lose sight of it.
    fn arrive(&mut self, cx: &Context, at: SubregionId, info: &EntityInfo) {
        let after = self.recent_events(cx.now(), info.id, Some(at));
        if !after.is_empty() {
            let (entity, incarnation) = (info.id.0, info.version.incarnation);
            self.add(at, Change::Event(Event { entity, incarnation, after, ..Event::default() }));
        }
        self.add(at, Change::Put(info.into()));
    }

    /// The batches that hold the entity's latest events, other than those of `except`.
    fn recent_events(
        &self,
        now: Duration,
        id: EntityId,
        except: Option<SubregionId>,
    ) -> Vec<BatchId> {
        let recent = self.events.get(&id).into_iter().flatten().filter(|(until, _)| now < *until);
        recent.map(|it| it.1).filter(|it| Some(SubregionId(it.subregion)) != except).collect()
    }

    /// The change that was last added to the subregion is an event of this entity's.
    fn note_event(&mut self, cx: &Context, id: EntityId, at: SubregionId) {
        let (feed, batches) = (self.feeds[&at], self.events.entry(id).or_default());
        batches.retain(|(until, batch)| cx.now() < *until && batch.subregion != at.0);
        let (epoch, sequence) =
            (cx.cluster.epoch(at.region()).0, feed.published.0 + u64::from(feed.batches));
        batches.push((cx.now() + GRACE, BatchId { subregion: at.0, epoch, sequence }));
    }

    pub fn flush(&mut self, cx: &mut Context) {
        let now = cx.now();
        if now >= self.swept + GRACE {
            self.swept = now;
            self.events.retain(|_, batches| batches.iter().any(|(until, _)| now < *until));
        }
        for offer in cx.outbox.offers() {
            let id = EntityId(offer.info.as_ref().map_or(0, |it| it.id));
            offer.events = self.recent_events(now, id, None);
        }
        self.publish(cx);
        self.pending.clear();
        self.changes.clear();
        self.added.clear();
        self.opened.clear();
        self.empty_added = 0;
        if std::mem::take(&mut self.has_ended) {
            for (_, ended) in self.feeds.extract_if(|&at, _| !cx.state.regions().has_subregion(at))
            {
                self.first_sequence = self.first_sequence.max(Sequence(ended.published.0 + 2));
            }
        }
    }

    fn publish(&mut self, cx: &mut Context) {
        let room = self.room();
        self.pending.sort_by_key(|&(at, _)| at);
        for pending in self.pending.chunk_by(|a, b| a.0 == b.0) {
            let at = pending[0].0;
            let feed = self.feeds.entry(at).or_insert(Feed::new(self.first_sequence));
            feed.batches = 0;
            let Some(epoch) = cx.state.regions().epoch(at.region()) else { continue };
            let header = |sequence: Sequence| Batch {
                subregion: at.0,
                epoch: epoch.0,
                sequence: sequence.0,
                ..Batch::default()
            };
            let (sequence, buffer) = (&mut feed.published, &mut self.buffer);
            // A batch's fields can come in any order, so its changes are in the buffer already.
            let mut publish = |batch: Batch, buffer: &mut BytesMut| {
                batch.encode(buffer).expect("the buffer grows");
                cx.outbox.bus(BusRequest::Publish(Subject::Subregion(at), buffer.split().freeze()));
                if buffer.capacity() < SMALL_BATCH {
                    *buffer = BytesMut::with_capacity(BUFFER);
                }
            };
            // The snapshot already holds this tick's changes, which are harmless to apply again.
            // It goes first so that a follower of the last owner meets no gap, and misses no event.
            if pending.iter().any(|(_, it)| *it == Pending::Snapshot) {
                let all = split(cx.state.members(at).map(feed::EntityInfo::from).collect(), room);
                let parts = all.len() as u32;
                for (entities, index) in all.into_iter().zip(0..) {
                    let snapshot = Some(SnapshotPart { index, parts, entities });
                    publish(Batch { snapshot, ..header(*sequence) }, buffer);
                }
            } else if pending.iter().all(|(_, it)| *it == Pending::Keepalive) {
                publish(header(*sequence), buffer);
            }
            let changes = pending.iter().filter_map(|(_, it)| match it {
                Pending::Change(range, batch) => Some((&self.changes[range.clone()], batch)),
                Pending::Snapshot | Pending::Keepalive => None,
            });
            let mut changes = changes.peekable();
            while let Some((change, batch)) = changes.next() {
                buffer.extend_from_slice(change);
                if changes.peek().is_none_or(|&(_, next)| next != batch) {
                    sequence.0 += 1;
                    publish(header(*sequence), buffer);
                }
            }
        }
    }
}

fn moved(id: EntityId, version: Version, Tile { x, y, .. }: Tile, heading: Direction) -> Change {
    let Version { incarnation, counter } = version;
    Change::Moved(feed::Moved { id: id.0, incarnation, counter, x, y, heading: heading.into() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{io::Output, testing::*};

    #[test]
    fn an_arrival_waits_for_the_last_batch_of_a_tick_that_is_cut_into_several() {
        let (mut cx, mut publisher) = (context(WEST), Publisher::new());
        publisher.payload_limit = OVERHEAD + 150;
        character(&mut cx, ANA, EDGE);
        (0..3).for_each(|_| cx.state.emit(ANA, vec![b'1'; 100].into(), <_>::default()));
        cx.state.move_to(ANA, EDGE.offset(-30, 0), Direction::West);
        journal(&mut cx).iter().for_each(|entry| publisher.read(&mut cx, entry));
        publisher.flush(&mut cx);

        let mut events = Vec::new();
        for output in cx.outbox.take() {
            let Output::Bus(BusRequest::Publish(_, message)) = output else { continue };
            let batch = Batch::decode(message).unwrap();
            for change in batch.changes {
                let Some(Change::Event(event)) = change.change else { continue };
                events.push((
                    batch.sequence,
                    Vec::from_iter(event.after.iter().map(|it| it.sequence)),
                ));
            }
        }
        assert_eq!(events, [(1, vec![3]), (1, vec![]), (2, vec![]), (3, vec![])]);
    }
}
