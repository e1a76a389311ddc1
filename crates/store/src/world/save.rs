//! Writing a world.

use pampa_world::{EntityId, Finding, Packed, Placement, Source, Tile, World, WorldFile};

use super::load::damaged;
use crate::{
    Store, StoreError,
    pool::Db,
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
        if !insert_first_world(&mut tx, source, &packed, findings).await? {
            return Ok(false);
        }
        tx.commit().await.map(|()| true)
    }
}

/// With all that it places. False if there is a world.
pub(crate) async fn insert_first_world(
    db: &mut Db,
    source: &Source,
    packed: &Packed,
    findings: &[Finding],
) -> Result<bool, StoreError> {
    if !insert_world(db, source, packed, findings).await? {
        return Ok(false);
    }
    insert_population(db, source, &vec![None; source.placements.len()]).await.map(|_| true)
}

/// Fills the static tables, and lists the regions as unowned. False if there is a world.
pub(super) async fn insert_world(
    db: &mut Db,
    source: &Source,
    packed: &Packed,
    findings: &[Finding],
) -> Result<bool, StoreError> {
    let insert =
        "INSERT INTO world (id, version, base, outline, atlas, findings) VALUES (1, $1, $1, $2, $3, $4)
                  ON CONFLICT DO NOTHING";
    let atlas = packed.atlas.as_deref().unwrap_or_default();
    let findings = serde_json::to_string(findings).map_err(damaged)?;
    if db.execute(insert, &[&packed.version, &packed.outline, &atlas, &findings]).await? == 0 {
        return Ok(false);
    }
    for (id, region) in (0_i64..).zip(&packed.regions) {
        let insert = "INSERT INTO regions (id, tiles, file) VALUES ($1, $2, $3)";
        db.execute(insert, &[&id, &region.tiles, &region.file]).await?;
    }
    for file in packed.files.values() {
        insert_file(db, file).await?;
    }
    insert_teleports(db, &source.world).await?;
    insert_regions(db, source.world.layout.regions()).await?;
    Ok(true)
}

pub(super) async fn insert_file(db: &mut Db, file: &WorldFile) -> Result<(), StoreError> {
    let WorldFile { path, content_type, encoding, immutable, body } = file;
    let insert = "INSERT INTO world_files (path, content_type, encoding, immutable, body)
                  VALUES ($1, $2, $3, $4, $5)";
    let encoding = encoding.as_deref().unwrap_or_default();
    db.execute(insert, &[path, content_type, &encoding, immutable, &&body[..]]).await.map(drop)
}

pub(super) async fn insert_teleports(db: &mut Db, world: &World) -> Result<(), StoreError> {
    let teleports = world.teleports.iter().map(|(from, &to)| {
        let (from, direction) = from.parts();
        let ([plane, x, y], [to_plane, to_x, to_y]) = (columns(from), columns(to));
        [plane, x, y, direction.into(), to_plane, to_x, to_y]
    });
    insert_numbers(db, "teleports", &teleports.collect::<Vec<_>>()).await
}

/// Lists the placements, and makes an entity for each that `existing` gives none. Returns those.
pub(super) async fn insert_population(
    db: &mut Db,
    source: &Source,
    existing: &[Option<i64>],
) -> Result<Vec<(EntityId, Placement)>, StoreError> {
    let all = source.placements.iter().zip(existing);
    let new = Vec::from_iter(all.clone().filter(|(_, id)| id.is_none()).map(|(&placed, _)| placed));
    let first = insert_placements(db, &source.world.layout, &new).await?;
    let mut last = first - 1;
    let rows = (0..).zip(all).map(|(id, (placed, entity))| {
        last += i64::from(entity.is_none());
        let (definition, [plane, x, y]) = (placed.definition.into(), columns(placed.tile));
        let (entity, amount) = (entity.unwrap_or(last), placed.amount.into());
        [id, entity, placed.kind as i64, definition, amount, plane, x, y]
    });
    insert_numbers(db, "placements", &Vec::from_iter(rows)).await?;
    Ok((first as u64..).map(EntityId).zip(new).collect())
}

fn columns(tile: Tile) -> [i64; 3] {
    [tile.plane.into(), tile.x.into(), tile.y.into()]
}
