//! What a game holds, and passes its hooks on to.

use std::{fmt, time::Duration};

use mlua::Lua;
use pampa_rules::{
    Ctx, EntityId, Hook, Kind, Reason, Recovery, Refusal, Release, Tile, Undone, World,
};
use pampa_world::Area;
use serde_json::Value as Json;

use crate::{
    api::Api,
    error::{self, ScriptError},
    handlers::{Handler, Inputs, Key, Subject},
    host::{Command, Host, Message},
    machine::{Access, Failure, MIGRATE, Machine},
    methods,
    names::Globals,
    shapes,
    value::Read,
};

crate::handlers! {
    fn bind_handlers;
    ENTER: () => () = Handler::on("enter", Subject::None, &[], &["A character has logged in."]);
    LEAVE: () => () = Handler::on("leave", Subject::None, &[], &["A character is about to log out. A crash can skip this."]);
    COMMAND: (Json,) => () = Handler::on("command", Subject::Word, &["command"],
        &["A player has sent a command of this `type`. Its other fields are as the client wrote them, so check them."]).single();
    APPEAR: () => () = Handler::on("appear", Subject::Creature, &[], &["A creature has appeared or respawned."]);
    APPEAR_FIXTURE: () => () = Handler::on("appear_fixture", Subject::Item, &[], &["A fixture has appeared or respawned."]);
    ACTOR: () => () = Handler::on("actor", Subject::Word, &[],
        &["Has an actor of this name always exist. The function runs once, when it is made."]).single();
    TURN: () => Option<Duration> = Handler::on("turn", Subject::Creature, &[],
        &["A creature's turn, while a player is near. Return the seconds until its next, or nothing to rest."]).single();
    EFFECT: (Json, EntityId) => () = Handler::on("effect", Subject::Word, &["data", "from"],
        &["An effect, a letter or a timer of this name has come."]).single();
    UNDELIVERED: (Json,) => () = Handler::on("undelivered", Subject::Word, &["data"], &["An effect or a letter has come back to its sender."]).single();
    UNDONE: (Json, String) => Option<Recovery> = Handler::on("undone", Subject::Word, &["data", "reason"],
        &["The `on.effect` of this name was undone, as \"full\", \"conflict\", \"unavailable\" or \"failed\". Say what becomes of it."]).single();
    STEPPED: () => () = Handler::on("stepped", Subject::None, &[], &["A character has moved. This runs very often, so prefer a zone or a trigger."]);
    ZONE_ENTER: () => () = Handler::on("zone_enter", Subject::Zone, &[], &["A character has come into a zone of this name."]);
    ZONE_LEAVE: () => () = Handler::on("zone_leave", Subject::Zone, &[], &["A character has left it."]);
    TRIGGER: () => () = Handler::on("trigger", Subject::Number, &[], &["A character has come onto a tile with this trigger."]);
    CAN_ENTER: (Tile,) => Option<bool> = Handler::on("can_enter", Subject::None, &["tile"],
        &["Whether a character may go onto a tile that is no wall. Return nothing to leave it to the game. It can only read."]);
    TELEPORT_FAILED: (Tile,) => () = Handler::on("teleport_failed", Subject::None, &["to"], &["A character's teleport was forbidden, or found no room."]);
    INVENTORY_CHANGED: () => () = Handler::on("inventory_changed", Subject::None, &[], &["A character's inventory may have changed."]);
}

/// How often an effect is tried whose script fails. The next release may be on its way.
const FAILED_TRIES: u32 = 3;

/// The scripts of one release. By default there are none, and then they cost nothing.
///
/// Each method is for the [`Game`](pampa_rules::Game) hook of its name. An error in a script
/// [fails](Ctx::fail) the hook. The [crate's page](crate) has a whole game.
pub struct Scripts<G: Host> {
    machine: Option<Machine<G>>,
    /// Those that have handlers, with their names in lower case.
    zones: Vec<(String, Area)>,
}

impl<G: Host> Scripts<G> {
    /// Runs each script once. A release that has not been published is also checked.
    pub fn load(world: &World, release: &Release) -> Result<Self, ScriptError> {
        if release.scripts.is_empty() {
            return Ok(Self::default());
        }
        let machine = Machine::load(Self::api(), world, release)?;
        let watched = [ZONE_ENTER, ZONE_LEAVE].map(|it| machine.attached.words(&it.point)).concat();
        let zones =
            world.zones.iter().map(|zone| (zone.properties.name().to_lowercase(), zone.area));
        Ok(Self {
            machine: Some(machine),
            zones: zones.filter(|(name, _)| watched.contains(name)).collect(),
        })
    }

