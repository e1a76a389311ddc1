//! The admin port of each process: health, metrics and the live map.
//!
//! It runs on a thread of its own, so that it can tell of a loop that is stuck, and so that
//! nobody's looking holds up a tick. Of Pampa's crates it depends on `pampa-store`,
//! `pampa-telemetry`, `pampa-world` and `pampa-proto`.

mod atlas;
mod guard;
mod listener;
mod live;
mod routes;

use std::{io, net::SocketAddr, path::PathBuf, time::Duration};

use pampa_proto::rpc::Credentials;
use pampa_store::Store;
use tokio::{
    runtime::Builder,
    sync::oneshot,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::{guard::Guard, listener::Listener, live::Live};

const RETRY: Duration = Duration::from_secs(1);
const CLOSE_LIMIT: Duration = Duration::from_millis(300);

pub struct Settings {
    pub listen: SocketAddr,
    pub credentials: Credentials,
    /// One that the rest of the process does not use: a connection belongs to its runtime.
    pub store: Store,
    /// How many shards and gateways must run in the process for it to be ready.
    pub members: usize,
    /// Where a browser finds Jaeger, for links to traces.
    pub jaeger: Option<String>,
}

/// Why the admin port cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum AdminError {
    /// Anyone on the network could see where players are.
    #[error("--admin {0} is not a loopback address, so it needs --cluster-secret-file")]
    Exposed(SocketAddr),
    /// The cluster's secret would cross the network in clear here alone.
    #[error("with --cluster-ca, --admin {0} needs --cluster-cert and --cluster-key")]
    NoCertificate(SocketAddr),
    /// The certificate or its key is no good.
    #[error("using {} for the admin port: {cause}", path.display())]
    Certificate { path: PathBuf, cause: String },
    /// The port is taken or not allowed.
    #[error("listening on --admin {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    /// The system has no thread to spare.
    #[error("starting the admin port's thread: {0}")]
    Thread(io::Error),
}

/// An open admin port. Dropping it closes the port.
#[derive(Debug)]
pub struct Admin {
    url: String,
    stop: DropGuard,
    stopped: oneshot::Receiver<()>,
}

impl Admin {
    pub fn start(settings: Settings) -> Result<Self, AdminError> {
        let Settings { listen, credentials, store, members, jaeger } = settings;
        let guard = Guard::new(listen, &credentials)?;
        let listener = Listener::bind(listen, &credentials)?;
        let url = listener.url();
        let routes = routes::all(guard, members, Live::new(store.clone(), jaeger));
        let (stop, (done, stopped)) = (CancellationToken::new(), oneshot::channel());
        let admin = Self { url: url.clone(), stop: stop.clone().drop_guard(), stopped };
        let serve = async move {
            tokio::select! {
                () = listener.serve(routes) => {}
                () = publish(&store, &url) => {}
                () = stop.cancelled() => {}
            }
            _ = timeout(CLOSE_LIMIT, store.close()).await;
            _ = done.send(());
        };
        let thread = std::thread::Builder::new().name("admin".into()).spawn(|| {
            match Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime.block_on(serve),
                Err(cause) => tracing::error!(%cause, "the admin port has no runtime"),
            }
        });
        thread.map_err(AdminError::Thread)?;
        tracing::info!(url = admin.url, "serving the live map, metrics and health");
        Ok(admin)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Returns once its connections to the database are closed.
    pub async fn stop(self) {
        drop(self.stop);
        _ = self.stopped.await;
    }
}

/// Tells `pampa status` where the port is, under each id that the process takes.
async fn publish(store: &Store, url: &str) {
    loop {
        pampa_telemetry::member_joined().await;
        for member in pampa_telemetry::members() {
            while store.note_admin_port(member.role, member.id, url).await.is_err() {
                sleep(RETRY).await;
            }
        }
    }
}
