//! Reads what a commit touched, as it stands at the end.

use std::collections::BTreeSet;

use pampa_world::{EntityId, Epoch, Kind, ShardId, Version};
use sqlx::{Row as _, any::AnyRow};

use super::{
    items::ItemRow,
    read::{self, ITEM_COLUMNS},
    rows::Rows,
};
use crate::{
    Commit, Lying, Notice, Operation, Receipt, Row, Site, StoreError, Stored, Verdict, WorldRecord,
    sql::{Script, ids, list},
};

/// Returns the receipt as far as it is known without the answers.
pub(super) fn ask(
    script: &mut Script,
    commit: &Commit,
    rows: &Rows,
    verdicts: Vec<Verdict>,
) -> Receipt {
    let notified: BTreeSet<ShardId> = rows.changes.notices.values().copied().collect();
    let notified = notified.into_iter().collect();
    let mut receipt = Receipt { lane: commit.lane, notified, ..Receipt::default() };
    let mut sought = BTreeSet::new();
    for (operation, verdict) in commit.operations.iter().zip(&verdicts) {
        match (operation, verdict) {
            (Operation::Load(wanted), _) => {
                let next = wanted.iter().map(|&(region, epoch)| (region, Epoch(epoch.0 + 1)));
                let got =
                    next.filter(|&(it, epoch)| rows.serves(it) && rows.regions[&it].epoch == epoch);
                receipt.regions = got.collect();
                receipt.regions.sort_unstable();
            }
            (Operation::Enter { entity, .. }, _) | (_, Verdict::Found(entity)) => {
                sought.insert(*entity);
            }
            (Operation::Take(_), Verdict::Stale) => continue,
            _ => {}
        }
        for notice in operation.reads() {
            match notice {
                Notice::Inventory(holder) => _ = receipt.inventories.insert(holder, Vec::new()),
                Notice::Ground(item, _) => _ = receipt.ground.insert(item, None),
            }
        }
    }

    if !receipt.regions.is_empty() {
        let regions = list(receipt.regions.iter().map(|(region, _)| region));
        let character = Kind::Character as i32;
        let present =
            format!("e.region IN ({regions}) AND (e.kind <> {character} OR e.presence = 1)");
        entities(script, &present);
        items(script, &format!("region IN ({regions})"));
        items(script, &format!("holder IN (SELECT id FROM entities e WHERE {present})"));
    }
    if !sought.is_empty() {
        entities(script, &format!("e.id IN ({})", ids(&sought)));
    }
    if !receipt.inventories.is_empty() {
        items(script, &format!("holder IN ({})", ids(receipt.inventories.keys())));
    }
    if !receipt.ground.is_empty() {
        items(script, &format!("id IN ({}) AND holder IS NULL", ids(receipt.ground.keys())));
    }
    if let Some(since) = commit.records_since {
        // One statement, so that the counter is of the same moment as the records.
        script.push(format_args!(
            "SELECT 'record', name, value, version FROM records WHERE version > {since}
             UNION ALL SELECT 'records', '', '', value FROM counters WHERE name = 'record'"
        ));
    }
    Receipt { left_over: commit.operations[verdicts.len()..].to_vec(), verdicts, ..receipt }
}

fn entities(script: &mut Script, condition: &str) {
    script.push(format_args!(
        "SELECT 'entity', e.id, e.kind, e.name, e.definition, e.region, e.plane, e.x, e.y, e.heading,
                e.incarnation, e.presence, e.session, e.ended_session, e.carried, o.owner, a.entity
         FROM entities e JOIN ownership o ON o.region = e.region
         LEFT JOIN set_aside a ON a.entity = e.id WHERE {condition}"
    ));
}

fn items(script: &mut Script, condition: &str) {
    script.push(format_args!(
        "SELECT 'item', {ITEM_COLUMNS} FROM items WHERE {condition} ORDER BY id"
    ));
}

pub(super) fn fill(mut receipt: Receipt, found: &[AnyRow]) -> Result<Receipt, StoreError> {
    for row in found {
        match row.try_get::<String, _>(0)?.as_str() {
            "item" => {
                let ItemRow { item, site, version, dropped } = read::item(row)?;
                match site {
                    Site::Held(holder) => receipt.inventories.entry(holder).or_default().push(item),
                    Site::Ground(_, tile) => {
                        receipt
                            .ground
                            .insert(item.id, Some(Lying { item, tile, version, dropped }));
                    }
                }
            }
            "record" => {
                let version = row.try_get::<i64, _>(3)? as u64;
                receipt.records.push(WorldRecord {
                    name: row.try_get(1)?,
                    value: row.try_get(2)?,
                    version,
                });
            }
            "records" => receipt.records_up_to = row.try_get::<i64, _>(3)? as u64,
            _ => {
                let stored = stored(row)?;
                receipt.entities.insert(stored.row.id, stored);
            }
        }
    }
    Ok(receipt)
}

fn stored(row: &AnyRow) -> Result<Stored, StoreError> {
    let number = |column: usize| row.try_get::<i64, _>(column).map(|number| number as u64);
    let kind = read::kind(row, 2)?;
    let spot = read::spot(row, 5, Version { incarnation: number(10)?, counter: 0 })?;
    let carried = row.try_get::<Option<Vec<u8>>, _>(14)?.unwrap_or_default().into();
    Ok(Stored {
        row: Row { id: EntityId(number(1)?), spot, carried },
        kind,
        name: row.try_get(3)?,
        definition: number(4)? as u32,
        session: number(12)?,
        ended_session: number(13)?,
        present: kind != Kind::Character || number(11)? > 0,
        owner: ShardId(number(15)?),
        is_set_aside: row.try_get::<Option<i64>, _>(16)?.is_some(),
    })
}