    /// The type definitions, for an editor.
    pub fn types() -> String {
        [&Self::api().declarations(), "\n", &Globals::new().declarations(), MIGRATE].concat()
    }

    fn api() -> Api<G> {
        let mut api = Api::new();
        api.declare(shapes::DECLARATIONS);
        methods::bind(&mut api);
        bind_handlers(&mut api);
        G::bind(&mut api);
        api
    }

    fn is_empty(&self) -> bool {
        self.machine.is_none()
    }

    /// Whether a script has attached a function there.
    pub fn has<'k, A, R>(&self, handler: &Handler<A, R>, key: impl Into<Key<'k>>) -> bool {
        self.machine
            .as_ref()
            .is_some_and(|it| !it.attached.get(&handler.point, key.into()).is_empty())
    }

    /// The words for which scripts have attached functions there.
    fn words<A, R>(&self, handler: &Handler<A, R>) -> Vec<String> {
        self.machine.iter().flat_map(|it| it.attached.words(&handler.point)).collect()
    }

    /// Runs what scripts have attached there, in a hook that cannot be refused. `None` if there is nothing.
    pub fn run<'k, A: Inputs, R: Read>(
        &self,
        ctx: &mut Ctx<G>,
        handler: &Handler<A, R>,
        key: impl Into<Key<'k>>,
        inputs: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Option<R> {
        self.attempt(Access::Write(ctx), handler, key.into(), inputs)
            .unwrap_or_else(|failure| fail(ctx, failure))
    }

    /// As [`run`](Self::run), in a command.
    pub fn try_run<'k, A: Inputs, R: Read>(
        &self,
        ctx: &mut Ctx<G>,
        handler: &Handler<A, R>,
        key: impl Into<Key<'k>>,
        inputs: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Result<Option<R>, Refusal> {
        let outcome = self.attempt(Access::Write(ctx), handler, key.into(), inputs);
        outcome.map_err(|failure| error::refusal(&failure.0).unwrap_or_else(|| fail(ctx, failure)))
    }

    /// As [`run`](Self::run), where scripts can only read.
    pub fn ask<'k, A: Inputs, R: Read>(
        &self,
        ctx: &Ctx<G>,
        handler: &Handler<A, R>,
        key: impl Into<Key<'k>>,
        inputs: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Option<R> {
        self.attempt(Access::Read(ctx), handler, key.into(), inputs)
            .unwrap_or_else(|failure| fail(ctx, failure))
    }

    fn attempt<A: Inputs, R: Read>(
        &self,
        access: Access<G>,
        handler: &Handler<A, R>,
        key: Key,
        inputs: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Result<Option<R>, Failure> {
        let Some(machine) = &self.machine else { return Ok(None) };
        match machine.attached.get(&handler.point, key) {
            [] => Ok(None),
            functions => machine.run(access, functions, inputs).map(Some),
        }
    }
}

/// The hooks.
impl<G: Host> Scripts<G> {
    pub fn actors(&self) -> Vec<String> {
        self.words(&ACTOR)
    }

    /// Whether [`enter`](Self::enter) has anything to do for this entity.
    pub fn awaits(&self, ctx: &Ctx<G>) -> bool {
        match (ctx.kind(), ctx.actor()) {
            (_, Some(name)) => self.has(&ACTOR, name),
            (Kind::Character, _) => !self.is_empty(),
            (Kind::Creature, _) => self.has(&APPEAR, ctx.definition_number()),
            _ => self.has(&APPEAR_FIXTURE, ctx.definition_number()),
        }
    }

    pub fn watches_inventories(&self) -> bool {
        self.has(&INVENTORY_CHANGED, ())
    }

    pub fn enter(&self, ctx: &mut Ctx<G>) {
        match (ctx.kind(), ctx.actor()) {
            (_, Some(name)) => self.run(ctx, &ACTOR, name, nothing),
            (Kind::Character, _) => self.run(ctx, &ENTER, (), nothing),
            (Kind::Creature, _) => self.run(ctx, &APPEAR, ctx.definition_number(), nothing),
            _ => self.run(ctx, &APPEAR_FIXTURE, ctx.definition_number(), nothing),
        };
        self.follow_zones(ctx);
    }

    pub fn leave(&self, ctx: &mut Ctx<G>) {
        self.run(ctx, &LEAVE, (), nothing);
    }

