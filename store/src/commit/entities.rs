//! Writes to the rows of entities, accounts and world-wide records.

use std::collections::BTreeSet;

use pampa_world::{EntityId, Kind};
use sqlx::{Any, Arguments, AssertSqlSafe, Encode, Type, any::AnyArguments, query::Query};

use super::{Writer, list};
use crate::{Row, Spot, StoreError, Target, Verdict, name_key, store::take_numbers};

const ROWS_PER_STATEMENT: usize = 100;
/// Of a table of rows to save.
pub(super) const COLUMNS: &str = "id, region, plane, x, y, heading, incarnation, counter, carried";

impl Writer<'_> {
    /// Saves a row that is still at its incarnation, and raises that by `raise`.
    pub(super) async fn save(&mut self, row: &Row, raise: i64) -> Result<bool, StoreError> {
        let save = "UPDATE entities SET region = $2, plane = $3, x = $4, y = $5, heading = $6,
                        incarnation = $7 + $10, saved_incarnation = $7 + $10,
                        saved_counter = $8 * (1 - $10), carried = $9
                    WHERE id = $1 AND incarnation = $7";
        let query = with_spot(save, row.id, row.spot).bind(row.carried.to_vec()).bind(raise);
        Ok(query.execute(&mut *self.db).await?.rows_affected() == 1)
    }

    /// As [`save`](Self::save), for many rows in few statements. Says of each whether it was saved.
    pub(super) async fn save_all(
        &mut self,
        rows: &[&Row],
        raise: i64,
    ) -> Result<Vec<bool>, StoreError> {
        if let [row] = rows {
            return Ok(vec![self.save(row, raise).await?]);
        }
        let mut saved = BTreeSet::new();
        for chunk in rows.chunks(ROWS_PER_STATEMENT) {
            let (table, arguments) =
                if self.postgres { as_arrays(chunk) } else { as_values(chunk) };
            let save = format!(
                "WITH v ({COLUMNS}) AS ({table}) {} RETURNING entities.id, entities.incarnation",
                update_from_v(raise)
            );
            let query = sqlx::query_as_with::<_, (i64, i64), _>(AssertSqlSafe(save), arguments);
            saved.extend(query.persistent(self.postgres).fetch_all(&mut *self.db).await?);
        }
        let key = |row: &Row| (row.id.0 as i64, row.spot.version.incarnation as i64 + raise);
        Ok(rows.iter().map(|row| saved.remove(&key(row))).collect())
    }

    pub(super) async fn enter(
        &mut self,
        entity: EntityId,
        session: u64,
        last_seen: Option<Spot>,
    ) -> Result<bool, StoreError> {
        let (session, shard) = (session as i64, self.shard.0 as i64);
        if let Some(spot) = last_seen {
            // This can put the row in another shard's region, which is then the one to enter it.
            let catch_up = "UPDATE entities SET region = $2, plane = $3, x = $4, y = $5,
                                heading = $6, saved_incarnation = $7, saved_counter = $8
                            WHERE id = $1 AND session = $9 AND presence = 0
                              AND (saved_incarnation, saved_counter) < ($7, $8)
                              AND EXISTS (SELECT 1 FROM ownership o WHERE o.region = entities.region
                                          AND o.owner = $10 AND o.loaded = 1)";
            with_spot(catch_up, entity, spot)
                .bind(session)
                .bind(shard)
                .execute(&mut *self.db)
                .await?;
        }
        let enter = "UPDATE entities SET presence = 1, incarnation = incarnation + 1
                     WHERE id = $1 AND session = $2 AND presence = 0
                       AND EXISTS (SELECT 1 FROM ownership o WHERE o.region = entities.region
                                   AND o.owner = $3 AND o.loaded = 1)";
        let query = sqlx::query(enter).bind(entity.0 as i64).bind(session).bind(shard);
        Ok(query.execute(&mut *self.db).await?.rows_affected() == 1)
    }

    pub(super) async fn leave(
        &mut self,
        row: &Row,
        ended: Option<u64>,
    ) -> Result<bool, StoreError> {
        if !self.save(row, 0).await? {
            return Ok(false);
        }
        let leave = "UPDATE entities SET presence = 0,
                         session = CASE WHEN session = $2 THEN session + 1 ELSE session END
                     WHERE id = $1";
        let query = sqlx::query(leave).bind(row.id.0 as i64).bind(ended.map_or(-1, |s| s as i64));
        query.execute(&mut *self.db).await?;
        Ok(true)
    }

    pub(super) async fn spawn(
        &mut self,
        row: &Row,
        kind: Kind,
        definition: u32,
    ) -> Result<(), StoreError> {
        let insert = "INSERT INTO entities (id, region, plane, x, y, heading, incarnation,
                          saved_counter, carried, kind, definition)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
        let query = with_spot(insert, row.id, row.spot).bind(row.carried.to_vec());
        query.bind(kind as i64).bind(i64::from(definition)).execute(&mut *self.db).await?;
        Ok(())
    }

    pub(super) async fn vanish(&mut self, entity: EntityId) -> Result<(), StoreError> {
        for delete in [
            "DELETE FROM items WHERE holder = $1",
            "DELETE FROM notices WHERE subject = $1",
            "DELETE FROM entities WHERE id = $1",
        ] {
            sqlx::query(delete).bind(entity.0 as i64).execute(&mut *self.db).await?;
        }
        Ok(())
    }

    pub(super) async fn locate(&mut self, target: &Target) -> Result<Verdict, StoreError> {
        let query = match target {
            Target::Id(id) => {
                sqlx::query_scalar("SELECT id FROM entities WHERE id = $1").bind(id.0 as i64)
            }
            Target::Name(name) => {
                sqlx::query_scalar("SELECT id FROM accounts WHERE name_key = $1").bind(key(name))
            }
        };
        let id: Option<i64> = query.fetch_optional(&mut *self.db).await?;
        Ok(id.map_or(Verdict::Stale, |id| Verdict::Found(EntityId(id as u64))))
    }

    pub(super) async fn ban(
        &mut self,
        name: &str,
        until: u64,
        why: &str,
    ) -> Result<bool, StoreError> {
        let ban = "UPDATE accounts SET banned_until = $2, ban_reason = $3 WHERE name_key = $1";
        let until = i64::try_from(until).unwrap_or(i64::MAX);
        let query = sqlx::query(ban).bind(key(name)).bind(until).bind(storable(why));
        Ok(query.execute(&mut *self.db).await?.rows_affected() == 1)
    }

    pub(super) async fn set_record(
        &mut self,
        name: &str,
        value: &str,
        version: u64,
    ) -> Result<bool, StoreError> {
        // The counter stays locked until the commit, so versions become visible in their order.
        let next = take_numbers(self.db, "record", 1).await?;
        let set = "INSERT INTO records (name, value, version) VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET value = $2, version = $3
                   WHERE records.version = $4";
        let query = sqlx::query(set).bind(name).bind(value).bind(next).bind(version as i64);
        Ok(query.execute(&mut *self.db).await?.rows_affected() == 1)
    }
}

