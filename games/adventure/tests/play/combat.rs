use pampa_game::Event;
use pampa_rules::{Direction::*, Terrain};
use pampa_testkit::City;

use crate::*;

fn arm(world: &mut World, who: EntityId, object: u32) {
    let item = grant(world, who, object, 1);
    world.command(who, Command::Use { item }).unwrap();
}

#[test]
fn a_blow_across_the_border_counts_weapon_and_armour() {
    let (mut world, ana, bo) = neighbours(&stage());
    arm(&mut world, ana, SWORD);
    arm(&mut world, bo, MAIL);
    world.command(ana, Command::Attack).unwrap();
    assert_eq!(world.command(ana, Command::Attack), refused("too_soon"));
    let damage = 100 - world.public(bo).hp;
    assert!((16..=18).contains(&damage), "{damage}");
    let seen = [(ana, Event::Swung { target: Some(bo) }), (bo, Event::Hurt { by: ana, damage })];
    for watcher in [ana, bo] {
        let witnessed = world.witnessed(watcher);
        assert!(
            witnessed.len() == 2 && seen.iter().all(|it| witnessed.contains(it)),
            "{witnessed:?}"
        );
    }
}

#[test]
fn wounds_mend_after_a_pause() {
    let (mut world, ana, bo) = neighbours(&stage());
    arm(&mut world, ana, SWORD);
    world.command(ana, Command::Attack).unwrap();
    let wounded = world.public(bo).hp;
    world.advance(seconds(5));
    assert_eq!(world.public(bo).hp, wounded);
    world.advance(seconds(4));
    assert_eq!(world.public(bo).hp, wounded + 4);
    world.advance(seconds(25));
    assert_eq!(world.public(bo).hp, 100);
}

#[test]
fn nobody_strikes_from_or_into_a_safe_zone() {
    let (mut world, ana, bo) = neighbours(stage().paint(area(BORDER, 40, 20, 20), Terrain::SAFE));
    assert_eq!(world.command(ana, Command::Attack), refused("safe_zone"));
    assert_eq!(world.command(bo, Command::Attack), refused("safe_zone"));
}

#[test]
fn in_a_safe_zone_players_spare_each_other_and_a_wolf_only_strikes_back() {
    let (mut stage, den) = (stage(), WEST.toward(South));
    stage
        .paint(area(80, 40, 40, 20), Terrain::SAFE)
        .define_creature(9, "hostile=1, attackable=1, maxhp=50, minhit=10");
    let (mut world, ana, _) = neighbours(stage.creature(9, den));
    assert_eq!(world.command(ana, Command::Attack), refused("safe_zone"));
    world.advance(seconds(10));
    assert_eq!(world.public(ana).hp, 100);
    world.turn(ana, South);
    world.command(ana, Command::Attack).unwrap();
    world.wait_until("a bite", |world| world.public(ana).hp == 90);
}

#[test]
fn the_dead_return_to_the_nearest_city_with_their_things() {
    let (mut stage, near) = (stage(), at(60, 110));
    stage.world.cities = [at(190, 190), near].map(|tile| City { name: "Town".into(), tile }).into();
    let (mut world, ana, bo) = neighbours(&stage);
    grant(&mut world, bo, GOLD, 9);
    world.run(bo, |ctx| ctx.public_mut().hp = 1);
    world.command(ana, Command::Attack).unwrap();
    assert!(world.witnessed(ana).contains(&(bo, Event::Died { by: ana })));
    assert_eq!(world.command(bo, Command::Attack), refused("dead"));
    assert_eq!(world.step(bo, East), refused("blocked"));
    assert_eq!(world.command(bo, say("Ay")), Ok(()));

    // Logging out is no way to stay dead, or to stay put, even if the fight is over.
    world.run(bo, |ctx| ctx.stay(Duration::ZERO));
    world.log_out(bo);
    world.log_in(bo);
    world.advance(seconds(3));
    assert_eq!((world.tile(bo), world.public(bo).hp, world.holds(bo, GOLD)), (near, 100, 9));
    assert_eq!(world.told(bo), [Event::Revived]);
}

#[test]
fn a_kill_earns_a_level() {
    let mut world = start(stage().creature(DUMMY, EAST));
    let ana = world.join("Ana", WEST);
    world.turn(ana, East);
    world.command(ana, Command::Attack).unwrap();
    assert_eq!(world.told(ana), [Event::Killed { name: "Dummy".into(), xp: 100 }]);
    assert_eq!((&world.sheet(ana)["level"], world.public(ana).hp), (&2.into(), 110));
}

#[test]
fn a_merchant_cannot_be_attacked() {
    let mut world = start(stage().define_creature(9, "movement=1, maxhp=9").creature(9, EAST));
    let ana = world.join("Ana", WEST);
    world.turn(ana, East);
    assert_eq!(world.command(ana, Command::Attack), refused("not_attackable"));
}

#[test]
fn a_wound_leaves_other_timers_running() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.run(bo, |ctx| ctx.after(seconds(2), pampa_game::Effect::Notice(Event::TeleportFailed)));
    world.command(ana, Command::Attack).unwrap();
    world.advance(seconds(3));
    assert_eq!(world.told(bo), [Event::TeleportFailed]);
}

#[test]
fn a_creature_fits_its_hit_points_to_its_definition() {
    let mut world = start(stage().creature(SHEEP, EAST));
    world.join("Ana", WEST);
    let sheep = world.find(Kind::Creature, SHEEP);
    world.run(sheep, |ctx| (ctx.public_mut().hp, ctx.public_mut().max_hp) = (200, 500));
    world.wait_until("its turn", |world| world.public(sheep).max_hp == 50);
    // It also heals a little in that turn.
    assert_eq!(world.public(sheep).hp, 23);
}
