//! Connections to either database, and the pool that keeps them.
//!
//! sqlx's own pool pings each connection that comes back, which costs a round trip, and knows only
//! one host. Here a connection is kept if its last query ran to its end, and is closed otherwise.
//! One that proves to have ended while it was idle is replaced, and the caller does not notice.

use std::sync::{Arc, Mutex, MutexGuard};

use futures::{
    FutureExt, StreamExt, TryFutureExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    Any, AssertSqlSafe, Describe, Either, Error, Execute, Executor, SqlStr,
    any::{AnyArguments, AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo},
};
use sqlx_core::any::AnyConnectionBackend;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::{
    error::{is_about_the_statement, is_disconnection},
    server::Server,
    store::PATIENCE,
    turns::Turn,
};

pub(crate) type Backend = Box<dyn AnyConnectionBackend>;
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
    turn: Option<Turn>,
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

    pub async fn acquire(self: &Arc<Self>) -> Result<Db, Error> {
        let acquire = async {
            let _place = self.places.clone().acquire_owned().await.or(Err(Error::PoolClosed))?;
            let idle = self.idle().pop();
            let (backend, condition) = match idle {
                Some(backend) => (Some(backend), Condition::Untried),
                None => (Some(self.server.connect().await?), Condition::Sound),
            };
            let pool = self.clone();
            Ok(Db { backend, pool, condition, in_transaction: false, turn: None, _place })
        };
        timeout(PATIENCE, acquire).await.unwrap_or(Err(Error::PoolTimedOut))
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
    /// Runs `sql`, whose first statement begins a transaction. `turn` is held until that ends.
    pub async fn begin(&mut self, turn: Option<Turn>, sql: String) -> Result<Vec<AnyRow>, Error> {
        (self.in_transaction, self.turn) = (true, turn);
        self.fetch_all(AssertSqlSafe(sql)).await
    }

    pub async fn commit(self) -> Result<(), Error> {
        self.commit_after(String::new()).await.map(drop)
    }

    /// Runs the statements in `sql` and commits, in one round trip.
    pub async fn commit_after(mut self, sql: String) -> Result<Vec<AnyRow>, Error> {
        let rows = self.fetch_all(AssertSqlSafe(sql + "COMMIT")).await?;
        self.in_transaction = false;
        Ok(rows)
    }

    fn backend(&mut self) -> &mut Backend {
        self.backend.as_mut().expect("it is not being dropped")
    }

    /// A connection's first query may run twice, so it must not commit what cannot be repeated.
    async fn run<'q>(&mut self, mut query: impl Execute<'q, Any>) -> Result<Vec<Step>, Error> {
        let arguments = query.take_arguments().map_err(Error::Encode)?;
        let (persistent, sql) = (query.persistent(), query.sql());
        if self.condition == Condition::Untried {
            match self.send(sql.clone(), persistent, arguments.as_ref().map(copy)).await {
                Err(error) if is_disconnection(&error) => self.pool.idle().clear(),
                outcome => return outcome,
            }
            let fresh = timeout(PATIENCE, self.pool.server.connect()).await;
            self.backend = Some(fresh.unwrap_or(Err(Error::PoolTimedOut))?);
        }
        self.send(sql, persistent, arguments).await
    }

    /// Reads to the end, as only then can the connection serve another query.
    async fn send(
        &mut self,
        sql: SqlStr,
        persistent: bool,
        arguments: Option<AnyArguments>,
    ) -> Result<Vec<Step>, Error> {
        self.condition = Condition::Suspect;
        let steps = self.backend().fetch_many(sql, persistent, arguments).try_collect().await;
        self.condition = match &steps {
            Ok(_) => Condition::Sound,
            Err(error) if is_about_the_statement(error) => Condition::Refused,
            Err(_) => Condition::Suspect,
        };
        steps
    }
}

fn copy(arguments: &AnyArguments) -> AnyArguments {
    let mut copy = AnyArguments::default();
    copy.values.0.clone_from(&arguments.values.0);
    copy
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

/// Runs a query on any connection of a pool.
#[derive(Debug)]
pub(crate) struct AnyOf<'a>(pub &'a Arc<Pool>);

impl AnyOf<'_> {
    async fn run<'q>(self, query: impl Execute<'q, Any>) -> Result<Vec<Step>, Error> {
        self.0.acquire().await?.run(query).await
    }
}

macro_rules! executor {
    ($type:ty) => {
        impl<'c> Executor<'c> for $type {
            type Database = Any;

            fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, Result<Step, Error>>
            where
                'c: 'e,
                E: 'q + Execute<'q, Any>,
            {
                let steps = self.run(query).map_ok(|steps| stream::iter(steps).map(Ok));
                steps.try_flatten_stream().boxed()
            }

            fn fetch_optional<'e, 'q: 'e, E>(
                self,
                query: E,
            ) -> BoxFuture<'e, Result<Option<AnyRow>, Error>>
            where
                'c: 'e,
                E: 'q + Execute<'q, Any>,
            {
                self.run(query).map_ok(|steps| steps.into_iter().find_map(Either::right)).boxed()
            }

            fn prepare_with<'e>(
                self,
                _: SqlStr,
                _: &'e [AnyTypeInfo],
            ) -> BoxFuture<'e, Result<AnyStatement, Error>>
            where
                'c: 'e,
            {
                unreachable!("statements are prepared when they are first run")
            }

            fn describe<'e>(self, _: SqlStr) -> BoxFuture<'e, Result<Describe<Any>, Error>>
            where
                'c: 'e,
            {
                unreachable!("only sqlx's query macros describe a statement")
            }
        }
    };
}

executor!(&'c mut Db);
executor!(AnyOf<'c>);
