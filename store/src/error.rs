//! What can go wrong in the store.

/// Why the store could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The URL names neither SQLite nor PostgreSQL.
    #[error("a database URL begins with sqlite:// or postgres://")]
    UnknownScheme,
    /// The database is away, or refused a statement.
    #[error("database: {0}")]
    Database(sqlx::Error),
    /// A migration failed.
    #[error("migrating the database: {0}")]
    Migration(sqlx::migrate::MigrateError),
    /// A later release of Pampa has migrated this database.
    #[error("the database has schema {found}, but this pampa knows only {known}: upgrade pampa")]
    NewerSchema { found: i64, known: i64 },
    /// The database is empty, or was last used by an earlier release.
    #[error("the database has schema {found}, but this pampa needs {known}: run `pampa migrate`")]
    OlderSchema { found: i64, known: i64 },
    /// A row holds what Pampa never writes.
    #[error("the database holds a damaged {0}")]
    Damaged(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}
