//! When to write to each player, and when to send shards their commands.
//!
//! A write costs about the same whatever it holds, so a player's cost depends on how often they are
//! written to. A few players are served at once, and many once in each **write interval**. That is
//! cut into nine **write slots**, over which the writes are spread. Under load the gateway works in
//! **rounds** of one slot, and sends shards a **batch** in every second or third round. A step is
//! then seen within one interval and that many rounds.

use std::{ops::Range, time::Duration};

use pampa_world::SubregionId;

const SLOTS: u32 = 9;
/// The interval under load, which leaves room for a step to be seen within 100 ms.
const LOADED: Duration = Duration::from_millis(63);
/// The interval is this times the square of the busy players: 8 ms for 100, and `LOADED` from 281.
const RAMP: Duration = Duration::from_nanos(800);
/// With a write at 8 to 10 µs, writing takes at most about six tenths of a core.
const PER_WRITE: Duration = Duration::from_micros(16);
const OVERLOADED: Duration = Duration::from_millis(250);
/// Under this it is not worth a timer, and everyone is served at once.
const SHORTEST: Duration = Duration::from_millis(1);
/// With fewer messages than this for each shard, a batch waits a third round.
const FULL_BATCH: usize = 48;

#[derive(Default)]
pub(super) struct Schedule {
    pub least_interval: Duration,
    interval: Duration,
    slots: [Slot; SLOTS as usize],
    next_slot: u32,
    /// When the last slot was due.
    last_slot_at: Duration,
    /// When shards were last sent a batch.
    batched: Duration,
    /// Since when writes are being counted, how many there were, and how many the interval before had.
    counting_since: Duration,
    writes: u32,
    writes_per_interval: u32,
    /// Counted from 1, so that a new player has been busy in none.
    second: u64,
    /// The players written to in the second before `second`, and so far in it.
    busy: [u32; 2],
    /// A moving average.
    lag: Duration,
}

#[derive(Default)]
struct Slot {
    /// The view groups to write to. One may have gone since.
    groups: Vec<SubregionId>,
    writes: usize,
}

impl Schedule {
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// A batch costs a shard a tick and NATS a wakening, which outweigh the `messages` in it.
    pub fn next_batch(&self, messages: usize) -> Duration {
        if self.interval < LOADED {
            return self.batched;
        }
        let (round, rounds) = (self.interval / SLOTS, if messages < FULL_BATCH { 3 } else { 2 });
        // Halfway between two rounds, as they begin a little early or late.
        self.batched + round * rounds - round / 2
    }

    pub fn sent_batches(&mut self, now: Duration) {
        self.batched = now;
    }

    /// A short interval has fewer rounds than slots, as each round has a cost of its own.
    pub fn next_round(&self) -> Duration {
        let round = (self.interval / 3).min(self.interval.max(LOADED) / SLOTS);
        self.last_slot_at + round
    }

    /// Gives a slot to a view group that has `size` of all the gateway's `viewers`.
    ///
    /// It is the latest slot with room, so that more changes can join the write.
    pub fn book(&mut self, group: SubregionId, size: usize, viewers: usize) {
        let room = viewers.div_ceil(SLOTS as usize).saturating_sub(size / 2).max(1);
        let writes = |&slot: &usize| self.slots[slot].writes;
        let latest_first = || self.coming(0..SLOTS).rev();
        let slot = latest_first().find(|slot| writes(slot) < room);
        let slot = slot.or_else(|| latest_first().min_by_key(writes)).expect("there are slots");
        self.slots[slot].groups.push(group);
        self.slots[slot].writes += size;
    }

    pub fn has_booked(&self) -> bool {
        self.slots.iter().any(|slot| !slot.groups.is_empty())
    }

    /// Moves to `due` the groups whose slots have come since the last call.
    pub fn take_due(&mut self, now: Duration, due: &mut Vec<SubregionId>) {
        let length = self.interval / SLOTS;
        let passed =
            now.saturating_sub(self.last_slot_at).as_nanos().checked_div(length.as_nanos());
        let count = passed.map_or(SLOTS, |passed| passed.min(SLOTS.into()) as u32);
        self.last_slot_at = if count == SLOTS { now } else { self.last_slot_at + length * count };
        for slot in self.coming(0..count) {
            due.append(&mut self.slots[slot].groups);
            self.slots[slot].writes = 0;
        }
        self.next_slot = (self.next_slot + count) % SLOTS;
    }

    /// Counts a player once a second. `mark` is that player's.
    pub fn count_busy(&mut self, now: Duration, mark: &mut u64) {
        self.advance(now);
        self.busy[1] += u32::from(std::mem::replace(mark, self.second) != self.second);
    }

    pub fn handle_lag(&mut self, lag: Duration) {
        self.lag = (self.lag * 15 + lag.min(OVERLOADED)) / 16;
    }

    /// Counts the writes of a flush, and sets the interval to suit the load.
    pub fn flushed(&mut self, now: Duration, writes: u32) {
        self.advance(now);
        self.writes += writes;
        let counted = now - self.counting_since;
        if counted >= self.interval.max(LOADED) {
            let share = self.interval.div_duration_f32(counted);
            self.writes_per_interval = (self.writes as f32 * share) as u32;
            (self.counting_since, self.writes) = (now, 0);
        }
        let busy = self.busy[0].max(self.busy[1]);
        let by_load = RAMP * busy.saturating_mul(busy);
        let by_overload = PER_WRITE * self.writes_per_interval + self.lag * 4;
        let interval = if by_load < SHORTEST {
            Duration::ZERO
        } else if by_load < LOADED {
            // One stall of a gateway with few players is no overload.
            by_load
        } else {
            by_overload.clamp(LOADED, OVERLOADED)
        };
        self.interval = interval.max(self.least_interval);
    }

    fn coming(&self, ahead: Range<u32>) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let next = self.next_slot;
        ahead.map(move |ahead| ((next + ahead) % SLOTS) as usize)
    }

    fn advance(&mut self, now: Duration) {
        let second = now.as_secs() + 1;
        if second != self.second {
            self.busy = [if second == self.second + 1 { self.busy[1] } else { 0 }, 0];
            self.second = second;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_uneven_view_groups_of_a_crowd_take_a_slot_each() {
        let (mut schedule, sizes) =
            (Schedule::default(), [111, 96, 130, 111, 104, 118, 111, 107, 112]);
        for (id, size) in (0..).zip(sizes) {
            schedule.book(SubregionId(id), size, sizes.iter().sum());
        }
        assert!(schedule.slots.iter().all(|slot| slot.groups.len() == 1));
    }
}
