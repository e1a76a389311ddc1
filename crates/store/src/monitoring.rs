//! What operators look at and ask for: admin ports, history, characters, and whom to trace.

use std::{collections::BTreeMap, time::SystemTime};

use pampa_world::{EntityId, Kind, RegionId, ShardId, Tile};
use serde::Serialize;

use crate::{AccountError, Store, StoreError, name_key, unix_time};

const HISTORY_LIMIT: i64 = 100;
const FOUND_LIMIT: i64 = 20;
const POSITION_LIMIT: i64 = 20_000;
/// Choosing one more drops the character whose time would end first.
const TRACED_LIMIT: i64 = 100;

/// A region move or a failover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Happening {
    /// Milliseconds since 1970.
    pub at: i64,
    pub shard: ShardId,
    /// Absent where the shard died, and all the others share its regions.
    pub heir: Option<ShardId>,
    pub regions: usize,
    /// The id of its trace.
    pub trace: Option<String>,
}

/// Where a character was at its last save.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Whereabouts {
    pub name: String,
    pub region: RegionId,
    pub tile: Tile,
    pub playing: bool,
    pub traced: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Traced {
    pub character: EntityId,
    pub name: String,
    /// Seconds since 1970.
    pub until: i64,
}

impl Happening {
    pub fn now(
        shard: ShardId,
        heir: Option<ShardId>,
        regions: usize,
        trace: Option<String>,
    ) -> Self {
        let at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        Self { at, shard, heir, regions, trace }
    }
}

impl Store {
    /// The database's name in OpenTelemetry's conventions.
    pub fn system(&self) -> &'static str {
        if self.postgres { "postgresql" } else { "sqlite" }
    }

    /// Says where a shard's or gateway's admin port is, and forgets those of the long gone.
    pub async fn note_admin_port(&self, role: &str, id: u64, url: &str) -> Result<(), StoreError> {
        let mut db = self.begin().await?;
        let note = "INSERT INTO admin_ports (role, id, url) VALUES ($1, $2, $3)
                    ON CONFLICT (role, id) DO UPDATE SET url = $3";
        sqlx::query(note).bind(role).bind(id as i64).bind(url).execute(&mut db).await?;
        // A gateway that was taken for dead comes back under its id, so the newest rows stay.
        let tidy = "DELETE FROM admin_ports WHERE role = $1 AND id < $2 - 100
                    AND id NOT IN (SELECT id FROM shards UNION SELECT id FROM gateways)";
        sqlx::query(tidy).bind(role).bind(id as i64).execute(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// The URLs of a role's admin ports, by id. Some are of processes that have ended.
    pub async fn admin_ports(&self, role: &str) -> Result<BTreeMap<u64, String>, StoreError> {
        let read = sqlx::query_as("SELECT id, url FROM admin_ports WHERE role = $1").bind(role);
        let rows: Vec<(i64, String)> = read.fetch_all(self.any()).await?;
        Ok(rows.into_iter().map(|(id, url)| (id as u64, url)).collect())
    }

    pub async fn note_happening(&self, happening: &Happening) -> Result<(), StoreError> {
        let mut db = self.begin().await?;
        sqlx::query(
            "INSERT INTO history (at, shard, heir, regions, trace) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(happening.at)
        .bind(happening.shard.0 as i64)
        .bind(happening.heir.unwrap_or_default().0 as i64)
        .bind(happening.regions as i64)
        .bind(happening.trace.as_deref().unwrap_or_default())
        .execute(&mut db)
        .await?;
        let tidy = "DELETE FROM history WHERE at < (SELECT at FROM history ORDER BY at DESC LIMIT 1 OFFSET $1)";
        sqlx::query(tidy).bind(HISTORY_LIMIT - 1).execute(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// Newest first.
    pub async fn history(&self) -> Result<Vec<Happening>, StoreError> {
        let read = "SELECT at, shard, heir, regions, trace FROM history ORDER BY at DESC";
        let rows: Vec<(i64, i64, i64, i64, String)> =
            sqlx::query_as(read).fetch_all(self.any()).await?;
        let happening =
            |(at, shard, heir, regions, trace): (i64, i64, i64, i64, String)| Happening {
                at,
                shard: ShardId(shard as u64),
                heir: (heir != 0).then_some(ShardId(heir as u64)),
                regions: regions as usize,
                trace: Some(trace).filter(|trace| !trace.is_empty()),
            };
        Ok(rows.into_iter().map(happening).collect())
    }

    /// Where those who play were at their last saves.
    pub async fn positions(&self) -> Result<Vec<Tile>, StoreError> {
        let read = "SELECT plane, x, y FROM entities WHERE kind = $1 AND presence > 0 LIMIT $2";
        let query = sqlx::query_as(read).bind(Kind::Character as i64).bind(POSITION_LIMIT);
        let rows: Vec<(i64, i64, i64)> = query.fetch_all(self.any()).await?;
        Ok(rows
            .into_iter()
            .map(|(plane, x, y)| Tile::new(plane as u32, x as i32, y as i32))
            .collect())
    }

    /// The characters whose names begin with `text`, as names are compared.
    pub async fn find_characters(&self, text: &str) -> Result<Vec<Whereabouts>, StoreError> {
        let find = "SELECT a.name, e.region, e.plane, e.x, e.y, e.presence, COALESCE(t.until, 0)
                    FROM accounts a JOIN entities e ON e.id = a.id LEFT JOIN traced t ON t.account = a.id
                    WHERE SUBSTR(a.name_key, 1, LENGTH($1)) = $1
                    ORDER BY LENGTH(a.name_key), a.name_key LIMIT $2";
        let query = sqlx::query_as(find).bind(name_key(text)).bind(FOUND_LIMIT);
        let rows: Vec<(String, i64, i64, i64, i64, i64, i64)> = query.fetch_all(self.any()).await?;
        let found = |(name, region, plane, x, y, presence, until)| Whereabouts {
            name,
            region: RegionId(region as u32),
            tile: Tile::new(plane as u32, x as i32, y as i32),
            playing: presence > 0,
            traced: until > unix_time(),
        };
        Ok(rows.into_iter().map(found).collect())
    }

    /// Has all that a character does traced until `until`, in seconds since 1970.
    pub async fn trace_character(&self, name: &str, until: i64) -> Result<(), AccountError> {
        let mut db = self.begin().await?;
        let id = crate::accounts::named(&mut db, name).await?.id.0 as i64;
        let tidy = "DELETE FROM traced WHERE account NOT IN
                    (SELECT account FROM traced ORDER BY until DESC LIMIT $1)";
        sqlx::query(tidy).bind(TRACED_LIMIT - 1).execute(&mut db).await?;
        let choose = "INSERT INTO traced (account, until) VALUES ($1, $2)
                      ON CONFLICT (account) DO UPDATE SET until = $2";
        sqlx::query(choose).bind(id).bind(until).execute(&mut db).await?;
        Ok(db.commit().await?)
    }

    pub async fn traced_characters(&self) -> Result<Vec<Traced>, StoreError> {
        let read =
            "SELECT t.account, a.name, t.until FROM traced t JOIN accounts a ON a.id = t.account
                    WHERE t.until > $1 ORDER BY a.name_key";
        let rows: Vec<(i64, String, i64)> =
            sqlx::query_as(read).bind(unix_time()).fetch_all(self.any()).await?;
        let traced = |(id, name, until)| Traced { character: EntityId(id as u64), name, until };
        Ok(rows.into_iter().map(traced).collect())
    }
}
