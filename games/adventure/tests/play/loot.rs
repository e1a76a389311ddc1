use crate::*;

/// Kills a creature with these keys `times` over. Returns the apples, swords and gold that it left.
fn hunt(keys: &str, times: u32) -> [u64; 3] {
    let mut stage = stage();
    stage.define_creature(9, &format!("movement=1, attackable=1, intervalorespawn=1, {keys}"));
    let mut world = start(stage.creature(9, EAST));
    let (prey, ana) = (world.find(Kind::Creature, 9), world.join("Ana", WEST));
    world.turn(ana, Direction::East);
    for _ in 0..times {
        world.command(ana, Command::Attack).unwrap();
        while world.command(ana, Command::PickUp { item: None }).is_ok() {}
        world.wait_until("its end", |world| world.entity(prey).is_none());
        world.wait_until("its respawn", |world| world.entity(prey).is_some());
        world.settle();
    }
    [APPLE, SWORD, GOLD].map(|object| world.holds(ana, object))
}

#[test]
fn ranked_drops_give_one_and_mostly_the_first() {
    let [apples, swords, gold] = hunt("drop1=1-1 ' Manzana, drop2=3-1, obj1=5-9", 60);
    assert!(apples + swords == 60 && (1..20).contains(&swords) && gold == 0, "{apples} {swords}");
}

#[test]
fn an_inventory_is_dropped_whole_with_the_gold() {
    assert_eq!(
        hunt("obj1=1-2, obj2=3 - 1, obj3=777-1, obj4=1-0, obj5=x, givegld=40", 1),
        [2, 1, 40]
    );
}

#[test]
fn a_third_field_is_a_chance() {
    let [apples, swords, _] = hunt("obj1=1-1-50, obj2=3-1-0", 30);
    assert!((5..=25).contains(&apples) && swords == 0, "{apples}");
}

#[test]
fn a_lucky_drop_is_one_of_a_list() {
    let [apples, swords, _] = hunt("quizaprob=2, quizadropea1=1, quizadropea2=3", 40);
    assert!(apples > 0 && swords > 0 && apples + swords < 32, "{apples} {swords}");
}

#[test]
fn the_dead_respawn_whole_at_home_unless_their_definition_says_not() {
    let mut stage = stage();
    stage.define_creature(9, "movement=1, attackable=1, respawn=1");
    let mut world = start(stage.creature(DUMMY, at(90, 50)).creature(9, WEST.offset(0, 1)));
    let (dummy, ana) = (world.find(Kind::Creature, DUMMY), world.join("Ana", WEST));
    world.run(dummy, |ctx| ctx.teleport(EAST));
    for direction in [Direction::East, Direction::South] {
        world.turn(ana, direction);
        world.command(ana, Command::Attack).unwrap();
        world.advance(seconds(1));
    }
    assert_eq!(world.all(Kind::Creature), []);
    world.advance(seconds(120));
    assert_eq!(world.all(Kind::Creature), [dummy]);
    assert_eq!((world.tile(dummy), world.public(dummy).hp), (at(90, 50), 1));
}

#[test]
fn all_that_players_can_drop_in_a_view_leaves_room_for_loot() {
    let mut stage = stage();
    // The view's four corners are out of each other's sight, so each takes 1,000 drops.
    for (x, y) in [(30, 30), (80, 30), (30, 80), (80, 80)] {
        for tile in area(x, y, 10, 10).tiles() {
            (0..10).for_each(|_| _ = stage.item(APPLE, 1, tile));
        }
    }
    let mut world = start(stage.creature(DUMMY, at(61, 60)));
    let ana = world.join("Ana", at(60, 60));
    assert_eq!(world.sees(ana).len(), 4001);
    world.turn(ana, Direction::East);
    world.command(ana, Command::Attack).unwrap();
    assert_eq!(world.lying(GOLD), 7);
}
