//! A commit of nothing but handoffs, as one statement of PostgreSQL's.
//!
//! A player waits for it, and on a busy machine each round trip of a transaction costs more than
//! the work. It keeps the rules of any commit: the lease first, rows locked in id order, and a
//! commit that has been made returns its stored outcomes.

use sqlx::{Arguments, AssertSqlSafe};

use super::{
    entities::{COLUMNS, as_arrays, update_from_v},
    read, stored_verdicts,
};
use crate::{Commit, Operation, Receipt, Row, Store, StoreError, Verdict};

/// `None` unless the commit has handoffs and nothing else.
pub(super) fn rows(commit: &Commit) -> Option<Vec<&Row>> {
    let rows = commit.operations.iter().map(|operation| match operation {
        Operation::Take(row) => Some(row),
        _ => None,
    });
    let rows: Vec<&Row> = rows.collect::<Option<_>>()?;
    (!rows.is_empty() && commit.records_since.is_none()).then_some(rows)
}

impl Store {
    pub(super) async fn commit_handoffs(
        &self,
        commit: &Commit,
        rows: &[&Row],
    ) -> Result<Option<Receipt>, StoreError> {
        let (table, mut arguments) = as_arrays(rows);
        for number in [commit.shard.0, commit.number] {
            arguments.add(number as i64).expect("a number can be encoded");
        }
        let [done, stale] = [Verdict::Done, Verdict::Stale]
            .map(|verdict| serde_json::to_string(&verdict).expect("verdicts are plain data"));
        // Each part reads the one before it, which is what makes them run in this order.
        let statement = format!(
            "WITH v ({COLUMNS}, place) AS ({table} WITH ORDINALITY),
             lease AS (SELECT commits < $11 AS is_new, outcomes FROM shards WHERE id = $10 FOR UPDATE),
             locked AS (SELECT id FROM entities
                        WHERE (SELECT is_new FROM lease) AND id = ANY(ARRAY(SELECT id FROM v))
                        ORDER BY id FOR UPDATE),
             taken AS ({update} AND entities.id = ANY(ARRAY(SELECT id FROM locked))
                       RETURNING v.place),
             noted AS (UPDATE shards SET commits = $11, outcomes = (
                           SELECT '[' || string_agg(CASE WHEN place IN (SELECT place FROM taken)
                                      THEN '{done}' ELSE '{stale}' END, ',' ORDER BY place) || ']'
                           FROM v)
                       WHERE id = $10 AND (SELECT is_new FROM lease) RETURNING outcomes)
             SELECT COALESCE((SELECT outcomes FROM noted), outcomes) FROM lease",
            update = update_from_v(1),
        );
        let mut db = self.connection().await?;
        let query = sqlx::query_scalar_with::<_, String, _>(AssertSqlSafe(statement), arguments);
        // All of it, as the statement has committed only when the server says that it is ready.
        let Some(outcomes) = query.fetch_all(&mut *db).await?.pop() else { return Ok(None) };
        // This reads only inventories, which need no lease: a change to one leaves its owner a notice.
        let receipt = read::receipt(&mut db, commit, stored_verdicts(&outcomes)?).await?;
        self.kept.give_back(db);
        Ok(Some(receipt))
    }
}
