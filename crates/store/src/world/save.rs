//! Writing a world.

use pampa_world::{Finding, Packed, Source};

use super::{columns, load::damaged};
use crate::pool::Db;
use crate::{
    Store, StoreError,
    population::{insert_numbers, insert_placements, insert_regions},
};

impl Store {
    /// Stores the database's first world, all or nothing. False if it has one, which it keeps.
    pub async fn save_world(&self, source: &Source) -> Result<bool, StoreError> {
        self.save_world_with(source, &[]).await
    }

    /// The same, keeping `findings` for [`Store::world_findings`].
    pub async fn save_world_with(
        &self,
        source: &Source,
        findings: &[Finding],
    ) -> Result<bool, StoreError> {
        let packed = source.pack();
        let mut tx = self.begin_import().await?;
        if !insert_world(&mut tx, source, &packed, findings).await? {
            return Ok(false);
        }
        insert_regions(&mut tx, &source.world.layout).await?;
        insert_population(&mut tx, source, &vec![None; source.placements.len()]).await?;
        tx.commit().await?;
        Ok(true)
    }
}

/// Fills the static tables. False if they hold a world.
pub(super) async fn insert_world(
    db: &mut Db,
    source: &Source,
    packed: &Packed,
    findings: &[Finding],
) -> Result<bool, StoreError> {
    let insert =
        "INSERT INTO world (id, version, outline, atlas, findings) VALUES (1, $1, $2, $3, $4)
                  ON CONFLICT DO NOTHING";
    let atlas = packed.atlas.as_deref().unwrap_or_default();
    let query = sqlx::query(insert).bind(&packed.version).bind(&packed.outline).bind(atlas);
    let query = query.bind(serde_json::to_string(findings).map_err(damaged)?);
    if query.execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(false);
    }
    for (id, region) in (0_i64..).zip(&packed.regions) {
        let insert = sqlx::query("INSERT INTO regions (id, tiles, file) VALUES ($1, $2, $3)");
        insert.bind(id).bind(&region.tiles).bind(&region.file).execute(&mut *db).await?;
    }
    for file in packed.files.values() {
        let insert = "INSERT INTO world_files (path, content_type, encoding, immutable, body)
                      VALUES ($1, $2, $3, $4, $5)";
        sqlx::query(insert)
            .bind(&file.path)
            .bind(&file.content_type)
            .bind(file.encoding.as_deref().unwrap_or_default())
            .bind(i64::from(file.immutable))
            .bind(&file.body[..])
            .execute(&mut *db)
            .await?;
    }
    let teleports = source.world.teleports.iter().map(|(from, &to)| {
        let (from, direction) = from.parts();
        let ([plane, x, y], [to_plane, to_x, to_y]) = (columns(from), columns(to));
        [plane, x, y, direction.into(), to_plane, to_x, to_y]
    });
    insert_numbers(db, "teleports", &teleports.collect::<Vec<_>>()).await?;
    Ok(true)
}

/// Lists the placements, and makes an entity for each that `existing` gives none.
pub(super) async fn insert_population(
    db: &mut Db,
    source: &Source,
    existing: &[Option<i64>],
) -> Result<(), StoreError> {
    let all = source.placements.iter().zip(existing);
    let new = Vec::from_iter(all.clone().filter(|(_, id)| id.is_none()).map(|(&placed, _)| placed));
    let mut last = insert_placements(db, &source.world.layout, &new).await? - 1;
    let rows = (0..).zip(all).map(|(id, (placed, entity))| {
        last += i64::from(entity.is_none());
        let (definition, [plane, x, y]) = (placed.definition.into(), columns(placed.tile));
        [
            id,
            entity.unwrap_or(last),
            placed.kind as i64,
            definition,
            placed.amount.into(),
            plane,
            x,
            y,
        ]
    });
    insert_numbers(db, "placements", &Vec::from_iter(rows)).await
}
