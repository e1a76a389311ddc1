//! Who is in the cluster, and who owns which region.

use std::{collections::BTreeMap, sync::Arc};

use pampa_world::{Epoch, GatewayId, RegionId, ShardId};
use serde::{Deserialize, Serialize};

use crate::{Health, Store, StoreError, columns::from_columns, store::take_numbers};

/// The cluster as of one reading.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directory {
    /// Those that hold a lease. One that has just died is here until another has noticed.
    pub shards: BTreeMap<ShardId, ShardEntry>,
    /// One that has died is here for up to a minute.
    pub gateways: BTreeMap<GatewayId, GatewayEntry>,
    /// Tells this cluster from any other, also from one that runs on a copy of its database.
    pub cluster: u64,
    /// How often the database was found to have lost commits. What was known before is then void.
    pub rewinds: u64,
    /// The release that shards are to run. 0 if none has been published.
    pub release: u64,
    /// By region id. It is the same allocation as in the reading before, unless it has changed.
    pub regions: Arc<[Ownership]>,
    /// Rises with every change to `regions`.
    revision: u64,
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
    pub health: Health,
    /// The game's `STATE_VERSION`.
    pub state_version: u32,
    /// The release that it runs.
    pub release: u64,
    /// How many regions that release's world has.
    pub regions: u32,
    /// A later release that it cannot run, and why.
    pub refused_release: Option<(u64, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ownership {
    /// The last shard to have it, which may be gone. See [`Directory::owner`].
    pub holder: ShardId,
    pub epoch: Epoch,
    /// Whether the holder has loaded it yet.
    pub loaded: bool,
}

from_columns! { Ownership { holder, epoch, loaded } }

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GatewayEntry {
    pub id: GatewayId,
    pub address: String,
    /// Rises for as long as the gateway is alive.
    pub beat: u64,
    pub players: u32,
    /// Times that its replica found a feed to have missed something.
    pub resyncs: u64,
    pub health: Health,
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
        let read = "SELECT 'world', CAST(COUNT(*) + COALESCE(SUM(epoch), 0) AS BIGINT), '',
                           (SELECT value FROM counters WHERE name = 'cluster'),
                           (SELECT value FROM counters WHERE name = 'rewind'),
                           (SELECT value FROM counters WHERE name = 'release'), '' FROM ownership
                    UNION ALL SELECT 'shard', s.id, s.address, h.beat, h.draining, 0, h.report
                              FROM shards s JOIN heartbeats h ON h.shard = s.id
                    UNION ALL SELECT 'gateway', id, address, beat, players, resyncs, health
                              FROM gateways";
        let rows: Vec<(String, u64, String, u64, u64, u64, String)> = self.read(read, &[]).await?;
        let mut directory = Directory { regions: last.regions.clone(), ..Directory::default() };
        for (part, id, address, first, second, third, json) in rows {
            match part.as_str() {
                "shard" => {
                    let report = serde_json::from_str(&json).unwrap_or_default();
                    let entry = ShardEntry { address, beat: first, draining: second != 0, report };
                    directory.shards.insert(ShardId(id), entry);
                }
                "gateway" => {
                    let (id, health) =
                        (GatewayId(id), serde_json::from_str(&json).unwrap_or_default());
                    let (beat, players, resyncs) = (first, second as u32, third);
                    let entry = GatewayEntry { id, address, beat, players, resyncs, health };
                    directory.gateways.insert(id, entry);
                }
                _ => {
                    (directory.revision, directory.cluster, directory.rewinds) =
                        (id, first, second);
                    directory.release = third;
                }
            }
        }
        if (directory.revision, directory.rewinds) == (last.revision, last.rewinds) {
            return Ok(directory);
        }
        let read = "SELECT owner, epoch, loaded FROM ownership ORDER BY region";
        Ok(Directory { regions: self.read(read, &[]).await?.into(), ..directory })
    }

    /// Asks a shard to give away all its regions and take no more. False if there is no such shard.
    pub async fn drain(&self, shard: ShardId) -> Result<bool, StoreError> {
        let shard = shard.0 as i64;
        let drain =
            format!("UPDATE heartbeats SET draining = 1 WHERE shard = {shard} RETURNING shard;");
        Ok(!self.write_at_once(&drain).await?.is_empty())
    }

    /// Gives a gateway its id. `address` is for people to read.
    pub async fn join_gateway(&self, address: &str) -> Result<GatewayId, StoreError> {
        let mut tx = self.begin().await?;
        let id = GatewayId(take_numbers(&mut tx, "gateway", 1).await? as u64);
        tx.commit().await?;
        self.beat_gateway(&GatewayEntry { id, address: address.into(), ..GatewayEntry::default() })
            .await?;
        Ok(id)
    }

    /// Says that a gateway is alive, and lists it again if it was taken for dead.
    pub async fn beat_gateway(&self, entry: &GatewayEntry) -> Result<(), StoreError> {
        let GatewayEntry { id, players, resyncs, .. } = entry;
        let health = serde_json::to_string(&entry.health).expect("health is plain data");
        let [address, health] = [&entry.address, &health].map(|it| self.dialect().text(it));
        self.write_at_once(&format!(
            "INSERT INTO gateways (id, address, players, resyncs, health)
             VALUES ({id}, {address}, {players}, {resyncs}, {health}) ON CONFLICT (id) DO UPDATE
             SET beat = gateways.beat + 1, players = excluded.players, resyncs = excluded.resyncs,
                 health = excluded.health;"
        ))
        .await?;
        Ok(())
    }

    /// Takes a gateway off the list.
    pub async fn remove_gateway(&self, id: GatewayId) -> Result<(), StoreError> {
        self.write_at_once(&format!("DELETE FROM gateways WHERE id = {id};")).await.map(drop)
    }

    pub async fn gateways(&self) -> Result<Vec<GatewayEntry>, StoreError> {
        Ok(self.directory(&Directory::default()).await?.gateways.into_values().collect())
    }
}
