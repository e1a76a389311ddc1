//! What a gateway reads from the database and writes to it, apart from accounts.

use std::{sync::Arc, time::Duration};

use pampa_store::{Directory, Store, StoreError};
use pampa_telemetry::{is_tracing, metrics::time_database};
use pampa_world::{World, WorldFile};
use tokio::{
    sync::oneshot,
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{
    input::Input,
    world::{ServedWorld, WorldVersion},
};
use crate::last_error::LastError;

const RETRY: Duration = Duration::from_millis(200);
/// However often the directory proves out of date, it is not read more often than this.
const DIRECTORY_PAUSE: Duration = Duration::from_millis(25);
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
const OPERATORS_INTERVAL: Duration = Duration::from_secs(1);
/// A connection to a database that is cut off would otherwise be waited on for many minutes.
const QUERY_LIMIT: Duration = Duration::from_secs(6);
const WORLD_LIMIT: Duration = Duration::from_secs(60);

/// With its files, cut down to what clients may see.
pub(super) async fn load_world(
    store: &Store,
) -> Result<Option<(World, Vec<WorldFile>)>, StoreError> {
    store.check_schema().await?;
    let Some((world, files)) = store.load_world_with_files().await? else { return Ok(None) };
    // On a thread of its own, as players may be waiting for this one.
    let filter = move || world.public_keys.filter(files).map(|files| (world, files));
    let filtered = spawn_blocking(filter).await.expect("filtering does not panic");
    filtered.map(Some).map_err(|cause| StoreError::Damaged(format!("world: {cause}")))
}

pub(super) async fn follow_directory(store: Store, world: Arc<ServedWorld>) {
    let (mut last, mut last_error) = (Directory::default(), LastError::default());
    loop {
        let reading = time_database(store.system(), "directory", limited(store.directory(&last)));
        let (answer, interval) = oneshot::channel();
        let interval = match reading.await {
            Ok(directory) => {
                if last_error.clear() {
                    tracing::info!("the database is back");
                }
                last = directory;
                world.directory.send_replace(last.clone());
                _ = world.driver.send(Input::Directory(Box::new(last.clone()), answer)).await;
                interval.await.unwrap_or(RETRY)
            }
            Err(cause) => {
                if last_error.is_new(&cause) {
                    tracing::warn!(cause, "waiting for the database");
                }
                RETRY
            }
        };
        if timeout(interval, world.directory_is_stale.notified()).await.is_ok() {
            sleep(DIRECTORY_PAUSE).await;
        }
    }
}

pub(super) async fn send_heartbeats(store: Store, world: Arc<ServedWorld>) {
    let (mut entries, mut last_fault) = (world.entry.subscribe(), None);
    loop {
        _ = timeout(HEARTBEAT_INTERVAL, entries.changed()).await;
        let entry = entries.borrow_and_update().clone();
        let fault = limited(store.beat_gateway(&entry)).await.err();
        if std::mem::replace(&mut last_fault, fault.clone()) != fault {
            _ = world.driver.send(Input::WriteFault(fault)).await;
        }
    }
}

/// Serves the maps of each release, and returns when an import has replaced the world.
pub(super) async fn follow_world(store: &Store, served: &ServedWorld) {
    let (mut directories, mut release) = (served.directory.subscribe(), 0);
    loop {
        _ = timeout(OPERATORS_INTERVAL, directories.wait_for(|it| it.release != release)).await;
        release = directories.borrow().release;
        if !limited(store.world_version())
            .await
            .is_ok_and(|version| version != Some(served.version()))
        {
            continue;
        }
        match timeout(WORLD_LIMIT, load_world(store)).await {
            Ok(Ok(Some((world, files)))) if served.can_serve(&world) => {
                served.accounts.set_start(world.layout.clone(), world.start);
                served.version.send_replace(WorldVersion::new(&world, files));
                tracing::info!(world = world.version, "serves the maps of a new release");
                _ = served.driver.send(Input::WorldChanged(world.version, world.layout)).await;
            }
            Ok(Err(StoreError::Database(_))) | Err(_) => {}
            Ok(_) => return,
        }
    }
}

/// Passes on evictions, and whom to trace.
pub(super) async fn follow_operators(store: Store, world: Arc<ServedWorld>) {
    // Each is read twice, for a login that had committed but not yet joined at the first reading.
    let mut read_up_to = [0; 2];
    loop {
        sleep(OPERATORS_INTERVAL).await;
        if is_tracing()
            && let Ok(traced) = limited(store.traced_characters()).await
        {
            let characters = traced.iter().map(|it| it.character).collect();
            _ = world.driver.send(Input::Trace(characters)).await;
        }
        let Ok(evictions) = limited(store.evictions(read_up_to[0])).await else { continue };
        read_up_to = [read_up_to[1], evictions.last().map_or(read_up_to[1], |last| last.number)];
        for eviction in evictions {
            _ = world.driver.send(Input::Evict(Box::new(eviction))).await;
        }
    }
}

async fn limited<T>(query: impl Future<Output = Result<T, StoreError>>) -> Result<T, String> {
    let answer = timeout(QUERY_LIMIT, query).await.map_err(|_| "it does not answer".to_owned())?;
    answer.map_err(|error| error.to_string())
}
