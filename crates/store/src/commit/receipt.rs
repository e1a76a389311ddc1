//! Reads what a commit touched, as it stands at the end.

use std::collections::BTreeSet;

use pampa_world::{Epoch, Instance, Inventory, ItemPlace, Kind, WorldRecord};
use sqlx::any::AnyRow;

use super::{
    items::{ITEM_COLUMNS, ItemRow},
    rows::Rows,
};
use crate::{
    Commit, GroundItem, LETTERS_READ, Notice, Operation, Receipt, StoreError, Stored, Verdict,
    columns::{Columns, from_columns},
    population::INSTANCE_COLUMNS,
    sql::{Script, ids, list, on_tiles, unexpired},
};

/// Returns the receipt as far as it is known without the answers.
pub(super) fn ask(
    script: &mut Script,
    commit: &Commit,
    rows: &Rows,
    verdicts: Vec<Verdict>,
) -> Receipt {
    let (own, others): (Vec<_>, Vec<_>) =
        rows.changes.notices.iter().partition(|(_, shard)| **shard == commit.shard);
    let notified = BTreeSet::from_iter(others.into_iter().map(|it| *it.1)).into_iter().collect();
    let notices = own.into_iter().map(|it| *it.0).collect();
    let mut receipt = Receipt { lane: commit.lane, notified, notices, ..Receipt::default() };
    let (mut sought, mut recipients, mut anchors) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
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
                Notice::Inventory(holder) => {
                    receipt.inventories.insert(holder, Inventory::default());
                    let is_hook = matches!(operation, Operation::Transact { .. });
                    recipients.extend((!is_hook).then_some(holder));
                }
                Notice::Ground(item, _) => _ = receipt.ground.insert(item, None),
                Notice::Tile(tile, _) => _ = receipt.tiles.insert(tile, None),
                Notice::Instance(plane, anchor) if rows.serves(anchor) => {
                    receipt.instances.insert(plane, None);
                    anchors.insert(anchor);
                }
                Notice::Instance(..) => {}
            }
        }
    }

    let mut read = Reader { script, unexpired: unexpired(commit.clock_ms) };
    if !receipt.regions.is_empty() {
        let regions = list(receipt.regions.iter().map(|(region, _)| region));
        read.contents(&format!("anchor IN ({regions})"), &format!("region IN ({regions})"));
        read.script.push(format_args!("SELECT name, value FROM counters WHERE name = 'release'"));
    }
    if !receipt.instances.is_empty() {
        let planes = format!("plane IN ({})", list(receipt.instances.keys()));
        read.contents(&planes, &format!("region IN ({}) AND {planes}", list(anchors)));
    }
    if !sought.is_empty() {
        read.entities(&format!("e.id IN ({})", ids(&sought)));
    }
    if !receipt.inventories.is_empty() {
        read.items(&format!("holder IN ({})", ids(receipt.inventories.keys())));
    }
    if !recipients.is_empty() {
        read.letters(&ids(&recipients));
    }
    if !receipt.ground.is_empty() {
        read.items(&format!("id IN ({}) AND holder IS NULL", ids(receipt.ground.keys())));
    }
    if !receipt.tiles.is_empty() {
        read.tiles(&on_tiles(receipt.tiles.keys()));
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

/// Each method reads the rows that meet a condition.
struct Reader<'a> {
    script: &'a mut Script,
    unexpired: String,
}

impl Reader<'_> {
    /// All that is in some regions or instances. `within` is on the columns `region` and `plane`.
    fn contents(&mut self, instances: &str, within: &str) {
        // First, so that the rest is whole for each that is found, though another shard opens it just now.
        self.script.push(format_args!(
            "SELECT 'instance', {INSTANCE_COLUMNS} FROM instances WHERE {instances}"
        ));
        let is_present = format!("(kind <> {} OR presence = 1)", Kind::Character as i32);
        let present = format!("SELECT id FROM entities WHERE {within} AND {is_present}");
        self.entities(&format!("e.{within} AND {is_present}"));
        self.items(within);
        self.items(&format!("holder IN ({present})"));
        self.tiles(within);
        self.letters(&present);
    }

    fn entities(&mut self, condition: &str) {
        self.script.push(format_args!(
            "SELECT 'entity', e.id, e.region, e.plane, e.x, e.y, e.heading, e.incarnation, 0, e.carried,
                    e.kind, e.name, e.definition, e.session, e.ended_session, e.presence, o.owner,
                    COALESCE(a.entity, 0)
             FROM entities e JOIN ownership o ON o.region = e.region
             LEFT JOIN set_aside a ON a.entity = e.id WHERE {condition}"
        ));
    }

    fn items(&mut self, condition: &str) {
        let unexpired = &self.unexpired;
        self.script.push(format_args!(
            "SELECT 'item', {ITEM_COLUMNS} FROM items WHERE {condition} AND {unexpired} ORDER BY id"
        ));
    }

    fn tiles(&mut self, condition: &str) {
        let unexpired = &self.unexpired;
        self.script.push(format_args!(
            "SELECT 'tile', plane, x, y, id, terrain, ground, feature, graphic, expires
             FROM live_tiles WHERE {condition} AND {unexpired}"
        ));
    }

    fn letters(&mut self, recipients: &str) {
        self.script.push(format_args!(
            "SELECT 'letter', recipient, id, sender, payload, bounce
             FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY recipient ORDER BY tries, number, id) AS place
                   FROM letters WHERE recipient IN ({recipients})) waiting
             WHERE place <= {LETTERS_READ} ORDER BY place"
        ));
    }
}

pub(super) fn fill(mut receipt: Receipt, found: &[AnyRow]) -> Result<Receipt, StoreError> {
    for mut row in found.iter().map(Columns::of) {
        match row.take::<String>()?.as_str() {
            "item" => {
                let ItemRow { item, expires_ms, place, version, dropped, .. } = row.take()?;
                match place {
                    ItemPlace::Held(holder) => {
                        // An instance's contents can hold an inventory that was also asked for by itself.
                        let inventory = receipt.inventories.entry(holder).or_default();
                        if inventory.items.last().is_none_or(|last| last.id < item.id) {
                            inventory.push(item, expires_ms);
                        }
                    }
                    ItemPlace::Ground(_, tile) => {
                        let lying = GroundItem { item, tile, expires_ms, version, dropped };
                        receipt.ground.insert(lying.item.id, Some(lying));
                    }
                }
            }
            "tile" => _ = receipt.tiles.insert(row.take()?, Some(row.take()?)),
            "letter" => receipt.letters.entry(row.take()?).or_default().push(row.take()?),
            "instance" => {
                let instance: Instance = row.take()?;
                receipt.instances.insert(instance.plane, Some(instance));
            }
            "release" => receipt.release = row.take()?,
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
