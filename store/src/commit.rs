//! Runs a shard's commit: fenced by its lease, and at most once however often it is sent.

mod entities;
mod handoffs;
mod items;
mod read;
mod regions;

use std::{collections::BTreeSet, fmt::Display};

use pampa_world::{EntityId, ShardId};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

use crate::{Commit, Durable, Notice, Operation, Receipt, Row, Site, Store, StoreError, Verdict};

impl Store {
    /// `None` if the shard has lost its lease. After an error, send the same commit again.
    pub async fn commit(&self, commit: &Commit) -> Result<Option<Receipt>, StoreError> {
        if let Some(rows) = handoffs::rows(commit).filter(|_| self.postgres) {
            return self.commit_handoffs(commit, &rows).await;
        }
        let _turn = self.turn().await?;
        let mut db = self.connection().await?;
        let mut tx = db.begin_with(self.begin_writing()).await?;
        let shard = commit.shard.0 as i64;
        let lease = if self.postgres {
            "SELECT commits, outcomes FROM shards WHERE id = $1 FOR UPDATE"
        } else {
            "SELECT commits, outcomes FROM shards WHERE id = $1"
        };
        let lease: Option<(i64, String)> =
            sqlx::query_as(lease).bind(shard).fetch_optional(&mut *tx).await?;
        let Some((last, outcomes)) = lease else { return Ok(None) };

        let mut writer = Writer {
            db: &mut tx,
            postgres: self.postgres,
            shard: commit.shard,
            notified: BTreeSet::new(),
        };
        let verdicts = if last as u64 >= commit.number {
            stored_verdicts(&outcomes)?
        } else {
            if self.postgres {
                writer.lock(&commit.operations).await?;
            }
            let verdicts = writer.run_all(&commit.operations).await?;
            sqlx::query("UPDATE shards SET commits = $2, outcomes = $3 WHERE id = $1")
                .bind(shard)
                .bind(commit.number as i64)
                .bind(serde_json::to_string(&verdicts).expect("verdicts are plain data"))
                .execute(&mut *writer.db)
                .await?;
            verdicts
        };
        let notified = writer.notified.into_iter().collect();
        // Read under the lease, or a shard that had just lost it could see its heir's rows as its own.
        let receipt = read::receipt(&mut tx, commit, verdicts).await?;
        tx.commit().await?;
        self.kept.give_back(db);
        Ok(Some(Receipt { notified, ..receipt }))
    }
}

struct Writer<'a> {
    db: &'a mut AnyConnection,
    postgres: bool,
    shard: ShardId,
    notified: BTreeSet<ShardId>,
}

