//! Runs a [`Shard`](crate::Shard), and runs a new one whenever it has been taken for dead.
//!
//! The shard has a thread of its own. The caller's runtime talks to the database, and watches that thread.

mod address;
mod database;
mod editions;
mod error;
mod event_loop;
mod peers;
mod service;
mod shared;
mod watchdog;
mod webhooks;
mod worker;

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures::future::BoxFuture;
use pampa_feed::Connector;
use pampa_proto::rpc::Rpc;
use pampa_store::{Store, StoreError};
use pampa_telemetry::metrics::{STUCK_HOOKS, WEBHOOKS};
use pampa_world::{ShardId, World};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use self::{
    address::Address,
    database::Database,
    editions::Unfit,
    error::STUCK_LIMIT,
    shared::{Shared, SharedVitals},
    worker::Worker,
};
pub use self::{
    error::ServerError,
    webhooks::{WebhookError, Webhooks},
};
use crate::{edition::Edition, io::Status, running::Running, settings::Settings, shard::Shard};
use pampa_rules::{Hook, host::Rules};

const JOIN_RETRY: Duration = Duration::from_millis(500);
/// A connection that was cut off answers nothing, so each try has a limit.
const JOIN_LIMIT: Duration = Duration::from_secs(10);

/// A shard's process: its gRPC port, and all that it needs to join the cluster.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    address: Address,
    rpc: Rpc,
}

impl Server {
    /// Opens the port. Others are told to call `advertise`, a host with or without a port, or else
    /// the address that it listens on.
    pub async fn bind(
        rpc: Rpc,
        listen: SocketAddr,
        advertise: Option<&str>,
    ) -> Result<Self, ServerError> {
        let listener = rpc.listen(listen).await?.into_std().map_err(ServerError::Thread)?;
        let address = Address::new(listener.local_addr().map_err(ServerError::Address)?, advertise);
        address.find().await.map_err(ServerError::Address)?;
        Ok(Self { listener, address, rpc })
    }

    /// Serves until `stop`, and then hands its regions on or saves them.
    pub fn run(
        self,
        store: Store,
        world: Arc<World>,
        bus: Connector,
        rules: Rules,
        settings: Settings,
        stop: CancellationToken,
    ) -> BoxFuture<'static, Result<(), ServerError>> {
        Box::pin(async move {
            let (listener, database) = (Arc::new(self.listener), Database::new(store));
            let shared = Shared { listener, rpc: self.rpc, bus, database, world, rules, stop };
            serve(shared, self.address, settings).await
        })
    }
}

/// Runs one shard after another.
async fn serve(shared: Shared, own: Address, settings: Settings) -> Result<(), ServerError> {
    let Shared { database: Database { store, .. }, stop, .. } = &shared;
    let mut worker = Worker::start(shared.clone()).await?;
    let _tidy = AbortOnDropHandle::new(tokio::spawn(database::tidy(store.clone())));
    // A counter that is first seen at 1 shows no increase.
    Hook::NAMES.into_iter().for_each(|hook| STUCK_HOOKS.record(&[hook], 0.0));
    ["taken", "failed"].into_iter().for_each(|outcome| WEBHOOKS.record(&[outcome], 0.0));
    let (mut is_first, mut stuck) = (true, 0);
    loop {
        let joining = join(&shared, &own, std::mem::take(&mut is_first));
        let Some(joined) = stop.run_until_cancelled(joining).await else { return Ok(()) };
        let (id, address, Edition { number, rules, world, placements }) = joined?;
        tracing::info!(shard = %id, address, release = number, "joined the cluster");
        let (running, vitals) = (Running::default(), SharedVitals::new(id));
        let settings = Settings {
            release: number,
            placements,
            seed: rand::random(),
            clock_origin: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            running: running.clone(),
            ..settings.clone()
        };
        let shard = Shard::new(id, world, rules, settings);
        let mut ended = tokio::select! {
            status = worker.run(shard, vitals.clone()) => Ok(status),
            () = own.moved_from(&address) => Ok(Status::Fenced),
            stuck = watchdog::watch(&running, store, id) => Err(stuck),
        };
        vitals.end();
        if let Err((run, others)) = &mut ended {
            worker.abandon();
            let set_aside = watchdog::set_aside(store, id, *run, std::mem::take(others));
            stop.run_until_cancelled(set_aside).await;
            worker = Worker::start(shared.clone()).await?;
            stuck += 1;
        }
        // If this fails, the others end the lease a moment later. But at a stop they may all be gone.
        let limit =
            if matches!(ended, Ok(Status::Stopped)) { JOIN_LIMIT / 2 } else { JOIN_RETRY * 2 };
        _ = tokio::time::timeout(limit, store.end_lease(id, None)).await;
        match ended {
            Ok(Status::Running) => return Err(ServerError::Unsaved),
            Ok(Status::Stopped) if stop.is_cancelled() => return Ok(()),
            Ok(Status::Stopped) => {
                tracing::info!(shard = %id, "has used up its ids, and joins anew")
            }
            Ok(Status::Fenced) => {
                tracing::warn!(shard = %id, "lost its lease, and joins anew")
            }
            Err(_) if stuck == STUCK_LIMIT => return Err(ServerError::Stuck),
            Err(_) => {}
        }
    }
}

async fn join(
    shared: &Shared,
    address: &Address,
    is_first: bool,
) -> Result<(ShardId, String, Edition), ServerError> {
    let Shared { database: Database { store, .. }, world, rules, .. } = shared;
    let mut waiting = false;
    loop {
        let joined = async {
            store.check_schema().await?;
            // Only now, as a host that cannot reach the database may have no address either.
            let address = address.find().await.map_err(ServerError::Address)?;
            loop {
                let edition =
                    editions::load(store, rules.clone(), world.clone()).await.map_err(|unfit| {
                        match unfit {
                            Unfit::Unread(cause) => ServerError::Store(cause),
                            Unfit::OtherWorld => ServerError::WorldChanged,
                            Unfit::Refused(_, cause) => ServerError::Game(cause),
                        }
                    })?;
                // Joining fails if the world has changed meanwhile.
                let id = match is_first {
                    true => store.join_or_found(&address, &edition.world.version).await?,
                    false => store.join_shard(&address, &edition.world.version).await?,
                };
                if let Some(id) = id {
                    return Ok((id, address, edition));
                }
            }
        };
        let Ok(joined) = tokio::time::timeout(JOIN_LIMIT, joined).await else { continue };
        match joined {
            Err(ServerError::Store(StoreError::Database(cause))) => {
                if !std::mem::replace(&mut waiting, true) {
                    tracing::warn!(%cause, "waiting for the database");
                }
                tokio::time::sleep(JOIN_RETRY).await;
            }
            joined => return joined,
        }
    }
}
