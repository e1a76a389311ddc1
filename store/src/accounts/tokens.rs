//! Logins, and the tokens that resume them.

use std::time::Duration;

use pampa_world::{EntityId, RegionId};
use sha2::{Digest, Sha256};

use super::{Account, find, find_by, unix_time};
use crate::pool::Db;
use crate::{Login, Store, StoreError, name_key};

/// An account keeps this many of its newest tokens, so that logins cannot fill the table.
const TOKENS_PER_ACCOUNT: i64 = 10;

impl Store {
    /// Logs in to an account whose password or signature was checked, and returns a new token.
    ///
    /// `None` if the account has changed since it was read. With `new_password_hash` it replaces
    /// the password and revokes all earlier tokens.
    pub async fn open_account(
        &self,
        account: &Account,
        new_password_hash: Option<&str>,
        lifetime: Duration,
    ) -> Result<Option<(Login, String)>, StoreError> {
        let mut tx = self.begin().await?;
        let login = raise_session(&mut tx, account.id).await?;
        let key = name_key(&account.name);
        if find(&mut tx, "name_key = $1", &key).await?.as_ref() != Some(account) {
            return Ok(None);
        }
        let mut kept = TOKENS_PER_ACCOUNT - 1;
        if let Some(hash) = new_password_hash {
            let update = sqlx::query("UPDATE accounts SET password = $2 WHERE id = $1");
            update.bind(account.id.0 as i64).bind(hash).execute(&mut tx).await?;
            kept = 0;
        }
        let token = issue(&mut tx, account.id, lifetime, kept).await?;
        tx.commit().await?;
        Ok(Some((login, token)))
    }

    /// The account that a token opens, unless it has expired or was revoked.
    pub async fn account_of_token(&self, token: &str) -> Result<Option<Account>, StoreError> {
        holder(&mut self.pool.acquire().await?, token).await
    }

    /// Logs in with a token. `None` if it was revoked, or the account changed, since that was read.
    pub async fn resume(
        &self,
        account: &Account,
        token: &str,
    ) -> Result<Option<Login>, StoreError> {
        let mut tx = self.begin().await?;
        let login = raise_session(&mut tx, account.id).await?;
        if holder(&mut tx, token).await?.as_ref() != Some(account) {
            return Ok(None);
        }
        tx.commit().await?;
        Ok(Some(login))
    }

    pub async fn revoke_token(&self, token: &str) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM tokens WHERE hash = $1");
        let mut db = self.begin().await?;
        delete.bind(digest(token)).execute(&mut db).await?;
        Ok(db.commit().await?)
    }
}

/// It locks the character's row, as an operator's change does, so a login is wholly before that
/// change and evicted by it, or wholly after.
async fn raise_session(db: &mut Db, id: EntityId) -> Result<Login, StoreError> {
    let raise = "UPDATE entities SET session = session + 1 WHERE id = $1 RETURNING session, region";
    let (session, region): (i64, i64) =
        sqlx::query_as(raise).bind(id.0 as i64).fetch_one(db).await?;
    Ok(Login { session: session as u64, region: RegionId(region as u32) })
}

async fn holder(db: &mut Db, token: &str) -> Result<Option<Account>, StoreError> {
    let holder = "id = (SELECT account FROM tokens WHERE hash = $1 AND expires > $2)";
    find_by(db, holder, |query| query.bind(digest(token)).bind(unix_time())).await
}

/// Makes a token, and revokes all but the `kept` newest of the others.
pub(super) async fn issue(
    db: &mut Db,
    account: EntityId,
    lifetime: Duration,
    kept: i64,
) -> Result<String, StoreError> {
    keep_newest(db, account, kept).await?;
    let token = hex::encode(rand::random::<[u8; 32]>());
    sqlx::query("INSERT INTO tokens (hash, account, expires) VALUES ($1, $2, $3)")
        .bind(digest(&token))
        .bind(account.0 as i64)
        .bind(unix_time() + lifetime.as_secs() as i64)
        .execute(db)
        .await?;
    Ok(token)
}

pub(super) async fn keep_newest(
    db: &mut Db,
    account: EntityId,
    kept: i64,
) -> Result<(), StoreError> {
    let prune = "DELETE FROM tokens WHERE account = $1 AND hash NOT IN
                 (SELECT hash FROM tokens WHERE account = $1 ORDER BY expires DESC LIMIT $2)";
    sqlx::query(prune).bind(account.0 as i64).bind(kept).execute(db).await?;
    Ok(())
}

/// A token has 256 random bits, so a fast hash is enough.
fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
