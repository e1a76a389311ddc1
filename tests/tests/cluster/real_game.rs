//! The game that ships, on the definitions of each real world and of the generated one.

use std::time::Duration;

use pampa_game::{Adventure, Command, Destination, Event};
use pampa_maps::ImportSettings;
use pampa_testkit::{Area, Harness, Stage};
use pampa_tests::real_world;
use pampa_world::{DIRECTIONS, Direction, EntityId, Kind, Source, Terrain, Tile, World};
use tokio::runtime::Runtime;

#[test]
fn the_generated_world_is_playable() {
    play(pampa_maps::generate(1, 4, 4));
}

#[test]
fn argentum_worlds_are_playable() {
    for name in ["ao-013", "ao-libre", "imperium-clasico"] {
        let Some(folder) = Runtime::new().unwrap().block_on(real_world(name)) else { continue };
        let import = pampa_maps::import(&folder, &ImportSettings::default(), &mut |_, _, _| {});
        play(import.unwrap().source);
    }
}

fn play(Source { world: map, placements, .. }: Source) {
    let mut stage = Stage::new(map.clone(), placements);
    let mut world = stage.split_off(Area::new(map.start, 1, 1)).start(Adventure::default());
    let gil = world.join_as("Gil", map.start, "staff");
    let sort = |object| map.definitions.objects[&object].number("objtype");
    let mut kit: Vec<i64> = world.inventory(gil).iter().map(|it| sort(it.definition)).collect();
    kit.sort();
    assert_eq!(kit, [1, 2, 5, 11, 31], "{}: food, weapon, gold, potion and boat", map.name);
    open_a_door(&mut world, &map, gil);
    hunt(&mut world, &map, gil);
}

fn open_a_door(world: &mut Harness<Adventure>, map: &World, gil: EntityId) {
    let closed = world.entities().into_iter().filter(|it| it.kind == Kind::Fixture && it.solid);
    let unlocked = closed.filter(|it| map.definitions.objects[&it.definition].number("llave") == 0);
    let door = unlocked.min_by_key(|it| it.tile.distance(map.start)).expect("a closed door");
    let doorstep = door.tile.toward(Direction::South);
    let old = map.old_name(doorstep).unwrap();
    let to = Destination::Map { map: old.map.into(), x: old.x, y: old.y };
    world.command(gil, Command::Teleport { to }).unwrap();
    assert_eq!(world.tile(gil), doorstep, "{}", map.name);
    assert!(world.step(gil, Direction::North).is_err());
    world.command(gil, Command::Door { open: None }).unwrap();
    assert_eq!(world.step(gil, Direction::North), Ok(()), "{}", map.name);
}

/// Waits for the nearest weak beast with loot to come and bite, kills it, and takes what it leaves.
fn hunt(world: &mut Harness<Adventure>, map: &World, gil: EntityId) {
    let is_prey = |definition: u32, tile: Tile| {
        let it = &map.definitions.creatures[&definition];
        let has_loot = it.number("drop1") + it.number("givegld") > 0;
        let is_weak = it.number("maxhp") <= 30 && it.number("maxhit") <= 10;
        let is_in_the_open = tile.around(3).all(|tile| map.terrain(tile) == Terrain::OPEN);
        it.number("hostile") == 1 && has_loot && is_weak && is_in_the_open
    };
    let creatures = world.entities().into_iter().filter(|it| it.kind == Kind::Creature);
    let prey = creatures.filter(|it| is_prey(it.definition, it.tile));
    let prey = prey.min_by_key(|it| it.tile.distance(map.start)).expect("something to hunt");
    world.run(gil, |ctx| (ctx.public_mut().hp, ctx.public_mut().max_hp) = (10_000, 10_000));
    let to = Destination::Tile(prey.tile.offset(3, 0));
    world.command(gil, Command::Teleport { to }).unwrap();
    for _ in 0..60 {
        let (here, seen) = (world.tile(gil), world.sees(gil));
        let beside =
            |way: &Direction| seen.get(&prey.id).is_some_and(|it| it.tile == here.toward(*way));
        if let Some(way) = DIRECTIONS.into_iter().find(beside) {
            world.turn(gil, way);
            world.command(gil, Command::Attack).unwrap();
        }
        if world.told(gil).iter().any(|it| matches!(it, Event::Killed { .. })) {
            assert_eq!(world.command(gil, Command::PickUp { item: None }), Ok(()), "{}", map.name);
            return;
        }
        world.advance(Duration::from_millis(800));
    }
    panic!("{}: no kill of {prey:?}", map.name);
}
