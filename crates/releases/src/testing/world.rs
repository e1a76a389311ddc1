//! The `world` that a test drives.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_rules::{
    Ctx, Definition, Direction, EntityId, Game, Item, Kind, Place, Refusal, Terrain, Tile, Way,
    World, host::Rules,
};
use pampa_scripts::{
    Signature, Stop, bind,
    mlua::{self, Lua, MultiValue},
};
use pampa_testkit::{Harness, Stage};
use serde_json::Value;

/// Every moment of this time is played, so a longer one would take minutes.
const LONGEST_ADVANCE: Duration = Duration::from_secs(3600);

type Method = fn(&mut TestWorld, &Lua, MultiValue) -> Result<mlua::Value, Stop>;

pub(super) struct Methods(pub Vec<(Signature, Method)>);

pub(super) struct TestWorld {
    harness: Harness<AnyGame>,
    world: Arc<World>,
    /// What each player has been told since `events` was last asked.
    events: BTreeMap<EntityId, Vec<Value>>,
    /// The latest of each type, since the test began.
    latest: BTreeMap<(EntityId, String), Value>,
}

/// Stands for the game under test, all of whose types are JSON.
struct AnyGame;

impl Game for AnyGame {
    type Command = Value;
    type Event = Value;
    type Effect = Value;
    type Public = Value;
    type Private = Value;

    fn command(&self, _: &mut Ctx<Self>, _: Value) -> Result<(), Refusal> {
        unreachable!("the game under test gets the commands")
    }

    fn stacks(&self, object: &Definition) -> bool {
        object.text("stacks") != "0"
    }
}

