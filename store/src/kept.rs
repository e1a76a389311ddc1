//! Connections that stay out of the pool, for the queries that never stop.
//!
//! The pool pings a connection twice whenever it comes back, which costs more than a heartbeat
//! does. One whose last query ran to its end needs no ping.

use std::{
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, MutexGuard},
};

use sqlx::{Any, AnyConnection, AnyPool, pool::PoolConnection};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

#[derive(Clone, Debug)]
pub(crate) struct Kept {
    idle: Arc<Mutex<Vec<Held>>>,
    places: Arc<Semaphore>,
}

/// Unless it is [given back](Kept::give_back), it is closed or left to the pool's checks.
#[derive(Debug)]
pub(crate) enum Held {
    Pooled(PoolConnection<Any>),
    Kept { db: AnyConnection, _place: OwnedSemaphorePermit },
}

impl Kept {
    pub fn new(places: usize) -> Self {
        Self { idle: Arc::default(), places: Arc::new(Semaphore::new(places)) }
    }

    pub async fn take(&self, pool: &AnyPool) -> Result<Held, sqlx::Error> {
        let idle = self.idle().pop();
        match idle {
            Some(held) => Ok(held),
            None => pool.acquire().await.map(Held::Pooled),
        }
    }

    /// Only for a connection with no query or transaction open.
    pub fn give_back(&self, held: Held) {
        let held = match held {
            Held::Pooled(db) => {
                let Ok(_place) = self.places.clone().try_acquire_owned() else { return };
                Held::Kept { db: db.detach(), _place }
            }
            kept => kept,
        };
        self.idle().push(held);
    }

    pub async fn close(&self) {
        self.places.close();
        let idle = std::mem::take(&mut *self.idle());
        for held in idle {
            if let Held::Kept { db, .. } = held {
                _ = sqlx::Connection::close(db).await;
            }
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Held>> {
        self.idle.lock().expect("nothing panics while it holds the list")
    }
}

impl Deref for Held {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        match self {
            Self::Pooled(db) => db,
            Self::Kept { db, .. } => db,
        }
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        match self {
            Self::Pooled(db) => db,
            Self::Kept { db, .. } => db,
        }
    }
}
