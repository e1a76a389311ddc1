//! Replacing a world that has players.

use pampa_proto::shard::SavedState;
use pampa_world::{Finding, Kind, Source, Tile, World};
use prost::Message;
use sqlx::AssertSqlSafe;

use super::{
    load::damaged,
    relocate::{Changes, Relocation},
    save::{insert_population, insert_world},
    survey::Survey,
};
use crate::{
    Store, StoreError,
    lease::READ_BEATS,
    pool::Db,
    population::{delete_entities, place},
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
    /// With `Done` comes the transaction, which is still to be committed.
    pub(crate) async fn begin_replacing(
        &self,
        source: &Source,
        findings: &[Finding],
        consent: Consent,
    ) -> Result<(Replacement, Option<Db>), StoreError> {
        let packed = source.pack();
        if self.world_version().await?.as_ref() == Some(&packed.version) {
            if consent != Consent::DryRun {
                let update = "UPDATE world SET findings = $1 WHERE version = $2";
                let findings = serde_json::to_string(findings).map_err(damaged)?;
                self.write(update, &[&findings, &packed.version]).await?;
            }
            return Ok((Replacement::Unchanged, None));
        }
        if consent == Consent::DryRun {
            let changes =
                Survey::take(&mut self.begin_reading().await?, source, &packed, false).await?;
            return Ok((Replacement::Withheld(changes.plan.changes), None));
        }
        let Some(still) = self.watch_beats().await? else {
            return Ok((Replacement::Running, None));
        };

        let mut tx = self.begin_import().await?;
        // A shard that joins reads this row, so it has either joined by now or will see the new world.
        tx.script("UPDATE world SET version = version").await?;
        if tx.all::<(i64, i64)>(READ_BEATS, &[]).await? != still {
            return Ok((Replacement::Running, None));
        }
        // Without its lease, a shard that was only frozen can commit nothing when it wakes.
        tx.script("DELETE FROM shards; DELETE FROM heartbeats; DELETE FROM gateways").await?;
        let survey = Survey::take(&mut tx, source, &packed, false).await?;
        if consent == Consent::WithoutLoss && !survey.plan.changes.losses.is_empty() {
            return Ok((Replacement::Withheld(survey.plan.changes), None));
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
        Ok((Replacement::Done(survey.plan.changes), Some(tx)))
    }
}

impl Survey {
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
