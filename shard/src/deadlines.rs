//! At most one time for each key, in order.

use std::{collections::BTreeSet, hash::Hash, time::Duration};

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(crate) struct Deadlines<K> {
    by_time: BTreeSet<(Duration, K)>,
    by_key: FxHashMap<K, Duration>,
}

impl<K> Default for Deadlines<K> {
    fn default() -> Self {
        Self { by_time: BTreeSet::new(), by_key: FxHashMap::default() }
    }
}

impl<K: Copy + Ord + Hash> Deadlines<K> {
    /// Replaces the key's time. With `None` it has none.
    pub fn set(&mut self, key: K, at: Option<Duration>) {
        if let Some(before) = self.by_key.remove(&key) {
            self.by_time.remove(&(before, key));
        }
        self.by_key.extend(at.map(|at| (key, at)));
        self.by_time.extend(at.map(|at| (at, key)));
    }

    /// Takes out a key whose time has come.
    pub fn pop_due(&mut self, now: Duration) -> Option<K> {
        let &(_, key) = self.by_time.first().filter(|(at, _)| *at <= now)?;
        self.set(key, None);
        Some(key)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.by_time.first().map(|(at, _)| *at)
    }
}
