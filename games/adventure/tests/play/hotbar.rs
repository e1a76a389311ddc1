use crate::*;

fn first_slots(world: &World, player: EntityId) -> Value {
    let sheet = world.sheet(player);
    let slots = sheet["hotbar"].as_array().unwrap();
    assert_eq!(slots.len(), 9);
    slots[..3].into()
}

#[test]
fn the_kit_fills_the_hotbar_and_slots_stay_put() {
    let mut world = stage().start(with_kit("boat,potion,gold,weapon"));
    let ana = world.join("Ana", WEST);
    let item = grant(&mut world, ana, POTION, 1);
    world.command(ana, Command::Drop { item, amount: None }).unwrap();
    assert_eq!(first_slots(&world, ana), json!([{"item": POTION}, {"item": SWORD}, null]));

    let mut set = |slot, item, spell| world.command(ana, Command::Hotbar { slot, item, spell });
    assert_eq!(set(9, None, None), refused("no_slot"));
    assert_eq!(set(0, Some(APPLE), None), refused("no_item"));
    assert_eq!(set(0, None, Some(1)), refused("no_spell"));
    set(1, None, None).unwrap();
    set(2, Some(SWORD), None).unwrap();
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(first_slots(&world, ana), json!([{"item": POTION}, null, {"item": SWORD}]));
}

#[test]
fn an_older_character_gets_a_hotbar_at_its_next_login() {
    let (mut world, ana, _) = neighbours(&stage());
    grant(&mut world, ana, APPLE, 1);
    let released = r#"{"begun": true, "xp": 5, "mail": [{"name": "Bo", "text": "Hola"}]}"#;
    world.run(ana, |ctx| *ctx.private_mut() = serde_json::from_str(released).unwrap());
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(first_slots(&world, ana), json!([{"item": APPLE}, null, null]));
    assert_eq!(world.sheet(ana)["mana"], 50);
}
