//! Connections to either database, and the pool that keeps them.
//!
//! sqlx's own pool pings each connection that comes back, which costs a round trip, and knows only
//! one host. Here a connection is kept if its last query ran to its end, and is closed otherwise.
//! One that proves to have ended while it was idle is replaced, and the caller does not notice.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures::{TryStreamExt, future::BoxFuture};
use sqlx::{
    AssertSqlSafe, Either, Error, SqlSafeStr, SqlStr,
    any::{AnyArguments, AnyQueryResult, AnyRow},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::{
    StoreError,
    columns::{Columns, FromColumns, Parameters},
    error::{is_about_the_statement, is_disconnection},
    server::{Backend, Server},
    write_lock::WriteGuard,
};

/// How long a caller waits for a connection, or for the write lock.
pub(crate) const WAIT_LIMIT: Duration = Duration::from_secs(5);

type Step = Either<AnyQueryResult, AnyRow>;

#[derive(Debug)]
pub(crate) struct Pool {
    pub server: Arc<Server>,
    idle: Mutex<Vec<Backend>>,
    places: Arc<Semaphore>,
}

/// A connection. Dropping it inside a transaction closes it, which rolls that back.
#[derive(Debug)]
pub(crate) struct Db {
    /// Absent only while it is being dropped.
    backend: Option<Backend>,
    pool: Arc<Pool>,
    condition: Condition,
    in_transaction: bool,
    guard: Option<WriteGuard>,
    _place: OwnedSemaphorePermit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Condition {
    /// It has been idle, and may have ended meanwhile.
    Untried,
    Sound,
    /// The server refused its last statement.
    Refused,
    /// Its last query has not run to its end, and the server may be at fault.
    Suspect,
}

impl Pool {
    pub fn new(server: Arc<Server>, connections: usize) -> Arc<Self> {
        Arc::new(Self {
            server,
            idle: Mutex::default(),
            places: Arc::new(Semaphore::new(connections)),
        })
    }

    pub fn acquire(self: &Arc<Self>) -> BoxFuture<'_, Result<Db, Error>> {
        Box::pin(async move {
            let acquire = async {
                let _place =
                    self.places.clone().acquire_owned().await.or(Err(Error::PoolClosed))?;
                let idle = self.idle().pop();
                let (backend, condition) = match idle {
                    Some(backend) => (Some(backend), Condition::Untried),
                    None => (Some(self.server.connect().await?), Condition::Sound),
                };
                let pool = self.clone();
                Ok(Db { backend, pool, condition, in_transaction: false, guard: None, _place })
            };
            timeout(WAIT_LIMIT, acquire).await.unwrap_or(Err(Error::PoolTimedOut))
        })
    }

    /// Whether the next connection will be a new one.
    pub fn has_none_idle(&self) -> bool {
        self.idle().is_empty()
    }

    /// Closes the idle connections, and gives out no more.
    pub async fn close(&self) {
        self.places.close();
        let idle = std::mem::take(&mut *self.idle());
        for backend in idle {
            _ = backend.close().await;
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Backend>> {
        self.idle.lock().expect("nothing panics while it holds the list")
    }
}

impl Db {
    /// Runs `sql`, whose first statement begins a transaction. `guard` is held until that ends.
    pub async fn begin(
        &mut self,
        guard: Option<WriteGuard>,
        sql: String,
    ) -> Result<Vec<AnyRow>, StoreError> {
        (self.in_transaction, self.guard) = (true, guard);
        self.script(AssertSqlSafe(sql)).await
    }

    pub async fn commit(self) -> Result<(), StoreError> {
        self.commit_after(String::new()).await.map(drop)
    }

    /// Runs the statements in `sql` and commits, in one round trip.
    pub async fn commit_after(mut self, sql: String) -> Result<Vec<AnyRow>, StoreError> {
        let rows = self.script(AssertSqlSafe(sql + "COMMIT")).await?;
        self.in_transaction = false;
        Ok(rows)
    }

    /// Runs any number of statements in one round trip, without preparing them.
    pub async fn script(&mut self, sql: impl SqlSafeStr) -> Result<Vec<AnyRow>, StoreError> {
        let steps = self.run(sql.into_sql_str(), None).await?;
        Ok(steps.into_iter().filter_map(Either::right).collect())
    }

    /// Runs one statement, and returns how many rows it changed.
    pub async fn execute(
        &mut self,
        sql: impl SqlSafeStr,
        parameters: Parameters<'_>,
    ) -> Result<u64, StoreError> {
        let steps = self.run(sql.into_sql_str(), Some(parameters)).await?;
        Ok(steps.into_iter().filter_map(Either::left).map(|done| done.rows_affected()).sum())
    }

    /// Runs one statement, and returns its rows.
    pub async fn all<T: FromColumns>(
        &mut self,
        sql: impl SqlSafeStr,
        parameters: Parameters<'_>,
    ) -> Result<Vec<T>, StoreError> {
        let steps = self.run(sql.into_sql_str(), Some(parameters)).await?;
        steps.into_iter().filter_map(Either::right).map(|row| Columns::of(&row).take()).collect()
    }

    /// For a statement that always gives one row.
    pub async fn one<T: FromColumns>(
        &mut self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<T, StoreError> {
        Ok(self.all(sql, parameters).await?.pop().ok_or(Error::RowNotFound)?)
    }

    /// A connection's first query may run twice, so it must not commit what cannot be repeated.
    fn run<'a>(
        &'a mut self,
        sql: SqlStr,
        parameters: Option<Parameters<'a>>,
    ) -> BoxFuture<'a, Result<Vec<Step>, Error>> {
        Box::pin(async move {
            if self.condition == Condition::Untried {
                match self.send(sql.clone(), parameters).await {
                    Err(error) if is_disconnection(&error) => self.pool.idle().clear(),
                    outcome => return outcome,
                }
                let fresh = timeout(WAIT_LIMIT, self.pool.server.connect()).await;
                self.backend = Some(fresh.unwrap_or(Err(Error::PoolTimedOut))?);
            }
            self.send(sql, parameters).await
        })
    }

    /// Reads to the end, as only then can the connection serve another query.
    async fn send(
        &mut self,
        sql: SqlStr,
        parameters: Option<Parameters<'_>>,
    ) -> Result<Vec<Step>, Error> {
        let arguments = parameters.map(arguments).transpose()?;
        self.condition = Condition::Suspect;
        let backend = self.backend.as_mut().expect("it is not being dropped");
        let steps = backend.fetch_many(sql, true, arguments).try_collect().await;
        self.condition = match &steps {
            Ok(_) => Condition::Sound,
            Err(error) if is_about_the_statement(error) => Condition::Refused,
            Err(_) => Condition::Suspect,
        };
        steps
    }
}

fn arguments(parameters: Parameters) -> Result<AnyArguments, Error> {
    let mut arguments = AnyArguments::default();
    parameters.iter().try_for_each(|it| it.add_to(&mut arguments)).map_err(Error::Encode)?;
    Ok(arguments)
}

impl Drop for Db {
    fn drop(&mut self) {
        match self.condition {
            // The server may be gone, cut off or read-only now, and then the others are no better.
            Condition::Suspect => self.pool.idle().clear(),
            Condition::Untried | Condition::Sound if !self.in_transaction => {
                self.pool.idle().extend(self.backend.take());
            }
            _ => {}
        }
    }
}
