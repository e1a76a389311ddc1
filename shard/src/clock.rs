//! The cluster's time, which is the database's. So the hosts' own clocks need not agree.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    /// The time since 1970 at which the shard's own `now` was zero.
    origin: Duration,
}

/// One moment, by both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    pub now: Duration,
    pub since_1970: Duration,
}

impl Clock {
    pub fn new(origin: Duration) -> Self {
        Self { origin }
    }

    pub fn at(self, now: Duration) -> Time {
        Time { now, since_1970: self.origin + now }
    }

    /// The database's clock showed `reading` at some moment from `asked` to `answered`.
    /// This one is moved only if that proves it wrong, and no further than it must be.
    pub fn correct(&mut self, reading: Duration, asked: Duration, answered: Duration) {
        self.origin =
            self.origin.clamp(reading.saturating_sub(answered), reading.saturating_sub(asked));
    }
}

impl Time {
    pub fn unix_ms(self) -> u64 {
        self.since_1970.as_millis() as u64
    }
}
