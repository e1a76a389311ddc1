//! The shard's calls to the store, with their time limits and retries.

use std::{collections::BTreeMap, time::Duration};

use pampa_store::{Beat, Commit, Directory, Happening, Operation, Pulse, Receipt, Store};
use pampa_telemetry::{
    Context, Span, key,
    metrics::{FAILOVERS, time_database},
};
use pampa_world::ShardId;
use tokio::time::{Instant, sleep, timeout};

/// A connection that was cut off answers nothing, so each try has a limit.
const BEAT_TIME: Duration = Duration::from_secs(2);
const COMMIT_TIME: Duration = Duration::from_secs(10);
const COMMIT_RETRY: Duration = Duration::from_millis(100);
/// A commit that fails for this long while the database answers will never succeed.
const HOPELESS_AFTER: Duration = Duration::from_secs(30);
const TIDY_INTERVAL: Duration = Duration::from_secs(30);

/// `None` if the lease is lost, or should be given up.
pub(super) async fn commit(store: Store, commit: Commit, mut span: Span) -> Option<Receipt> {
    let context = span.context();
    let receipt = Context::scope(context, insist(&store, &commit, &mut span)).await;
    match (&receipt, &commit.operations[..]) {
        (None, _) => span.fail("fenced"),
        (_, [Operation::Give { regions, heir, .. }]) if heir.0 != 0 => {
            let trace = context.map(Context::trace_id);
            note(store, Happening::now(commit.shard, Some(*heir), regions.len(), trace));
        }
        _ => {}
    }
    receipt
}

async fn insist(store: &Store, commit: &Commit, span: &mut Span) -> Option<Receipt> {
    let mut failing_since = None;
    loop {
        let attempt = timeout(COMMIT_TIME, store.commit(commit));
        let cause = match time_database(store.system(), "commit", attempt).await {
            Ok(Ok(receipt)) => return receipt,
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        span.event("retry", commit.shard.0);
        if failing_since.is_none() {
            tracing::warn!(cause, "a commit failed, and is being tried again");
        }
        let since = failing_since.get_or_insert_with(Instant::now);
        if !matches!(timeout(BEAT_TIME, store.check_schema()).await, Ok(Ok(()))) {
            *since = Instant::now();
        } else if since.elapsed() > HOPELESS_AFTER {
            tracing::error!(
                cause,
                "a commit keeps failing, so the shard starts again from its rows"
            );
            return None;
        }
        sleep(COMMIT_RETRY).await;
    }
}

pub(super) async fn beat(store: Store, beat: Beat, last: Directory) -> Result<Pulse, String> {
    let pulse = timeout(BEAT_TIME, store.beat(&beat, &last));
    let pulse = time_database(store.system(), "heartbeat", pulse).await;
    pulse.map_err(|elapsed| elapsed.to_string())?.map_err(|error| error.to_string())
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
    let ended = timeout(COMMIT_TIME, store.end_lease(shard, Some(stuck_at))).await;
    if !matches!(ended, Ok(Ok(true))) {
        return [delete, failover].into_iter().for_each(Span::discard);
    }
    let context =
        failover.with_number(key::PEER, shard.0).with_number(key::REGIONS, regions).context();
    Context::in_scope(context, || {
        tracing::warn!(%shard, "took a shard for dead, as its heartbeat stood still");
    });
    FAILOVERS.record(&[], 1.0);
    note(store, Happening::now(shard, None, regions, context.map(Context::trace_id)));
}

/// For the live map. Nothing waits for it, and it may be lost.
fn note(store: Store, happening: Happening) {
    tokio::spawn(async move { timeout(BEAT_TIME, store.note_happening(&happening)).await });
}

/// Takes gateways that have died off the list.
pub(super) async fn tidy_gateways(store: Store) {
    let mut beats = BTreeMap::new();
    loop {
        sleep(TIDY_INTERVAL).await;
        let gateways = store.gateways().await.unwrap_or_default();
        for gateway in gateways.iter().filter(|it| beats.get(&it.id) == Some(&it.beat)) {
            _ = store.remove_gateway(gateway.id).await;
        }
        beats = gateways.into_iter().map(|gateway| (gateway.id, gateway.beat)).collect();
    }
}
