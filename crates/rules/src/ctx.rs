//! What a hook can read and ask for.

use std::{cell::OnceCell, time::Duration};

use pampa_store::{Item, Target};
use pampa_world::{Definition, Direction, EntityId, Kind, Tile, World};
use rand::Rng;
use serde::de::DeserializeOwned;

use super::{
    Bounce, Game, Seen,
    call::{Call, Cause, LastAct, Message, Outcome},
    erased::{PRIVATE_LIMIT, PUBLIC_LIMIT, write},
};
use crate::entity::Timer;

const MESSAGE_LIMIT: usize = 16 << 10;
/// Less than the time for which a gateway waits for a logout.
const LONGEST_STAY: Duration = Duration::from_secs(50);
const TIMER_LIMIT: usize = 64;
pub(super) const LONGEST_DELAY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// The entity that a hook runs for, and the world round it.
///
/// Its own state reads as the hook has changed it. All else reads as it was before the hook, as
/// nothing that the hook asks for happens until it returns. Of a step, a teleport, a despawn and a
/// kick, only the last that it asks for is done.
///
/// Going over a limit panics: 16 KiB of JSON for an event or effect, and 64 timers for an entity.
pub struct Ctx<'a, G: Game> {
    pub(super) game: &'a G,
    pub(super) call: Call<'a>,
    pub(super) outcome: Outcome,
    pub(super) bounce: Option<Bounce>,
    public: Lazy<G::Public>,
    private: Lazy<G::Private>,
}

/// State that is decoded only if the hook reads it, and encoded only if it may have changed.
struct Lazy<T> {
    value: OnceCell<T>,
    changed: bool,
}

impl<T: DeserializeOwned> Lazy<T> {
    fn new() -> Self {
        Self { value: OnceCell::new(), changed: false }
    }

    fn get(&self, json: &[u8]) -> &T {
        self.value.get_or_init(|| serde_json::from_slice(json).expect("state reads as written"))
    }

    fn get_mut(&mut self, json: &[u8]) -> &mut T {
        self.get(json);
        self.changed = true;
        self.value.get_mut().expect("it was just decoded")
    }

    fn changed(&self) -> Option<&T> {
        self.value.get().filter(|_| self.changed)
    }
}

impl<'a, G: Game> Ctx<'a, G> {
    pub(super) fn new(game: &'a G, call: Call<'a>) -> Self {
        Self {
            game,
            call,
            outcome: Outcome::default(),
            bounce: None,
            public: Lazy::new(),
            private: Lazy::new(),
        }
    }

    pub(super) fn finish(mut self) -> Outcome {
        let entity = self.call.entity;
        let public = self.public.changed().map(|it| write("public state", it, PUBLIC_LIMIT));
        let private = self.private.changed().map(|it| write("private state", it, PRIVATE_LIMIT));
        self.outcome.public = public.filter(|json| *json != entity.record.state);
        self.outcome.private = private.filter(|json| *json != entity.private);
        self.outcome
    }

