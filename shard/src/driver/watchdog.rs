//! Finds a hook that never returns, and sets its entity aside.

use std::time::Duration;

use pampa_store::Store;
use pampa_telemetry::metrics::STUCK_HOOKS;
use pampa_world::{Row, ShardId};
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};

use crate::running::{Run, Running};

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// Counted in checks, and not in time, so that a process that was frozen blames no hook for it.
const CHECKS: u32 = 8;
/// Enough to connect to a distant database first.
const BEAT_LIMIT: Duration = Duration::from_secs(1);
const WRITE_LIMIT: Duration = Duration::from_secs(5);

/// Returns when one run of a hook has lasted two seconds, with the other entities' rows.
///
/// Meanwhile it keeps the shard's heartbeat going. Otherwise another shard would take the entity
/// over before it is set aside, and be stuck too.
pub(super) async fn watch(running: &Running, store: &Store, shard: ShardId) -> (Run, Vec<Row>) {
    let (mut last, mut checks) = (None, 0);
    let mut beating: Option<JoinHandle<()>> = None;
    loop {
        sleep(CHECK_INTERVAL).await;
        let run = running.get();
        checks = if run.is_some() && run == last { checks + 1 } else { 0 };
        last = run;
        match run {
            Some(run)
                if checks >= CHECKS
                    && let Some(rows) = running.take_over(run) =>
            {
                return (run, rows);
            }
            // From the first sight of a hook, as the last heartbeat may be half a lease old.
            Some(_) if beating.as_ref().is_none_or(JoinHandle::is_finished) => {
                beating = Some(tokio::spawn(beat(store.clone(), shard)));
            }
            _ => {}
        }
    }
}

/// Tries until the database has the entity set aside. Then it saves the others.
pub(super) async fn set_aside(store: &Store, shard: ShardId, run: Run, others: Vec<Row>) {
    let (hook, entity) = (run.hook.name(), run.entity);
    STUCK_HOOKS.record(&[hook], 1.0);
    tracing::error!(
        %entity,
        hook,
        "a hook of the game never returned, so its entity is set aside: mend the game, then run `pampa bring-back`"
    );
    let write = async {
        while !matches!(timeout(WRITE_LIMIT, store.set_aside(entity, hook)).await, Ok(Ok(()))) {
            sleep(CHECK_INTERVAL).await;
        }
        if !matches!(timeout(WRITE_LIMIT, store.save_last(shard, others)).await, Ok(Ok(true))) {
            tracing::warn!("the shard's other entities could not be saved, and lose recent state");
        }
    };
    let keep_lease = async {
        loop {
            beat(store.clone(), shard).await;
            sleep(CHECK_INTERVAL).await;
        }
    };
    tokio::select! {
        () = write => {}
        never = keep_lease => never,
    }
}

async fn beat(store: Store, shard: ShardId) {
    _ = timeout(BEAT_LIMIT, store.keep_lease(shard)).await;
}
