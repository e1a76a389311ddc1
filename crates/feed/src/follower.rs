//! Keeps one subregion's feed in order.

use std::time::Duration;

use pampa_proto::feed::{self, Batch, Change};
use pampa_world::{Epoch, Sequence};

/// How long a feed may be silent before its owner is asked for a beat.
const SILENCE: Duration = Duration::from_secs(1);
/// How long a snapshot may take before it is asked for again.
const RETRY: Duration = Duration::from_millis(500);

/// How far one feed has been applied.
#[derive(Debug, Default)]
pub(crate) struct Follower {
    epoch: Epoch,
    /// `None` until a snapshot of this epoch has been applied.
    applied: Option<Sequence>,
    in_step: bool,
    partial: Option<Partial>,
    /// When to ask the owner for something, unless it is heard from first.
    pub ask_at: Duration,
}

#[derive(Debug)]
struct Partial {
    sequence: Sequence,
    next: u32,
    records: Vec<feed::Record>,
}

/// What a batch amounts to.
pub(crate) enum Verdict {
    Nothing,
    Changes(Vec<Change>),
    Snapshot(Vec<feed::Record>),
    /// Something was missed, and a snapshot must be asked for.
    Gap,
}

impl Follower {
    pub fn is_in_step(&self) -> bool {
        self.in_step
    }

    /// Whether the batch has been applied, or never will be.
    pub fn is_past(&self, batch: &feed::BatchId) -> bool {
        (self.epoch, self.applied) >= (Epoch(batch.epoch), Some(Sequence(batch.sequence)))
    }

    pub fn asked(&mut self, now: Duration) {
        self.ask_at = now + if self.in_step { SILENCE } else { RETRY };
    }

    pub fn handle(&mut self, now: Duration, batch: Batch) -> Verdict {
        let (epoch, sequence) = (Epoch(batch.epoch), Sequence(batch.sequence));
        if epoch < self.epoch {
            return Verdict::Nothing;
        }
        let was_in_step = self.in_step;
        if epoch > self.epoch {
            *self = Self { epoch, ask_at: self.ask_at, ..Self::default() };
        }
        let verdict = match (batch.snapshot, self.applied) {
            (_, Some(applied)) if sequence < applied => return Verdict::Nothing,
            (_, Some(applied)) if sequence == applied && self.in_step => Verdict::Nothing,
            (Some(part), _) => self.collect(now, sequence, part),
            (None, Some(applied))
                if self.in_step && sequence.0 == applied.0 + 1 && !batch.changes.is_empty() =>
            {
                self.applied = Some(sequence);
                Verdict::Changes(batch.changes)
            }
            (None, _) => {
                self.in_step = false;
                if was_in_step { Verdict::Gap } else { Verdict::Nothing }
            }
        };
        if self.in_step {
            self.ask_at = now + SILENCE;
        }
        verdict
    }

    fn collect(&mut self, now: Duration, sequence: Sequence, part: feed::SnapshotPart) -> Verdict {
        self.in_step = false;
        if part.index == 0 {
            self.partial = Some(Partial { sequence, next: 0, records: Vec::new() });
        }
        let expected = |p: &mut Partial| p.sequence == sequence && p.next == part.index;
        let Some(mut partial) = self.partial.take_if(expected) else {
            return Verdict::Nothing;
        };
        partial.records.extend(part.records);
        partial.next += 1;
        if partial.next < part.parts {
            self.partial = Some(partial);
            self.ask_at = now + RETRY;
            return Verdict::Nothing;
        }
        self.applied = Some(sequence);
        self.in_step = true;
        Verdict::Snapshot(partial.records)
    }
}
