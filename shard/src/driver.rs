//! Runs a [`Shard`](crate::Shard), and runs a new one whenever it has been taken for dead.
//!
//! The shard has a thread of its own. The caller's runtime talks to the database, and watches that thread.

mod address;
mod database;
mod life;
mod peers;
mod service;
mod watchdog;
mod worker;

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures::FutureExt;
use pampa_feed::{Bus, BusError};
use pampa_proto::rpc::{Rpc, RpcError};
use pampa_store::{Store, StoreError};
use pampa_telemetry::metrics::STUCK_HOOKS;
use pampa_world::{ShardId, World};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use self::{
    address::Address,
    database::Database,
    life::SharedVitals,
    worker::{Surroundings, Worker},
};
use crate::{Rules, Running, Settings, Status, rules::Hook};

/// Threads that may be left stuck in hooks. Beyond it the process ends, for its supervisor to start anew.
const STUCK_LIMIT: u32 = 32;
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

/// Why a shard cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// Its port or credentials are no good.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// It listens on every address, and cannot tell by which the others reach it.
    #[error("finding this host's address: {0}; give it with --advertise")]
    Address(io::Error),
    /// The database is not one that this build can use.
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Bus(#[from] BusError),
    /// The system has no thread or descriptor to spare.
    #[error("starting the shard's thread: {0}")]
    Thread(io::Error),
    /// Only a new process is rid of the threads that they are stuck in.
    #[error("{STUCK_LIMIT} hooks never returned: mend the game, and start the shard again")]
    Stuck,
    /// The game cannot run on this world.
    #[error("{0}")]
    Game(String),
    /// A world was imported while the shard was not a member.
    #[error("the stored world has changed: start the shard again")]
    WorldChanged,
    /// The database did not answer in time.
    #[error("stopped without saving, as the database did not answer: places may be 10 s old")]
    Unsaved,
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
    pub async fn run<F: Future<Output = Result<Bus, BusError>> + Send + 'static>(
        self,
        store: Store,
        world: Arc<World>,
        connect_bus: impl Fn() -> F + Send + Sync + 'static,
        rules: Rules,
        settings: Settings,
        stop: CancellationToken,
    ) -> Result<(), ServerError> {
        rules.load(&world).map_err(ServerError::Game)?;
        let around = Surroundings {
            listener: Arc::new(self.listener),
            rpc: self.rpc,
            connect_bus: Arc::new(move || connect_bus().boxed()),
            database: Database::new(store.clone()),
            world_version: world.version.clone(),
            stop: stop.clone(),
        };
        let mut worker = Worker::start(around.clone()).await?;
        let _tidy = AbortOnDropHandle::new(tokio::spawn(database::tidy(store.clone())));
        // A counter that is first seen at 1 shows no increase.
        Hook::NAMES.into_iter().for_each(|hook| STUCK_HOOKS.record(&[hook], 0.0));
        let (mut is_first, mut stuck) = (true, 0);
        loop {
            let joining = join(&store, &self.address, &world, std::mem::take(&mut is_first));
            let Some(joined) = stop.run_until_cancelled(joining).await else { return Ok(()) };
            let (id, address) = joined?;
            tracing::info!(shard = %id, address, "joined the cluster");
            let (running, vitals) = (Running::default(), SharedVitals::new(id));
            let settings = Settings {
                seed: rand::random(),
                clock_origin: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
                running: running.clone(),
                ..settings.clone()
            };
            let shard = crate::Shard::new(id, world.clone(), rules.clone(), settings);
            let ended = tokio::select! {
                status = worker.run(shard, vitals.clone()) => Ok(status),
                () = self.address.moved_from(&address) => Ok(Status::Fenced),
                run = watchdog::watch(&running, &store, id) => Err(run),
            };
            vitals.end();
            if let Err(run) = ended {
                worker.abandon();
                stop.run_until_cancelled(watchdog::set_aside(&store, run)).await;
                worker = Worker::start(around.clone()).await?;
                stuck += 1;
            }
            // If this fails, the others end the lease a moment later.
            _ = tokio::time::timeout(JOIN_RETRY * 2, store.end_lease(id, None)).await;
            match ended {
                Ok(Status::Running) => return Err(ServerError::Unsaved),
                Ok(Status::Stopped) => return Ok(()),
                Ok(Status::Fenced) => tracing::warn!(shard = %id, "lost its lease, and joins anew"),
                Err(_) if stuck == STUCK_LIMIT => return Err(ServerError::Stuck),
                Err(_) => {}
            }
        }
    }
}

async fn join(
    store: &Store,
    address: &Address,
    world: &World,
    is_first: bool,
) -> Result<(ShardId, String), ServerError> {
    let mut waiting = false;
    loop {
        let joined = async {
            store.check_schema().await?;
            // Only now, as a host that cannot reach the database may have no address either.
            let address = address.find().await.map_err(ServerError::Address)?;
            let id = match is_first {
                true => store.join_or_found(&address, &world.version).await?,
                false => store.join_shard(&address, &world.version).await?,
            };
            Ok((id.ok_or(ServerError::WorldChanged)?, address))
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
