//! Each part of the world model, played through the harness on four shards.

mod actors;
mod chat;
mod dungeon;
mod items;
mod letters;
mod manual;
mod motion;
mod pets;
mod sight;
mod tiles;

use std::time::Duration;

use pampa_rules::{Direction, EntityId, Terrain, Tile};
use pampa_showcase::*;
use pampa_testkit::{Area, Harness, Stage};

type World = Harness<Showcase>;

/// Shard borders run just west of this column, and just north of this row.
const BORDER: i32 = 100;
/// Two tiles side by side, on different shards.
const WEST: Tile = at(BORDER - 1, 50);
const EAST: Tile = at(BORDER, 50);
/// One tile of each shard.
const QUARTERS: [Tile; 4] = [at(10, 10), at(190, 10), at(10, 190), at(190, 190)];
/// In the dungeon, whose two regions meet east of it.
const STAIRS: Tile = Tile::new(1, BORDER - 2, 50);
const RAT: u32 = 1;

const fn at(x: i32, y: i32) -> Tile {
    Tile::new(0, x, y)
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn refused(reason: &str) -> Result<(), String> {
    Err(reason.into())
}

/// Open land on four shards, and a dungeon on a fifth.
fn stage() -> Stage {
    let flat = Stage::with_borders_at(BORDER as u32, BORDER as u32).world;
    let mut below = flat.maps[0].clone();
    (below.key, below.area) = ("2".into(), Area::new(Tile::new(1, 0, 0), 2 * BORDER, BORDER));
    let maps = vec![flat.maps[0].clone(), below];
    let mut world = pampa_world::World::walled("showcase", flat.geometry(), maps);
    world.regions.iter_mut().for_each(|region| region.terrain.fill(Terrain::OPEN));
    let mut stage = Stage::new(world, Vec::new());
    QUARTERS.iter().for_each(|&tile| _ = stage.split_off(Area::new(tile, 1, 1)));
    stage
        .define_object(SWORD, "name=Sword")
        .define_creature(RAT, "name=Rat")
        .define_creature(HERMIT, "name=Hermit")
        .define_creature(DOG, "name=Dog");
    stage
}

/// For races: each seed has its own order of messages.
fn stages() -> impl Iterator<Item = Stage> {
    (0..12).map(|seed| {
        let mut stage = stage();
        (stage.seed, stage.lag) = (seed, Duration::from_millis(20));
        stage
    })
}

/// Ana and Bo face each other across a shard border.
fn neighbours(stage: &Stage) -> (World, EntityId, EntityId) {
    let mut world = stage.start(Showcase);
    let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST));
    world.turn(ana, Direction::East);
    world.turn(bo, Direction::West);
    (world, ana, bo)
}

/// Returns the id of the last stack of that kind.
fn conjure(world: &mut World, player: EntityId, definition: u32, amount: u32) -> EntityId {
    world.command(player, Command::Conjure { definition, amount }).unwrap();
    world.inventory(player).iter().rfind(|item| item.definition == definition).unwrap().id
}

fn crash_all(world: &mut World) {
    QUARTERS.into_iter().chain([STAIRS]).for_each(|tile| world.crash(tile));
}
