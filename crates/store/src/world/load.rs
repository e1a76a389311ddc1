//! Reading a world back.

use std::{collections::BTreeMap, fmt::Display};

use pampa_world::{
    Atlas, Finding, Kind, Outline, Placement, RegionArt, Source, Teleport, World, WorldFile,
};

use super::tile;
use crate::pool::Db;
use crate::{Store, StoreError};

type FileRow = (String, String, String, i64, Vec<u8>);
type SevenNumbers = (i64, i64, i64, i64, i64, i64, i64);

impl Store {
    /// The version of the stored world, if there is one.
    pub async fn world_version(&self) -> Result<Option<String>, StoreError> {
        Ok(sqlx::query_scalar("SELECT version FROM world").fetch_optional(self.any()).await?)
    }

    /// The stored world without its art, if there is one.
    pub async fn load_world(&self) -> Result<Option<World>, StoreError> {
        let mut db = self.begin_reading().await?;
        let world = read_world(&mut db).await?;
        db.commit().await?;
        Ok(world)
    }

    /// The stored world as it was imported, if there is one.
    pub async fn load_source(&self) -> Result<Option<Source>, StoreError> {
        let mut db = self.begin_reading().await?;
        let Some(world) = read_world(&mut db).await? else { return Ok(None) };
        let placements = read_placements(&mut db).await?.into_iter().map(|(_, it)| it).collect();
        let paths: Vec<String> =
            sqlx::query_scalar("SELECT file FROM regions ORDER BY id").fetch_all(&mut db).await?;
        let atlas: String =
            sqlx::query_scalar("SELECT atlas FROM world").fetch_one(&mut db).await?;
        let files: BTreeMap<_, _> =
            read_files(&mut db).await?.into_iter().map(|file| (file.path.clone(), file)).collect();
        drop(db);

        let file = |path: &String| files.get(path).ok_or_else(|| damaged(format!("no {path}")));
        let art = paths.iter().map(|path| RegionArt::unpack(file(path)?).map_err(damaged));
        let mut source =
            Source { world, placements, art: art.collect::<Result<_, _>>()?, atlas: None };
        if !atlas.is_empty() {
            let json = file(&atlas)?.content().map_err(damaged)?;
            let mut atlas: Atlas = serde_json::from_slice(&json).map_err(damaged)?;
            for graphic in atlas.graphics.values() {
                atlas.images.insert(graphic.image.clone(), file(&graphic.image)?.body.clone());
            }
            source.atlas = Some(atlas);
        }
        Ok(Some(source))
    }

    /// What the stored world's import moved, dropped or ignored.
    pub async fn world_findings(&self) -> Result<Vec<Finding>, StoreError> {
        let read = sqlx::query_scalar("SELECT findings FROM world");
        let json: Option<String> = read.fetch_optional(self.any()).await?;
        serde_json::from_str(json.as_deref().unwrap_or("[]")).map_err(damaged)
    }

    /// Every file that clients may ask for.
    pub async fn world_files(&self) -> Result<Vec<WorldFile>, StoreError> {
        read_files(&mut self.pool.acquire().await?).await
    }

    /// The file that clients ask for as `/world/<path>`.
    pub async fn world_file(&self, path: &str) -> Result<Option<WorldFile>, StoreError> {
        let read =
            "SELECT path, content_type, encoding, immutable, body FROM world_files WHERE path = $1";
        Ok(sqlx::query_as(read).bind(path).fetch_optional(self.any()).await?.map(world_file))
    }

    /// A transaction that sees one world throughout, even if an import commits meanwhile.
    pub(super) async fn begin_reading(&self) -> Result<Db, StoreError> {
        let postgres = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
                        SET LOCAL idle_in_transaction_session_timeout = '60s'";
        let mut db = self.pool.acquire().await?;
        db.begin(None, if self.postgres { postgres } else { "BEGIN" }.into()).await?;
        Ok(db)
    }
}

pub(super) async fn read_world(db: &mut Db) -> Result<Option<World>, StoreError> {
    let read = sqlx::query_as("SELECT version, outline FROM world");
    let row: Option<(String, String)> = read.fetch_optional(&mut *db).await?;
    let Some((version, outline)) = row else { return Ok(None) };
    let outline: Outline = serde_json::from_str(&outline).map_err(damaged)?;
    let mut world = outline.into_world(version);

    let tiles: Vec<Vec<u8>> =
        sqlx::query_scalar("SELECT tiles FROM regions ORDER BY id").fetch_all(&mut *db).await?;
    if tiles.len() != world.regions.len() {
        return Err(damaged("its regions are not those of its maps"));
    }
    for (region, tiles) in world.regions.iter_mut().zip(tiles) {
        region.unpack(&tiles).map_err(damaged)?;
    }
    let read = "SELECT plane, x, y, direction, to_plane, to_x, to_y FROM teleports";
    let rows: Vec<SevenNumbers> = sqlx::query_as(read).fetch_all(db).await?;
    for (plane, x, y, direction, to_plane, to_x, to_y) in rows {
        let from = Teleport::from_parts(tile(plane, x, y), direction as i32);
        world.teleports.insert(from, tile(to_plane, to_x, to_y));
    }
    Ok(Some(world))
}

/// Each with the id of the entity that was made from it.
pub(super) async fn read_placements(db: &mut Db) -> Result<Vec<(i64, Placement)>, StoreError> {
    let read = "SELECT entity, kind, definition, amount, plane, x, y FROM placements ORDER BY id";
    let rows: Vec<SevenNumbers> = sqlx::query_as(read).fetch_all(db).await?;
    let placement = |(entity, kind, definition, amount, plane, x, y): SevenNumbers| {
        let kind = Kind::try_from(kind as i32).map_err(damaged)?;
        let (definition, amount) = (definition as u32, amount as u32);
        Ok((entity, Placement { kind, definition, amount, tile: tile(plane, x, y) }))
    };
    rows.into_iter().map(placement).collect()
}

async fn read_files(db: &mut Db) -> Result<Vec<WorldFile>, StoreError> {
    let read = "SELECT path, content_type, encoding, immutable, body FROM world_files";
    Ok(sqlx::query_as(read).fetch_all(db).await?.into_iter().map(world_file).collect())
}

fn world_file((path, content_type, encoding, immutable, body): FileRow) -> WorldFile {
    let encoding = Some(encoding).filter(|encoding| !encoding.is_empty());
    WorldFile { path, content_type, encoding, immutable: immutable != 0, body: body.into() }
}

pub(super) fn damaged(cause: impl Display) -> StoreError {
    StoreError::Damaged(format!("world: {cause}"))
}
