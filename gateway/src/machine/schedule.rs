//! How often to write to a player.
//!
//! A write costs about the same whatever it holds, so the cost of a player is set by how often it
//! is written to. A few players are served at once, and many once an **interval**. That is cut
//! into nine **turns**, over which the writes are spread. Under load the gateway works in
//! **rounds** of one turn, and sends shards a **batch** in every second or third. A step is then
//! seen within an interval and that many rounds.

use std::time::Duration;

pub(super) const TURNS: u32 = 9;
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
pub(super) struct Pace {
    pub least: Duration,
    interval: Duration,
    /// When the last turn was due.
    turned: Duration,
    /// When shards were last sent a batch.
    pub batched: Duration,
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

impl Pace {
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// A batch costs a shard a tick and NATS a wakening, which outweigh the `messages` in it.
    pub fn next_batch(&self, messages: usize) -> Duration {
        if self.interval < LOADED {
            return self.batched;
        }
        let (round, rounds) = (self.interval / TURNS, if messages < FULL_BATCH { 3 } else { 2 });
        // Halfway between two rounds, as they begin a little early or late.
        self.batched + round * rounds - round / 2
    }

    /// A short interval has fewer rounds than turns, as each round has a cost of its own.
    pub fn next_round(&self) -> Duration {
        let round = (self.interval / 3).min(self.interval.max(LOADED) / TURNS);
        self.turned + round
    }

    /// How many turns have come since the last call, up to all of them.
    pub fn take_turns(&mut self, now: Duration) -> u32 {
        let length = self.interval / TURNS;
        let passed = now.saturating_sub(self.turned).as_nanos().checked_div(length.as_nanos());
        let count = passed.map_or(TURNS, |passed| passed.min(TURNS.into()) as u32);
        self.turned = if count == TURNS { now } else { self.turned + length * count };
        count
    }

    /// Counts a player once a second. `mark` is that player's.
    pub fn count_busy(&mut self, now: Duration, mark: &mut u64) {
        self.advance(now);
        self.busy[1] += u32::from(std::mem::replace(mark, self.second) != self.second);
    }

    pub fn lagged(&mut self, lag: Duration) {
        self.lag = (self.lag * 15 + lag.min(OVERLOADED)) / 16;
    }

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
        self.interval = interval.max(self.least);
    }

    fn advance(&mut self, now: Duration) {
        let second = now.as_secs() + 1;
        if second != self.second {
            self.busy = [if second == self.second + 1 { self.busy[1] } else { 0 }, 0];
            self.second = second;
        }
    }
}
