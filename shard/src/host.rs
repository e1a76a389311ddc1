//! The one way by which the game's code is run. A panic in it is contained.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::SavedState;
use pampa_rules::{
    Hook, Newcomer, Refusal,
    host::{Call, Cause, Constants, Erased, Fault, Mint, Outcome, Remote, Rules, definition},
};
use pampa_telemetry::{Panic, contain};
use pampa_world::{EntityId, EntityInfo, ShardId, Tile};
use rand::{SeedableRng, rngs::SmallRng};
use rustc_hash::FxHashMap;

use crate::{
    clock::Time,
    entity::Entity,
    running::{Run, Running, SharedState},
    settings::Settings,
    state::State,
};

/// A script can fail thousands of times a second. In this time each error is told of once, and only so many are.
const REPORT_INTERVAL: Duration = Duration::from_secs(1);
const MOST_REPORTS: usize = 5;

#[derive(Debug)]
pub(crate) struct Host {
    rules: Rules,
    constants: Constants,
    mint: Mint,
    running: Running,
    runs: u64,
    panics: u64,
    /// Those of hooks that the game has given up, until they are [taken](Self::take_faults).
    faults: Vec<Failed>,
    last_fault: Option<String>,
    /// When each error was last told of.
    reported: FxHashMap<String, Duration>,
}

/// A hook that the game has given up with an error.
#[derive(Debug, PartialEq)]
pub(crate) struct Failed {
    pub id: EntityId,
    pub hook: Hook,
    pub error: String,
}

impl Host {
    pub fn new(shard: ShardId, rules: Rules, settings: &Settings) -> Self {
        let mint = Mint::new(shard, SmallRng::seed_from_u64(settings.seed ^ shard.0));
        Self {
            constants: rules.0.constants(),
            rules,
            mint,
            running: settings.running.clone(),
            runs: 0,
            panics: 0,
            faults: Vec::new(),
            last_fault: None,
            reported: FxHashMap::default(),
        }
    }

    pub fn set_rules(&mut self, rules: Rules) {
        (self.constants, self.rules) = (rules.0.constants(), rules);
    }

    /// `None` if the hook panics or fails.
    pub fn run(
        &mut self,
        state: &SharedState,
        time: Time,
        entity: &Entity,
        cause: &Cause,
        remote: Remote,
    ) -> Option<Result<Outcome, Refusal>> {
        let run = |game: &dyn Erased, mint: &mut Mint| {
            game.run(Call { cluster: Some(remote), ..call(state, time, entity, mint) }, cause)
        };
        self.guard(state, time, entity.info.id, cause.hook(), run)
    }

    pub fn can_enter(
        &mut self,
        state: &SharedState,
        time: Time,
        entity: &Entity,
        tile: Tile,
    ) -> bool {
        // A search for room asks thousands of times, and a script that fails may take long to.
        if self.faults.last().is_some_and(|it| (it.id, it.hook) == (entity.info.id, Hook::CanEnter))
        {
            return false;
        }
        let ask = |game: &dyn Erased, mint: &mut Mint| {
            game.can_enter(call(state, time, entity, mint), tile)
        };
        self.guard(state, time, entity.info.id, Hook::CanEnter, ask).unwrap_or(false)
    }

    /// Has the game make or migrate an entity's state.
    pub fn prepare(
        &mut self,
        state: &SharedState,
        time: Time,
        info: &EntityInfo,
        saved: &mut SavedState,
    ) -> Result<(), String> {
        let (world, &EntityInfo { id, kind, tile, definition: number, .. }) = (state.world(), info);
        let actor = info.is_actor().then_some(&*info.name);
        let who = Newcomer { id, kind, definition: definition(world, kind, number), tile, actor };
        let prepared =
            self.guard(state, time, id, Hook::Create, |game, _| game.prepare(world, &who, saved));
        prepared.unwrap_or(Err("the game panicked".into())).inspect_err(|cause| {
            tracing::error!(entity = %id, cause, "the game cannot read an entity's state");
        })
    }

    pub fn sheet(&mut self, state: &SharedState, time: Time, entity: &Entity) -> Bytes {
        let sheet = self
            .guard(state, time, entity.info.id, Hook::Sheet, |game, _| game.sheet(&entity.private));
        sheet.unwrap_or_else(|| "null".into())
    }

    pub fn constants(&self) -> Constants {
        self.constants
    }

    /// The names of those that always exist.
    pub fn actors(&self) -> Vec<String> {
        self.rules.0.actors()
    }

    pub fn ids_used(&self) -> u32 {
        self.mint.used()
    }

    pub fn mint_id(&mut self) -> EntityId {
        self.mint.id()
    }

    pub fn rng(&mut self) -> &mut SmallRng {
        &mut self.mint.rng
    }

    pub fn panics(&self) -> u64 {
        self.panics
    }

    pub fn last_fault(&self) -> Option<&str> {
        self.last_fault.as_deref()
    }

    /// Those that are worth telling of, each with the line for a channel if the game has one.
    pub fn take_faults(&mut self, now: Duration) -> Vec<(Failed, Option<(String, Bytes)>)> {
        let mut worth = Vec::new();
        for failed in std::mem::take(&mut self.faults) {
            self.reported.retain(|_, at| now < *at + REPORT_INTERVAL);
            if self.reported.len() < MOST_REPORTS && !self.reported.contains_key(&failed.error) {
                self.reported.insert(failed.error.clone(), now);
                let line = contain(|| self.rules.0.report(&failed.error)).unwrap_or_default();
                worth.push((failed, line));
            }
        }
        worth
    }

    fn guard<T>(
        &mut self,
        state: &SharedState,
        time: Time,
        entity: EntityId,
        hook: Hook,
        run: impl FnOnce(&dyn Erased, &mut Mint) -> T,
    ) -> Option<T> {
        self.runs += 1;
        self.running.begin(Run { number: self.runs, hook, entity }, state, time);
        // The game's code has no way to change the shard but the outcome that it returns.
        let outcome = contain(|| Fault::catch(|| run(&*self.rules.0, &mut self.mint)));
        self.running.end();
        let log = |Panic { place, text: cause }| {
            self.panics += 1;
            let hook = hook.name();
            tracing::error!(%entity, hook, place, cause, "a hook of the game panicked, and was undone");
        };
        let outcome = outcome.map_err(log).ok()?;
        let keep = |Fault(error)| {
            self.panics += 1;
            self.last_fault = Some(String::clone(&error));
            self.faults.push(Failed { id: entity, hook, error });
        };
        outcome.map_err(keep).ok()
    }
}

fn call<'a>(state: &'a State, time: Time, entity: &'a Entity, mint: &'a mut Mint) -> Call<'a> {
    Call {
        me: entity.me(),
        world: state.world(),
        surroundings: state,
        clock: time.since_1970,
        mint,
        cluster: None,
    }
}
