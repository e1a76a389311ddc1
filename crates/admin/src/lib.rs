//! The admin port of each process: health, metrics and the live map.
//!
//! ```
//! # use pampa_admin::Admin;
//! let (listen, credentials) = ("127.0.0.1:0".parse()?, Default::default());
//! let store = pampa_store::Store::open("sqlite://pampa.db")?;
//! let admin = Admin::start(listen, &credentials, store, 0, None)?;
//! assert!(admin.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It has its own thread, so it can report a stuck loop and never delays a tick. Of Pampa's crates
//! it depends on `pampa-store`, `pampa-telemetry`, `pampa-world` and `pampa-proto`.

mod atlas;
mod error;
mod guard;
mod listener;
mod live;
mod routes;

use std::{net::SocketAddr, time::Duration};

use pampa_proto::rpc::Credentials;
use pampa_store::Store;
use tokio::{
    runtime::Builder,
    sync::watch,
    time::{sleep, timeout},
};

pub use self::error::AdminError;
use self::{guard::Guard, listener::Listener, live::Live};

const RETRY: Duration = Duration::from_secs(1);
const CLOSE_LIMIT: Duration = Duration::from_millis(300);

/// An open admin port. Dropping it closes the port.
#[derive(Debug)]
pub struct Admin {
    url: String,
    /// The port's thread holds the receiver until it has finished.
    stop: watch::Sender<()>,
}

impl Admin {
    /// The rest of the process must not use `store`: a connection belongs to its runtime. The
    /// process is ready when it runs `members` shards and gateways. Links to traces go to `jaeger`.
    pub fn start(
        listen: SocketAddr,
        credentials: &Credentials,
        store: Store,
        members: usize,
        jaeger: Option<String>,
    ) -> Result<Self, AdminError> {
        let guard = Guard::new(listen, credentials)?;
        let listener = Listener::bind(listen, credentials)?;
        let url = listener.url();
        let routes = routes::all(guard, members, Live::new(store.clone(), jaeger));
        let (stop, mut stopping) = watch::channel(());
        let admin = Self { url: url.clone(), stop };
        let serve = async move {
            tokio::select! {
                () = listener.serve(routes) => {}
                () = publish(&store, &url) => {}
                _ = stopping.changed() => {}
            }
            _ = timeout(CLOSE_LIMIT, store.close()).await;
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
        self.stop.send_replace(());
        self.stop.closed().await;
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
