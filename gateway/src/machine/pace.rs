//! How often to flush.
//!
//! A write costs about the same whatever it holds, so the cost of a player is set by how often it
//! is written to. A few players are served at once, and many are served together.

use std::time::Duration;

/// The interval under load, which leaves room for a step to be seen within 100 ms.
const LOADED: Duration = Duration::from_millis(60);
/// The interval is this times the square of the busy players: 10 ms for 100, and `LOADED` from 245.
const RAMP: Duration = Duration::from_micros(1);
/// Twice the cost of a write, so that writing takes at most half of a core.
const PER_WRITE: Duration = Duration::from_micros(16);
const OVERLOADED: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Pace {
    last_flush: Duration,
    interval: Duration,
    /// Counted from 1, so that a new player has been busy in none.
    second: u64,
    /// The players written to in the second before `second`, and so far in it.
    busy: [u32; 2],
    /// A moving average.
    lag: Duration,
}

impl Pace {
    pub fn interval(&self) -> Duration {
        self.interval
    }

    pub fn next_flush(&self) -> Duration {
        self.last_flush + self.interval
    }

    pub fn gathering_time(&self) -> Duration {
        self.interval.min(LOADED) / 8
    }

    /// Counts a player once a second. `mark` is that player's.
    pub fn count_busy(&mut self, now: Duration, mark: &mut u64) {
        self.advance(now);
        self.busy[1] += u32::from(std::mem::replace(mark, self.second) != self.second);
    }

    pub fn lagged(&mut self, lag: Duration) {
        self.lag = (self.lag * 7 + lag.min(OVERLOADED)) / 8;
    }

    pub fn flushed(&mut self, now: Duration, writes: u32) {
        self.advance(now);
        let busy = self.busy[0].max(self.busy[1]);
        let by_load = LOADED.min(RAMP * busy.saturating_mul(busy));
        let by_overload = OVERLOADED.min(PER_WRITE * writes + self.lag * 2);
        // One stall of a gateway with few players is no overload.
        self.interval = if by_load < LOADED { by_load } else { by_load.max(by_overload) };
        self.last_flush = now;
    }

    fn advance(&mut self, now: Duration) {
        let second = now.as_secs() + 1;
        if second != self.second {
            self.busy = [if second == self.second + 1 { self.busy[1] } else { 0 }, 0];
            self.second = second;
        }
    }
}
