//! The sizes of the tables that have a limit. Counting is slow, so a count is used for a second.

use std::sync::{Arc, Mutex};

const KEPT_MS: u64 = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub actors: usize,
    pub instances: usize,
    pub webhooks: usize,
}

/// With the clock of the commit that made it. What this process has added since is in it too.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastCounts(Arc<Mutex<Option<(u64, Counts)>>>);

impl LastCounts {
    pub(super) fn get(&self, clock_ms: u64) -> Option<(u64, Counts)> {
        self.0
            .lock()
            .expect("nothing panics with it")
            .filter(|(at, _)| at.abs_diff(clock_ms) < KEPT_MS)
    }

    pub(super) fn set(&self, at: u64, counts: Counts) {
        *self.0.lock().expect("nothing panics with it") = Some((at, counts));
    }
}
