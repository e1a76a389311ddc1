//! Panics go to the log, in its format and within its limits.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

const TEXT_LIMIT: usize = 1000;
const WITHHELD: &str = "withheld, as it may quote a player: --log-panic-text shows it";

static SHOWS_TEXT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What is safe to log of a panic in the game's code.
#[derive(Debug)]
pub struct Panic {
    /// The file, line and column.
    pub place: String,
    pub text: String,
}

/// Runs the game's code, and leaves it to the caller to log a panic.
///
/// A message that was put together at run time is withheld: slicing a string wrongly quotes it.
pub fn contain<T>(game: impl FnOnce() -> T) -> Result<T, Panic> {
    let was_contained = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(game));
    CONTAINED.set(was_contained);
    outcome.map_err(|panic| {
        let made = panic.downcast_ref::<String>().filter(|_| SHOWS_TEXT.load(Relaxed));
        let text = panic.downcast_ref::<&str>().copied().or(made.map(String::as_str));
        let text = text.unwrap_or(WITHHELD).chars().take(TEXT_LIMIT).collect();
        Panic { place: PLACE.take(), text }
    })
}

pub(crate) fn install_hook(shows_text: bool) {
    SHOWS_TEXT.store(shows_text, Relaxed);
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        if CONTAINED.get() {
            return PLACE.set(place);
        }
        let backtrace =
            Some(Backtrace::capture()).filter(|it| it.status() == BacktraceStatus::Captured);
        let (cause, backtrace) = (panic.payload_as_str(), backtrace.map(tracing::field::display));
        tracing::error!(place, cause, backtrace, "panicked");
    }));
}
