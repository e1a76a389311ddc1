//! An account's characters, of which it plays one at a time.

use pampa_world::{EntityId, RegionId};
use sqlx::AssertSqlSafe;

use crate::{
    Login, StoreError, columns::from_columns, pool::Db, sql::Dialect, store::take_numbers,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Character {
    pub id: EntityId,
    pub name: String,
}

from_columns! { Character { id, name } }

/// Locks the rows of all an account's characters, and raises the login number of the one that `plays`.
///
/// So a login is wholly before another login or an operator's change, and evicted by it, or wholly after.
pub(crate) async fn lock_characters(
    db: &mut Db,
    dialect: Dialect,
    account: EntityId,
    plays: Option<EntityId>,
) -> Result<Vec<(EntityId, Login)>, StoreError> {
    let lock = format!(
        "UPDATE entities SET session = session + CASE WHEN id = $2 THEN 1 ELSE 0 END WHERE id IN
             (SELECT id FROM entities WHERE id IN (SELECT id FROM characters WHERE account = $1)
              ORDER BY id {})
         RETURNING id, session, region",
        dialect.lock()
    );
    let rows: Vec<(EntityId, u64, RegionId)> =
        db.all(AssertSqlSafe(lock), &[&account, &plays.unwrap_or_default()]).await?;
    Ok(rows.into_iter().map(|(id, session, region)| (id, Login { session, region })).collect())
}

/// Has gateways close the character's connection, if it has one now.
pub(crate) async fn evict(
    db: &mut Db,
    id: EntityId,
    code: &str,
    detail: &str,
) -> Result<(), StoreError> {
    let number = take_numbers(db, "eviction", 1).await?;
    let upsert = "INSERT INTO evictions (entity, number, session, code, detail)
                  SELECT id, $2, session, $3, $4 FROM entities WHERE id = $1 ON CONFLICT (entity)
                  DO UPDATE SET number = $2, session = excluded.session, code = $3, detail = $4";
    db.execute(upsert, &[&id, &number, &code, &detail]).await.map(drop)
}

/// The one played last comes first, and then the others by age.
pub(crate) async fn list_characters(
    db: &mut Db,
    account: EntityId,
) -> Result<Vec<Character>, StoreError> {
    let read = "SELECT e.id, e.name FROM characters c JOIN entities e ON e.id = c.id
                JOIN accounts a ON a.id = c.account WHERE c.account = $1
                ORDER BY e.id <> COALESCE(a.played, a.id), e.id";
    db.all(read, &[&account]).await
}
