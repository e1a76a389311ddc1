//! Reads what a commit touched, for its receipt.

use std::collections::BTreeSet;

use pampa_world::{Direction, EntityId, Epoch, Kind, RegionId, ShardId, Tile, Version};
use sqlx::{AnyConnection, AssertSqlSafe, Row as _, any::AnyRow};

use super::{items::notice, list, sites};
use crate::{
    Commit, Item, Lying, Notice, Operation, Receipt, Row, Spot, StoreError, Stored, Verdict,
    WorldRecord,
};

pub(super) async fn receipt(
    db: &mut AnyConnection,
    commit: &Commit,
    verdicts: Vec<Verdict>,
) -> Result<Receipt, StoreError> {
    let mut receipt = Receipt::default();
    let (mut rows, mut touched) = (BTreeSet::new(), BTreeSet::new());
    for (operation, verdict) in commit.operations.iter().zip(&verdicts) {
        match (operation, verdict) {
            (Operation::Load(wanted), _) => {
                loaded(db, commit.shard, wanted, &mut receipt).await?;
                touched.extend(receipt.entities.keys().copied().map(Notice::Inventory));
            }
            (Operation::Enter { entity, .. }, _) => {
                rows.insert(*entity);
                touched.insert(Notice::Inventory(*entity));
            }
            (Operation::Take(row), Verdict::Done) => _ = touched.insert(Notice::Inventory(row.id)),
            (Operation::Transact { changes, .. }, _) => {
                touched.extend(changes.iter().flat_map(sites).map(notice));
            }
            (Operation::Reread(notice), _) => _ = touched.insert(*notice),
            (_, Verdict::Found(entity)) => _ = rows.insert(*entity),
            _ => {}
        }
    }
    if !rows.is_empty() {
        entities(db, &format!("e.id IN ({})", list(rows)), &mut receipt).await?;
    }
    if !touched.is_empty() {
        let mut lying = Vec::new();
        for notice in touched {
            match notice {
                Notice::Inventory(holder) => _ = receipt.inventories.insert(holder, Vec::new()),
                Notice::Ground(item, _) => lying.push(item),
            }
        }
        receipt.ground.extend(lying.iter().map(|&item| (item, None)));
        let (holders, lying) = (list(receipt.inventories.keys()), list(lying));
        items(db, &format!("holder IN ({holders}) OR id IN ({lying})"), &mut receipt).await?;
    }
    if let Some(since) = commit.records_since {
        let read = "SELECT name, value, version FROM records WHERE version > $1";
        let rows: Vec<(String, String, i64)> =
            sqlx::query_as(read).bind(since as i64).fetch_all(db).await?;
        let record = |(name, value, version)| WorldRecord { name, value, version: version as u64 };
        receipt.records = rows.into_iter().map(record).collect();
    }
    Ok(Receipt { verdicts, ..receipt })
}

async fn loaded(
    db: &mut AnyConnection,
    shard: ShardId,
    wanted: &[(RegionId, Epoch)],
    receipt: &mut Receipt,
) -> Result<(), StoreError> {
    let read =
        "SELECT region, epoch FROM ownership WHERE owner = $1 AND loaded = 1 ORDER BY region";
    let owned: Vec<(i64, i64)> =
        sqlx::query_as(read).bind(shard.0 as i64).fetch_all(&mut *db).await?;
    receipt.regions = (owned.into_iter())
        .map(|(region, epoch)| (RegionId(region as u32), Epoch(epoch as u64)))
        .filter(|&(region, epoch)| wanted.contains(&(region, Epoch(epoch.0 - 1))))
        .collect();
    let regions = list(receipt.regions.iter().map(|(region, _)| region));
    let character = Kind::Character as i64;
    let present = format!("e.region IN ({regions}) AND (e.kind <> {character} OR e.presence = 1)");
    entities(db, &present, receipt).await?;
    items(db, &format!("region IN ({regions})"), receipt).await
}

async fn entities(
    db: &mut AnyConnection,
    condition: &str,
    receipt: &mut Receipt,
) -> Result<(), StoreError> {
    let read = format!(
        "SELECT e.id, e.kind, e.name, e.definition, e.region, e.plane, e.x, e.y, e.heading,
                e.incarnation, e.presence, e.session, e.carried, o.owner
         FROM entities e JOIN ownership o ON o.region = e.region WHERE {condition}"
    );
    for row in sqlx::raw_sql(AssertSqlSafe(read)).fetch_all(&mut *db).await? {
        let number = |column: &str| row.try_get::<i64, _>(column);
        let id = EntityId(number("id")? as u64);
        let damaged = |_| StoreError::Damaged(format!("entity, {id}"));
        let kind = Kind::try_from(number("kind")? as i32).map_err(damaged)?;
        let spot = Spot {
            version: Version { incarnation: number("incarnation")? as u64, counter: 0 },
            region: RegionId(number("region")? as u32),
            tile: tile(&row)?,
            heading: Direction::try_from(number("heading")? as i32).map_err(damaged)?,
        };
        let carried = row.try_get::<Option<Vec<u8>>, _>("carried")?.unwrap_or_default().into();
        let stored = Stored {
            row: Row { id, spot, carried },
            kind,
            name: row.try_get("name")?,
            definition: number("definition")? as u32,
            session: number("session")? as u64,
            present: kind != Kind::Character || number("presence")? > 0,
            owner: ShardId(number("owner")? as u64),
        };
        receipt.entities.insert(id, stored);
    }
    Ok(())
}

async fn items(
    db: &mut AnyConnection,
    condition: &str,
    receipt: &mut Receipt,
) -> Result<(), StoreError> {
    let read = format!(
        "SELECT id, definition, amount, state, version, holder, plane, x, y FROM items
         WHERE {condition} ORDER BY id"
    );
    for row in sqlx::raw_sql(AssertSqlSafe(read)).fetch_all(db).await? {
        let number = |column: &str| row.try_get::<i64, _>(column);
        let item = Item {
            id: EntityId(number("id")? as u64),
            definition: number("definition")? as u32,
            amount: number("amount")? as u32,
            state: row.try_get("state")?,
        };
        if let Some(holder) = row.try_get::<Option<i64>, _>("holder")? {
            // An inventory that was not asked for would have only this item of all that it holds.
            if let Some(inventory) = receipt.inventories.get_mut(&EntityId(holder as u64)) {
                inventory.push(item);
            }
        } else {
            let lying = Lying { tile: tile(&row)?, version: number("version")? as u64, item };
            receipt.ground.insert(lying.item.id, Some(lying));
        }
    }
    Ok(())
}

fn tile(row: &AnyRow) -> Result<Tile, sqlx::Error> {
    let number = |column: &str| row.try_get::<i64, _>(column);
    Ok(Tile::new(number("plane")? as u32, number("x")? as i32, number("y")? as i32))
}
