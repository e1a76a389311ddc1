//! A commit's first round trip: it locks and reads the rows that its operations depend on.
//!
//! All shards lock in one order, so that they cannot deadlock: the lane, regions, entities, items
//! on the ground, and counters. An entity's row stands for its inventory.

use std::collections::BTreeSet;

use pampa_world::{Direction, EntityId, Epoch, Kind, RegionId, ShardId, Tile, Version};
use sqlx::{Row as _, any::AnyRow};

use super::{
    items::{ItemRow, sites},
    rows::{EntityRow, Presence, Region, Rows, key},
};
use crate::{
    Commit, Durable, Item, Notice, Operation, Site, Spot, StoreError, Target,
    sql::{Script, ids, list},
};

pub(super) const ITEM_COLUMNS: &str =
    "id, definition, amount, state, version, holder, region, plane, x, y, dropped";

/// What the lane's last commit left.
pub(super) struct LaneRow {
    pub commits: u64,
    pub outcomes: String,
}

#[derive(Default)]
struct Needs<'a> {
    loading: BTreeSet<RegionId>,
    giving: BTreeSet<RegionId>,
    entities: BTreeSet<EntityId>,
    holders: BTreeSet<EntityId>,
    ground: BTreeSet<EntityId>,
    /// Those whose owner matters, besides the entities' own.
    regions: BTreeSet<RegionId>,
    asks_owners: bool,
    records: BTreeSet<&'a str>,
    banned: BTreeSet<String>,
    sought_names: BTreeSet<String>,
    sought_ids: BTreeSet<EntityId>,
}

impl<'a> Needs<'a> {
    fn add(&mut self, operation: &'a Operation) {
        match operation {
            Operation::Load(regions) => self.loading.extend(regions.iter().map(|it| it.0)),
            Operation::Give { regions, rows, .. } => {
                self.giving.extend(regions);
                self.entities.extend(rows.iter().map(|row| row.id));
            }
            Operation::Save(rows) => self.entities.extend(rows.iter().map(|row| row.id)),
            Operation::Enter { entity, last_seen, .. } => {
                self.entities.insert(*entity);
                self.regions.extend(last_seen.map(|spot| spot.region));
                self.asks_owners = true;
            }
            Operation::Leave { row, .. } | Operation::Take(row) => _ = self.entities.insert(row.id),
            Operation::Transact { row, changes } => {
                self.entities.insert(row.id);
                self.regions.insert(row.spot.region);
                changes.iter().for_each(|change| self.add_change(change));
            }
            Operation::Expire { item, region, .. } => {
                self.ground.insert(*item);
                self.regions.insert(*region);
                self.asks_owners = true;
            }
            Operation::Reread(notice) => {
                match *notice {
                    Notice::Inventory(holder) => self.entities.insert(holder),
                    Notice::Ground(item, region) => {
                        self.ground.insert(item) | self.regions.insert(region)
                    }
                };
                self.asks_owners = true;
            }
            Operation::Locate(Target::Id(id)) => _ = self.sought_ids.insert(*id),
            Operation::Locate(Target::Name(name)) => _ = self.sought_names.insert(key(name)),
        }
    }

    fn add_change(&mut self, change: &'a Durable) {
        for (item, site) in sites(change) {
            match site {
                Site::Held(holder) => self.entities.insert(holder) | self.holders.insert(holder),
                Site::Ground(region, _) => self.ground.insert(item) | self.regions.insert(region),
            };
            self.asks_owners = true;
        }
        match change {
            Durable::SetRecord { name, .. } => _ = self.records.insert(name),
            Durable::Ban { name, .. } => _ = self.banned.insert(key(name)),
            _ => {}
        }
    }
}

/// The first column of each row says which statement it answers.
pub(super) fn ask(script: &mut Script, commit: &Commit, operations: &[Operation]) {
    let mut needs = Needs::default();
    operations.iter().for_each(|operation| needs.add(operation));
    let (dialect, lock) = (script.dialect, script.dialect.lock());
    let (shard, lane) = (commit.shard, commit.lane as u8);
    script.push(format_args!(
        "SELECT 'lane', commits, outcomes FROM lanes WHERE shard = {shard} AND lane = {lane} {lock}"
    ));
    if !needs.loading.is_empty() {
        let regions = list(&needs.loading);
        script.push(format_args!(
            "SELECT 'region', region, owner, epoch, loaded FROM ownership
             WHERE region IN ({regions}) ORDER BY region {lock};
             SELECT 'shard', id FROM shards"
        ));
    }
    let mut entities = ids(&needs.entities);
    if !needs.banned.is_empty() {
        let names = list(needs.banned.iter().map(|name| dialect.text(name)));
        entities = format!(
            "SELECT id FROM entities WHERE id IN ({entities})
             UNION SELECT id FROM accounts WHERE name_key IN ({names})"
        );
    }
    if !needs.giving.is_empty() {
        // Every character that goes with the regions is written, saved or not.
        entities = format!(
            "SELECT id FROM entities WHERE id IN ({entities})
             UNION SELECT id FROM entities WHERE region IN ({}) AND presence = 1",
            list(&needs.giving)
        );
    }
    if !needs.entities.is_empty() || !needs.giving.is_empty() {
        script.push(format_args!(
            "SELECT 'entity', id, kind, definition, region, plane, x, y, heading, incarnation,
                    saved_incarnation, saved_counter, presence, session, ended_session
             FROM entities WHERE id IN ({entities}) ORDER BY id {lock}"
        ));
    }
    if !needs.ground.is_empty() {
        let ground = ids(&needs.ground);
        script.push(format_args!(
            "SELECT 'item', {ITEM_COLUMNS} FROM items
             WHERE id IN ({ground}) AND holder IS NULL ORDER BY id {lock}"
        ));
    }
    if !needs.holders.is_empty() {
        let holders = ids(&needs.holders);
        script.push(format_args!(
            "SELECT 'item', {ITEM_COLUMNS} FROM items WHERE holder IN ({holders})"
        ));
    }
    if needs.asks_owners {
        let regions = list(&needs.regions);
        script.push(format_args!(
            "SELECT 'region', region, owner, epoch, loaded FROM ownership WHERE region IN ({regions})
             UNION ALL SELECT 'region', region, owner, epoch, loaded FROM ownership
             WHERE region IN (SELECT region FROM entities WHERE id IN ({entities}))"
        ));
    }
    // A counter stays locked until the commit, so its numbers become visible in their order.
    let counters = [("'eviction'", needs.banned.len()), ("'record'", needs.records.len())];
    for (name, _) in counters.into_iter().filter(|&(_, wanted)| wanted > 0) {
        script.push(format_args!("SELECT name, value FROM counters WHERE name = {name} {lock}"));
    }
    if !needs.records.is_empty() {
        let names = list(needs.records.iter().map(|name| dialect.text(name)));
        script.push(format_args!(
            "SELECT 'version', name, version FROM records WHERE name IN ({names}) AND value <> ''"
        ));
    }
    needs.sought_names.append(&mut needs.banned);
    if !needs.sought_names.is_empty() {
        let names = list(needs.sought_names.iter().map(|name| dialect.text(name)));
        script.push(format_args!(
            "SELECT 'account', name_key, id FROM accounts WHERE name_key IN ({names})"
        ));
    }
    if !needs.sought_ids.is_empty() {
        let sought = ids(&needs.sought_ids);
        script.push(format_args!("SELECT 'found', id FROM entities WHERE id IN ({sought})"));
    }
}

