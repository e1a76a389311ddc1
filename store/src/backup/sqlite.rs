//! A copy of a SQLite database, with what is still in its write-ahead log.

use std::{io, path::Path, time::Duration};

use sqlx::{Connection, Executor, SqliteConnection, sqlite::SqliteConnectOptions};

use super::BackupError;

pub async fn copy(url: &str, file: &Path) -> Result<(), BackupError> {
    let name = file.to_str().ok_or_else(|| io::Error::other("the file's name is not UTF-8"));
    let name = name.map_err(sqlx::Error::Io)?;
    let options = url.parse::<SqliteConnectOptions>()?.create_if_missing(false);
    let mut original = SqliteConnection::connect_with(&options).await?;
    // One read transaction, which holds up no writer.
    let copied = sqlx::query("VACUUM INTO $1").bind(name).execute(&mut original).await;
    original.close().await?;
    copied?;

    let options = SqliteConnectOptions::new().filename(file).read_only(true);
    let mut copy = SqliteConnection::connect_with(&options).await?;
    let checked = check(&mut copy).await;
    copy.close().await?;
    checked
}

async fn check(db: &mut SqliteConnection) -> Result<(), BackupError> {
    let verdict: String = sqlx::query_scalar("PRAGMA integrity_check").fetch_one(&mut *db).await?;
    if verdict != "ok" {
        return Err(BackupError::Damaged(verdict));
    }
    for wanted in ["SELECT 1 FROM sqlite_master WHERE name = 'world'", "SELECT 1 FROM world"] {
        db.fetch_optional(wanted).await?.ok_or(BackupError::NoWorld)?;
    }
    Ok(())
}

/// Moves a SQLite file's log into it and removes the log. It fails if the file is in use.
pub async fn retire_sqlite_log(file: &Path) -> Result<(), BackupError> {
    let options = SqliteConnectOptions::new().filename(file).busy_timeout(Duration::ZERO);
    let mut db = SqliteConnection::connect_with(&options).await?;
    let retired = db.execute("PRAGMA journal_mode = DELETE").await;
    db.close().await?;
    Ok(retired.map(drop)?)
}
