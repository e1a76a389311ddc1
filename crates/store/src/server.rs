//! Where the database is, and how a connection to it is made, checked and locked.

use std::{io, str::FromStr, time::Duration};

use futures::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, LocalBoxFuture, select_ok},
};
use sqlx::{
    ConnectOptions, Connection, Error, Executor, PgConnection, Row, SqliteConnection,
    migrate::Migrator,
    postgres::PgConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::StoreError;

pub(crate) type Backend = Box<dyn sqlx_core::any::AnyConnectionBackend>;

#[derive(Debug)]
pub(crate) enum Server {
    Sqlite(Box<SqliteConnectOptions>),
    /// Of several hosts, the one that takes writes is used.
    Postgres(Vec<PgConnectOptions>),
}

impl FromStr for Server {
    type Err = StoreError;

    fn from_str(url: &str) -> Result<Self, StoreError> {
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(hosts(url)?)),
            Some(("sqlite", _)) => {
                let options = url.parse::<SqliteConnectOptions>()?;
                let options =
                    if url.contains('?') { options } else { options.create_if_missing(true) };
                // Without `fullfsync`, macOS leaves a commit in the drive's cache.
                let options =
                    options.synchronous(SqliteSynchronous::Full).pragma("fullfsync", "ON");
                Ok(Self::Sqlite(Box::new(options)))
            }
            _ => Err(StoreError::UnknownScheme),
        }
    }
}

impl Server {
    pub async fn connect(&self) -> Result<Backend, Error> {
        Ok(match self {
            Self::Sqlite(options) => Box::new(open(options).await?),
            Self::Postgres(hosts) => Box::new(connect_any(hosts).await?),
        })
    }

    pub fn migrate(&self, mut migrator: Migrator) -> LocalBoxFuture<'_, Result<(), StoreError>> {
        Box::pin(async move {
            let hosts = match self {
                Self::Sqlite(options) => {
                    let mut db = open(options).await?;
                    migrator.run(&mut db).await.map_err(StoreError::Migration)?;
                    return Ok(db.close().await?);
                }
                Self::Postgres(hosts) => hosts,
            };
            // sqlx's own lock belongs to the session, which a pooler would hand on to others.
            let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;
                     SET LOCAL client_min_messages = warning; SELECT pg_advisory_xact_lock(7666)";
            let mut db = connect_any(hosts).await?;
            let mut transaction = db.begin_with(begin).await?;
            migrator
                .set_locking(false)
                .run(&mut *transaction)
                .await
                .map_err(StoreError::Migration)?;
            Ok(transaction.commit().await?)
        })
    }
}

const LOCK_WAIT_LIMIT: Duration = Duration::from_secs(10);
const LOCK_NOT_AVAILABLE: &str = "55P03";

// A transaction's lock, as PgBouncer would keep a session's after the process has gone. At this
// isolation level an idle transaction holds back no vacuum. The wait lets the server notice a holder
// that has just been killed, and the keepalives one whose host has died. The key is "pampa" in ASCII.
const TAKE_LOCK: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL lock_timeout = '1s';
    SET LOCAL tcp_keepalives_idle = 10;
    SET LOCAL tcp_keepalives_interval = 5;
    SET LOCAL tcp_keepalives_count = 3;
    SELECT pg_advisory_xact_lock(x'70616d7061'::bigint)";

/// A lock on a whole PostgreSQL database, for the one-process run.
///
/// It is held by a connection of its own, and so until it is dropped or PostgreSQL restarts.
pub struct PostgresLock {
    _connection: Box<PgConnection>,
}

impl PostgresLock {
    /// `None` if another process has it.
    pub async fn take(url: &str) -> Result<Option<Self>, StoreError> {
        let hosts = hosts(url)?;
        let take = async {
            let mut connection = connect_any(&hosts).await?;
            connection.execute(TAKE_LOCK).await?;
            Ok(Self { _connection: Box::new(connection) })
        };
        let taken = tokio::time::timeout(LOCK_WAIT_LIMIT, take).await;
        match taken.unwrap_or_else(|late| Err(Error::Io(late.into()))) {
            Err(Error::Database(it)) if it.code().as_deref() == Some(LOCK_NOT_AVAILABLE) => {
                Ok(None)
            }
            taken => Ok(Some(taken?)),
        }
    }
}

fn open(options: &SqliteConnectOptions) -> BoxFuture<'_, Result<SqliteConnection, Error>> {
    Box::pin(async move {
        let mut db = options.connect().await?;
        db.execute("PRAGMA journal_mode = WAL").await?;
        Ok(db)
    })
}

fn hosts(url: &str) -> Result<Vec<PgConnectOptions>, Error> {
    // PgBouncer refuses a connection that sets `extra_float_digits`.
    let parse = |url: String| Ok(url.parse::<PgConnectOptions>()?.extra_float_digits(None));
    one_for_each_host(url).into_iter().map(parse).collect()
}

fn connect_any(hosts: &[PgConnectOptions]) -> BoxFuture<'_, Result<PgConnection, Error>> {
    let tries = hosts.iter().map(|host| connect(host, hosts.len() > 1).boxed());
    select_ok(tries).map_ok(|(first, _)| first).boxed()
}

async fn connect(host: &PgConnectOptions, must_write: bool) -> Result<PgConnection, Error> {
    let mut db = host.connect().await?;
    let read =
        "SELECT current_setting('server_encoding'), current_setting('transaction_read_only')";
    let settings = db.fetch_all(read).await?.pop().ok_or(Error::RowNotFound)?;
    let (encoding, read_only): (&str, &str) = (settings.try_get(0)?, settings.try_get(1)?);
    // SQL_ASCII converts nothing, so it holds UTF-8 too.
    if !["UTF8", "SQL_ASCII"].contains(&encoding) {
        let cause = format!(
            "its server_encoding is {encoding}, which cannot hold every name: \
             make it with ENCODING 'UTF8'"
        );
        return Err(Error::Configuration(cause.into()));
    }
    if must_write && read_only == "on" {
        return Err(io::Error::other("no host in the URL takes writes").into());
    }
    Ok(db)
}

/// Splits libpq's `postgres://user@one:5432,two:5432/name`.
fn one_for_each_host(url: &str) -> Vec<String> {
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let kept = query.split('&').filter(|it| !it.starts_with("target_session_attrs="));
    let query = kept.collect::<Vec<_>>().join("&");
    let start = url.find("//").map_or(0, |at| at + 2);
    let end = url[start..].find('/').map_or(url.len(), |at| start + at);
    let start = url[start..end].rfind('@').map_or(start, |at| start + at + 1);
    let with = |host: &str| format!("{}{}{}?{query}", &url[..start], host.trim(), &url[end..]);
    url[start..end].split(',').map(with).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_may_name_several_hosts() {
        let url =
            "postgres://ana:a,b@one:1,[::1]:2,three/game?target_session_attrs=any&sslmode=require";
        let Ok(Server::Postgres(hosts)) = url.parse() else { panic!("not PostgreSQL") };
        let found: Vec<_> = hosts.iter().map(|it| (it.get_host(), it.get_port())).collect();
        assert_eq!(found, [("one", 1), ("[::1]", 2), ("three", 5432)]);
        assert!(
            hosts.iter().all(|it| it.get_username() == "ana" && it.get_database() == Some("game"))
        );
    }
}
