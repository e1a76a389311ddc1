//! What can be chosen about a shard.

use std::{sync::Arc, time::Duration};

use pampa_world::{EntityId, Placement, RegionId};

use crate::running::Running;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long another shard's heartbeat must stand still before it is taken for dead. Less
    /// will do if its connections have closed.
    pub failover_after: Duration,
    /// How long a character stays in the world without a gateway.
    pub resume_time: Duration,
    /// Claims just these regions and does no balancing, so that a test can put a border where it wants.
    pub block: Option<Vec<RegionId>>,
    /// The number of the release that it begins with.
    pub release: u64,
    /// As in an [`Edition`](crate::Edition). An instance gets copies of them.
    pub placements: Arc<[(EntityId, Placement)]>,
    /// After giving out so many entity ids it stops cleanly, so as to join anew with a new range.
    pub id_limit: u32,
    /// Fixes the game's random numbers.
    pub seed: u64,
    /// The time since 1970 at which the `now` that the shard is given was zero. PostgreSQL's clock
    /// corrects it.
    pub clock_origin: Duration,
    /// Where the shard shows which hook it is in.
    pub running: Running,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            failover_after: Duration::from_millis(1200),
            resume_time: Duration::from_secs(10),
            block: None,
            release: 0,
            placements: Arc::default(),
            id_limit: 1 << 31,
            seed: 0,
            clock_origin: Duration::ZERO,
            running: Running::default(),
        }
    }
}
