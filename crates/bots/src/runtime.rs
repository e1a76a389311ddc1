//! A runtime on which thousands of connections cost little.

use std::{cell::Cell, io, thread, time::Duration};

use tokio::runtime::{Builder, Runtime};

/// No longer than a timer's own coarseness. It is a part of every latency that is measured.
const NAP: Duration = Duration::from_millis(1);

thread_local! {
    static WAKEFUL: Cell<bool> = const { Cell::new(false) };
}

/// One thread that naps when it has nothing to do, and then takes in all that has come.
///
/// On loopback a writer pays for waking the reader, so a thread that woke for every message would
/// charge the server for what a real client's own machine does.
pub fn runtime() -> io::Result<Runtime> {
    let nap = || {
        if !WAKEFUL.get() {
            thread::sleep(NAP);
        }
    };
    Builder::new_current_thread().enable_all().on_thread_park(nap).build()
}

/// Puts naps off while it lives, for work that is made of round trips.
pub(super) struct Wakeful;

impl Wakeful {
    pub fn begin() -> Self {
        WAKEFUL.set(true);
        Self
    }
}

impl Drop for Wakeful {
    fn drop(&mut self) {
        WAKEFUL.set(false);
    }
}
