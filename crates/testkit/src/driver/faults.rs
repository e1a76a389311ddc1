//! What can go wrong with a shard, and traps that make it go wrong at one step of a protocol.

use std::time::Duration;

use pampa_store::{Commit, Operation};
use pampa_world::ShardId;

use super::message::shard_index;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    Freeze(Duration),
    /// It runs on, but reaches nobody.
    CutOff(Duration),
    /// It reaches all but the database, so it serves on after it has been taken for dead.
    NoDatabase(Duration),
    /// It reaches all but NATS.
    NoBus(Duration),
    /// It can call others, but nobody can call it.
    Uncallable(Duration),
}

/// A step of a handoff, a region move or a hook's transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    OfferSent,
    TakeSent,
    TakeDone,
    AnswerSent,
    GiveSent,
    GiveDone,
    LoadSent,
    LoadDone,
    TransactSent,
    TransactDone,
}

impl Moment {
    pub const HANDOFF: [Self; 4] =
        [Self::OfferSent, Self::TakeSent, Self::TakeDone, Self::AnswerSent];
    pub const MOVE: [Self; 4] = [Self::GiveSent, Self::GiveDone, Self::LoadSent, Self::LoadDone];
    pub const TRANSACTION: [Self; 2] = [Self::TransactSent, Self::TransactDone];
}

/// A fault that waits for a moment.
#[derive(Clone, Copy, Debug)]
pub struct Trap {
    pub moment: Moment,
    pub fault: Fault,
    /// It strikes the shard at the other end, and not the one that takes the step.
    pub other_end: bool,
}

/// Watches the shards' steps for the moment of one trap.
#[derive(Default)]
pub struct Traps {
    /// `None` again once it has struck.
    pub set: Option<Trap>,
    /// The moments at which traps have struck.
    pub struck: Vec<Moment>,
    due: Option<(usize, Fault)>,
    last_offerer: Option<usize>,
    last_giver: Option<usize>,
}

impl Traps {
    pub(super) fn see_commit(&mut self, commit: &Commit, is_done: bool) {
        use Moment::*;
        for operation in &commit.operations {
            let (sent, done, other) = match operation {
                Operation::Take(_) => (TakeSent, TakeDone, self.last_offerer),
                // The last shard to stop gives its regions to nobody.
                Operation::Give { new_owner: ShardId(0), .. } => (GiveSent, GiveDone, None),
                Operation::Give { new_owner, .. } => {
                    (GiveSent, GiveDone, Some(shard_index(*new_owner)))
                }
                Operation::Load(_) => (LoadSent, LoadDone, self.last_giver),
                Operation::Transact { .. } => (TransactSent, TransactDone, None),
                _ => continue,
            };
            self.see(if is_done { done } else { sent }, shard_index(commit.shard), other);
        }
    }

    pub(super) fn see(&mut self, moment: Moment, shard: usize, other: Option<usize>) {
        match moment {
            Moment::OfferSent => self.last_offerer = Some(shard),
            Moment::GiveSent => self.last_giver = Some(shard),
            _ => {}
        }
        if let Some(trap) = self.set.take_if(|trap| trap.moment == moment) {
            self.struck.push(moment);
            self.due = Some((other.filter(|_| trap.other_end).unwrap_or(shard), trap.fault));
        }
    }

    /// The shard to strike now, and how.
    pub(super) fn take_due(&mut self) -> Option<(usize, Fault)> {
        self.due.take()
    }
}
