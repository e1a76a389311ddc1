//! The shard's regions, entities and items, and the only ways to change them.

mod regions;

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use bytes::Bytes;
use pampa_feed::Replica;
use pampa_proto::{client, shard::to_gateway};
use pampa_rules::{
    Online,
    host::{Change, Surroundings},
};
use pampa_world::{
    Direction, EntityId, EntityInfo, Epoch, Instance, Inventory, Kind, Placement, RegionId, Step,
    StoredTile, SubregionId, Tags, Terrain, Tile, Version, Way, World, WorldRecord,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::regions::Phase;
use self::regions::Regions;
use crate::{
    entity::{Dirty, Entity, Player, Work},
    journal::{Departure, Entry},
    live_tiles::LiveTiles,
    refusal::Refusal,
    roster::Roster,
};

/// Each change keeps the indexes right. One that a player could see appends an [`Entry`] to the tick's journal.
///
/// A method that names an entity panics unless the shard has it. Ask [`get`](Self::get) first.
#[derive(Debug)]
pub(crate) struct State {
    world: Arc<World>,
    regions: Regions,
    /// In the order of their planes.
    placements: Vec<Placement>,
    entities: FxHashMap<EntityId, Entity>,
    characters: FxHashSet<EntityId>,
    actors: FxHashMap<Arc<str>, EntityId>,
    /// Those that lie on the ground, and live tiles, which viewers get in the same way.
    items: FxHashMap<EntityId, EntityInfo>,
    tiles: LiveTiles,
    /// The entities and items that are in the world there.
    members: FxHashMap<SubregionId, FxHashSet<EntityId>>,
    /// Solid entities, and tiles that are reserved for them.
    bodies: FxHashMap<Tile, EntityId>,
    records: BTreeMap<String, WorldRecord>,
    /// What other shards have beyond the border.
    replica: Replica,
    roster: Roster,
    journal: Vec<Entry>,
}

/// Changes to entities and items.
impl State {
    /// The entity's tile must be free, or reserved for it.
    pub fn insert(&mut self, entity: Entity) {
        let (id, is_present) = (entity.info.id, entity.is_present);
        if entity.info.is_actor() {
            self.actors.insert(entity.info.name.clone(), id);
        }
        self.characters.extend((entity.info.kind == Kind::Character).then_some(id));
        let copy = self.entities.insert(id, entity);
        assert!(copy.is_none(), "the shard has entity {id} twice");
        if is_present {
            self.enter(id);
        }
    }

    /// A step or a teleport inside the shard. An entity that is out of the world respawns there.
    pub fn move_to(&mut self, id: EntityId, tile: Tile, heading: Direction) {
        let to = self.subregion_at(tile);
        let entity = self.entity_mut(id);
        let (from, left) = (entity.subregion, entity.info.tile);
        (entity.info.tile, entity.info.heading, entity.subregion) = (tile, heading, to);
        entity.info.version.counter += 1;
        if !mem::replace(&mut entity.is_present, true) {
            self.enter(id);
            return self.log_change(id, Dirty::ROW);
        }
        let (kind, position) = (entity.info.kind, entity.position());
        if entity.info.solid {
            self.vacate(left, id);
            self.reserve(tile, id);
        }
        if from == to {
            return self.log(Entry::Moved { at: to, id, kind, position });
        }
        self.members.entry(from).or_default().remove(&id);
        self.members.entry(to).or_default().insert(id);
        if left.plane != tile.plane {
            self.count_character(kind, left, -1);
            self.count_character(kind, tile, 1);
        }
        self.log(Entry::ChangedSubregion { from, to, info: self.entity(id).info.clone() });
    }

    pub fn change(
        &mut self,
        now: Duration,
        id: EntityId,
        changes: impl IntoIterator<Item = Change>,
    ) {
        let entity = self.entity_mut(id);
        let (tile, was_solid) = (entity.info.tile, entity.info.solid);
        let dirty: Dirty = changes.into_iter().map(|change| entity.apply(now, change)).collect();
        if dirty.intersects(Dirty::INFO | Dirty::HEADING) {
            entity.info.version.counter += 1;
        }
        match (was_solid, entity.info.solid) {
            (false, true) => self.reserve(tile, id),
            (true, false) => self.vacate(tile, id),
            _ => {}
        }
        if !dirty.is_empty() {
            self.log_change(id, dirty);
        }
    }

    /// The inventory as the database has it.
    pub fn set_inventory(&mut self, id: EntityId, inventory: Inventory) {
        self.entity_mut(id).inventory = inventory;
        self.log_change(id, Dirty::DETAILS);
    }

    /// The entity's row has gone to its next incarnation, and stays with this shard.
    pub fn renew(&mut self, id: EntityId) {
        let entity = self.entity_mut(id);
        entity.info.version = entity.info.version.next_incarnation();
        if entity.is_present {
            self.log_change(id, Dirty::INFO);
        }
    }

    /// Takes an entity out of the world. The shard keeps it.
    pub fn despawn(&mut self, id: EntityId) {
        let entity = self.entity_mut(id);
        let was_present = mem::take(&mut entity.is_present);
        assert!(was_present, "entity {id} is out of the world already");
        entity.info.version.counter += 1;
        let (at, tile, version) = (entity.subregion, entity.info.tile, entity.info.version);
        let kind = entity.info.kind;
        self.vacate(tile, id);
        self.count_character(kind, tile, -1);
        self.leave(at, id, Departure::Removed(version));
    }

    /// Forgets an entity. If it was in the world, it has left as `how` says.
    pub fn remove(&mut self, id: EntityId, how: Departure) -> Entity {
        let entity = self.entities.remove(&id).expect("the shard has the entity");
        self.vacate(entity.info.tile, id);
        self.characters.remove(&id);
        if self.actor(&entity.info.name) == Some(id) {
            self.actors.remove(&entity.info.name);
        }
        if entity.is_present {
            self.count_character(entity.info.kind, entity.info.tile, -1);
            self.leave(entity.subregion, id, how);
        }
        entity
    }

    /// An event for all who see the entity, as one that has the tags `seen_by`.
    pub fn emit(&mut self, id: EntityId, payload: Bytes, seen_by: Tags) {
        let entity = self.entity_mut(id);
        entity.events += 1;
        let (at, incarnation) = (entity.subregion, entity.info.version.incarnation);
        let number = entity.events;
        self.log(Entry::Emitted { at, id, incarnation, number, payload, seen_by });
    }

    /// Brings one item up to date. `info` is absent if it is not on the ground.
    pub fn set_item(&mut self, id: EntityId, info: Option<EntityInfo>) {
        // The next release may have moved it to a region that this one lacks.
        let info = info.filter(|it| self.world.layout.subregion_at(it.tile).is_some());
        if self.items.get(&id) == info.as_ref() {
            return;
        }
        let to = info.as_ref().map(|info| self.subregion_at(info.tile));
        if let Some(EntityInfo { tile, version, .. }) = self.items.remove(&id) {
            let from = self.subregion_at(tile);
            let removed = Version { counter: version.counter + 1, ..version };
            match &info {
                None => self.leave(from, id, Departure::Removed(removed)),
                Some(_) if to == Some(from) => {}
                Some(info) => self.leave(from, id, Departure::To(info.clone())),
            }
        }
        if let Some((info, at)) = info.zip(to).filter(|(_, at)| self.regions.has_subregion(*at)) {
            self.members.entry(at).or_default().insert(id);
            self.items.insert(id, info.clone());
            self.log(Entry::Entered { at, info });
        }
    }

    /// Brings one tile up to date, on either side of the border. `stored` is absent if it is as the map has it.
    pub fn set_tile(&mut self, tile: Tile, stored: Option<StoredTile>) {
        let Some(at) = self.world.layout.subregion_at(tile) else { return };
        if !self.regions.has_subregion(at) {
            return self.tiles.learn(tile, stored);
        }
        if let Some(before) =
            self.tiles.set_own(tile, stored).filter(|&before| Some(before) != stored)
        {
            self.set_item(before.id, None);
        }
        if let Some(StoredTile { id, live, expires_ms }) = stored {
            let (version, solid) = (Version::FIRST, live.terrain.is_wall());
            let (kind, live_tile) = (Kind::Fixture, Some(live));
            let info = EntityInfo {
                id,
                version,
                kind,
                tile,
                solid,
                live_tile,
                expires_ms,
                ..<_>::default()
            };
            self.set_item(id, Some(info));
        }
    }

    /// Ends a character's command.
    pub fn answer(&mut self, id: EntityId, number: u32, refusal: Option<Refusal>) {
        let entity = self.entity_mut(id);
        let (region, is_refused) = (entity.region(), refusal.is_some());
        let player = entity.work.player.as_mut().expect("only characters have commands");
        player.answer(number);
        player
            .refused
            .extend(refusal.map(|it| client::Refusal { number, reason: it.code().into() }));
        self.log(Entry::Answered { id, region, number, is_refused });
    }

    /// A message for the entity's gateway, if it has a player.
    pub fn tell(&mut self, id: EntityId, message: to_gateway::Message) {
        self.journal
            .extend(self.entities[&id].session().map(|to| Entry::Told(to, Box::new(message))));
    }

    /// For a change that nobody is told of, and that is saved only together with some other.
    pub fn work(&mut self, id: EntityId) -> &mut Work {
        &mut self.entity_mut(id).work
    }

    /// As [`work`](Self::work), for a change that has to be saved.
    pub fn change_work(&mut self, id: EntityId) -> &mut Work {
        self.log_change(id, Dirty::ROW);
        self.work(id)
    }

    pub fn player(&mut self, id: EntityId) -> &mut Player {
        self.work(id).player.as_mut().expect("it is a character")
    }

    /// Keeps other bodies off a tile.
    pub fn reserve(&mut self, tile: Tile, id: EntityId) {
        let holder = self.bodies.insert(tile, id);
        debug_assert!(holder.is_none_or(|holder| holder == id), "two bodies on {tile}");
    }

    /// Frees a tile that was reserved, unless the entity's body is on it.
    pub fn unreserve(&mut self, tile: Tile, id: EntityId) {
        if !self.get(id).is_some_and(|it| it.is_present && it.info.solid && it.info.tile == tile) {
            self.vacate(tile, id);
        }
    }

    fn entity_mut(&mut self, id: EntityId) -> &mut Entity {
        self.entities.get_mut(&id).expect("the shard has the entity")
    }

    fn enter(&mut self, id: EntityId) {
        let (at, info) = (self.entity(id).subregion, self.entity(id).info.clone());
        assert!(
            self.regions.has_subregion(at),
            "entity {id} is in a place that the shard does not have"
        );
        self.members.entry(at).or_default().insert(id);
        self.count_character(info.kind, info.tile, 1);
        if info.solid {
            self.reserve(info.tile, id);
        }
        self.log(Entry::Entered { at, info });
    }

    fn leave(&mut self, at: SubregionId, id: EntityId, how: Departure) {
        let was_member = self.members.get_mut(&at).is_some_and(|members| members.remove(&id));
        assert!(was_member, "{id} is not in subregion {at}");
        self.log(Entry::Left { at, id, how });
    }

    fn count_character(&mut self, kind: Kind, tile: Tile, change: i32) {
        if kind == Kind::Character && self.regions.count_characters(tile.plane, change) == Some(0) {
            self.log(Entry::InstanceEmptied(tile.plane));
        }
    }

    fn vacate(&mut self, tile: Tile, id: EntityId) {
        if self.body_at(tile) == Some(id) {
            self.bodies.remove(&tile);
        }
    }

    fn log_change(&mut self, id: EntityId, dirty: Dirty) {
        let entity = self.entity(id);
        self.log(Entry::Changed { at: entity.subregion, info: entity.info.clone(), dirty });
    }
}

/// Regions, instances, records and the journal.
impl State {
    pub fn new(world: Arc<World>, placements: &[(EntityId, Placement)]) -> Self {
        Self {
            regions: Regions::new(world.layout.clone()),
            placements: by_plane(placements),
            entities: FxHashMap::default(),
            characters: FxHashSet::default(),
            actors: FxHashMap::default(),
            items: FxHashMap::default(),
            tiles: LiveTiles::default(),
            members: FxHashMap::default(),
            bodies: FxHashMap::default(),
            records: BTreeMap::new(),
            replica: Replica::new(world.layout.clone()),
            roster: Roster::default(),
            journal: Vec::new(),
            world,
        }
    }

    /// Returns the world that it had.
    pub fn set_world(
        &mut self,
        world: Arc<World>,
        placements: &[(EntityId, Placement)],
    ) -> Arc<World> {
        self.placements = by_plane(placements);
        self.regions.set_layout(world.layout.clone());
        self.replica.set_layout(world.layout.clone());
        mem::replace(&mut self.world, world)
    }

    pub fn add_region(&mut self, region: RegionId, epoch: Epoch) {
        self.regions.add(region, epoch);
        self.log(Entry::RegionAdded(region));
    }

    /// Forgets a region with its instances, items and tiles. Its entities must have been removed.
    pub fn remove_region(&mut self, region: RegionId) -> Epoch {
        self.forget(self.regions.subregions(region).collect());
        self.log(Entry::RegionRemoved(region));
        self.regions.remove(region)
    }

    pub fn add_instance(&mut self, instance: Instance) {
        self.regions.add_instance(instance);
        self.log(Entry::InstanceAdded(instance));
    }

    /// Forgets an instance, with its items and tiles.
    pub fn remove_instance(&mut self, plane: u32) {
        self.forget(self.world.layout.subregions_on(plane).collect());
        self.regions.remove_instance(plane);
        self.log(Entry::InstanceRemoved);
    }

    pub fn regions_mut(&mut self) -> &mut Regions {
        &mut self.regions
    }

    fn forget(&mut self, subregions: Vec<SubregionId>) {
        for at in subregions {
            let Some(mut members) = self.members.remove(&at) else { continue };
            // A character may still be on its way out of an instance that has closed.
            for id in members.extract_if(|id| !self.entities.contains_key(id)) {
                let info = self.items.remove(&id).expect("a member is an entity or an item");
                if info.live_tile.is_some() {
                    let stored = self.tiles.set_own(info.tile, None);
                    self.tiles.learn(info.tile, stored);
                }
            }
            self.members.extend((!members.is_empty()).then_some((at, members)));
        }
    }

    /// Takes in what the replica has learned. Hooks read its entities as they stand.
    pub fn follow_replica(&mut self, now: Duration) {
        self.tiles.handle_time(now);
        if self.replica.has_deltas() {
            self.replica.take_deltas().iter().for_each(|delta| self.tiles.handle_delta(delta));
        }
    }

    pub fn roster_mut(&mut self) -> &mut Roster {
        &mut self.roster
    }

    pub fn set_record(&mut self, record: WorldRecord) {
        match record.value.is_empty() {
            true => self.records.remove(&record.name),
            false => self.records.insert(record.name.clone(), record),
        };
    }

    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }

    /// For what happens without a change here, such as a step of a protocol.
    pub fn log(&mut self, entry: Entry) {
        self.journal.push(entry);
    }

    /// Ends the tick. Its entries replace those in `journal`.
    pub fn take_journal(&mut self, journal: &mut Vec<Entry>) {
        journal.clear();
        mem::swap(journal, &mut self.journal);
    }
}

