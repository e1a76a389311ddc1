//! Players' accounts. Passwords arrive here already hashed.

mod bots;
mod operators;
mod tokens;

use std::time::SystemTime;

pub use bots::Bot;
pub use operators::Eviction;
use pampa_world::{EntityId, Layout, Tile};
use sqlx::{Any, AssertSqlSafe, any::AnyArguments, query::QueryAs};

use crate::pool::Db;
use crate::{Name, Store, StoreError, name_key, population::insert_character};

/// An account, and the one character that it has.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub id: EntityId,
    pub name: String,
    /// A PHC string, or empty where no password opens the account.
    pub password_hash: String,
    pub role: String,
    /// Seconds since 1970.
    pub banned_until: i64,
    pub ban_reason: String,
}

/// What opens a new account.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    PasswordHash(&'a str),
    /// The player's id in the studio's own account service.
    Subject(&'a str),
}

/// Why an account could not be made or changed.
#[derive(Debug, thiserror::Error)]
pub enum AccountError {
    /// Another account has this name, or one that looks the same.
    #[error("the name {0:?} is taken")]
    NameTaken(String),
    /// No account has this name.
    #[error("no account is named {0:?}")]
    Unknown(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<sqlx::Error> for AccountError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

/// Seconds since 1970, as bans and tokens count time.
pub fn unix_time() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}

impl Store {
    /// Makes an account, whose character will first appear at `start`.
    pub async fn register(
        &self,
        layout: &Layout,
        name: &Name,
        key: Key<'_>,
        start: Tile,
    ) -> Result<Account, AccountError> {
        let (password, subject) = match key {
            Key::PasswordHash(hash) => (hash, None),
            Key::Subject(subject) => ("", Some(subject)),
        };
        let name = name.as_str();
        let mut tx = self.begin().await?;
        let id = insert_character(&mut tx, layout, name, start).await?;
        let insert = "INSERT INTO accounts (id, name, name_key, password, subject)
                      VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let insert = sqlx::query(insert).bind(id.0 as i64).bind(name).bind(name_key(name));
        if insert.bind(password).bind(subject).execute(&mut tx).await?.rows_affected() == 0 {
            return Err(AccountError::NameTaken(name.to_owned()));
        }
        let account = named(&mut tx, name).await?;
        tx.commit().await?;
        Ok(account)
    }

    /// The account whose name is `name`, however it was typed.
    pub async fn account(&self, name: &str) -> Result<Option<Account>, StoreError> {
        find(&mut self.pool.acquire().await?, "name_key = $1", &name_key(name)).await
    }

    /// The account that was registered with [`Key::Subject`].
    pub async fn account_of_subject(&self, subject: &str) -> Result<Option<Account>, StoreError> {
        find(&mut self.pool.acquire().await?, "subject = $1", subject).await
    }

    /// The secret that the cluster keeps under `name`. The first to ask sets it to `proposal`.
    pub async fn shared_secret(&self, name: &str, proposal: &str) -> Result<String, StoreError> {
        let insert = "INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        let mut db = self.begin().await?;
        sqlx::query(insert).bind(name).bind(proposal).execute(&mut db).await?;
        db.commit().await?;
        Ok(self.stored_secret(name).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// A [shared secret](Self::shared_secret), if anybody has set it.
    pub async fn stored_secret(&self, name: &str) -> Result<Option<String>, StoreError> {
        let read = sqlx::query_scalar("SELECT value FROM secrets WHERE name = $1");
        Ok(read.bind(name).fetch_optional(self.any()).await?)
    }
}

pub(crate) async fn named(db: &mut Db, name: &str) -> Result<Account, AccountError> {
    let found = find(db, "name_key = $1", &name_key(name)).await?;
    found.ok_or_else(|| AccountError::Unknown(name.to_owned()))
}

async fn find(db: &mut Db, condition: &str, value: &str) -> Result<Option<Account>, StoreError> {
    find_by(db, condition, |query| query.bind(value)).await
}

type Search<'a> = QueryAs<'a, Any, (i64, String, String, String, i64, String), AnyArguments>;

async fn find_by<'a>(
    db: &mut Db,
    condition: &str,
    bind: impl FnOnce(Search<'a>) -> Search<'a>,
) -> Result<Option<Account>, StoreError> {
    let read = format!(
        "SELECT id, name, password, role, banned_until, ban_reason FROM accounts WHERE {condition}"
    );
    let row = bind(sqlx::query_as(AssertSqlSafe(read))).fetch_optional(db).await?;
    Ok(row.map(|(id, name, password_hash, role, banned_until, ban_reason)| Account {
        id: EntityId(id as u64),
        name,
        password_hash,
        role,
        banned_until,
        ban_reason,
    }))
}
