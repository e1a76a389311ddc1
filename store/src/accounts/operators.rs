//! What operators do to accounts. Each change also closes the account's connection.

use pampa_world::EntityId;

use super::{AccountError, named, tokens};
use crate::pool::Db;
use crate::{Store, StoreError, store::take_numbers};

/// An order to close a character's connection, if its login number is `session` or lower.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eviction {
    /// Rises with each eviction.
    pub number: u64,
    pub character: EntityId,
    pub session: u64,
    /// What the client is told.
    pub code: String,
    pub detail: String,
}

impl Store {
    /// Sets the role that the game's rules see. The client is told to resume, and then has it.
    pub async fn set_role(&self, name: &str, role: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "restarting", "Your role has changed.").await?;
        let update = sqlx::query("UPDATE accounts SET role = $2 WHERE id = $1");
        update.bind(id.0 as i64).bind(role).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Replaces the password and revokes every token.
    pub async fn reset_password(&self, name: &str, hash: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "revoked", "Your password was reset.").await?;
        let update = sqlx::query("UPDATE accounts SET password = $2 WHERE id = $1");
        update.bind(id.0 as i64).bind(hash).execute(&mut tx).await?;
        tokens::keep_newest(&mut tx, id, 0).await?;
        Ok(tx.commit().await?)
    }

    pub async fn revoke_tokens(&self, name: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "revoked", "Please log in again.").await?;
        tokens::keep_newest(&mut tx, id, 0).await?;
        Ok(tx.commit().await?)
    }

    /// Refuses logins until `until`, in seconds since 1970.
    pub async fn ban(&self, name: &str, until: i64, reason: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "banned", reason).await?;
        sqlx::query(SET_BAN).bind(id.0 as i64).bind(until).bind(reason).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn unban(&self, name: &str) -> Result<(), AccountError> {
        let mut db = self.begin().await?;
        let id = named(&mut db, name).await?.id;
        sqlx::query(SET_BAN).bind(id.0 as i64).bind(0_i64).bind("").execute(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// The evictions whose number is above `after`, oldest first.
    pub async fn evictions(&self, after: u64) -> Result<Vec<Eviction>, StoreError> {
        let read = "SELECT number, account, session, code, detail FROM evictions
                    WHERE number > $1 ORDER BY number";
        let rows: Vec<(i64, i64, i64, String, String)> =
            sqlx::query_as(read).bind(after as i64).fetch_all(self.any()).await?;
        let eviction = |(number, account, session, code, detail)| Eviction {
            number: number as u64,
            character: EntityId(account as u64),
            session: session as u64,
            code,
            detail,
        };
        Ok(rows.into_iter().map(eviction).collect())
    }

    /// Begins a transaction that holds off the account's logins and evicts those before it.
    async fn evict(
        &self,
        name: &str,
        code: &str,
        detail: &str,
    ) -> Result<(Db, EntityId), AccountError> {
        let mut tx = self.begin().await?;
        let id = named(&mut tx, name).await?.id;
        let lock = "UPDATE entities SET session = session WHERE id = $1 RETURNING session";
        let session: i64 = sqlx::query_scalar(lock).bind(id.0 as i64).fetch_one(&mut tx).await?;
        let number = take_numbers(&mut tx, "eviction", 1).await?;
        let upsert = "INSERT INTO evictions (account, number, session, code, detail)
                      VALUES ($1, $2, $3, $4, $5) ON CONFLICT (account)
                      DO UPDATE SET number = $2, session = $3, code = $4, detail = $5";
        let upsert = sqlx::query(upsert).bind(id.0 as i64).bind(number).bind(session);
        upsert.bind(code).bind(detail).execute(&mut tx).await?;
        Ok((tx, id))
    }
}

const SET_BAN: &str = "UPDATE accounts SET banned_until = $2, ban_reason = $3 WHERE id = $1";