impl Writer<'_> {
    /// Takes the row locks in one order for all shards. A holder's row stands for its inventory.
    async fn lock(&mut self, operations: &[Operation]) -> Result<(), StoreError> {
        let (mut entities, mut items) = (BTreeSet::new(), BTreeSet::new());
        for operation in operations {
            match operation {
                Operation::Give { rows, .. } | Operation::Save(rows) => {
                    entities.extend(rows.iter().map(|row| row.id));
                }
                Operation::Enter { entity, .. } | Operation::Reread(Notice::Inventory(entity)) => {
                    entities.insert(*entity);
                }
                Operation::Reread(Notice::Ground(item, _)) => _ = items.insert(*item),
                Operation::Leave { row, .. } | Operation::Take(row) => _ = entities.insert(row.id),
                Operation::Transact { row, changes } => {
                    entities.insert(row.id);
                    for (item, site) in changes.iter().flat_map(sites) {
                        match site {
                            Site::Held(holder) => entities.insert(holder),
                            Site::Ground(..) => items.insert(item),
                        };
                    }
                }
                Operation::Load(_) | Operation::Locate(_) => {}
            }
        }
        // A lone row is locked soon enough by the statement that writes it.
        if entities.len() + items.len() < 2 {
            return Ok(());
        }
        let tables = [("entities", entities), ("items", items)];
        let locks = tables.into_iter().filter(|(_, ids)| !ids.is_empty()).map(|(table, ids)| {
            format!("SELECT 1 FROM {table} WHERE id IN ({}) ORDER BY id FOR UPDATE;", list(ids))
        });
        self.db.execute(AssertSqlSafe(locks.collect::<String>())).await?;
        Ok(())
    }

    /// Handoffs come by the thousand, so each run of them is one statement.
    async fn run_all(&mut self, operations: &[Operation]) -> Result<Vec<Verdict>, StoreError> {
        let mut verdicts = Vec::new();
        while let rest @ [first, ..] = &operations[verdicts.len()..] {
            let takes = rest.iter().map_while(|operation| match operation {
                Operation::Take(row) => Some(row),
                _ => None,
            });
            let takes: Vec<&Row> = takes.collect();
            if takes.len() > 1 {
                verdicts.extend(self.save_all(&takes, 1).await?.into_iter().map(verdict));
            } else {
                verdicts.push(self.run(first).await?);
            }
        }
        Ok(verdicts)
    }

    async fn run(&mut self, operation: &Operation) -> Result<Verdict, StoreError> {
        let done = match operation {
            Operation::Load(regions) => self.load(regions).await.map(|()| true)?,
            Operation::Give { regions, heir, rows } => {
                self.give(regions, *heir, rows).await.map(|()| true)?
            }
            Operation::Save(rows) => self.save_all(&Vec::from_iter(rows), 0).await.map(|_| true)?,
            Operation::Enter { entity, session, last_seen } => {
                self.enter(*entity, *session, *last_seen).await?
            }
            Operation::Leave { row, ended_session } => self.leave(row, *ended_session).await?,
            Operation::Take(row) => self.save(row, 1).await?,
            Operation::Transact { row, changes } => return self.transact(row, changes).await,
            Operation::Reread(notice) => self.clear(*notice).await.map(|()| true)?,
            Operation::Locate(target) => return self.locate(target).await,
        };
        Ok(verdict(done))
    }

    async fn transact(&mut self, row: &Row, changes: &[Durable]) -> Result<Verdict, StoreError> {
        self.db.execute("SAVEPOINT hook").await?;
        let verdict = self.try_transact(row, changes).await?;
        let end = match verdict {
            Verdict::Done => "RELEASE SAVEPOINT hook",
            _ => "ROLLBACK TO SAVEPOINT hook; RELEASE SAVEPOINT hook",
        };
        self.db.execute(end).await?;
        Ok(verdict)
    }

    async fn try_transact(
        &mut self,
        row: &Row,
        changes: &[Durable],
    ) -> Result<Verdict, StoreError> {
        if !self.save(row, 0).await? {
            return Ok(Verdict::Stale);
        }
        for change in changes {
            let done = match change {
                Durable::Create { item, to } => self.put(item, 1, to).await?,
                Durable::Move { part, from, to, split } => {
                    self.transfer(part, *from, to, *split).await?
                }
                Durable::Destroy { part, from } => self.withdraw(part, *from).await?.is_some(),
                Durable::SetRecord { name, value, version } => {
                    if !self.set_record(name, value, *version).await? {
                        return Ok(Verdict::RecordChanged);
                    }
                    true
                }
                Durable::Spawn { row, kind, definition } => {
                    self.spawn(row, *kind, *definition).await.map(|()| true)?
                }
                Durable::Vanish => self.vanish(row.id).await.map(|()| true)?,
                Durable::Ban { name, until, reason } => self.ban(name, *until, reason).await?,
            };
            if !done {
                return Ok(Verdict::Conflict);
            }
        }
        self.check_and_notify(row.id, changes).await
    }
}

fn stored_verdicts(outcomes: &str) -> Result<Vec<Verdict>, StoreError> {
    serde_json::from_str(outcomes).map_err(|_| StoreError::Damaged("lease".into()))
}

fn verdict(done: bool) -> Verdict {
    if done { Verdict::Done } else { Verdict::Stale }
}

/// Each item that a change may leave at a site or take from one, with that site.
fn sites(change: &Durable) -> Vec<(EntityId, Site)> {
    match change {
        Durable::Create { item, to } => vec![(item.id, to.site)],
        Durable::Move { part, from, to, split } => {
            vec![(part.id, *from), (part.id, to.site), (*split, to.site)]
        }
        Durable::Destroy { part, from } => vec![(part.id, *from)],
        _ => Vec::new(),
    }
}

/// Numbers for an `IN (...)` list. Nothing but numbers is ever written into a statement.
fn list<T: Display + Copy>(numbers: impl IntoIterator<Item = T>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|number| number.to_string()).collect();
    if numbers.is_empty() { "NULL".into() } else { numbers.join(",") }
}
