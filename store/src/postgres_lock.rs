//! A lock on a whole PostgreSQL database, for the one-process run.

use std::time::Duration;

use sqlx::{Executor, PgConnection};

use crate::{
    StoreError,
    server::{connect_any, hosts},
};

const PATIENCE: Duration = Duration::from_secs(10);
const LOCK_NOT_AVAILABLE: &str = "55P03";

// A transaction's lock, as PgBouncer would keep a session's after the process has gone. At this
// isolation level an idle transaction holds back no vacuum. The wait lets the server notice a holder
// that has just been killed, and the keepalives one whose host has died. The key is "pampa" in ASCII.
const TAKE: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL lock_timeout = '1s';
    SET LOCAL tcp_keepalives_idle = 10;
    SET LOCAL tcp_keepalives_interval = 5;
    SET LOCAL tcp_keepalives_count = 3;
    SELECT pg_advisory_xact_lock(x'70616d7061'::bigint)";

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
            connection.execute(TAKE).await?;
            Ok(Self { _connection: Box::new(connection) })
        };
        let taken = tokio::time::timeout(PATIENCE, take).await;
        match taken.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into()))) {
            Err(sqlx::Error::Database(it)) if it.code().as_deref() == Some(LOCK_NOT_AVAILABLE) => {
                Ok(None)
            }
            taken => Ok(Some(taken?)),
        }
    }
}
