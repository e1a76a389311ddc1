//! What can be chosen about a shard.

use std::time::Duration;

use pampa_world::RegionId;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long another shard's heartbeat must stand still before it is taken for dead.
    pub failover_after: Duration,
    /// How long a character stays in the world without a gateway.
    pub resume_time: Duration,
    /// Claims just these regions and does no balancing, so that a test can put a border where it wants.
    pub block: Option<Vec<RegionId>>,
    /// Fixes the game's random numbers.
    pub seed: u64,
    /// The time since 1970 at which the `now` that the shard is given was zero.
    pub clock_origin: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            failover_after: Duration::from_millis(1500),
            resume_time: Duration::from_secs(10),
            block: None,
            seed: 0,
            clock_origin: Duration::ZERO,
        }
    }
}
