//! When a player's body stays in the world, and when it is in others' way.

use pampa_rules::{Direction::*, Terrain};

use crate::*;

fn is_solid(world: &World, who: EntityId) -> bool {
    world.entity(who).unwrap().solid
}

#[test]
fn a_player_at_peace_goes_at_once() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.turn(bo, East);
    world.command(bo, Command::Attack).unwrap();
    world.disconnect(bo);
    assert!(world.entity(bo).is_none() && world.sees(ana).is_empty());
}

#[test]
fn both_bodies_stay_for_ten_seconds_after_a_blow() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.command(ana, Command::Attack).unwrap();
    let struck = world.now();
    // Neither a border nor another login ends the wait.
    for way in [North, East] {
        world.send_step(ana, way);
    }
    world.disconnect(ana);
    world.disconnect(bo);
    world.log_in(bo);
    world.disconnect(bo);
    world.advance(struck + seconds(9) - world.now());
    assert_eq!((world.tile(ana), world.tile(bo)), (EAST.toward(North), EAST));
    world.advance(seconds(2));
    assert_eq!(world.all(Kind::Character), []);
    world.finish();
}

#[test]
fn a_body_that_stays_can_be_killed() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.run(bo, |ctx| ctx.public_mut().hp = 5);
    world.command(ana, Command::Attack).unwrap();
    world.disconnect(bo);
    while world.public(bo).is_alive() {
        world.advance(seconds(1));
        world.command(ana, Command::Attack).unwrap();
    }
    world.wait_until("its going", |world| world.entity(bo).is_none());
}

#[test]
fn players_pass_each_other_in_a_safe_zone_and_are_solid_again_outside() {
    let (mut world, ana, bo) = neighbours(stage().paint(area(90, 40, 12, 20), Terrain::SAFE));
    assert!(!world.sees(ana)[&bo].solid);
    world.step(ana, East).unwrap();
    assert_eq!(world.tile(ana), world.tile(bo));
    (0..3).for_each(|_| world.step(ana, East).unwrap());
    assert!(is_solid(&world, ana) && world.sees(bo)[&ana].solid);
    (0..2).for_each(|_| world.step(bo, East).unwrap());
    assert_eq!(world.step(bo, East), refused("occupied"));
    // Whoever is in the way can be struck.
    world.command(bo, Command::Attack).unwrap();
    assert!(world.public(ana).hp < 100);
}

#[test]
fn nobody_can_shut_a_safe_zone_from_just_outside_it() {
    let (mut world, ana, _) = neighbours(stage().paint(area(90, 40, 10, 20), Terrain::SAFE));
    assert_eq!(world.command(ana, Command::Attack), refused("safe_zone"));
    assert_eq!(world.step(ana, East), Ok(()));
}

#[test]
fn one_who_shares_a_tile_cannot_catch_a_gift() {
    let (mut world, ana, bo) = neighbours(stage().paint(area(90, 40, 20, 20), Terrain::SAFE));
    let give = Command::Give { item: grant(&mut world, ana, GOLD, 5), amount: None };
    let thief = world.join("Cy", EAST);
    assert_eq!(world.tile(thief), EAST);
    assert_eq!(world.command(ana, &give), refused("crowded"));
    world.step(thief, East).unwrap();
    world.command(ana, &give).unwrap();
    assert_eq!(world.holds(bo, GOLD), 5);
}

#[test]
fn players_on_a_creatures_tile_do_not_shield_it() {
    let mut world = start(stage().paint(area(40, 40, 20, 20), Terrain::SAFE));
    let ana = world.join("Ana", at(50, 50));
    for name in ["Bo", "Cy", "Di", "Ed", "Flo"] {
        world.join(name, at(51, 50));
    }
    let dummy = world.run(ana, |ctx| ctx.spawn(Kind::Creature, DUMMY, at(51, 50)));
    assert_eq!(world.tile(dummy), at(51, 50));
    world.turn(ana, East);
    assert_eq!((world.command(ana, Command::Attack), world.lying(GOLD)), (Ok(()), 7));
}
