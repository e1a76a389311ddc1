//! Channels, friends and the bank.

use pampa_game::{Event, Friend};
use pampa_rules::Terrain;
use serde_json::json;

use crate::*;

#[test]
fn a_channel_reaches_its_members_however_its_name_is_typed() {
    let (mut world, ana, bo) = neighbours(&stage());
    let cy = world.join("Cy", at(190, 190));
    let chat = json!({"type": "chat", "channel": "TRADE", "text": "Apples"});
    assert_eq!(world.command(ana, &chat), refused("not_joined"));
    for (player, channel) in [(ana, "Trade"), (cy, " trade ")] {
        world.command(player, Command::Join { channel: channel.into() }).unwrap();
    }
    world.log_out(cy);
    world.log_in(cy);
    world.command(ana, &chat).unwrap();
    let line = Event::Chat { channel: "trade".into(), name: "Ana".into(), text: "Apples".into() };
    assert_eq!(world.told(cy), [Event::Channels { channels: vec!["trade".into()] }, line]);
    assert_eq!(world.told(bo), []);
    assert_eq!(world.command(bo, Command::Join { channel: "x".repeat(25) }), refused("too_long"));
}

#[test]
fn the_list_of_friends_says_who_is_online() {
    let (mut world, ana, bo) = neighbours(&stage());
    let friend =
        |name: &str, online| Event::Friends { friends: vec![Friend { name: name.into(), online }] };
    world.command(ana, json!({"type": "friends", "add": "bo"})).unwrap();
    world.log_out(bo);
    world.command(ana, json!({"type": "friends"})).unwrap();
    assert_eq!(world.told(ana), [friend("Bo", true), friend("bo", false)]);
}

#[test]
fn the_bank_opens_in_a_safe_zone_for_its_own_account() {
    let mut stage = stage();
    stage.paint(area(90, 45, 20, 10), Terrain::SAFE);
    let (mut world, ana, bo) = neighbours(&stage);
    let cy = world.join("Cy", at(5, 5));
    assert_eq!(world.command(cy, Command::Bank), refused("no_bank"));
    let gold = grant(&mut world, ana, GOLD, 10);
    world.command(ana, Command::Deposit { item: gold, amount: None }).unwrap();
    world.command(ana, Command::Bank).unwrap();
    assert!(matches!(&world.told(ana)[..], [Event::Bank { items }] if items[0].amount == 10));

    let withdraw = |amount| Command::Withdraw { item: gold, amount: Some(amount) };
    assert_eq!(world.command(bo, withdraw(1)), refused("no_item"));
    assert_eq!(
        [0, 11].map(|it| world.command(ana, withdraw(it))),
        [refused("bad_amount"), refused("bad_amount")]
    );
    world.command(ana, withdraw(3)).unwrap();
    assert_eq!(world.holds(ana, GOLD), 3);
}
