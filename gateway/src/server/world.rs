//! The stored world, from when all that it needs is there until an import replaces it.

use std::{collections::HashMap, sync::Arc};

use pampa_proto::{CLIENT_VERSION, STEP_MS, client::Welcome};
use pampa_store::{Directory, GatewayEntry};
use pampa_world::{GatewayId, Layout, World, WorldFile};
use tokio::sync::{Notify, mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::input::Input;
use crate::{MAX_PENDING, accounts::Accounts};

/// What the gateway's tasks need of the world that is being served.
pub(super) struct ServedWorld {
    pub gateway: GatewayId,
    /// [`World::base`].
    pub base: String,
    pub version: watch::Sender<WorldVersion>,
    pub accounts: Arc<Accounts>,
    pub driver: mpsc::Sender<Input>,
    /// Cancelled once the driver has ended.
    pub closed: CancellationToken,
    pub directory: watch::Sender<Directory>,
    pub directory_is_stale: Notify,
    /// What the next heartbeat says. Only a change of health is announced.
    pub entry: watch::Sender<GatewayEntry>,
    /// Says what, if anything, keeps the gateway from doing all its work.
    pub readiness: watch::Sender<Result<(), String>>,
}

/// What a release can change.
pub(super) struct WorldVersion {
    pub welcome: Welcome,
    layout: Arc<Layout>,
    pub files: HashMap<String, WorldFile>,
}

impl WorldVersion {
    pub fn new(world: &World, files: Vec<WorldFile>) -> Self {
        Self {
            welcome: welcome(world),
            layout: world.layout.clone(),
            files: files.into_iter().map(|file| (file.path.clone(), file)).collect(),
        }
    }
}

impl ServedWorld {
    /// Whether `world` is this one, or has grown from it.
    pub fn can_serve(&self, world: &World) -> bool {
        world.base == self.base && world.layout.extends(&self.version.borrow().layout)
    }

    pub fn version(&self) -> String {
        self.version.borrow().welcome.world_version.clone()
    }
}

fn welcome(world: &World) -> Welcome {
    let [region_width, region_height] = world.geometry().region_size();
    let [window_width, window_height] = world.geometry().window_size();
    Welcome {
        version: CLIENT_VERSION,
        world: world.name.clone(),
        world_version: world.version.clone(),
        region_width,
        region_height,
        window_width,
        window_height,
        step_ms: STEP_MS,
        max_pending: MAX_PENDING,
    }
}
