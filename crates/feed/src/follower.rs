//! Keeps one subregion's feed in order.

use std::time::Duration;

use pampa_proto::feed::{self, Batch, Change};
use pampa_world::{Epoch, Sequence};

/// How long a feed may be silent before its owner is asked for a keepalive.
const SILENCE: Duration = Duration::from_secs(1);
/// How long a snapshot may take before it is asked for again.
const RETRY: Duration = Duration::from_millis(500);

/// How far one feed has been applied.
#[derive(Debug, Default)]
pub(crate) struct Follower {
    epoch: Epoch,
    /// `None` until a snapshot of this epoch has been applied.
    applied: Option<Sequence>,
    synced: bool,
    partial: Option<Partial>,
    /// When to ask the owner for something, unless it is heard from first.
    pub ask_at: Duration,
}

#[derive(Debug)]
struct Partial {
    sequence: Sequence,
    next: u32,
    entities: Vec<feed::EntityInfo>,
}

/// What a batch amounts to.
pub(crate) enum Outcome {
    Nothing,
    Changes(Vec<Change>),
    Snapshot(Vec<feed::EntityInfo>),
    /// Something was missed, and a snapshot must be asked for.
    Gap,
}

impl Follower {
    pub fn is_synced(&self) -> bool {
        self.synced
    }

    /// Whether the batch has been applied, or never will be.
    pub fn is_past(&self, batch: &feed::BatchId) -> bool {
        (self.epoch, self.applied) >= (Epoch(batch.epoch), Some(Sequence(batch.sequence)))
    }

    pub fn asked(&mut self, now: Duration) {
        self.ask_at = now + if self.synced { SILENCE } else { RETRY };
    }

    pub fn handle(&mut self, now: Duration, batch: Batch) -> Outcome {
        let (epoch, sequence) = (Epoch(batch.epoch), Sequence(batch.sequence));
        if epoch < self.epoch {
            return Outcome::Nothing;
        }
        let was_synced = self.synced;
        if epoch > self.epoch {
            *self = Self { epoch, ask_at: self.ask_at, ..Self::default() };
        }
        let outcome = match (batch.snapshot, self.applied) {
            (_, Some(applied)) if sequence < applied => return Outcome::Nothing,
            (_, Some(applied)) if sequence == applied && self.synced => Outcome::Nothing,
            (Some(part), _) => self.collect(now, sequence, part),
            (None, Some(applied))
                if self.synced && sequence.0 == applied.0 + 1 && !batch.changes.is_empty() =>
            {
                self.applied = Some(sequence);
                Outcome::Changes(batch.changes)
            }
            (None, _) => {
                self.synced = false;
                if was_synced { Outcome::Gap } else { Outcome::Nothing }
            }
        };
        if self.synced {
            self.ask_at = now + SILENCE;
        }
        outcome
    }

    fn collect(&mut self, now: Duration, sequence: Sequence, part: feed::SnapshotPart) -> Outcome {
        self.synced = false;
        if part.index == 0 {
            self.partial = Some(Partial { sequence, next: 0, entities: Vec::new() });
        }
        let expected = |p: &mut Partial| p.sequence == sequence && p.next == part.index;
        let Some(mut partial) = self.partial.take_if(expected) else {
            return Outcome::Nothing;
        };
        partial.entities.extend(part.entities);
        partial.next += 1;
        if partial.next < part.parts {
            self.partial = Some(partial);
            self.ask_at = now + RETRY;
            return Outcome::Nothing;
        }
        self.applied = Some(sequence);
        self.synced = true;
        Outcome::Snapshot(partial.entities)
    }
}