    fn me(&self) -> Seen<'a, G> {
        Seen::new(&self.call.entity.record, self.world())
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
        self.outcome.heading.unwrap_or(self.me().heading())
    }

    /// Where it first appeared, unless changed. A creature respawns there.
    pub fn home(&self) -> Tile {
        self.outcome.home.unwrap_or(self.call.entity.home)
    }

    /// The role that an operator has given the player's account, or empty.
    pub fn role(&self) -> &'a str {
        self.call.entity.player.as_ref().map_or("", |player| &player.role)
    }

    pub fn public(&self) -> &G::Public {
        self.public.get(&self.call.entity.record.state)
    }

    pub fn public_mut(&mut self) -> &mut G::Public {
        self.public.get_mut(&self.call.entity.record.state)
    }

    pub fn private(&self) -> &G::Private {
        self.private.get(&self.call.entity.private)
    }

    pub fn private_mut(&mut self) -> &mut G::Private {
        self.private.get_mut(&self.call.entity.private)
    }

    pub fn inventory(&self) -> &'a [Item] {
        &self.call.entity.inventory
    }

    /// Terrain, cities and every imported definition.
    pub fn world(&self) -> &'a World {
        &self.call.scene.world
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
        let (scene, id) = (self.call.scene, self.id());
        let view = scene.world.layout.view(self.call.entity.subregion);
        let records = view.flat_map(|subregion| scene.seen_in(subregion));
        records.filter(move |it| it.id != id).map(|record| Seen::new(record, &scene.world))
    }

    /// The other entities on one tile of the view.
    pub fn at(&self, tile: Tile) -> impl Iterator<Item = Seen<'a, G>> + use<'a, G> {
        let (scene, id) = (self.call.scene, self.id());
        let subregion = scene.world.layout.subregion_at(tile).filter(|_| self.sees(tile));
        let records = subregion.into_iter().flat_map(|subregion| scene.seen_in(subregion));
        let here = records.filter(move |it| it.tile == tile && it.id != id);
        here.map(|record| Seen::new(record, &scene.world))
    }

    /// An entity, if it is in view.
    pub fn entity(&self, id: EntityId) -> Option<Seen<'a, G>> {
        let record = self.call.scene.seen(id).filter(|record| self.sees(record.tile))?;
        Some(Seen::new(record, self.world()))
    }

    /// Whether a solid entity, perhaps this one, is on a tile of the view.
    pub fn is_occupied(&self, tile: Tile) -> bool {
        self.sees(tile) && self.call.scene.is_occupied(tile)
    }

    /// Whether a tile is in this entity's view.
    pub fn sees(&self, tile: Tile) -> bool {
        let geometry = self.world().geometry();
        geometry.subregion_cell(self.tile()).touches(geometry.subregion_cell(tile))
    }

    pub fn face(&mut self, direction: Direction) {
        self.outcome.heading = Some(direction);
    }

    /// Tries a step. If walls, bodies or [`Game::can_enter`] forbid it, the entity only turns.
    ///
    /// It keeps the pace of a player's steps, and waits if it comes early. One step can wait: a later
    /// step or teleport takes its place. In [`Game::turn`] it never waits, since the time that the
    /// hook returns is the creature's pace.
    pub fn step(&mut self, direction: Direction) {
        self.outcome.last = Some(LastAct::Step { way: direction, is_paced: true });
    }

    /// As [`step`](Self::step), but at once and outside the pace.
    pub fn force_step(&mut self, direction: Direction) {
        self.outcome.last = Some(LastAct::Step { way: direction, is_paced: false });
    }

    /// Moves to the free tile nearest to `to`, anywhere in the world, if [`Game::can_enter`] allows `to`.
    pub fn teleport(&mut self, to: Tile) {
        self.outcome.last = Some(LastAct::Teleport { to, is_forced: false });
    }

    /// As [`teleport`](Self::teleport), whatever [`Game::can_enter`] says.
    pub fn force_teleport(&mut self, to: Tile) {
        self.outcome.last = Some(LastAct::Teleport { to, is_forced: true });
    }

    /// Keeps this character in the world for `time`, at most 50 s, even if its player logs out or
    /// closes the connection. It replaces an earlier such time, but adds nothing once the player has
    /// gone. A kick does not wait.
    pub fn stay(&mut self, time: Duration) {
        self.outcome.stay = Some(time.min(LONGEST_STAY));
    }

    /// Makes this hook durable: the entity's state is committed before anyone is told, and before
    /// any effect is sent. No crash can then undo it.
    pub fn save(&mut self) {
        self.outcome.saves = true;
    }

    /// In [`Game::undelivered`], why the effect came back.
    pub fn bounce(&self) -> Option<Bounce> {
        self.bounce
    }

    pub fn set_home(&mut self, home: Tile) {
        self.outcome.home = Some(home);
    }

    /// Sets whether the entity keeps bodies off its tile, as characters and creatures do at first
    /// and fixtures do not. False, with no change, if another body is on the tile.
    pub fn set_solid(&mut self, solid: bool) -> bool {
        let can = !solid || self.me().is_solid() || !self.is_occupied(self.tile());
        if can {
            self.outcome.solid = Some(solid);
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

    /// Has [`Game::effect`] run once for another entity, wherever it is. If it is out of the world,
    /// [`Game::undelivered`] runs for this one. A crash can lose an effect, but never repeats one.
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

    /// Has [`Game::timer`] run for this entity after `delay`. Timers are saved as deadlines, which no
    /// crash or restart puts off. A character's timers pause while it is logged out.
    pub fn after(&mut self, delay: Duration, effect: G::Effect) {
        let kept = self.call.entity.timers.iter().filter(|it| it.is_the_games());
        let kept = if self.outcome.clear_timers { 0 } else { kept.count() };
        assert!(kept + self.outcome.timers.len() < TIMER_LIMIT, "over {TIMER_LIMIT} timers");
        let effect = write("effect", &effect, MESSAGE_LIMIT);
        self.outcome.timers.push(Timer {
            at: delay.min(LONGEST_DELAY),
            cause: Cause::Timer(effect),
            tries: 0,
        });
    }

    /// Cancels all of this entity's timers.
    pub fn clear_timers(&mut self) {
        self.outcome.clear_timers = true;
        self.outcome.timers.clear();
    }

    /// Takes this character out of the world, and closes its connection with `reason`.
    pub fn kick(&mut self, reason: &str) {
        self.outcome.last = Some(LastAct::Kick(reason.into()));
    }
}
