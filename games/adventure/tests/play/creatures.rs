use std::collections::BTreeSet;

use pampa_rules::{Direction::*, Terrain};
use pampa_testkit::Teleport;

use crate::*;

/// The tiles that a creature is found on, over some seconds.
fn trail(world: &mut World, creature: EntityId, time: u64) -> BTreeSet<Tile> {
    let look = |_| {
        world.advance(Duration::from_millis(250));
        world.tile(creature)
    };
    (0..time * 4).map(look).collect()
}

#[test]
fn a_wolf_chases_round_a_wall_across_a_border_and_bites() {
    let mut stage = stage();
    // It begins in a pocket that opens away from its prey.
    for wall in [area(99, 96, 1, 6), area(97, 96, 2, 1), area(97, 101, 2, 1)] {
        stage.paint(wall, Terrain::WALL);
    }
    let mut world = start(stage.creature(WOLF, at(98, 99)));
    let wolf = world.find(Kind::Creature, WOLF);
    let ana = world.join("Ana", at(101, 99));
    world.wait_until("a bite", |world| world.public(ana).hp < 100);
    assert_eq!(world.tile(wolf).distance(world.tile(ana)), 1);
    world.advance(seconds(4));
    assert_eq!(world.public(ana).hp, 70, "one bite in 1.6 seconds");
}

#[test]
fn a_wolf_bites_across_the_border_and_follows_over_it() {
    let mut world = start(stage().creature(WOLF, WEST));
    let wolf = world.find(Kind::Creature, WOLF);
    let ana = world.join("Ana", EAST);
    world.wait_until("a bite", |world| world.public(ana).hp < 100);
    (0..6).for_each(|_| _ = world.step(ana, East));
    let hp = world.public(ana).hp;
    world.advance(seconds(5));
    assert!(world.tile(wolf).x > BORDER && world.public(ana).hp < hp);
}

#[test]
fn a_wolf_that_is_led_away_gives_up_and_goes_home() {
    let mut world = start(stage().creature(WOLF, at(90, 50)));
    let wolf = world.find(Kind::Creature, WOLF);
    let ana = world.join("Ana", at(93, 50));
    let mut farthest = 0;
    while world.tile(ana).x < 122 {
        world.run(ana, |ctx| ctx.public_mut().hp = 100);
        _ = world.step(ana, East);
        world.advance(Duration::from_millis(400));
        farthest = farthest.max(world.tile(wolf).distance(at(90, 50)));
    }
    assert!((20..=25).contains(&farthest), "{farthest}");
    world.wait_until("its return", |world| world.tile(wolf).distance(at(90, 50)) <= 8);
}

#[test]
fn a_wolf_neither_enters_a_safe_zone_nor_bites_into_it() {
    let mut stage = stage();
    let mut world = start(stage.paint(area(BORDER, 0, 99, 99), Terrain::SAFE).creature(WOLF, WEST));
    let wolf = world.find(Kind::Creature, WOLF);
    let ana = world.join("Ana", EAST);
    assert!(trail(&mut world, wolf, 60).iter().all(|tile| tile.x < BORDER));
    assert_eq!(world.witnessed(ana), []);
}

#[test]
fn a_wanderer_keeps_near_home_and_off_water_barred_tiles_and_teleports() {
    let (mut stage, home) = (stage(), at(98, 50));
    stage
        .paint(area(80, 40, 40, 10), Terrain::WATER)
        .paint(area(80, 52, 40, 1), Terrain::NO_CREATURES);
    stage.world.teleports.extend([50, 51].map(|y| (Teleport::Onto(at(96, y)), at(20, 20))));
    let mut world = start(stage.creature(SHEEP, home));
    let sheep = world.find(Kind::Creature, SHEEP);
    world.join("Ana", at(98, 60));
    let trail = trail(&mut world, sheep, 600);
    let allowed = |tile: &Tile| area(97, 50, 20, 2).contains(*tile) && tile.distance(home) <= 8;
    assert!(trail.len() > 8 && trail.iter().all(allowed), "{trail:?}");
}

