use pampa_game::{Event, Kit};
use pampa_rules::{Direction::*, Terrain};
use serde_json::json;

use crate::*;

#[test]
fn the_kit_is_given_once_and_worn() {
    let mut world = stage().start(Adventure::default());
    let ana = world.join("Ana", WEST);
    world.log_out(ana);
    world.log_in(ana);
    let held = [BOAT, SWORD, POTION, APPLE, GOLD].map(|object| world.holds(ana, object));
    assert_eq!(held, [1, 1, 5, 5, 50]);
    assert_eq!(world.public(ana).weapon, Some(SWORD));
}

#[test]
fn a_kit_names_objects_by_sort_name_or_number() {
    let mut world = stage().start(with_kit(" red POTION : 2, 4 ,helmet,Boat,"));
    let ana = world.join("Ana", WEST);
    assert_eq!([POTION, MAIL, BOAT].map(|object| world.holds(ana, object)), [2, 1, 1]);
    assert_eq!(world.inventory(ana).len(), 3);
    assert!("boat:0".parse::<Kit>().unwrap_err().contains("boat:0"));
}

#[test]
#[should_panic(expected = "no object `baot`")]
fn a_kit_with_an_unknown_object_stops_the_start() {
    stage().start(with_kit("baot"));
}

#[test]
fn a_part_is_dropped_picked_up_across_the_border_and_stacked() {
    let (mut world, ana, bo) = neighbours(&stage());
    let item = grant(&mut world, ana, GOLD, 10);
    grant(&mut world, bo, GOLD, 1);
    world.command(ana, json!({"type": "drop", "item": item, "amount": 3})).unwrap();
    assert_eq!(world.told(ana), [Event::Dropped { definition: GOLD, amount: 3 }]);
    world.command(bo, json!({"type": "pick_up"})).unwrap();
    assert_eq!(world.told(bo), [Event::PickedUp { definition: GOLD, amount: 3 }]);
    world.log_out(bo);
    world.log_in(bo);
    assert_eq!((world.holds(ana, GOLD), world.holds(bo, GOLD), world.lying(GOLD)), (7, 4, 0));
    assert_eq!(world.inventory(bo).len(), 1);
}

#[test]
fn a_gift_crosses_the_border_and_is_taken_off() {
    let (mut world, ana, bo) = neighbours(&stage());
    let item = grant(&mut world, ana, SWORD, 1);
    world.command(ana, Command::Use { item }).unwrap();
    assert_eq!(world.public(ana).weapon, Some(SWORD));
    world.command(ana, Command::Give { item, amount: None }).unwrap();
    let (definition, amount) = (SWORD, 1);
    assert_eq!(world.told(ana), [Event::Gave { to: bo, name: "Bo".into(), definition, amount }]);
    assert_eq!(world.told(bo), [Event::Received { name: "Ana".into(), definition, amount }]);
    assert_eq!((world.holds(ana, SWORD), world.holds(bo, SWORD)), (0, 1));
    assert_eq!(world.public(ana).weapon, None);
}

#[test]
fn what_cannot_be_done_is_refused_and_loses_nothing() {
    let (mut world, ana, bo) = neighbours(stage().item(APPLE, 1, WEST.offset(-2, 0)));
    let (item, far) = (grant(&mut world, ana, GOLD, 5), world.find(Kind::Item, APPLE));
    world.turn(ana, North);
    for (who, command, reason) in [
        (ana, Command::Drop { item, amount: Some(0) }, "bad_amount"),
        (ana, Command::Drop { item, amount: Some(6) }, "bad_amount"),
        (bo, Command::Drop { item, amount: None }, "no_item"),
        (ana, Command::Give { item, amount: None }, "nobody"),
        (ana, Command::Use { item }, "unusable"),
        (ana, Command::PickUp { item: None }, "no_item"),
        (ana, Command::PickUp { item: Some(bo) }, "no_item"),
        (ana, Command::PickUp { item: Some(far) }, "too_far"),
    ] {
        assert_eq!(world.command(who, &command), refused(reason), "{command:?}");
    }
    let negative = json!({"type": "drop", "item": item, "amount": -1});
    assert_eq!(world.command(ana, negative), refused("malformed"));
    assert_eq!((world.holds(ana, GOLD), world.lying(APPLE)), (5, 1));
}

