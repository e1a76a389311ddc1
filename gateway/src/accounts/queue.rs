//! A line of logins that can tell each its place.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// It is as long as there are connections, at most, as each has one login at a time.
pub(super) struct Queue {
    workers: Arc<Semaphore>,
    size: usize,
    joined: AtomicU64,
    /// The number of the last login that reached a worker.
    served: AtomicU64,
}

/// A login's place, which is given up by not waiting for a worker any longer.
pub(crate) struct Ticket<'a> {
    queue: &'a Queue,
    number: u64,
}

impl Queue {
    pub fn new(size: usize) -> Self {
        let workers = Arc::new(Semaphore::new(size));
        Self { workers, size, joined: AtomicU64::new(0), served: AtomicU64::new(0) }
    }

    pub fn is_busy(&self) -> bool {
        self.workers.available_permits() < self.size
    }

    pub fn join(&self) -> Ticket<'_> {
        Ticket { queue: self, number: self.joined.fetch_add(1, Relaxed) + 1 }
    }
}

impl Ticket<'_> {
    pub async fn worker(&self) -> OwnedSemaphorePermit {
        let permit = self.queue.workers.clone().acquire_owned().await;
        self.queue.served.fetch_max(self.number, Relaxed);
        permit.expect("the semaphore is never closed")
    }

    /// From 1, or `None` once it has a worker. Those ahead who gave up are still counted.
    pub fn place(&self) -> Option<u32> {
        let place = self.number.saturating_sub(self.queue.served.load(Relaxed));
        (place > 0).then_some(place as u32)
    }
}
