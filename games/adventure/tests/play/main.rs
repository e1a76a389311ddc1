//! The shipped game and the rules API, played through the harness on four shards.

mod bodies;
mod combat;
mod creatures;
mod doors;
mod hooks;
mod hotbar;
mod items;
mod loot;
mod mail;
mod menus;
mod moves;
mod parties;
mod races;
mod recovery;
mod seams;
mod social;
mod speech;
mod spells;
mod staff;
mod trade;
mod typescript;

use std::time::Duration;

use pampa_game::{Adventure, Command, Settings};
use pampa_rules::{Direction, EntityId, Kind, Place, Tile};
use pampa_testkit::{Area, Harness, Stage};
use serde_json::{Value, json};

type World = Harness<Adventure>;

/// Shard borders run just west of this column, and just north of this row.
const BORDER: i32 = 100;
/// Two tiles side by side, on different shards.
const WEST: Tile = at(BORDER - 1, 50);
const EAST: Tile = at(BORDER, 50);

const APPLE: u32 = 1;
const POTION: u32 = 2;
const SWORD: u32 = 3;
const MAIL: u32 = 4;
const GOLD: u32 = 5;
const BOAT: u32 = 6;

const WOLF: u32 = 1;
const SHEEP: u32 = 2;
/// Stands still, dies of any blow, and leaves 7 gold.
const DUMMY: u32 = 3;

const fn at(x: i32, y: i32) -> Tile {
    Tile::new(0, x, y)
}

fn area(x: i32, y: i32, width: i32, height: i32) -> Area {
    Area::new(at(x, y), width, height)
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn refused(reason: &str) -> Result<(), String> {
    Err(reason.into())
}

fn stage() -> Stage {
    let mut stage = Stage::with_borders_at(BORDER as u32, BORDER as u32);
    stage
        .define_object(APPLE, "name=Apple, objtype=1, minham=10")
        .define_object(POTION, "name=Red Potion, objtype=11, tipopocion=3, minmodificador=30")
        .define_object(SWORD, "name=Sword, objtype=2, minhit=20, maxhit=20")
        .define_object(MAIL, "name=Mail, objtype=3, mindef=6, maxdef=6")
        .define_object(GOLD, "name=Gold, objtype=5")
        .define_object(BOAT, "name=Boat, objtype=31")
        .define_creature(
            WOLF,
            "name=Wolf, movement=3, hostile=1, attackable=1, maxhp=50, minhit=10",
        )
        .define_creature(SHEEP, "name=Sheep, movement=2, attackable=1, maxhp=50")
        .define_creature(DUMMY, "name=Dummy, movement=1, attackable=1, giveexp=100, drop1=5-7");
    stage
}

fn with_kit(kit: &str) -> Adventure {
    Adventure::new(Settings { starting_kit: kit.parse().unwrap(), ..Settings::default() })
}

/// Characters begin with nothing.
fn start(stage: &Stage) -> World {
    stage.start(with_kit(""))
}

/// Ana and Bo face each other across a shard border.
fn neighbours(stage: &Stage) -> (World, EntityId, EntityId) {
    let mut world = start(stage);
    let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST));
    world.turn(ana, Direction::East);
    world.turn(bo, Direction::West);
    (world, ana, bo)
}

/// Returns the id of the stack that then holds it.
fn grant(world: &mut World, holder: EntityId, definition: u32, amount: u32) -> EntityId {
    world.run(holder, move |ctx| ctx.create_item(definition, amount, Place::Held(holder)));
    world.inventory(holder).iter().find(|item| item.definition == definition).unwrap().id
}

fn say(text: &str) -> Command {
    Command::Say { text: text.into() }
}

/// Takes the events that a player was told, as a client reads them.
fn heard(world: &mut World, player: EntityId) -> Vec<Value> {
    world.told(player).iter().map(|event| json!(event)).collect()
}

/// Adds stacks that join no other.
fn clutter(world: &mut World, holder: EntityId, stacks: u32) {
    world.run(holder, move |ctx| {
        (0..stacks).for_each(|n| ctx.create_item_with(APPLE, 1, &n, Place::Held(holder)))
    });
}

/// The last event of a type that a player was told, or null. It takes all the others too.
fn last(world: &mut World, player: EntityId, kind: &str) -> Value {
    heard(world, player).into_iter().rfind(|event| event["type"] == kind).unwrap_or_default()
}

/// Ana kills Bo, who must be in front of her.
fn slay(world: &mut World, ana: EntityId, bo: EntityId) {
    world.run(bo, |ctx| ctx.public_mut().hp = 1);
    world.command(ana, Command::Attack).unwrap();
}

/// Each seed orders the messages differently.
fn stages(count: u64) -> impl Iterator<Item = Stage> {
    (0..count).map(|seed| {
        let mut stage = stage();
        (stage.seed, stage.lag) = (seed, Duration::from_millis(10));
        stage
    })
}

fn pause(world: &mut World, millis: u64) {
    world.advance(Duration::from_millis(millis));
}

fn mute(world: &mut World, player: EntityId) {
    world.run(player, |ctx| ctx.private_mut().muted_until = u64::MAX);
}
