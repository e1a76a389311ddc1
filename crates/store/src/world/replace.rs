//! Replacing a world that has players.

use std::collections::{HashMap, HashSet};

use pampa_proto::shard::SavedState;
use pampa_world::{Finding, Instance, Kind, Packed, Source, Tile, World};
use prost::Message;
use sqlx::AssertSqlSafe;

use super::{
    load::{damaged, read_placements, read_world},
    relocate::{Changes, Plan, Relocation, Thing},
    save::{insert_population, insert_world},
};
use crate::{
    Store, StoreError,
    columns::from_columns,
    lease::READ_BEATS,
    pool::Db,
    population::{INSTANCE_COLUMNS, delete_entities, place},
};

/// How far a replacement may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// Only tell what would change.
    DryRun,
    /// Go ahead if nothing is lost.
    WithoutLoss,
    WithLoss,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// The stored world is this very one.
    Unchanged,
    /// A shard or a gateway is running, so nothing was written.
    Running,
    /// Nothing was written, for lack of consent.
    Withheld(Changes),
    Done(Changes),
}

impl Store {
    /// Puts `source` in place of the stored world, all or nothing. Accounts, characters,
    /// inventories and records stay. `findings` are kept for [`Store::world_findings`].
    pub async fn replace_world(
        &self,
        source: &Source,
        findings: &[Finding],
        consent: Consent,
    ) -> Result<Replacement, StoreError> {
        let packed = source.pack();
        if self.world_version().await?.as_ref() == Some(&packed.version) {
            if consent != Consent::DryRun {
                let update = "UPDATE world SET findings = $1 WHERE version = $2";
                let findings = serde_json::to_string(findings).map_err(damaged)?;
                self.write(update, &[&findings, &packed.version]).await?;
            }
            return Ok(Replacement::Unchanged);
        }
        if consent == Consent::DryRun {
            let changes = Survey::take(&mut self.begin_reading().await?, source, &packed).await?;
            return Ok(Replacement::Withheld(changes.plan.changes));
        }
        let Some(still) = self.watch_beats().await? else { return Ok(Replacement::Running) };

        let mut tx = self.begin_import().await?;
        // A shard that joins reads this row, so it has either joined by now or will see the new world.
        tx.script("UPDATE world SET version = version").await?;
        if tx.all::<(i64, i64)>(READ_BEATS, &[]).await? != still {
            return Ok(Replacement::Running);
        }
        // Without its lease, a shard that was only frozen can commit nothing when it wakes.
        tx.script("DELETE FROM shards; DELETE FROM heartbeats; DELETE FROM gateways").await?;
        let survey = Survey::take(&mut tx, source, &packed).await?;
        if consent == Consent::WithoutLoss && !survey.plan.changes.losses.is_empty() {
            return Ok(Replacement::Withheld(survey.plan.changes));
        }
        let epoch: i64 = tx.one("SELECT COALESCE(MAX(epoch), 0) + 1 FROM ownership", &[]).await?;
        tx.script(
            "DELETE FROM regions; DELETE FROM teleports; DELETE FROM placements;
             DELETE FROM world_files; DELETE FROM world; DELETE FROM ownership; DELETE FROM notices",
        )
        .await?;
        insert_world(&mut tx, source, &packed, findings).await?;
        tx.execute("UPDATE ownership SET epoch = $1", &[&epoch]).await?;
        // A frozen gateway knows its players' tiles in the old world, and must not enter them again.
        let log_out = "UPDATE entities SET session = session + 1, presence = 0 WHERE kind = $1";
        tx.execute(log_out, &[&Kind::Character]).await?;
        survey.move_things(&mut tx, &source.world).await?;
        survey.move_tiles(&mut tx, &source.world).await?;
        insert_population(&mut tx, source, &survey.plan.placed).await?;
        tx.commit().await?;
        Ok(Replacement::Done(survey.plan.changes))
    }
}

/// What the database holds, and what is to become of it.
struct Survey {
    old: World,
    things: Vec<Thing>,
    /// Where each live tile is, and where it is to be.
    tiles: Vec<(Tile, Option<Tile>)>,
    plan: Plan,
}

from_columns! { Thing { id, kind, name, definition, amount, holder, tile, region, saved_state, is_closed_in } }

