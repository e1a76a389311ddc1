//! Which rows a commit's operations depend on.

use std::collections::BTreeSet;

use pampa_world::{Durable, EntityId, Instance, ItemPlace, RegionId, Target, Tile, hash_name};

use crate::{Notice, Operation, name_key, sql::storable};

#[derive(Default)]
pub(super) struct Needs<'a> {
    pub loading: BTreeSet<RegionId>,
    pub giving: BTreeSet<RegionId>,
    pub closing: Vec<Instance>,
    pub entities: BTreeSet<EntityId>,
    pub holders: BTreeSet<EntityId>,
    pub ground: BTreeSet<EntityId>,
    pub tiles: BTreeSet<Tile>,
    /// The planes of the instances that must be open, or must not be.
    pub instances: BTreeSet<u32>,
    /// Those whose owner matters, besides the entities' own.
    pub regions: BTreeSet<RegionId>,
    pub asks_owners: bool,
    pub records: BTreeSet<&'a str>,
    /// By the [keys](character_key) of characters' names.
    pub banned: BTreeSet<String>,
    /// Those who get letters. Their rows are locked.
    pub recipients: BTreeSet<Target>,
    /// Those that only have to be found.
    pub sought: BTreeSet<Target>,
    /// Numbers that stand for what may have no row to lock: containers, tiles, instances and actors' names.
    pub locks: BTreeSet<u64>,
    /// Whether it adds to a table that has a limit.
    pub adds_limited: bool,
    pub handled: BTreeSet<EntityId>,
}

impl<'a> Needs<'a> {
    pub fn add(&mut self, operation: &'a Operation) {
        match operation {
            Operation::Load(regions) => self.loading.extend(regions.iter().map(|it| it.0)),
            Operation::Give { regions, rows, .. } => {
                self.giving.extend(regions);
                self.entities.extend(rows.iter().map(|row| row.id));
            }
            Operation::Save(rows) => self.entities.extend(rows.iter().map(|row| row.id)),
            Operation::Enter { entity, last_seen, .. } => {
                self.entities.insert(*entity);
                self.regions.extend(last_seen.map(|position| position.region));
                last_seen.inspect(|position| self.add_instance_at(position.tile));
                self.asks_owners = true;
            }
            Operation::Leave { row, .. } | Operation::Take(row) => _ = self.entities.insert(row.id),
            Operation::Transact { row, changes } => {
                self.entities.insert(row.id);
                self.regions.insert(row.position.region);
                changes.iter().for_each(|change| self.add_change(change));
            }
            Operation::Expire { item, region, .. } => {
                self.add_notice(Notice::Ground(*item, *region))
            }
            Operation::PutOff { recipient, .. } => _ = self.entities.insert(*recipient),
            Operation::Reread(notice) => self.add_notice(*notice),
            Operation::Locate(target) => _ = self.sought.insert(key(target)),
            Operation::StartActor { row, name } => {
                self.add_actor(name);
                self.regions.insert(row.position.region);
                self.asks_owners = true;
            }
            Operation::Close { instance, members } => {
                self.closing.push(*instance);
                self.entities.extend(members);
                self.add_instance(instance.plane);
            }
        }
    }

    fn add_change(&mut self, change: &'a Durable) {
        for notice in Notice::of(change) {
            self.add_notice(notice);
            if let Notice::Inventory(holder) = notice {
                self.holders.insert(holder);
                self.locks.extend(holder.is_container().then_some(holder.0));
            }
        }
        tiles(change).for_each(|tile| self.add_instance_at(tile));
        match change {
            Durable::SetRecord { name, .. } => _ = self.records.insert(name),
            Durable::Ban { name, .. } => _ = self.banned.insert(character_key(name)),
            Durable::Spawn { name, .. } if !name.is_empty() => self.add_actor(name),
            Durable::Open { instance, .. } => {
                self.add_instance(instance.plane);
                self.add_notice(Notice::Instance(instance.plane, instance.anchor));
                self.adds_limited = true;
            }
            Durable::Post { to, .. } => {
                self.recipients.insert(key(to));
                self.asks_owners = true;
            }
            Durable::Handled(letter) => _ = self.handled.insert(*letter),
            Durable::Webhook { .. } => self.adds_limited = true,
            _ => {}
        }
    }

    fn add_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Inventory(holder) => _ = self.entities.insert(holder),
            Notice::Ground(item, _) => _ = self.ground.insert(item),
            Notice::Tile(tile, region) => {
                self.tiles.insert(tile);
                self.locks.insert(region.0.into());
            }
            Notice::Instance(..) => {}
        }
        self.regions.extend(notice.region());
        self.asks_owners = true;
    }

    fn add_actor(&mut self, name: &str) {
        self.sought.insert(Target::Actor(name.into()));
        self.locks.insert(hash_name(name));
        self.adds_limited = true;
    }

    fn add_instance_at(&mut self, tile: Tile) {
        if tile.is_in_instance() {
            self.add_instance(tile.plane);
        }
    }

    fn add_instance(&mut self, plane: u32) {
        self.instances.insert(plane);
        self.locks.insert(plane.into());
    }
}

/// The tiles on which a change puts or finds something.
pub(super) fn tiles(change: &Durable) -> impl Iterator<Item = Tile> {
    let on = |place| match place {
        ItemPlace::Ground(_, tile) => Some(tile),
        ItemPlace::Held(_) => None,
    };
    let tiles = match change {
        Durable::Create { to, .. } => [on(to.place), None],
        Durable::Move { from, to, .. } => [on(*from), on(to.place)],
        Durable::Destroy { from, .. } => [on(*from), None],
        Durable::SetTile { tile, .. } => [Some(*tile), None],
        _ => [None, None],
    };
    tiles.into_iter().flatten()
}

/// The target with its name as the database has it.
pub(super) fn key(target: &Target) -> Target {
    match target {
        Target::Id(id) => Target::Id(*id),
        Target::Name(name) => Target::Name(character_key(name)),
        Target::Actor(name) => Target::Actor(storable(name)),
    }
}

/// A character's name as the column `name_key` has it.
pub(super) fn character_key(name: &str) -> String {
    storable(&name_key(name))
}
