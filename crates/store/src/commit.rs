//! Runs a shard's commit: fenced by its lease, and at most once however often it is sent.
//!
//! It takes two round trips, whatever it holds. The first locks and reads every row that the
//! operations depend on. They then run on those rows in memory. The second writes what has
//! changed, reads the receipt and commits.

pub(crate) mod counts;
mod items;
mod mailbox;
mod needs;
mod read;
mod receipt;
mod rows;
mod write;

use std::time::Duration;

use pampa_world::{Row, ShardId};

use crate::{
    Commit, Lane, Operation, Receipt, Store, StoreError, Verdict, columns::Columns, sql::Script,
    store::IDLE_LIMIT,
};

const FIRST_LIMIT: Duration = Duration::from_secs(5);
const LONGEST_LIMIT: Duration = Duration::from_secs(320);

/// How much of a commit to try, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempt {
    operations: usize,
    /// The operation after those gets [`Verdict::Failed`].
    gives_up: bool,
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
    fn idle_limit(self) -> Duration {
        IDLE_LIMIT.mul_f64(self.limit.div_duration_f64(FIRST_LIMIT))
    }
}

impl Store {
    /// `None` if the shard has lost its lease. After an error, send the same commit again.
    pub async fn commit(&self, commit: &Commit) -> Result<Option<Receipt>, StoreError> {
        self.attempt(commit, Attempt::first(commit)).await
    }

    /// Saves rows for a shard that will take no more receipts. False if it has lost its lease.
    pub async fn save_last(&self, shard: ShardId, rows: Vec<Row>) -> Result<bool, StoreError> {
        let (lane, operations) = (Lane::State, vec![Operation::Save(rows)]);
        // A commit that is still on its way then finds that its time has passed.
        let skip = format!(
            "UPDATE lanes SET commits = commits + 2 WHERE shard = {shard} AND lane = {}
             RETURNING commits + 1;",
            lane as u8
        );
        let Some(row) = self.write_at_once(&skip).await?.pop() else { return Ok(false) };
        let number = Columns::of(&row).take()?;
        let commit = Commit { shard, lane, number, operations, ..Commit::default() };
        Ok(self.commit(&commit).await?.is_some())
    }

    /// As [`commit`](Self::commit), but only as much of it as `attempt` says.
    ///
    /// Whichever attempt gets through first decides how many verdicts the receipt has. The
    /// operations after those have not been done.
    pub async fn attempt(
        &self,
        commit: &Commit,
        attempt: Attempt,
    ) -> Result<Option<Receipt>, StoreError> {
        let operations = &commit.operations[..attempt.operations];
        let mut script = Script::new(self.postgres);
        let known = self.last_counts.get(commit.clock_ms);
        let adds = read::ask(&mut script, commit, operations, known.is_none());
        let (db, found) =
            self.begin_with(attempt.idle_limit(), attempt.limit, &script.take()).await?;
        let (lane, mut rows) = read::rows(commit, &found)?;
        let Some(lane) = lane else { return Ok(None) };
        let counted_at;
        (counted_at, rows.counts) = known.unwrap_or((commit.clock_ms, rows.counts));

        let verdicts = if lane.commits == commit.number {
            let damaged = |_| StoreError::Damaged("lease".into());
            serde_json::from_str(&lane.outcomes).map_err(damaged)?
        } else if lane.commits + 1 == commit.number {
            let mut verdicts: Vec<Verdict> = operations.iter().map(|it| rows.apply(it)).collect();
            verdicts.extend(attempt.gives_up.then_some(Verdict::Failed));
            write::changes(&mut script, commit, &rows, &verdicts);
            verdicts
        } else if lane.commits < commit.number {
            return Err(StoreError::Rewound { stored: lane.commits, confirmed: commit.number - 1 });
        } else {
            // An attempt that was given up for lost, and that nobody waits for.
            return Ok(None);
        };
        // Read under the lease, or a shard that had just lost it could see its new owner's rows as its own.
        let receipt = receipt::ask(&mut script, commit, &rows, verdicts);
        let found = db.commit_after(script.take()).await?;
        if adds {
            self.last_counts.set(counted_at, rows.counts);
        }
        receipt::fill(receipt, &found).map(Some)
    }
}
