//! Finds a hook that never returns, and sets its entity aside.

use std::time::Duration;

use pampa_store::{Beat, Directory, Store};
use pampa_telemetry::metrics::STUCK_HOOKS;
use pampa_world::ShardId;
use tokio::time::{sleep, timeout};

use crate::{Running, guard::Run};

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// Counted in checks, and not in time, so that a process that was frozen blames no hook for it.
const CHECKS: u32 = 8;
const WRITE_LIMIT: Duration = Duration::from_secs(5);

/// Returns when one run of a hook has lasted two seconds.
///
/// Meanwhile it keeps the shard's heartbeat going. Otherwise another shard would take the entity
/// over before it is set aside, and be stuck too.
pub(super) async fn watch(running: &Running, store: &Store, shard: ShardId) -> Run {
    let (mut last, mut checks) = (None, 0);
    loop {
        sleep(CHECK_INTERVAL).await;
        let run = running.get();
        checks = if run.is_some() && run == last { checks + 1 } else { 0 };
        last = run;
        match run {
            Some(run) if checks >= CHECKS => return run,
            Some(_) if checks > 0 => {
                let beat = Beat { shard, draining: false, report: None, records: 0, commits: 0 };
                _ = timeout(CHECK_INTERVAL, store.beat(&beat, &Directory::default())).await;
            }
            _ => {}
        }
    }
}

/// Tries until the database has it.
pub(super) async fn set_aside(store: &Store, Run { hook, entity, .. }: Run) {
    STUCK_HOOKS.record(&[hook], 1.0);
    tracing::error!(
        %entity,
        hook,
        "a hook of the game never returned, so its entity is set aside: mend the game, then run `pampa bring-back`"
    );
    while !matches!(timeout(WRITE_LIMIT, store.set_aside(entity, hook)).await, Ok(Ok(()))) {
        sleep(CHECK_INTERVAL).await;
    }
}