/// Reading.
impl State {
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    pub fn actor(&self, name: &str) -> Option<EntityId> {
        self.actors.get(name).copied()
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// With live tiles, as far as the shard knows them.
    pub fn terrain(&self, tile: Tile) -> Terrain {
        self.live_tile(tile).map_or_else(|| self.world.terrain(tile), |stored| stored.live.terrain)
    }

    pub fn step(&self, from: Tile, way: Way) -> Step {
        self.world.step_over(from, way, |tile| self.terrain(tile))
    }

    pub fn is_standable(&self, tile: Tile) -> bool {
        !self.terrain(tile).is_wall() && !self.world.is_teleport(tile)
    }

    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(&id)
    }

    pub fn entity(&self, id: EntityId) -> &Entity {
        self.get(id).expect("the shard has the entity")
    }

    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.entities.values()
    }

    /// Regular work goes by these, since empty instances can hold very many other entities.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.characters.iter().map(|id| &self.entities[id])
    }

    /// How many stacks lie on the ground.
    pub fn ground_items(&self) -> usize {
        self.items.len() - self.tiles.own()
    }

    /// The ids of those that `matches` picks, so that the caller can go on to change them.
    pub fn select(&self, matches: impl Fn(&Entity) -> bool) -> Vec<EntityId> {
        self.entities().filter(|entity| matches(entity)).map(|entity| entity.info.id).collect()
    }

    pub fn item(&self, id: EntityId) -> Option<&EntityInfo> {
        self.items.get(&id)
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = &EntityInfo> {
        self.items.values()
    }

    /// This shard's entities and items in a subregion.
    pub fn members(&self, at: SubregionId) -> impl Iterator<Item = &EntityInfo> {
        let info = |id| self.entities.get(id).map_or_else(|| &self.items[id], |it| &it.info);
        self.members.get(&at).into_iter().flatten().map(info)
    }

    /// Who stands on a tile of this shard's, or has reserved it.
    pub fn body_at(&self, tile: Tile) -> Option<EntityId> {
        self.bodies.get(&tile).copied()
    }

    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Panics outside the world.
    pub fn subregion_at(&self, tile: Tile) -> SubregionId {
        self.world.layout.subregion_at(tile).expect("the tile is in the world")
    }

    fn beyond_border(&self, at: SubregionId) -> impl Iterator<Item = &EntityInfo> {
        let is_here = |id| self.entities.contains_key(id) || self.items.contains_key(id);
        self.replica.shown_in(at).filter(move |info| !is_here(&info.id))
    }
}

