//! Replacing a world that has players.

use std::collections::HashSet;

use pampa_proto::shard::SavedState;
use pampa_world::{Finding, Kind, Packed, Source, World};
use prost::Message;
use sqlx::AssertSqlSafe;

use super::{
    load::{damaged, read_placements, read_world},
    relocate::{Changes, Plan, Relocation, Thing},
    save::{insert_population, insert_world},
};
use crate::{
    Store, StoreError, columns::from_columns, lease::READ_BEATS, pool::Db, population::place,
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
        insert_population(&mut tx, source, &survey.plan.placed).await?;
        tx.commit().await?;
        Ok(Replacement::Done(survey.plan.changes))
    }
}

/// What the database holds, and what is to become of it.
struct Survey {
    old: World,
    things: Vec<Thing>,
    plan: Plan,
}

from_columns! { Thing { id, kind, name, definition, amount, holder, tile, region, saved_state } }

impl Survey {
    async fn take(db: &mut Db, source: &Source, packed: &Packed) -> Result<Self, StoreError> {
        let old = read_world(db).await?.ok_or_else(|| damaged("there is none to replace"))?;
        let entities = "SELECT id, kind, name, definition, 1, NULL, plane, x, y, region, carried
                        FROM entities ORDER BY id";
        let items = "SELECT id, $1, '', definition, amount, holder, COALESCE(plane, 0),
                            COALESCE(x, 0), COALESCE(y, 0), region, NULL FROM items ORDER BY id";
        let mut things: Vec<Thing> = db.all(entities, &[]).await?;
        things.extend(db.all::<Thing>(items, &[&Kind::Item]).await?);

        let before = read_placements(db).await?;
        let mut plan = Relocation::new(&old, &source.world).plan(source, &before, &things);
        let files = HashSet::<String>::from_iter(db.all("SELECT file FROM regions", &[]).await?);
        plan.changes.regions_changed =
            packed.regions.iter().filter(|r| !files.contains(&r.file)).count();
        Ok(Self { old, things, plan })
    }

    async fn move_things(&self, db: &mut Db, new: &World) -> Result<(), StoreError> {
        let relocation = Relocation::new(&self.old, new);
        for thing in &self.things {
            let table = if thing.kind == Kind::Item { "items" } else { "entities" };
            if self.plan.deleted.contains(&thing.id) {
                let delete = format!("DELETE FROM {table} WHERE id = $1");
                db.execute(AssertSqlSafe(delete), &[&thing.id]).await?;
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
                    relocation.tile(home.into()).and_then(|home| new.nearest(home, |_| true));
                same.unwrap_or(if thing.kind == Kind::Character { new.start } else { to }).into()
            });
            if home != std::mem::replace(&mut saved_state.home, home) {
                let update = "UPDATE entities SET carried = $2 WHERE id = $1";
                db.execute(update, &[&thing.id, &saved_state.encode_to_vec()]).await?;
            }
        }
        Ok(())
    }
}
