//! What the live map shows. It is read from the database when asked for, and never otherwise.

use std::{sync::Arc, time::Duration};

use axum::body::Bytes;
use pampa_store::{CharacterPlace, Directory, Store, StoreError};
use pampa_world::{RegionId, Tile};
use serde_json::json;
use tokio::{
    sync::Mutex,
    time::{Instant, error::Elapsed, timeout},
};

use crate::atlas::Atlas;

/// However many look, the database is read no more often than this.
const CLUSTER_AGE: Duration = Duration::from_millis(250);
const POSITIONS_AGE: Duration = Duration::from_secs(2);
const QUERY_LIMIT: Duration = Duration::from_secs(3);
const WORLD_LIMIT: Duration = Duration::from_secs(60);

/// Why there is nothing to show.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unavailable {
    #[error("The database holds no world yet.")]
    NoWorld,
    #[error("The database does not answer.")]
    Silent(#[from] Elapsed),
    #[error("The database cannot be read: {0}")]
    Store(#[from] StoreError),
}

pub(crate) struct Live {
    store: Store,
    jaeger: Option<String>,
    /// One reading at a time, so that looking takes one connection.
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    atlas: Option<Arc<Atlas>>,
    directory: Directory,
    positions: Vec<Tile>,
    positions_read: Option<Instant>,
    cluster: Option<(Instant, Bytes)>,
}

impl Live {
    pub fn new(store: Store, jaeger: Option<String>) -> Self {
        Self { store, jaeger, known: Mutex::default() }
    }

    pub async fn atlas(&self) -> Result<Arc<Atlas>, Unavailable> {
        let read = async {
            let mut known = self.known.lock().await;
            let version = self.store.world_version().await?.ok_or(Unavailable::NoWorld)?;
            if let Some(atlas) = known.atlas.clone().filter(|atlas| atlas.version == version) {
                return Ok(atlas);
            }
            let world = self.store.load_world().await?.ok_or(Unavailable::NoWorld)?;
            let drawn = tokio::task::spawn_blocking(move || Atlas::of(&world)).await;
            Ok(known.atlas.insert(drawn.expect("drawing does not panic").into()).clone())
        };
        timeout(WORLD_LIMIT, read).await?
    }

    /// As JSON. `static/api.js` gives its shape.
    pub async fn cluster(&self) -> Result<Bytes, Unavailable> {
        let read = async {
            let mut known = self.known.lock().await;
            if let Some((_, fresh)) =
                known.cluster.as_ref().filter(|it| it.0.elapsed() < CLUSTER_AGE)
            {
                return Ok(fresh.clone());
            }
            let json = Bytes::from(self.read(&mut known).await?.to_string());
            known.cluster = Some((Instant::now(), json.clone()));
            Ok(json)
        };
        timeout(QUERY_LIMIT, read).await?
    }

    async fn read(&self, known: &mut Known) -> Result<serde_json::Value, Unavailable> {
        let version = self.store.world_version().await?.ok_or(Unavailable::NoWorld)?;
        known.directory = self.store.directory(&known.directory).await?;
        if known.positions_read.is_none_or(|at| at.elapsed() > POSITIONS_AGE) {
            (known.positions, known.positions_read) =
                (self.store.positions().await?, Some(Instant::now()));
        }
        let directory = &known.directory;
        let shards = directory.shards.iter().map(|(id, shard)| {
            json!({
                "id": id,
                "address": shard.address,
                "beat": shard.beat,
                "draining": shard.draining,
                "regions": directory.block(Some(*id)).count(),
                "players": shard.report.players,
                "load": shard.report.load.values().sum::<u32>(),
                "tickMicros": shard.report.tick_micros,
            })
        });
        let regions = directory.regions.iter().zip((0..).map(RegionId)).map(|(region, id)| {
            let report = directory.shards.get(&region.holder).map(|owner| &owner.report);
            json!({
                "owner": directory.owner(id),
                "epoch": region.epoch,
                "loaded": region.loaded,
                "players": report.and_then(|it| it.players_in.get(&id)).unwrap_or(&0),
                "load": report.and_then(|it| it.load.get(&id)).unwrap_or(&0),
            })
        });
        let gateways = directory.gateways.values();
        let gateways =
            gateways.map(|it| json!({ "id": it.id, "beat": it.beat, "players": it.players }));
        let positions = known.positions.iter().map(|tile| (tile.plane, tile.x, tile.y));
        Ok(json!({
            "version": version,
            "jaeger": self.jaeger,
            "shards": shards.collect::<Vec<_>>(),
            "gateways": gateways.collect::<Vec<_>>(),
            "regions": regions.collect::<Vec<_>>(),
            "positions": positions.collect::<Vec<_>>(),
            "history": self.store.history().await?,
        }))
    }

    pub async fn find(&self, name: &str) -> Result<Vec<CharacterPlace>, Unavailable> {
        let read = async {
            let _one_reader = self.known.lock().await;
            self.store.find_characters(name).await
        };
        Ok(timeout(QUERY_LIMIT, read).await??)
    }
}
