//! Keeps any one log statement from flooding the log.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tracing::{Event, Level, Metadata, Subscriber, callsite::Identifier};
use tracing_subscriber::{Layer, layer::Context};

use crate::metrics::LOG_SUPPRESSED;

const LINES: u64 = 20;
const WINDOW: Duration = Duration::from_secs(60);

type Counts = HashMap<Identifier, (&'static Metadata<'static>, u64)>;

/// How often each statement has run in this window.
static COUNTS: LazyLock<Mutex<Counts>> = LazyLock::new(Mutex::default);

/// Lets [`LINES`] lines of each statement through in a window. Debugging levels are not limited.
pub(crate) struct FloodLimit;

impl FloodLimit {
    pub fn start() -> Self {
        tokio::spawn(async {
            loop {
                tokio::time::sleep(WINDOW).await;
                report_suppressed();
            }
        });
        Self
    }
}

impl<S: Subscriber> Layer<S> for FloodLimit {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        let statement = event.metadata();
        if *statement.level() > Level::INFO || statement.target() == module_path!() {
            return true;
        }
        let passes = {
            let mut counts = counts();
            let (_, count) = counts.entry(statement.callsite()).or_insert((statement, 0));
            *count += 1;
            *count <= LINES
        };
        if !passes {
            LOG_SUPPRESSED.record(&[], 1.0);
        }
        passes
    }
}

/// Says how much was left out, and begins a new window.
pub(crate) fn report_suppressed() {
    let counts = std::mem::take(&mut *counts());
    for (statement, count) in counts.into_values().filter(|&(_, count)| count > LINES) {
        let (lines, of) = (count - LINES, statement.name().trim_start_matches("event "));
        tracing::warn!(lines, of, "left out lines that came too often");
    }
}

fn counts() -> MutexGuard<'static, Counts> {
    COUNTS.lock().unwrap_or_else(PoisonError::into_inner)
}
