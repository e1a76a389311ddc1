//! The one rule by which steps, commands, logins and traces are limited to a rate.

use std::time::Duration;

/// One every `period`. One who has rested may do `burst` at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub period: Duration,
    pub burst: u32,
}

/// How much of a [`Rate`] has been used. It is a token bucket, kept as the time when it is full again.
///
/// ```
/// # use std::time::Duration;
/// # use pampa_world::{Pace, Rate};
/// let rate = Rate { period: Duration::from_millis(200), burst: 2 };
/// let (mut pace, now) = (Pace::default(), Duration::from_secs(9));
/// assert!(pace.try_take(rate, now, 2));
/// assert!(!pace.try_take(rate, now, 1));
/// assert_eq!(pace.ready_at(rate), now + rate.period);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pace {
    pub rested_at: Duration,
}

impl Pace {
    /// A pace that allows one at `now`, and has no more saved up.
    pub fn without_credit(rate: Rate, now: Duration) -> Self {
        Self { rested_at: now + rate.period * (rate.burst - 1) }
    }

    /// When the next one is allowed. It can be in the past.
    pub fn ready_at(self, rate: Rate) -> Duration {
        self.rested_at.saturating_sub(rate.period * (rate.burst - 1))
    }

    /// Counts `count` as done at `now`, allowed or not.
    pub fn take(&mut self, rate: Rate, now: Duration, count: u32) {
        self.rested_at = self.rested_at.max(now) + rate.period * count;
    }

    /// False, with nothing taken, if `count` are not allowed at `now`.
    pub fn try_take(&mut self, rate: Rate, now: Duration, count: u32) -> bool {
        let mut after = *self;
        after.take(rate, now, count);
        let is_allowed = after.rested_at <= now + rate.period * rate.burst;
        if is_allowed {
            *self = after;
        }
        is_allowed
    }
}
