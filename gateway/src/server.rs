//! Runs the gateway on sockets.

mod accept;
mod admission;
mod checkup;
mod cluster;
mod doze;
mod http;
mod hub;
mod link;
mod proxy;
mod realm;
mod tls;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use pampa_feed::{Bus, BusError};
use pampa_store::{Store, StoreError};
use tokio::{
    net::TcpListener,
    sync::watch,
    time::{Instant, timeout, timeout_at},
};
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker},
};

use self::{accept::Port, admission::Admission, tls::Tls};
pub(crate) use self::{
    admission::{Pass, Source},
    hub::Input,
    realm::Realm,
};
pub use self::{doze::runtime, proxy::read_proxy_header, tls::TlsError};
use crate::{GatewayStats, Settings, TlsMode};

/// How long clients have to take the news that the gateway is stopping.
const STOP_LIMIT: Duration = Duration::from_millis(1500);

/// A gateway whose ports are open.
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

/// What all of a gateway's tasks have in common.
pub(crate) struct Shared {
    pub settings: Arc<Settings>,
    /// With the ports that were given for 0.
    tcp_address: SocketAddr,
    http_address: SocketAddr,
    admission: Arc<Admission>,
    tls: Tls,
    /// Absent while the gateway waits for what it needs.
    realm: watch::Sender<Option<Arc<Realm>>>,
    stats: watch::Sender<GatewayStats>,
    connections: TaskTracker,
}

impl Server {
    pub async fn bind(settings: Settings) -> Result<Self, ServerError> {
        if let Some(folder) = settings.web.clone().filter(|folder| !folder.is_dir()) {
            return Err(ServerError::Web(folder));
        }
        let listen = |address| {
            accept::listen(address).map_err(|cause| ServerError::Listen { address, cause })
        };
        let ((tcp, tcp_address), (http, http_address)) =
            (listen(settings.listen)?, listen(settings.http)?);
        let settings = Arc::new(settings);
        let shared = Shared {
            tcp_address,
            http_address,
            admission: Arc::new(Admission::new(settings.clone())),
            tls: Tls::new(&settings.tls)?,
            realm: watch::Sender::default(),
            stats: watch::Sender::default(),
            connections: TaskTracker::new(),
            settings,
        };
        Ok(Self { tcp, http, shared: Arc::new(shared) })
    }

    pub fn tcp_address(&self) -> SocketAddr {
        self.shared.tcp_address
    }

    pub fn http_address(&self) -> SocketAddr {
        self.shared.http_address
    }

    /// Where a browser finds the page.
    pub fn url(&self) -> String {
        let secure = self.shared.uses_tls(self.http_address());
        format!("{}://{}/", if secure { "https" } else { "http" }, self.http_address())
    }

    /// Renewed twice a second.
    pub fn stats(&self) -> watch::Receiver<GatewayStats> {
        self.shared.stats.subscribe()
    }

    /// Serves players until `stop`, and then tells them to resume elsewhere.
    ///
    /// `connect_bus` is given the world's name: at the start, and whenever an import has replaced
    /// the world. Clients are then told to resume, too.
    pub async fn run<F: Future<Output = Result<Bus, BusError>>>(
        self,
        store: Store,
        connect_bus: impl Fn(String) -> F,
        stop: CancellationToken,
    ) -> Result<(), ServerError> {
        let (url, Self { tcp, http, shared }) = (self.url(), self);
        tracing::info!(tcp = %shared.tcp_address, url, "listening");
        let tasks = [
            tokio::spawn(accept::run(tcp, Port::Tcp, shared.clone())),
            tokio::spawn(accept::run(http, Port::Http(http::Site::new(&shared)), shared.clone())),
            tokio::spawn(shared.tls.clone().follow_files()),
        ];
        let tasks = tasks.map(AbortOnDropHandle::new);
        let opening = || stop.run_until_cancelled(realm::open(&shared, &store, &connect_bus));
        while !stop.is_cancelled()
            && let Some(opened) = opening().await
        {
            opened?.serve(&shared, &store, &stop).await;
        }
        drop(tasks);
        shared.connections.close();
        _ = timeout(STOP_LIMIT, shared.connections.wait()).await;
        Ok(())
    }
}

impl Shared {
    /// The world that is being served, if there is one by `deadline`.
    pub async fn realm(&self, deadline: Instant) -> Option<Arc<Realm>> {
        let mut realm = self.realm.subscribe();
        timeout_at(deadline, realm.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }

    fn uses_tls(&self, port: SocketAddr) -> bool {
        match self.settings.tls {
            TlsMode::SelfSigned => !port.ip().is_loopback(),
            TlsMode::Files { .. } => true,
            TlsMode::ByProxy => false,
        }
    }
}

/// Logs a trouble that lasts once, not at every retry.
#[derive(Default)]
struct Complaint(String);

impl Complaint {
    /// Whether `cause` is news.
    fn is_new(&mut self, cause: &str) -> bool {
        std::mem::replace(&mut self.0, cause.to_owned()) != cause
    }

    /// Whether there was one.
    fn clear(&mut self) -> bool {
        !std::mem::take(&mut self.0).is_empty()
    }
}
