//! The time as the state machine and the rate limits take it.

use std::{sync::LazyLock, time::Duration};

use tokio::time::Instant;

/// The moment at which [`now`] was zero.
pub(crate) static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub(crate) fn now() -> Duration {
    START.elapsed()
}
