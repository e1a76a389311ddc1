//! The shard's counts, as metrics.

use pampa_telemetry::{Readings, metrics::*};

use super::ObservedShard;

impl ObservedShard {
    /// Reports its counts, and ends the spans that have waited in vain. Call it each second.
    pub fn report(&mut self, readings: &mut Readings) {
        let stats = self.shard.stats();
        self.stories.expire(&self.shard);
        self.feed.report("shard", stats.replica, readings);
        readings.set(&SHARD_PLAYERS, &[], stats.players);
        readings.set(&ENTITIES, &[], stats.entities);
        readings.set(&GROUND_ITEMS, &[], stats.ground_items);
        readings.set(&REGIONS, &[], stats.regions);
        readings.set(&AWAKE, &[], stats.awake_subregions);
        readings.set(&SHARD_COMMANDS, &[], stats.commands);
        readings.set(&HANDOFFS, &["in"], stats.handoffs_in);
        readings.set(&HANDOFFS, &["out"], stats.handoffs_out);
        readings.set(&HANDOFFS, &["in_doubt"], stats.handoffs_in_doubt);
        readings.set(&REGION_MOVES, &["given"], stats.regions_given);
        readings.set(&REGION_MOVES, &["loaded"], stats.regions_loaded);
        readings.set(&TRANSACTIONS, &[], stats.transactions);
        readings.set(&PANICS, &[], stats.panics);
        readings.set(&UNDONE, &[], stats.undone);
        readings.set(&QUEUE_DEPTH, &["shard", "pending"], stats.pending);
        FAILOVERS.record(&[], 0.0);
    }
}
