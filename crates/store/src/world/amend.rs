//! Changing a world in which everything keeps its place, while shards may be running on it.
//!
//! Shards move their own characters and creatures out of new walls. All else is done here, each
//! write only if its row is still as it was read.

use std::collections::{BTreeSet, HashSet};

use pampa_world::{EntityId, Finding, Kind, Packed, Source, Tile};
use sqlx::AssertSqlSafe;

use super::{
    load::damaged,
    relocate::{Changes, Thing},
    save::{insert_file, insert_population, insert_teleports},
    survey::Survey,
};
use crate::{
    Notice, StoreError,
    notice::insert_notices,
    pool::Db,
    population::{delete_entities, insert_regions, place},
    sql::{Dialect, Script, list, lock_all_advisory, on_tiles},
};

pub(crate) struct Amendment<'a> {
    source: &'a Source,
    packed: Packed,
    survey: Survey,
}

impl<'a> Amendment<'a> {
    pub async fn plan(db: &mut Db, source: &'a Source, packed: Packed) -> Result<Self, StoreError> {
        let survey = Survey::take(db, source, &packed, true).await?;
        Ok(Self { source, packed, survey })
    }

    pub fn changes(&self) -> &Changes {
        &self.survey.plan.changes
    }

    pub fn keeps_shape(&self) -> bool {
        self.survey.old.can_become(&self.source.world)
    }

    /// False if the world, or what a deleted entity holds, is no longer as it was planned for.
    pub async fn write(
        &self,
        db: &mut Db,
        dialect: Dialect,
        findings: &[Finding],
    ) -> Result<bool, StoreError> {
        let (Packed { version, outline, atlas, .. }, old) = (&self.packed, &self.survey.old);
        let update = "UPDATE world SET version = $1, outline = $2, atlas = $3, findings = $4 WHERE version = $5";
        let (atlas, findings) = (
            atlas.as_deref().unwrap_or_default(),
            serde_json::to_string(findings).map_err(damaged)?,
        );
        if db.execute(update, &[version, outline, &atlas, &findings, &old.version]).await? == 0 {
            return Ok(false);
        }
        self.write_files(db).await?;
        if old.teleports != self.source.world.teleports {
            db.script("DELETE FROM teleports").await?;
            insert_teleports(db, &self.source.world).await?;
        }
        let (mut notices, mut script) = (self.place(db).await?, Script::new(dialect.postgres));
        let mut touched = BTreeSet::new();
        for thing in &self.survey.things {
            if let Some(write) = self.carry(thing, &mut notices)? {
                script.push(format_args!("{write}"));
                touched.extend(thing.holder.or((thing.kind != Kind::Item).then_some(thing.id)));
            }
        }
        let lost = self.survey.tiles.iter().filter(|(_, to)| to.is_none()).map(|&(tile, _)| tile);
        let lost = Vec::from_iter(lost);
        if !lost.is_empty() {
            script.push(format_args!("DELETE FROM live_tiles WHERE {}", on_tiles(&lost)));
            let notice = |tile| Some(Notice::Tile(tile, old.layout.region_at(tile)?));
            notices.extend(lost.into_iter().filter_map(notice));
        }
        if !notices.is_empty() {
            script.push(format_args!(
                "{}",
                insert_notices(&format!("VALUES {}", list(notices.iter().map(Notice::values))))
            ));
        }
        // Last, as shards wait for the rows that these lock.
        let writes = script.take();
        if !self.lock(db, dialect, &touched).await? {
            return Ok(false);
        }
        if !writes.is_empty() {
            db.script(AssertSqlSafe(writes)).await?;
        }
        Ok(true)
    }

    /// Locks holders in the order that commits do. False if one that is to go has been given something since.
    async fn lock(
        &self,
        db: &mut Db,
        dialect: Dialect,
        holders: &BTreeSet<i64>,
    ) -> Result<bool, StoreError> {
        if dialect.postgres && holders.iter().any(|&id| EntityId(id as u64).is_container()) {
            db.script(AssertSqlSafe(lock_all_advisory())).await?;
        }
        let (deleted, lock) = (&self.survey.plan.deleted, dialect.lock());
        db.script(AssertSqlSafe(format!(
            "SELECT id FROM entities WHERE id IN ({}) ORDER BY id {lock}",
            list(holders)
        )))
        .await?;
        let read = format!(
            "SELECT id, amount FROM items WHERE holder IN ({})",
            list(holders.intersection(deleted))
        );
        let held: Vec<(i64, i64)> = db.all(AssertSqlSafe(read), &[]).await?;
        let lost = HashSet::<_>::from_iter(
            self.survey
                .things
                .iter()
                .filter(|it| deleted.contains(&it.id))
                .map(|it| (it.id, it.amount)),
        );
        Ok(held.iter().all(|it| lost.contains(it)))
    }

