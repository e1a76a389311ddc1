use pampa_game::Event;
use pampa_testkit::City;
use serde_json::{Value, json};

use crate::*;

const FAR: Tile = at(190, 190);

/// Gil is staff, and Ana is on another shard.
fn office() -> (World, EntityId, EntityId) {
    let mut stage = stage();
    stage.world.cities.push(City { name: "Ombú".into(), tile: at(20, 150) });
    stage.world.maps[0].first = [10, 8];
    let mut world = start(&stage);
    let (gil, ana) = (world.join_as("Gil", WEST, "staff"), world.join("Ana", FAR));
    (world, gil, ana)
}

fn teleport(to: Value) -> Value {
    json!({"type": "teleport", "to": to})
}

#[test]
fn others_are_refused() {
    let (mut world, gil, ana) = office();
    for kind in ["teleport", "kick", "mute", "ban", "announce"] {
        let command = json!({"type": kind, "name": "Gil", "minutes": 1, "to": "Gil", "text": "Hi"});
        assert_eq!(world.command(ana, command), refused("not_staff"), "{kind}");
    }
    assert_eq!([gil, ana].map(|who| world.sheet(who)["staff"].clone()), [true, false]);
}

#[test]
fn a_teleport_goes_by_tile_old_coordinates_city_or_player() {
    let (mut world, gil, _) = office();
    for (to, tile) in [
        (json!({"plane": 0, "x": 150, "y": 5}), at(150, 5)),
        (json!({"map": "1", "x": 50, "y": 50}), at(40, 42)),
        (json!("OMBÚ"), at(20, 150)),
    ] {
        world.command(gil, teleport(to)).unwrap();
        assert_eq!(world.tile(gil), tile);
    }
    world.command(gil, teleport(json!("ana"))).unwrap();
    assert_eq!(world.tile(gil).distance(FAR), 1);
    for to in [json!({"plane": 7, "x": i32::MAX, "y": 0}), json!({"map": "2", "x": 50, "y": 50})] {
        assert_eq!(world.command(gil, teleport(to)), refused("no_place"));
    }
}

#[test]
fn a_kick_closes_the_connection() {
    let (mut world, gil, ana) = office();
    let kick = json!({"type": "kick", "name": "Ana", "reason": "Rude"});
    world.command(gil, &kick).unwrap();
    assert_eq!(world.closed(ana), Some("Rude"));
    assert!(world.entity(ana).is_none());
    world.command(gil, &kick).unwrap();
    assert_eq!(
        world.told(gil),
        [Event::Done { name: "Ana".into() }, Event::Absent { name: "Ana".into() }]
    );
}

#[test]
fn a_mute_outlasts_a_login_and_then_ends() {
    let (mut world, gil, ana) = office();
    world.command(gil, Command::Mute { name: "Ana".into(), minutes: 1 }).unwrap();
    assert_eq!(world.told(ana), [Event::Muted { minutes: 1 }]);
    world.log_out(ana);
    world.log_in(ana);
    assert_eq!(world.command(ana, say("Hi")), refused("muted"));
    world.advance(seconds(60));
    assert_eq!(world.command(ana, say("Hi")), Ok(()));
}

#[test]
fn a_mute_outlasts_a_crash() {
    let (mut world, gil, ana) = office();
    world.command(gil, Command::Mute { name: "Ana".into(), minutes: 1 }).unwrap();
    world.crash(FAR);
    assert_eq!(world.command(ana, say("Hi")), refused("muted"));
}

#[test]
fn a_ban_kicks_and_bars_until_it_is_lifted() {
    let (mut world, gil, ana) = office();
    let ban =
        |name: &str, minutes| Command::Ban { name: name.into(), minutes, reason: "Bot".into() };
    world.command(gil, ban("Ana", u32::MAX)).unwrap();
    assert_eq!((world.closed(ana), world.is_banned(ana)), (Some("Bot"), true));
    world.command(gil, ban("Ana", 0)).unwrap();
    assert!(!world.is_banned(ana));
    assert_eq!(world.command(gil, ban("Nobody", 5)), refused("conflict"));
    assert_eq!(world.told(gil).len(), 2);
}

#[test]
fn an_announcement_reaches_everyone_once() {
    let (mut world, gil, ana) = office();
    world.command(gil, Command::Announce { text: "Hi".into() }).unwrap();
    for player in [gil, ana] {
        assert_eq!(
            world.told(player),
            [Event::Announcement { name: "Gil".into(), text: "Hi".into() }]
        );
    }
}