/// There is no lane if the shard has lost its lease.
pub(super) fn rows(
    commit: &Commit,
    found: &[AnyRow],
) -> Result<(Option<LaneRow>, Rows), StoreError> {
    let (mut lane, mut rows) = (None, Rows::new(commit));
    for row in found {
        let number = |column: usize| row.try_get::<i64, _>(column).map(|number| number as u64);
        match row.try_get::<String, _>(0)?.as_str() {
            "lane" => lane = Some(LaneRow { commits: number(1)?, outcomes: row.try_get(2)? }),
            "region" => {
                let (owner, epoch) = (ShardId(number(2)?), Epoch(number(3)?));
                let region = Region { owner, epoch, is_loaded: number(4)? != 0 };
                rows.regions.insert(RegionId(number(1)? as u32), region);
            }
            "shard" => _ = rows.leases.insert(ShardId(number(1)?)),
            "entity" => {
                let version = Version { incarnation: number(10)?, counter: number(11)? };
                let entity = EntityRow {
                    kind: kind(row, 2)?,
                    definition: number(3)? as u32,
                    spot: spot(row, 4, version)?,
                    incarnation: number(9)?,
                    presence: Presence(number(12)?),
                    session: number(13)?,
                    ended_session: number(14)?,
                    carried: None,
                };
                rows.entities.insert(EntityId(number(1)?), entity);
            }
            "item" => rows.items.insert_read(item(row)?),
            "eviction" => rows.last_eviction = number(1)?,
            "record" => rows.last_record = number(1)?,
            "version" => _ = rows.record_versions.insert(row.try_get(1)?, number(2)?),
            "account" => _ = rows.accounts.insert(row.try_get(1)?, EntityId(number(2)?)),
            _ => _ = rows.found.insert(EntityId(number(1)?)),
        }
    }
    Ok((lane, rows))
}

/// Reads [`ITEM_COLUMNS`], from the second column on.
pub(super) fn item(row: &AnyRow) -> Result<ItemRow, StoreError> {
    let number = |column: usize| row.try_get::<i64, _>(column);
    let item = Item {
        id: EntityId(number(1)? as u64),
        definition: number(2)? as u32,
        amount: number(3)? as u32,
        state: row.try_get(4)?,
    };
    let site = match row.try_get::<Option<i64>, _>(6)? {
        Some(holder) => Site::Held(EntityId(holder as u64)),
        None => Site::Ground(RegionId(number(7)? as u32), tile(row, 8)?),
    };
    let dropped = row.try_get::<Option<i64>, _>(11)?.map(|at| at as u64);
    Ok(ItemRow { item, site, version: number(5)? as u64, dropped })
}

pub(super) fn kind(row: &AnyRow, column: usize) -> Result<Kind, StoreError> {
    let kind = Kind::try_from(row.try_get::<i64, _>(column)? as i32);
    kind.map_err(|_| StoreError::Damaged("kind of entity".into()))
}

/// Reads region, plane, x, y and heading, from the column `first` on.
pub(super) fn spot(row: &AnyRow, first: usize, version: Version) -> Result<Spot, StoreError> {
    let heading = Direction::try_from(row.try_get::<i64, _>(first + 4)? as i32);
    Ok(Spot {
        version,
        region: RegionId(row.try_get::<i64, _>(first)? as u32),
        tile: tile(row, first + 1)?,
        heading: heading.map_err(|_| StoreError::Damaged("heading".into()))?,
    })
}

fn tile(row: &AnyRow, first: usize) -> Result<Tile, sqlx::Error> {
    let number = |offset: usize| row.try_get::<i64, _>(first + offset);
    Ok(Tile::new(number(0)? as u32, number(1)? as i32, number(2)? as i32))
}
