//! The rates that clients are held to, and a [`Pace`] for each address or account.

use std::{collections::HashMap, hash::Hash, time::Duration};

use pampa_world::{Pace, Rate};

/// So many each second, and four seconds' worth at once.
pub(crate) fn per_second(count: u32) -> Rate {
    Rate { period: Duration::from_secs(1) / count, burst: count.saturating_mul(4) }
}

pub(crate) const fn every(seconds: u64, burst: u32) -> Rate {
    Rate { period: Duration::from_secs(seconds), burst }
}

/// It forgets the keys that have rested.
pub(crate) struct Paces<K> {
    rate: Rate,
    // Strangers choose the keys, so the hasher is the keyed one.
    paces: HashMap<K, Pace>,
    sweep_at: usize,
}

impl<K: Hash + Eq> Paces<K> {
    pub fn new(rate: Rate) -> Self {
        Self { rate, paces: HashMap::new(), sweep_at: 0 }
    }

    pub fn try_take(&mut self, now: Duration, key: K) -> bool {
        if self.paces.len() >= self.sweep_at {
            self.paces.retain(|_, pace| pace.rested_at > now);
            self.sweep_at = self.paces.len() * 2 + 64;
        }
        self.paces.entry(key).or_default().try_take(self.rate, now, 1)
    }

    pub fn allows(&self, now: Duration, key: &K) -> bool {
        self.paces.get(key).is_none_or(|pace| pace.ready_at(self.rate) <= now)
    }

    pub fn has_rested(&self, now: Duration, key: &K) -> bool {
        self.paces.get(key).is_none_or(|pace| pace.rested_at <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_only_the_rate() {
        let mut paces = Paces::new(per_second(10));
        let taken_at = |s| (0..100).filter(|_| paces.try_take(Duration::from_secs(s), ())).count();
        assert_eq!([0, 1, 60].map(taken_at), [40, 10, 40]);
    }

    #[test]
    fn keys_that_have_rested_are_forgotten() {
        let mut paces = Paces::new(every(1, 5));
        for key in 0..10_000 {
            assert!(paces.try_take(Duration::from_secs(key), key));
        }
        assert!(paces.paces.len() < 100);
    }
}
