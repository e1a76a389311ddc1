//! Who is in the cluster, and who owns which region.

use std::{collections::BTreeMap, sync::Arc};

use pampa_world::{Epoch, GatewayId, RegionId, ShardId};
use serde::{Deserialize, Serialize};

use crate::{Store, StoreError, store::take_numbers};

/// The cluster as of one reading.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directory {
    /// Those that hold a lease. One that has just died is here until another has noticed.
    pub shards: BTreeMap<ShardId, ShardEntry>,
    /// By region id. It is the same allocation as in the reading before, unless it has changed.
    pub regions: Arc<[Ownership]>,
    /// Rises with every change to `regions`.
    revision: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShardEntry {
    /// The host and port of its gRPC server.
    pub address: String,
    /// Rises for as long as the shard is alive.
    pub beat: u64,
    pub draining: bool,
    pub report: Report,
}

/// What a shard says of itself with its heartbeat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub players: u32,
    /// The mean time that a tick took since the last report.
    pub tick_micros: u32,
    /// For each region that has any: commands and creatures' turns a second, plus its players.
    pub load: BTreeMap<RegionId, u32>,
    /// For each region that has any.
    pub players_in: BTreeMap<RegionId, u32>,
    /// How often its replica has missed something, ever.
    pub resyncs: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ownership {
    /// The last shard to have it, which may be gone. See [`Directory::owner`].
    pub holder: ShardId,
    pub epoch: Epoch,
    /// Whether the holder has loaded it yet.
    pub loaded: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GatewayEntry {
    pub id: GatewayId,
    pub address: String,
    /// Rises for as long as the gateway is alive.
    pub beat: u64,
    pub players: u32,
    /// Times that its replica found a feed to have missed something.
    pub resyncs: u64,
}

impl Directory {
    /// The region's owner, if it has one that holds a lease.
    pub fn owner(&self, region: RegionId) -> Option<ShardId> {
        let holder = self.regions.get(region.0 as usize)?.holder;
        self.shards.contains_key(&holder).then_some(holder)
    }

    /// Whether every region has an owner that has loaded it.
    pub fn is_served(&self) -> bool {
        self.block(None).next().is_none() && self.regions.iter().all(|region| region.loaded)
    }

    /// By the shards' last reports.
    pub fn is_empty_of_players(&self) -> bool {
        self.shards.values().all(|shard| shard.report.players == 0)
    }

    /// The regions that have `owner`. With `None`, the unowned ones.
    pub fn block(&self, owner: Option<ShardId>) -> impl Iterator<Item = RegionId> + '_ {
        (0..self.regions.len() as u32).map(RegionId).filter(move |&id| self.owner(id) == owner)
    }
}

impl Store {
    /// Reads the directory. `last` spares rereading the regions while they stay the same.
    pub async fn directory(&self, last: &Directory) -> Result<Directory, StoreError> {
        // Every change of ownership raises an epoch, so their sum tells whether there was one.
        let read = "SELECT total.revision, s.id, s.address, h.beat, h.draining, h.report
                    FROM (SELECT CAST(COUNT(*) + COALESCE(SUM(epoch), 0) AS BIGINT) AS revision
                          FROM ownership) AS total
                    LEFT JOIN (shards s JOIN heartbeats h ON h.shard = s.id) ON 1 = 1";
        type Row = (i64, Option<i64>, Option<String>, Option<i64>, Option<i64>, Option<String>);
        let rows: Vec<Row> = self.fetch_often(sqlx::query_as(read)).await?;
        let revision = rows.first().map_or(0, |row| row.0);
        let mut shards = BTreeMap::new();
        for row in rows {
            if let (_, Some(id), Some(address), Some(beat), Some(draining), Some(report)) = row {
                let report = serde_json::from_str(&report).unwrap_or_default();
                let entry =
                    ShardEntry { address, beat: beat as u64, draining: draining != 0, report };
                shards.insert(ShardId(id as u64), entry);
            }
        }
        if revision == last.revision {
            return Ok(Directory { shards, regions: last.regions.clone(), revision });
        }
        let read = "SELECT owner, epoch, loaded FROM ownership ORDER BY region";
        let rows: Vec<(i64, i64, i64)> = self.fetch_often(sqlx::query_as(read)).await?;
        let regions = rows.into_iter().map(|(holder, epoch, loaded)| Ownership {
            holder: ShardId(holder as u64),
            epoch: Epoch(epoch as u64),
            loaded: loaded != 0,
        });
        Ok(Directory { shards, regions: regions.collect(), revision })
    }

    /// Asks a shard to give away all its regions and take no more. False if there is no such shard.
    pub async fn drain(&self, shard: ShardId) -> Result<bool, StoreError> {
        let drain = sqlx::query("UPDATE heartbeats SET draining = 1 WHERE shard = $1");
        let _turn = self.turn().await?;
        Ok(drain.bind(shard.0 as i64).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Gives a gateway its id. `address` is for people to read.
    pub async fn join_gateway(&self, address: &str) -> Result<GatewayId, StoreError> {
        let mut tx = self.begin().await?;
        let id = GatewayId(take_numbers(&mut tx, "gateway", 1).await? as u64);
        tx.commit().await?;
        self.beat_gateway(id, address, 0, 0).await?;
        Ok(id)
    }

    /// Says that a gateway is alive, and lists it again if it was taken for dead.
    pub async fn beat_gateway(
        &self,
        id: GatewayId,
        address: &str,
        players: u32,
        resyncs: u64,
    ) -> Result<(), StoreError> {
        let beat = "INSERT INTO gateways (id, address, players, resyncs) VALUES ($1, $2, $3, $4)
                    ON CONFLICT (id) DO UPDATE
                    SET beat = gateways.beat + 1, players = $3, resyncs = $4";
        let query =
            sqlx::query_as::<_, ()>(beat).bind(id.0 as i64).bind(address).bind(i64::from(players));
        let _turn = self.turn().await?;
        self.fetch_often(query.bind(resyncs as i64)).await?;
        Ok(())
    }

    /// Takes a gateway off the list. Nothing but `pampa status` depends on the list.
    pub async fn remove_gateway(&self, id: GatewayId) -> Result<(), StoreError> {
        let remove = sqlx::query("DELETE FROM gateways WHERE id = $1");
        let _turn = self.turn().await?;
        remove.bind(id.0 as i64).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn gateways(&self) -> Result<Vec<GatewayEntry>, StoreError> {
        let read = "SELECT id, address, beat, players, resyncs FROM gateways ORDER BY id";
        let rows: Vec<(i64, String, i64, i64, i64)> =
            sqlx::query_as(read).fetch_all(&self.pool).await?;
        let entry = |(id, address, beat, players, resyncs)| GatewayEntry {
            id: GatewayId(id as u64),
            address,
            beat: beat as u64,
            players: players as u32,
            resyncs: resyncs as u64,
        };
        Ok(rows.into_iter().map(entry).collect())
    }
}