#[test]
fn tiles_and_inventories_fill_up() {
    let (mut world, ana, bo) = neighbours(&stage());
    let item = grant(&mut world, ana, GOLD, 20);
    let drop = Command::Drop { item, amount: Some(1) };
    (0..10).for_each(|_| world.command(ana, &drop).unwrap());
    assert_eq!(world.command(ana, &drop), refused("no_room"));

    world.run(bo, move |ctx| (100..130).for_each(|it| ctx.create_item(it, 1, Place::Held(bo))));
    assert_eq!(world.command(bo, Command::PickUp { item: None }), refused("full"));
    assert_eq!(world.command(ana, Command::Give { item, amount: None }), refused("full"));
    assert_eq!((world.holds(ana, GOLD), world.lying(GOLD)), (10, 10));
    assert_eq!(world.told(bo), []);
}

#[test]
fn a_littered_view_takes_no_more() {
    let mut stage = stage();
    area(80, 55, 40, 25).tiles().take(1000).for_each(|tile| _ = stage.item(APPLE, 1, tile));
    let mut world = start(&stage);
    let ana = world.join("Ana", WEST);
    let item = grant(&mut world, ana, GOLD, 1);
    assert_eq!(world.command(ana, Command::Drop { item, amount: None }), refused("no_room"));
}

#[test]
fn what_is_dropped_expires_on_time_whatever_happens_and_what_the_map_placed_never() {
    let mishaps: [fn(World) -> World; 3] = [
        |world| world,
        |mut world| {
            world.crash(WEST);
            world
        },
        |world| world.restart(with_kit("")),
    ];
    for mishap in mishaps {
        let mut world = start(stage().item(APPLE, 3, WEST));
        let ana = world.join("Ana", WEST);
        let item = grant(&mut world, ana, GOLD, 5);
        world.command(ana, Command::Drop { item, amount: None }).unwrap();
        let dropped = world.now();
        world.advance(seconds(300));
        let mut world = mishap(world);
        world.advance(dropped + seconds(598) - world.now());
        assert_eq!(world.lying(GOLD), 5);
        world.advance(seconds(4));
        assert_eq!((world.lying(GOLD), world.lying(APPLE)), (0, 3));
        let world = world.restart(with_kit(""));
        assert_eq!((world.lying(GOLD), world.lying(APPLE)), (0, 3));
    }
}

#[test]
fn a_potion_heals_and_is_not_wasted() {
    let mut world = start(&stage());
    let ana = world.join("Ana", WEST);
    let item = grant(&mut world, ana, POTION, 3);
    world.run(ana, |ctx| ctx.public_mut().hp = 60);
    for hp in [90, 100] {
        world.command(ana, Command::Use { item }).unwrap();
        assert_eq!(world.public(ana).hp, hp);
    }
    assert_eq!(world.command(ana, Command::Use { item }), refused("healthy"));
    assert_eq!(world.holds(ana, POTION), 1);
}

#[test]
fn water_takes_a_boat_which_cannot_be_left_at_sea() {
    let mut world = start(stage().paint(area(BORDER, 40, 20, 20), Terrain::WATER));
    let ana = world.join("Ana", WEST);
    assert_eq!(world.step(ana, East), refused("blocked"));
    let item = grant(&mut world, ana, BOAT, 2);
    assert_eq!(world.step(ana, East), Ok(()));
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(world.tile(ana), EAST);
    let drop = Command::Drop { item, amount: Some(1) };
    assert_eq!(world.command(ana, &drop), Ok(()));
    assert_eq!(world.command(ana, &drop), refused("afloat"));
    world.step(ana, West).unwrap();
    assert_eq!(world.command(ana, &drop), Ok(()));
}
