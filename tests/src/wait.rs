//! Waiting for conditions, with a limit that only a fault reaches.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// How long a test waits for anything. Generous, as the machine may be busy.
pub const PATIENCE: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Awaits `future`, and panics with `what` after [`PATIENCE`].
pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Repeats `probe` until it finds something, and panics with `what` after [`PATIENCE`].
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    within(what, async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => sleep(POLL_INTERVAL).await,
            }
        }
    })
    .await
}
