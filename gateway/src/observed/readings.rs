//! The gateway's counts, as metrics.

use std::time::Duration;

use pampa_telemetry::{Readings, Words, metrics::*};

use super::{ObservedGateway, SLOW_PER_REPORT};
use crate::GatewayStats;

/// The state machine has given up on a logout by then.
const LOGOUT_LIMIT: Duration = Duration::from_secs(60);

static CODES: Words = Words::new();

impl ObservedGateway {
    /// Reports its counts, and ends the spans that have waited in vain. Call it twice a second.
    pub fn report(&mut self, readings: &mut Readings) -> GatewayStats {
        let overdue = self.traced.iter().copied().filter(|id| {
            let since = self.players.get(id).and_then(|player| player.leaving_since);
            since.is_some_and(|since| since.elapsed() > LOGOUT_LIMIT)
        });
        overdue.collect::<Vec<_>>().into_iter().for_each(|id| self.abandon(id));
        self.slow_budget = SLOW_PER_REPORT;

        let stats = self.gateway.stats();
        self.feed.report("gateway", stats.replica, readings);
        readings.set(&GATEWAY_PLAYERS, &[], stats.players);
        readings.set(&UNATTACHED, &[], stats.unattached);
        readings.set(&WRITES, &[], stats.writes);
        readings.set(&PLAYER_BYTES, &["transmit"], stats.bytes);
        readings.set(&PLAYER_BYTES, &["receive"], self.bytes_received);
        readings.set(&FELL_BEHIND, &[], stats.fell_behind);
        stats
    }
}

/// Shows the reasons that alerts ask about before they first happen.
pub(crate) fn announce_reasons() {
    QUEUE_DEPTH.record(&["gateway", "logins"], 0.0);
    CONNECTIONS.record(&[], 0.0);
    REFUSALS.announce(&["blocked", "occupied", "unavailable", "failed"]);
    LOGINS.announce(&["done", "bad_credentials", "bad_token", "throttled", "unavailable"]);
    DISCONNECTS.announce(&["gone", "slow", "flood", "timeout", "unavailable", "full"]);
}

/// Returns the outcome as a label.
pub(crate) fn count_login(outcome: &str) -> &'static str {
    let outcome = CODES.label(outcome);
    LOGINS.record(&[outcome], 1.0);
    outcome
}

pub(crate) fn count_disconnect(reason: &str) {
    DISCONNECTS.record(&[CODES.label(reason)], 1.0);
}
