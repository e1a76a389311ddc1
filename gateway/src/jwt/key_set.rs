//! Follows an account service's keys as it rotates them.

use std::{sync::Arc, time::Duration};

use pampa_world::{Pace, Rate};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::task::AbortOnDropHandle;

use super::{error::JwtError, key::Key, source::Source};
use crate::{clock, last_error::LastError, rate};

const PAUSES: Pauses = Pauses { good: Duration::from_secs(300), failed: Duration::from_secs(5) };
/// Reads that tokens ask for. Anyone can make up a key id.
const ASKED_READS: Rate = rate::every(10, 3);
/// A login that waits for a read holds a worker that resumes need.
const WAIT_LIMIT: Duration = Duration::from_secs(2);

/// The last good keys, and the task that reads them again.
pub(super) struct KeySet {
    state: watch::Sender<State>,
    _reader: AbortOnDropHandle<()>,
}

struct State {
    keys: Arc<[Key]>,
    status: Status,
    asked_reads: Pace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Read,
    ReadingSince(Instant),
    /// The reader keeps trying by itself, and no login waits for it.
    Failing,
}

/// From the end of one read to the next that nobody has asked for.
#[derive(Clone, Copy)]
struct Pauses {
    /// Also how long a key that was withdrawn may still open accounts.
    good: Duration,
    failed: Duration,
}

impl KeySet {
    pub fn follow(source: Source) -> Result<Self, JwtError> {
        let (keys, status) = match source {
            Source::File(_) => (source.read()?, Status::Read),
            Source::Url(..) => (Vec::new(), Status::ReadingSince(Instant::now())),
        };
        let read = move || {
            let source = source.clone();
            async move {
                let read = tokio::task::spawn_blocking(move || source.read()).await;
                read.map_err(std::io::Error::from)?
            }
        };
        Ok(Self::start(keys, status, PAUSES, read))
    }

    fn start<F>(
        keys: Vec<Key>,
        status: Status,
        pauses: Pauses,
        read: impl Fn() -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<Key>, JwtError>> + Send + 'static,
    {
        let asked_reads = Pace::default();
        let state = watch::Sender::new(State { keys: keys.into(), status, asked_reads });
        let reader = tokio::spawn(keep_reading(state.clone(), pauses, read));
        Self { state, _reader: AbortOnDropHandle::new(reader) }
    }

    pub fn keys(&self) -> Arc<[Key]> {
        self.state.borrow().keys.clone()
    }

    /// Reads the set again unless that was done too often. False if it cannot be read just now.
    pub async fn refresh(&self) -> bool {
        let now = Instant::now();
        self.state.send_if_modified(|state| {
            let starts = state.status == Status::Read
                && state.asked_reads.try_take(ASKED_READS, clock::now(), 1);
            if starts {
                state.status = Status::ReadingSince(now);
            }
            starts
        });
        let mut state = self.state.subscribe();
        let status = state.borrow().status;
        if let Status::ReadingSince(since) = status {
            _ = timeout_at(since + WAIT_LIMIT, state.wait_for(|now| now.status != status)).await;
        }
        state.borrow().status == Status::Read
    }
}

async fn keep_reading<F>(state: watch::Sender<State>, pauses: Pauses, read: impl Fn() -> F)
where
    F: Future<Output = Result<Vec<Key>, JwtError>>,
{
    let mut asked = state.subscribe();
    let mut last_error = LastError::default();
    loop {
        _ = timeout(pauses.good, asked.wait_for(|state| state.status != Status::Read)).await;
        match read().await {
            Ok(keys) => {
                if last_error.clear() || state.borrow().keys.is_empty() {
                    tracing::info!(keys = keys.len(), "read --jwt-jwks");
                }
                state.send_modify(|state| (state.keys, state.status) = (keys.into(), Status::Read));
            }
            Err(cause) => {
                state.send_modify(|state| state.status = Status::Failing);
                if last_error.is_new(&cause) {
                    let keys_kept = state.borrow().keys.len();
                    tracing::warn!(%cause, keys_kept, "cannot read --jwt-jwks");
                }
                sleep(pauses.failed).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn keys(count: usize) -> Vec<Key> {
        vec![Key::from_secret(&"s".repeat(32)).unwrap(); count]
    }

    #[tokio::test]
    async fn withdrawn_keys_go_though_nobody_asks_and_a_read_fails() {
        let reads = AtomicUsize::new(0);
        let pauses = Pauses { good: Duration::from_millis(1), failed: Duration::from_millis(1) };
        let set = KeySet::start(keys(3), Status::Read, pauses, move || {
            let first = reads.fetch_add(1, Ordering::Relaxed) == 0;
            async move { if first { Err(JwtError::NotAKeySet) } else { Ok(keys(1)) } }
        });
        let mut state = set.state.subscribe();
        let renewed = state.wait_for(|state| state.keys.len() == 1);
        assert!(timeout(Duration::from_secs(30), renewed).await.is_ok());
    }

    #[tokio::test]
    async fn a_server_that_hangs_holds_logins_up_once() {
        let set = KeySet::start(keys(1), Status::Read, PAUSES, std::future::pending);
        let logins = async {
            for _ in 0..100 {
                assert!(!set.refresh().await);
            }
        };
        assert!(timeout(WAIT_LIMIT * 15, logins).await.is_ok());
    }
}
