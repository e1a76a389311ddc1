//! What is where: the shard's own entities, and those that it sees beyond its border.

use std::{collections::BTreeMap, sync::Arc};

use pampa_feed::{Record, Replica};
use pampa_store::WorldRecord;
use pampa_world::{EntityId, Epoch, RegionId, SubregionId, Tile, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entity::Entity;

#[derive(Debug)]
pub(crate) struct Scene {
    pub world: Arc<World>,
    /// By region id. `None` where the shard has not loaded it.
    pub regions: Vec<Option<Owned>>,
    pub entities: FxHashMap<EntityId, Entity>,
    pub ground: FxHashMap<EntityId, Record>,
    /// By subregion id: the entities and items that are in the world there.
    pub members: Vec<FxHashSet<EntityId>>,
    /// Solid entities, and tiles held for arrivals.
    pub bodies: FxHashMap<Tile, EntityId>,
    pub replica: Replica,
    /// Those that exist.
    pub records: BTreeMap<String, WorldRecord>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Owned {
    pub epoch: Epoch,
    pub phase: Phase,
    /// Handoffs into it that are being committed.
    pub arrivals: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Serving,
    /// It is to be given away, so nothing new begins in it.
    Settling,
    /// Its rows are on their way to the database, so nothing in it may change.
    Giving,
}

impl Scene {
    pub fn new(world: Arc<World>) -> Self {
        let regions = world.layout.regions().len();
        Self {
            regions: vec![None; regions],
            entities: FxHashMap::default(),
            ground: FxHashMap::default(),
            members: vec![FxHashSet::default(); regions * 16],
            bodies: FxHashMap::default(),
            replica: Replica::new(world.layout.clone()),
            records: BTreeMap::new(),
            world,
        }
    }

    pub fn owned(&self, region: RegionId) -> Option<&Owned> {
        self.regions.get(region.0 as usize)?.as_ref()
    }

    /// Panics unless the shard has the region.
    pub fn owned_mut(&mut self, region: RegionId) -> &mut Owned {
        self.regions[region.0 as usize].as_mut().expect("the shard has the region")
    }

    pub fn phase(&self, region: RegionId) -> Option<Phase> {
        self.owned(region).map(|owned| owned.phase)
    }

    pub fn block(&self) -> impl Iterator<Item = RegionId> + '_ {
        self.world.layout.regions().filter(|&region| self.owned(region).is_some())
    }

    /// Panics unless the shard has the entity.
    pub fn entity(&mut self, id: EntityId) -> &mut Entity {
        self.entities.get_mut(&id).expect("the shard has the entity")
    }

    /// Panics outside the world.
    pub fn subregion_at(&self, tile: Tile) -> SubregionId {
        self.world.layout.subregion_at(tile).expect("the tile is in the world")
    }

    pub fn members_of(&self, subregion: SubregionId) -> impl Iterator<Item = &Record> {
        self.members[subregion.0 as usize].iter().map(|id| match self.entities.get(id) {
            Some(entity) => &entity.record,
            None => &self.ground[id],
        })
    }

    /// What is in a subregion, whoever owns it.
    pub fn seen_in(&self, subregion: SubregionId) -> impl Iterator<Item = &Record> {
        let foreign = self.owned(subregion.region()).is_none();
        let beyond = foreign.then(|| self.replica.shown_in(subregion)).into_iter().flatten();
        let is_here = |id| self.entities.contains_key(id) || self.ground.contains_key(id);
        self.members_of(subregion).chain(beyond.filter(move |record| !is_here(&record.id)))
    }

    pub fn seen(&self, id: EntityId) -> Option<&Record> {
        match self.entities.get(&id) {
            Some(entity) => entity.is_present().then_some(&entity.record),
            None => self.ground.get(&id).or_else(|| {
                self.replica.shown(id).filter(|record| {
                    // The replica still follows a region for a while after it has become ours.
                    self.owned(self.subregion_at(record.tile).region()).is_none()
                })
            }),
        }
    }

    pub fn is_occupied(&self, tile: Tile) -> bool {
        match self.world.layout.subregion_at(tile) {
            Some(at) if self.owned(at.region()).is_none() => {
                self.seen_in(at).any(|record| record.solid && record.tile == tile)
            }
            _ => self.bodies.contains_key(&tile),
        }
    }

    /// Frees a tile if `who` holds it.
    pub fn vacate(&mut self, tile: Tile, who: EntityId) {
        if self.bodies.get(&tile) == Some(&who) {
            self.bodies.remove(&tile);
        }
    }
}
