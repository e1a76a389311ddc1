//! What a hook can read and ask for.

mod channels;
mod durable;
mod items;
mod letters;
mod motion;
mod places;
mod view;

use std::{borrow::Cow, collections::BTreeSet, panic::resume_unwind, time::Duration};

use pampa_proto::shard::Bounce;
use pampa_world::{Definition, Direction, EntityId, Item, Kind, Tags, Target, Tile, World};
use rand::Rng;
use serde::de::DeserializeOwned;

pub use self::{
    channels::CHANNEL_LIMIT,
    items::{Container, Location, Place},
    motion::{PACES, USUAL_PACE},
};
pub(crate) use self::{durable::is_actor_name, items::Unread, view::checked_tags};
use crate::{
    call::{Call, Cause, Change, LastAct, Message, Outcome, Timer},
    fault::Fault,
    json::{Lazy, PRIVATE_LIMIT, PUBLIC_LIMIT, write},
    seen::Seen,
    types::GameTypes,
};

const MESSAGE_LIMIT: usize = 16 << 10;
/// Less than the time for which a gateway waits for a logout.
const LONGEST_STAY: Duration = Duration::from_secs(50);
const TIMER_LIMIT: usize = 64;
const LONGEST_DELAY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// The entity that a hook runs for, and the world round it.
///
/// Its own state reads as the hook has changed it. All else reads as it was before the hook, as
/// nothing that the hook asks for happens until it returns. Of a step, a push, a teleport, a despawn and a
/// kick, only the last that it asks for is done.
///
/// ```
/// # use pampa_rules::*;
/// # struct MyGame;
/// # impl Game for MyGame {
/// #     type Command = (); type Event = String; type Effect = (); type Public = u32; type Private = ();
/// fn command(&self, ctx: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
///     *ctx.public_mut() += 1;
///     ctx.create_item(12, 100, Place::Held(ctx.id()));
///     // A refusal undoes both.
///     if *ctx.public() > 1 { Err("once".into()) } else { Ok(()) }
/// }
/// # }
/// # let mut world = pampa_testkit::Stage::with_borders_at(100, 100).start(MyGame);
/// # let ana = world.join("Ana", Tile::new(0, 99, 50));
/// assert_eq!(world.command(ana, ()), Ok(()));
/// assert_eq!(world.command(ana, ()), Err("once".into()));
/// assert_eq!((world.public(ana), world.inventory(ana)[0].amount), (1, 100));
/// ```
///
/// Going over a limit panics: 16 KiB of JSON for an event or effect, and 64 timers for an entity.
pub struct Ctx<'a, G: GameTypes> {
    pub(crate) game: &'a G,
    pub(crate) call: Call<'a>,
    pub(crate) outcome: Outcome,
    pub(crate) bounce: Option<Bounce>,
    heading: Direction,
    pace: Duration,
    seen_by: Tags,
    sight: Tags,
    channels: Cow<'a, BTreeSet<String>>,
    /// How many timers the entity will have.
    timers: usize,
    public: Lazy<G::Public>,
    private: Lazy<G::Private>,
}

impl<'a, G: GameTypes> Ctx<'a, G> {
    pub(crate) fn new(game: &'a G, call: Call<'a>) -> Self {
        Self {
            game,
            heading: call.me.info.heading,
            pace: call.me.info.pace(),
            seen_by: call.me.info.seen_by.clone(),
            sight: call.me.sight.clone(),
            channels: Cow::Borrowed(call.me.channels),
            timers: call.me.timers.iter().filter(|timer| timer.is_the_games()).count(),
            call,
            outcome: Outcome::default(),
            bounce: None,
            public: Lazy::new(),
            private: Lazy::new(),
        }
    }

    pub(crate) fn finish(mut self) -> Outcome {
        let entity = self.call.me;
        if self.heading != entity.info.heading {
            self.outcome.changes.push(Change::Heading(self.heading));
        }
        if let Cow::Owned(channels) = self.channels {
            self.outcome.changes.push(Change::Channels(channels));
        }
        let public = self.public.changed().map(|it| write("public state", it, PUBLIC_LIMIT));
        let private = self.private.changed().map(|it| write("private state", it, PRIVATE_LIMIT));
        self.outcome
            .changes
            .extend(public.filter(|json| *json != entity.info.state).map(Change::Public));
        self.outcome
            .changes
            .extend(private.filter(|json| *json != entity.private).map(Change::Private));
        self.outcome
    }

