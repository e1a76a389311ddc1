//! What operators look at and ask for: admin ports, history, characters, items and tracing,
//! and the entities that are set aside.

use std::{collections::BTreeMap, time::SystemTime};

use pampa_world::{EntityId, Kind, RegionId, ShardId, Tile};
use serde::Serialize;

use crate::{AccountError, Store, StoreError, columns::from_columns, name_key, unix_time};

const HISTORY_LIMIT: i64 = 100;
const FOUND_LIMIT: i64 = 20;
const POSITION_LIMIT: i64 = 20_000;
/// Choosing one more drops the character whose time would end first.
const TRACED_LIMIT: i64 = 100;

/// A region move or a failover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HistoryEntry {
    /// Milliseconds since 1970.
    pub at: i64,
    pub shard: ShardId,
    /// Absent where the shard died, and all the others share its regions.
    pub new_owner: Option<ShardId>,
    pub regions: usize,
    /// The id of its trace.
    pub trace: Option<String>,
}

/// Where a character was at its last save.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CharacterPlace {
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

/// An item's row. It has either a holder or a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredItem {
    pub id: EntityId,
    pub definition: u32,
    pub amount: u32,
    pub holder: Option<EntityId>,
    pub tile: Option<Tile>,
}

/// An entity that stays out of the world, because a hook never returned for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SetAside {
    pub entity: EntityId,
    /// Empty unless it is a character or an actor.
    pub name: String,
    pub hook: String,
}

from_columns! {
    HistoryEntry { at, shard, new_owner, regions, trace }
    CharacterPlace { name, region, tile, playing, traced }
    Traced { character, name, until }
    StoredItem { id, definition, amount, holder, tile }
    SetAside { entity, name, hook }
}

impl HistoryEntry {
    pub fn now(
        shard: ShardId,
        new_owner: Option<ShardId>,
        regions: usize,
        trace: Option<String>,
    ) -> Self {
        let at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        Self { at, shard, new_owner, regions, trace }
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
        db.execute(note, &[&role, &id, &url]).await?;
        // A gateway that was taken for dead comes back under its id, so the newest rows stay.
        let tidy = "DELETE FROM admin_ports WHERE role = $1 AND id < $2 - 100
                    AND id NOT IN (SELECT id FROM shards UNION SELECT id FROM gateways)";
        db.execute(tidy, &[&role, &id]).await?;
        db.commit().await
    }

    /// The URLs of a role's admin ports, by id. Some are of processes that have ended.
    pub async fn admin_ports(&self, role: &str) -> Result<BTreeMap<u64, String>, StoreError> {
        let ports = self.read("SELECT id, url FROM admin_ports WHERE role = $1", &[&role]).await?;
        Ok(BTreeMap::from_iter(ports))
    }

    pub async fn add_history(&self, entry: &HistoryEntry) -> Result<(), StoreError> {
        let mut db = self.begin().await?;
        let HistoryEntry { at, shard, new_owner, regions, trace } = entry;
        let (trace, new_owner) =
            (trace.as_deref().unwrap_or_default(), new_owner.unwrap_or_default());
        let insert =
            "INSERT INTO history (trace, at, shard, heir, regions) VALUES ($1, $2, $3, $4, $5)";
        db.execute(insert, &[&trace, at, shard, &new_owner, regions]).await?;
        let tidy = "DELETE FROM history WHERE at < (SELECT at FROM history ORDER BY at DESC LIMIT 1 OFFSET $1)";
        db.execute(tidy, &[&(HISTORY_LIMIT - 1)]).await?;
        db.commit().await
    }

    /// Newest first.
    pub async fn history(&self) -> Result<Vec<HistoryEntry>, StoreError> {
        let read = "SELECT at, shard, NULLIF(heir, 0), regions, NULLIF(trace, '')
                    FROM history ORDER BY at DESC";
        self.read(read, &[]).await
    }

    /// Where those who play were at their last saves, unless that is in an instance.
    pub async fn positions(&self) -> Result<Vec<Tile>, StoreError> {
        let read = "SELECT plane, x, y FROM entities WHERE kind = $1 AND presence > 0 LIMIT $2";
        let all: Vec<Tile> = self.read(read, &[&Kind::Character, &POSITION_LIMIT]).await?;
        Ok(all.into_iter().filter(|tile| !tile.is_in_instance()).collect())
    }

    /// The characters whose names begin with `text`, as names are compared.
    pub async fn find_characters(&self, text: &str) -> Result<Vec<CharacterPlace>, StoreError> {
        let find = "SELECT e.name, e.region, e.plane, e.x, e.y, e.presence,
                           CASE WHEN t.until > $3 THEN 1 ELSE 0 END
                    FROM characters a JOIN entities e ON e.id = a.id LEFT JOIN traced t ON t.entity = a.id
                    WHERE SUBSTR(a.name_key, 1, LENGTH($1)) = $1
                    ORDER BY LENGTH(a.name_key), a.name_key LIMIT $2";
        self.read(find, &[&name_key(text), &FOUND_LIMIT, &unix_time()]).await
    }

    /// Every item at one moment, in order of id, for checking that none was lost or doubled.
    pub async fn all_items(&self) -> Result<Vec<StoredItem>, StoreError> {
        let read =
            "SELECT id, definition, amount, holder, CASE WHEN holder IS NULL THEN plane END, x, y
                    FROM items ORDER BY id";
        self.read(read, &[]).await
    }

    /// Traces all that a character does until `until`, in seconds since 1970.
    pub async fn trace_character(&self, name: &str, until: i64) -> Result<(), AccountError> {
        let mut db = self.begin().await?;
        let found = db
            .all("SELECT id FROM characters WHERE name_key = $1", &[&name_key(name)])
            .await?
            .pop();
        let id: EntityId = found.ok_or_else(|| AccountError::Unknown(name.to_owned()))?;
        let tidy = "DELETE FROM traced WHERE entity NOT IN
                    (SELECT entity FROM traced ORDER BY until DESC LIMIT $1)";
        db.execute(tidy, &[&(TRACED_LIMIT - 1)]).await?;
        let choose = "INSERT INTO traced (entity, until) VALUES ($1, $2)
                      ON CONFLICT (entity) DO UPDATE SET until = $2";
        db.execute(choose, &[&id, &until]).await?;
        Ok(db.commit().await?)
    }

    pub async fn traced_characters(&self) -> Result<Vec<Traced>, StoreError> {
        let read =
            "SELECT t.entity, e.name, t.until FROM traced t JOIN entities e ON e.id = t.entity
                    JOIN characters c ON c.id = e.id WHERE t.until > $1 ORDER BY c.name_key";
        self.read(read, &[&unix_time()]).await
    }

    /// No shard loads the entity from now on, and a character cannot enter the world.
    pub async fn set_aside(&self, entity: EntityId, hook: &str) -> Result<(), StoreError> {
        let insert = "INSERT INTO set_aside (entity, hook) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write(insert, &[&entity, &hook]).await.map(drop)
    }

    pub async fn entities_set_aside(&self) -> Result<Vec<SetAside>, StoreError> {
        let read = "SELECT a.entity, COALESCE(e.name, ''), a.hook
                    FROM set_aside a LEFT JOIN entities e ON e.id = a.entity ORDER BY a.entity";
        self.read(read, &[]).await
    }

    /// Lets one entity back into the world, or with `None` all. Returns how many that was.
    pub async fn bring_back(&self, entity: Option<EntityId>) -> Result<u64, StoreError> {
        let delete = "DELETE FROM set_aside WHERE entity = $1 OR $1 = 0";
        self.write(delete, &[&entity.unwrap_or_default()]).await
    }
}
