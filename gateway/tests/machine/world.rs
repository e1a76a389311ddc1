//! What shards would publish for a set of entities.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use pampa_feed::Record;
use pampa_proto::feed::{self, Batch, Event, SnapshotPart, Tombstone, change::Change};
use pampa_world::{EntityId, Kind, Layout, SubregionId, Tile};

pub struct Truth {
    layout: Arc<Layout>,
    pub records: BTreeMap<EntityId, Record>,
    /// Batches that are published and not yet delivered.
    pub in_flight: BTreeMap<SubregionId, VecDeque<Batch>>,
    sequences: BTreeMap<SubregionId, u64>,
    counter: u64,
}

impl Truth {
    pub fn new(layout: Arc<Layout>) -> Self {
        let (records, in_flight, sequences) = Default::default();
        Self { layout, records, in_flight, sequences, counter: 0 }
    }

    pub fn spawn(&mut self, id: u64, kind: Kind, tile: Tile) {
        let id = EntityId(id);
        self.records.insert(id, Record { id, kind, tile, ..Record::default() });
        self.change(id.0, |_| {});
    }

    pub fn change(&mut self, id: u64, change: impl FnOnce(&mut Record)) {
        let from = self.place(id);
        let record = self.records.get_mut(&EntityId(id)).unwrap();
        change(record);
        self.counter += 1;
        record.version.counter = self.counter;
        let (record, to) = (feed::Record::from(&*record), self.place(id));
        if from != to {
            self.publish(from, Change::Departed(record.clone()));
        }
        self.publish(to, Change::Put(record));
    }

    pub fn remove(&mut self, id: u64) {
        self.counter += 1;
        let tombstone = Tombstone { id, incarnation: 0, counter: self.counter };
        self.publish(self.place(id), Change::Removed(tombstone));
        self.records.remove(&EntityId(id));
    }

    pub fn say(&mut self, entity: u64, text: &str) {
        let event = Event { entity, payload: text.to_owned().into(), ..Event::default() };
        self.publish(self.place(entity), Change::Event(event));
    }

    pub fn answer(&mut self, ask: feed::Ask) {
        for subregion in ask.snapshots.into_iter().map(SubregionId) {
            let here = |record: &&Record| self.layout.subregion_at(record.tile) == Some(subregion);
            let records = self.records.values().filter(here).map(Into::into).collect();
            self.batch(subregion).snapshot = Some(SnapshotPart { index: 0, parts: 1, records });
        }
        ask.beats.into_iter().for_each(|subregion| _ = self.batch(SubregionId(subregion)));
    }

    fn place(&self, id: u64) -> SubregionId {
        self.layout.subregion_at(self.records[&EntityId(id)].tile).unwrap()
    }

    fn publish(&mut self, subregion: SubregionId, change: Change) {
        *self.sequences.entry(subregion).or_default() += 1;
        self.batch(subregion).changes.push(feed::Change { change: Some(change) });
    }

    fn batch(&mut self, subregion: SubregionId) -> &mut Batch {
        let sequence = self.sequences.get(&subregion).copied().unwrap_or(0);
        let queue = self.in_flight.entry(subregion).or_default();
        queue.push_back(Batch { subregion: subregion.0, epoch: 1, sequence, ..Batch::default() });
        queue.back_mut().unwrap()
    }
}
