//! Token buckets.
//!
//! Failed logins are looked at before they are charged, which the `governor` crate cannot do.

use std::{collections::HashMap, hash::Hash, time::Duration};

use tokio::time::Instant;

/// One token every `period`, and at most `burst` saved up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub period: Duration,
    pub burst: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bucket {
    rate: Rate,
    full_at: Instant,
}

/// A bucket for each key. It forgets those that are full.
pub(crate) struct Buckets<K> {
    rate: Rate,
    // Strangers choose the keys, so the hasher is the keyed one.
    buckets: HashMap<K, Bucket>,
    sweep_at: usize,
}

impl Rate {
    /// So many each second, and four seconds' worth at once.
    pub fn per_second(count: u32) -> Self {
        Self { period: Duration::from_secs(1) / count, burst: count.saturating_mul(4) }
    }

    pub const fn every(seconds: u64, burst: u32) -> Self {
        Self { period: Duration::from_secs(seconds), burst }
    }
}

impl Bucket {
    pub fn new(rate: Rate, now: Instant) -> Self {
        Self { rate, full_at: now }
    }

    /// False, with nothing taken, if there are too few.
    pub fn take(&mut self, now: Instant, tokens: u32) -> bool {
        let full_at = self.full_at.max(now) + self.rate.period * tokens;
        let enough = full_at <= now + self.rate.period * self.rate.burst;
        if enough {
            self.full_at = full_at;
        }
        enough
    }
}

impl<K: Hash + Eq> Buckets<K> {
    pub fn new(rate: Rate) -> Self {
        Self { rate, buckets: HashMap::new(), sweep_at: 0 }
    }

    pub fn take(&mut self, now: Instant, key: K) -> bool {
        if self.buckets.len() >= self.sweep_at {
            self.buckets.retain(|_, bucket| bucket.full_at > now);
            self.sweep_at = self.buckets.len() * 2 + 64;
        }
        self.buckets.entry(key).or_insert(Bucket::new(self.rate, now)).take(now, 1)
    }

    pub fn is_empty(&self, now: Instant, key: &K) -> bool {
        self.buckets.get(key).copied().is_some_and(|mut copy| !copy.take(now, 1))
    }

    pub fn is_full(&self, now: Instant, key: &K) -> bool {
        self.buckets.get(key).is_none_or(|bucket| bucket.full_at <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_only_the_rate() {
        let start = Instant::now();
        let mut bucket = Bucket::new(Rate::per_second(10), start);
        let mut taken_at = |s| (0..100).filter(|_| bucket.take(start + s, 1)).count();
        assert_eq!(taken_at(Duration::ZERO), 40);
        assert_eq!(taken_at(Duration::from_secs(1)), 10);
        assert_eq!(taken_at(Duration::from_secs(60)), 40);
    }

    #[test]
    fn keys_that_have_rested_are_forgotten() {
        let start = Instant::now();
        let mut buckets = Buckets::new(Rate::every(1, 5));
        for key in 0..10_000 {
            assert!(buckets.take(start + Duration::from_secs(key), key));
        }
        assert!(buckets.buckets.len() < 100);
    }
}