#[test]
fn a_shark_stays_in_the_water() {
    let (mut stage, pond) = (stage(), area(97, 48, 6, 4));
    stage.define_creature(9, "movement=3, hostile=1, minhit=1, aguavalida=1, tierrainvalida=1");
    let mut world = start(stage.paint(pond, Terrain::WATER).creature(9, WEST));
    let shark = world.find(Kind::Creature, 9);
    let ana = world.join("Ana", at(105, 50));
    let trail = trail(&mut world, shark, 60);
    assert!(trail.iter().all(|&tile| pond.contains(tile)));
    assert_eq!(world.public(ana).hp, 100);
}

#[test]
fn creatures_sleep_until_someone_is_near() {
    let mut world = start(stage().creature(SHEEP, WEST));
    let sheep = world.find(Kind::Creature, SHEEP);
    world.join("Ana", at(190, 190));
    assert_eq!(trail(&mut world, sheep, 30).len(), 1);
    world.join("Bo", EAST.offset(15, 0));
    assert!(trail(&mut world, sheep, 30).len() > 1);
}

#[test]
fn a_sheep_flees_and_a_boar_strikes_back() {
    for (keys, fights) in [("minhit=0", false), ("minhit=5", true)] {
        let mut stage = stage();
        stage.define_creature(9, &format!("movement=2, attackable=1, maxhp=500, {keys}"));
        let mut world = start(stage.creature(9, EAST));
        let beast = world.find(Kind::Creature, 9);
        let ana = world.join("Ana", WEST);
        world.turn(ana, East);
        while world.tile(beast) != EAST {
            world.run(beast, |ctx| ctx.teleport(EAST));
        }
        world.command(ana, Command::Attack).unwrap();
        assert!(world.public(beast).hp < 500);
        world.advance(seconds(7));
        assert_eq!(world.public(ana).hp < 100, fights);
        assert_eq!(world.tile(beast).distance(WEST) > 3, !fights);
    }
}

#[test]
fn a_guard_kills_a_wolf_for_no_loot_and_leaves_players_be() {
    let mut stage = stage();
    stage.define_creature(8, "movement=3, hostile=1, attackable=1, maxhp=50, drop1=5-7");
    stage.define_creature(9, "movement=5, attackable=1, maxhp=1000, minhit=115");
    let mut world = start(stage.creature(8, EAST.offset(2, 0)).creature(9, WEST));
    let wolf = world.find(Kind::Creature, 8);
    let ana = world.join("Ana", WEST.offset(-1, 0));
    world.wait_until("the wolf's end", |world| world.entity(wolf).is_none());
    assert_eq!((world.lying(GOLD), world.public(ana).hp), (0, 100));
}

#[test]
fn a_still_one_bites_only_what_is_beside_it() {
    let mut world =
        start(stage().define_creature(9, "movement=1, hostile=1, minhit=5").creature(9, WEST));
    let plant = world.find(Kind::Creature, 9);
    let ana = world.join("Ana", EAST.offset(1, 0));
    assert_eq!(trail(&mut world, plant, 10), [WEST].into());
    assert_eq!(world.public(ana).hp, 100);
    world.step(ana, West).unwrap();
    world.wait_until("a bite", |world| world.public(ana).hp == 95);
}

#[test]
fn one_that_is_walled_off_from_home_is_put_back() {
    let (mut stage, cell) = (stage(), at(110, 50));
    stage.paint(area(109, 49, 3, 3), Terrain::WALL).paint(area(110, 50, 1, 1), Terrain::OPEN);
    let mut world = start(stage.creature(SHEEP, WEST));
    let sheep = world.find(Kind::Creature, SHEEP);
    world.join("Ana", at(105, 60));
    world.run(sheep, move |ctx| ctx.teleport(cell));
    assert_eq!(world.tile(sheep), cell);
    world.wait_until("its return", |world| world.tile(sheep) == WEST);
}
