use pampa_rules::{Direction::*, Kind, Place};

use crate::*;

fn dungeon() -> Stage {
    let mut stage = stage();
    stage.creature(RAT, Tile { x: BORDER + 2, ..STAIRS }).item(GOLD, 7, Tile { y: 52, ..STAIRS });
    stage
}

fn descend(world: &mut World, player: EntityId, party: &str) -> u32 {
    world.command(player, Command::Descend { party: party.into(), to: STAIRS }).unwrap();
    world.wait_until("the descent", |it| it.entity(player).is_some_and(|it| it.tile.plane > 1));
    world.settle();
    world.tile(player).plane
}

fn seen(world: &World, player: EntityId, kind: Kind) -> Vec<EntityId> {
    world.sees(player).into_iter().filter(|(_, it)| it.kind == kind).map(|(id, _)| id).collect()
}

fn take_gold(world: &mut World, player: EntityId) {
    world.run(player, |ctx| {
        let (tile, gold) = ctx.nearby().find_map(|it| Some((it.tile(), it.item()?))).unwrap();
        ctx.move_item(&gold, Place::Ground(tile), Place::Held(ctx.id()));
    });
}

#[test]
fn two_parties_have_two_copies_which_survive_the_loss_of_their_shards() {
    let (mut world, ana, bo) = neighbours(&dungeon());
    let (cy, dee) = (world.join("Cy", at(5, 5)), world.join("Dee", STAIRS));
    let [red, also_red, blue] =
        [(ana, "red"), (bo, "red"), (cy, "blue")].map(|(id, party)| descend(&mut world, id, party));
    assert!(red == also_red && red != blue && world.instances() == 2);
    assert_eq!(
        [ana, cy, dee].map(|id| seen(&world, id, Kind::Character)),
        [vec![bo], vec![], vec![]]
    );

    let rat = seen(&world, ana, Kind::Creature)[0];
    world.command(ana, Command::Slay(rat)).unwrap();
    take_gold(&mut world, bo);
    world.turn(cy, North);
    world.command(cy, Command::RaiseWall).unwrap();
    let wall = world.tile(cy).toward(North);

    crash_all(&mut world);
    world.advance(seconds(3));
    assert_eq!([ana, bo, cy].map(|id| world.tile(id).plane), [red, red, blue]);
    assert_eq!([ana, cy, dee].map(|id| seen(&world, id, Kind::Creature).len()), [0, 1, 1]);
    assert_eq!((world.holds(bo, GOLD), world.lying(GOLD)), (7, 14));
    assert_eq!(world.step(cy, North), refused("blocked"));
    // A client is told the plane that its instance is a copy of.
    let wall = Tile { plane: STAIRS.plane, ..wall };
    assert_eq!([ana, cy, dee].map(|id| world.live_tile(id, wall).is_some()), [false, true, false]);
    world.step(dee, North).unwrap();
    // The copy's two regions are one place.
    (0..4).for_each(|_| _ = world.step(cy, East));
    assert!(world.tile(cy).x >= BORDER);
    world.finish();
}

#[test]
fn who_logs_in_after_the_copy_closed_is_at_its_exit_with_their_items() {
    let (mut world, ana, bo) = neighbours(&dungeon());
    let before = world.entities().len();
    let first = descend(&mut world, ana, "red");
    take_gold(&mut world, ana);
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(world.tile(ana).plane, first, "it is still open");

    world.log_out(ana);
    world.wait_until("the copy to close", |it| it.instances() == 0);
    let mut world = world.restart(Showcase);
    [ana, bo].into_iter().for_each(|id| world.log_in(id));
    assert_eq!((world.tile(ana), world.holds(ana, GOLD)), (WEST, 7));
    assert_eq!(world.entities().len(), before);

    world.command(ana, Command::Descend { party: "red".into(), to: STAIRS }).unwrap();
    assert_eq!((world.told(ana), world.tile(ana)), (vec![Event::DungeonClosed], WEST));
    assert_ne!(descend(&mut world, ana, "red"), first);
    world.finish();
}