impl Methods {
    pub fn new() -> Self {
        let mut all = Self(Vec::new());
        bind!(all.add, |world, _| {
            /// Makes a character and logs it in: at the start, or on the free tile nearest to `at`. `role` can be "staff".
            fn join(name: String, at: Option<Tile>, role: Option<String>) -> EntityId {
                world.harness.join_as(
                    &name,
                    at.unwrap_or(world.world.start),
                    &role.unwrap_or_default(),
                )
            }
            /// Logs a player out, and logs in a new character of the same account, at the start.
            fn join_instead(player: EntityId, name: String) -> EntityId {
                world.listen(player);
                world.harness.join_instead(player, &name, world.world.start)
            }
            fn log_out(player: EntityId) {
                world.harness.log_out(player);
                world.listen(player)
            }
            fn log_in(player: EntityId) {
                world.listen(player);
                world.harness.log_in(player)
            }
            /// Sends a command, as a client does. A refusal fails the test.
            fn command(player: EntityId, command: Value) {
                world
                    .harness
                    .command(player, &command)
                    .map_err(|why| format!("{command} was refused: {why}"))?
            }
            /// Sends a command, and returns its refusal if it gets one.
            fn refusal(player: EntityId, command: Value) -> Option<String> {
                world.harness.command(player, command).err()
            }
            /// Returns its refusal if it gets one.
            fn step(player: EntityId, way: Way) -> Option<String> {
                world.harness.step(player, way).err()
            }
            fn face(player: EntityId, direction: Direction) {
                world.harness.turn(player, direction)
            }
            /// As `ctx:now()`. A test begins at midnight UTC on 1 January 2030.
            fn now() -> Duration {
                world.harness.now()
            }
            /// As the map has it, without live tiles.
            fn terrain(tile: Tile) -> Terrain {
                world.world.terrain(tile)
            }
            /// Lets up to an hour pass, in which creatures move and timers run.
            fn advance(seconds: Duration) {
                world.harness.advance(
                    Some(seconds)
                        .filter(|&it| it <= LONGEST_ADVANCE)
                        .ok_or("that is over an hour: use world:skip")?,
                )
            }
            /// Moves the clock on by any time at once. The world stops meanwhile, and the same players log in again.
            fn skip(seconds: Duration) {
                world
                    .harness
                    .all(Kind::Character)
                    .into_iter()
                    .for_each(|player| world.listen(player));
                world.harness.skip(seconds)
            }
            /// Kills the shard that has the tile, and has another take over.
            fn crash(at: Tile) {
                world.harness.crash(at)
            }
            /// The events that a player has got since this was last asked. One about an entity has its id in `about`.
            fn events(player: EntityId) -> Vec<Value> {
                world.listen(player);
                world.events.remove(&player).unwrap_or_default()
            }
            /// The last event of this `type` that a player has got.
            fn last(player: EntityId, kind: String) -> Option<Value> {
                world.listen(player);
                world.latest.get(&(player, kind)).cloned()
            }
            /// A creature of this definition: the one nearest to `near`, or else to the start.
            fn find(creature: u32, near: Option<Tile>) -> EntityId {
                *world
                    .creatures(creature, near)
                    .first()
                    .ok_or_else(|| format!("no creature {creature} is in the world"))?
            }
            /// All of them, nearest first.
            fn all(creature: u32, near: Option<Tile>) -> Vec<EntityId> {
                world.creatures(creature, near)
            }
            fn actor(name: String) -> Option<EntityId> {
                world.harness.actor(&name)
            }
            /// Whether the entity is in the world.
            fn has(id: EntityId) -> bool {
                world.harness.entity(id).is_some()
            }
            fn tile(id: EntityId) -> Tile {
                world.harness.tile(id)
            }
            fn inventory(player: EntityId) -> Vec<Item> {
                world.harness.inventory(player)
            }
            fn count(player: EntityId, item: u32) -> f64 {
                world.harness.holds(player, item) as f64
            }
            /// What the player's client shows of the character.
            fn sheet(player: EntityId) -> Value {
                world.harness.sheet(player)
            }
            /// The game's public state of an entity.
            fn public(id: EntityId) -> Value {
                world.harness.public(id)
            }
            /// The game's private state of an entity.
            fn private(id: EntityId) -> Value {
                world.harness.private(id)
            }
            fn record(name: String) -> Option<Value> {
                let anyone = world
                    .harness
                    .entities()
                    .into_iter()
                    .find(|it| it.kind != Kind::Item && it.live_tile.is_none());
                world
                    .harness
                    .run(anyone.ok_or("the world is empty")?.id, move |ctx| ctx.record(&name))
            }
            /// Sets one field of the game's public state, such as "hp".
            fn set_public(id: EntityId, key: String, value: Value) {
                world.harness.run(id, move |ctx| ctx.public_mut()[&key] = value.clone())
            }
            /// If the items do not fit, the test fails.
            fn give(player: EntityId, item: u32, amount: Option<u32>) {
                let (before, amount) = (world.harness.holds(player, item), amount.unwrap_or(1));
                world
                    .harness
                    .run(player, move |ctx| ctx.create_item(item, amount, Place::Held(player)));
                (world.harness.holds(player, item) > before)
                    .then_some(())
                    .ok_or("the items do not fit")?
            }
            /// Puts an entity on the free tile nearest to `to`, as `ctx:force_teleport` does: also on water.
            fn teleport(id: EntityId, to: Tile) {
                world.harness.run(id, move |ctx| ctx.force_teleport(to))
            }
            /// Makes a creature on the free tile nearest to another entity.
            fn spawn(creature: u32, beside: EntityId) -> EntityId {
                world
                    .harness
                    .run(beside, move |ctx| ctx.spawn(Kind::Creature, creature, ctx.tile()))
            }
        });
        all
    }

    fn add(&mut self, signature: Signature, method: Method) {
        self.0.push((signature, method));
    }
}

impl TestWorld {
    pub fn start(stage: &Stage, rules: &Rules, world: Arc<World>) -> Self {
        let harness = stage.start_rules(rules.clone(), AnyGame);
        Self { harness, world, events: BTreeMap::new(), latest: BTreeMap::new() }
    }

    fn listen(&mut self, player: EntityId) {
        let about = |(id, mut event): (EntityId, Value)| {
            if event.is_object() {
                event["about"] = id.to_string().into();
            }
            event
        };
        let witnessed = self.harness.witnessed(player).into_iter().map(about);
        for event in self.harness.told(player).into_iter().chain(witnessed) {
            self.latest
                .insert((player, event["type"].as_str().unwrap_or_default().into()), event.clone());
            self.events.entry(player).or_default().push(event);
        }
    }

    fn creatures(&self, definition: u32, near: Option<Tile>) -> Vec<EntityId> {
        let mut all = self.harness.entities();
        all.retain(|it| (it.kind, it.definition) == (Kind::Creature, definition));
        all.sort_by_key(|it| it.tile.distance(near.unwrap_or(self.world.start)));
        all.into_iter().map(|it| it.id).collect()
    }
}
