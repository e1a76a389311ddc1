//! Runs a shard's commit: fenced by its lease, and at most once however often it is sent.
//!
//! It takes two round trips, whatever it holds. The first locks and reads every row that the
//! operations depend on. They then run on those [`Rows`] in memory. The second writes what has
//! changed, reads the receipt and commits.

mod attempt;
mod items;
mod read;
mod receipt;
mod rows;
mod write;

pub use self::attempt::Attempt;
use self::rows::Rows;
use crate::{Commit, Operation, Receipt, Store, StoreError, Verdict, sql::Script};

impl Store {
    /// `None` if the shard has lost its lease. After an error, send the same commit again.
    pub async fn commit(&self, commit: &Commit) -> Result<Option<Receipt>, StoreError> {
        self.attempt(commit, Attempt::first(commit)).await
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
        read::ask(&mut script, commit, operations);
        let (db, found) =
            self.begin_with(attempt.idle_limit(), attempt.limit, &script.take()).await?;
        let (lane, mut rows) = read::rows(commit, &found)?;
        let Some(lane) = lane else { return Ok(None) };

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
        // Read under the lease, or a shard that had just lost it could see its heir's rows as its own.
        let receipt = receipt::ask(&mut script, commit, &rows, verdicts);
        let found = db.commit_after(script.take()).await?;
        receipt::fill(receipt, &found).map(Some)
    }
}

impl Rows {
    fn apply(&mut self, operation: &Operation) -> Verdict {
        let done = match operation {
            Operation::Load(regions) => self.load(regions),
            Operation::Give { regions, heir, rows } => self.give(regions, *heir, rows),
            Operation::Save(rows) => {
                rows.iter().for_each(|row| _ = self.save(row));
                true
            }
            Operation::Enter { entity, session, last_seen } => {
                self.enter(*entity, *session, *last_seen)
            }
            Operation::Leave { row, ended_session } => self.leave(row, *ended_session),
            Operation::Take(row) => self.take(row),
            Operation::Transact { row, changes } => return self.transact(row, changes),
            Operation::Expire { item, region, version } => {
                self.serves(*region) && self.items.expire(*item, *version)
            }
            Operation::Reread(notice) => self.clear(*notice),
            Operation::Locate(target) => {
                return self.locate(target).map_or(Verdict::Stale, Verdict::Found);
            }
        };
        if done { Verdict::Done } else { Verdict::Stale }
    }
}