#[test]
fn two_who_open_their_copy_at_once_meet_in_one() {
    for stage in stages() {
        let (mut world, ana, bo) = neighbours(&stage);
        for id in [ana, bo] {
            world.send(id, Command::Descend { party: "red".into(), to: STAIRS });
        }
        world.wait_until("them to meet", |it| {
            it.sees(ana).contains_key(&bo) && it.tile(ana).is_in_instance()
        });
        assert_eq!(world.instances(), 1);
    }
}

#[test]
fn a_copy_stays_open_while_someone_is_in_it() {
    let (mut world, ana, _) = neighbours(&dungeon());
    let plane = descend(&mut world, ana, "red");
    world.advance(seconds(60));
    assert_eq!((world.instances(), world.tile(ana).plane), (1, plane));
    world.command(ana, Command::Teleport(WEST)).unwrap();
    world.advance(seconds(8));
    assert_eq!(world.instances(), 1);
    world.advance(seconds(4));
    assert_eq!((world.instances(), world.lying(GOLD)), (0, 7));
}

#[test]
fn a_teleport_leads_players_out_of_a_copy_but_not_its_creatures() {
    let (mut stage, door) = (dungeon(), Tile { x: BORDER + 1, ..STAIRS });
    stage.world.teleports.insert(pampa_testkit::Teleport::Onto(door), QUARTERS[0]);
    let (mut world, ana, _) = neighbours(&stage);
    let plane = descend(&mut world, ana, "red");
    let rat = seen(&world, ana, Kind::Creature)[0];
    world.run(rat, |ctx| ctx.step(West));
    (0..3).for_each(|_| world.step(ana, East).unwrap());
    assert_eq!((world.tile(rat).plane, world.tile(ana)), (plane, QUARTERS[0]));
}

#[test]
fn a_dead_visitor_does_not_keep_a_copy_open() {
    let (mut world, ana, _) = neighbours(&stage());
    world.command(ana, Command::Summon).unwrap();
    let dog = world.find(Kind::Creature, DOG);
    descend(&mut world, ana, "red");
    world.wait_until("the dog", |it| it.sees(ana).contains_key(&dog));
    world.run(dog, |ctx| ctx.despawn(Some(seconds(3600))));
    world.log_out(ana);
    world.wait_until("the copy to close", |it| it.instances() == 0);
    assert_eq!(world.tile(dog).plane, 0);
}

#[test]
fn a_spawn_into_a_closed_copy_comes_to_nothing() {
    let (mut world, ana, bo) = neighbours(&stage());
    let plane = descend(&mut world, ana, "red");
    world.command(ana, Command::Teleport(WEST)).unwrap();
    world.wait_until("the copy to close", |it| it.instances() == 0);
    // Only a maker on the anchor's shard has the unborn creature on its own tile when that fails.
    for tile in QUARTERS.into_iter().chain([STAIRS, WEST]) {
        world.command(ana, Command::Teleport(tile)).unwrap();
        world.run(ana, move |ctx| ctx.spawn(Kind::Creature, RAT, Tile { plane, ..STAIRS }));
        world.advance(seconds(3));
    }
    assert_eq!((world.all(Kind::Creature), world.step(bo, West)), (vec![], refused("occupied")));
}

#[test]
fn many_copies_close_after_a_restart() {
    let (mut world, ana, _) = neighbours(&dungeon());
    world.run(ana, |ctx| (0..200).for_each(|_| _ = ctx.open_instance(1, WEST, seconds(30))));
    let mut world = world.restart(Showcase);
    assert_eq!((world.instances(), world.lying(GOLD)), (200, 201 * 7));
    world.advance(seconds(32));
    assert_eq!((world.instances(), world.lying(GOLD), world.all(Kind::Creature).len()), (0, 7, 1));
}