impl Surroundings for State {
    fn entities_in(&self, at: SubregionId) -> Box<dyn Iterator<Item = &EntityInfo> + '_> {
        match self.regions.owns(at.region()) {
            true => Box::new(self.members(at)),
            false => Box::new(self.beyond_border(at)),
        }
    }

    fn find(&self, id: EntityId) -> Option<&EntityInfo> {
        if let Some(entity) = self.get(id) {
            return entity.is_present.then_some(&entity.info);
        }
        // The replica still follows a region for a while after it has become ours.
        let is_beyond = |info: &&EntityInfo| !self.regions.owns_tile(info.tile);
        self.item(id).or_else(|| self.replica.shown(id).filter(is_beyond))
    }

    fn is_occupied(&self, tile: Tile, counts: &dyn Fn(&EntityInfo) -> bool) -> bool {
        let is_body =
            |info: &EntityInfo| info.solid && info.tile == tile && info.live_tile.is_none();
        match self.world.layout.subregion_at(tile).filter(|at| !self.regions.owns(at.region())) {
            Some(at) => self.beyond_border(at).any(|info| is_body(info) && counts(info)),
            None => self.body_at(tile).is_some_and(|id| match self.get(id) {
                Some(entity) => counts(&entity.info),
                None => counts(&EntityInfo::default()),
            }),
        }
    }

    fn live_tile(&self, tile: Tile) -> Option<StoredTile> {
        // One of an instance that has not been read yet is as unknown as another shard's.
        let is_own = || {
            self.world.layout.subregion_at(tile).is_some_and(|at| self.regions.has_subregion(at))
        };
        self.tiles.get(tile, is_own)
    }

    fn instance(&self, plane: u32) -> Option<Instance> {
        self.regions.open_instance(plane).map(|open| open.instance)
    }

    fn placements(&self, plane: u32) -> &[Placement] {
        let first = self.placements.partition_point(|placed| placed.tile.plane < plane);
        &self.placements
            [first..self.placements.partition_point(|placed| placed.tile.plane <= plane)]
    }

    fn online(&self, name: &str) -> Option<&Online> {
        self.roster.named(name)
    }

    fn all_online(&self) -> Box<dyn Iterator<Item = &Online> + '_> {
        Box::new(self.roster.all())
    }

    fn records(&self) -> &BTreeMap<String, WorldRecord> {
        &self.records
    }
}

fn by_plane(placements: &[(EntityId, Placement)]) -> Vec<Placement> {
    let mut all = Vec::from_iter(placements.iter().map(|&(_, placed)| placed));
    all.sort_by_key(|placed| placed.tile.plane);
    all
}

#[cfg(test)]
mod tests;
