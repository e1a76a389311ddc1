//! One thing, done inside a shard and across a border, has one result.

use pampa_rules::{Ctx, Game, Refusal, Terrain};

use crate::*;

/// Public state counts a creature's turns. Only one who holds an item may go under a roof.
struct Roofs;

impl Game for Roofs {
    type Command = Tile;
    type Event = Tile;
    type Effect = Tile;
    type Public = u32;
    type Private = ();

    fn command(&self, ctx: &mut Ctx<Self>, to: Tile) -> Result<(), Refusal> {
        ctx.teleport(to);
        Ok(())
    }

    fn can_enter(&self, ctx: &Ctx<Self>, tile: Tile) -> bool {
        !ctx.world().terrain(tile).has(Terrain::UNDER_ROOF) || !ctx.inventory().is_empty()
    }

    fn teleport_failed(&self, ctx: &mut Ctx<Self>, to: Tile) {
        ctx.tell(to);
    }

    fn timer(&self, ctx: &mut Ctx<Self>, to: Tile) {
        *ctx.public_mut() = 0;
        ctx.teleport(to);
    }

    fn turn(&self, ctx: &mut Ctx<Self>) -> Option<Duration> {
        *ctx.public_mut() += 1;
        Some(Duration::from_millis(200))
    }
}

#[test]
fn a_sleeping_creature_that_comes_into_view_wakes() {
    let turns = |from: Tile| {
        let mut world = stage().creature(SHEEP, from).start(Roofs);
        world.join("Ana", at(10, 10));
        let sheep = world.find(Kind::Creature, SHEEP);
        world.run(sheep, |ctx| ctx.after(seconds(5), at(12, 10)));
        world.advance(seconds(15));
        assert_eq!(world.tile(sheep), at(12, 10));
        world.public(sheep)
    };
    let (inside, across) = (turns(at(90, 90)), turns(at(190, 90)));
    assert!(inside > 0 && across > 0, "turns: inside {inside}, across {across}");
}

#[test]
fn can_enter_sees_the_inventory_of_one_who_looks_for_room() {
    let lands = |from: Tile| {
        let mut stage = stage();
        stage
            .paint(area(148, 48, 5, 5), Terrain::UNDER_ROOF)
            .paint(area(150, 50, 1, 1), Terrain::OPEN);
        let mut world = stage.start(Roofs);
        world.join("Bo", at(150, 50));
        let ana = world.join("Ana", from);
        world.run(ana, move |ctx| ctx.create_item(APPLE, 1, Place::Held(ana)));
        world.command(ana, at(150, 50)).unwrap();
        world.advance(seconds(3));
        world.tile(ana)
    };
    assert_eq!(lands(at(120, 50)), lands(at(80, 50)));
}

/// A closed passage of four tiles that leads east from `end`, with an open door on its second tile.
fn passage(end: Tile) -> Stage {
    let mut stage = stage();
    stage
        .paint(area(end.x - 1, end.y - 1, 6, 3), Terrain::WALL)
        .paint(area(end.x, end.y, 4, 1), Terrain::OPEN)
        .fixture(APPLE, end.offset(1, 0));
    stage
}

fn shut_the_door(world: &mut Harness<Roofs>) {
    assert!(world.run(world.find(Kind::Fixture, APPLE), |ctx| ctx.set_solid(true)));
}

/// Where Ana then is, and whether she has been moved.
fn teleport(mut world: Harness<Roofs>, from: Tile, to: Tile) -> (Tile, bool) {
    let ana = world.join("Ana", from);
    world.command(ana, to).unwrap();
    world.advance(seconds(1));
    (world.tile(ana), world.told(ana).is_empty())
}

#[test]
fn one_who_is_sent_to_a_taken_tile_finds_room_beyond_the_border() {
    for end in [at(50, 50), WEST] {
        // From the shard of the passage's end, that of its mouth, a third, and the free tile itself.
        for from in [at(20, 20), at(180, 20), at(20, 180), end.offset(1, 0)] {
            let mut world = passage(end).start(Roofs);
            world.join("Bo", end);
            assert_eq!(teleport(world, from, end), (end.offset(1, 0), true), "from {from}");
        }
    }
}

#[test]
fn nobody_is_put_beyond_a_door_that_no_player_sees() {
    for end in [at(50, 50), WEST] {
        let mut world = passage(end).creature(DUMMY, end).start(Roofs);
        shut_the_door(&mut world);
        assert_eq!(teleport(world, at(20, 180), end), (at(20, 180), false));

        // The only room is behind two creatures.
        let mut stage = passage(end);
        stage.paint(area(end.x - 2, end.y, 2, 1), Terrain::OPEN);
        let mut world = stage.creature(DUMMY, end).creature(DUMMY, end.offset(-1, 0)).start(Roofs);
        shut_the_door(&mut world);
        assert_eq!(teleport(world, at(20, 180), end), (end.offset(-2, 0), true));
    }
}

/// Each timer gives an apple to the entity that it names, or with none steps east. Private state
/// has the number of stacks that the entity last knew of.
struct Errands;

impl Game for Errands {
    type Command = ();
    type Event = ();
    type Effect = Option<EntityId>;
    type Public = ();
    type Private = usize;

    fn command(&self, _: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
        Ok(())
    }

    fn timer(&self, ctx: &mut Ctx<Self>, to: Option<EntityId>) {
        match to {
            Some(to) => ctx.create_item(APPLE, 1, Place::Held(to)),
            None => ctx.step(Direction::East),
        }
    }

    fn inventory_changed(&self, ctx: &mut Ctx<Self>) {
        *ctx.private_mut() = ctx.inventory().len();
    }
}

#[test]
fn a_creature_hears_of_a_gift_that_comes_as_it_crosses() {
    for lead in 0..16 {
        let mut world = stage().creature(SHEEP, WEST).start(Errands);
        let (ana, sheep) = (world.join("Ana", at(95, 50)), world.find(Kind::Creature, SHEEP));
        let step = world.now() + seconds(1);
        let gift = step + Duration::from_millis(8) - Duration::from_millis(lead);
        world.run(sheep, move |ctx| ctx.after(step - ctx.now(), None));
        world.run(ana, move |ctx| ctx.after(gift - ctx.now(), Some(sheep)));
        world.advance(seconds(3));
        assert_eq!((world.tile(sheep), world.private(sheep)), (EAST, 1), "{lead}");
    }
}

#[test]
fn within_finds_those_of_nearby_that_are_so_near() {
    let mut world = start(&stage());
    let ana = world.join("Ana", WEST);
    for (n, (x, y)) in
        [(1, 0), (-7, 0), (4, -3), (4, -4), (25, 0), (-20, 9), (0, 30)].into_iter().enumerate()
    {
        world.join(&format!("Other {n}"), WEST.offset(x, y));
    }
    for (steps, count) in [(0, 0), (1, 1), (7, 3), (8, 4), (29, 6), (u32::MAX, 7)] {
        let counts = world.run(ana, move |ctx| {
            let near = ctx.nearby().filter(|it| it.tile().distance(WEST) <= steps);
            (ctx.within(steps).count(), near.count())
        });
        assert_eq!(counts, (count, count));
    }
}
