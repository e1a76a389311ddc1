//! The rules of movement hold for every way to move, unless the game says otherwise.

use pampa_rules::{Ctx, Direction::East, Game, Refusal, Terrain};
use serde::{Deserialize, Serialize};

use crate::*;

/// Nobody may enter what is under a roof, and one whose state is `true` is rooted to the spot.
struct Warden;

#[derive(Serialize, Deserialize)]
enum Move {
    Step,
    ForceStep,
    Teleport(Tile),
    ForceTeleport(Tile),
}

impl Game for Warden {
    type Command = Move;
    /// Where a teleport failed to go.
    type Event = Tile;
    /// A push.
    type Effect = ();
    type Public = bool;
    type Private = ();

    fn command(&self, ctx: &mut Ctx<Self>, command: Move) -> Result<(), Refusal> {
        match command {
            Move::Step => ctx.step(East),
            Move::ForceStep => ctx.force_step(East),
            Move::Teleport(to) => ctx.teleport(to),
            Move::ForceTeleport(to) => ctx.force_teleport(to),
        }
        Ok(())
    }

    fn effect(&self, ctx: &mut Ctx<Self>, _: EntityId, (): ()) {
        ctx.step(East);
    }

    fn can_enter(&self, ctx: &Ctx<Self>, tile: Tile) -> bool {
        !ctx.public() && !ctx.world().terrain(tile).has(Terrain::UNDER_ROOF)
    }

    fn teleport_failed(&self, ctx: &mut Ctx<Self>, to: Tile) {
        ctx.tell(to);
    }
}

/// The virtual time that thirty such moves take, over a border.
fn race(command: Move) -> Duration {
    let mut world = stage().start(Warden);
    let ana = world.join("Ana", at(85, 50));
    let began = world.now();
    (0..30).for_each(|_| _ = world.send(ana, &command));
    world.wait_until("the finish", |world| world.tile(ana) == at(115, 50));
    world.now() - began
}

#[test]
fn a_step_keeps_the_pace_and_a_forced_one_does_not() {
    let (paced, forced) = (race(Move::Step), race(Move::ForceStep));
    assert!((5500..6100).contains(&paced.as_millis()), "{paced:?}");
    assert!(forced < seconds(1), "{forced:?}");
}

#[test]
fn two_pushes_at_once_are_two_steps() {
    let mut world = stage().start(Warden);
    let (ana, bo) = (world.join("Ana", at(50, 50)), world.join("Bo", at(51, 50)));
    world.advance(seconds(3));
    world.run(ana, move |ctx| (0..2).for_each(|_| ctx.send(bo, ())));
    assert_eq!(world.tile(bo), at(53, 50));
}

#[test]
fn a_teleport_asks_the_game_unless_it_is_forced() {
    for vault in [at(20, 20), at(150, 150)] {
        let mut world = stage().paint(Area::new(vault, 3, 3), Terrain::UNDER_ROOF).start(Warden);
        let ana = world.join("Ana", WEST);
        world.command(ana, Move::Teleport(vault)).unwrap();
        assert_eq!((world.tile(ana), world.told(ana)), (WEST, vec![vault]));
        world.command(ana, Move::ForceTeleport(vault)).unwrap();
        assert_eq!((world.tile(ana), world.told(ana)), (vault, vec![]));
    }
}

#[test]
fn a_teleport_into_a_wall_asks_too() {
    let wall = at(20, 20);
    let mut world = stage().paint(Area::new(wall, 1, 1), Terrain::WALL).start(Warden);
    let ana = world.join("Ana", WEST);
    world.run(ana, |ctx| *ctx.public_mut() = true);
    world.command(ana, Move::Teleport(wall)).unwrap();
    assert_eq!((world.tile(ana), world.told(ana)), (WEST, vec![wall]));
    world.run(ana, |ctx| *ctx.public_mut() = false);
    world.command(ana, Move::Teleport(wall)).unwrap();
    assert_eq!(world.tile(ana).distance(wall), 1);
}

/// Sixty log in on one tile. Each must get a tile of its own, and none within `barred`.
fn throng<G: Game>(world: &mut Harness<G>, tile: Tile, barred: Area) {
    let mut free: Vec<Tile> = tile.around(12).collect();
    free.retain(|&tile| barred.tiles().all(|it| it != tile));
    for number in 0..60 {
        let newcomer = world.join(&format!("P{number}"), tile);
        let got = world.tile(newcomer);
        assert!(free.contains(&got), "newcomer {number} is at {got}");
        free.retain(|&it| it != got);
    }
}

#[test]
fn newcomers_to_a_taken_tile_never_pass_a_wall_or_a_locked_door() {
    let (mut stage, house, door) = (stage(), area(20, 20, 9, 9), at(24, 28));
    stage.paint(house, Terrain::WALL).paint(area(21, 21, 7, 7), Terrain::OPEN);
    stage.paint(Area::new(door, 1, 1), Terrain::OPEN);
    stage.define_object(20, "objtype=6, abierta=1, llave=1, clave=2").fixture(20, door);
    throng(&mut start(&stage), door.offset(0, 1), house);
}

#[test]
fn newcomers_to_a_taken_tile_never_pass_what_the_game_forbids() {
    let (mut stage, cloister) = (stage(), area(20, 20, 9, 9));
    stage.paint(cloister, Terrain::UNDER_ROOF).paint(area(21, 21, 7, 7), Terrain::OPEN);
    throng(&mut stage.start(Warden), at(24, 29), cloister);
}
