//! Turns a tick's changes into numbered batches, one feed for each subregion.

use std::ops::Range;

use bytes::BytesMut;
use pampa_feed::{BusRequest, Record, Subject};
use pampa_proto::feed::{self, Batch, SnapshotPart, change::Change};
use pampa_world::{RegionId, Sequence, SubregionId};
use prost::Message;

use crate::{Output, scene::Scene};

/// The number of `Batch.changes`.
const CHANGES: u32 = 4;
/// Room in a message for a batch's numbers and for headers.
const OVERHEAD: usize = 192;
const BUFFER: usize = 4096;
const SMALL_BATCH: usize = 256;

#[derive(Debug)]
pub(crate) struct Publisher {
    /// By subregion id.
    sequences: Vec<Sequence>,
    pending: Vec<(SubregionId, Pending)>,
    /// This tick's changes, each encoded as an element of a batch.
    changes: Vec<u8>,
    /// Batches are cut from it, as most are a few dozen bytes.
    buffer: BytesMut,
    pub payload_limit: usize,
}

#[derive(Debug, PartialEq)]
enum Pending {
    Change(Range<usize>),
    Snapshot,
    Beat,
}

impl Publisher {
    pub fn new(regions: usize) -> Self {
        let sequences = vec![Sequence(0); regions * 16];
        let (pending, changes, buffer) = Default::default();
        Self { sequences, pending, changes, buffer, payload_limit: 128 << 10 }
    }

    /// Begins a region's feeds at a new epoch. Nobody knows who watches, so all get a snapshot.
    pub fn begin(&mut self, region: RegionId) {
        self.pending.retain(|(at, _)| at.region() != region);
        for subregion in region.subregions() {
            self.sequences[subregion.0 as usize] = Sequence(0);
            self.snapshot(subregion);
        }
    }

    pub fn change(&mut self, at: SubregionId, change: Change) {
        let (start, change) = (self.changes.len(), feed::Change { change: Some(change) });
        prost::encoding::message::encode(CHANGES, &change, &mut self.changes);
        self.pending.push((at, Pending::Change(start..self.changes.len())));
    }

    /// The sequence that this tick's batch of the subregion will have.
    pub fn next_sequence(&self, at: SubregionId) -> Sequence {
        Sequence(self.sequences[at.0 as usize].0 + 1)
    }

    pub fn put(&mut self, at: SubregionId, record: &Record) {
        self.change(at, Change::Put(record.into()));
    }

    pub fn moved(&mut self, at: SubregionId, record: &Record) {
        let moved = feed::Moved {
            id: record.id.0,
            incarnation: record.version.incarnation,
            counter: record.version.counter,
            x: record.tile.x,
            y: record.tile.y,
            heading: record.heading.into(),
        };
        self.change(at, Change::Moved(moved));
    }

    /// The tombstone is one version on from `record`.
    pub fn removed(&mut self, at: SubregionId, record: &Record) {
        let (incarnation, counter) = (record.version.incarnation, record.version.counter + 1);
        self.change(at, Change::Removed(feed::Tombstone { id: record.id.0, incarnation, counter }));
    }

    pub fn snapshot(&mut self, at: SubregionId) {
        self.pending.push((at, Pending::Snapshot));
    }

    pub fn beat(&mut self, at: SubregionId) {
        self.pending.push((at, Pending::Beat));
    }

    pub fn flush(&mut self, scene: &Scene, outputs: &mut Vec<Output>) {
        let room = self.payload_limit.saturating_sub(OVERHEAD);
        self.pending.sort_by_key(|&(at, _)| at);
        for pending in self.pending.chunk_by(|a, b| a.0 == b.0) {
            let at = pending[0].0;
            let Some(owned) = scene.owned(at.region()) else { continue };
            let header = |sequence: Sequence| {
                let (epoch, sequence) = (owned.epoch.0, sequence.0);
                Batch { subregion: at.0, epoch, sequence, ..Batch::default() }
            };
            let (sequence, buffer) = (&mut self.sequences[at.0 as usize], &mut self.buffer);
            // A batch's fields can come in any order, so its changes are in the buffer already.
            let mut publish = |batch: Batch, buffer: &mut BytesMut| {
                batch.encode(buffer).expect("the buffer grows");
                let payload = buffer.split().freeze();
                outputs.push(Output::Bus(BusRequest::Publish(Subject::Subregion(at), payload)));
                if buffer.capacity() < SMALL_BATCH {
                    *buffer = BytesMut::with_capacity(BUFFER);
                }
            };
            // The snapshot already holds this tick's changes, which are harmless to apply again.
            // It goes first so that a follower of the last owner meets no gap, and misses no event.
            if pending.iter().any(|(_, it)| *it == Pending::Snapshot) {
                let all = split(scene.members_of(at).map(feed::Record::from).collect(), room);
                let parts = all.len() as u32;
                for (records, index) in all.into_iter().zip(0..) {
                    let snapshot = Some(SnapshotPart { index, parts, records });
                    publish(Batch { snapshot, ..header(*sequence) }, buffer);
                }
            } else if pending.iter().all(|(_, it)| *it == Pending::Beat) {
                publish(header(*sequence), buffer);
            }
            let changes = pending.iter().filter_map(|(_, it)| match it {
                Pending::Change(range) => Some(&self.changes[range.clone()]),
                Pending::Snapshot | Pending::Beat => None,
            });
            let mut changes = changes.peekable();
            while let Some(change) = changes.next() {
                buffer.extend_from_slice(change);
                if changes.peek().is_none_or(|next| buffer.len() + next.len() > room) {
                    sequence.0 += 1;
                    publish(header(*sequence), buffer);
                }
            }
        }
        self.pending.clear();
        self.changes.clear();
    }
}

/// At least one part, each within `room` bytes unless one message alone is larger.
pub(crate) fn split<M: Message>(mut messages: Vec<M>, room: usize) -> Vec<Vec<M>> {
    let (mut starts, mut used) = (Vec::new(), 0);
    for (index, message) in messages.iter().enumerate() {
        // A tag, and a length of up to three bytes.
        let size = message.encoded_len() + 4;
        if used + size > room && used > 0 {
            starts.push(index);
            used = 0;
        }
        used += size;
    }
    let mut parts = Vec::with_capacity(starts.len() + 1);
    parts.extend(starts.into_iter().rev().map(|start| messages.split_off(start)));
    parts.push(messages);
    parts.reverse();
    parts
}