fn key(name: &str) -> String {
    storable(&name_key(name))
}

/// PostgreSQL refuses text with a NUL in it, and a commit that cannot succeed would stop its shard.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Saves each row of the table `v` that is still at its incarnation, and raises that by `raise`.
pub(super) fn update_from_v(raise: i64) -> String {
    format!(
        "UPDATE entities SET region = v.region, plane = v.plane, x = v.x, y = v.y,
             heading = v.heading, incarnation = v.incarnation + {raise},
             saved_incarnation = v.incarnation + {raise},
             saved_counter = v.counter * (1 - {raise}), carried = v.carried
         FROM v WHERE entities.id = v.id AND entities.incarnation = v.incarnation"
    )
}

/// The rows as a table whose SQL is the same for any rows, so that it is parsed and planned once.
pub(super) fn as_arrays(rows: &[&Row]) -> (String, AnyArguments) {
    let all: Vec<_> = rows.iter().map(|row| numbers(row.id, row.spot)).collect();
    let columns = (0..8).map(|column| list(all.iter().map(|row| row[column])));
    let carried: Vec<_> =
        rows.iter().map(|row| format!(r"\\x{}", hex::encode(&row.carried))).collect();
    // The driver for both databases has no arrays, so they go as text.
    let arrays = columns.chain([carried.join(",")]).map(|elements| format!("{{{elements}}}"));
    let numbers: String = (1..=8).map(|n| format!("${n}::bigint[], ")).collect();
    (format!("SELECT * FROM unnest({numbers}$9::bytea[])"), arguments(arrays))
}

fn as_values(rows: &[&Row]) -> (String, AnyArguments) {
    let value = |(row, n): (&&Row, u32)| format!("({},${n})", list(numbers(row.id, row.spot)));
    let values: Vec<String> = rows.iter().zip(1..).map(value).collect();
    (format!("VALUES {}", values.join(",")), arguments(rows.iter().map(|row| row.carried.to_vec())))
}

fn arguments<'a>(values: impl Iterator<Item: Encode<'a, Any> + Type<Any>>) -> AnyArguments {
    let mut arguments = AnyArguments::default();
    values.for_each(|value| arguments.add(value).expect("text and bytes can be encoded"));
    arguments
}

fn numbers(id: EntityId, spot: Spot) -> [i64; 8] {
    let Spot { version, region, tile, heading } = spot;
    [
        id.0 as i64,
        region.0.into(),
        tile.plane.into(),
        tile.x.into(),
        tile.y.into(),
        heading as i64,
        version.incarnation as i64,
        version.counter as i64,
    ]
}

/// Binds $1 to $8: id, region, plane, x, y, heading, incarnation and counter.
fn with_spot(sql: &'static str, id: EntityId, spot: Spot) -> Query<'static, Any, AnyArguments> {
    numbers(id, spot).into_iter().fold(sqlx::query(sql), Query::bind)
}
