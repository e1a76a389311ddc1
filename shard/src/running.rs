//! Shows another thread which hook a shard is in, and lets it take over from one that never returns.

use std::{
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, MutexGuard},
};

use pampa_rules::Hook;
use pampa_world::{EntityId, Row};

use crate::{
    clock::Time,
    entity::{Doing, Entity},
    saved,
    state::{Phase, State},
};

/// Tells another thread which hook a shard is in. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Running(Arc<Mutex<Option<Current>>>);

type Current = (Run, Arc<State>, Time);

/// One run of a hook. No two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub number: u64,
    pub hook: Hook,
    pub entity: EntityId,
}

/// A shard's state. It is shared only while a hook runs, and nothing changes it then.
#[derive(Debug)]
pub(crate) struct SharedState(pub Arc<State>);

impl Running {
    pub(crate) fn begin(&self, run: Run, state: &SharedState, time: Time) {
        *self.lock() = Some((run, state.0.clone(), time));
    }

    /// Ends the thread if the run has been taken over.
    pub(crate) fn end(&self) {
        let run = self.lock().take();
        if run.is_none() {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    pub(crate) fn get(&self) -> Option<Run> {
        self.lock().as_ref().map(|&(run, ..)| run)
    }

    /// Unless the run has ended, stops the shard for good, and returns the other entities' rows.
    /// One that is in a commit or a handoff is left to that.
    pub(crate) fn take_over(&self, run: Run) -> Option<Vec<Row>> {
        let (_, state, time) = self.lock().take_if(|(it, ..)| *it == run)?;
        let can_be_saved = |it: &&Entity| {
            it.info.id != run.entity
                && it.work.doing == Doing::Nothing
                && !it.work.has_local_hook()
                && state.regions().phase(it.region()) != Some(Phase::Giving)
        };
        let row = |mut entity: Entity| {
            let waiting = std::mem::take(&mut entity.work.inbox);
            entity.work.put_off(time.now, waiting);
            saved::row(time, &entity)
        };
        Some(state.entities().filter(can_be_saved).cloned().map(row).collect())
    }

    fn lock(&self) -> MutexGuard<'_, Option<Current>> {
        self.0.lock().expect("nothing panics while it holds the run")
    }
}

impl Deref for SharedState {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl DerefMut for SharedState {
    fn deref_mut(&mut self) -> &mut State {
        Arc::get_mut(&mut self.0).expect("no hook is running")
    }
}
