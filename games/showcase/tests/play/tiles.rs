use pampa_rules::{Direction::*, Feature};

use crate::*;

#[test]
fn a_wall_on_a_border_stops_both_sides_and_is_there_after_a_restart() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.step(bo, East).unwrap();
    world.command(ana, Command::RaiseWall).unwrap();
    let holds = |world: &mut World| {
        for (player, way) in [(ana, East), (bo, West)] {
            assert_eq!(world.live_tile(player, EAST).map(|it| it.feature), Some(Feature::Wall));
            assert_eq!(world.step(player, way), refused("blocked"));
        }
    };
    holds(&mut world);
    let mut world = world.restart(Showcase);
    [ana, bo].into_iter().for_each(|id| world.log_in(id));
    holds(&mut world);
    world.crash(EAST);
    holds(&mut world);

    world.run(ana, |ctx| ctx.clear_tile(EAST));
    assert_eq!(world.live_tile(bo, EAST), None);
    world.step(ana, East).unwrap();
    world.finish();
}

#[test]
fn a_felled_tree_stays_down_through_a_restart_and_then_grows_again() {
    let mut stage = stage();
    stage.paint(Area::new(EAST, 1, 1), Terrain::WALL);
    let mut world = stage.start(Showcase);
    let ana = world.join("Ana", WEST);
    assert_eq!(world.step(ana, East), refused("blocked"));
    world.command(ana, Command::Chop).unwrap();
    let felled = world.now();
    assert_eq!(world.command(ana, Command::Chop), refused("no_tree"));

    let mut world = world.restart(Showcase);
    world.log_in(ana);
    world.step(ana, East).unwrap();
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(world.tile(ana), EAST);
    world.step(ana, West).unwrap();
    world.wait_until("the tree", |it| it.live_tile(ana, EAST).is_none());
    assert!((59..62).contains(&(world.now() - felled).as_secs()));
    assert_eq!((world.step(ana, East), world.holds(ana, WOOD)), (refused("blocked"), 1));
}

#[test]
fn of_two_who_chop_one_tree_at_once_one_gets_the_wood() {
    for mut stage in stages() {
        stage.paint(Area::new(EAST, 1, 1), Terrain::WALL);
        let mut world = stage.start(Showcase);
        let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST.toward(East)));
        world.turn(ana, East);
        world.turn(bo, West);
        let tickets = [ana, bo].map(|id| world.send(id, Command::Chop));
        let answers = tickets.map(|ticket| world.answer(ticket));
        world.settle();
        assert_eq!(answers.iter().filter(|it| it.is_ok()).count(), 1, "{answers:?}");
        assert_eq!(world.holds(ana, WOOD) + world.holds(bo, WOOD), 1);
    }
}