impl Survey {
    async fn take(db: &mut Db, source: &Source, packed: &Packed) -> Result<Self, StoreError> {
        let old = read_world(db).await?.ok_or_else(|| damaged("there is none to replace"))?;
        let entities = "SELECT id, kind, name, definition, 1, NULL, plane, x, y, region, carried, 0
                        FROM entities ORDER BY id";
        let items = "SELECT id, $1, '', definition, amount, holder, COALESCE(plane, 0),
                            COALESCE(x, 0), COALESCE(y, 0), region, NULL, 0 FROM items ORDER BY id";
        let mut things: Vec<Thing> = db.all(entities, &[]).await?;
        things.extend(db.all::<Thing>(items, &[&Kind::Item]).await?);
        let instances = format!("SELECT {INSTANCE_COLUMNS} FROM instances");
        close_instances(&db.all(AssertSqlSafe(instances), &[]).await?, &mut things)?;

        let (before, relocation) =
            (read_placements(db).await?, Relocation::new(&old, &source.world));
        let mut plan = relocation.plan(source, &before, &things);
        let mut tiles: Vec<Tile> = db.all("SELECT plane, x, y FROM live_tiles", &[]).await?;
        tiles.retain(|tile| !tile.is_in_instance());
        let tiles =
            Vec::from_iter(tiles.into_iter().map(|tile| (tile, relocation.same_tile(tile))));
        let lost = tiles.iter().filter(|(_, to)| to.is_none()).count();
        plan.changes
            .losses
            .extend((lost > 0).then(|| format!("{lost} x live tile, whose place is gone")));
        let files = HashSet::<String>::from_iter(db.all("SELECT file FROM regions", &[]).await?);
        plan.changes.regions_changed =
            packed.regions.iter().filter(|r| !files.contains(&r.file)).count();
        Ok(Self { old, things, tiles, plan })
    }

    async fn move_things(&self, db: &mut Db, new: &World) -> Result<(), StoreError> {
        let relocation = Relocation::new(&self.old, new);
        for thing in &self.things {
            let table = if thing.kind == Kind::Item { "items" } else { "entities" };
            if self.plan.deleted.contains(&thing.id) {
                let delete = match thing.kind {
                    Kind::Item => format!("DELETE FROM items WHERE id = {}", thing.id),
                    _ => delete_entities(&thing.id.to_string()),
                };
                db.script(AssertSqlSafe(delete)).await?;
            }
            let Some(&to) = self.plan.tiles.get(&thing.id) else { continue };
            let [region, plane, x, y] = place(&new.layout, to)?;
            if thing.tile != to || thing.region != Some(region) {
                let update = format!(
                    "UPDATE {table} SET region = $2, plane = $3, x = $4, y = $5 WHERE id = $1"
                );
                db.execute(AssertSqlSafe(update), &[&thing.id, &region, &plane, &x, &y]).await?;
            }
            let Some(saved_state) = &thing.saved_state else { continue };
            let mut saved_state = SavedState::decode(&saved_state[..]).map_err(damaged)?;
            let home = saved_state.home.map(|home| {
                let same =
                    relocation.tile(home.into()).filter(|_| !Tile::from(home).is_in_instance());
                let same = same.and_then(|home| new.nearest(home, |_| true));
                same.unwrap_or(if thing.kind == Kind::Character { new.start } else { to }).into()
            });
            if home != std::mem::replace(&mut saved_state.home, home) {
                let update = "UPDATE entities SET carried = $2 WHERE id = $1";
                db.execute(update, &[&thing.id, &saved_state.encode_to_vec()]).await?;
            }
        }
        Ok(())
    }

    async fn move_tiles(&self, db: &mut Db, new: &World) -> Result<(), StoreError> {
        // Out of the way first, as one may move to where another still is.
        db.script("UPDATE live_tiles SET plane = -1 - plane").await?;
        for (from, to) in &self.tiles {
            let Some(to) = to else { continue };
            let update = "UPDATE live_tiles SET region = $4, plane = $5, x = $6, y = $7
                          WHERE plane = -1 - $1 AND x = $2 AND y = $3";
            let [region, plane, x, y] = place(&new.layout, *to)?;
            let from = [from.plane.into(), from.x.into(), i64::from(from.y)];
            db.execute(update, &[&from[0], &from[1], &from[2], &region, &plane, &x, &y]).await?;
        }
        db.script("DELETE FROM live_tiles WHERE plane < 0; DELETE FROM instances").await.map(drop)
    }
}

/// An instance's number means nothing in another world, so all close. `things` has holders first.
fn close_instances(instances: &[Instance], things: &mut [Thing]) -> Result<(), StoreError> {
    let exits = HashMap::<_, _>::from_iter(instances.iter().map(|it| (it.plane, it.exit)));
    let mut gone = HashSet::new();
    for thing in things {
        let exit = exits.get(&thing.tile.plane);
        let saved = SavedState::decode(thing.saved_state.as_deref().unwrap_or_default());
        let home = exit.map(|_| saved.map_err(damaged)).transpose()?.and_then(|saved| saved.home);
        let is_visitor =
            thing.kind == Kind::Character || home.is_some_and(|it| it.plane != thing.tile.plane);
        match exit {
            // No region, so that the row is written even if the exit keeps its place.
            Some(&exit) if is_visitor => (thing.tile, thing.region) = (exit, None),
            Some(_) => thing.is_closed_in = true,
            None => thing.is_closed_in = thing.holder.is_some_and(|holder| gone.contains(&holder)),
        }
        gone.extend(thing.is_closed_in.then_some(thing.id));
    }
    Ok(())
}
