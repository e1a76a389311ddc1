//! Turns a tick's changes into numbered batches, one feed for each subregion.

use bytes::BytesMut;
use pampa_feed::{BusRequest, Record, Subject};
use pampa_proto::feed::{self, Batch, SnapshotPart, change::Change};
use pampa_world::{RegionId, Sequence, SubregionId};
use prost::Message;
use rustc_hash::FxHashMap;

use crate::{Output, scene::Scene};

/// Room in a message for a batch's numbers and for headers.
const OVERHEAD: usize = 192;
const BUFFER: usize = 4096;
const SMALL_BATCH: usize = 256;

#[derive(Debug)]
pub(crate) struct Publisher {
    /// By subregion id.
    sequences: Vec<Sequence>,
    pending: FxHashMap<SubregionId, Pending>,
    /// Batches are cut from it, as most are a few dozen bytes.
    buffer: BytesMut,
    pub payload_limit: usize,
}

/// With nothing in it, a beat.
#[derive(Debug, Default)]
struct Pending {
    changes: Vec<feed::Change>,
    snapshot: bool,
}

impl Publisher {
    pub fn new(regions: usize) -> Self {
        let sequences = vec![Sequence(0); regions * 16];
        let (pending, buffer) = Default::default();
        Self { sequences, pending, buffer, payload_limit: 128 << 10 }
    }

    /// Begins a region's feeds at a new epoch. Nobody knows who watches, so all get a snapshot.
    pub fn begin(&mut self, region: RegionId) {
        for subregion in region.subregions() {
            self.sequences[subregion.0 as usize] = Sequence(0);
            self.pending.insert(subregion, Pending { changes: Vec::new(), snapshot: true });
        }
    }

    pub fn change(&mut self, at: SubregionId, change: Change) {
        self.pending.entry(at).or_default().changes.push(feed::Change { change: Some(change) });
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
        self.pending.entry(at).or_default().snapshot = true;
    }

    pub fn beat(&mut self, at: SubregionId) {
        self.pending.entry(at).or_default();
    }

    pub fn flush(&mut self, scene: &Scene, outputs: &mut Vec<Output>) {
        let room = self.payload_limit.saturating_sub(OVERHEAD);
        let expected = FxHashMap::with_capacity_and_hasher(self.pending.len(), <_>::default());
        for (at, Pending { changes, snapshot }) in std::mem::replace(&mut self.pending, expected) {
            let Some(owned) = scene.owned(at.region()) else { continue };
            let mut publish = |sequence: Sequence, changes, snapshot| {
                let (epoch, sequence) = (owned.epoch.0, sequence.0);
                let batch = Batch { subregion: at.0, epoch, sequence, changes, snapshot };
                if self.buffer.capacity() < SMALL_BATCH {
                    self.buffer = BytesMut::with_capacity(BUFFER);
                }
                batch.encode(&mut self.buffer).expect("the buffer grows");
                let payload = self.buffer.split().freeze();
                outputs.push(Output::Bus(BusRequest::Publish(Subject::Subregion(at), payload)));
            };
            let sequence = &mut self.sequences[at.0 as usize];
            // The snapshot already holds this tick's changes, which are harmless to apply again.
            // It goes first so that a follower of the last owner meets no gap, and misses no event.
            if snapshot {
                let all = split(scene.members_of(at).map(feed::Record::from).collect(), room);
                let parts = all.len() as u32;
                for (records, index) in all.into_iter().zip(0..) {
                    publish(*sequence, Vec::new(), Some(SnapshotPart { index, parts, records }));
                }
            }
            if !changes.is_empty() {
                for changes in split(changes, room) {
                    sequence.0 += 1;
                    publish(*sequence, changes, None);
                }
            } else if !snapshot {
                publish(*sequence, changes, None);
            }
        }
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
