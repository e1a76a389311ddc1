//! What a hook can read and ask for.

mod durable;

use std::time::Duration;

use pampa_proto::shard::Bounce;
use pampa_world::{Definition, Direction, EntityId, Item, Kind, Target, Tile, World};
use rand::Rng;

pub use self::durable::Place;
use crate::{
    call::{Call, Cause, Change, LastAct, Message, Outcome, Timer},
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
/// nothing that the hook asks for happens until it returns. Of a step, a teleport, a despawn and a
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

    pub fn id(&self) -> EntityId {
        self.me().id()
    }

    pub fn kind(&self) -> Kind {
        self.me().kind()
    }

    /// A character's name, or else that of its definition.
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
        self.call.me.inventory
    }

    /// Terrain, cities and every imported definition.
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

    /// Every other entity in this one's view, in no order.
    pub fn nearby(&self) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let (around, world, id) = (self.call.surroundings, self.world(), self.id());
        let view = world.layout.view(self.call.me.subregion);
        let records = view.flat_map(move |subregion| around.entities_in(subregion));
        records.filter(move |it| it.id != id).map(move |info| Seen::new(info, world))
    }

    /// The other entities on one tile of the view.
    pub fn at(&self, tile: Tile) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let (around, world, id) = (self.call.surroundings, self.world(), self.id());
        let subregion = world.layout.subregion_at(tile).filter(|_| self.sees(tile));
        let records =
            subregion.into_iter().flat_map(move |subregion| around.entities_in(subregion));
        let here = records.filter(move |it| it.tile == tile && it.id != id);
        here.map(move |info| Seen::new(info, world))
    }

    /// An entity, if it is in view.
    pub fn entity(&self, id: EntityId) -> Option<Seen<'a, G>> {
        let info = self.call.surroundings.find(id).filter(|info| self.sees(info.tile))?;
        Some(Seen::new(info, self.world()))
    }

    /// Whether a solid entity, perhaps this one, is on a tile of the view.
    pub fn is_occupied(&self, tile: Tile) -> bool {
        self.sees(tile) && self.call.surroundings.is_occupied(tile)
    }

    /// Whether a tile is in this entity's view.
    pub fn sees(&self, tile: Tile) -> bool {
        let geometry = self.world().geometry();
        geometry.subregion_cell(self.tile()).touches(geometry.subregion_cell(tile))
    }

    pub fn face(&mut self, direction: Direction) {
        self.heading = direction;
    }

    /// Tries a step. If walls, bodies or [`Game::can_enter`](crate::Game::can_enter) forbid it, the entity only turns.
    ///
    /// It keeps the pace of a player's steps, and waits if it comes early. One step can wait: a later
    /// step or teleport takes its place. In [`Game::turn`](crate::Game::turn) it never waits, since the time that the
    /// hook returns is the creature's pace.
    pub fn step(&mut self, direction: Direction) {
        self.outcome.last = Some(LastAct::Step { way: direction, is_paced: true });
    }

    /// As [`step`](Self::step), but at once and outside the pace.
    pub fn force_step(&mut self, direction: Direction) {
        self.outcome.last = Some(LastAct::Step { way: direction, is_paced: false });
    }

    /// Moves to the free tile nearest to `to`, anywhere in the world, if [`Game::can_enter`](crate::Game::can_enter) allows `to`.
    pub fn teleport(&mut self, to: Tile) {
        self.outcome.last = Some(LastAct::Teleport { to, is_forced: false });
    }

    /// As [`teleport`](Self::teleport), whatever [`Game::can_enter`](crate::Game::can_enter) says.
    pub fn force_teleport(&mut self, to: Tile) {
        self.outcome.last = Some(LastAct::Teleport { to, is_forced: true });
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
        self.call.me.home = home;
        self.outcome.changes.push(Change::Home(home));
    }

    /// Sets whether the entity keeps bodies off its tile, as characters and creatures do at first
    /// and fixtures do not. False, with no change, if another body is on the tile.
    pub fn set_solid(&mut self, solid: bool) -> bool {
        let can = !solid || self.me().is_solid() || !self.is_occupied(self.tile());
        if can {
            self.outcome.changes.push(Change::Solid(solid));
        }
        can
    }

    /// Sends an event to this character's own player.
    pub fn tell(&mut self, event: G::Event) {
        self.outcome.messages.push(Message::Tell(write("event", &event, MESSAGE_LIMIT)));
    }

    /// Sends an event about this entity to every player who has it in view, its own included.
    pub fn emit(&mut self, event: G::Event) {
        self.outcome.messages.push(Message::Emit(write("event", &event, MESSAGE_LIMIT)));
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

    /// Cancels all of this entity's timers.
    pub fn clear_timers(&mut self) {
        self.timers = 0;
        self.outcome.changes.push(Change::ClearTimers);
    }

    /// Takes this character out of the world, and closes its connection with `reason`.
    pub fn kick(&mut self, reason: &str) {
        self.outcome.last = Some(LastAct::Kick(reason.into()));
    }
}
