//! The connection pool, the schema, and the few places where the two databases differ.

use std::time::Duration;

use sqlx::{
    Any, AnyConnection, AnyPool, Connection, Executor, FromRow,
    any::{AnyArguments, AnyPoolOptions, AnyRow},
    migrate::Migrator,
    query::QueryAs,
    sqlite::SqliteConnectOptions,
};

use crate::{
    StoreError,
    kept::{Held, Kept},
    turns::{Turn, Turns, Writing},
};

static MIGRATOR: Migrator = sqlx::migrate!();

/// How long a caller waits for a connection, or for its turn to write.
const PATIENCE: Duration = Duration::from_secs(5);
/// A process's connections to PostgreSQL: those in the pool, and those [kept](Kept) out of it.
const POOLED: u32 = 3;
const KEPT: usize = 2;
const PING_LIMIT: Duration = Duration::from_secs(2);

// A frozen process must not keep its locks, or nobody could take over from it.
const POSTGRES_SETUP: &str =
    "SET idle_in_transaction_session_timeout = '2s'; SET client_min_messages = warning";
const SQLITE_SETUP: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";

/// A handle on the database. Clones share one pool.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) pool: AnyPool,
    pub(crate) postgres: bool,
    pub(crate) kept: Kept,
    /// For an SQLite file.
    turns: Option<Turns>,
}

impl Store {
    /// Opens `sqlite://FILE`, which is created if missing, or `postgres://...`.
    ///
    /// It connects at first use, so it succeeds while the database is away.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        let pool = AnyPoolOptions::new().acquire_timeout(PATIENCE);
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                let pool =
                    pool.max_connections(POOLED).after_release(|db, _| Box::pin(answers(db)));
                Self::with(pool, url, true)
            }
            Some(("sqlite", _)) => {
                let turns = Some(Turns::new(url.parse::<SqliteConnectOptions>()?.get_filename()));
                let mode = if url.contains('?') { "" } else { "?mode=rwc" };
                Ok(Self { turns, ..Self::with(pool, &format!("{url}{mode}"), false)? })
            }
            _ => Err(StoreError::UnknownScheme),
        }
    }

    /// A migrated SQLite database that lasts as long as the handle, for tests.
    pub async fn in_memory() -> Result<Self, StoreError> {
        let pool = AnyPoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
        let store = Self::with(pool, "sqlite::memory:", false)?;
        store.migrate().await?;
        Ok(store)
    }

    fn with(pool: AnyPoolOptions, url: &str, postgres: bool) -> Result<Self, StoreError> {
        sqlx::any::install_default_drivers();
        let setup = if postgres { POSTGRES_SETUP } else { SQLITE_SETUP };
        let pool = pool
            .test_before_acquire(false)
            .after_connect(move |db, _| Box::pin(async move { db.execute(setup).await.map(drop) }))
            .connect_lazy(url)?;
        Ok(Self { pool, postgres, kept: Kept::new(if postgres { KEPT } else { 0 }), turns: None })
    }

    /// Brings the schema up to date.
    pub async fn migrate(&self) -> Result<(), StoreError> {
        match self.check_schema().await {
            Err(StoreError::OlderSchema { .. }) => {
                let _turn = self.turn().await?;
                MIGRATOR.run(&self.pool).await.map_err(StoreError::Migration)
            }
            checked => checked,
        }
    }

    /// Fails unless the schema is the one that this build was made for.
    pub async fn check_schema(&self) -> Result<(), StoreError> {
        let known = MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or(0);
        let exists = if self.postgres {
            "SELECT COUNT(to_regclass('_sqlx_migrations'))"
        } else {
            "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'"
        };
        let mut found: i64 = sqlx::query_scalar(exists).fetch_one(&self.pool).await?;
        if found > 0 {
            let newest = "SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations";
            found = sqlx::query_scalar(newest).fetch_one(&self.pool).await?;
        }
        match found.cmp(&known) {
            std::cmp::Ordering::Less => Err(StoreError::OlderSchema { found, known }),
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Greater => Err(StoreError::NewerSchema { found, known }),
        }
    }

    /// Waits for every connection to close.
    pub async fn close(&self) {
        self.kept.close().await;
        self.pool.close().await;
    }

    /// Begins a transaction that will write. On PostgreSQL it must not idle for two seconds.
    pub(crate) async fn begin(&self) -> Result<Writing, StoreError> {
        let turn = self.turn().await?;
        Ok(Writing { transaction: self.pool.begin_with(self.begin_writing()).await?, _turn: turn })
    }

    /// SQLite fails a reader that turns writer at once, instead of letting it wait.
    pub(crate) fn begin_writing(&self) -> &'static str {
        if self.postgres { "BEGIN" } else { "BEGIN IMMEDIATE" }
    }

    /// A connection for a frequent query, to be given back to `kept` if that succeeds.
    pub(crate) async fn connection(&self) -> Result<Held, StoreError> {
        Ok(self.kept.take(&self.pool).await?)
    }

    /// Runs a frequent query that stands alone.
    pub(crate) async fn fetch_often<T>(
        &self,
        query: QueryAs<'_, Any, T, AnyArguments>,
    ) -> Result<Vec<T>, StoreError>
    where
        T: for<'row> FromRow<'row, AnyRow> + Send + Unpin,
    {
        let mut db = self.connection().await?;
        let rows = query.fetch_all(&mut *db).await?;
        self.kept.give_back(db);
        Ok(rows)
    }

    /// To be held round a write that is in no transaction. PostgreSQL needs none.
    pub(crate) async fn turn(&self) -> Result<Option<Turn>, StoreError> {
        let Some(turns) = &self.turns else { return Ok(None) };
        let timed_out = |_| sqlx::Error::PoolTimedOut;
        let turn = tokio::time::timeout(PATIENCE, turns.take()).await.map_err(timed_out)?;
        Ok(Some(turn.map_err(sqlx::Error::Io)?))
    }
}

/// The pool pings a connection that comes back to it, without a time limit. Those that were cut
/// off would fill it until TCP gave up on them, a quarter of an hour later.
async fn answers(db: &mut AnyConnection) -> Result<bool, sqlx::Error> {
    let ping = tokio::time::timeout(PING_LIMIT, db.ping()).await;
    ping.map_err(|late| sqlx::Error::Io(late.into()))?.map(|()| true)
}

/// Takes `count` numbers from a counter and returns the first.
pub(crate) async fn take_numbers(
    db: &mut AnyConnection,
    counter: &str,
    count: usize,
) -> Result<i64, StoreError> {
    let take = "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value - $2 + 1";
    Ok(sqlx::query_scalar(take).bind(counter).bind(count as i64).fetch_one(db).await?)
}
