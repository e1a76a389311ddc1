use pampa_rules::{Direction::*, Kind};

use crate::*;

fn names_seen_by_hook(world: &mut World, player: EntityId) -> Vec<String> {
    world.command(player, Command::Look).unwrap();
    let Some(Event::Saw(names)) = world.told(player).pop() else { panic!("no answer") };
    names
}

#[test]
fn no_byte_tells_of_an_invisible_player() {
    let (mut world, ana, bo) = neighbours(&stage());
    let cy = world.join("Cy", at(101, 55));
    world.command(cy, Command::TrueSight(true)).unwrap();
    world.command(ana, Command::Invisible(true)).unwrap();
    assert_eq!(world.comings_and_goings(bo, ana), (1, 1));
    assert_eq!(world.step(bo, West), refused("occupied"));
    assert_eq!(world.command(bo, Command::Knock(ana)), refused("nobody"));
    assert_eq!(names_seen_by_hook(&mut world, bo), ["Cy"]);
    assert_eq!(names_seen_by_hook(&mut world, cy), ["Ana", "Bo"]);

    let before = world.bytes(bo);
    [South, East, East, West, West].into_iter().for_each(|way| world.step(ana, way).unwrap());
    world.turn(ana, North);
    world.command(ana, Command::Say("boo".into())).unwrap();
    world.command(ana, Command::Ride(true)).unwrap();
    for tile in [STAIRS, at(102, 52)] {
        world.command(ana, Command::Teleport(tile)).unwrap();
    }
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(world.bytes(bo), before);
    assert_eq!(world.witnessed(cy), [(ana, Event::Said("boo".into()))]);
    assert_eq!(world.sees(cy)[&ana].tile, at(102, 52));

    world.crash(EAST);
    world.log_in(bo);
    assert_eq!(world.comings_and_goings(bo, ana), (0, 0));
    world.command(ana, Command::Invisible(false)).unwrap();
    assert_eq!(world.sees(bo)[&ana].tile, at(102, 52));
    world.finish();
}

#[test]
fn only_those_on_the_quest_see_its_giver() {
    let mut stage = stage();
    stage.creature(HERMIT, at(101, 51));
    let (mut world, ana, bo) = neighbours(&stage);
    let hermit = world.find(Kind::Creature, HERMIT);
    assert_eq!(world.comings_and_goings(ana, hermit), (0, 0));

    world.command(ana, Command::Quest(true)).unwrap();
    world.step(ana, North).unwrap();
    world.step(ana, East).unwrap();
    assert_eq!(world.comings_and_goings(ana, hermit), (1, 0));
    assert_eq!(names_seen_by_hook(&mut world, ana), ["Bo", "Hermit"]);
    world.crash(EAST);
    world.wait_until("the hermit", |it| it.sees(ana).contains_key(&hermit));

    world.command(ana, Command::Quest(false)).unwrap();
    assert!(!world.sees(ana).contains_key(&hermit));
    assert_eq!(world.comings_and_goings(bo, hermit), (0, 0));
    world.finish();
}

#[test]
fn a_creature_does_not_see_what_is_hidden() {
    let mut stage = stage();
    stage.creature(RAT, at(101, 51));
    let (mut world, ana, bo) = neighbours(&stage);
    world.command(ana, Command::Invisible(true)).unwrap();
    let seen = world.run(world.find(Kind::Creature, RAT), move |ctx| {
        let nearby = Vec::from_iter(ctx.nearby().map(|it| it.id()));
        (nearby, ctx.entity(ana).is_some(), ctx.at(WEST).count(), ctx.is_occupied(WEST))
    });
    assert_eq!(seen, (vec![bo], false, 0, false));
}
