//! The one way by which the game's code is run. A panic in it is contained.

use bytes::Bytes;
use pampa_proto::shard::SavedState;
use pampa_rules::{
    Hook, Newcomer, Refusal,
    host::{Call, Cause, Constants, Erased, Mint, Outcome, Remote, Rules, definition},
};
use pampa_telemetry::{Panic, contain};
use pampa_world::{EntityId, EntityInfo, ShardId, Tile};
use rand::{SeedableRng, rngs::SmallRng};

use crate::{
    clock::Time,
    entity::Entity,
    running::{Run, Running, SharedState},
    settings::Settings,
    state::State,
};

#[derive(Debug)]
pub(crate) struct Host {
    rules: Rules,
    constants: Constants,
    mint: Mint,
    running: Running,
    runs: u64,
    panics: u64,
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
        }
    }

    /// `None` if the hook panics.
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
        let outcome = contain(|| run(&*self.rules.0, &mut self.mint));
        self.running.end();
        let log = |Panic { place, text: cause }| {
            self.panics += 1;
            let hook = hook.name();
            tracing::error!(%entity, hook, place, cause, "a hook of the game panicked, and was undone");
        };
        outcome.map_err(log).ok()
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
