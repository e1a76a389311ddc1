//! Reads the current release, and makes it ready to run.

use std::sync::Arc;

use pampa_rules::host::Rules;
use pampa_store::{Current, Store, StoreError};
use pampa_world::World;

use crate::edition::Edition;

/// Why the current release cannot be run.
#[derive(Debug)]
pub(super) enum Unfit {
    Unread(StoreError),
    /// Its world was stored while no cluster ran, so it may have any shape.
    OtherWorld,
    /// The game refuses the release of this number.
    Refused(u64, String),
}

/// `rules` are the process's own, and `world` is the last that it has read.
pub(super) async fn load(store: &Store, rules: Rules, known: Arc<World>) -> Result<Edition, Unfit> {
    let Current { release, world, placements } =
        store.current(&known.version).await.map_err(Unfit::Unread)?;
    if world.as_ref().is_some_and(|world| world.base != known.base) {
        return Err(Unfit::OtherWorld);
    }
    let (number, world) = (release.number, world.map_or(known, Arc::new));
    // Compiling scripts must not hold up this shard's commits and heartbeats.
    let load = move || {
        Ok(Edition {
            number,
            rules: rules.with_release(&world, &release)?,
            world,
            placements: placements.into(),
        })
    };
    let loaded = tokio::task::spawn_blocking(load).await.unwrap_or(Err("the game panicked".into()));
    loaded.map_err(|cause| Unfit::Refused(number, cause))
}
