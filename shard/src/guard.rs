//! The one way by which the game's code is run: a panic is contained, and a hook that never returns shows.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use pampa_telemetry::{Panic, contain};
use pampa_world::EntityId;

use crate::rules::Hook;

/// Tells another thread which hook a shard is in. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Running(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// The number of the run times 256, plus the hook's. 0 between hooks.
    run: AtomicU64,
    entity: AtomicU64,
}

/// One run of a hook. No two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    number: u64,
    pub hook: &'static str,
    pub entity: EntityId,
}

impl Running {
    /// It can be a mix of two runs, unless it is the same twice.
    pub(crate) fn get(&self) -> Option<Run> {
        let run = self.0.run.load(Ordering::Acquire);
        let entity = EntityId(self.0.entity.load(Ordering::Relaxed));
        (run != 0).then(|| Run { number: run >> 8, hook: Hook::NAMES[run as usize & 0xff], entity })
    }
}

#[derive(Debug)]
pub(crate) struct Guard {
    running: Running,
    runs: u64,
    pub panics: u64,
}

impl Guard {
    pub fn new(running: Running) -> Self {
        Self { running, runs: 0, panics: 0 }
    }

    /// A panic in `game` is logged, and gives `None`.
    pub fn run<T>(&mut self, entity: EntityId, hook: Hook, game: impl FnOnce() -> T) -> Option<T> {
        self.runs += 1;
        self.running.0.entity.store(entity.0, Ordering::Relaxed);
        self.running.0.run.store(self.runs << 8 | hook as u64, Ordering::Release);
        // The game's code has no way to change the shard but the outcome that it returns.
        let outcome = contain(game);
        self.running.0.run.store(0, Ordering::Release);
        let log = |Panic { place, text: cause }| {
            self.panics += 1;
            let hook = hook.name();
            tracing::error!(%entity, hook, place, cause, "a hook of the game panicked, and was undone");
        };
        outcome.map_err(log).ok()
    }
}
