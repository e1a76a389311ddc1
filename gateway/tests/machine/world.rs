//! What shards would publish for a set of entities.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use pampa_proto::feed::{self, Batch, Event, SnapshotPart, Tombstone, change::Change};
use pampa_world::EntityInfo;
use pampa_world::{EntityId, Kind, Layout, SubregionId, Tile};

pub struct Truth {
    layout: Arc<Layout>,
    pub entities: BTreeMap<EntityId, EntityInfo>,
    /// Batches that are published and not yet delivered.
    pub in_flight: BTreeMap<SubregionId, VecDeque<Batch>>,
    sequences: BTreeMap<SubregionId, u64>,
    counter: u64,
}

impl Truth {
    pub fn new(layout: Arc<Layout>) -> Self {
        let (entities, in_flight, sequences) = Default::default();
        Self { layout, entities, in_flight, sequences, counter: 0 }
    }

    pub fn spawn(&mut self, id: u64, kind: Kind, tile: Tile) {
        let id = EntityId(id);
        self.entities.insert(id, EntityInfo { id, kind, tile, ..EntityInfo::default() });
        self.change(id.0, |_| {});
    }

    pub fn change(&mut self, id: u64, change: impl FnOnce(&mut EntityInfo)) {
        let from = self.place(id);
        let info = self.entities.get_mut(&EntityId(id)).unwrap();
        change(info);
        self.counter += 1;
        info.version.counter = self.counter;
        let (info, to) = (feed::EntityInfo::from(&*info), self.place(id));
        if from != to {
            self.publish(from, Change::Departed(info.clone()));
        }
        self.publish(to, Change::Put(info));
    }

    pub fn remove(&mut self, id: u64) {
        self.counter += 1;
        let tombstone = Tombstone { id, incarnation: 0, counter: self.counter };
        self.publish(self.place(id), Change::Removed(tombstone));
        self.entities.remove(&EntityId(id));
    }

    pub fn say(&mut self, entity: u64, text: &str) {
        let event = Event { entity, payload: text.to_owned().into(), ..Event::default() };
        self.publish(self.place(entity), Change::Event(event));
    }

    pub fn answer(&mut self, ask: feed::Ask) {
        for subregion in ask.snapshots.into_iter().map(SubregionId) {
            let here = |info: &&EntityInfo| self.layout.subregion_at(info.tile) == Some(subregion);
            let entities = self.entities.values().filter(here).map(Into::into).collect();
            self.batch(subregion).snapshot = Some(SnapshotPart { index: 0, parts: 1, entities });
        }
        ask.keepalives.into_iter().for_each(|subregion| _ = self.batch(SubregionId(subregion)));
    }

    fn place(&self, id: u64) -> SubregionId {
        self.layout.subregion_at(self.entities[&EntityId(id)].tile).unwrap()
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
