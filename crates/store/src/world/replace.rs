//! Replacing a world that has players.

use std::collections::HashSet;

use pampa_proto::shard::Carried;
use pampa_world::{Finding, Kind, Packed, Source, World};
use prost::Message;
use sqlx::Executor;

use super::{
    load::{damaged, read_placements, read_world},
    relocate::{Changes, Plan, Relocation, Thing, Whereabouts},
    save::{insert_population, insert_world},
    tile,
};
use crate::pool::Db;
use crate::{
    Store, StoreError,
    lease::read_beats,
    population::{insert_regions, place},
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
                let update = sqlx::query("UPDATE world SET findings = $1 WHERE version = $2");
                let findings = serde_json::to_string(findings).map_err(damaged)?;
                let mut db = self.begin().await?;
                update.bind(findings).bind(&packed.version).execute(&mut db).await?;
                db.commit().await?;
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
        tx.execute("UPDATE world SET version = version").await?;
        if read_beats(&mut tx).await? != still {
            return Ok(Replacement::Running);
        }
        // Without its lease, a shard that was only frozen can commit nothing when it wakes.
        tx.execute("DELETE FROM shards; DELETE FROM heartbeats; DELETE FROM gateways").await?;
        let survey = Survey::take(&mut tx, source, &packed).await?;
        if consent == Consent::WithoutLoss && !survey.plan.changes.losses.is_empty() {
            return Ok(Replacement::Withheld(survey.plan.changes));
        }
        let epoch = "SELECT COALESCE(MAX(epoch), 0) + 1 FROM ownership";
        let epoch: i64 = sqlx::query_scalar(epoch).fetch_one(&mut tx).await?;
        tx.execute(
            "DELETE FROM regions; DELETE FROM teleports; DELETE FROM placements;
             DELETE FROM world_files; DELETE FROM world; DELETE FROM ownership; DELETE FROM notices",
        )
        .await?;
        insert_world(&mut tx, source, &packed, findings).await?;
        insert_regions(&mut tx, &source.world.layout).await?;
        sqlx::query("UPDATE ownership SET epoch = $1").bind(epoch).execute(&mut tx).await?;
        // A frozen gateway knows its players' tiles in the old world, and must not enter them again.
        let log_out = "UPDATE entities SET session = session + 1, presence = 0 WHERE kind = $1";
        sqlx::query(log_out).bind(Kind::Character as i64).execute(&mut tx).await?;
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
    /// For each of `things`, its region and its `carried`, where it has them.
    rest: Vec<(Option<i64>, Option<Vec<u8>>)>,
    plan: Plan,
}

impl Survey {
    async fn take(db: &mut Db, source: &Source, packed: &Packed) -> Result<Self, StoreError> {
        let old = read_world(db).await?.ok_or_else(|| damaged("there is none to replace"))?;
        let (mut things, mut rest) = (Vec::new(), Vec::new());
        let read = "SELECT id, kind, name, definition, region, plane, x, y, carried FROM entities ORDER BY id";
        type Entity = (i64, i64, String, i64, i64, i64, i64, i64, Option<Vec<u8>>);
        for row in sqlx::query_as::<_, Entity>(read).fetch_all(&mut *db).await? {
            let (id, kind, name, definition, region, plane, x, y, carried) = row;
            let (kind, definition) =
                (Kind::try_from(kind as i32).map_err(damaged)?, definition as u32);
            let whereabouts = Whereabouts::At(tile(plane, x, y));
            things.push(Thing { id, kind, name, definition, amount: 1, whereabouts });
            rest.push((Some(region), carried));
        }
        let read = "SELECT id, definition, amount, holder, region,
                           COALESCE(plane, 0), COALESCE(x, 0), COALESCE(y, 0) FROM items ORDER BY id";
        type Item = (i64, i64, i64, Option<i64>, Option<i64>, i64, i64, i64);
        for row in sqlx::query_as::<_, Item>(read).fetch_all(&mut *db).await? {
            let (id, definition, amount, holder, region, plane, x, y) = row;
            let whereabouts =
                holder.map_or(Whereabouts::At(tile(plane, x, y)), Whereabouts::HeldBy);
            let (kind, name, definition) = (Kind::Item, String::new(), definition as u32);
            things.push(Thing { id, kind, name, definition, amount, whereabouts });
            rest.push((region, None));
        }

        let before = read_placements(db).await?;
        let mut plan = Relocation::new(&old, &source.world).plan(source, &before, &things);
        let files: Vec<String> =
            sqlx::query_scalar("SELECT file FROM regions").fetch_all(db).await?;
        let files = HashSet::<_>::from_iter(files);
        plan.changes.regions_changed =
            packed.regions.iter().filter(|r| !files.contains(&r.file)).count();
        Ok(Self { old, things, rest, plan })
    }

    async fn move_things(&self, db: &mut Db, new: &World) -> Result<(), StoreError> {
        let relocation = Relocation::new(&self.old, new);
        for (thing, (region, carried)) in self.things.iter().zip(&self.rest) {
            let is_item = thing.kind == Kind::Item;
            if self.plan.deleted.contains(&thing.id) {
                let delete = match is_item {
                    true => "DELETE FROM items WHERE id = $1",
                    false => "DELETE FROM entities WHERE id = $1",
                };
                sqlx::query(delete).bind(thing.id).execute(&mut *db).await?;
            }
            let Some(&to) = self.plan.tiles.get(&thing.id) else { continue };
            let columns = place(&new.layout, to)?;
            if thing.whereabouts != Whereabouts::At(to) || *region != Some(columns[0]) {
                let update = match is_item {
                    true => {
                        "UPDATE items SET region = $2, plane = $3, x = $4, y = $5 WHERE id = $1"
                    }
                    false => {
                        "UPDATE entities SET region = $2, plane = $3, x = $4, y = $5 WHERE id = $1"
                    }
                };
                let query = sqlx::query(update).bind(thing.id);
                columns
                    .into_iter()
                    .fold(query, |query, it| query.bind(it))
                    .execute(&mut *db)
                    .await?;
            }
            let Some(carried) = carried else { continue };
            let mut carried = Carried::decode(&carried[..]).map_err(damaged)?;
            let home = carried.home.map(|home| {
                let same =
                    relocation.tile(home.into()).and_then(|home| new.nearest(home, |_| true));
                same.unwrap_or(if thing.kind == Kind::Character { new.start } else { to }).into()
            });
            if home != std::mem::replace(&mut carried.home, home) {
                let update = sqlx::query("UPDATE entities SET carried = $2 WHERE id = $1");
                update.bind(thing.id).bind(carried.encode_to_vec()).execute(&mut *db).await?;
            }
        }
        Ok(())
    }
}
