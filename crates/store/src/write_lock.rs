//! A fair lock for SQLite's writers.
//!
//! SQLite's own waiting is a sleep and a retry, so a busy shard can keep the lock from another's
//! heartbeat for seconds. A queue in each process and a file lock between processes are far fairer.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// The lock for one database file. It holds the path of the lock file.
#[derive(Clone, Debug)]
pub(crate) struct WriteLock(Arc<Mutex<PathBuf>>);

/// The right to write, until it is dropped.
#[derive(Debug)]
pub(crate) struct WriteGuard {
    _lock: File,
    _place: OwnedMutexGuard<PathBuf>,
}

impl WriteLock {
    pub fn new(database: &Path) -> Self {
        // Not the database itself: closing any descriptor of that would drop SQLite's own locks.
        let mut lock = database.as_os_str().to_owned();
        lock.push("-turn");
        Self(Arc::new(Mutex::new(lock.into())))
    }

    pub async fn take(&self) -> io::Result<WriteGuard> {
        let place = self.0.clone().lock_owned().await;
        // Windows cannot lock a file that is open for appending alone.
        let lock =
            File::options().create(true).truncate(false).read(true).write(true).open(&*place)?;
        match lock.try_lock() {
            Ok(()) => Ok(WriteGuard { _lock: lock, _place: place }),
            // The place goes along, so that callers who give up cannot pile up waiting threads.
            Err(TryLockError::WouldBlock) => {
                let wait = move || lock.lock().map(|()| WriteGuard { _lock: lock, _place: place });
                tokio::task::spawn_blocking(wait).await?
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