    /// One that no script knows is `malformed`.
    pub fn command(
        &self,
        ctx: &mut Ctx<G>,
        Command { name, fields }: Command,
    ) -> Result<(), Refusal> {
        self.try_run(ctx, &COMMAND, name.as_str(), |_| Ok((fields.into(),)))?
            .ok_or("malformed".into())
    }

    /// `None` leaves it to the game.
    pub fn can_enter(&self, ctx: &Ctx<G>, tile: Tile) -> Option<bool> {
        (ctx.kind() == Kind::Character)
            .then(|| self.ask(ctx, &CAN_ENTER, (), |_| Ok((tile,))))??
    }

    pub fn stepped(&self, ctx: &mut Ctx<G>) {
        if self.machine.is_some() && ctx.kind() == Kind::Character {
            self.follow_zones(ctx);
            self.run(ctx, &TRIGGER, u32::from(ctx.world().trigger(ctx.tile())), nothing);
            self.run(ctx, &STEPPED, (), nothing);
        }
    }

    pub fn teleport_failed(&self, ctx: &mut Ctx<G>, to: Tile) {
        if ctx.kind() == Kind::Character {
            self.run(ctx, &TELEPORT_FAILED, (), |_| Ok((to,)));
        }
    }

    pub fn inventory_changed(&self, ctx: &mut Ctx<G>) {
        if ctx.kind() == Kind::Character {
            self.run(ctx, &INVENTORY_CHANGED, (), nothing);
        }
    }

    /// `None` if no script takes this creature's turns.
    pub fn turn(&self, ctx: &mut Ctx<G>) -> Option<Option<Duration>> {
        self.run(ctx, &TURN, ctx.definition_number(), nothing)
    }

    /// For a letter and a timer too.
    pub fn effect(&self, ctx: &mut Ctx<G>, from: EntityId, Message { name, data }: Message) {
        if self.run(ctx, &EFFECT, name.as_str(), |_| Ok((data, from))).is_none() {
            ctx.fail(format!("no script of this release has on.effect({name:?})"));
        }
    }

    pub fn undelivered(&self, ctx: &mut Ctx<G>, Message { name, data }: Message) {
        self.run(ctx, &UNDELIVERED, name.as_str(), |_| Ok((data,)));
    }

    /// For a hook that was given `message`.
    ///
    /// A timer whose script fails is kept, so that it outlasts a mistake or a rollback.
    pub fn undone(
        &self,
        ctx: &mut Ctx<G>,
        undone: &Undone<G::Effect>,
        message: &Message,
    ) -> Recovery {
        let inputs = |_: &Lua| Ok((message.data.clone(), undone.reason.code().to_owned()));
        let chosen = self.run(ctx, &UNDONE, message.name.as_str(), inputs).flatten();
        let may_mend = undone.hook == Hook::Timer || undone.tries + 1 < FAILED_TRIES;
        chosen.unwrap_or(if undone.reason == Reason::Failed && may_mend {
            Recovery::TryAgain
        } else {
            undone.usual_recovery()
        })
    }

    fn follow_zones(&self, ctx: &mut Ctx<G>) {
        if self.zones.is_empty() || ctx.kind() != Kind::Character {
            return;
        }
        let tile = ctx.world().layout.source_tile(ctx.tile());
        let mut now = Vec::from_iter(
            self.zones.iter().filter(|(_, area)| area.contains(tile)).map(|(name, _)| name),
        );
        now.sort();
        now.dedup();
        if G::state(ctx.private()).zones.iter().eq(now.iter().copied()) {
            return;
        }
        let before = std::mem::replace(
            &mut G::state_mut(ctx.private_mut()).zones,
            now.iter().copied().cloned().collect(),
        );
        for left in before.iter().filter(|name| !now.contains(name)) {
            self.run(ctx, &ZONE_LEAVE, left.as_str(), nothing);
        }
        for entered in now.iter().filter(|name| !before.contains(name)) {
            self.run(ctx, &ZONE_ENTER, entered.as_str(), nothing);
        }
    }
}

impl<G: Host> Default for Scripts<G> {
    fn default() -> Self {
        Self { machine: None, zones: Vec::new() }
    }
}

impl<G: Host> fmt::Debug for Scripts<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scripts")
    }
}

/// The inputs of a handler that has none.
pub fn nothing(_: &Lua) -> mlua::Result<()> {
    Ok(())
}

fn fail<G: Host>(ctx: &Ctx<G>, (error, running): Failure) -> ! {
    ctx.fail(ScriptError::new(&error, Some(&running)).0)
}