    fn me(&self) -> Seen<'a, G> {
        Seen::new(self.call.me.info, self.world())
    }

    /// The game whose hook this is.
    pub fn game(&self) -> &'a G {
        self.game
    }

    /// Gives the hook up, as a panic does. `error` goes to the log, the trace and
    /// [`Game::report`](crate::Game::report), so it must hold no secret.
    pub fn fail(&self, error: String) -> ! {
        resume_unwind(Box::new(Fault(error)))
    }

    pub fn id(&self) -> EntityId {
        self.me().id()
    }

    /// An [actor](Self::actor) counts as a fixture.
    pub fn kind(&self) -> Kind {
        self.me().kind()
    }

    /// Its name, if it is an actor.
    pub fn actor(&self) -> Option<&'a str> {
        self.call.me.info.is_actor().then_some(&self.call.me.info.name)
    }

    /// The same for all characters of one account. It is the id of the first of them.
    pub fn account(&self) -> Option<EntityId> {
        self.call.me.account
    }

    /// A character's or an actor's name, or else that of its definition.
    pub fn name(&self) -> &'a str {
        self.me().name()
    }

    pub fn definition_number(&self) -> u32 {
        self.me().definition_number()
    }

    /// Empty for a character.
    pub fn definition(&self) -> &'a Definition {
        self.me().definition()
    }

    /// An actor's is in no plane of the world.
    pub fn tile(&self) -> Tile {
        self.me().tile()
    }

    pub fn heading(&self) -> Direction {
        self.heading
    }

    /// Where it first appeared, unless changed. A creature respawns there.
    pub fn home(&self) -> Tile {
        self.call.me.home
    }

    /// The role that an operator has given the player's account, or empty.
    pub fn role(&self) -> &'a str {
        self.call.me.role
    }

    pub fn public(&self) -> &G::Public {
        self.public.get(&self.call.me.info.state)
    }

    pub fn public_mut(&mut self) -> &mut G::Public {
        self.public.get_mut(&self.call.me.info.state)
    }

    pub fn private(&self) -> &G::Private {
        self.private.get(self.call.me.private)
    }

    pub fn private_mut(&mut self) -> &mut G::Private {
        self.private.get_mut(self.call.me.private)
    }

    pub fn inventory(&self) -> &'a [Item] {
        &self.call.me.inventory.items
    }

    /// The static world: the map's terrain, cities and every imported definition.
    pub fn world(&self) -> &'a World {
        self.call.world
    }

    /// The time since 1970, by the database's clock. It can be kept in state: all shards agree on it
    /// to within a round trip to the database.
    pub fn now(&self) -> Duration {
        self.call.clock
    }

    /// Random numbers that a test's seed fixes.
    pub fn rng(&mut self) -> &mut impl Rng {
        &mut self.call.mint.rng
    }

    /// Keeps this character in the world for `time`, at most 50 s, even if its player logs out or
    /// closes the connection. It replaces an earlier such time, but adds nothing once the player has
    /// gone. A kick does not wait.
    pub fn stay(&mut self, time: Duration) {
        self.outcome.changes.retain(|change| !matches!(change, Change::Stay(_)));
        self.outcome.changes.push(Change::Stay(time.min(LONGEST_STAY)));
    }

    /// Makes this hook durable: the entity's state is committed before anyone is told, and before
    /// any effect is sent. No crash can then undo it.
    pub fn save(&mut self) {
        self.outcome.saves = true;
    }

    /// In [`Game::undelivered`](crate::Game::undelivered), why the effect came back.
    pub fn bounce(&self) -> Option<Bounce> {
        self.bounce
    }

    pub fn set_home(&mut self, home: Tile) {
        assert!(self.actor().is_none(), "an actor cannot move");
        self.call.me.home = home;
        self.outcome.changes.push(Change::Home(home));
    }

    /// Sets whether the entity keeps bodies off its tile, as characters and creatures do at first
    /// and fixtures do not. False, with no change, if another body is on the tile.
    pub fn set_solid(&mut self, solid: bool) -> bool {
        assert!(!solid || self.actor().is_none(), "an actor has no body");
        let is_free = || !self.call.surroundings.is_occupied(self.tile(), &|_| true);
        let can = !solid || self.me().is_solid() || is_free();
        if can && (solid != self.me().is_solid() || !self.outcome.changes.is_empty()) {
            self.outcome.changes.push(Change::Solid(solid));
        }
        can
    }

    /// Sends an event to this character's own player.
    pub fn tell(&mut self, event: G::Event) {
        self.outcome.messages.push(Message::Tell(write("event", &event, MESSAGE_LIMIT)));
    }

    /// Sends an event about this entity to every player who sees it at this point of the hook, its own included.
    pub fn emit(&mut self, event: G::Event) {
        self.outcome
            .messages
            .push(Message::Emit(write("event", &event, MESSAGE_LIMIT), self.seen_by.clone()));
    }

    /// Sends an event to every player in the world.
    pub fn broadcast(&mut self, event: G::Event) {
        self.outcome.messages.push(Message::Broadcast(write("event", &event, MESSAGE_LIMIT)));
    }

    /// Has [`Game::effect`](crate::Game::effect) run once for another entity, wherever it is. If it is out of the world,
    /// [`Game::undelivered`](crate::Game::undelivered) runs for this one. A crash can lose an effect, but never repeats one.
    pub fn send(&mut self, to: EntityId, effect: G::Effect) {
        self.send_effect(Target::Id(to), &effect);
    }

    /// As [`send`](Self::send), to the character with this name.
    pub fn send_to_name(&mut self, name: &str, effect: G::Effect) {
        self.send_effect(Target::Name(name.into()), &effect);
    }

    /// As [`send`](Self::send), to the actor with this name. It needs no database.
    pub fn send_to_actor(&mut self, name: &str, effect: G::Effect) {
        self.send_effect(Target::Actor(name.into()), &effect);
    }

    fn send_effect(&mut self, to: Target, effect: &G::Effect) {
        self.outcome.messages.push(Message::Effect(to, write("effect", effect, MESSAGE_LIMIT)));
    }

    /// Has [`Game::timer`](crate::Game::timer) run for this entity after `delay`. Timers are saved as deadlines, which no
    /// crash or restart puts off. A character's timers pause while it is logged out.
    pub fn after(&mut self, delay: Duration, effect: G::Effect) {
        self.timers += 1;
        assert!(self.timers <= TIMER_LIMIT, "over {TIMER_LIMIT} timers");
        let (at, cause) =
            (delay.min(LONGEST_DELAY), Cause::Timer(write("effect", &effect, MESSAGE_LIMIT)));
        self.outcome.changes.push(Change::SetTimer(Timer { at, cause, tries: 0 }));
    }

    /// How many timers this entity will have.
    pub fn timers(&self) -> usize {
        self.timers
    }

    /// Cancels all of this entity's timers.
    pub fn clear_timers(&mut self) {
        self.timers = 0;
        self.outcome.changes.push(Change::ClearTimers);
    }

    /// Cancels those of this entity's timers whose effect `matches`.
    pub fn cancel_timers(&mut self, matches: impl Fn(G::Effect) -> bool)
    where
        G::Effect: DeserializeOwned,
    {
        let mut standing = Vec::from_iter(self.call.me.timers.iter().map(|it| &it.cause));
        for change in &self.outcome.changes {
            match change {
                Change::SetTimer(timer) => standing.push(&timer.cause),
                Change::ClearTimers => standing.clear(),
                Change::CancelTimers(gone) => {
                    standing.retain(|it| **it != Cause::Timer(gone.clone()))
                }
                _ => {}
            }
        }
        let cancelled = Vec::from_iter(standing.into_iter().filter_map(|cause| match cause {
            Cause::Timer(payload) if serde_json::from_slice(payload).is_ok_and(&matches) => {
                Some(Change::CancelTimers(payload.clone()))
            }
            _ => None,
        }));
        self.timers -= cancelled.len();
        self.outcome.changes.extend(cancelled);
    }

    /// Takes this character out of the world, and closes its connection with `reason`.
    pub fn kick(&mut self, reason: &str) {
        self.outcome.last = Some(LastAct::Kick(reason.into()));
    }
}
