//! Keeps the events for one player alone in order while the character passes to another shard.

use std::time::Duration;

use bytes::Bytes;
use pampa_world::ShardId;

/// How long the last shard's `elsewhere` is waited for.
const HOLD_LIMIT: Duration = Duration::from_millis(500);

/// Two shards' streams can cross. Each shard's last message is `elsewhere`, so what the next one
/// sends waits for that.
#[derive(Default)]
pub(super) struct PrivateEvents {
    /// The shard whose events come first, until it has sent its last.
    first: Option<ShardId>,
    held: Vec<Bytes>,
    held_until: Option<Duration>,
}

impl PrivateEvents {
    pub fn greeted_by(&mut self, shard: ShardId) {
        self.first.get_or_insert(shard);
    }

    /// Gives the event back unless it has to wait.
    pub fn accept(&mut self, now: Duration, from: ShardId, event: Bytes) -> Option<Bytes> {
        if self.first.is_none_or(|first| first == from) {
            return Some(event);
        }
        self.held.push(event);
        self.held_until.get_or_insert(now + HOLD_LIMIT);
        None
    }

    /// No more will come from `shard`. `next` is the one that has greeted since, if one has.
    pub fn finish(&mut self, shard: ShardId, next: Option<ShardId>) {
        if self.first == Some(shard) {
            self.first = next.filter(|&next| next != shard);
            self.held_until = self.held_until.map(|_| Duration::ZERO);
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.held_until
    }

    /// The events that have waited long enough. `current` is the shard that has greeted last.
    pub fn take_due(&mut self, now: Duration, current: Option<ShardId>) -> Vec<Bytes> {
        if self.held_until.take_if(|until| *until <= now).is_none() {
            return Vec::new();
        }
        self.first = current;
        std::mem::take(&mut self.held)
    }
}
