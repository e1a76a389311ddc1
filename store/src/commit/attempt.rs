//! How a commit that has failed is made into one that can succeed.

use std::time::Duration;

use crate::{Commit, Operation, store::IDLE_LIMIT};

const FIRST_LIMIT: Duration = Duration::from_secs(5);
const LONGEST_LIMIT: Duration = Duration::from_secs(320);

/// How much of a commit to try, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub(super) operations: usize,
    /// The operation after those gets [`Verdict::Failed`](crate::Verdict::Failed).
    pub(super) gives_up: bool,
    /// After this long the caller gives the attempt up for lost.
    pub limit: Duration,
}

impl Attempt {
    /// All of it.
    pub fn first(commit: &Commit) -> Self {
        Self { operations: commit.operations.len(), gives_up: false, limit: FIRST_LIMIT }
    }

    /// After one that took too long: half of it, or more time if it cannot be cut.
    pub fn lighter(self) -> Self {
        match self.operations {
            0 | 1 => Self { limit: LONGEST_LIMIT.min(self.limit * 2), ..self },
            count => Self { operations: count / 2, ..self },
        }
    }

    /// After one that the database rejects: half of it, until the operation at fault is alone.
    ///
    /// `None` if the shard cannot go on without that operation.
    pub fn narrower(self, commit: &Commit) -> Option<Self> {
        match commit.operations[..self.operations] {
            [_, _, ..] => Some(self.lighter()),
            [Operation::Transact { .. } | Operation::Expire { .. }] => {
                Some(Self { operations: 0, gives_up: true, ..self })
            }
            _ => None,
        }
    }

    /// A long commit also needs longer between its round trips.
    pub(super) fn idle_limit(self) -> Duration {
        IDLE_LIMIT.mul_f64(self.limit.div_duration_f64(FIRST_LIMIT))
    }
}
