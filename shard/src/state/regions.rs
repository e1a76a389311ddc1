//! The places that a shard has: its regions, and the instances that they anchor.

use std::sync::Arc;

use pampa_world::{ACTORS_PLANE, Epoch, Instance, Layout, RegionId, SubregionId, Tile};
use rustc_hash::FxHashMap;

/// Only the `State` adds and removes them, as their contents come and go with them.
#[derive(Debug)]
pub(crate) struct Regions {
    layout: Arc<Layout>,
    /// By region id. `None` where the shard has not loaded it.
    loaded: Vec<Option<(Epoch, Phase)>>,
    /// By plane: those of its regions' instances that the shard has read.
    instances: FxHashMap<u32, OpenInstance>,
}

#[derive(Debug)]
pub(crate) struct OpenInstance {
    pub instance: Instance,
    pub characters: u32,
    /// The commit that closes it is under way, so nothing may come in.
    pub is_closing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Serving,
    /// It is to be given away, so nothing new begins in it.
    Settling,
    /// Its rows are on their way to the database, so nothing in it may change.
    Giving,
}

impl Regions {
    pub(super) fn new(layout: Arc<Layout>) -> Self {
        let loaded = layout.regions().map(|_| None).collect();
        Self { layout, loaded, instances: FxHashMap::default() }
    }

    pub(super) fn set_layout(&mut self, layout: Arc<Layout>) {
        self.loaded.resize(layout.regions().len(), None);
        self.layout = layout;
    }

    pub(super) fn add(&mut self, region: RegionId, epoch: Epoch) {
        self.loaded[region.0 as usize] = Some((epoch, Phase::Serving));
    }

    /// Its instances go with it.
    pub(super) fn remove(&mut self, region: RegionId) -> Epoch {
        self.instances.retain(|_, open| open.instance.anchor != region);
        self.loaded[region.0 as usize].take().expect("the shard has the region").0
    }

    pub(super) fn add_instance(&mut self, instance: Instance) {
        assert!(self.owns(instance.anchor), "an instance is of another shard's region");
        self.instances
            .insert(instance.plane, OpenInstance { instance, characters: 0, is_closing: false });
    }

    pub(super) fn remove_instance(&mut self, plane: u32) {
        self.instances.remove(&plane);
    }

    /// Returns how many are then on the plane, if it is one of the shard's instances.
    pub(super) fn count_characters(&mut self, plane: u32, change: i32) -> Option<u32> {
        let open = self.instances.get_mut(&plane)?;
        open.characters = open.characters.strict_add_signed(change);
        Some(open.characters)
    }

    pub fn set_phase(&mut self, region: RegionId, phase: Phase) {
        self.loaded[region.0 as usize].as_mut().expect("the shard has the region").1 = phase;
    }

    pub fn set_closing(&mut self, plane: u32, is_closing: bool) {
        self.instances.get_mut(&plane).expect("the shard has the instance").is_closing = is_closing;
    }

    pub fn epoch(&self, region: RegionId) -> Option<Epoch> {
        self.loaded.get(region.0 as usize)?.map(|(epoch, _)| epoch)
    }

    pub fn phase(&self, region: RegionId) -> Option<Phase> {
        self.loaded.get(region.0 as usize)?.map(|(_, phase)| phase)
    }

    pub fn owns(&self, region: RegionId) -> bool {
        self.phase(region).is_some()
    }

    pub fn owns_tile(&self, tile: Tile) -> bool {
        self.layout.region_at(tile).is_some_and(|region| self.owns(region))
    }

    /// Whether it is in one of the shard's regions, and not in an instance that the shard has not read.
    pub fn has_subregion(&self, at: SubregionId) -> bool {
        let is_open = || {
            self.layout.knows(at)
                && self.instances.contains_key(&self.layout.subregion_cell(at).plane)
        };
        self.owns(at.region()) && (at.is_static() || at.is_of_actors() || is_open())
    }

    /// The regions that the shard has.
    pub fn block(&self) -> impl Iterator<Item = RegionId> + '_ {
        self.layout.regions().filter(|&region| self.owns(region))
    }

    /// Those of a region, and of the instances and actors that it anchors.
    pub fn subregions(&self, region: RegionId) -> impl Iterator<Item = SubregionId> + '_ {
        let anchored = self.instances().filter(move |open| open.instance.anchor == region);
        let copies = anchored.flat_map(|open| self.layout.subregions_on(open.instance.plane));
        let actors = self.layout.subregion_at(Tile::new(ACTORS_PLANE, region.0 as i32, 0));
        region.subregions().chain(copies).chain(actors)
    }

    pub fn open_instance(&self, plane: u32) -> Option<&OpenInstance> {
        self.instances.get(&plane)
    }

    pub fn instances(&self) -> impl ExactSizeIterator<Item = &OpenInstance> {
        self.instances.values()
    }
}
