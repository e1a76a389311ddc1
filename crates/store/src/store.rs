//! The handle on the database, its schema, and how a transaction begins.

use std::{cmp::Ordering, sync::Arc, time::Duration};

use sqlx::{
    AssertSqlSafe, SqlSafeStr,
    any::AnyRow,
    migrate::{Migration, MigrationType, Migrator},
};

use crate::{
    StoreError,
    columns::{FromColumns, Parameters},
    commit::counts::LastCounts,
    pool::{Db, Pool, WAIT_LIMIT},
    server::{Backend, Server},
    sql::Dialect,
    write_lock::{WriteGuard, WriteLock},
};

/// For a shard: its two lanes, its heartbeat, a failover and its housekeeping. So none waits for another.
const CONNECTIONS: usize = 5;
/// A frozen process must not keep its locks for longer than it takes to be found dead.
pub(crate) const IDLE_LIMIT: Duration = Duration::from_secs(1);

/// A handle on the database. Clones share its connections.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) pool: Arc<Pool>,
    pub(crate) postgres: bool,
    pub(crate) last_counts: LastCounts,
    /// For an SQLite file.
    write_lock: Option<WriteLock>,
    /// A database in memory lasts for as long as one connection to it does.
    _anchor: Option<Arc<std::sync::Mutex<Backend>>>,
}

