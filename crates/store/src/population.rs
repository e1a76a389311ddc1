//! The rows of regions and entities that are made outside any shard: by an import or an account.

use pampa_world::{EntityId, Kind, Layout, Placement, RegionId, Tile};
use sqlx::AssertSqlSafe;

use crate::{
    Store, StoreError, name_key, notice::insert_notices, pool::Db, sql::list, store::take_numbers,
};

const ROWS_PER_STATEMENT: usize = 200;
pub(crate) const INSTANCE_COLUMNS: &str =
    "plane, anchor, exit_plane, exit_x, exit_y, exit_region, empty_ms";

/// The right to drive a character, until its next login.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Login {
    pub session: u64,
    /// Where the character's row is. The owner of this region is the shard to attach to.
    pub region: RegionId,
}

impl Store {
    /// Makes the rows that shards need in an empty database, without storing a static world.
    pub async fn populate(&self, layout: &Layout, all: &[Placement]) -> Result<(), StoreError> {
        let mut tx = self.begin().await?;
        insert_regions(&mut tx, layout.regions()).await?;
        insert_placements(&mut tx, layout, all).await?;
        tx.commit().await
    }

    /// Makes a character whose account nobody can log in to.
    pub async fn create_character(
        &self,
        layout: &Layout,
        name: &str,
        tile: Tile,
    ) -> Result<EntityId, StoreError> {
        let mut tx = self.begin().await?;
        let id = insert_character(&mut tx, layout, name, tile, None).await?;
        let id = id.ok_or_else(|| StoreError::Damaged(format!("name, {name}, which is taken")))?;
        let insert = "INSERT INTO accounts (id, name, name_key, password) VALUES ($1, $2, $3, '')";
        tx.execute(insert, &[&id, &name, &name_key(name)]).await?;
        tx.commit().await?;
        Ok(id)
    }
}

/// The statements that delete entities with what they hold. Their letters go back to the senders.
pub(crate) fn delete_entities(gone: &str) -> String {
    let senders =
        format!("SELECT DISTINCT 0, sender, 0, 0, 0 FROM letters WHERE recipient IN ({gone})");
    format!(
        "DELETE FROM items WHERE holder IN ({gone});
         DELETE FROM notices WHERE kind = 0 AND subject IN ({gone});
         DELETE FROM entities WHERE id IN ({gone});
         DELETE FROM letters WHERE recipient IN ({gone})
             AND (bounce IS NOT NULL OR NOT EXISTS (SELECT 1 FROM entities WHERE id = letters.sender));
         {};
         UPDATE letters SET recipient = sender, sender = recipient, bounce = 0 WHERE recipient IN ({gone})",
        insert_notices(&senders)
    )
}

pub(crate) async fn insert_regions(
    db: &mut Db,
    regions: impl Iterator<Item = RegionId>,
) -> Result<(), StoreError> {
    let rows: Vec<[i64; 1]> = regions.map(|region| [region.0.into()]).collect();
    insert_numbers(db, "ownership (region)", &rows).await
}

/// Returns the first of their ids, which follow one another.
pub(crate) async fn insert_placements(
    db: &mut Db,
    layout: &Layout,
    placements: &[Placement],
) -> Result<i64, StoreError> {
    let first = take_numbers(db, "entity", placements.len()).await?;
    let (mut entities, mut items) = (Vec::new(), Vec::new());
    for (id, placement) in (first..).zip(placements) {
        let [region, plane, x, y] = place(layout, placement.tile)?;
        let definition = placement.definition.into();
        match placement.kind {
            Kind::Item => {
                items.push([id, placement.amount.into(), definition, region, plane, x, y])
            }
            kind => entities.push([id, kind as i64, definition, region, plane, x, y]),
        }
    }
    insert_numbers(db, "entities (id, kind, definition, region, plane, x, y)", &entities).await?;
    insert_numbers(db, "items (id, amount, definition, region, plane, x, y)", &items).await?;
    Ok(first)
}

/// Without an `account` it is to be the first of a new one. `None` if the name is taken.
pub(crate) async fn insert_character(
    db: &mut Db,
    layout: &Layout,
    name: &str,
    tile: Tile,
    account: Option<EntityId>,
) -> Result<Option<EntityId>, StoreError> {
    let id = EntityId(take_numbers(db, "entity", 1).await? as u64);
    let claim =
        "INSERT INTO characters (id, account, name_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    if db.execute(claim, &[&id, &account.unwrap_or(id), &name_key(name)]).await? == 0 {
        return Ok(None);
    }
    let insert = "INSERT INTO entities (name, id, kind, region, plane, x, y)
                  VALUES ($1, $2, $3, $4, $5, $6, $7)";
    let [region, plane, x, y] = place(layout, tile)?;
    db.execute(insert, &[&name, &id, &Kind::Character, &region, &plane, &x, &y]).await?;
    Ok(Some(id))
}

/// The columns region, plane, x and y.
pub(crate) fn place(layout: &Layout, tile: Tile) -> Result<[i64; 4], StoreError> {
    let outside = || StoreError::Damaged(format!("place, {tile}, which is in no region"));
    let region = layout.region_at(tile).ok_or_else(outside)?;
    Ok([region.0.into(), tile.plane.into(), tile.x.into(), tile.y.into()])
}

pub(crate) async fn insert_numbers<const N: usize>(
    db: &mut Db,
    into: &'static str,
    rows: &[[i64; N]],
) -> Result<(), StoreError> {
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        let values = list(chunk.iter().map(|row| format!("({})", list(row))));
        db.script(AssertSqlSafe(format!("INSERT INTO {into} VALUES {values}"))).await?;
    }
    Ok(())
}
