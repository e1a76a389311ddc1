use pampa_game::Event;
use pampa_rules::{Definition, Terrain};

use crate::*;

/// Each is also the number of its scroll.
const DART: u32 = 31;
const CURE: u32 = 32;
const SLEEP: u32 = 33;

fn school() -> Stage {
    let mut stage = stage();
    for (spell, subehp, target) in [(DART, 2, 3), (CURE, 1, 1), (SLEEP, 0, 3)] {
        let keys = [("manarequerido", 20), ("subehp", subehp), ("minhp", 10), ("target", target)];
        let definition =
            Definition(keys.map(|(key, value)| (key.into(), value.to_string())).into());
        stage.world.definitions.spells.insert(spell, definition);
        stage.define_object(spell, &format!("objtype=24, hechizoindex={spell}"));
    }
    stage
}

/// Ana knows all three, and Bo is eight steps away on another shard.
fn duel(stage: &Stage) -> (World, EntityId, EntityId) {
    let mut world = start(stage);
    let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", WEST.offset(8, 0)));
    for scroll in [DART, CURE, SLEEP] {
        let item = grant(&mut world, ana, scroll, 2);
        world.command(ana, Command::Use { item }).unwrap();
    }
    (world, ana, bo)
}

fn cast(spell: u32, target: impl Into<Option<EntityId>>) -> Command {
    Command::Cast { spell, target: target.into() }
}

#[test]
fn a_scroll_teaches_its_spell_once() {
    let (mut world, ana, bo) = duel(&school());
    assert_eq!(heard(&mut world, ana)[0], json!({"type": "learned", "spell": DART}));
    let item = world.inventory(ana)[0].id;
    assert_eq!(world.command(ana, Command::Use { item }), refused("known"));
    assert_eq!(world.holds(ana, DART), 1);
    assert_eq!(world.sheet(ana)["spells"], json!([DART, CURE, SLEEP]));
    assert_eq!(world.sheet(ana)["hotbar"][1], json!({"spell": CURE}));
    assert_eq!(world.command(bo, cast(DART, ana)), refused("no_spell"));
    assert_eq!(world.command(ana, cast(SLEEP, bo)), refused("unusable"));
}

#[test]
fn a_spell_passes_through_armour_and_costs_mana_that_returns() {
    let (mut world, ana, bo) = duel(&school());
    let item = grant(&mut world, bo, MAIL, 1);
    world.command(bo, Command::Use { item }).unwrap();
    world.command(ana, cast(DART, bo)).unwrap();
    assert_eq!((world.public(bo).hp, &world.sheet(ana)["mana"]), (90, &json!(30)));
    assert!(world.witnessed(bo).contains(&(ana, Event::Cast { spell: DART, target: Some(bo) })));
    assert_eq!(world.command(ana, cast(DART, bo)), refused("too_soon"));
    world.advance(seconds(1));
    world.command(ana, cast(CURE, bo)).unwrap();
    assert_eq!(world.public(bo).hp, 100);
    world.advance(seconds(1));
    assert_eq!(world.command(ana, cast(DART, bo)), refused("no_mana"));
    assert_eq!(world.sheet(ana)["mana"], 12);
    world.advance(seconds(40));
    assert_eq!([&world.sheet(ana)["mana"], &world.sheet(ana)["max_mana"]], [50, 50]);
}

#[test]
fn a_spell_needs_a_fit_target_in_range() {
    let (mut world, ana, bo) = duel(school().creature(DUMMY, EAST));
    let dummy = world.find(Kind::Creature, DUMMY);
    world.step(bo, Direction::East).unwrap();
    assert_eq!(world.command(ana, cast(DART, bo)), refused("too_far"));
    assert_eq!(world.command(ana, cast(DART, None)), refused("nobody"));
    assert_eq!(world.command(ana, cast(CURE, dummy)), refused("not_attackable"));
    world.run(ana, |ctx| ctx.public_mut().hp = 50);
    world.command(ana, cast(CURE, None)).unwrap();
    assert_eq!(world.public(ana).hp, 60);
    world.advance(seconds(1));
    world.command(ana, cast(DART, dummy)).unwrap();
    assert_eq!((world.private(ana).xp, world.lying(GOLD)), (100, 7));
}

#[test]
fn no_spell_crosses_the_edge_of_a_safe_zone() {
    let (mut world, ana, bo) = duel(school().paint(area(BORDER, 40, 20, 20), Terrain::SAFE));
    for spell in [DART, CURE] {
        assert_eq!(world.command(ana, cast(spell, bo)), refused("safe_zone"));
    }
}
