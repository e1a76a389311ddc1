//! Copying a database while it is in use.
//!
//! It needs no [`Store`](crate::Store) and no particular schema, so that it can run before a
//! migration.

use std::{io, path::Path, process::Stdio, time::Duration};

use percent_encoding::percent_decode_str;
use sqlx::{Connection, Executor, SqliteConnection, sqlite::SqliteConnectOptions};
use tokio::process::Command;

use crate::{BackupError, StoreError};

/// Writes the database as it is at one moment into `file`, and reads the copy back.
///
/// `file` is an absolute path to an empty file, and after a failure it holds rubbish. A copy of
/// SQLite is itself a database, and one of PostgreSQL an archive for `pg_restore`.
pub async fn back_up(url: &str, file: &Path) -> Result<(), BackupError> {
    match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => dump_postgres(url, file).await,
        Some(("sqlite", _)) => copy_sqlite(url, file).await,
        _ => Err(StoreError::UnknownScheme.into()),
    }
}

/// The copy has what is still in the write-ahead log.
async fn copy_sqlite(url: &str, file: &Path) -> Result<(), BackupError> {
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

async fn dump_postgres(url: &str, file: &Path) -> Result<(), BackupError> {
    let (url, password) = for_libpq(url);
    run("pg_dump", |dump| {
        dump.args(["--format=custom", "--no-password", "--dbname", &url, "--file"]).arg(file);
        // Any user of the machine can read a command line.
        dump.envs(password.map(|password| ("PGPASSWORD", password)))
    })
    .await?;
    run("pg_restore", |all| all.arg("--file=-").arg(file).stdout(Stdio::null())).await?;

    let only_the_world = ["--file=-", "--data-only", "--table=world"];
    let script = run("pg_restore", |world| world.args(only_the_world).arg(file)).await?;
    let first_row = script.lines().skip_while(|line| !line.starts_with("COPY ")).nth(1);
    first_row.filter(|&row| row != "\\.").map(drop).ok_or(BackupError::NoWorld)
}

/// Returns the standard output.
async fn run(
    program: &'static str,
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String, BackupError> {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let output = async { prepare(&mut command).spawn()?.wait_with_output().await };
    let output = output.await.map_err(|cause| BackupError::NoProgram { program, cause })?;
    if !output.status.success() {
        let said =
            format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
        return Err(BackupError::Program { program, said });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The URL in libpq's words and without its password, and that password.
///
/// It is cut by hand, as a URL parser refuses a list of hosts.
fn for_libpq(url: &str) -> (String, Option<String>) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let rest = address.split_once("://").map_or("", |(_, rest)| rest);
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (user, mut password) = match login.split_once(':') {
        Some((user, password)) => (user, Some(password.to_owned())),
        None => (login, None),
    };
    let mut parameters = Vec::new();
    for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        let value = value.replace('+', "%20");
        match key {
            "password" => password = Some(value),
            _ => parameters.extend(libpq_name(key).map(|key| format!("{key}={value}"))),
        }
    }
    let at = if user.is_empty() { "" } else { "@" };
    let mark = if parameters.is_empty() { "" } else { "?" };
    let password = password.map(|it| percent_decode_str(&it).decode_utf8_lossy().into_owned());
    (format!("postgres://{user}{at}{place}{mark}{}", parameters.join("&")), password)
}

/// `None` for a parameter that a dump has no use for. libpq refuses those that it does not know.
fn libpq_name(key: &str) -> Option<&str> {
    Some(match key {
        "ssl-mode" => "sslmode",
        "ssl-root-cert" | "ssl-ca" => "sslrootcert",
        "ssl-cert" => "sslcert",
        "ssl-key" => "sslkey",
        "sslmode" | "sslrootcert" | "sslcert" | "sslkey" | "host" | "hostaddr" | "port" => key,
        "dbname" | "user" | "options" | "connect_timeout" | "target_session_attrs" => key,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::for_libpq;

    #[test]
    fn a_password_leaves_the_url_wherever_it_is_written() {
        for (url, bare, password) in [
            ("postgres://db/pampa", "postgres://db/pampa", None),
            ("postgresql://ana:p%40ss@a:1,b:2/x", "postgres://ana@a:1,b:2/x", Some("p@ss")),
            ("postgres://ana:p@s:s+@db/x", "postgres://ana@db/x", Some("p@s:s+")),
            (
                "postgres:///x?password=a+b%26&ssl-mode=require&statement-cache-capacity=0",
                "postgres:///x?sslmode=require",
                Some("a b&"),
            ),
        ] {
            assert_eq!(for_libpq(url), (bare.into(), password.map(Into::into)));
        }
    }
}