impl Store {
    /// Opens `sqlite://FILE`, which is created if missing, or `postgres://...`.
    ///
    /// It connects at first use, so it succeeds while the database is away.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        let server: Server = url.parse()?;
        let write_lock = match &server {
            Server::Sqlite(options) => Some(WriteLock::new(options.get_filename())),
            Server::Postgres(_) => None,
        };
        let pool = Pool::new(Arc::new(server), CONNECTIONS);
        Ok(Self {
            pool,
            postgres: write_lock.is_none(),
            last_counts: LastCounts::default(),
            write_lock,
            _anchor: None,
        })
    }

    /// A migrated SQLite database that lasts as long as the handle, for tests.
    pub async fn in_memory() -> Result<Self, StoreError> {
        let server: Server = "sqlite::memory:".parse()?;
        let _anchor = Some(Arc::new(server.connect().await?.into()));
        let pool = Pool::new(Arc::new(server), 1);
        let store = Self {
            pool,
            postgres: false,
            last_counts: LastCounts::default(),
            write_lock: None,
            _anchor,
        };
        store.migrate().await?;
        Ok(store)
    }

    /// A handle with connections of its own, so that its user never waits for this one's.
    pub fn apart(&self, connections: usize) -> Self {
        match self.postgres {
            true => Self { pool: Pool::new(self.pool.server.clone(), connections), ..self.clone() },
            // SQLite has one writer, so more connections would gain nothing.
            false => self.clone(),
        }
    }

    /// [`apart`](Self::apart), with as many connections as a shard needs.
    pub fn for_shard(&self) -> Self {
        self.apart(CONNECTIONS)
    }

    /// Brings the schema up to date.
    pub async fn migrate(&self) -> Result<(), StoreError> {
        match self.check_schema().await {
            Err(StoreError::OlderSchema { .. }) => {
                let _guard = self.lock().await?;
                self.pool.server.migrate(migrator()).await
            }
            checked => checked,
        }
    }

    /// Fails unless the schema is the one that this build was made for.
    pub async fn check_schema(&self) -> Result<(), StoreError> {
        let known = migrator().iter().map(|migration| migration.version).max().unwrap_or(0);
        let exists = if self.postgres {
            "SELECT COUNT(to_regclass('_sqlx_migrations'))"
        } else {
            "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'"
        };
        if self.postgres && self.pool.has_none_idle() {
            // Two new connections give their first statements the same name. So a pooler that
            // mixes statements up fails here, and not at some later time.
            let other = self.apart(1);
            other.read::<i64>(exists, &[]).await?;
            other.close().await;
        }
        let mut db = self.pool.acquire().await?;
        let mut found: i64 = db.one(exists, &[]).await?;
        if found > 0 {
            found = db.one("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations", &[]).await?;
        }
        match found.cmp(&known) {
            Ordering::Less => Err(StoreError::OlderSchema { found, known }),
            Ordering::Equal => Ok(()),
            Ordering::Greater => Err(StoreError::NewerSchema { found, known }),
        }
    }

    /// Fails unless the database takes a write just now.
    pub async fn check_writes(&self) -> Result<(), StoreError> {
        let write = "UPDATE counters SET value = value WHERE name = 'gateway';";
        self.write_at_once(write).await.map(drop)
    }

    /// Moves all that is in SQLite's log into the file itself. False if a reader is in the way.
    ///
    /// The last connection to close does it too, but one that was dropped may be slow to end.
    pub async fn checkpoint(&self) -> Result<bool, StoreError> {
        if self.postgres {
            return Ok(true);
        }
        let mut db = self.pool.acquire().await?;
        let (busy, pages, moved): (i64, i64, i64) =
            db.one("PRAGMA wal_checkpoint(TRUNCATE)", &[]).await?;
        // A reader that began after the last write only keeps the log from being emptied.
        Ok(busy == 0 || (pages > 0 && pages == moved))
    }

    /// Closes the connections that are not in use.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub(crate) fn dialect(&self) -> Dialect {
        Dialect { postgres: self.postgres }
    }

    /// For a statement that only reads. It runs under the database's own settings.
    pub(crate) async fn read<T: FromColumns>(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<Vec<T>, StoreError> {
        self.pool.acquire().await?.all(sql, parameters).await
    }

    /// Begins a transaction that will write, and that must not idle.
    pub(crate) async fn begin(&self) -> Result<Db, StoreError> {
        Ok(self.begin_with(2 * IDLE_LIMIT, Duration::ZERO, "").await?.0)
    }

    /// A transaction that may idle for long, since no shard waits for its locks.
    pub(crate) async fn begin_import(&self) -> Result<Db, StoreError> {
        Ok(self.begin_with(Duration::from_secs(60), Duration::ZERO, "").await?.0)
    }

    /// Begins a transaction that will write, and runs `sql` in the same round trip.
    ///
    /// PostgreSQL ends it if it idles for `idle`, or a statement takes `limit`, unless that is zero.
    pub(crate) async fn begin_with(
        &self,
        idle: Duration,
        limit: Duration,
        sql: &str,
    ) -> Result<(Db, Vec<AnyRow>), StoreError> {
        let guard = self.lock().await?;
        let mut db = self.pool.acquire().await?;
        let rows = db.begin(guard, self.opening(idle, limit) + sql).await?;
        Ok((db, rows))
    }

    /// Runs one statement in a transaction of its own. Returns how many rows it changed.
    pub(crate) async fn write(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<u64, StoreError> {
        let mut db = self.begin().await?;
        let changed = db.execute(sql, parameters).await?;
        db.commit().await?;
        Ok(changed)
    }

    /// A whole transaction in one round trip. It may be done twice if a connection is lost.
    pub(crate) async fn write_at_once(&self, sql: &str) -> Result<Vec<AnyRow>, StoreError> {
        let _guard = self.lock().await?;
        let db = self.pool.acquire().await?;
        db.commit_after(self.opening(IDLE_LIMIT, WAIT_LIMIT) + sql).await
    }

    fn opening(&self, idle: Duration, limit: Duration) -> String {
        match self.postgres {
            // All that Pampa relies on is set here: the database's defaults may differ, and
            // behind a pooler each transaction can get another session.
            true => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;
                 SET LOCAL idle_in_transaction_session_timeout = {}; SET LOCAL lock_timeout = 0;
                 SET LOCAL statement_timeout = {}; SET LOCAL client_min_messages = warning;
                 SET LOCAL bytea_output = hex;",
                idle.as_millis(),
                limit.as_millis()
            ),
            // SQLite fails a reader at once when it tries to write, and does not let it wait.
            false => "BEGIN IMMEDIATE;".into(),
        }
    }

    /// To be held round a write. PostgreSQL needs none.
    async fn lock(&self) -> Result<Option<WriteGuard>, StoreError> {
        let Some(write_lock) = &self.write_lock else { return Ok(None) };
        let timed_out = |_| sqlx::Error::PoolTimedOut;
        let guard = tokio::time::timeout(WAIT_LIMIT, write_lock.take()).await.map_err(timed_out)?;
        Ok(Some(guard.map_err(sqlx::Error::Io)?))
    }
}

/// The number of this build's last migration.
pub fn schema_version() -> i64 {
    migrator().iter().map(|migration| migration.version).max().expect("there are migrations")
}

/// As `sqlx::migrate!`, which would have a second copy of the drivers and of SQLite compiled.
fn migrator() -> Migrator {
    #[derive(rust_embed::Embed)]
    #[folder = "migrations"]
    struct Files;

    let read = |file: &str| {
        let (version, name) = file.strip_suffix(".sql")?.split_once('_')?;
        let sql = AssertSqlSafe(String::from_utf8(Files::get(file)?.data.into()).ok()?);
        let (version, name) = (version.parse().ok()?, name.to_owned().into());
        Some(Migration::new(version, name, MigrationType::Simple, sql.into_sql_str(), false))
    };
    let files = Files::iter().filter(|file| file.ends_with(".sql"));
    Migrator::with_migrations(files.map(|it| read(&it).expect("NUMBER_NAME.sql")).collect())
}

/// Takes `count` numbers from a counter and returns the first.
pub(crate) async fn take_numbers(
    db: &mut Db,
    counter: &str,
    count: usize,
) -> Result<i64, StoreError> {
    let take = "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value - $2 + 1";
    db.one(take, &[&counter, &count]).await
}
