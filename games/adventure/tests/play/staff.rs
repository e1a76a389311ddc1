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
    for kind in ["teleport", "kick", "mute", "ban", "announce", "hide", "pace", "instance", "wall"]
    {
        let command = json!({"type": kind, "name": "Gil", "minutes": 1, "to": "Gil", "text": "Hi",
            "on": true, "step_ms": 100, "x": 1, "y": 1});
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

#[test]
fn hidden_staff_leave_no_trace_for_players() {
    let (mut world, gil, ana) = office();
    let (bo, hal) = (world.join("Bo", EAST), world.join_as("Hal", at(101, 55), "staff"));
    world.command(gil, Command::Hide { on: true }).unwrap();
    world.crash(WEST);
    let before = world.bytes(bo);
    [Direction::South, Direction::East, Direction::West, Direction::North]
        .into_iter()
        .for_each(|way| world.step(gil, way).unwrap());
    world.command(gil, say("Boo")).unwrap();
    world.log_out(gil);
    world.log_in(gil);
    assert_eq!(world.bytes(bo), before);
    assert!(world.sees(hal)[&gil].hidden && world.details(gil).hidden);

    // Each answer is the one that an absent player would get.
    let probe = |world: &mut World| {
        for name in ["gil", "Nobody"] {
            world.send(ana, Command::Whisper { name: name.into(), text: "Hi".into() });
        }
        world.command(ana, Command::Friends { add: Some("gil".into()), remove: None }).unwrap();
        world.turn(bo, Direction::West);
        world.advance(seconds(2));
        let answers = [world.command(bo, Command::Attack), world.step(bo, Direction::West)];
        world.step(bo, Direction::East).unwrap();
        (answers, world.told(ana), world.told(bo), world.witnessed(bo))
    };
    let hidden = probe(&mut world);
    world.log_out(gil);
    assert_eq!(hidden, probe(&mut world));

    world.log_in(gil);
    world.command(gil, Command::Hide { on: false }).unwrap();
    assert!(world.sees(bo)[&gil].solid);
}

#[test]
fn pace_is_bounded() {
    let (mut world, gil, _) = office();
    for step_ms in [0, 39, 10_001, u64::MAX] {
        assert_eq!(world.command(gil, Command::Pace { step_ms }), refused("bad_pace"));
    }
    world.command(gil, json!({"type": "pace", "step_ms": 50})).unwrap();
    assert_eq!(world.details(gil).step_ms, 50);
}

#[test]
fn an_instance_is_a_new_copy_that_others_can_follow_into() {
    let (mut world, gil, _) = office();
    let hal = world.join_as("Hal", EAST, "staff");
    let instance = |to: Value| json!({"type": "instance", "to": to});
    assert_eq!(world.command(gil, instance(json!("Nowhere"))), refused("no_place"));
    world.command(gil, instance(json!("Ombú"))).unwrap();
    let first = world.tile(gil);
    assert!(first.is_in_instance() && (first.x, first.y) == (20, 150));
    world.command(hal, teleport(json!("Gil"))).unwrap();
    assert!(world.sees(hal).contains_key(&gil));

    world.command(gil, instance(json!({"plane": 0, "x": 20, "y": 150}))).unwrap();
    assert!(world.sees(gil).is_empty() && world.instances() == 2);
    world.log_out(gil);
    world.advance(seconds(301));
    world.log_in(gil);
    assert_eq!((world.tile(gil), world.instances()), (WEST, 1));
}

#[test]
fn a_wall_is_raised_and_taken_away() {
    let (mut world, gil, _) = office();
    let wall = |x: i32, on| json!({"type": "wall", "x": x, "y": 50, "on": on});
    assert_eq!(world.command(gil, wall(i32::MAX, true)), refused("no_place"));
    world.command(gil, wall(BORDER, true)).unwrap();
    assert_eq!(world.step(gil, Direction::East), refused("blocked"));
    world.command(gil, wall(BORDER, false)).unwrap();
    assert_eq!((world.live_tile(gil, EAST), world.step(gil, Direction::East)), (None, Ok(())));
}

#[test]
fn a_mute_of_the_character_becomes_one_of_the_account_and_shortens_none() {
    let (mut world, gil, ana) = office();
    for (minutes, wait) in [(0, 61), (5, 240)] {
        world.command(gil, Command::Mute { name: "Ana".into(), minutes }).unwrap();
        let until = (world.now() + seconds(60)).as_millis() as u64;
        world.run(ana, move |ctx| ctx.private_mut().muted_until = until);
        world.log_out(ana);
        world.log_in(ana);
        assert!(
            world.run(ana, move |ctx| ctx.record::<u64>(&format!("muted/{ana}"))) >= Some(until)
        );
        world.advance(seconds(wait));
        assert_eq!(world.command(ana, say("Hi")).is_ok(), minutes == 0);
    }
}
