//! Saves changed entities in the background, a few seconds after the change.

use std::{collections::VecDeque, time::Duration};

use pampa_world::{EntityId, Row};
use rustc_hash::FxHashSet;

use crate::{
    clock::Time,
    entity::{Dirty, Doing},
    journal::Entry,
    saved,
    state::State,
};

/// How long a change waits to be saved, and how much longer so as to go with others.
const SAVE_AFTER: Duration = Duration::from_secs(5);
const SLACK: Duration = Duration::from_millis(500);
const SAVES_PER_COMMIT: usize = 200;

#[derive(Debug, Default)]
pub(crate) struct Saver {
    /// In the order in which they are due. Each is also in `unsaved`.
    queue: VecDeque<(Duration, EntityId)>,
    unsaved: FxHashSet<EntityId>,
}

impl Saver {
    pub fn read(&mut self, now: Duration, entry: &Entry) {
        let id = match entry {
            Entry::Moved { id, .. } => *id,
            Entry::ChangedSubregion { info, .. } => info.id,
            Entry::Changed { info, dirty, .. } if dirty.contains(Dirty::ROW) => info.id,
            // The row names the session and its gateway.
            Entry::Attached(id) => *id,
            _ => return,
        };
        if self.unsaved.insert(id) {
            self.queue.push_back((now + SAVE_AFTER, id));
        }
    }

    /// The rows that are due, for one commit.
    pub fn take_rows(&mut self, state: &mut State, time: Time) -> Vec<Row> {
        let (mut rows, is_due) = (Vec::new(), self.next_due().is_some_and(|due| due <= time.now));
        while is_due
            && rows.len() < SAVES_PER_COMMIT
            && let Some((_, id)) = self.queue.pop_front_if(|(at, _)| *at <= time.now)
        {
            match state.get(id) {
                Some(entity) if entity.work.doing != Doing::Nothing => {
                    let again = time.now + SLACK;
                    self.queue
                        .insert(self.queue.partition_point(|(at, _)| *at <= again), (again, id));
                    continue;
                }
                Some(entity) => {
                    rows.push(saved::row(time, entity));
                    state.work(id).saved_in = entity.subregion;
                }
                None => {}
            }
            self.unsaved.remove(&id);
        }
        rows
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.queue.front().map(|(at, _)| *at + SLACK)
    }
}
