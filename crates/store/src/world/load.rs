//! Reading a world back.

use std::{collections::BTreeMap, fmt::Display};

use pampa_world::{
    Atlas, Finding, Outline, Placement, RegionArt, Source, Teleport, World, WorldFile,
};

use crate::{Store, StoreError, columns::from_columns, pool::Db};

from_columns! { WorldFile { path, content_type, encoding, immutable, body } }

impl Store {
    /// The version of the stored world, if there is one.
    pub async fn world_version(&self) -> Result<Option<String>, StoreError> {
        Ok(self.read("SELECT version FROM world", &[]).await?.pop())
    }

    pub(crate) async fn world_outline(&self) -> Result<Option<(String, Outline)>, StoreError> {
        let row: Option<(String, String)> =
            self.read("SELECT version, outline FROM world", &[]).await?.pop();
        row.map(|(version, json)| Ok((version, serde_json::from_str(&json).map_err(damaged)?)))
            .transpose()
    }

    /// The stored world without its art, if there is one.
    pub async fn load_world(&self) -> Result<Option<World>, StoreError> {
        let mut db = self.begin_reading().await?;
        let world = read_world(&mut db).await?;
        db.commit().await?;
        Ok(world)
    }

    /// The same, with every file that clients may ask for.
    pub async fn load_world_with_files(
        &self,
    ) -> Result<Option<(World, Vec<WorldFile>)>, StoreError> {
        let mut db = self.begin_reading().await?;
        let (world, files) = (read_world(&mut db).await?, read_files(&mut db).await?);
        db.commit().await?;
        Ok(world.map(|world| (world, files)))
    }

    /// The stored world as it was imported, if there is one.
    pub async fn load_source(&self) -> Result<Option<Source>, StoreError> {
        let mut db = self.begin_reading().await?;
        let Some(world) = read_world(&mut db).await? else { return Ok(None) };
        let placements = read_placements(&mut db).await?.into_iter().map(|(_, it)| it).collect();
        let paths: Vec<String> = db.all("SELECT file FROM regions ORDER BY id", &[]).await?;
        let atlas: String = db.one("SELECT atlas FROM world", &[]).await?;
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
        let json: Option<String> = self.read("SELECT findings FROM world", &[]).await?.pop();
        serde_json::from_str(json.as_deref().unwrap_or("[]")).map_err(damaged)
    }

    /// Every file that clients may ask for.
    pub async fn world_files(&self) -> Result<Vec<WorldFile>, StoreError> {
        read_files(&mut self.pool.acquire().await?).await
    }

    /// A transaction that sees one world throughout, even if an import commits meanwhile.
    pub(crate) async fn begin_reading(&self) -> Result<Db, StoreError> {
        let postgres = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
                        SET LOCAL idle_in_transaction_session_timeout = '60s'";
        let mut db = self.pool.acquire().await?;
        db.begin(None, if self.postgres { postgres } else { "BEGIN" }.into()).await?;
        Ok(db)
    }
}

pub(crate) async fn read_world(db: &mut Db) -> Result<Option<World>, StoreError> {
    let row: Option<(String, String, String)> =
        db.all("SELECT version, base, outline FROM world", &[]).await?.pop();
    let Some((version, base, outline)) = row else { return Ok(None) };
    let outline: Outline = serde_json::from_str(&outline).map_err(damaged)?;
    let mut world = outline.into_world(version, base);

    let tiles: Vec<Vec<u8>> = db.all("SELECT tiles FROM regions ORDER BY id", &[]).await?;
    if tiles.len() != world.regions.len() {
        return Err(damaged("its regions are not those of its maps"));
    }
    for (region, tiles) in world.regions.iter_mut().zip(tiles) {
        region.unpack(&tiles).map_err(damaged)?;
    }
    let read = "SELECT plane, x, y, direction, to_plane, to_x, to_y FROM teleports";
    for (from, direction, to) in db.all(read, &[]).await? {
        world.teleports.insert(Teleport::from_parts(from, direction), to);
    }
    Ok(Some(world))
}

/// Each with the id of the entity that was made from it.
pub(crate) async fn read_placements(db: &mut Db) -> Result<Vec<(i64, Placement)>, StoreError> {
    let read = "SELECT entity, kind, definition, amount, plane, x, y FROM placements ORDER BY id";
    db.all(read, &[]).await
}

async fn read_files(db: &mut Db) -> Result<Vec<WorldFile>, StoreError> {
    let read = "SELECT path, content_type, NULLIF(encoding, ''), immutable, body FROM world_files";
    db.all(read, &[]).await
}

pub(super) fn damaged(cause: impl Display) -> StoreError {
    StoreError::Damaged(format!("world: {cause}"))
}
