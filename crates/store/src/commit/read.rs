//! A commit's first round trip: it locks and reads the rows that its operations depend on.
//!
//! All shards lock in one order, so that they cannot deadlock: the lane, regions, entities, items
//! on the ground, and counters. An entity's row stands for its inventory.

use std::collections::BTreeSet;

use pampa_world::{Durable, EntityId, ItemPlace, RegionId, Target};
use sqlx::any::AnyRow;

use super::{
    items::{ITEM_COLUMNS, places},
    rows::{Rows, key},
};
use crate::{
    Commit, Notice, Operation, StoreError,
    columns::Columns,
    sql::{Script, ids, list},
};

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
                self.regions.extend(last_seen.map(|position| position.region));
                self.asks_owners = true;
            }
            Operation::Leave { row, .. } | Operation::Take(row) => _ = self.entities.insert(row.id),
            Operation::Transact { row, changes } => {
                self.entities.insert(row.id);
                self.regions.insert(row.position.region);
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
        for (item, place) in places(change) {
            match place {
                ItemPlace::Held(holder) => {
                    self.entities.insert(holder) | self.holders.insert(holder)
                }
                ItemPlace::Ground(region, _) => {
                    self.ground.insert(item) | self.regions.insert(region)
                }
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
            "SELECT 'entity', id, kind, definition, region, plane, x, y, heading, saved_incarnation,
                    saved_counter, incarnation, presence, session, ended_session, NULL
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
    for mut row in found.iter().map(Columns::of) {
        match row.take::<String>()?.as_str() {
            "lane" => lane = Some(LaneRow { commits: row.take()?, outcomes: row.take()? }),
            "region" => _ = rows.regions.insert(row.take()?, row.take()?),
            "shard" => _ = rows.leases.insert(row.take()?),
            "entity" => _ = rows.entities.insert(row.take()?, row.take()?),
            "item" => rows.items.insert_read(row.take()?),
            "eviction" => rows.last_eviction = row.take()?,
            "record" => rows.last_record = row.take()?,
            "version" => _ = rows.record_versions.insert(row.take()?, row.take()?),
            "account" => _ = rows.accounts.insert(row.take()?, row.take()?),
            _ => _ = rows.found.insert(row.take()?),
        }
    }
    Ok((lane, rows))
}
