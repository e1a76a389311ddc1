//! What a running gateway reads from the database and writes to it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_store::{Directory, GatewayEntry, Store, StoreError};
use pampa_telemetry::{is_tracing, metrics::time_database};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{Complaint, Input, Realm};
use crate::GatewayStats;

const DIRECTORY_INTERVAL: Duration = Duration::from_millis(250);
/// While the world is served and nobody plays. A directory that proves out of date is read at once.
const EMPTY_INTERVAL: Duration = Duration::from_secs(1);
/// While a failover may be under way: from when a shard's heartbeat is late, for a few seconds.
const FAILOVER_INTERVAL: Duration = Duration::from_millis(50);
const FAILOVER: std::ops::Range<Duration> = Duration::from_millis(600)..Duration::from_secs(3);
/// However often the directory proves out of date, it is not read more often than this.
const DIRECTORY_PAUSE: Duration = Duration::from_millis(25);
const BEAT_INTERVAL: Duration = Duration::from_millis(500);
const OPERATORS_INTERVAL: Duration = Duration::from_secs(1);
/// A connection to a database that is cut off would otherwise be waited on for many minutes.
const QUERY_LIMIT: Duration = Duration::from_secs(6);

pub(super) async fn follow_directory(store: Store, realm: Arc<Realm>) {
    let (mut last, mut complaint) = (Directory::default(), Complaint::default());
    // When each shard's heartbeat last moved. One that has gone is kept for as long as it matters.
    let mut beats = BTreeMap::new();
    loop {
        match time_database(store.system(), "directory", limited(store.directory(&last))).await {
            Ok(directory) => {
                if complaint.clear() {
                    tracing::info!("the database is back");
                }
                last = directory;
                realm.directory.send_replace(last.clone());
                _ = realm.hub.send(Input::Directory(Box::new(last.clone()))).await;
            }
            Err(cause) if complaint.is_new(&cause) => {
                tracing::warn!(cause, "waiting for the database");
            }
            Err(_) => {}
        }
        let is_empty = last.is_empty_of_players() && last.is_served() && !last.shards.is_empty();
        for (&id, shard) in &last.shards {
            // The first reading says nothing of when it moved, so the next must come soon.
            let (beat, moved) =
                beats.entry(id).or_insert((shard.beat, Instant::now() - FAILOVER.start));
            if std::mem::replace(beat, shard.beat) != shard.beat {
                *moved = Instant::now();
            }
        }
        beats.retain(|id, (_, moved)| {
            last.shards.contains_key(id) || moved.elapsed() < FAILOVER.end
        });
        let is_late = beats.values().any(|(_, moved)| FAILOVER.contains(&moved.elapsed()));
        let interval = match is_empty {
            _ if is_late => FAILOVER_INTERVAL,
            true => EMPTY_INTERVAL,
            false => DIRECTORY_INTERVAL,
        };
        if timeout(interval, realm.directory_wanted.notified()).await.is_ok() {
            sleep(DIRECTORY_PAUSE).await;
        }
    }
}

pub(super) async fn beat(
    store: Store,
    realm: Arc<Realm>,
    address: String,
    stats: watch::Receiver<GatewayStats>,
) {
    let (mut health, mut last_fault) = (realm.health.subscribe(), None);
    loop {
        _ = timeout(BEAT_INTERVAL, health.changed()).await;
        let GatewayStats { players, replica, .. } = *stats.borrow();
        let entry = GatewayEntry {
            id: realm.id,
            address: address.clone(),
            players: players as u32,
            resyncs: replica.resyncs,
            health: health.borrow_and_update().clone(),
            ..GatewayEntry::default()
        };
        let fault = limited(store.beat_gateway(&entry)).await.err();
        if std::mem::replace(&mut last_fault, fault.clone()) != fault {
            _ = realm.hub.send(Input::WriteFault(fault)).await;
        }
    }
}

/// Passes on evictions and whom to trace, and returns when the stored world is no longer the realm's.
pub(super) async fn follow_operators(store: &Store, realm: &Realm) {
    // Each is read twice, for a login that had committed but not yet joined at the first reading.
    let mut read_up_to = [0; 2];
    loop {
        sleep(OPERATORS_INTERVAL).await;
        if let Ok(version) = limited(store.world_version()).await
            && version.as_ref() != Some(&realm.welcome.world_version)
        {
            return;
        }
        if is_tracing()
            && let Ok(traced) = limited(store.traced_characters()).await
        {
            _ = realm.hub.send(Input::Trace(traced.iter().map(|it| it.character).collect())).await;
        }
        let Ok(evictions) = limited(store.evictions(read_up_to[0])).await else { continue };
        read_up_to = [read_up_to[1], evictions.last().map_or(read_up_to[1], |last| last.number)];
        for eviction in evictions {
            _ = realm.hub.send(Input::Evict(Box::new(eviction))).await;
        }
    }
}

async fn limited<T>(query: impl Future<Output = Result<T, StoreError>>) -> Result<T, String> {
    let answer = timeout(QUERY_LIMIT, query).await.map_err(|_| "it does not answer".to_owned())?;
    answer.map_err(|error| error.to_string())
}
