//! The trait that a studio implements.

use std::{borrow::Cow, time::Duration};

use pampa_world::{Definition, EntityId, Kind, Release, Tile, World};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    ctx::Ctx,
    template::Template,
    types::{GameTypes, State},
    undone::{Recovery, Undone},
};

/// A game's rules.
///
/// **A hook is a transaction.** It changes its own entity and asks for other things to be done, and
/// all of that happens after it returns, or none of it does. None does if the hook panics, refuses,
/// or moves an item that is no longer there. If it does anything durable (items, records, tiles,
/// letters, spawning and the like), that is committed with the entity's state before anyone is told. A hook can
/// be run again when a record that it writes has changed meanwhile, so it must act only through its [`Ctx`].
///
/// A hook cannot change another entity. It [sends](Ctx::send) it an effect.
///
/// Commands, events, effects and state all travel as JSON. The [crate's page](crate) has a whole game.
#[allow(unused_variables)]
pub trait Game: Sized + Send + Sync + 'static {
    /// What a player's client can ask for, besides steps and turns.
    type Command: DeserializeOwned;
    /// What clients are told of, besides state.
    type Event: Serialize;
    /// What one entity does to another, or to itself by a timer.
    type Effect: Serialize + DeserializeOwned;
    /// An entity's state that everyone in view gets. Saved. At most 4 KiB of JSON.
    type Public: State;
    /// An entity's state that only its own hooks read. Saved. At most 64 KiB of JSON.
    type Private: State;

    /// Raise it when the form of the state changes, and handle the old one in [`migrate`](Self::migrate).
    const STATE_VERSION: u32 = 1;
    /// How many stacks an entity can hold.
    const INVENTORY_STACKS: u32 = 30;
    /// Whether creatures take no turns while no player has them in view.
    const CREATURES_SLEEP: bool = true;
    /// How long a stack that a hook put on the ground lies there. By default for ever, as what the
    /// map placed always does.
    const GROUND_LIFETIME: Option<Duration> = None;
    /// Whether shards tell each other who is in the world, for [`Ctx::online`].
    const LISTS_ONLINE: bool = false;
    /// How many characters an account may have, up to 50, unless the operator says otherwise.
    const CHARACTERS: u32 = 1;

    /// Whether players may step diagonally. It is asked once, when a shard starts.
    fn diagonals(&self) -> bool {
        false
    }

    /// The names of the actors that always exist, such as the world's clock. Each gets its state from
    /// [`create`](Self::create). It is asked when a shard starts, and for each release.
    fn actors(&self) -> Vec<String> {
        Vec::new()
    }

    /// The game that runs a release of a game's folder, in place of this one. With `None` this one goes on.
    /// [`load`](Self::load) follows in both cases. An error keeps the release from being published.
    ///
    /// A game that hosts scripts loads them here. So does one that keeps what it has read of the world.
    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Self>, String> {
        match release.scripts.keys().next() {
            Some(path) => Err(format!("{path}:1: this game hosts no scripts")),
            None => Ok(None),
        }
    }

    /// The folders that `pampa new` can write. The first is its default.
    fn templates(&self) -> Vec<Template> {
        Vec::new()
    }

    /// The Luau definitions of all that its scripts can call, if it hosts any.
    fn script_types(&self) -> String {
        String::new()
    }

    /// The channel that is told of a [failed](Ctx::fail) hook, and the event. Each shard tells of one error once a second at most.
    fn report(&self, error: &str) -> Option<(String, Self::Event)> {
        None
    }

    /// Runs before a shard joins the cluster, and for each release: the place to read definitions and
    /// check settings against them. An error stops the process or refuses the release, with this text.
    fn load(&self, world: &World) -> Result<(), String> {
        Ok(())
    }

    /// The state of a character, creature, fixture or actor that has never been in the world.
    fn create(&self, world: &World, newcomer: &Newcomer) -> (Self::Public, Self::Private) {
        Default::default()
    }

    /// The tags that a new entity is [seen by](Ctx::set_seen_by) from its first moment. By default all see it.
    fn first_seen_by(&self, newcomer: &Newcomer, private: &Self::Private) -> Vec<String> {
        Vec::new()
    }

    /// Brings saved state from version `from` to `from + 1`.
    ///
    /// State that fails here, or cannot be read afterwards, is left as it is in the database, and
    /// its entity stays out of the world.
    fn migrate(&self, from: u32, public: &mut Value, private: &mut Value) -> Result<(), String> {
        Err(format!("the game has no migration from version {from}"))
    }

    /// A character has logged in, or a creature, fixture or actor has appeared or respawned.
    fn enter(&self, ctx: &mut Ctx<Self>) {}

    /// A character is about to leave the world. A crash can skip this.
    fn leave(&self, ctx: &mut Ctx<Self>) {}

    /// A player's command. One that cannot be read never gets here.
    fn command(&self, ctx: &mut Ctx<Self>, command: Self::Command) -> Result<(), Refusal>;

    /// Whether the entity may step or teleport onto `tile`, which is no wall. By default, unless it is water.
    fn can_enter(&self, ctx: &Ctx<Self>, tile: Tile) -> bool {
        !ctx.terrain(tile).is_water()
    }

    /// The entity has taken a step, or been pushed or teleported.
    fn stepped(&self, ctx: &mut Ctx<Self>) {}

    /// A [teleport](Ctx::teleport) was forbidden or found no room, or that part of the world is out of service.
    fn teleport_failed(&self, ctx: &mut Ctx<Self>, to: Tile) {}

    /// A creature's turn. Returns the time until its next, or `None` to rest until an effect
    /// reaches it or it is woken again.
    fn turn(&self, ctx: &mut Ctx<Self>) -> Option<Duration> {
        None
    }

    /// An effect from the entity `from`.
    fn effect(&self, ctx: &mut Ctx<Self>, from: EntityId, effect: Self::Effect) {}

    /// A [letter](Ctx::post) from the entity `from`. This hook is always committed, and that uses the
    /// letter up. By default it runs [`effect`](Self::effect).
    fn letter(&self, ctx: &mut Ctx<Self>, from: EntityId, effect: Self::Effect) {
        self.effect(ctx, from, effect);
    }

    /// An effect or a letter that this entity sent has come back. [`Ctx::bounce`] says why.
    fn undelivered(&self, ctx: &mut Ctx<Self>, effect: Self::Effect) {}

    /// A timer set by [`Ctx::after`] is due.
    fn timer(&self, ctx: &mut Ctx<Self>, effect: Self::Effect) {}

    /// The inventory may have changed, by this entity's hook or another's.
    fn inventory_changed(&self, ctx: &mut Ctx<Self>) {}

    /// A hook of this entity's was undone. This is a hook of its own, and says what becomes of that one.
    ///
    /// It does not run for a command, whose player gets a refusal, nor for a turn, which comes again.
    fn undone(&self, ctx: &mut Ctx<Self>, undone: Undone<Self::Effect>) -> Recovery {
        undone.usual_recovery()
    }

    /// What a player's own client is shown of its character's private state. By default nothing.
    fn sheet(&self, private: &Self::Private) -> Value {
        Value::Null
    }

    /// Whether items of this kind join into one stack in an inventory.
    fn stacks(&self, object: &Definition) -> bool {
        true
    }
}

impl<G: Game> GameTypes for G {
    type Event = G::Event;
    type Effect = G::Effect;
    type Public = G::Public;
    type Private = G::Private;

    const CAPACITY: u32 = G::INVENTORY_STACKS;
    const VERSION: u32 = G::STATE_VERSION;
    const HAS_ROSTER: bool = G::LISTS_ONLINE;

    fn stacks_items(&self, object: &Definition) -> bool {
        self.stacks(object)
    }
}

/// An entity that has no state yet.
#[derive(Clone, Copy, Debug)]
pub struct Newcomer<'a> {
    pub id: EntityId,
    pub kind: Kind,
    /// Empty for a character.
    pub definition: &'a Definition,
    pub tile: Tile,
    /// Its name, if it is an actor.
    pub actor: Option<&'a str>,
}

/// Why a command was not done: a short word for the client. Write `Err("too_far".into())`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub Cow<'static, str>);

impl From<&'static str> for Refusal {
    fn from(reason: &'static str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self(reason.into())
    }
}
