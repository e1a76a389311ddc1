//! The shard's calls to the store, with their time limits and retries.

use std::{collections::BTreeMap, time::Duration};

use pampa_store::{
    Attempt, Commit, Directory, Heartbeat, HeartbeatReply, HistoryEntry, Operation, Receipt, Store,
    StoreError,
};
use pampa_telemetry::{
    Context, Span, key,
    metrics::{FAILOVERS, time_database},
};
use pampa_world::ShardId;
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};

/// A connection that was cut off answers nothing, so each try has a limit.
const BEAT_TIME: Duration = Duration::from_secs(2);
const EVICT_TIME: Duration = Duration::from_secs(10);
const COMMIT_RETRY: Duration = Duration::from_millis(100);
/// A commit that fails for this long while the database takes writes will never succeed.
const HOPELESS_AFTER: Duration = Duration::from_secs(30);
const TIDY_INTERVAL: Duration = Duration::from_secs(30);

/// The store, and the runtime that its calls run on. That is not the shard's, so that a long tick
/// or a stuck hook keeps no transaction open.
#[derive(Clone)]
pub(super) struct Database {
    pub store: Store,
    pub runtime: Handle,
}

impl Database {
    pub fn new(store: Store) -> Self {
        Self { store, runtime: Handle::current() }
    }
}

/// `None` if the lease is lost, or should be given up.
pub(super) async fn commit(store: Store, commit: Commit, mut span: Span) -> Option<Receipt> {
    let context = span.context();
    let receipt = Context::scope(context, insist(&store, &commit, &mut span)).await;
    match (&receipt, &commit.operations[..]) {
        (None, _) => span.fail("fenced"),
        (_, [Operation::Give { regions, new_owner, .. }]) if new_owner.0 != 0 => {
            let trace = context.map(Context::trace_id);
            note(store, HistoryEntry::now(commit.shard, Some(*new_owner), regions.len(), trace));
        }
        _ => {}
    }
    receipt
}

/// Each try is one that can succeed: smaller or longer after one that was too slow, and without
/// the operation that the database rejects.
async fn insist(store: &Store, commit: &Commit, span: &mut Span) -> Option<Receipt> {
    let (mut attempt, mut failing_since) = (Attempt::first(commit), None);
    loop {
        let tried = timeout(attempt.limit, store.attempt(commit, attempt));
        let error = match time_database(store.system(), "commit", tried).await {
            Ok(Ok(receipt)) => return receipt,
            Ok(Err(error @ StoreError::Rewound { .. })) => {
                start_over(store, &error).await;
                return None;
            }
            Ok(Err(error)) => Some(error),
            Err(_) => None,
        };
        span.event("retry", commit.shard.0);
        let cause = error.as_ref().map_or("it took too long".into(), ToString::to_string);
        if failing_since.is_none() {
            tracing::warn!(cause, "a commit failed, and is being tried again");
        }
        let since = failing_since.get_or_insert_with(Instant::now);
        let next = if error.as_ref().is_some_and(StoreError::is_rejection) {
            attempt.narrower(commit)
        } else if !matches!(timeout(BEAT_TIME, store.check_writes()).await, Ok(Ok(()))) {
            *since = Instant::now();
            sleep(COMMIT_RETRY).await;
            Some(attempt)
        } else if error.is_none_or(|error| error.is_timeout()) {
            Some(attempt.lighter())
        } else {
            sleep(COMMIT_RETRY).await;
            Some(attempt).filter(|_| since.elapsed() < HOPELESS_AFTER)
        };
        let Some(next) = next else {
            tracing::error!(
                cause,
                "a commit cannot succeed, so the shard starts again from its rows"
            );
            return None;
        };
        attempt = next;
    }
}

async fn start_over(store: &Store, cause: &StoreError) {
    tracing::error!(%cause, "the database has lost commits, so the whole cluster starts again from its rows");
    while !matches!(timeout(EVICT_TIME, store.start_over()).await, Ok(Ok(()))) {
        sleep(COMMIT_RETRY).await;
    }
}

pub(super) async fn heartbeat(
    store: Store,
    heartbeat: Heartbeat,
    last: Directory,
) -> Result<HeartbeatReply, String> {
    let reply = timeout(BEAT_TIME, store.heartbeat(&heartbeat, &last));
    let reply = time_database(store.system(), "heartbeat", reply).await;
    if let Ok(Err(error @ StoreError::Rewound { .. })) = &reply {
        start_over(&store, error).await;
    }
    reply.map_err(|_| "it does not answer".to_owned())?.map_err(|error| error.to_string())
}

/// It waits for the dead shard's locks, which is why it is no part of a commit or a heartbeat.
pub(super) async fn evict(
    store: Store,
    shard: ShardId,
    stuck_at: u64,
    regions: usize,
    failover: Span,
) {
    let delete = failover.child("DELETE shards").database(store.system(), "DELETE");
    let ended = timeout(EVICT_TIME, store.end_lease(shard, Some(stuck_at))).await;
    if !matches!(ended, Ok(Ok(true))) {
        return [delete, failover].into_iter().for_each(Span::discard);
    }
    let context =
        failover.with_number(key::PEER, shard.0).with_number(key::REGIONS, regions).context();
    Context::in_scope(context, || {
        tracing::warn!(%shard, "took a shard for dead, as its heartbeat stood still");
    });
    FAILOVERS.record(&[], 1.0);
    note(store, HistoryEntry::now(shard, None, regions, context.map(Context::trace_id)));
}

/// For the live map. Nothing waits for it, and it may be lost.
fn note(store: Store, happening: HistoryEntry) {
    tokio::spawn(async move { timeout(BEAT_TIME, store.add_history(&happening)).await });
}

/// Removes deleted records, what has expired, and gateways that have died.
pub(super) async fn tidy(store: Store) {
    let mut beats = BTreeMap::new();
    loop {
        sleep(TIDY_INTERVAL).await;
        _ = timeout(EVICT_TIME, store.tidy_records()).await;
        _ = timeout(EVICT_TIME, store.tidy_expired()).await;
        let Ok(Ok(gateways)) = timeout(EVICT_TIME, store.gateways()).await else { continue };
        for gateway in gateways.iter().filter(|it| beats.get(&it.id) == Some(&it.beat)) {
            _ = timeout(EVICT_TIME, store.remove_gateway(gateway.id)).await;
        }
        beats = gateways.into_iter().map(|gateway| (gateway.id, gateway.beat)).collect();
    }
}
