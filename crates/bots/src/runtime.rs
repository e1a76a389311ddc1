//! A runtime on which thousands of connections cost little.

use std::{cell::Cell, io, thread, time::Duration};

use tokio::runtime::{Builder, Runtime};

/// No longer than a timer's own coarseness. It is a part of every latency that is measured.
const SLEEP: Duration = Duration::from_millis(1);

thread_local! {
    /// False during work that is made of round trips.
    pub(crate) static MAY_SLEEP: Cell<bool> = const { Cell::new(true) };
}

/// One thread that sleeps when it has nothing to do, and then takes in all that has come.
///
/// On loopback a writer pays for waking the reader, so a thread that woke for every message would
/// charge the server for what a real client's own machine does.
pub fn runtime() -> io::Result<Runtime> {
    let sleep = || {
        if MAY_SLEEP.get() {
            thread::sleep(SLEEP);
        }
    };
    Builder::new_current_thread().enable_all().on_thread_park(sleep).build()
}
