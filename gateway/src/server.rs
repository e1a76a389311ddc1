//! Runs the gateway on sockets.

mod accept;
mod connection;
mod database;
mod driver;
mod health;
mod http;
mod input;
mod links;
mod outbox;
mod proxy;
mod runtime;
mod shared;
mod tls;
mod world;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use futures::future::BoxFuture;
use pampa_feed::{BusError, BusEvent, BusRequest, Connector, Role, Subject};
use pampa_store::{Directory, GatewayEntry, Store, StoreError, wait_for};
use tokio::{
    net::TcpListener,
    sync::{Notify, mpsc, watch},
    time::timeout,
};
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker},
};

use self::{
    accept::Port,
    driver::Driver,
    shared::Shared,
    tls::Tls,
    world::{ServedWorld, WorldVersion},
};
pub use self::{connection::Frames, proxy::read_proxy_header, runtime::runtime, tls::TlsError};
use crate::{Settings, TlsMode, accounts::Accounts, admission::Admission};

/// Inputs that may wait for the driver. Beyond it their senders wait, and so stop reading.
const INPUT_LIMIT: usize = 8192;
/// How long the database has to take the gateway off its list.
const LEAVE_LIMIT: Duration = Duration::from_millis(500);
/// How long clients have to read that the gateway is stopping.
const STOP_LIMIT: Duration = Duration::from_millis(1500);

/// A gateway whose ports are open. The [crate's front page](crate) has an example.
pub struct Server {
    tcp: TcpListener,
    http: TcpListener,
    shared: Arc<Shared>,
}

/// Why a gateway cannot run. Whatever is merely away is waited for instead.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// The port is taken or not allowed.
    #[error("listening on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    /// `--web` names no folder.
    #[error("{} is not a folder", .0.display())]
    Web(PathBuf),
    #[error(transparent)]
    Tls(#[from] TlsError),
    /// The schema is of a later release, or the stored world is damaged.
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Bus(#[from] BusError),
}

impl Server {
    pub async fn bind(mut settings: Settings) -> Result<Self, ServerError> {
        if let Some(folder) = settings.web.clone().filter(|folder| !folder.is_dir()) {
            return Err(ServerError::Web(folder));
        }
        let listen = |address| {
            accept::listen(address).map_err(|cause| ServerError::Listen { address, cause })
        };
        let (tcp, http);
        (tcp, settings.listen) = listen(settings.listen)?;
        (http, settings.http) = listen(settings.http)?;
        let settings = Arc::new(settings);
        let shared = Shared {
            admission: Arc::new(Admission::new(settings.clone())),
            tls: Tls::new(&settings.tls)?,
            world: watch::Sender::default(),
            connections: TaskTracker::new(),
            settings,
        };
        Ok(Self { tcp, http, shared: Arc::new(shared) })
    }

    pub fn tcp_address(&self) -> SocketAddr {
        self.shared.settings.listen
    }

    /// Where a browser finds the page.
    pub fn url(&self) -> String {
        let http = self.shared.settings.http;
        format!("{}://{http}/", if self.shared.settings.uses_tls(http) { "https" } else { "http" })
    }

    /// Serves players until `stop`, and then tells them to resume elsewhere.
    ///
    /// They are told that too when an import has replaced the world.
    pub fn run(
        self,
        store: Store,
        bus: Connector,
        stop: CancellationToken,
    ) -> BoxFuture<'static, Result<(), ServerError>> {
        Box::pin(async move {
            let (url, Self { tcp, http, shared }) = (self.url(), self);
            tracing::info!(tcp = %shared.settings.listen, url, "listening");
            let tasks = [
                tokio::spawn(accept::run(tcp, Port::Tcp, shared.clone())),
                tokio::spawn(accept::run(
                    http,
                    Port::Http(http::Site::new(&shared)),
                    shared.clone(),
                )),
                tokio::spawn(shared.tls.clone().follow_files()),
            ];
            let tasks = tasks.map(AbortOnDropHandle::new);
            let opening = || stop.run_until_cancelled(open(&shared, &store, &bus));
            while !stop.is_cancelled()
                && let Some(opened) = opening().await
            {
                serve(opened?, &shared, &store, &stop).await;
            }
            drop(tasks);
            shared.connections.close();
            _ = timeout(STOP_LIMIT, shared.connections.wait()).await;
            Ok(())
        })
    }
}

/// Waits for the database, a world in it, and the bus.
async fn open(
    shared: &Shared,
    store: &Store,
    bus: &Connector,
) -> Result<(Arc<ServedWorld>, Driver), ServerError> {
    let (world, files) = wait_for(async || database::load_world(store).await).await?;
    let settings = &shared.settings;
    let uses_tls = settings.uses_tls(settings.listen) || settings.uses_tls(settings.http);
    if uses_tls && settings.tls == TlsMode::SelfSigned {
        let proposal = tls::self_signed();
        let pem = wait_for(async || store.shared_secret("certificate", &proposal).await.map(Some));
        shared.tls.use_self_signed(&pem.await?)?;
    }
    let mut bus = bus.connect(&world.name).await?;
    while bus.recv().await != BusEvent::Connected {}
    // Before it is listed, as the shards then publish a probe for it at once.
    let directory =
        wait_for(async || store.directory(&Directory::default()).await.map(Some)).await?;
    bus.join(directory.cluster, Role::Gateway);
    bus.send([BusRequest::Subscribe(Subject::Probe)]);
    let address = settings.listen.to_string();
    let id = wait_for(async || store.join_gateway(&address).await.map(Some)).await?;

    let (sender, inputs) = mpsc::channel(INPUT_LIMIT);
    let accounts = Accounts::new(store, world.layout.clone(), world.start, settings.clone());
    let served = Arc::new(ServedWorld {
        gateway: id,
        base: world.base.clone(),
        version: watch::Sender::new(WorldVersion::new(&world, files)),
        accounts: Arc::new(accounts),
        driver: sender,
        closed: CancellationToken::new(),
        directory: watch::Sender::default(),
        directory_is_stale: Notify::new(),
        entry: watch::Sender::new(GatewayEntry { id, address, ..GatewayEntry::default() }),
        readiness: watch::Sender::new(Err("it is starting".into())),
    });
    Ok((served.clone(), Driver::new(served, world.layout, bus, settings.rpc.clone(), inputs)))
}

/// Returns at `stop`, or when the stored world is another or has lost commits.
async fn serve(
    (world, mut driver): (Arc<ServedWorld>, Driver),
    shared: &Shared,
    store: &Store,
    stop: &CancellationToken,
) {
    let closed = world.closed.clone().drop_guard();
    let tasks = [
        tokio::spawn(database::follow_directory(store.clone(), world.clone())),
        tokio::spawn(database::send_heartbeats(store.clone(), world.clone())),
        tokio::spawn(database::follow_operators(store.clone(), world.clone())),
    ];
    let tasks = tasks.map(AbortOnDropHandle::new);
    shared.world.send_replace(Some(world.clone()));
    tracing::info!(gateway = %world.gateway, world = world.version.borrow().welcome.world, "taking players");
    tokio::select! {
        biased;
        () = stop.cancelled() => {}
        () = database::follow_world(store, &world) => {
            tracing::info!("an import has replaced the world: loading it");
        }
        () = driver.run() => {
            tracing::warn!("the database has lost commits: all players resume from its rows");
        }
    }
    shared.world.send_replace(None);
    driver.shut_down();
    drop((closed, tasks));
    _ = timeout(LEAVE_LIMIT, store.remove_gateway(world.gateway)).await;
}
