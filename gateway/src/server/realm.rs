//! One version of the stored world, from when all that it needs is there until it is replaced.

use std::{collections::HashMap, sync::Arc, time::Duration};

use pampa_feed::{Bus, BusError, BusEvent, BusRequest, Role, Subject};
use pampa_proto::{CLIENT_VERSION, STEP_MS, client::Welcome, shard::Open};
use pampa_store::{Directory, Health, Store, StoreError};
use pampa_world::{GatewayId, World, WorldFile};
use tokio::{
    sync::{Notify, mpsc, watch},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Complaint, Input, ServerError, Shared, cluster, hub::Hub, link::Links};
use crate::{MAX_PENDING, TlsMode, accounts::Accounts};

/// Inputs that may wait for the hub. Beyond it their senders wait, and so stop reading.
const INPUT_LIMIT: usize = 8192;
const RETRY: Duration = Duration::from_millis(200);
const LEAVE_LIMIT: Duration = Duration::from_millis(500);

/// What connections and HTTP need of the world that is being served.
pub(crate) struct Realm {
    pub welcome: Welcome,
    pub accounts: Arc<Accounts>,
    pub hub: mpsc::Sender<Input>,
    /// Cancelled once the hub has ended.
    pub closed: CancellationToken,
    pub(super) id: GatewayId,
    pub(super) files: HashMap<String, WorldFile>,
    pub(super) directory: watch::Sender<Directory>,
    pub(super) health: watch::Sender<Health>,
    /// Says what, if anything, keeps the gateway from doing all its work.
    pub(super) readiness: watch::Sender<Result<(), String>>,
    pub(super) directory_wanted: Notify,
}

pub(super) struct Opened {
    realm: Arc<Realm>,
    hub: Hub,
}

/// Waits for the database, a world in it, and the bus.
pub(super) async fn open<F: Future<Output = Result<Bus, BusError>>>(
    shared: &Shared,
    store: &Store,
    connect_bus: impl Fn(String) -> F,
) -> Result<Opened, ServerError> {
    let (world, files) = wait_for(async || load(store).await).await?;
    let ports = [shared.tcp_address, shared.http_address];
    if shared.settings.tls == TlsMode::SelfSigned && ports.iter().any(|&at| shared.uses_tls(at)) {
        let proposal = super::tls::self_signed();
        let pem = wait_for(async || store.shared_secret("certificate", &proposal).await.map(Some));
        shared.tls.use_self_signed(&pem.await?)?;
    }
    let mut bus = connect_bus(world.name.clone()).await?;
    while bus.recv().await != BusEvent::Connected {}
    // Before it is listed, as the shards then publish a probe for it at once.
    let directory =
        wait_for(async || store.directory(&Directory::default()).await.map(Some)).await?;
    bus.join(directory.cluster, Role::Gateway);
    bus.send([BusRequest::Subscribe(Subject::Probe)]);
    let address = shared.tcp_address.to_string();
    let id = wait_for(async || store.join_gateway(&address).await.map(Some)).await?;

    let (sender, inputs) = mpsc::channel(INPUT_LIMIT);
    let settings = shared.settings.clone();
    let open = Open {
        version: pampa_proto::CLUSTER_VERSION,
        world_version: world.version.clone(),
        caller: id.0,
        ..Open::default()
    };
    let links = Links::new(settings.rpc.clone(), open, sender.clone());
    let realm = Arc::new(Realm {
        welcome: welcome(&world),
        accounts: Arc::new(Accounts::new(store, world.layout.clone(), world.start, settings)),
        hub: sender,
        closed: CancellationToken::new(),
        id,
        files: files.into_iter().map(|file| (file.path.clone(), file)).collect(),
        directory: watch::Sender::default(),
        health: watch::Sender::default(),
        readiness: watch::Sender::new(Err("it is starting".into())),
        directory_wanted: Notify::new(),
    });
    let hub = Hub::new(id, world.layout, bus, links, inputs, shared.stats.clone());
    Ok(Opened { realm, hub })
}

impl Opened {
    /// Returns at `stop`, or when the stored world is another or has lost commits.
    pub async fn serve(mut self, shared: &Shared, store: &Store, stop: &CancellationToken) {
        let realm = self.realm;
        let closed = realm.closed.clone().drop_guard();
        let address = shared.tcp_address.to_string();
        let tasks = [
            tokio::spawn(cluster::follow_directory(store.clone(), realm.clone())),
            tokio::spawn(cluster::beat(
                store.clone(),
                realm.clone(),
                address,
                shared.stats.subscribe(),
            )),
        ];
        let tasks = tasks.map(AbortOnDropHandle::new);
        shared.realm.send_replace(Some(realm.clone()));
        tracing::info!(gateway = %realm.id, world = realm.welcome.world, "taking players");
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            () = cluster::follow_operators(store, &realm) => {
                tracing::info!("an import has replaced the world: loading it");
            }
            () = self.hub.run(&realm) => {
                tracing::warn!("the database has lost commits: all players resume from its rows");
            }
        }
        shared.realm.send_replace(None);
        self.hub.shut_down();
        drop((closed, tasks));
        _ = timeout(LEAVE_LIMIT, store.remove_gateway(realm.id)).await;
    }
}

async fn load(store: &Store) -> Result<Option<(World, Vec<WorldFile>)>, StoreError> {
    store.check_schema().await?;
    let Some(world) = store.load_world().await? else { return Ok(None) };
    let files = world.public_keys.filter(store.world_files().await?);
    Ok(Some((world, files.map_err(|cause| StoreError::Damaged(format!("world: {cause}")))?)))
}

/// Tries until there is an answer, or a failure that waiting cannot mend.
async fn wait_for<T, F: Future<Output = Result<Option<T>, StoreError>>>(
    attempt: impl Fn() -> F,
) -> Result<T, StoreError> {
    let mut complaint = Complaint::default();
    loop {
        let (what, cause) = match attempt().await {
            Ok(Some(found)) => return Ok(found),
            Ok(None) | Err(StoreError::OlderSchema { found: 0, .. }) => {
                ("a world", "the database has none: run `pampa world import`".to_owned())
            }
            Err(cause @ (StoreError::Database(_) | StoreError::OlderSchema { .. })) => {
                ("the database", cause.to_string())
            }
            Err(fatal) => return Err(fatal),
        };
        if complaint.is_new(&cause) {
            tracing::warn!(cause, "waiting for {what}");
        }
        sleep(RETRY).await;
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
