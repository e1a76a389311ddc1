//! An error that a game gives a hook up with.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The text that was given to [`Ctx::fail`](crate::Ctx::fail).
#[derive(Debug)]
pub struct Fault(pub String);

impl Fault {
    /// Runs the game's code. A panic passes through.
    pub fn catch<T>(game: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(game))
            .map_err(|stop| *stop.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
