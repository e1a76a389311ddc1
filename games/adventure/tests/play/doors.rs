use pampa_rules::Direction::*;

use crate::*;

pub const OPEN: Command = Command::Door { open: Some(true) };
pub const CLOSE: Command = Command::Door { open: Some(false) };

/// A closed door with a leaf on each side of the border. Ana is below one, and Bo above the other.
pub fn doorway(mut stage: Stage, keys: &str) -> (World, EntityId, EntityId) {
    stage.define_object(20, &format!("objtype=6, agarrable=1, abierta=1, {keys}"));
    let mut world = start(stage.fixture(20, WEST).fixture(20, EAST));
    let (ana, bo) = (world.join("Ana", WEST.toward(South)), world.join("Bo", EAST.toward(North)));
    world.turn(ana, North);
    world.turn(bo, South);
    (world, ana, bo)
}

/// Whether the door is closed. Panics unless both leaves are alike, to the shards and to `viewers`.
pub fn is_closed(world: &World, viewers: [EntityId; 2]) -> bool {
    let mut opinions = Vec::new();
    for leaf in world.all(Kind::Fixture) {
        opinions.push(world.entity(leaf).unwrap().solid);
        opinions.extend(viewers.map(|viewer| world.sees(viewer)[&leaf].solid));
    }
    assert_eq!(opinions, [opinions[0]; 6]);
    opinions[0]
}

#[test]
fn both_leaves_move_together_and_never_close_on_anyone() {
    let (mut world, ana, bo) = doorway(stage(), "llave=0");
    assert!(world.step(ana, North).is_err());
    world.command(ana, Command::Door { open: None }).unwrap();
    assert!(!is_closed(&world, [ana, bo]));
    world.step(ana, North).unwrap();
    assert_eq!(world.command(bo, CLOSE), refused("occupied"));
    world.step(ana, North).unwrap();
    world.command(bo, Command::Door { open: None }).unwrap();
    assert!(is_closed(&world, [ana, bo]));
    assert_eq!(world.command(ana, OPEN), refused("no_door"));
}

#[test]
fn a_lock_takes_its_own_key() {
    let mut stage = stage();
    stage.define_object(21, "objtype=9, clave=1").define_object(22, "objtype=9, clave=2");
    let (mut world, ana, bo) = doorway(stage, "llave=1, clave=2");
    grant(&mut world, ana, 21, 1);
    assert_eq!(world.command(ana, OPEN), refused("locked"));
    grant(&mut world, ana, 22, 1);
    world.command(ana, OPEN).unwrap();
    assert!(!is_closed(&world, [ana, bo]));
}

#[test]
fn an_open_door_stays_open_over_a_restart() {
    let (mut world, ana, bo) = doorway(stage(), "llave=0");
    world.command(ana, OPEN).unwrap();
    let mut world = world.restart(with_kit(""));
    world.log_in(ana);
    world.log_in(bo);
    assert!(!is_closed(&world, [ana, bo]));
}
