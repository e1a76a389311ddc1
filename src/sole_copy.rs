//! Lets only one one-process copy run on a database.
//!
//! Each copy has a bus of its own, so two would share out the regions and never hear each other.
//! Heartbeats cannot tell, as neither has any while both are starting.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use anyhow::{Context, Result};
use pampa_store::PostgresLock;

use crate::database::{Database, beside};

/// The right to run. It ends when this is dropped or the process dies.
pub enum SoleCopy {
    Sqlite { _lock: File },
    Postgres { _lock: PostgresLock },
}

impl SoleCopy {
    pub async fn claim(database: &Database) -> Result<Self> {
        let claimed = match database.file() {
            // Not the database itself: closing any descriptor of that drops SQLite's own locks.
            Some(file) => lock(&beside(&file, "-lock"))?.map(|_lock| Self::Sqlite { _lock }),
            None => PostgresLock::take(&database.url).await?.map(|_lock| Self::Postgres { _lock }),
        };
        claimed.context(
            "another pampa is running on this database: stop it first, or give another --database",
        )
    }
}

/// `None` if another process has it.
fn lock(path: &Path) -> Result<Option<File>> {
    let doing = || format!("locking {}", path.display());
    let file = File::options().write(true).create(true).truncate(false).open(path);
    let file = file.with_context(doing)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause).with_context(doing),
    }
}
