use pampa_rules::Container;

use crate::*;

fn rent(to: &str, gold: EntityId) -> Value {
    json!({"type": "mail", "name": to, "text": "Rent", "item": gold, "amount": 4})
}

fn collect(item: impl Into<Value>) -> Value {
    json!({"type": "collect", "item": item.into()})
}

/// The answer to `mailbox`.
fn mailbox(world: &mut World, reader: EntityId) -> Value {
    world.command(reader, Command::Mailbox).unwrap();
    heard(world, reader).pop().unwrap()
}

fn fill_mailbox(world: &mut World, reader: EntityId) {
    world.run(reader, move |ctx| {
        let mailbox = Container::new(format!("mailbox/{reader}"));
        (0..100).for_each(|n| ctx.create_item_with(APPLE, 1, &n, &mailbox))
    });
}

fn gold_waiting(world: &World, reader: EntityId) -> u32 {
    let stacks = world.contents(&format!("mailbox/{reader}"));
    stacks.iter().filter(|it| it.definition == GOLD).map(|it| it.amount).sum()
}

#[test]
fn a_letter_is_read_with_a_full_inventory_and_its_item_waits() {
    let (mut world, ana, bo) = neighbours(&stage());
    let gold = grant(&mut world, ana, GOLD, 10);
    clutter(&mut world, bo, 30);
    world.log_out(bo);
    assert_eq!(world.command(ana, rent("Nobody", gold)), refused("conflict"));
    world.command(ana, rent("bo", gold)).unwrap();
    world.log_in(bo);
    let letter =
        json!({"type": "mail", "name": "Ana", "text": "Rent", "definition": GOLD, "amount": 4});
    assert_eq!(heard(&mut world, bo), [letter]);

    let shown = mailbox(&mut world, bo);
    let id = &shown["items"][0]["id"];
    assert_eq!(shown["items"], json!([{"id": id, "definition": GOLD, "amount": 4}]));
    assert_eq!(shown["letters"][0]["text"], "Rent");
    assert_eq!(world.command(ana, collect(id.clone())), refused("no_item"));
    assert_eq!(world.command(bo, collect(id.clone())), refused("full"));
    world.run(bo, move |ctx| ctx.destroy_item(&ctx.inventory()[0], Place::Held(bo)));
    world.command(bo, collect(id.clone())).unwrap();
    assert_eq!(world.command(bo, collect(id.clone())), refused("no_item"));
    assert_eq!([ana, bo].map(|it| world.holds(it, GOLD)), [6, 4]);
}

#[test]
fn a_character_sends_thirty_letters_and_then_one_in_ten_minutes() {
    let (mut world, ana, _) = neighbours(&stage());
    let write = |world: &mut World| {
        world.advance(seconds(1));
        world.command(ana, json!({"type": "mail", "name": "Bo", "text": "Hola"}))
    };
    (0..30).for_each(|_| write(&mut world).unwrap());
    assert_eq!(write(&mut world), refused("too_many"));
    world.crash(WEST);
    world.log_in(ana);
    assert_eq!(write(&mut world), refused("too_many"));
    world.advance(seconds(600));
    assert_eq!([write(&mut world), write(&mut world)], [Ok(()), refused("too_many")]);
}

#[test]
fn a_flood_of_letters_pushes_out_only_its_own() {
    let (mut world, ana, bo) = neighbours(&stage());
    let cy = world.join("Cy", at(10, 10));
    for (writer, text) in [(cy, 0)].into_iter().chain((1..=20).map(|text| (ana, text))) {
        world.advance(seconds(1));
        let letter = json!({"type": "mail", "name": "Bo", "text": text.to_string()});
        world.command(writer, letter).unwrap();
    }
    let kept = mailbox(&mut world, bo)["letters"].as_array().unwrap().clone();
    let texts = kept.iter().map(|it| it["text"].as_str().unwrap().parse::<u32>().unwrap());
    assert!(texts.eq([0].into_iter().chain(12..=20)));
}

#[test]
fn a_full_mailbox_sends_the_letter_back() {
    let (mut world, ana, bo) = neighbours(&stage());
    let gold = grant(&mut world, ana, GOLD, 10);
    fill_mailbox(&mut world, bo);
    world.command(ana, rent("Bo", gold)).unwrap();
    world.wait_until("the return", |it| gold_waiting(it, ana) == 4);
    let kept =
        json!({"name": "Bo", "text": "Rent", "definition": GOLD, "amount": 4, "returned": true});
    assert_eq!(mailbox(&mut world, ana)["letters"], json!([kept]));
    assert_eq!(world.told(bo), []);
}

#[test]
fn a_returned_letter_waits_for_room_in_its_senders_mailbox() {
    let (mut world, ana, bo) = neighbours(&stage());
    let gold = grant(&mut world, ana, GOLD, 10);
    [ana, bo].into_iter().for_each(|it| fill_mailbox(&mut world, it));
    world.command(ana, rent("Bo", gold)).unwrap();
    world.advance(seconds(10));
    world.crash(WEST);
    world.advance(seconds(3));
    let apple = mailbox(&mut world, ana)["items"][0]["id"].take();
    world.command(ana, collect(apple)).unwrap();
    world.wait_until("the return", |it| gold_waiting(it, ana) == 4);
    assert_eq!((world.holds(ana, GOLD), gold_waiting(&world, bo)), (6, 0));
}
