//! Lets a busy gateway sleep through the rest of a round, instead of waking for each command.

use std::{cell::Cell, io, thread};

use tokio::{
    runtime::{Builder, Runtime},
    time::Instant,
};

thread_local! {
    static UNTIL: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// The runtime on which a gateway costs least. It runs on any other too.
///
/// Waking a thread costs more than handling the command that woke it. So under load this one, once
/// it has nothing to do, leaves its sockets alone until the next round.
pub fn runtime() -> io::Result<Runtime> {
    let sleep = || {
        if let Some(until) = UNTIL.take() {
            thread::sleep(until - Instant::now());
        }
    };
    Builder::new_current_thread().enable_all().on_thread_park(sleep).build()
}

/// Holds for the next time that this thread has nothing to do.
pub(super) fn allow_sleep(until: Option<Instant>) {
    UNTIL.set(until);
}
