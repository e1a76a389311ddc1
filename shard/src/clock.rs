//! The cluster's time, which is the database's. So the hosts' own clocks need not agree.

use std::time::Duration;

/// One moment, by the shard's own clock and by the cluster's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    pub now: Duration,
    pub since_1970: Duration,
}

impl Time {
    pub fn advance(&mut self, now: Duration) {
        self.since_1970 += now.checked_sub(self.now).expect("time does not go back");
        self.now = now;
    }

    /// The database's clock showed `reading` at some moment from `asked` until now.
    /// This one is moved only if that proves it wrong, and no further than it must be.
    pub fn correct(&mut self, reading: Duration, asked: Duration) {
        self.since_1970 = self.since_1970.clamp(reading, reading + (self.now - asked));
    }

    pub fn unix_ms(self) -> u64 {
        self.since_1970.as_millis() as u64
    }
}
