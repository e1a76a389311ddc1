//! Reads what a commit touched, as it stands at the end.

use std::collections::BTreeSet;

use pampa_world::{Epoch, ItemPlace, Kind, ShardId, WorldRecord};
use sqlx::any::AnyRow;

use super::{
    items::{ITEM_COLUMNS, ItemRow},
    rows::Rows,
};
use crate::{
    Commit, GroundItem, Notice, Operation, Receipt, StoreError, Stored, Verdict,
    columns::{Columns, from_columns},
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

from_columns! {
    Stored { row, kind, name, definition, session, ended_session, present, owner, is_set_aside }
}

fn entities(script: &mut Script, condition: &str) {
    script.push(format_args!(
        "SELECT 'entity', e.id, e.region, e.plane, e.x, e.y, e.heading, e.incarnation, 0, e.carried,
                e.kind, e.name, e.definition, e.session, e.ended_session, e.presence, o.owner,
                COALESCE(a.entity, 0)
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
    for mut row in found.iter().map(Columns::of) {
        match row.take::<String>()?.as_str() {
            "item" => {
                let ItemRow { item, place, version, dropped } = row.take()?;
                match place {
                    ItemPlace::Held(holder) => {
                        receipt.inventories.entry(holder).or_default().push(item)
                    }
                    ItemPlace::Ground(_, tile) => {
                        let lying = GroundItem { item, tile, version, dropped };
                        receipt.ground.insert(lying.item.id, Some(lying));
                    }
                }
            }
            "record" => receipt.records.push(row.take()?),
            "records" => receipt.records_up_to = row.take::<WorldRecord>()?.version,
            _ => {
                let mut stored: Stored = row.take()?;
                stored.present |= stored.kind != Kind::Character;
                receipt.entities.insert(stored.row.id, stored);
            }
        }
    }
    Ok(receipt)
}
