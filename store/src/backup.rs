//! Copying a database while it is in use.
//!
//! It needs no [`Store`](crate::Store) and no particular schema, so that it can run before a
//! migration.

mod postgres;
mod sqlite;

use std::{io, path::Path};

pub use self::sqlite::retire_sqlite_log;
use crate::StoreError;

/// Why there is no sound copy.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    /// The URL is no good, or SQLite failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The database is not one of Pampa's, or is still empty.
    #[error("the database holds no world: check --database")]
    NoWorld,
    /// The copy failed SQLite's own check.
    #[error("the copy is damaged, so the database may be too: {0}")]
    Damaged(String),
    /// `pg_dump` or `pg_restore` is not installed, or cannot be run.
    #[error(
        "running {program}: {cause}. Install PostgreSQL's client programs \
         (postgresql-client), of the server's version or later, and put them on the PATH"
    )]
    NoProgram { program: &'static str, cause: io::Error },
    /// `pg_dump` or `pg_restore` ran, and failed.
    #[error("{program} failed: {said}")]
    Program { program: &'static str, said: String },
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

/// Writes the database as it is at one moment into `file`, and reads the copy back.
///
/// `file` is an absolute path to an empty file, and after a failure it holds rubbish. A copy of
/// SQLite is itself a database, and one of PostgreSQL an archive for `pg_restore`.
pub async fn back_up(url: &str, file: &Path) -> Result<(), BackupError> {
    match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => postgres::copy(url, file).await,
        Some(("sqlite", _)) => sqlite::copy(url, file).await,
        _ => Err(StoreError::UnknownScheme.into()),
    }
}
