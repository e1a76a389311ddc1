//! Runs a [`Shard`](crate::Shard) on tokio, and runs a new one whenever it has been taken for dead.

mod address;
mod database;
mod life;
mod peers;
mod service;

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, SystemTime},
};

use pampa_feed::Bus;
use pampa_proto::rpc::{Rpc, RpcError};
use pampa_store::{Store, StoreError};
use pampa_world::{ShardId, World};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tonic::transport::server::TcpIncoming;

use self::{address::Address, life::Life, service::Service};
use crate::{Rules, Settings, Status};

/// Batches that may wait for the shard. Beyond it gRPC's flow control holds their senders back.
const CALL_LIMIT: usize = 1024;
const JOIN_RETRY: Duration = Duration::from_millis(500);
/// A connection that was cut off answers nothing, so each try has a limit.
const JOIN_LIMIT: Duration = Duration::from_secs(6);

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
        let listener = rpc.listen(listen).await?;
        let address = Address::new(listener.local_addr().map_err(ServerError::Address)?, advertise);
        address.find().await.map_err(ServerError::Address)?;
        Ok(Self { listener, address, rpc })
    }

    /// Serves until `stop`, and then hands its regions on or saves them.
    pub async fn run(
        self,
        store: Store,
        world: Arc<World>,
        mut bus: Bus,
        rules: Rules,
        settings: Settings,
        stop: CancellationToken,
    ) -> Result<(), ServerError> {
        rules.load(&world).map_err(ServerError::Game)?;
        let (sender, mut calls) = mpsc::channel(CALL_LIMIT);
        let incoming = TcpIncoming::from(self.listener).with_nodelay(Some(true));
        let router = self.rpc.server(Service::new(sender))?;
        let _server = AbortOnDropHandle::new(tokio::spawn(router.serve_with_incoming(incoming)));
        let _tidy = AbortOnDropHandle::new(tokio::spawn(database::tidy_gateways(store.clone())));
        loop {
            let Some(joined) = stop.run_until_cancelled(join(&store, &self.address, &world)).await
            else {
                return Ok(());
            };
            let (id, address) = joined?;
            tracing::info!(shard = %id, address, "joined the cluster");
            let clock_origin = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let settings = Settings { seed: rand::random(), clock_origin, ..settings.clone() };
            let shard = crate::Shard::new(id, world.clone(), rules.clone(), settings);
            let life = Life::new(shard, &store, &self.rpc, &world.version, &mut bus, &mut calls);
            let status = tokio::select! {
                status = life.run(&stop) => status,
                () = self.address.moved_from(&address) => Status::Fenced,
            };
            // If this fails, the others end the lease a moment later.
            _ = tokio::time::timeout(JOIN_RETRY * 2, store.end_lease(id, None)).await;
            match status {
                Status::Running => return Err(ServerError::Unsaved),
                Status::Stopped => return Ok(()),
                Status::Fenced => tracing::warn!(shard = %id, "lost its lease, and joins anew"),
            }
        }
    }
}

async fn join(
    store: &Store,
    address: &Address,
    world: &World,
) -> Result<(ShardId, String), ServerError> {
    let mut waiting = false;
    loop {
        let joined = async {
            store.check_schema().await?;
            // Only now, as a host that cannot reach the database may have no address either.
            let address = address.find().await.map_err(ServerError::Address)?;
            let id = store.join_shard(&address, &world.version).await?;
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
