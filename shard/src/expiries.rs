//! When the stacks on the ground expire.

use std::{collections::BTreeSet, time::Duration};

use pampa_world::EntityId;
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub(crate) struct Expiries {
    by_time: BTreeSet<(Duration, EntityId)>,
    by_item: FxHashMap<EntityId, Duration>,
}

impl Expiries {
    /// With `None` it never does.
    pub fn set(&mut self, item: EntityId, at: Option<Duration>) {
        if let Some(before) = self.by_item.remove(&item) {
            self.by_time.remove(&(before, item));
        }
        self.by_item.extend(at.map(|at| (item, at)));
        self.by_time.extend(at.map(|at| (at, item)));
    }

    /// The one that is first to expire.
    pub fn first(&self) -> Option<(Duration, EntityId)> {
        self.by_time.first().copied()
    }
}
