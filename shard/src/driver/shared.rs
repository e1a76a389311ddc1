//! What outlasts one shard's event loop, and is shared with the thread that watches it.

use std::{
    net::TcpListener,
    sync::{Arc, Mutex, MutexGuard},
};

use pampa_feed::Connector;
use pampa_proto::rpc::Rpc;
use pampa_rules::host::Rules;
use pampa_telemetry::HealthReporter;
use pampa_world::{ShardId, World};
use tokio_util::sync::CancellationToken;

use super::database::Database;

/// What each worker of a process starts from.
#[derive(Clone)]
pub(super) struct Shared {
    pub listener: Arc<TcpListener>,
    pub rpc: Rpc,
    pub bus: Connector,
    pub database: Database,
    /// As it was when the process started.
    pub world: Arc<World>,
    /// With no release.
    pub rules: Rules,
    pub stop: CancellationToken,
}

/// A shard's entry in the process's health, which can be ended from outside if the shard is stuck.
#[derive(Clone)]
pub(super) struct SharedVitals(Arc<Mutex<Option<HealthReporter>>>);

impl SharedVitals {
    pub fn new(shard: ShardId) -> Self {
        Self(Arc::new(Mutex::new(Some(HealthReporter::new("shard", shard.0)))))
    }

    pub fn end(&self) {
        self.lock().take();
    }

    pub fn lock(&self) -> MutexGuard<'_, Option<HealthReporter>> {
        self.0.lock().expect("nothing panics while it holds the vitals")
    }
}
