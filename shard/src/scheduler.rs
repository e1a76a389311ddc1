//! Which entities to look at, and when.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    time::Duration,
};

use pampa_world::EntityId;

use crate::state::State;

/// Creatures' turns fall on this grid, so that many share one tick and one write to the bus.
const TURN_GRID_MS: u64 = 20;
const LONGEST_HOLD: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Scheduler {
    ready: VecDeque<EntityId>,
    alarms: BinaryHeap<Reverse<(Duration, EntityId)>>,
    /// Until then no creature takes a turn, and no timer runs.
    pub held_until: Duration,
}

impl Scheduler {
    /// Has the entity looked at in this tick.
    pub fn wake(&mut self, id: EntityId) {
        self.ready.push_back(id);
    }

    pub fn wake_at(&mut self, state: &mut State, id: EntityId, at: Duration) {
        let alarm = &mut state.work(id).alarm;
        if alarm.is_none_or(|alarm| at < alarm) {
            *alarm = Some(at);
            self.alarms.push(Reverse((at, id)));
        }
    }

    pub fn wake_due(&mut self, state: &mut State, now: Duration) {
        while let Some(&Reverse((at, id))) = self.alarms.peek().filter(|it| it.0.0 <= now) {
            self.alarms.pop();
            if state.get(id).is_some_and(|entity| entity.work.alarm == Some(at)) {
                state.work(id).alarm = None;
                self.wake(id);
            }
        }
    }

    pub fn hold(&mut self, state: &State, now: Duration, time: Duration) {
        self.held_until = now + time.min(LONGEST_HOLD);
        self.ready.extend(state.entities().map(|entity| entity.info.id));
    }

    /// How many are awake.
    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    pub fn pop(&mut self) -> Option<EntityId> {
        self.ready.pop_front()
    }

    pub fn next_due(&self, now: Duration) -> Option<Duration> {
        if self.ready.is_empty() { self.alarms.peek().map(|alarm| alarm.0.0) } else { Some(now) }
    }
}

/// The time for a creature's turn that is about `delay` after `now`, and always later than `now`.
pub(crate) fn turn_time(now: Duration, delay: Duration) -> Duration {
    // Counted from the start of this slot, or a steady pace would slip by one slot at each turn.
    let slot = now.as_millis() as u64 / TURN_GRID_MS;
    let delay = delay.as_millis().min(u32::MAX.into()) as u64;
    Duration::from_millis((slot + delay.div_ceil(TURN_GRID_MS).max(1)) * TURN_GRID_MS)
}