    async fn write_files(&self, db: &mut Db) -> Result<(), StoreError> {
        let before: Vec<String> = db.all("SELECT file FROM regions ORDER BY id", &[]).await?;
        for (id, region) in self.packed.regions.iter().enumerate() {
            if before.get(id) != Some(&region.file) {
                let write = "INSERT INTO regions (id, tiles, file) VALUES ($1, $2, $3)
                             ON CONFLICT (id) DO UPDATE SET tiles = $2, file = $3";
                db.execute(write, &[&(id as i64), &region.tiles, &region.file]).await?;
            }
        }
        insert_regions(db, self.source.world.layout.regions().skip(before.len())).await?;
        let stored =
            HashSet::<String>::from_iter(db.all("SELECT path FROM world_files", &[]).await?);
        for path in stored
            .iter()
            .filter(|path| self.packed.files.get(*path).is_none_or(|file| !file.immutable))
        {
            db.execute("DELETE FROM world_files WHERE path = $1", &[path]).await?;
        }
        for file in self
            .packed
            .files
            .values()
            .filter(|file| !file.immutable || !stored.contains(&file.path))
        {
            insert_file(db, file).await?;
        }
        Ok(())
    }

    /// Makes what only the new world places. Returns the notices of its items.
    async fn place(&self, db: &mut Db) -> Result<BTreeSet<Notice>, StoreError> {
        let (placed, layout) = (&self.survey.plan.placed, &self.source.world.layout);
        if placed.len() == self.survey.placements && placed.iter().all(Option::is_some) {
            return Ok(BTreeSet::new());
        }
        db.script("DELETE FROM placements").await?;
        let made = insert_population(db, self.source, placed)
            .await?
            .into_iter()
            .filter(|(_, it)| it.kind == Kind::Item);
        Ok(made
            .filter_map(|(id, it)| Some(Notice::Ground(id, layout.region_at(it.tile)?)))
            .collect())
    }

    /// The statement that deletes or moves it, if it needs one.
    fn carry(
        &self,
        thing: &Thing,
        notices: &mut BTreeSet<Notice>,
    ) -> Result<Option<String>, StoreError> {
        let (&Thing { id, kind, amount, tile: Tile { plane, x, y }, .. }, world) =
            (thing, &self.source.world);
        let is_deleted = self.survey.plan.deleted.contains(&id);
        let is_walled_in = !thing.tile.is_in_instance() && world.terrain(thing.tile).is_wall();
        let to =
            self.survey.plan.tiles.get(&id).copied().filter(|&to| is_walled_in && to != thing.tile);
        let set = to.map(|to| place(&world.layout, to)).transpose()?;
        let set = set.map(|[region, plane, x, y]| {
            format!("region = {region}, plane = {plane}, x = {x}, y = {y}")
        });
        let same = format!("id = {id} AND plane = {plane} AND x = {x} AND y = {y}");
        let write = match (kind, thing.holder, set) {
            (Kind::Item, Some(holder), _) if is_deleted => {
                let holder = EntityId(holder as u64);
                notices.extend(
                    (!holder.is_container()
                        && !self.survey.plan.deleted.contains(&(holder.0 as i64)))
                    .then_some(Notice::Inventory(holder)),
                );
                format!("DELETE FROM items WHERE id = {id} AND holder = {}", holder.0 as i64)
            }
            (Kind::Item, None, _) if is_deleted => {
                format!("DELETE FROM items WHERE {same} AND amount = {amount} AND holder IS NULL")
            }
            (Kind::Item, None, Some(set)) => format!(
                "UPDATE items SET {set}, version = version + 1 WHERE {same} AND holder IS NULL"
            ),
            (Kind::Character, _, Some(set)) => {
                format!("UPDATE entities SET {set} WHERE {same} AND presence = 0")
            }
            (Kind::Creature | Kind::Fixture, ..) if is_deleted => delete_entities(&id.to_string()),
            _ => return Ok(None),
        };
        if kind == Kind::Item && thing.holder.is_none() {
            let regions =
                [thing.tile].into_iter().chain(to).filter_map(|tile| world.layout.region_at(tile));
            notices.extend(regions.map(|region| Notice::Ground(EntityId(id as u64), region)));
        }
        Ok(Some(write))
    }
}
