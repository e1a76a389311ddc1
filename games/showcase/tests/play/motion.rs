use pampa_rules::{Direction::*, Way};

use crate::*;

/// The time of each of ten steps, which are sent as fast as they are answered.
fn time_of_step(world: &mut World, player: EntityId, way: impl Into<Way> + Copy) -> u128 {
    let mut walk = |steps| {
        for _ in 0..steps {
            let ticket = world.send_step(player, way);
            world.answer(ticket).unwrap();
        }
        world.now()
    };
    // The first steps use up what a walker may be ahead by.
    let start = walk(10);
    ((walk(10) - start) / 10).as_millis()
}

#[test]
fn a_horse_and_a_poison_set_a_pace_that_holds_over_a_border() {
    let mut world = stage().start(Showcase);
    let (ana, bo) = (world.join("Ana", at(85, 50)), world.join("Bo", at(104, 52)));
    world.command(ana, Command::Ride(true)).unwrap();
    assert_eq!((world.details(ana).step_ms, world.sees(bo)[&ana].step_ms), (100, 100));
    assert!((95..110).contains(&time_of_step(&mut world, ana, East)));
    assert_eq!((world.tile(ana), world.sees(bo)[&ana].step_ms), (at(105, 50), 100));

    world.command(bo, Command::Poison(ana)).unwrap();
    assert_eq!(world.details(ana).step_ms, 300);
    let start = world.now();
    (0..12).for_each(|_| world.step(ana, West).unwrap());
    assert!(world.now() - start > Duration::from_millis(9 * 300));
    world.wait_until("the cure", |it| it.details(ana).step_ms == 100);
    let mut world = world.restart(Showcase);
    world.log_in(ana);
    assert_eq!(world.details(ana).step_ms, 100);
}

#[test]
fn a_diagonal_step_takes_longer_and_cuts_no_corner() {
    let mut stage = stage();
    stage.paint(Area::new(at(106, 105), 1, 1), Terrain::WALL);
    let mut world = stage.start(Showcase);
    let ana = world.join("Ana", at(85, 85));
    let south_east = at(0, 0).way_to(at(1, 1)).unwrap();
    // This passes the point where four shards meet.
    assert!((275..295).contains(&time_of_step(&mut world, ana, south_east)));
    assert_eq!(world.tile(ana), at(105, 105));
    assert_eq!(world.step(ana, south_east), refused("blocked"));
}

#[test]
fn a_blow_knocks_its_target_over_a_border_and_stops_at_a_body() {
    for stage in stages() {
        let mut world = stage.start(Showcase);
        let (ana, bo) = (world.join("Ana", at(97, 50)), world.join("Bo", at(98, 50)));
        world.join("Cy", at(103, 50));
        world.turn(bo, West);
        world.command(ana, Command::Knock(bo)).unwrap();
        let seen = &world.sees(ana)[&bo];
        assert_eq!((world.tile(bo), seen.tile, seen.heading), (at(101, 50), at(101, 50), West));
        world.command(ana, Command::Knock(bo)).unwrap();
        assert_eq!(world.tile(bo), at(102, 50));
        assert_eq!(world.comings_and_goings(ana, bo), (1, 0));
        world.step(bo, West).unwrap();
        world.finish();
    }
}
